"""Operators on fewer dimensions, or with their broadcasting spelt out."""

import math
from itertools import groupby

import numpy as np

from onert_py.graph import Tensor
from onert_py.runtimes.legalize.building import PLAIN_RANK, around, broadcast, padded
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.patch import Patch, need
from onert_py.runtimes.node_view import BROADCASTING, is_per_channel

_FEWER = "Ran it on fewer dimensions."
_UNARY = """ABS ADD_N CAST CEIL COS DEQUANTIZE ELU EXP FLOOR HARD_SWISH LEAKY_RELU LOG LOGICAL_NOT LOGISTIC
    NEG QUANTIZE RELU RELU6 ROUND RSQRT SIN SQRT SQUARE TANH"""


@rewrites(f"{_UNARY} L2_NORMALIZATION LOG_SOFTMAX SOFTMAX", _FEWER)
def _as_rows(p: Patch) -> list[Tensor]:
    need(p.x.rank > PLAIN_RANK and not any(map(is_per_channel, p.operands)))
    return p.again({position: p.reshape(x, (-1, x.shape[-1])) for position, x in enumerate(p.inputs)})


@rewrites(BROADCASTING, _FEWER)
def _merge_like_axes(p: Patch) -> list[Tensor]:
    """Neighbouring axes merge if the same inputs are broadcast along both."""
    need(p.y.rank > PLAIN_RANK and not any(map(is_per_channel, p.operands)))
    shapes = [(1,) * (p.y.rank - x.rank) + x.shape for x in p.inputs]
    axes = [sizes for sizes in zip(*shapes, strict=True) if max(sizes) > 1] or [(1,) * len(shapes)]
    runs = [
        np.prod(list(run), axis=0) for _, run in groupby(axes, lambda sizes: [size > 1 for size in sizes])
    ]
    return p.again({i: p.reshape(x, [int(run[i]) for run in runs]) for i, x in enumerate(p.inputs)})


@rewrites("ADD MUL", "Put its larger input first.", Cost.FREE)
def _larger_first(p: Patch) -> list[Tensor]:
    need(p[0].size < p[1].size == p.y.size and p[1].data is None)
    return p.again({0: p[1], 1: p[0]})


@rewrites("ADD MUL SUB", "Gave its smaller input another rank than its result, which would overwrite it.")
def _unlike_ranks(p: Patch) -> list[Tensor]:
    """onert-micro works in place only on tensors of one rank."""
    small = int(p[0].data is not None)
    x, other = p[small], p[1 - small]
    need(x.rank == p.y.rank and x.size < p.y.size)
    if x.shape[0] == 1 and other.rank == x.rank > 1:
        return p.again({small: p.reshape(x, x.shape[1:])})
    return p.again({1 - small: p.reshape(other, (1,) * (x.rank + 1 - other.rank) + other.shape)})


@rewrites(BROADCASTING, "Broadcast its inputs to one shape beforehand.", Cost.LARGE)
def _broadcast_beforehand(p: Patch) -> list[Tensor]:
    need(any(x.shape != p.y.shape for x in p.inputs) and not any(map(is_per_channel, p.operands)))
    flat = (p.y.size,) if p.y.rank > PLAIN_RANK else p.y.shape
    return p.again({i: p.reshape(broadcast(p, x, p.y.shape), flat) for i, x in enumerate(p.inputs)})


@rewrites("TRANSPOSE", "Made it transposes of at most four dimensions.")
def _transpose_in_steps(p: Patch) -> Tensor:
    """Each step brings the next run of axes to its place."""
    need(not is_per_channel(p.x))
    order = [axis % p.x.rank for axis in p.data(1).ravel().tolist() if p.x.shape[axis] > 1]
    now, x, done = sorted(order), p.x, 0
    while done < len(order):
        start = stop = now.index(order[done])
        while stop < len(now) and now[stop] == order[done + stop - start]:
            stop += 1
        parts = [now[:done], now[done:start], now[start:stop], now[stop:]]
        if start > done:
            sizes = [math.prod(p.x.shape[axis] for axis in part) for part in parts]
            x = p.add("TRANSPOSE", p.reshape(x, sizes), [0, 2, 1, 3])
        now, done = [*parts[0], *parts[2], *parts[1], *parts[3]], done + stop - start
    return x


@rewrites("PAD", "Padded one axis at a time.")
def _pad_each_axis(p: Patch) -> Tensor:
    need(not p.has(2) and not 0 < p.x.rank <= PLAIN_RANK)
    x, shape = p.convert(p.x, p.y), list(p.x.shape)
    for axis, (before, after) in enumerate(p.data(1).reshape(-1, 2).tolist() if shape else ()):
        if before + after:
            x = padded(p, p.reshape(x, around(shape, axis)), {1: (before, after)})
            shape[axis] += before + after
    return x


@rewrites("RESHAPE", "Gave it its new shape as a constant input.", Cost.FREE)
def _reshape_by_constant(p: Patch) -> Tensor:
    if p.y.rank:
        return p.add("RESHAPE", p.x, list(p.y.shape), like=p.y)
    # An empty constant has no buffer, so a scalar is taken by its index.
    return p.add("STRIDED_SLICE", p.reshape(p.x, (1,)), [0], [1], [1], shrink_axis_mask=1)
