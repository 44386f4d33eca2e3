"""Operators that move values, made of those that every runtime has: RESHAPE, slices, GATHER and joins.

Where each output comes from is found by running the operator on the positions themselves.
"""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, Array
from onert_py.graph import Tensor
from onert_py.runtimes.legalize.building import broadcast, joined, padded, sliced
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import have_one_format
from onert_py.runtimes.legalize.patch import Declined, Patch, need
from onert_py.runtimes.node_view import is_per_channel

_ALONG_AXES = """BROADCAST_TO EXPAND_DIMS MIRROR_PAD RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SLICE SPLIT SPLIT_V
    SQUEEZE STRIDED_SLICE TILE UNPACK"""
# A float32 holds each position up to here.
_MOST_POSITIONS = 1 << 24


def _sources(p: Patch) -> list[Array]:
    """For each element of each output, its position in the flattened input."""
    need(0 < p.x.size <= _MOST_POSITIONS and not is_per_channel(p.x) and all(y.size for y in p.outputs))
    positions = np.arange(p.x.size, dtype=FLOAT32).reshape(p.x.shape)
    return [each.astype(INT32) for each in p.result_for({p.value_positions[0]: positions})]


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
def _take_along_axes(p: Patch) -> list[Tensor]:
    results = []
    for sources in _sources(p):
        leading = max(sources.ndim if p.op == "BROADCAST_TO" else 1, p.x.rank) - p.x.rank
        x = p.reshape(p.x, (1,) * leading + p.x.shape)
        indices = dict(enumerate(_indices_by_axis(sources, x.shape)))
        ranges = {axis: span for axis, each in indices.items() if (span := _as_range(each))}
        x = sliced(p, x, ranges)
        for axis in sorted(indices.keys() - ranges.keys()):
            x = p.add("GATHER", x, indices[axis].astype(INT32), axis=axis)
        results.append(x)
    return results


@rewrites(
    "BATCH_TO_SPACE_ND GATHER_ND REVERSE_SEQUENCE SPACE_TO_BATCH_ND STABLEHLO_GATHER",
    "Made it a GATHER, with a table of where each value comes from.",
    Cost.LARGE,
)
def _take_from_anywhere(p: Patch) -> Tensor:
    need(p.op != "SPACE_TO_BATCH_ND" or not p.data(2).any())
    return p.add("GATHER", p.reshape(p.x, (p.x.size,)), _sources(p)[0].ravel())


@rewrites("SPACE_TO_BATCH_ND", "Made its padding a PAD of its own.")
def _pad_beforehand(p: Patch) -> list[Tensor]:
    margins = p.data(2).reshape(-1, 2)
    need(margins.any())
    x = padded(p, p.convert(p.x, p.y), dict(enumerate(map(tuple, margins.tolist()), 1)))
    return p.again({0: x, 2: np.zeros(p[2].shape, INT32)})


@rewrites("DEPTH_TO_SPACE SPACE_TO_DEPTH", "Made it a TRANSPOSE.")
def _blocks_by_transpose(p: Patch) -> Tensor:
    (batch, height, width, depth), block = (
        (p.x if p.op == "DEPTH_TO_SPACE" else p.y).shape,
        p.options.block_size,
    )
    middle = (width, block) if p.op == "DEPTH_TO_SPACE" else (block, width)
    return p.add("TRANSPOSE", p.reshape(p.x, (batch * height, *middle, depth // block)), [0, 2, 1, 3])


@rewrites("PAD PADV2", "Joined constant borders to its input.", Cost.LARGE)
def _join_borders(p: Patch) -> Tensor:
    x = p.convert(p.x, p.y)
    value = p.reshape(p.convert(p[2], p.y), (1,)) if p.has(2) else p.filled((1,), 0, p.y)
    for axis, widths in enumerate(p.data(1).reshape(-1, 2).tolist()):
        before, after = (
            [broadcast(p, value, (*x.shape[:axis], width, *x.shape[axis + 1 :]))] if width else []
            for width in widths
        )
        x = joined(p, [*before, x, *after], axis)
    return x


@rewrites("PADV2", "Made it a PAD.", Cost.FREE)
def _pad_with_zeros(p: Patch) -> Tensor:
    need(not p.has(2) or (p.data(2).size == 1 and p.real(p[2]).data == 0))
    return p.add("PAD", p.x, p[1], like=p.y)


@rewrites("CONCATENATION", "Joined its inputs a few at a time, and left out empty ones.")
def _join_in_rounds(p: Patch) -> Tensor:
    need(not p.options.fused_activation_function and all(have_one_format(x, p.y) for x in p.inputs))
    return joined(p, p.inputs, p.options.axis % p.y.rank)


@rewrites("PACK", "Made it a CONCATENATION.")
def _pack_by_joining(p: Patch) -> Tensor:
    axis = p.options.axis % p.y.rank
    shape = (*p.x.shape[:axis], 1, *p.x.shape[axis:])
    return joined(p, [p.reshape(p.convert(x, p.y), shape) for x in p.inputs], axis)


@rewrites("FILL", "Broadcast its value.")
def _fill_by_broadcasting(p: Patch) -> Tensor:
    return broadcast(p, p.reshape(p.x, (1,)), p.y.shape)


@rewrites("ZEROS_LIKE", "Stored its result as a constant.")
def _zeros(p: Patch) -> Tensor:
    return p.constant(np.full(p.y.shape, p.y.zero_point if p.y.quantization else 0), p.y)


@rewrites("SELECT", "Made it a SELECT_V2.")
def _select_by_broadcasting(p: Patch) -> list[Tensor]:
    """A mask of one dimension chooses whole rows."""
    return p.again({0: p.reshape(p[0], p[0].shape + (1,) * (p[1].rank - p[0].rank))}, op="SELECT_V2")


@rewrites("DYNAMIC_UPDATE_SLICE", "Joined the update to slices of what surrounds it.")
def _update_by_joining(p: Patch) -> Tensor:
    x, result = p.convert(p[0], p.y), p.convert(p[1], p.y)
    starts = np.clip(p.data(2).ravel(), 0, np.subtract(x.shape, result.shape)).tolist()
    box = {
        axis: range(start, start + size)
        for axis, (start, size) in enumerate(zip(starts, result.shape, strict=True))
    }
    for axis in range(x.rank):
        inside = box.pop(axis)
        sides = (range(inside.start), range(inside.stop, x.shape[axis]))
        before, after = ([sliced(p, x, box | {axis: side})] if side else [] for side in sides)
        result = joined(p, [*before, result, *after], axis)
    return result
