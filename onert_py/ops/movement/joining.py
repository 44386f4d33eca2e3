"""Joining tensors along an axis, and taking them apart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, UINT8, Array, Shape
from onert_py.base.fixedpoint import round_half_away, saturate
from onert_py.base.records import record
from onert_py.graph import Activation, Tensor
from onert_py.graph.rows import OUTPUT, Rows
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    KernelTraits,
    Order,
)
from onert_py.kernel_data import ConcatenationParams, QuantizationParams, SplitParams
from onert_py.ops.copies import Copies, Pairs, Run, along
from onert_py.ops.decompositions import decomposed
from onert_py.ops.fused_activation import CannotFuse
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, normalize_axis, require
from onert_py.ops.registry import MANY, operator
from onert_py.ops.through_float import share_quantization

_Params = TypeVar("_Params", ConcatenationParams, SplitParams)


@record(eq=True, kw_only=True)
class RequantizingConcatenationParams:
    axis: int
    inputs: tuple[QuantizationParams, ...]
    output: QuantizationParams


@operator("CONCATENATION", MOVABLE_TYPES, inputs=(1, MANY), quantized="moved")
def configure_concatenation(node: NodeView) -> Step:
    first = node.input(0)
    parts = node.inputs(first.dtype)
    if node.options.fused_activation_function != Activation.NONE:
        raise CannotFuse("it has a fused activation")
    if first.rank == 0:
        return configure_pack(node)
    axis = normalize_axis(node.options.axis, first.rank)
    for part in parts:
        fits = part.rank == first.rank and _resized(part, axis, 0) == _resized(first, axis, 0)
        require(fits, f"{first} and {part} cannot be joined along axis {axis}")
    y = node.output(0, _resized(first, axis, sum(part.shape[axis] for part in parts)), first.dtype)
    # Only LiteRT requantizes as it joins, and only uint8.
    if y.dtype == UINT8 and not share_quantization(y, *parts):
        *inputs, output = (QuantizationParams(scale=t.scale, zero_point=t.zero_point) for t in (*parts, y))
        params = RequantizingConcatenationParams(axis=axis, inputs=tuple(inputs), output=output)
        return decomposed([Step(concatenate_requantizing, params, parts, (y,))], parts, [y])
    return Step(join, ConcatenationParams(num_inputs=len(parts), axis=axis), parts, (y,))


@operator("PACK", MOVABLE_TYPES, inputs=(1, MANY), quantized="moved")
def configure_pack(node: NodeView) -> Step:
    first = node.input(0)
    parts = node.inputs(first.dtype)
    axis = normalize_axis(node.options.axis, first.rank + 1)
    for part in parts:
        require(part.shape == first.shape, f"{first} and {part} cannot be stacked")
    y = node.output(0, (*first.shape[:axis], len(parts), *first.shape[axis:]), first.dtype)
    return Step(join, ConcatenationParams(num_inputs=len(parts), axis=axis), parts, (y,))


@operator("SPLIT", MOVABLE_TYPES, inputs=2, outputs=(1, MANY), typed_by=1, quantized="moved")
def configure_split(node: NodeView) -> Step:
    x, count = node.input(1), node.output_count
    axis = normalize_axis(node.integer(0), x.rank)
    require(x.shape[axis] % count == 0, f"axis {axis} of {x} has no {count} equal parts")
    return _split_step(node, x, axis, [_resized(x, axis, x.shape[axis] // count)] * count)


@operator("SPLIT_V", MOVABLE_TYPES, inputs=3, outputs=(1, MANY), quantized="moved")
def configure_split_v(node: NodeView) -> Step:
    x, wanted = node.input(0), node.integers(1)
    axis = normalize_axis(node.integer(2), x.rank)
    rest = x.shape[axis] - sum(size for size in wanted if size != -1)
    sizes = [rest if size == -1 else size for size in wanted]
    fits = wanted.count(-1) <= 1 and sum(sizes) == x.shape[axis]
    require(fits, f"axis {axis} of {x} cannot be split into {list(wanted)}")
    return _split_step(node, x, axis, [_resized(x, axis, size) for size in sizes])


@operator("UNPACK", MOVABLE_TYPES, outputs=(1, MANY), quantized="moved")
def configure_unpack(node: NodeView) -> Step:
    x, count = node.input(0), node.output_count
    axis = normalize_axis(node.options.axis, x.rank)
    require(x.shape[axis] == count, f"axis {axis} of {x} cannot fill {count} outputs")
    return _split_step(node, x, axis, [x.shape[:axis] + x.shape[axis + 1 :]] * count)


def _split_step(node: NodeView, x: Tensor, axis: int, shapes: Sequence[Shape]) -> Step:
    require(len(shapes) == node.output_count, f"it has {len(shapes)} parts but {node.output_count} outputs")
    parts = tuple(node.output(position, shape, x.dtype) for position, shape in enumerate(shapes))
    return Step(split, SplitParams(num_outputs=len(parts), axis=axis), (x,), parts)


def _resized(x: Tensor, axis: int, size: int) -> Shape:
    return (*x.shape[:axis], size, *x.shape[axis + 1 :])


def _joined_rows(step: Step[ConcatenationParams], axis: int) -> Rows | None:
    joins_rows = axis < step.params.axis and step.operands[0].rank == step.outputs[0].rank
    return Rows(axes=dict.fromkeys([*range(len(step.inputs)), OUTPUT], axis)) if joins_rows else None


def _transposed(step: Step[_Params], order: Order) -> _Params | None:
    is_stacked = any(x.rank != len(order) for x in step.operands)
    return None if is_stacked else replace(step.params, axis=order.index(step.params.axis))


@KernelTraits[ConcatenationParams](rows=_joined_rows, transposed=_transposed).declare
@Copies
def join(params: ConcatenationParams, *operands: Array) -> Pairs:
    *parts, out = operands
    yield from _places(out, parts, params.axis)


def _rows_of_channels(step: Step[tuple[Run, ...]], axis: int) -> Rows | None:
    has_rows = axis < step.outputs[0].rank - 1
    return Rows(axes=dict.fromkeys([*range(len(step.inputs)), OUTPUT], axis)) if has_rows else None


@KernelTraits(rows=_rows_of_channels).declare
@Copies
def join_channels(params: tuple[Run, ...], *operands: Array) -> Pairs:
    """Runs of the inputs' last axes, side by side. A pass makes it of a join, a shuffle and a split."""
    parts = [operands[operand][..., start : start + size] for operand, start, size in params]
    yield from _places(operands[-1], parts, operands[-1].ndim - 1)


@KernelTraits[SplitParams](transposed=_transposed).declare
@Copies
def split(params: SplitParams, x: Array, *parts: Array) -> Pairs:
    for place, part in _places(x, parts, params.axis):
        yield part, place


def concatenate_requantizing(params: RequantizingConcatenationParams, *operands: Array) -> None:
    """LiteRT's arithmetic for uint8, all of it in float32."""
    *parts, out = operands
    inverse = np.float32(1) / np.float32(params.output.scale)
    for (place, part), source in zip(_places(out, parts, params.axis), params.inputs, strict=True):
        factor = np.float32(source.scale) * inverse
        steps = round_half_away(part.astype(FLOAT32) * factor - np.float32(source.zero_point) * factor)
        place[...] = saturate(np.nan_to_num(steps).astype(FLOAT64) + params.output.zero_point, out.dtype)


def _places(whole: Array, parts: Sequence[Array], axis: int) -> Pairs:
    """Each part after its place in the whole. Parts that lack the axis are stacked along it."""
    start = 0
    for part in parts:
        stacked = part.ndim < whole.ndim
        stop = start + (1 if stacked else part.shape[axis])
        yield whole[along(axis, start if stacked else slice(start, stop))], part
        start = stop
