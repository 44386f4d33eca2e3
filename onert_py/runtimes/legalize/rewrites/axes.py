"""Axes and indices in their plainest form: int32, and counted from 0."""

import math

import numpy as np

from onert_py.base.arrays import INT32, INT64
from onert_py.base.fixedpoint import INT32_MAX, INT32_MIN
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import PLAIN_RANK, REDUCTIONS
from onert_py.ops.number_formats import is_real
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need

_FROM_ZERO = "Counted its axes from 0."
_INDEXED = f"""{REDUCTIONS} ARG_MAX ARG_MIN BATCH_TO_SPACE_ND BROADCAST_TO CUMSUM DYNAMIC_UPDATE_SLICE
    EMBEDDING_LOOKUP EXPAND_DIMS FILL GATHER GATHER_ND PAD PADV2 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR
    REVERSE_V2 SLICE SPACE_TO_BATCH_ND SPLIT SPLIT_V STRIDED_SLICE TRANSPOSE"""
_AXIS_POSITIONS = {"SPLIT": 0, "SPLIT_V": 2, "TRANSPOSE": 1}


@rewrites(_INDEXED, "Gave it int32 indices.", Cost.FREE)
def _narrow_indices(r: Replacement) -> list[Tensor]:
    indices = {}
    for position in set(range(len(r.node.inputs))) - set(r.value_positions):
        if (x := r[position]).dtype.kind in "iu" and x.dtype != INT32 and not is_real(x):
            # An end past every axis stays so.
            fitted = (
                None if x.data is None else np.clip(x.data.astype(INT64), INT32_MIN, INT32_MAX).astype(INT32)
            )
            indices[position] = r.narrowed(x) if fitted is None else r.constant(fitted)
    need(indices)
    return r.again(indices)


@rewrites(" ".join(_AXIS_POSITIONS), _FROM_ZERO, Cost.FREE)
def _wrap_axis_input(r: Replacement) -> list[Tensor]:
    position = _AXIS_POSITIONS[r.op]
    need((r.data(position) < 0).any())
    return r.again({position: (r.data(position) % r.x.rank).astype(INT32)})


@rewrites("PACK UNPACK", _FROM_ZERO, Cost.FREE)
def _wrap_axis_option(r: Replacement) -> list[Tensor]:
    need(r.options.axis < 0)
    return r.again(axis=r.options.axis + max(r.x.rank, r.y.rank))


@rewrites("GATHER", "Counted its indices from 0.", Cost.FREE)
def _wrap_indices(r: Replacement) -> list[Tensor]:
    need((r.data(1) < 0).any())
    return r.again(
        {1: np.where(r.data(1) < 0, r.data(1) + r.x.shape[r.options.axis], r.data(1)).astype(INT32)}
    )


def reduced_axes(r: Replacement) -> list[int]:
    return sorted({axis % r.x.rank for axis in r.data(1).ravel().tolist()}) if r.x.rank else []


@rewrites(REDUCTIONS, "Listed its axes once each, counted from 0 and in rising order.", Cost.FREE)
def _sort_axes(r: Replacement) -> list[Tensor]:
    need(reduced_axes(r))
    return r.again({1: reduced_axes(r)})


@rewrites(REDUCTIONS, "Merged the axes that it reduces into one.")
def _merge_axes(r: Replacement) -> list[Tensor]:
    axes = reduced_axes(r)
    others = [axis for axis in range(r.x.rank) if axis not in axes]
    is_one_run = not axes or axes[-1] - axes[0] < len(axes)
    need(len(axes) != 1 or r.x.rank > PLAIN_RANK)
    x = r.x if is_one_run else r.add("TRANSPOSE", r.x, [*others, *axes])
    outer = math.prod(r.x.shape[axis] for axis in others if not (is_one_run and axes) or axis < axes[0])
    count = math.prod(r.x.shape[axis] for axis in axes)
    need(r.x.size)
    return r.again({0: r.reshape(x, (outer, count, r.x.size // (outer * count))), 1: [1]}, keep_dims=False)
