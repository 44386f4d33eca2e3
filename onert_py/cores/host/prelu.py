"""8-bit PRELU, for the kernel of arithmetic.h."""

import numpy as np

from onert_py.base.arrays import INT8
from onert_py.cores.host.arithmetic import (
    LARGEST_PRODUCT,
    VectorArithmeticParams,
    by_rows,
)
from onert_py.cores.host.channels import OutputRange, integer_channels, requantize_is_safe
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.binary_functions import PreluParams, prelu_quantized
from onert_py.ops.fused_activation import Clamp


@lowers(prelu_quantized)
def lower_prelu(step: Step[PreluParams], target: Target) -> Lowered | None:
    isa, params, (x, alpha, y) = instruction_set(target), step.params, step.operands
    if (found := by_rows(x, alpha, y, isa.lanes)) is None:
        return None
    (operands, layout), flip, quantized = found, 0x80 * (y.dtype == INT8), np.iinfo(y.dtype)
    factors = [(params.above_multiplier, params.above_shift), (params.below_multiplier, params.below_shift)]
    multipliers, shifts = np.repeat(factors, isa.lanes, axis=0).T
    if not requantize_is_safe(LARGEST_PRODUCT, multipliers, shifts):
        return None
    vector_params = VectorArithmeticParams(
        **layout,
        flip=flip,
        first_offset=params.input_offset - flip,
        second_offset=params.alpha_offset - flip,
        channels=integer_channels(0, multipliers, shifts, isa.lanes),
        output=OutputRange(
            offset=params.output_offset, clamp=Clamp(quantized.min, quantized.max), is_unsigned=not flip
        ),
    )
    return one_call(isa.kernel("prelu8"), vector_params, *operands, y)
