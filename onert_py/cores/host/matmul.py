"""BATCH_MATMUL of floats or bytes whose right operand varies, for the kernels of matmul.h."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import CACHE_LINE, FLOAT32, INT8, INT16, INT32, UINT8, round_up
from onert_py.base.c_fields import I32, Bool, I32Array
from onert_py.base.records import record
from onert_py.cores.host.channels import (
    OutputRange,
    flooring_channels,
    integer_channels,
    requantize_is_safe,
)
from onert_py.cores.host.gemm import GemmParams, plain_product
from onert_py.cores.host.geometry import grid
from onert_py.cores.host.instruction_sets import InstructionSet, instruction_set
from onert_py.cores.host.staging import Operands, stage
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered, Scratch
from onert_py.kernels.lowerings import LONGEST_CALL, lowers, one_call
from onert_py.kernels.portable.layers.batch_matmul import matrix_starts
from onert_py.kernels.target import Target
from onert_py.ops.fused_activation import Clamp
from onert_py.ops.layers.batch_matmul import (
    MatMulParams,
    QuantizedMatMulParams,
    batch_matmul,
    batch_matmul_quantized,
)

# With fewer rows, laying the right operand out costs more than it saves.
_FEWEST_ROWS = 4
# It is this many times as fast as the slowest C.
_SPEED = 16
# This many products of two bytes, each less its zero point, fit in 31 bits.
_MOST_DEPTH = 1 << 14


@record(kw_only=True)
class VectorMatMulParams:
    matrices: I32
    depth: I32
    is_transposed: Bool
    """The right operand is [column][depth]."""
    left_starts: I32Array
    right_starts: I32Array
    product: GemmParams
    """Without its weights."""


@lowers(batch_matmul, batch_matmul_quantized)
def lower_batch_matmul(step: Step[MatMulParams], target: Target) -> Lowered | None:
    (left, right, y), isa = step.operands, instruction_set(target)
    (rows, columns), depth = y.shape[-2:], left.shape[-1]
    if y.dtype not in (FLOAT32, INT8, UINT8) or {left.dtype, right.dtype} != {y.dtype}:
        return None
    if right.data is not None or step.params.adj_x or not depth:
        return None
    if rows < _FEWEST_ROWS or step.macs > _SPEED * LONGEST_CALL:
        return None
    words = depth if y.dtype == FLOAT32 else -(-depth // 2)
    params = VectorMatMulParams(
        matrices=y.size // (rows * columns),
        depth=depth,
        is_transposed=step.params.adj_y,
        left_starts=matrix_starts(left, y),
        right_starts=matrix_starts(right, y),
        product=plain_product(rows, words, columns, np.zeros(0, INT32), isa.lanes),
    )
    panel_bytes = round_up(4 * words * round_up(columns, isa.lanes), CACHE_LINE)
    if y.dtype == FLOAT32:
        return one_call(isa.kernel("matmul_float"), params, left, right, y, scratch_bytes=panel_bytes)
    return _of_bytes(step, isa, params, panel_bytes)


def _of_bytes(
    step: Step[MatMulParams], isa: InstructionSet, params: VectorMatMulParams, panel_bytes: int
) -> Lowered | None:
    """The scratch holds the panels, and then each operand less its zero point."""
    assert isinstance(step.params, QuantizedMatMulParams)
    dense = step.params.dense
    (left, right, y), product, depth = step.operands, params.product, params.depth
    bias, multipliers, shifts = np.tile(
        [[0], [dense.output_multiplier], [dense.output_shift]], product.channel_count
    )
    if dense.is_channel_wise_quant or depth > _MOST_DEPTH or max(left.size, right.size) > LONGEST_CALL // 2:
        return None
    if dense.saturates or not requantize_is_safe(depth * 255 * 255, multipliers, shifts):
        return None
    calls, places, end, flip = [], [], panel_bytes, 0x80 * (y.dtype == INT8)
    for x, offset in ((left, dense.input_offset), (right, dense.weights_offset)):
        operands = Operands(isa, x, INT16.itemsize, flip, flip - offset)
        staged = stage(operands, (1, 1, 1, x.size), (0, 0), (1, 1), overrun=INT16.itemsize)
        places.append(Scratch(end))
        calls.append(replace(staged.calls[0], operands=(x, places[-1])))
        end += round_up(staged.scratch_bytes, CACHE_LINE)
    quantized = np.iinfo(y.dtype)
    output = OutputRange(
        offset=dense.output_offset, clamp=Clamp(quantized.min, quantized.max), is_unsigned=not flip
    )
    factors = bias, multipliers, shifts, isa.lanes
    product = replace(
        product,
        row_starts=grid((product.rows, depth * INT16.itemsize)),
        channels=flooring_channels(*factors, output) if isa.floors else integer_channels(*factors),
        output=output,
    )
    call: Call = Call(isa.kernel("matmul_dot16"), replace(params, product=product), (*places, y, Scratch()))
    return Lowered((*calls, call), end)
