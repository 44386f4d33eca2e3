"""CUMSUM, ADD_N, REDUCE_PROD, and the reductions of plain integers, which the pools' kernels do not take."""

from dataclasses import replace
from enum import IntEnum
from math import prod

import numpy as np

from onert_py.base.arrays import FLOAT32
from onert_py.base.c_fields import I32, Bool
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernel_data import CumSumParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers import reductions, running_sums
from onert_py.ops.layers.reductions import ReduceParams
from onert_py.ops.layers.running_sums import FRACTION_BITS, QuantizedSumParams

# Beyond this, NumPy's vectors make up for the cost of leaving C.
_MOST_TERMS_ON_HOST = 4096


class Kind(IntEnum):
    SUM = 0
    PRODUCT = 1
    LARGEST = 2
    LEAST = 3
    MEAN = 4
    QUANTIZED_SUM = 5
    QUANTIZED_PRODUCT = 6


@record(eq=True, kw_only=True)
class FoldParams:
    kind: I32 = Kind.SUM
    results: I32
    count: I32
    """How many terms each result has."""
    inner: I32 = 1
    """The distance between them."""
    has_separate_terms: Bool = False
    is_running: Bool = False
    is_exclusive: Bool = False
    is_reversed: Bool = False
    input_size: I32 = 0
    input_is_unsigned: Bool = False
    output_size: I32 = 0
    input_offset: I32 = 0
    fraction_bits: I32 = FRACTION_BITS
    multiplier: I32 = 0
    shift: I32 = 0
    output_offset: I32 = 0
    lowest: I32 = 0
    highest: I32 = 0


_REDUCTIONS = {
    reductions.reduce_sum: Kind.SUM,
    reductions.reduce_prod: Kind.PRODUCT,
    reductions.reduce_max: Kind.LARGEST,
    reductions.reduce_min: Kind.LEAST,
    reductions.mean: Kind.MEAN,
    reductions.prod_quantized: Kind.QUANTIZED_PRODUCT,
}


@lowers(*_REDUCTIONS)
def lower_reduction(step: Step[ReduceParams], target: Target) -> Lowered | None:
    (x, y), options, kind = step.operands, step.params, _REDUCTIONS[step.kernel]
    axes = [axis for axis in options.axes if x.shape[axis] > 1] or [x.rank]
    is_pooled = x.dtype == FLOAT32 or (x.dtype.itemsize <= 2 and kind in (Kind.LARGEST, Kind.LEAST))
    is_adjacent = prod(x.shape[axes[0] : axes[-1] + 1]) == options.count
    if not options.count or not is_adjacent or (is_pooled and kind != Kind.PRODUCT):
        return None
    params = FoldParams(
        kind=kind,
        results=y.size,
        count=options.count,
        inner=prod(x.shape[axes[-1] + 1 :]),
        input_offset=options.input_offset,
        multiplier=options.multiplier,
        shift=options.shift,
        output_offset=options.output_offset,
    )
    return _call(step, params, target)


@lowers(running_sums.add_n, running_sums.cumsum)
def lower_sums(step: Step[CumSumParams | None], target: Target) -> Lowered | None:
    sums = _sums(step, step.params)
    return _call(step, sums, target) if sums else None


@lowers(running_sums.sum_raw_values)
def lower_quantized_sums(step: Step[QuantizedSumParams], target: Target) -> Lowered | None:
    options = step.params
    if (sums := _sums(step, options.running)) is None:
        return None
    params = replace(
        sums,
        kind=Kind.QUANTIZED_SUM,
        input_offset=options.input_offset,
        multiplier=options.factor.multiplier,
        shift=options.factor.shift,
        output_offset=options.output_offset,
    )
    return _call(step, params, target)


def _sums(step: Step, running: CumSumParams | None) -> FoldParams | None:
    *terms, y = step.operands
    # The kernel cannot broadcast, as it would have to for a constant term in a batch of samples.
    if any(x.size != y.size for x in terms):
        return None
    if running is None:
        return FoldParams(results=y.size, count=len(terms), has_separate_terms=True)
    return FoldParams(
        results=y.size // y.shape[running.axis],
        count=y.shape[running.axis],
        inner=prod(y.shape[running.axis + 1 :]),
        is_running=True,
        is_exclusive=running.exclusive,
        is_reversed=running.reverse,
    )


def _call(step: Step, params: FoldParams, target: Target) -> Lowered | None:
    *terms, y = step.operands
    if not target.is_device and params.results * params.count > _MOST_TERMS_ON_HOST:
        return None
    if y.dtype == FLOAT32:
        return one_call("om_fold_f32", params, y, *terms)
    given = terms[0].dtype
    params = replace(
        params, input_size=given.itemsize, input_is_unsigned=given.kind == "u", output_size=y.dtype.itemsize
    )
    if params.kind >= Kind.QUANTIZED_SUM:
        params = replace(params, lowest=np.iinfo(y.dtype).min, highest=np.iinfo(y.dtype).max)
    return one_call("om_fold_integers", params, y, *terms)
