"""Small pieces of graph that rewrites and decompositions are made of."""

import math
from collections.abc import Sequence

import numpy as np

from onert_py.base.arrays import INT16
from onert_py.base.fixedpoint import dequantize
from onert_py.errors import UnsupportedError
from onert_py.graph import Activation, Tensor
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.ops.node_view import require
from onert_py.ops.number_formats import quantized

REDUCTIONS = "MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM"
PLAIN_RANK = 4
"""Every kernel takes this many dimensions."""

TANH_INPUT = quantized(INT16, 2.0**-12)
"""From -8 to 8. An 8-bit layer gives its results in this format to the TANH that was fused into it."""

_MOST_JOINED = 6


def around(shape: Sequence[int], axis: int) -> tuple[int, int, int]:
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def sliced(graph: GraphBuilder, x: Tensor, ranges: dict[int, range]) -> Tensor:
    """The elements at these indices, by axis."""
    ranges = {axis: span for axis, span in ranges.items() if span != range(x.shape[axis])}
    if x.rank > PLAIN_RANK:
        for axis, span in ranges.items():
            part = sliced(graph, graph.reshape(x, around(x.shape, axis)), {1: span})
            x = graph.reshape(part, (*x.shape[:axis], len(span), *x.shape[axis + 1 :]))
    elif ranges:
        spans = [ranges.get(axis, range(size)) for axis, size in enumerate(x.shape)]
        begin, end, strides = zip(*((span.start, span.stop, span.step) for span in spans), strict=True)
        past_the_start = sum((stop < 0) << axis for axis, stop in enumerate(end))
        x = graph.add("STRIDED_SLICE", x, begin, end, strides, end_mask=past_the_start)
    return x


def padded(graph: GraphBuilder, x: Tensor, margins: dict[int, tuple[int, int]]) -> Tensor:
    """With zeros before and after some axes."""
    amounts = [margins.get(axis, (0, 0)) for axis in range(x.rank)]
    return graph.add("PAD", x, amounts) if np.any(amounts) else x


def joined(graph: GraphBuilder, parts: Sequence[Tensor], axis: int) -> Tensor:
    """In rounds, if they are more than a kernel takes."""
    parts = [part for part in parts if part.size]
    require(parts, "it joins only empty tensors")
    if len(parts) > _MOST_JOINED:
        starts = range(0, len(parts), _MOST_JOINED)
        return joined(
            graph, [joined(graph, parts[start : start + _MOST_JOINED], axis) for start in starts], axis
        )
    return graph.add("CONCATENATION", *parts, axis=axis) if len(parts) > 1 else parts[0]


def broadcast(graph: GraphBuilder, x: Tensor, shape: Sequence[int]) -> Tensor:
    return (
        graph.reshape(x, shape) if x.size == math.prod(shape) else graph.add("BROADCAST_TO", x, list(shape))
    )


def moved_axis(graph: GraphBuilder, x: Tensor, source: int, place: int) -> Tensor:
    order = [axis for axis in range(x.rank) if axis != source]
    order.insert(place, source)
    return x if source == place else graph.add("TRANSPOSE", x, order)


def clamped(graph: GraphBuilder, x: Tensor, low: float, high: float) -> Tensor:
    return graph.add("MINIMUM", graph.add("MAXIMUM", x, graph.filled((), low, x)), graph.filled((), high, x))


def within_quantized_range(
    graph: GraphBuilder, x: Tensor, like: Tensor, quantized: tuple[int, int] | None = None
) -> Tensor:
    """Floats, clamped to what a format with one scale holds."""
    ends = quantized or (np.iinfo(like.dtype).min, np.iinfo(like.dtype).max)
    return clamped(graph, x, *dequantize(np.array(ends), like.scale, like.zero_point).tolist())


def tanh_on_int16(graph: GraphBuilder, x: Tensor) -> Tensor:
    return graph.add("TANH", x, like=quantized(INT16, 2.0**-15))


def activated(graph: GraphBuilder, x: Tensor, activation: int) -> Tensor:
    if activation >= Activation.SIGN_BIT:
        raise UnsupportedError(f"no operator stands for the fused activation {activation}")
    return graph.add(Activation(activation).name, x) if activation else x
