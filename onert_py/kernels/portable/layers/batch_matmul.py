"""BATCH_MATMUL: a dense layer if its right operand is one constant matrix, else kernels of its own."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, INT32, UINT8, Array, round_up
from onert_py.base.c_fields import I32, Bool, I32Array
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.kernel_data import TransposeParams
from onert_py.kernels.form import Call, Lowered, Part, Scratch
from onert_py.kernels.lowerings import LONGEST_CALL, in_sequence, lower, lowers, one_call, within
from onert_py.kernels.step_builder import dense_step, float_dense_step, matrix_step
from onert_py.kernels.target import MOST_COMPACT, Target
from onert_py.ops.layers.batch_matmul import (
    HybridMatMulParams,
    MatMulParams,
    QuantizedMatMulParams,
    batch_matmul,
    batch_matmul_hybrid,
    batch_matmul_quantized,
)
from onert_py.ops.movement.rearranging import transpose

# This many products of two bytes, each less its zero point, fit in 32 bits.
_MOST_8_BIT_PRODUCTS = 1 << 15
# Each takes calls of its own.
_MOST_HYBRID_MATRICES = 256


@record(eq=True, kw_only=True)
class MatMulOperand:
    """All in elements. A line is a row of the left operand, or a column of the right."""

    starts: I32Array
    """For each matrix of the output, where this operand's starts."""
    lines: I32
    line_stride: I32
    depth_stride: I32
    offset: I32 = 0


@record(eq=True, kw_only=True)
class BatchMatMulParams:
    left: MatMulOperand
    right: MatMulOperand
    matrices: I32
    depth: I32
    is_unsigned: Bool = False
    multiplier: I32 = 0
    shift: I32 = 0
    output_offset: I32 = 0


@lowers(batch_matmul, batch_matmul_quantized)
def lower_batch_matmul(step: Step[MatMulParams], target: Target) -> Lowered | None:
    params, (left, right, y) = step.params, step.operands
    if y.dtype == INT32 or not left.size:
        return None
    depth = left.shape[-2 if params.adj_x else -1]
    if right.data is not None and math.prod(right.shape[:-2]) == 1 and not params.adj_x:
        rows = (right.data if params.adj_y else right.data.mT).reshape(-1, depth)
        if not isinstance(params, QuantizedMatMulParams):
            return lower(float_dense_step(left, rows, None, y), target)
        return lower(dense_step(params.dense, left, rows, None, y, right.stored_type), target)
    layout = BatchMatMulParams(
        left=_operand(left, y, has_depth_last=not params.adj_x),
        right=_operand(right, y, has_depth_last=params.adj_y),
        matrices=math.prod(y.shape[:-2]),
        depth=depth,
    )
    if not isinstance(params, QuantizedMatMulParams):
        scratch_bytes = FLOAT32.itemsize * depth * y.shape[-1] if params.adj_y else 0
        return _calls("om_matmul_f32", layout, step, scratch_bytes, target)
    dense = params.dense
    # Less its zero point, a quantized value must fit in an int16.
    has_room = (
        not (dense.input_offset or dense.weights_offset)
        if y.dtype == INT16
        else depth <= _MOST_8_BIT_PRODUCTS
    )
    if dense.is_channel_wise_quant or left.dtype != right.dtype or not has_room:
        return None
    layout = replace(
        layout,
        left=replace(layout.left, offset=dense.input_offset),
        right=replace(layout.right, offset=dense.weights_offset),
        is_unsigned=y.dtype == UINT8,
        multiplier=dense.output_multiplier,
        shift=dense.output_shift,
        output_offset=dense.output_offset,
    )
    kernel = f"om_matmul_{'saturating_' * dense.saturates}{8 * y.dtype.itemsize}_bit"
    return _calls(kernel, layout, step, _quantized_scratch_bytes(kernel, layout, target), target)


def _quantized_scratch_bytes(kernel: str, layout: BatchMatMulParams, target: Target) -> int:
    """The portable kernel widens a row and all the columns. A core's own 8-bit one takes four columns."""
    for_all = INT16.itemsize * layout.depth * (layout.right.lines + 1)
    if (override := target.core.overrides.get(kernel)) is None or kernel != "om_matmul_8_bit":
        return for_all
    # As cores/common/matmul.h lays it out.
    for_four = 4 + 11 * round_up(max(layout.depth, 8), 4)
    is_overridden = target.compactness < MOST_COMPACT and target.has(override.kernel)
    return for_four if is_overridden else max(for_four, for_all)


def _calls(kernel: str, layout: BatchMatMulParams, step: Step, scratch_bytes: int, target: Target) -> Lowered:
    """On the host, a long product takes a call for each few matrices, or each few rows of one."""
    whole = one_call(kernel, layout, *step.operands, scratch_bytes=scratch_bytes)
    a, b, (left, right, y) = layout.left, layout.right, step.operands
    rows = max(LONGEST_CALL // (layout.depth * b.lines), 1)
    if target.is_device or rows >= layout.matrices * a.lines:
        return whole
    calls, matrices = list[Call](), max(rows // a.lines, 1)
    for matrix, row in product(range(0, layout.matrices, matrices), range(0, a.lines, rows)):
        chosen = slice(matrix, matrix + matrices)
        some = replace(a, starts=a.starts[chosen] + row * a.line_stride, lines=min(rows, a.lines - row))
        piece = replace(
            layout, left=some, right=replace(b, starts=b.starts[chosen]), matrices=len(some.starts)
        )
        out = Part(y, (matrix * a.lines + row) * b.lines * y.dtype.itemsize)
        calls.append(Call(kernel, piece, (left, right, out, Scratch() if scratch_bytes else None)))
    return Lowered(tuple(calls), scratch_bytes)


@lowers(batch_matmul_hybrid)
def lower_hybrid_matmul(step: Step[HybridMatMulParams], target: Target) -> Lowered | None:
    """A dense layer for each matrix of the output, or one for all if they share their weights."""
    params, (left, right, y) = step.params, step.operands
    if right.data is None or not left.size:
        return None
    parts, temporaries = [], []
    if params.adj_x:
        order = (*range(left.rank - 2), left.rank - 1, left.rank - 2)
        temporaries.append(invented(left.dtype, tuple(left.shape[axis] for axis in order)))
        swap = Step(transpose, TransposeParams(perm_count=left.rank, perm=order), (left,), tuple(temporaries))
        parts.append(lower(swap, target))
        (left,) = temporaries
    weights = (right.data if params.adj_y else right.data.mT).reshape(-1, y.shape[-1], left.shape[-1])
    if len(weights) == 1:
        dense = lower(matrix_step(left, params.form.matrix(weights[0], None), y), target)
        return in_sequence([*parts, dense], temporaries, target)
    if math.prod(y.shape[:-2]) > _MOST_HYBRID_MATRICES:
        return None
    rows, out = (invented(FLOAT32, x.shape[-2:]) for x in (left, y))
    layers = [lower(matrix_step(rows, params.form.matrix(each, None), out), target) for each in weights]
    starts = (_operand(x, y, has_depth_last=True).starts // math.prod(x.shape[-2:]) for x in (left, right))
    for k, (a, b) in enumerate(zip(*(each.tolist() for each in starts), strict=True)):
        parts.append(within(layers[b], {rows: Part(left, a * rows.nbytes), out: Part(y, k * out.nbytes)}))
    return in_sequence(parts, temporaries, target)


def matrix_starts(x: Tensor, y: Tensor) -> Array:
    """For each matrix of the output, the element at which an operand's starts."""
    *batch, height, width = x.shape
    return np.broadcast_to(np.arange(0, x.size, height * width).reshape(batch), y.shape[:-2]).ravel()


def _operand(x: Tensor, y: Tensor, has_depth_last: bool) -> MatMulOperand:
    starts, (height, width) = matrix_starts(x, y), x.shape[-2:]
    if has_depth_last:
        return MatMulOperand(starts=starts, lines=height, line_stride=width, depth_stride=1)
    return MatMulOperand(starts=starts, lines=width, line_stride=1, depth_stride=width)
