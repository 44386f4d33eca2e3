"""Borders around a tensor."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT64, Array
from onert_py.base.fixedpoint import dequantize, quantize, saturate
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.rows import OUTPUT, Rows, row_axis
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    KernelTraits,
    Order,
)
from onert_py.kernel_data import PadParams
from onert_py.ops.copies import Copies, Pairs, along, constant, single_input, zero_of
from onert_py.ops.movement.reorderings import permuted
from onert_py.ops.movement.slicing import box
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import is_quantized, share_quantization

REFLECT, SYMMETRIC = 0, 1


@record(eq=True, kw_only=True)
class MirrorPadParams:
    left_padding: tuple[int, ...]
    skipped: int
    """How many elements at the edge the mirror image leaves out."""


def margins(node: NodeView, position: int, axes: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """A constant [axes, 2] table, as the amounts before and after each axis."""
    amounts = node.integers(position)
    require(len(amounts) == 2 * axes, f"input {position} needs {2 * axes} amounts, but has {len(amounts)}")
    require(min(amounts, default=0) >= 0, f"input {position} has a negative amount: {list(amounts)}")
    return amounts[0::2], amounts[1::2]


@operator("PAD", MOVABLE_TYPES, inputs=(2, 3), quantized="moved")
@operator("PADV2", MOVABLE_TYPES, inputs=(2, 3), quantized="moved")
def configure_pad(node: NodeView) -> Step:
    x = node.input(0)
    left, right = margins(node, 1, x.rank)
    y = node.output(0, map(sum, zip(left, x.shape, right, strict=True)), x.dtype)
    params = PadParams(
        left_padding_count=x.rank, left_padding=left, right_padding_count=x.rank, right_padding=right
    )
    return Step(pad, params, (x, _border_value(node, y)), (y,))


def _border_value(node: NodeView, y: Tensor) -> Tensor:
    if node.optional_input(2) is None:
        return zero_of(y)
    if node.input(2).dtype == INT64 and is_quantized(y):
        # TICO pads a quantized max pool with the lowest value, as a plain int64.
        single_input(node, 2, INT64)
        return constant(saturate(node.constant(2), y.dtype))
    value = single_input(node, 2, y.dtype)
    if share_quantization(y, value):
        return value
    real = dequantize(node.constant(2), value.scale, value.zero_point)
    return constant(quantize(real, y.scale, y.zero_point, y.dtype))


def _padded_rows(step: Step[PadParams], axis: int) -> Rows | None:
    params = step.params

    def padded(before: int, after: int) -> PadParams:
        left, right = list(params.left_padding), list(params.right_padding)
        left[axis], right[axis] = before, after
        return replace(params, left_padding=tuple(left), right_padding=tuple(right))

    if row_axis(step.operands[0]) != axis:
        return None
    return Rows(axes={0: axis, OUTPUT: axis}, pad=params.left_padding[axis], padded=padded)


def _transposed(step: Step[PadParams], order: Order) -> PadParams:
    left, right = (permuted(side, order) for side in (step.params.left_padding, step.params.right_padding))
    return replace(step.params, left_padding=left, right_padding=right)


@KernelTraits(rows=_padded_rows, transposed=_transposed).declare
def pad(params: PadParams, x: Array, value: Array, out: Array) -> None:
    out[...] = value.reshape(())
    out[box(params.left_padding, x.shape)] = x


@operator("MIRROR_PAD", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_mirror_pad(node: NodeView) -> Step:
    x, mode = node.input(0), node.options.mode
    require(mode in (REFLECT, SYMMETRIC), f"its mode {mode} is unknown")
    left, right = margins(node, 1, x.rank)
    skipped = int(mode == REFLECT)
    for axis, size in enumerate(x.shape):
        widest = max(left[axis], right[axis])
        require(widest <= max(size - skipped, 0), f"axis {axis} of {x} is too short to mirror {widest}")
    y = node.output(0, map(sum, zip(left, x.shape, right, strict=True)), x.dtype)
    return Step(mirror_pad, MirrorPadParams(left_padding=left, skipped=skipped), (x,), (y,))


def _transposed_mirror(step: Step[MirrorPadParams], order: Order) -> MirrorPadParams:
    return replace(step.params, left_padding=permuted(step.params.left_padding, order))


@KernelTraits(transposed=_transposed_mirror).declare
@Copies
def mirror_pad(params: MirrorPadParams, x: Array, out: Array) -> Pairs:
    """The filled box grows along one axis at a time, so corners mirror borders already written."""
    inner = box(params.left_padding, x.shape)
    yield out[inner], x
    for axis in reversed(range(x.ndim)):
        band = out[(*inner[:axis], ...)]
        left = params.left_padding[axis]
        right = out.shape[axis] - x.shape[axis] - left
        for side, width in ((band, left), (np.flip(band, axis), right)):
            image = side[along(axis, slice(width + params.skipped, 2 * width + params.skipped))]
            yield side[along(axis, slice(width))], np.flip(image, axis)
