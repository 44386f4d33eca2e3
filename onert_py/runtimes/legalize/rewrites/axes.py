"""Axes and indices in their plainest form: int32, and counted from 0."""

import math

import numpy as np

from onert_py.base.arrays import INT32, INT64
from onert_py.base.fixedpoint import INT32_MAX, INT32_MIN
from onert_py.graph import Tensor
from onert_py.runtimes.legalize.building import PLAIN_RANK, REDUCTIONS
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import is_real
from onert_py.runtimes.legalize.patch import Patch, need

_FROM_ZERO = "Counted its axes from 0."
_INDEXED = f"""{REDUCTIONS} ARG_MAX ARG_MIN BATCH_TO_SPACE_ND BROADCAST_TO CUMSUM DYNAMIC_UPDATE_SLICE
    EMBEDDING_LOOKUP EXPAND_DIMS FILL GATHER GATHER_ND PAD PADV2 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR
    REVERSE_V2 SLICE SPACE_TO_BATCH_ND SPLIT SPLIT_V STRIDED_SLICE TRANSPOSE"""
_AXIS_POSITIONS = {"SPLIT": 0, "SPLIT_V": 2, "TRANSPOSE": 1}


@rewrites(_INDEXED, "Gave it int32 indices.", Cost.FREE)
def _narrow_indices(p: Patch) -> list[Tensor]:
    indices = {}
    for position in set(range(len(p.node.inputs))) - set(p.value_positions):
        if (x := p[position]).dtype.kind in "iu" and x.dtype != INT32 and not is_real(x):
            # An end past every axis stays so.
            fitted = (
                None if x.data is None else np.clip(x.data.astype(INT64), INT32_MIN, INT32_MAX).astype(INT32)
            )
            indices[position] = p.narrowed(x) if fitted is None else p.constant(fitted)
    need(indices)
    return p.again(indices)


@rewrites(" ".join(_AXIS_POSITIONS), _FROM_ZERO, Cost.FREE)
def _wrap_axis_input(p: Patch) -> list[Tensor]:
    position = _AXIS_POSITIONS[p.op]
    need((p.data(position) < 0).any())
    return p.again({position: (p.data(position) % p.x.rank).astype(INT32)})


@rewrites("PACK UNPACK", _FROM_ZERO, Cost.FREE)
def _wrap_axis_option(p: Patch) -> list[Tensor]:
    need(p.options.axis < 0)
    return p.again(axis=p.options.axis + max(p.x.rank, p.y.rank))


@rewrites("GATHER", "Counted its indices from 0.", Cost.FREE)
def _wrap_indices(p: Patch) -> list[Tensor]:
    need((p.data(1) < 0).any())
    return p.again(
        {1: np.where(p.data(1) < 0, p.data(1) + p.x.shape[p.options.axis], p.data(1)).astype(INT32)}
    )


def reduced_axes(p: Patch) -> list[int]:
    return sorted({axis % p.x.rank for axis in p.data(1).ravel().tolist()}) if p.x.rank else []


@rewrites(REDUCTIONS, "Listed its axes once each, counted from 0 and in rising order.", Cost.FREE)
def _sort_axes(p: Patch) -> list[Tensor]:
    need(reduced_axes(p))
    return p.again({1: reduced_axes(p)})


@rewrites(REDUCTIONS, "Merged the axes that it reduces into one.")
def _merge_axes(p: Patch) -> list[Tensor]:
    axes = reduced_axes(p)
    others = [axis for axis in range(p.x.rank) if axis not in axes]
    is_one_run = not axes or axes[-1] - axes[0] < len(axes)
    need(len(axes) != 1 or p.x.rank > PLAIN_RANK)
    x = p.x if is_one_run else p.add("TRANSPOSE", p.x, [*others, *axes])
    outer = math.prod(p.x.shape[axis] for axis in others if not (is_one_run and axes) or axis < axes[0])
    count = math.prod(p.x.shape[axis] for axis in axes)
    need(p.x.size)
    return p.again({0: p.reshape(x, (outer, count, p.x.size // (outer * count))), 1: [1]}, keep_dims=False)
