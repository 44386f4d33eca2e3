"""SQUARED_DIFFERENCE of quantized values, for cores without vectors.

TFLM brings both inputs to twice the coarser one's scale. That input's factor is exactly a half, so it needs
no multiplication. In a layer norm the other is a row's mean, which is scaled once for the row.
"""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT16
from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import INT32_MIN, requantize
from onert_py.base.records import record
from onert_py.cores.common.estimates import loop_over_rows
from onert_py.cores.common.folded import FoldedFactor, folded_factor
from onert_py.graph.step import Step
from onert_py.kernel_data import ArithmeticQuantParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES, BroadcastLoop, broadcast_loop
from onert_py.kernels.target import Declined, Target
from onert_py.ops.elementwise.arithmetic import squared_difference_quantized

_HALF = (1 << 30, 0)


@record(eq=True, kw_only=True)
class FoldedSquare:
    coarse_bias: I32
    """The coarse input's term is `64 * x + coarse_bias`, or for int16 `x + coarse_bias >> 1`."""
    fine: FoldedFactor
    square: FoldedFactor
    """Its scale and its multiplier are both negated, since twice the largest square only fits so."""


@record(eq=True)
class FoldedSquaredDifference:
    loop: BroadcastLoop
    math: FoldedSquare


@lowers(squared_difference_quantized)
def lower_squared_difference(step: Step[ArithmeticQuantParams], target: Target) -> Lowered | None:
    (a, b, y), math = step.operands, step.params
    if not a.dtype == b.dtype == y.dtype:
        return None
    inputs = [
        (a, math.input1_offset, (math.input1_multiplier, math.input1_shift)),
        (b, math.input2_offset, (math.input2_multiplier, math.input2_shift)),
    ]
    # Of two equal scales, the smaller tensor's counts as the finer.
    inputs.sort(key=lambda each: (each[2] != _HALF, -each[0].size))
    (coarse, coarse_offset, _), (fine, fine_offset, fine_factor) = inputs
    ends = np.array([np.iinfo(y.dtype).min, np.iinfo(y.dtype).max])
    terms = [requantize(ends + offset << math.left_shift, *factor) for _, offset, factor in inputs]
    widest = int(np.abs(terms[0] - terms[1][::-1]).max())
    square = folded_factor(math.output_multiplier, math.output_shift, 0, zero_point=math.output_offset)
    if -square.scale * widest**2 < INT32_MIN:
        raise Declined("its scales are too far apart for 32 bits")
    folded = FoldedSquare(
        coarse_bias=coarse_offset + 1 if y.dtype == INT16 else 64 * coarse_offset,
        fine=folded_factor(
            *fine_factor, int(np.abs(ends).max()), input_offset=fine_offset, left_shift=math.left_shift
        ),
        square=replace(square, scale=-square.scale, multiplier=-square.multiplier),
    )
    rows = loop_over_rows(coarse, fine, y)
    if (loop := rows or broadcast_loop(coarse, fine, y)) is None:
        return None
    kernel = f"om_folded_squared_difference_{'rows_' * bool(rows)}{SUFFIXES[y.dtype]}"
    return one_call(kernel, FoldedSquaredDifference(loop, folded), coarse, fine, y)
