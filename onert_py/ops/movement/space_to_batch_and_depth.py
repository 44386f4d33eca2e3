"""Moving blocks of an image's pixels into its batch or its channels, and back."""

import itertools
import math
from collections.abc import Iterator

from onert_py.base.arrays import Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.ops.copies import Copies, Pairs, zero_of
from onert_py.ops.movement.padding import margins
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator

MOST_SPATIAL_AXES = 4


@record(eq=True, kw_only=True)
class DepthBlockParams:
    block_size: int


@record(eq=True, kw_only=True)
class BatchBlockParams:
    block_shape: tuple[int, ...]
    before: tuple[int, ...]
    """The padding, or the crop, at the start of each spatial axis."""


@operator("SPACE_TO_DEPTH", MOVABLE_TYPES, quantized="moved")
def configure_space_to_depth(node: NodeView) -> Step:
    x, block = node.input(0, rank=4), node.options.block_size
    batches, height, width, depth = x.shape
    require(block > 0 and height % block == width % block == 0, f"blocks of {block} do not tile {x}")
    y = node.output(0, (batches, height // block, width // block, depth * block**2), x.dtype)
    return Step(space_to_depth, DepthBlockParams(block_size=block), (x,), (y,))


@operator("DEPTH_TO_SPACE", MOVABLE_TYPES, quantized="moved")
def configure_depth_to_space(node: NodeView) -> Step:
    x, block = node.input(0, rank=4), node.options.block_size
    batches, height, width, depth = x.shape
    require(block > 0 and depth % block**2 == 0, f"the channels of {x} do not fill blocks of {block}")
    y = node.output(0, (batches, height * block, width * block, depth // block**2), x.dtype)
    return Step(depth_to_space, DepthBlockParams(block_size=block), (x,), (y,))


@Copies
def space_to_depth(params: DepthBlockParams, x: Array, out: Array) -> Pairs:
    yield from _depth_and_space(params.block_size, out, x)


@Copies
def depth_to_space(params: DepthBlockParams, x: Array, out: Array) -> Pairs:
    for deep, spatial in _depth_and_space(params.block_size, x, out):
        yield spatial, deep


def _depth_and_space(block: int, deep: Array, spatial: Array) -> Pairs:
    """The same elements in both layouts."""
    batches, rows, columns, _ = deep.shape
    if deep.size:
        yield (
            deep.reshape(batches, rows, columns, block, -1).swapaxes(2, 3),
            spatial.reshape(batches, rows, block, columns, -1),
        )


@operator("SPACE_TO_BATCH_ND", MOVABLE_TYPES, inputs=3, quantized="moved")
def configure_space_to_batch(node: NodeView) -> Step:
    x, blocks = node.input(0), _block_shape(node)
    before, after = margins(node, 2, len(blocks))
    shape = [x.shape[0] * math.prod(blocks), *x.shape[1:]]
    for axis, block in enumerate(blocks):
        padded = before[axis] + x.shape[1 + axis] + after[axis]
        require(padded % block == 0, f"blocks of {block} do not tile a padded axis of {padded}")
        shape[1 + axis] = padded // block
    y = node.output(0, shape, x.dtype)
    return Step(space_to_batch, BatchBlockParams(block_shape=blocks, before=before), (x, zero_of(y)), (y,))


@operator("BATCH_TO_SPACE_ND", MOVABLE_TYPES, inputs=3, quantized="moved")
def configure_batch_to_space(node: NodeView) -> Step:
    x, blocks = node.input(0), _block_shape(node)
    before, after = margins(node, 2, len(blocks))
    require(x.shape[0] % math.prod(blocks) == 0, f"the batch of {x} does not fill blocks of {list(blocks)}")
    shape = [x.shape[0] // math.prod(blocks), *x.shape[1:]]
    for axis, block in enumerate(blocks):
        shape[1 + axis] = x.shape[1 + axis] * block - before[axis] - after[axis]
    y = node.output(0, shape, x.dtype)
    return Step(batch_to_space, BatchBlockParams(block_shape=blocks, before=before), (x,), (y,))


def _block_shape(node: NodeView) -> tuple[int, ...]:
    x, blocks = node.input(0), node.integers(1)
    fits = 0 < len(blocks) <= min(x.rank - 1, MOST_SPATIAL_AXES) and min(blocks) > 0
    require(fits, f"blocks of {list(blocks)} do not suit {x}")
    return blocks


@Copies
def space_to_batch(params: BatchBlockParams, x: Array, zero: Array, out: Array) -> Pairs:
    if out.size > x.size:
        yield out, zero
    yield from _batch_and_space(params, out, x)


@Copies
def batch_to_space(params: BatchBlockParams, x: Array, out: Array) -> Pairs:
    for batched, spatial in _batch_and_space(params, x, out):
        yield spatial, batched


def _batch_and_space(params: BatchBlockParams, batched: Array, spatial: Array) -> Pairs:
    """The same elements in both layouts, in as few boxes as the margins allow."""
    if not spatial.size:
        return
    axes, batches = len(params.block_shape), len(spatial)
    # From [*place in block, batch, *block, rest] to [batch, (block, place in block) per axis, rest].
    grid = batched.reshape(*params.block_shape, batches, *batched.shape[1 : 1 + axes], -1)
    grid = grid.transpose(axes, *(at for axis in range(axes) for at in (axes + 1 + axis, axis)), -1)
    for runs in itertools.product(*map(_runs, params.before, spatial.shape[1:], params.block_shape)):
        part = grid[:, *(index for blocks, places, _ in runs for index in (blocks, places))]
        image = spatial.reshape(*spatial.shape[: 1 + axes], -1)[:, *(pixels for _, _, pixels in runs)]
        yield part, image.reshape(part.shape)


def _runs(before: int, size: int, block: int) -> Iterator[tuple[slice, slice, slice]]:
    """Cut an axis into the end of a block, whole blocks, and the start of one: (blocks, places, pixels)."""
    done = 0
    while done < size:
        first, place = divmod(before + done, block)
        width = min(block - place, size - done)
        count = (size - done) // block if width == block else 1
        yield slice(first, first + count), slice(place, place + width), slice(done, done + count * width)
        done += count * width
