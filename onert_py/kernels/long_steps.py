"""A long step as a series of shorter ones. The host checks signals only between calls."""

from functools import partial
from typing import cast

from onert_py.graph import Node, Tensor
from onert_py.graph.program import Stage
from onert_py.graph.step import Step
from onert_py.kernels.bands import OUTPUT, RowRule, band_id, inside, row_rule
from onert_py.kernels.form import Lowered, Operand, Part, Scratch, Statement, relocated
from onert_py.kernels.lowerings import LONGEST_CALL
from onert_py.kernels.target import Target


def in_bands(step: Step, target: Target) -> Lowered | None:
    """None if it cannot run on bands of rows. A band that is still long is split in its turn."""
    # Only a device's rule looks at the node.
    rule = row_rule(Stage(cast(Node, None), step), target)
    if rule is None or rule.accumulates:
        return None
    rows = rule.rows(OUTPUT)
    size = max(rows * LONGEST_CALL // (2 * step.work), 1)
    calls: list[Statement] = []
    scratch_bytes = 0
    for first in range(0, rows, size):
        band = range(first, min(first + size, rows))
        if (lowered := rule.lowered(band)) is None:
            return None
        calls += relocated(lowered.calls, partial(_place, rule, band))
        scratch_bytes = max(scratch_bytes, lowered.scratch_bytes)
    return Lowered(tuple(calls), scratch_bytes)


def _place(rule: RowRule, band: range, operand: Tensor | Scratch) -> Operand:
    for position in rule.axes:
        if isinstance(operand, Tensor) and operand.index == band_id(position):
            whole, rows = rule.operand(position), rule.rows(position)
            first = band.start if position == OUTPUT else inside(rule.window(band), rows).start
            return Part(whole, first * (whole.nbytes // rows))
    return operand
