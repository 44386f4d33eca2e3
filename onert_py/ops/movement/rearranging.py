"""Reordering and repeating a tensor's elements."""

import numpy as np

from onert_py.base.arrays import INT32, INT64, Array
from onert_py.base.records import record
from onert_py.errors import InputError
from onert_py.graph.step import Step
from onert_py.kernel_data import TransposeParams
from onert_py.ops.copies import Copies, Pairs, broadcast, view_step
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, normalize_axis, require
from onert_py.ops.registry import operator


@record(eq=True, kw_only=True)
class ReverseParams:
    axes: tuple[int, ...]


@record(eq=True, kw_only=True)
class ReverseSequenceParams:
    batch_axis: int
    sequence_axis: int


@record(eq=True, kw_only=True)
class TileParams:
    multiples: tuple[int, ...]


@operator("TRANSPOSE", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_transpose(node: NodeView) -> Step:
    x = node.input(0)
    perm = tuple(normalize_axis(axis, x.rank) for axis in node.integers(1))
    require(sorted(perm) == list(range(x.rank)), f"{list(perm)} is no order for the axes of {x}")
    y = node.output(0, (x.shape[axis] for axis in perm), x.dtype)
    long_axes = [axis for axis in perm if x.shape[axis] != 1]
    if long_axes == sorted(long_axes):
        return view_step(x, y)
    return Step(transpose, TransposeParams(perm_count=x.rank, perm=perm), (x,), (y,))


@Copies
def transpose(params: TransposeParams, x: Array, out: Array) -> Pairs:
    yield out, x.transpose(params.perm)


@record(eq=True, kw_only=True)
class Reordering:
    """A transpose between two views, as a pass makes of several."""

    shape: tuple[int, ...]
    perm: tuple[int, ...]


@Copies
def reorder(params: Reordering, x: Array, out: Array) -> Pairs:
    moved = x.reshape(params.shape).transpose(params.perm)
    yield out.reshape(moved.shape), moved


@operator("REVERSE_V2", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_reverse(node: NodeView) -> Step:
    x = node.input(0)
    axes = tuple(normalize_axis(axis, x.rank) for axis in node.integers(1))
    require(len(set(axes)) == len(axes), f"its axes {list(axes)} repeat")
    y = node.output(0, x.shape, x.dtype)
    return Step(reverse, ReverseParams(axes=axes), (x,), (y,)) if axes else view_step(x, y)


@Copies
def reverse(params: ReverseParams, x: Array, out: Array) -> Pairs:
    yield out, np.flip(x, params.axes)


@operator("REVERSE_SEQUENCE", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_reverse_sequence(node: NodeView) -> Step:
    x, lengths = node.input(0), node.input(1, INT32, INT64, rank=1)
    batch_axis = normalize_axis(node.options.batch_dim, x.rank)
    sequence_axis = normalize_axis(node.options.seq_dim, x.rank)
    require(batch_axis != sequence_axis, f"axis {batch_axis} is both its batch and its sequence")
    require(
        lengths.size == x.shape[batch_axis], f"it has {lengths.size} lengths for axis {batch_axis} of {x}"
    )
    params = ReverseSequenceParams(batch_axis=batch_axis, sequence_axis=sequence_axis)
    return Step(reverse_sequence, params, (x, lengths), (node.output(0, x.shape, x.dtype),))


def reverse_sequence(params: ReverseSequenceParams, x: Array, lengths: Array, out: Array) -> None:
    axes = (params.batch_axis, params.sequence_axis)
    sequences = np.moveaxis(x, axes, (0, 1))
    batches, steps = sequences.shape[:2]
    if (outside := lengths[(lengths < 0) | (lengths > steps)]).size:
        raise InputError(f"the length {outside[0]} is outside a sequence of {steps} steps")
    step, length = np.arange(steps), lengths[:, None]
    source = np.where(step < length, length - 1 - step, step)
    np.moveaxis(out, axes, (0, 1))[...] = sequences[np.arange(batches)[:, None], source]


@operator("BROADCAST_TO", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_broadcast_to(node: NodeView) -> Step:
    x, shape = node.input(0), node.integers(1)
    sizes = zip(reversed(x.shape), reversed(shape), strict=False)
    fits = x.rank <= len(shape) and all(size in (1, wanted) for size, wanted in sizes)
    require(fits, f"{x} does not broadcast to {list(shape)}")
    return Step(broadcast, None, (x,), (node.output(0, shape, x.dtype),))


@operator("TILE", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_tile(node: NodeView) -> Step:
    x, multiples = node.input(0), node.integers(1)
    fits = len(multiples) == x.rank and min(multiples, default=0) >= 0
    require(fits, f"{x} cannot be repeated {list(multiples)} times")
    y = node.output(0, (size * times for size, times in zip(x.shape, multiples, strict=True)), x.dtype)
    return Step(tile, TileParams(multiples=multiples), (x,), (y,))


@Copies
def tile(params: TileParams, x: Array, out: Array) -> Pairs:
    """Each axis of the output splits into (repeat, position), and the input broadcasts over the repeats."""
    if out.size:
        split_shape = [size for pair in zip(params.multiples, x.shape, strict=True) for size in pair]
        yield out.reshape(split_shape), np.expand_dims(x, tuple(range(0, 2 * x.ndim, 2)))
