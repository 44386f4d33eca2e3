"""Operators whose indices come from data."""

import math

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT32, INT64
from onert_py.graph import Tensor
from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.legalize.building import in_float32, joined, moved_axis
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import (
    FLOATS,
    INDICES,
    MASK,
    SCHEMA_INT32,
    have_one_format,
    is_real,
    quantized,
)
from onert_py.runtimes.legalize.patch import Declined, Patch, need
from onert_py.runtimes.node_view import NodeView

_COMPARISONS_AT_ONCE, _MOST_ROUNDS = 4096, 256
_WHOLE_FLOATS = 1 << 24
_BY_COUNTING = "Found int32 indices from int64 ones by comparisons, as the runtime has no such CAST."
_CARRYING = ("CONCATENATION", "EXPAND_DIMS", "PACK", "RESHAPE", "SQUEEZE", "TRANSPOSE")


@rewrites("EMBEDDING_LOOKUP", "Made it a GATHER.", Cost.FREE)
def _lookup_as_gather(p: Patch) -> Tensor:
    return p.add("GATHER", p[1], p[0], like=p.y)


@rewrites("GATHER", "Gathered int8 values and their scales, and multiplied them afterwards.")
def _gather_then_scale(p: Patch) -> Tensor:
    """The table stays as small as it was."""
    if (quantization := p.x.quantization) is None:
        raise Declined
    need(p.x.dtype.itemsize == 1 and not p.options.batch_dims and not have_one_format(p.x, p.y))
    axis, (scales, zero_points) = p.options.axis % p.x.rank, quantization.for_rank(p.x.rank)
    need(not quantization.is_per_channel or quantization.axis == axis)
    lowest = -128 if p.x.dtype == INT8 else 0
    table = p.constant(p.data(0).astype(INT32) - lowest - 128, quantized(INT8, 1))

    def gathered(values: Tensor) -> Tensor:
        return p.add("GATHER", values, p[1], axis=axis) if values.size > 1 else p.reshape(values, (1,))

    steps = p.real(p.add("GATHER", table, p[1], axis=axis))
    if (offsets := zero_points - lowest - 128).any():
        steps = p.add("SUB", steps, gathered(p.constant(offsets, FLOATS)))
    return p.add("MUL", steps, gathered(p.constant(scales)))


@rewrites("GATHER GATHER_ND", "Stored its table in the format of its output.", Cost.LARGE)
def _recode_table(p: Patch) -> list[Tensor]:
    need(p.x.data is not None and is_real(p.x) and not have_one_format(p.x, p.y))
    return p.again({0: p.convert(p.x, p.y)})


def _counted(p: Patch, indices: Tensor, size: int) -> Tensor:
    """int64 indices from `-size` to `size`, as floats. Each is found by how many thresholds it reaches."""
    need(indices.dtype == INT64 and indices.data is None and indices.size)
    width = min(max(_COMPARISONS_AT_ONCE // indices.size, 2), 2 * size)
    # onert-micro takes two operands of one size to have one shape.
    width += width == indices.size
    need(0 < 2 * size <= width * _MOST_ROUNDS)
    column, total = p.reshape(indices, (indices.size, 1)), p.constant(-float(size))
    for first in range(1 - size, size, width):
        reached = p.add("GREATER_EQUAL", column, np.arange(first, first + width, dtype=INT64), like=MASK)
        total = p.add("ADD", p.add("SUM", p.add("CAST", reached, like=FLOATS), [1]), total)
    return p.reshape(total, indices.shape)


@rewrites("GATHER GATHER_ND", _BY_COUNTING, Cost.LARGE)
def _indices_by_counting(p: Patch) -> list[Tensor]:
    size = _indexed_size(p)
    indices = _counted(p, p[1], size)
    if p.op == "GATHER":
        # A negative index counts from the end.
        indices = p.add("FLOOR_MOD", indices, float(size))
    return p.again({1: p.add("CAST", indices, like=INDICES)})


@rewrites("CAST", _BY_COUNTING, Cost.LARGE)
def _cast_by_counting(p: Patch) -> Tensor:
    """For values that serve only as indices, and so have a known range."""
    need(p.y.dtype == INT32)
    carried, size = {p.y.index}, 0
    for view in (
        NodeView(p.subgraph, node) for node in p.subgraph.nodes if carried.intersection(node.inputs)
    ):
        if view.op in ("GATHER", "GATHER_ND") and view.x.index not in carried:
            size = max(size, _indexed_size(view))
        else:
            need(view.op in _CARRYING and view.x.dtype == INT32)
            carried.update(view.node.outputs)
    need(carried.isdisjoint(p.subgraph.outputs))
    return p.add("CAST", _counted(p, p.x, size), like=INDICES)


def _indexed_size(view: NodeView) -> int:
    shape = view.x.shape
    return (
        shape[int(view.options.axis)] if view.op == "GATHER" else max(shape[: view[1].shape[-1]], default=0)
    )


def _flat_indices(p: Patch, indices: Tensor, sizes: tuple[int, ...]) -> Tensor:
    """Sets of coordinates, along the last axis, as one index each."""
    need(indices.dtype == INT32 and math.prod(sizes) <= _WHOLE_FLOATS)
    if len(sizes) == 1:
        return p.reshape(indices, (indices.size,))
    strides = [float(math.prod(sizes[axis + 1 :])) for axis in range(len(sizes))]
    places = p.add("CAST", p.reshape(indices, (-1, len(sizes))), like=FLOATS)
    return p.add("CAST", p.add("SUM", p.add("MUL", places, strides), [1]), like=INDICES)


@rewrites("GATHER_ND", "Made it a GATHER of the flattened table.")
def _gather_flat(p: Patch) -> Tensor:
    sizes = p.x.shape[: p[1].shape[-1]]
    need(sizes and not (p.x.quantization and p.x.quantization.is_per_channel))
    table = p.reshape(p.x, (math.prod(sizes), math.prod(p.x.shape[len(sizes) :])))
    indices = p[1] if p[1].data is None else p.narrowed(p[1])
    return p.add("GATHER", table, _flat_indices(p, indices, sizes), like=p.y)


def _matches(p: Patch, indices: Tensor, count: int) -> Tensor:
    """A mask, [indices, count], of where each index points."""
    return p.add(
        "EQUAL", p.reshape(indices, (indices.size, 1)), p.constant(np.arange(count), indices), like=MASK
    )


@rewrites("ONE_HOT", "Composed it of EQUAL and SELECT_V2.")
def _one_hot(p: Patch) -> Tensor:
    axis = p.options.axis % p.y.rank
    on, off = (p.reshape(p.convert(p[position], p.y), (1,)) for position in (2, 3))
    rows = p.add("SELECT_V2", _matches(p, p[0], p.y.shape[axis]), on, off, like=p.y)
    return moved_axis(p, p.reshape(rows, (*p[0].shape, p.y.shape[axis])), p.y.rank - 1, axis)


def _summed_by_index(p: Patch, values: Tensor, indices: Tensor, count: int) -> Tensor:
    need(values.dtype == FLOAT32 and indices.size and count)
    choices = p.add("CAST", _matches(p, indices, count), like=FLOATS)
    return p.add("BATCH_MATMUL", choices, p.reshape(values, (indices.size, -1)), adj_x=True)


@rewrites("SEGMENT_SUM UNSORTED_SEGMENT_SUM", "Made it a product with a matrix of ones and zeros.", Cost.NEAR)
def _segment_sum(p: Patch) -> Tensor:
    return _summed_by_index(p, p[0], p[1], p.y.shape[0])


@rewrites("SCATTER_ND", "Made it a product with a matrix of ones and zeros.", Cost.NEAR)
def _scatter(p: Patch) -> Tensor:
    """Quantized values are added as plain integers, which wrap."""
    need(p[1].dtype == p.y.dtype and share_quantization(p[1], p.y))
    sizes = p.y.shape[: p[0].shape[-1]]
    values = p.add("CAST", p[1], like=FLOATS) if p[1].quantization else p[1]
    total = _summed_by_index(p, values, _flat_indices(p, p[0], sizes), math.prod(sizes))
    if p.y.dtype == FLOAT32:
        return total
    need(p.y.dtype == INT8)
    wrapped = p.add("SUB", p.add("FLOOR_MOD", p.add("ADD", total, 128.0), 256.0), 128.0)
    return p.add("CAST", wrapped, like=p.y)


@rewrites("TOPK_V2", "Found the largest values one by one, with ARG_MAX.", Cost.LARGE)
def _top_k(p: Patch) -> list[Tensor]:
    size = in_float32(p).shape[-1]
    need(0 < p.y.shape[-1] <= _MOST_ROUNDS)
    rows, values, indices = p.reshape(p.x, (p.x.size // size, size)), [], []
    for _ in range(p.y.shape[-1]):
        best = p.add("ARG_MAX", rows, [1], like=INDICES, output_type=SCHEMA_INT32)
        values.append(p.add("REDUCE_MAX", rows, [1], keep_dims=True))
        indices.append(p.reshape(best, (best.size, 1)))
        rows = p.add("SELECT_V2", _matches(p, best, size), -math.inf, rows, like=FLOATS)
    return [joined(p, values, 1), joined(p, indices, 1)]
