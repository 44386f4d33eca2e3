"""Comparisons, which make masks, and SELECT, which applies them."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, INT64
from onert_py.base.c_fields import I32, Ints
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernel_data import ComparisonParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import (
    SUFFIXES,
    BroadcastLoop,
    broadcast_loop,
    broadcast_runs,
    run_strides,
)
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.comparisons import ExactOrder, Predicate, apply_predicate
from onert_py.ops.elementwise.min_max_select import select, select_rows

# This matches select.c.
_SELECT_LOOPS = 4
# One pair of inputs for each case that the kernels tell apart.
_NUMBER_PAIRS = np.array([(np.nan, np.nan), (0, 1), (0, 0), (1, 0)])
_BOOL_PAIRS = np.array([(False, False), (True, False), (False, True), (True, True)])
_SUFFIXES = SUFFIXES | {INT64: "s64"}
_PLAIN_ORDER = ExactOrder(input1_offset=0, input2_offset=0, input1_factor=1, input2_factor=1)


@record(eq=True, kw_only=True)
class TruthTable:
    outcomes: I32
    """Bit i is the result in case i."""
    order: ExactOrder


@record(eq=True, kw_only=True)
class RoundedTruthTable:
    outcomes: I32
    requantization: ComparisonParams


@record(eq=True)
class RoundedPredicateParams:
    loop: BroadcastLoop
    math: RoundedTruthTable


@record(eq=True)
class PredicateParams:
    loop: BroadcastLoop
    math: TruthTable


@record(eq=True, kw_only=True)
class SelectParams:
    """Nested loops over the output. Strides count elements."""

    counts: Ints
    condition_strides: Ints
    a_strides: Ints
    b_strides: Ints
    element_size: I32


@lowers(apply_predicate)
def lower_predicate(step: Step[Predicate], target: Target) -> Lowered | None:
    predicate = step.params
    a, b, y = step.operands
    loop = broadcast_loop(a, b, y)
    if loop is None or a.dtype not in (*_SUFFIXES, BOOL):
        return None
    pairs, suffix = (_BOOL_PAIRS, "bool") if a.dtype == BOOL else (_NUMBER_PAIRS, _SUFFIXES[a.dtype])
    outcomes = sum(int(holds) << case for case, holds in enumerate(predicate.holds(*pairs.T)))
    if isinstance(predicate.requantization, ComparisonParams):
        rounded = RoundedTruthTable(outcomes=outcomes, requantization=predicate.requantization)
        return one_call(f"om_rounded_predicate_{suffix}", RoundedPredicateParams(loop, rounded), a, b, y)
    table = TruthTable(outcomes=outcomes, order=predicate.requantization or _PLAIN_ORDER)
    return one_call(f"om_predicate_{suffix}", PredicateParams(loop, table), a, b, y)


@lowers(select, select_rows)
def lower_select(step: Step[None], target: Target) -> Lowered | None:
    condition, a, b, y = step.operands
    if step.kernel is select_rows:
        condition = replace(condition, shape=condition.shape + (1,) * (y.rank - 1))
    runs = broadcast_runs((condition, a, b), y)
    unused = _SELECT_LOOPS - len(runs)
    if unused < 0:
        return None
    strides = [(*[0] * unused, *run_strides(runs, position)) for position in range(3)]
    params = SelectParams(
        counts=(*[1] * unused, *(size for size, _ in runs)),
        condition_strides=strides[0],
        a_strides=strides[1],
        b_strides=strides[2],
        element_size=y.dtype.itemsize,
    )
    return one_call("om_select", params, *step.operands)
