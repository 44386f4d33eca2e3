"""Operators on fewer dimensions, or with their broadcasting spelt out."""

import math
from itertools import groupby

import numpy as np

from onert_py.graph import Tensor
from onert_py.ops.building_blocks import PLAIN_RANK, around, broadcast, padded
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need
from onert_py.runtimes.stored_node import BROADCASTING, is_per_channel

_FEWER = "Ran it on fewer dimensions."
_UNARY = """ABS ADD_N CAST CEIL COS DEQUANTIZE ELU EXP FLOOR HARD_SWISH LEAKY_RELU LOG LOGICAL_NOT LOGISTIC
    NEG QUANTIZE RELU RELU6 ROUND RSQRT SIN SQRT SQUARE TANH"""


@rewrites(f"{_UNARY} L2_NORMALIZATION LOG_SOFTMAX SOFTMAX", _FEWER)
def _as_rows(r: Replacement) -> list[Tensor]:
    need(r.x.rank > PLAIN_RANK and not any(map(is_per_channel, r.operands)))
    return r.again({position: r.reshape(x, (-1, x.shape[-1])) for position, x in enumerate(r.inputs)})


@rewrites(BROADCASTING, _FEWER)
def _merge_like_axes(r: Replacement) -> list[Tensor]:
    """Neighbouring axes merge if the same inputs are broadcast along both."""
    need(r.y.rank > PLAIN_RANK and not any(map(is_per_channel, r.operands)))
    shapes = [(1,) * (r.y.rank - x.rank) + x.shape for x in r.inputs]
    axes = [sizes for sizes in zip(*shapes, strict=True) if max(sizes) > 1] or [(1,) * len(shapes)]
    runs = [
        np.prod(list(run), axis=0) for _, run in groupby(axes, lambda sizes: [size > 1 for size in sizes])
    ]
    return r.again({i: r.reshape(x, [int(run[i]) for run in runs]) for i, x in enumerate(r.inputs)})


@rewrites("ADD MUL", "Put its larger input first.", Cost.FREE)
def _larger_first(r: Replacement) -> list[Tensor]:
    need(r[0].size < r[1].size == r.y.size and r[1].data is None)
    return r.again({0: r[1], 1: r[0]})


@rewrites("ADD MUL SUB", "Gave its smaller input another rank than its result, which would overwrite it.")
def _unlike_ranks(r: Replacement) -> list[Tensor]:
    """onert-micro works in place only on tensors of one rank."""
    small = int(r[0].data is not None)
    x, other = r[small], r[1 - small]
    need(x.rank == r.y.rank and x.size < r.y.size)
    if x.shape[0] == 1 and other.rank == x.rank > 1:
        return r.again({small: r.reshape(x, x.shape[1:])})
    return r.again({1 - small: r.reshape(other, (1,) * (x.rank + 1 - other.rank) + other.shape)})


@rewrites(BROADCASTING, "Broadcast its inputs to one shape beforehand.", Cost.LARGE)
def _broadcast_beforehand(r: Replacement) -> list[Tensor]:
    need(any(x.shape != r.y.shape for x in r.inputs) and not any(map(is_per_channel, r.operands)))
    flat = (r.y.size,) if r.y.rank > PLAIN_RANK else r.y.shape
    return r.again({i: r.reshape(broadcast(r, x, r.y.shape), flat) for i, x in enumerate(r.inputs)})


@rewrites("TRANSPOSE", "Made it transposes of at most four dimensions.")
def _transpose_in_steps(r: Replacement) -> Tensor:
    """Each step brings the next run of axes to its place."""
    need(not is_per_channel(r.x))
    order = [axis % r.x.rank for axis in r.data(1).ravel().tolist() if r.x.shape[axis] > 1]
    now, x, done = sorted(order), r.x, 0
    while done < len(order):
        start = stop = now.index(order[done])
        while stop < len(now) and now[stop] == order[done + stop - start]:
            stop += 1
        parts = [now[:done], now[done:start], now[start:stop], now[stop:]]
        if start > done:
            sizes = [math.prod(r.x.shape[axis] for axis in part) for part in parts]
            x = r.add("TRANSPOSE", r.reshape(x, sizes), [0, 2, 1, 3])
        now, done = [*parts[0], *parts[2], *parts[1], *parts[3]], done + stop - start
    return x


@rewrites("PAD", "Padded one axis at a time.")
def _pad_each_axis(r: Replacement) -> Tensor:
    need(not r.has(2) and not 0 < r.x.rank <= PLAIN_RANK)
    x, shape = r.convert(r.x, r.y), list(r.x.shape)
    for axis, (before, after) in enumerate(r.data(1).reshape(-1, 2).tolist() if shape else ()):
        if before + after:
            x = padded(r, r.reshape(x, around(shape, axis)), {1: (before, after)})
            shape[axis] += before + after
    return x


@rewrites("RESHAPE", "Gave it its new shape as a constant input.", Cost.FREE)
def _reshape_by_constant(r: Replacement) -> Tensor:
    if r.y.rank:
        return r.add("RESHAPE", r.x, list(r.y.shape), like=r.y)
    # An empty constant has no buffer, so a scalar is taken by its index.
    return r.add("STRIDED_SLICE", r.reshape(r.x, (1,)), [0], [1], [1], shrink_axis_mask=1)
