"""Small pieces of graph that several rewrites are made of."""

import math
from collections.abc import Sequence

import numpy as np

from onert_py.base.fixedpoint import dequantize
from onert_py.graph import Activation, Tensor
from onert_py.runtimes.legalize.patch import Patch, need

REDUCTIONS = "MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM"
PLAIN_RANK = 4
"""Every kernel takes this many dimensions."""

_MOST_JOINED = 6


def in_float32(p: Patch) -> Tensor:
    """The input of a rewrite that is for floats. Quantized values get there by another rewrite."""
    need(all(x.stored_type == "FLOAT32" for x in (p.x, p.y)))
    return p.x


def around(shape: Sequence[int], axis: int) -> tuple[int, int, int]:
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def sliced(p: Patch, x: Tensor, ranges: dict[int, range]) -> Tensor:
    """The elements at these indices, by axis."""
    ranges = {axis: span for axis, span in ranges.items() if span != range(x.shape[axis])}
    if x.rank > PLAIN_RANK:
        for axis, span in ranges.items():
            part = sliced(p, p.reshape(x, around(x.shape, axis)), {1: span})
            x = p.reshape(part, (*x.shape[:axis], len(span), *x.shape[axis + 1 :]))
    elif ranges:
        spans = [ranges.get(axis, range(size)) for axis, size in enumerate(x.shape)]
        begin, end, strides = zip(*((span.start, span.stop, span.step) for span in spans), strict=True)
        past_the_start = sum((stop < 0) << axis for axis, stop in enumerate(end))
        x = p.add("STRIDED_SLICE", x, begin, end, strides, end_mask=past_the_start)
    return x


def padded(p: Patch, x: Tensor, margins: dict[int, tuple[int, int]]) -> Tensor:
    """With zeros before and after some axes."""
    amounts = [margins.get(axis, (0, 0)) for axis in range(x.rank)]
    return p.add("PAD", x, amounts) if np.any(amounts) else x


def joined(p: Patch, parts: Sequence[Tensor], axis: int) -> Tensor:
    """In rounds, if they are more than a kernel takes."""
    parts = [part for part in parts if part.size]
    need(parts)
    if len(parts) > _MOST_JOINED:
        starts = range(0, len(parts), _MOST_JOINED)
        return joined(p, [joined(p, parts[start : start + _MOST_JOINED], axis) for start in starts], axis)
    return p.add("CONCATENATION", *parts, axis=axis) if len(parts) > 1 else parts[0]


def broadcast(p: Patch, x: Tensor, shape: Sequence[int]) -> Tensor:
    return p.reshape(x, shape) if x.size == math.prod(shape) else p.add("BROADCAST_TO", x, list(shape))


def moved_axis(p: Patch, x: Tensor, source: int, place: int) -> Tensor:
    order = [axis for axis in range(x.rank) if axis != source]
    order.insert(place, source)
    return x if source == place else p.add("TRANSPOSE", x, order)


def clamped(p: Patch, x: Tensor, low: float, high: float) -> Tensor:
    return p.add("MINIMUM", p.add("MAXIMUM", x, p.filled((), low, x)), p.filled((), high, x))


def within_quantized_range(
    p: Patch, x: Tensor, like: Tensor, quantized: tuple[int, int] | None = None
) -> Tensor:
    """Floats, clamped to what a format with one scale holds."""
    ends = quantized or (np.iinfo(like.dtype).min, np.iinfo(like.dtype).max)
    return clamped(p, x, *dequantize(np.array(ends), like.scale, like.zero_point).tolist())


def activated(p: Patch, x: Tensor, activation: int) -> Tensor:
    need(activation < Activation.SIGN_BIT)
    return p.add(Activation(activation).name, x) if activation else x
