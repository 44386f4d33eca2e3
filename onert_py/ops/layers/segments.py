"""Reductions over groups of rows, where a list of ids says which group each row is in."""

import math
from enum import IntEnum
from functools import partial

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, INT64, Array, DType, lowest_and_highest
from onert_py.base.records import record
from onert_py.errors import InputError
from onert_py.graph.step import Step
from onert_py.limits import WORK_PER_SCATTERED
from onert_py.ops.movement.gather import flat_indices
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator

_TYPES = (FLOAT32, INT32)


class Reduction(IntEnum):
    SUM = 0
    PROD = 1
    MAX = 2
    MIN = 3

    @property
    def function(self) -> np.ufunc:
        """Like TFLM's reductions, the extremes pass over NaN."""
        return (np.add, np.multiply, np.fmax, np.fmin)[self]

    def of_nothing(self, dtype: DType) -> Array:
        return np.array((0, 1, *lowest_and_highest(dtype))[self], dtype)


def configure_unsorted_segments(reduction: Reduction, node: NodeView) -> Step[Reduction]:
    x, ids = node.input(0), node.input(1, INT32, INT64)
    require(x.shape[: ids.rank] == ids.shape, f"its ids, {ids}, do not suit {x}")
    y = node.output(0, (node.integer(2), *x.shape[ids.rank :]), x.dtype)
    return Step(reduce_segments, reduction, (x, ids), (y,), other_work=WORK_PER_SCATTERED * x.size)


for _reduction in Reduction:
    operator(f"UNSORTED_SEGMENT_{_reduction.name}", _TYPES, inputs=3)(
        partial(configure_unsorted_segments, _reduction)
    )


@operator("SEGMENT_SUM", _TYPES, inputs=2)
def configure_segment_sum(node: NodeView) -> Step[Reduction]:
    """The last id says how many segments there are."""
    x, ids, values = node.input(0), node.input(1, rank=1), node.constant(1, INT32, INT64)
    require(x.shape[:1] == ids.shape, f"its ids, {ids}, do not suit {x}")
    require((np.diff(values, prepend=0) >= 0).all(), "its ids must be in order, and not negative")
    y = node.output(0, (int(values.max(initial=-1)) + 1, *x.shape[1:]), x.dtype)
    return Step(reduce_segments, Reduction.SUM, (x, ids), (y,), other_work=WORK_PER_SCATTERED * x.size)


def reduce_segments(reduction: Reduction, x: Array, ids: Array, out: Array) -> None:
    """A row with a negative id is dropped."""
    ids, rows = ids.ravel(), x.reshape(ids.size, *out.shape[1:])
    if ids.max(initial=-1) >= len(out):
        raise InputError(f"the id {ids.max()} is outside {len(out)} segments")
    out[...] = reduction.of_nothing(out.dtype)
    reduction.function.at(out, ids[ids >= 0], rows[ids >= 0])


class Combiner(IntEnum):
    SUM = 0
    MEAN = 1
    SQRTN = 2


@record(eq=True, kw_only=True)
class SparseLookupParams:
    combiner: Combiner
    groups: tuple[int, ...]
    """The output's leading axes."""


@operator("EMBEDDING_LOOKUP_SPARSE", (FLOAT32,), inputs=5, typed_by=4)
def configure_sparse_lookup(node: NodeView) -> Step:
    ids, places, dense_shape = node.input(0, INT32, rank=1), node.input(1, INT32, rank=2), node.integers(2)
    weights, table = node.input(3, FLOAT32, rank=1), node.input(4)
    fits = dense_shape and places.shape == (ids.size, len(dense_shape)) and weights.size == ids.size
    require(
        fits and table.rank >= 2, f"its ids {ids}, places {places}, weights {weights} and {table} disagree"
    )
    require(node.options.combiner in list(Combiner), f"its combiner, {node.options.combiner}, is unknown")
    params = SparseLookupParams(combiner=Combiner(node.options.combiner), groups=dense_shape[:-1])
    y = node.output(0, (*params.groups, *table.shape[1:]), FLOAT32)
    work = WORK_PER_SCATTERED * ids.size * math.prod(table.shape[1:])
    return Step(sparse_lookup, params, (ids, places, weights, table), (y,), other_work=work)


def sparse_lookup(
    params: SparseLookupParams, ids: Array, places: Array, weights: Array, table: Array, out: Array
) -> None:
    """Each group gets the weighted sum of its rows of the table, divided as the combiner says."""
    groups, count = flat_indices(places, params.groups), math.prod(params.groups)
    rows = table[flat_indices(ids[:, None], table.shape[:1])].reshape(ids.size, out.size // count)
    sums = np.empty((count, rows.shape[1]), FLOAT32)
    reduce_segments(Reduction.SUM, rows * weights[:, None], groups, sums)
    if params.combiner != Combiner.SUM:
        power = 1 if params.combiner == Combiner.MEAN else 2
        totals = np.bincount(groups, weights**power, count) ** (1 / power)
        sums /= np.where(np.bincount(groups, minlength=count), totals, 1)[:, None]
    out[...] = sums.reshape(out.shape)
