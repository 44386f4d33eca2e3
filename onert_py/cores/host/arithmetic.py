"""8-bit arithmetic on two tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from onert_py.base.arrays import INT8
from onert_py.base.c_fields import I32, AnyArray, Bool
from onert_py.base.fixedpoint import Multiplier, wrap_int32
from onert_py.base.records import record
from onert_py.cores.host.channels import (
    SIGN_BIT,
    OutputRange,
    flooring_channels,
    integer_channels,
    requantize_is_safe,
)
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import ArithmeticQuantParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import broadcast_runs, run_strides
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant
from onert_py.ops.elementwise.arithmetic import (
    add_quantized,
    mul_quantized,
    squared_difference_quantized,
    sub_quantized,
)
from onert_py.ops.fused_activation import Clamp

_ONE_HALF = Multiplier(1 << 30, 0)
_LONG_ROW = 2048
LARGEST_PRODUCT = 255 * 255
# The name of each kernel, and the largest value that it requantizes.
_OPERATIONS: dict[Callable[..., None], tuple[str, int]] = {
    add_quantized: ("add8", 255 << 20),
    sub_quantized: ("sub8", 255 << 20),
    squared_difference_quantized: ("squared_difference8", (255 << 7) ** 2),
    mul_quantized: ("mul8", LARGEST_PRODUCT),
}


@record(kw_only=True)
class VectorArithmeticParams:
    rows: I32
    row_size: I32
    first_step: I32
    second_step: I32
    first_moves: Bool
    second_moves: Bool
    """Along a row."""
    flip: I32
    first_offset: I32
    second_offset: I32
    channels: AnyArray
    """The second input's multiplier, then the output's."""
    output: OutputRange


@lowers(*_OPERATIONS)
def lower_arithmetic(step: Step[ArithmeticQuantParams], target: Target) -> Lowered | None:
    isa, params, (a, b, y) = instruction_set(target), step.params, step.operands
    (name, largest), adds = _OPERATIONS[step.kernel], step.kernel is not mul_quantized
    sides = [
        (a, params.input1_offset, Multiplier(params.input1_multiplier, params.input1_shift)),
        (b, params.input2_offset, Multiplier(params.input2_multiplier, params.input2_shift)),
    ]
    swaps = sides[0][2] != _ONE_HALF
    (a, a_offset, a_factor), (b, b_offset, b_factor) = sides[::-1] if swaps else sides
    if (found := by_rows(a, b, y, isa.lanes)) is None or (adds and a_factor != _ONE_HALF):
        return None
    factors = [b_factor, (params.output_multiplier, params.output_shift)]
    multipliers, shifts = np.repeat(factors, isa.lanes, axis=0).T
    if not requantize_is_safe(largest, multipliers, shifts):
        return None
    flip = 0x80 if y.dtype == INT8 else 0
    a_offset, b_offset = a_offset - flip, b_offset - flip
    output = OutputRange(
        offset=params.output_offset,
        clamp=Clamp(params.quantized_activation_min, params.quantized_activation_max),
        is_unsigned=not flip,
    )
    floors, bias = isa.floors and not adds, np.zeros_like(shifts)
    operands, layout = found
    vector_params = VectorArithmeticParams(
        **layout,
        flip=flip,
        first_offset=a_offset << params.left_shift - 1 if adds else a_offset,
        second_offset=int(wrap_int32((b_offset << params.left_shift) + SIGN_BIT)) if adds else b_offset,
        channels=flooring_channels(bias, multipliers, shifts, isa.lanes, output)
        if floors
        else integer_channels(bias, multipliers, shifts, isa.lanes),
        output=output,
    )
    return one_call(
        isa.kernel("swapped_sub8" if swaps and name == "sub8" else name), vector_params, *operands, y
    )


def by_rows(a: Tensor, b: Tensor, y: Tensor, lanes: int) -> tuple[list[Tensor], dict[str, Any]] | None:
    """The operands, and the params that say how the kernel walks them. None if it cannot."""
    if {a.dtype, b.dtype} != {y.dtype} or y.dtype.itemsize != 1:
        return None
    inputs, runs = [a, b], broadcast_runs((a, b), y)
    if len(runs) > 2:
        return None
    (row_size, moves), steps = runs[-1], [run_strides(runs, side)[0] for side in range(2)]
    for side, x in enumerate(inputs):
        # A short constant row is repeated, so that it fills more vectors. A column may have the same size.
        is_short_row = moves[side] and x.size == row_size < min(y.size, _LONG_ROW)
        if x.data is not None and is_short_row and inputs[1 - side].size == y.size:
            repeats = max(n for n in range(1, _LONG_ROW // row_size + 1) if y.size % (n * row_size) == 0)
            inputs[side] = constant(np.tile(x.data.ravel(), repeats))
            row_size *= repeats
            steps[1 - side] = row_size
    if row_size < lanes:
        return None
    return inputs, {
        "rows": y.size // row_size,
        "row_size": row_size,
        "first_step": steps[0],
        "second_step": steps[1],
        "first_moves": moves[0],
        "second_moves": moves[1],
    }
