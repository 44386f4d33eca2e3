"""SUM and MEAN of quantized values along the last axis."""

from dataclasses import replace
from math import prod

import numpy as np

from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.cores.common.folded import FoldedFactor, folded_factor
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.target import Target
from onert_py.ops.layers.reductions import ReduceParams, sum_quantized


@record(eq=True, kw_only=True)
class RowSums:
    rows: I32
    length: I32
    input_offset: I32
    limit: I32
    factor: FoldedFactor


@lowers(sum_quantized)
def lower_row_sums(step: Step[ReduceParams], target: Target) -> Lowered | None:
    (x, y), sums = step.operands, step.params
    first = min((axis for axis in sums.axes if x.shape[axis] > 1), default=x.rank)
    if x.dtype != y.dtype or x.dtype.itemsize > 2 or prod(x.shape[first:]) != sums.count:
        return None
    largest = sums.count * max(-np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    input_offset = sums.count * sums.input_offset
    # With a tiny output scale, most sums saturate. They are limited first, so that scaling cannot overflow.
    limit = largest + abs(input_offset)
    if sums.shift > 0 and sums.multiplier:
        limit = min(limit, (1 << 32 + 8 * x.dtype.itemsize) // (sums.multiplier << sums.shift) + 1)
    if not sums.count or largest + abs(input_offset) > INT32_MAX:
        return None
    factor = folded_factor(sums.multiplier, sums.shift, limit, zero_point=sums.output_offset)
    params = RowSums(rows=y.size, length=sums.count, input_offset=input_offset, limit=limit, factor=factor)
    return replace(one_call(f"om_folded_row_sums_{SUFFIXES[x.dtype]}", params, x, y), overlap_offset=0)
