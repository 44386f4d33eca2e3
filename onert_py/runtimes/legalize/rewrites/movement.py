"""Operators that move values, made of those that every runtime has: RESHAPE, slices, GATHER and joins.

Where each output comes from is found by running the operator on the positions themselves.
"""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, Array
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import broadcast, joined, padded, sliced
from onert_py.ops.number_formats import have_one_format
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import is_per_channel

_ALONG_AXES = """BROADCAST_TO EXPAND_DIMS MIRROR_PAD RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SLICE SPLIT SPLIT_V
    SQUEEZE STRIDED_SLICE TILE UNPACK"""
# A float32 holds each position up to here.
_MOST_POSITIONS = 1 << 24


def _sources(r: Replacement) -> list[Array]:
    """For each element of each output, its position in the flattened input."""
    need(0 < r.x.size <= _MOST_POSITIONS and not is_per_channel(r.x) and all(y.size for y in r.outputs))
    positions = np.arange(r.x.size, dtype=FLOAT32).reshape(r.x.shape)
    return [each.astype(INT32) for each in r.result_for({r.value_positions[0]: positions})]


def _indices_by_axis(sources: Array, shape: tuple[int, ...]) -> list[Array]:
    """The indices to take along each axis, if that is all that happens."""
    coordinates = np.unravel_index(sources, shape)
    in_order = [each.ravel()[np.sort(np.unique(each, return_index=True)[1])] for each in coordinates]
    choices = [in_order]
    if sources.ndim == len(shape):
        choices.append(
            [
                np.moveaxis(each, axis, 0).reshape(each.shape[axis], -1)[:, 0]
                for axis, each in enumerate(coordinates)
            ]
        )
    for indices in choices:
        is_sized = np.prod([len(each) for each in indices], dtype=float) == sources.size
        if is_sized and np.array_equal(
            np.ravel_multi_index(np.ix_(*indices), shape).ravel(), sources.ravel()
        ):
            return indices
    raise Declined


def _as_range(indices: Array) -> range | None:
    step = int(indices[1] - indices[0]) if len(indices) > 1 else 1
    is_even = step and (np.diff(indices) == step).all()
    return range(int(indices[0]), int(indices[-1]) + (1 if step > 0 else -1), step) if is_even else None


@rewrites(_ALONG_AXES, "Made it of RESHAPE, plain slices, and GATHER along single axes.")
def _take_along_axes(r: Replacement) -> list[Tensor]:
    results = []
    for sources in _sources(r):
        leading = max(sources.ndim if r.op == "BROADCAST_TO" else 1, r.x.rank) - r.x.rank
        x = r.reshape(r.x, (1,) * leading + r.x.shape)
        indices = dict(enumerate(_indices_by_axis(sources, x.shape)))
        ranges = {axis: span for axis, each in indices.items() if (span := _as_range(each))}
        x = sliced(r, x, ranges)
        for axis in sorted(indices.keys() - ranges.keys()):
            x = r.add("GATHER", x, indices[axis].astype(INT32), axis=axis)
        results.append(x)
    return results


@rewrites(
    "BATCH_TO_SPACE_ND GATHER_ND REVERSE_SEQUENCE SPACE_TO_BATCH_ND STABLEHLO_GATHER",
    "Made it a GATHER, with a table of where each value comes from.",
    Cost.LARGE,
)
def _take_from_anywhere(r: Replacement) -> Tensor:
    need(r.op != "SPACE_TO_BATCH_ND" or not r.data(2).any())
    return r.add("GATHER", r.reshape(r.x, (r.x.size,)), _sources(r)[0].ravel())


@rewrites("SPACE_TO_BATCH_ND", "Made its padding a PAD of its own.")
def _pad_beforehand(r: Replacement) -> list[Tensor]:
    margins = r.data(2).reshape(-1, 2)
    need(margins.any())
    x = padded(r, r.convert(r.x, r.y), dict(enumerate(map(tuple, margins.tolist()), 1)))
    return r.again({0: x, 2: np.zeros(r[2].shape, INT32)})


@rewrites("DEPTH_TO_SPACE SPACE_TO_DEPTH", "Made it a TRANSPOSE.")
def _blocks_by_transpose(r: Replacement) -> Tensor:
    (batch, height, width, depth), block = (
        (r.x if r.op == "DEPTH_TO_SPACE" else r.y).shape,
        r.options.block_size,
    )
    middle = (width, block) if r.op == "DEPTH_TO_SPACE" else (block, width)
    return r.add("TRANSPOSE", r.reshape(r.x, (batch * height, *middle, depth // block)), [0, 2, 1, 3])


@rewrites("PAD PADV2", "Joined constant borders to its input.", Cost.LARGE)
def _join_borders(r: Replacement) -> Tensor:
    x = r.convert(r.x, r.y)
    value = r.reshape(r.convert(r[2], r.y), (1,)) if r.has(2) else r.filled((1,), 0, r.y)
    for axis, widths in enumerate(r.data(1).reshape(-1, 2).tolist()):
        before, after = (
            [broadcast(r, value, (*x.shape[:axis], width, *x.shape[axis + 1 :]))] if width else []
            for width in widths
        )
        x = joined(r, [*before, x, *after], axis)
    return x


@rewrites("PADV2", "Made it a PAD.", Cost.FREE)
def _pad_with_zeros(r: Replacement) -> Tensor:
    need(not r.has(2) or (r.data(2).size == 1 and r.real(r[2]).data == 0))
    return r.add("PAD", r.x, r[1], like=r.y)


@rewrites("CONCATENATION", "Joined its inputs a few at a time, and left out empty ones.")
def _join_in_rounds(r: Replacement) -> Tensor:
    need(not r.options.fused_activation_function and all(have_one_format(x, r.y) for x in r.inputs))
    return joined(r, r.inputs, r.options.axis % r.y.rank)


@rewrites("PACK", "Made it a CONCATENATION.")
def _pack_by_joining(r: Replacement) -> Tensor:
    axis = r.options.axis % r.y.rank
    shape = (*r.x.shape[:axis], 1, *r.x.shape[axis:])
    return joined(r, [r.reshape(r.convert(x, r.y), shape) for x in r.inputs], axis)


@rewrites("FILL", "Broadcast its value.")
def _fill_by_broadcasting(r: Replacement) -> Tensor:
    return broadcast(r, r.reshape(r.x, (1,)), r.y.shape)


@rewrites("ZEROS_LIKE", "Stored its result as a constant.")
def _zeros(r: Replacement) -> Tensor:
    return r.constant(np.full(r.y.shape, r.y.zero_point if r.y.quantization else 0), r.y)


@rewrites("SELECT", "Made it a SELECT_V2.")
def _select_by_broadcasting(r: Replacement) -> list[Tensor]:
    """A mask of one dimension chooses whole rows."""
    return r.again({0: r.reshape(r[0], r[0].shape + (1,) * (r[1].rank - r[0].rank))}, op="SELECT_V2")


@rewrites("DYNAMIC_UPDATE_SLICE", "Joined the update to slices of what surrounds it.")
def _update_by_joining(r: Replacement) -> Tensor:
    x, result = r.convert(r[0], r.y), r.convert(r[1], r.y)
    starts = np.clip(r.data(2).ravel(), 0, np.subtract(x.shape, result.shape)).tolist()
    box = {
        axis: range(start, start + size)
        for axis, (start, size) in enumerate(zip(starts, result.shape, strict=True))
    }
    for axis in range(x.rank):
        inside = box.pop(axis)
        sides = (range(inside.start), range(inside.stop, x.shape[axis]))
        before, after = ([sliced(r, x, box | {axis: side})] if side else [] for side in sides)
        result = joined(r, [*before, result, *after], axis)
    return result
