"""On the host, the layers around tensors that outgrow the cache run together, a band of rows at a time."""

from collections.abc import Iterator

from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.schedule.cascade import Cascade
from onert_py.compiler.schedule.loop import as_stage
from onert_py.compiler.schedule.values import Values
from onert_py.kernels.bands import RowRule, row_rule

# The bands of a few tensors stay in the second-level cache.
_BAND_BYTES = 128 << 10
# Winograd's tiles are two rows high.
_FEWEST_ROWS = 2
_LONGEST_CASCADE = 64


def in_cached_bands(whole: Compiled, large_bytes: int) -> Iterator[CompiledStage]:
    """Its stages, with a loop for each cascade of those that hand on tensors of at least `large_bytes`."""
    values, start = Values(whole.program), 0
    while start < len(whole.stages):
        rules = list(_linked(whole, start, large_bytes))
        while len(rules) > 1 and (taken := _extended(cascade := _cascade(values, start, rules), rules)) < len(
            rules
        ):
            del rules[taken:]
        if len(rules) > 1:
            yield as_stage(cascade, start + len(rules), whole.program.subgraph)
        else:
            yield whole.stages[start]
        start += max(len(rules), 1)


def _linked(whole: Compiled, start: int, large_bytes: int) -> Iterator[RowRule]:
    for each in whole.stages[start : start + _LONGEST_CASCADE]:
        rule = row_rule(each.stage, whole.target) if each.lowered else None
        if rule is None or rule.accumulates:
            return
        yield rule
        if each.stage.step.outputs[0].nbytes < large_bytes:
            return


def _cascade(values: Values, start: int, rules: list[RowRule]) -> Cascade:
    rows = rules[0].rows(rules[0].streamed[0])
    fitting = rows * _BAND_BYTES // max(rule.stage.step.outputs[0].nbytes for rule in rules)
    # The usual strides divide a power of two evenly.
    return Cascade(values, start, max(1 << fitting.bit_length() >> 1, _FEWEST_ROWS))


def _extended(cascade: Cascade, rules: list[RowRule]) -> int:
    """How many of them it takes."""
    return next(
        (k for k, rule in enumerate(rules) if not cascade.extend(cascade.start + k, rule)), len(rules)
    )
