"""Reading a tensor at indices that come from data."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT16, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, Array, Shape
from onert_py.base.fixedpoint import dequantize, quantize
from onert_py.base.records import record
from onert_py.errors import InputError
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import Scale
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, normalize_axis, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import share_quantization

INDEX_TYPES = (INT16, INT32, INT64)


@record(eq=True, kw_only=True)
class GatherParams:
    """The table is [batches, outer, *indexed, inner], and the indices [batches, count, len(indexed)]."""

    batches: int = 1
    outer: int = 1
    indexed: Shape
    inner: int
    count: int
    wraps: bool = False
    """A negative index counts from the end, as in files that come from PyTorch."""
    recoding: tuple[Tensor, Tensor] | None = None
    """The table and the output, if they differ in type or quantization."""


@operator("GATHER", MOVABLE_TYPES, inputs=2, scale=Scale.KEPT)
def configure_gather(node: NodeView) -> Step:
    table, indices = node.input(0), node.input(1, *INDEX_TYPES)
    axis = normalize_axis(node.options.axis, table.rank)
    shared = node.options.batch_dims + (indices.rank if node.options.batch_dims < 0 else 0)
    fits = 0 <= shared <= min(axis, indices.rank) and table.shape[:shared] == indices.shape[:shared]
    require(
        fits, f"{table} and {indices} do not share {node.options.batch_dims} batch axes before axis {axis}"
    )
    params = GatherParams(
        batches=math.prod(table.shape[:shared]),
        outer=math.prod(table.shape[shared:axis]),
        indexed=(table.shape[axis],),
        inner=math.prod(table.shape[axis + 1 :]),
        count=math.prod(indices.shape[shared:]),
        wraps=True,
    )
    shape = (*table.shape[:axis], *indices.shape[shared:], *table.shape[axis + 1 :])
    return _gather_step(node, params, indices, table, shape)


@operator("GATHER_ND", MOVABLE_TYPES, inputs=2, scale=Scale.KEPT)
def configure_gather_nd(node: NodeView) -> Step:
    table, indices = node.input(0), node.input(1, *INDEX_TYPES)
    require(indices.rank > 0 and indices.shape[-1] <= table.rank, f"{indices} cannot index {table}")
    *places, depth = indices.shape
    rest = table.shape[depth:]
    params = GatherParams(indexed=table.shape[:depth], inner=math.prod(rest), count=math.prod(places))
    return _gather_step(node, params, indices, table, (*places, *rest))


@operator("EMBEDDING_LOOKUP", MOVABLE_TYPES, inputs=2, typed_by=1, scale=Scale.KEPT)
def configure_embedding_lookup(node: NodeView) -> Step:
    indices, table = node.input(0, *INDEX_TYPES), node.input(1)
    require(table.rank > 0, f"{table} has no rows")
    params = GatherParams(indexed=table.shape[:1], inner=math.prod(table.shape[1:]), count=indices.size)
    return _gather_step(node, params, indices, table, (*indices.shape, *table.shape[1:]))


def keeps_quantization(table: Tensor, y: Tensor) -> bool:
    inherits_scales = y.quantization is not None and y.quantization.is_per_channel
    return y.dtype == table.dtype and (inherits_scales or share_quantization(y, table))


def _gather_step(node: NodeView, params: GatherParams, indices: Tensor, table: Tensor, shape: Shape) -> Step:
    recoded_types = (FLOAT32, FLOAT16, INT8, UINT8, INT16) if table.quantization else ()
    y = node.output(0, shape, table.dtype, *recoded_types)
    if keeps_quantization(table, y):
        return Step(gather, params, (indices, table), (y,))
    require(y.dtype.kind == "f" or y.scale > 0, "its output has no scale")
    node.context.limits.check("unpacked_bytes", table.size * FLOAT64.itemsize, "its decoded table in bytes")
    return Step(gather, replace(params, recoding=(table, y)), (indices, table), (y,), prepare=recode_table)


def recode_table(params: GatherParams, quantized: Array) -> tuple[Array]:
    """The whole table in the output's number format."""
    assert params.recoding
    table, y = params.recoding
    assert table.quantization
    per_channel = [-1 if axis == table.quantization.axis else 1 for axis in range(table.rank)]
    scales, zero_points = table.quantization.scales, table.quantization.zero_points
    real = dequantize(quantized, scales.reshape(per_channel), zero_points.reshape(per_channel))
    return (real.astype(y.dtype) if y.dtype.kind == "f" else quantize(real, y.scale, y.zero_point, y.dtype),)


def gather(params: GatherParams, indices: Array, table: Array, out: Array) -> None:
    places = indices.reshape(params.batches, 1, params.count, len(params.indexed))
    rows = flat_indices(places, params.indexed, params.wraps)
    rows_of_table = table.reshape(params.batches, params.outer, math.prod(params.indexed), params.inner)
    batch, outer, _ = np.ogrid[: params.batches, : params.outer, :1]
    out[...] = rows_of_table[batch, outer, rows].reshape(out.shape)


def flat_indices(places: Array, sizes: Sequence[int], wraps: bool = False) -> Array:
    """Check the coordinates along the last axis, and turn each set into an index in raster order."""
    flat = np.zeros(places.shape[:-1], INT64)
    for axis, size in enumerate(sizes):
        index = places[..., axis].astype(INT64)
        if (outside := index[(index < (-size if wraps else 0)) | (index >= size)]).size:
            raise InputError(f"the index {outside[0]} is outside an axis of size {size}")
        flat = flat * size + np.where(index < 0, index + size, index)
    return flat
