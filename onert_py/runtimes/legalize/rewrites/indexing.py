"""Operators whose indices come from data."""

import math

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT32, INT64
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import joined, moved_axis
from onert_py.ops.number_formats import (
    FLOATS,
    INDICES,
    MASK,
    SCHEMA_INT32,
    have_one_format,
    is_real,
    quantized,
)
from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Declined, Replacement, in_float32, need
from onert_py.runtimes.stored_node import StoredNode

_COMPARISONS_AT_ONCE, _MOST_ROUNDS = 4096, 256
_WHOLE_FLOATS = 1 << 24
_BY_COUNTING = "Found int32 indices from int64 ones by comparisons, as the runtime has no such CAST."
_CARRYING = ("CONCATENATION", "EXPAND_DIMS", "PACK", "RESHAPE", "SQUEEZE", "TRANSPOSE")


@rewrites("EMBEDDING_LOOKUP", "Made it a GATHER.", Cost.FREE)
def _lookup_as_gather(r: Replacement) -> Tensor:
    return r.add("GATHER", r[1], r[0], like=r.y)


@rewrites("GATHER", "Gathered int8 values and their scales, and multiplied them afterwards.")
def _gather_then_scale(r: Replacement) -> Tensor:
    """The table stays as small as it was."""
    if (quantization := r.x.quantization) is None:
        raise Declined
    need(r.x.dtype.itemsize == 1 and not r.options.batch_dims and not have_one_format(r.x, r.y))
    axis, (scales, zero_points) = r.options.axis % r.x.rank, quantization.for_rank(r.x.rank)
    need(not quantization.is_per_channel or quantization.axis == axis)
    lowest = -128 if r.x.dtype == INT8 else 0
    table = r.constant(r.data(0).astype(INT32) - lowest - 128, quantized(INT8, 1))

    def gathered(values: Tensor) -> Tensor:
        return r.add("GATHER", values, r[1], axis=axis) if values.size > 1 else r.reshape(values, (1,))

    steps = r.real(r.add("GATHER", table, r[1], axis=axis))
    if (offsets := zero_points - lowest - 128).any():
        steps = r.add("SUB", steps, gathered(r.constant(offsets, FLOATS)))
    return r.add("MUL", steps, gathered(r.constant(scales)))


@rewrites("GATHER GATHER_ND", "Stored its table in the format of its output.", Cost.LARGE)
def _recode_table(r: Replacement) -> list[Tensor]:
    need(r.x.data is not None and is_real(r.x) and not have_one_format(r.x, r.y))
    return r.again({0: r.convert(r.x, r.y)})


def _counted(r: Replacement, indices: Tensor, size: int) -> Tensor:
    """int64 indices from `-size` to `size`, as floats. Each is found by how many thresholds it reaches."""
    need(indices.dtype == INT64 and indices.data is None and indices.size)
    width = min(max(_COMPARISONS_AT_ONCE // indices.size, 2), 2 * size)
    # onert-micro takes two operands of one size to have one shape.
    width += width == indices.size
    need(0 < 2 * size <= width * _MOST_ROUNDS)
    column, total = r.reshape(indices, (indices.size, 1)), r.constant(-float(size))
    for first in range(1 - size, size, width):
        reached = r.add("GREATER_EQUAL", column, np.arange(first, first + width, dtype=INT64), like=MASK)
        total = r.add("ADD", r.add("SUM", r.add("CAST", reached, like=FLOATS), [1]), total)
    return r.reshape(total, indices.shape)


@rewrites("GATHER GATHER_ND", _BY_COUNTING, Cost.LARGE)
def _indices_by_counting(r: Replacement) -> list[Tensor]:
    size = _indexed_size(r)
    indices = _counted(r, r[1], size)
    if r.op == "GATHER":
        # A negative index counts from the end.
        indices = r.add("FLOOR_MOD", indices, float(size))
    return r.again({1: r.add("CAST", indices, like=INDICES)})


@rewrites("CAST", _BY_COUNTING, Cost.LARGE)
def _cast_by_counting(r: Replacement) -> Tensor:
    """For values that serve only as indices, and so have a known range."""
    need(r.y.dtype == INT32)
    carried, size = {r.y.index}, 0
    for view in (
        StoredNode(r.subgraph, node) for node in r.subgraph.nodes if carried.intersection(node.inputs)
    ):
        if view.op in ("GATHER", "GATHER_ND") and view.x.index not in carried:
            size = max(size, _indexed_size(view))
        else:
            need(view.op in _CARRYING and view.x.dtype == INT32)
            carried.update(view.node.outputs)
    need(carried.isdisjoint(r.subgraph.outputs))
    return r.add("CAST", _counted(r, r.x, size), like=INDICES)


def _indexed_size(view: StoredNode) -> int:
    shape = view.x.shape
    return (
        shape[int(view.options.axis)] if view.op == "GATHER" else max(shape[: view[1].shape[-1]], default=0)
    )


def _flat_indices(r: Replacement, indices: Tensor, sizes: tuple[int, ...]) -> Tensor:
    """Sets of coordinates, along the last axis, as one index each."""
    need(indices.dtype == INT32 and math.prod(sizes) <= _WHOLE_FLOATS)
    if len(sizes) == 1:
        return r.reshape(indices, (indices.size,))
    strides = [float(math.prod(sizes[axis + 1 :])) for axis in range(len(sizes))]
    places = r.add("CAST", r.reshape(indices, (-1, len(sizes))), like=FLOATS)
    return r.add("CAST", r.add("SUM", r.add("MUL", places, strides), [1]), like=INDICES)


@rewrites("GATHER_ND", "Made it a GATHER of the flattened table.")
def _gather_flat(r: Replacement) -> Tensor:
    sizes = r.x.shape[: r[1].shape[-1]]
    need(sizes and not (r.x.quantization and r.x.quantization.is_per_channel))
    table = r.reshape(r.x, (math.prod(sizes), math.prod(r.x.shape[len(sizes) :])))
    indices = r[1] if r[1].data is None else r.narrowed(r[1])
    return r.add("GATHER", table, _flat_indices(r, indices, sizes), like=r.y)


def _matches(r: Replacement, indices: Tensor, count: int) -> Tensor:
    """A mask, [indices, count], of where each index points."""
    return r.add(
        "EQUAL", r.reshape(indices, (indices.size, 1)), r.constant(np.arange(count), indices), like=MASK
    )


@rewrites("ONE_HOT", "Composed it of EQUAL and SELECT_V2.")
def _one_hot(r: Replacement) -> Tensor:
    axis = r.options.axis % r.y.rank
    on, off = (r.reshape(r.convert(r[position], r.y), (1,)) for position in (2, 3))
    rows = r.add("SELECT_V2", _matches(r, r[0], r.y.shape[axis]), on, off, like=r.y)
    return moved_axis(r, r.reshape(rows, (*r[0].shape, r.y.shape[axis])), r.y.rank - 1, axis)


def _summed_by_index(r: Replacement, values: Tensor, indices: Tensor, count: int) -> Tensor:
    need(values.dtype == FLOAT32 and indices.size and count)
    choices = r.add("CAST", _matches(r, indices, count), like=FLOATS)
    return r.add("BATCH_MATMUL", choices, r.reshape(values, (indices.size, -1)), adj_x=True)


@rewrites("SEGMENT_SUM UNSORTED_SEGMENT_SUM", "Made it a product with a matrix of ones and zeros.", Cost.NEAR)
def _segment_sum(r: Replacement) -> Tensor:
    return _summed_by_index(r, r[0], r[1], r.y.shape[0])


@rewrites("SCATTER_ND", "Made it a product with a matrix of ones and zeros.", Cost.NEAR)
def _scatter(r: Replacement) -> Tensor:
    """Quantized values are added as plain integers, which wrap."""
    need(r[1].dtype == r.y.dtype and share_quantization(r[1], r.y))
    sizes = r.y.shape[: r[0].shape[-1]]
    values = r.add("CAST", r[1], like=FLOATS) if r[1].quantization else r[1]
    total = _summed_by_index(r, values, _flat_indices(r, r[0], sizes), math.prod(sizes))
    if r.y.dtype == FLOAT32:
        return total
    need(r.y.dtype == INT8)
    wrapped = r.add("SUB", r.add("FLOOR_MOD", r.add("ADD", total, 128.0), 256.0), 128.0)
    return r.add("CAST", wrapped, like=r.y)


@rewrites("TOPK_V2", "Found the largest values one by one, with ARG_MAX.", Cost.LARGE)
def _top_k(r: Replacement) -> list[Tensor]:
    size = in_float32(r).shape[-1]
    need(0 < r.y.shape[-1] <= _MOST_ROUNDS)
    rows, values, indices = r.reshape(r.x, (r.x.size // size, size)), [], []
    for _ in range(r.y.shape[-1]):
        best = r.add("ARG_MAX", rows, [1], like=INDICES, output_type=SCHEMA_INT32)
        values.append(r.add("REDUCE_MAX", rows, [1], keep_dims=True))
        indices.append(r.reshape(best, (best.size, 1)))
        rows = r.add("SELECT_V2", _matches(r, best, size), -math.inf, rows, like=FLOATS)
    return [joined(r, values, 1), joined(r, indices, 1)]
