"""MediaPipe's custom operators. Their options are the bytes of LiteRT's own C structs."""

import struct
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, INT64, Array, Shape
from onert_py.base.records import record
from onert_py.errors import InputError
from onert_py.graph import Node, Padding
from onert_py.graph.step import Step
from onert_py.graph.windows import check_window_memory, sweep, windows
from onert_py.limits import WORK_PER_ELEMENT
from onert_py.ops.copies import constant
from onert_py.ops.decompositions import Variant
from onert_py.ops.fused_activation import float_range
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator

_PADDINGS = {1: Padding.SAME, 2: Padding.VALID}
# A place in a window is kept as a float, a little above the whole number.
_PLACE_MARGIN = 0.1


def custom_options(node: Node, count: int) -> tuple[Padding, Shape]:
    """The padding, and the `count` integers after it."""
    raw = node.custom_options
    require(len(raw) >= 4 * (1 + count), f"its options have only {len(raw)} bytes")
    padding, *numbers = struct.unpack_from(f"<{1 + count}i", raw)
    require(padding in _PADDINGS, f"its padding is {padding}, neither SAME nor VALID")
    return _PADDINGS[padding], tuple(numbers)


@operator("Convolution2DTransposeBias", (FLOAT32,), inputs=3, is_custom=True)
def configure_transpose_conv_bias(node: NodeView) -> Step:
    padding, (stride_w, stride_h) = custom_options(node.node, 2)
    x, weights, y = node.input(0, rank=4), node.input(1, rank=4), node.declared_output(0, FLOAT32)
    sizes = [
        size * stride if padding == Padding.SAME else (size - 1) * stride + taps
        for size, stride, taps in zip(x.shape[1:3], (stride_h, stride_w), weights.shape[1:3], strict=True)
    ]
    # Several sizes suit SAME, and MediaPipe's kernels differ on which, so the file's stands if it is one.
    if y.rank == 4 and padding == Padding.SAME:
        stored = zip(sizes, y.shape[1:3], (stride_h, stride_w), strict=True)
        sizes = [given if size - stride < given <= size else size for size, given, stride in stored]
    inputs = [constant(np.array([x.shape[0], *sizes, weights.shape[0]], INT64)), weights, x, node.input(2)]
    options = {"padding": padding, "stride_w": stride_w, "stride_h": stride_h}
    return node.context.configure(Variant(node, inputs, [y], "TRANSPOSE_CONV", options))


@record(eq=True, kw_only=True)
class PlacedPoolParams:
    taps: Shape
    strides: Shape
    pads: Shape = (0, 0)
    activation_range: tuple[float, float]


def _pool_options(node: NodeView) -> tuple[Padding, PlacedPoolParams]:
    padding, (stride_w, stride_h, width, height, activation) = custom_options(node.node, 5)
    clamp = float_range(activation)
    return padding, PlacedPoolParams(
        taps=(height, width), strides=(stride_h, stride_w), activation_range=clamp
    )


@operator("MaxPoolingWithArgmax2D", (FLOAT32,), outputs=2, is_custom=True)
def configure_max_pool_with_places(node: NodeView) -> Step:
    x, (padding, params) = node.input(0, rank=4), _pool_options(node)
    rows, columns = (sweep(x.shape[1 + i], params.taps[i], params.strides[i], 1, padding) for i in (0, 1))
    taps = params.taps[0] * params.taps[1]
    check_window_memory(node.context.limits, x, (rows, columns), copied_taps=taps)
    y, places = (
        node.output(i, (x.shape[0], rows.positions, columns.positions, x.shape[3]), FLOAT32) for i in (0, 1)
    )
    params, work = replace(params, pads=(rows.pad, columns.pad)), WORK_PER_ELEMENT * y.size * taps
    return Step(max_pool_with_places, params, (x,), (y, places), other_work=work)


def max_pool_with_places(params: PlacedPoolParams, x: Array, out: Array, places: Array) -> None:
    patches = windows(x, out.shape[1:3], params.taps, params.strides, (1, 1), params.pads, -np.inf)
    patches = patches.reshape(*out.shape[:3], -1, out.shape[3])
    np.clip(patches.max(axis=3), *params.activation_range, out=out)
    places[...] = patches.argmax(axis=3) + _PLACE_MARGIN


@operator("MaxUnpooling2D", (FLOAT32,), inputs=2, is_custom=True)
def configure_max_unpool(node: NodeView) -> Step:
    x, places, (padding, params) = node.input(0, rank=4), node.input(1, FLOAT32), _pool_options(node)
    require(places.shape == x.shape, f"its places, {places}, do not suit {x}")
    sizes = [size * stride for size, stride in zip(x.shape[1:3], params.strides, strict=True)]
    pads = tuple(sweep(sizes[i], params.taps[i], params.strides[i], 1, padding).pad for i in (0, 1))
    y = node.output(0, (x.shape[0], *sizes, x.shape[3]), FLOAT32)
    return Step(
        max_unpool, replace(params, pads=pads), (x, places), (y,), other_work=WORK_PER_ELEMENT * x.size
    )


def max_unpool(params: PlacedPoolParams, x: Array, places: Array, out: Array) -> None:
    """Each value goes back to its place in its window, and the rest are zero."""
    sample, row, column, channel = np.ix_(*map(np.arange, x.shape))
    down, across = np.divmod(places.astype(INT32), params.taps[1])
    rows = row * params.strides[0] - params.pads[0] + down
    columns = column * params.strides[1] - params.pads[1] + across
    if ((rows < 0) | (rows >= out.shape[1]) | (columns < 0) | (columns >= out.shape[2])).any():
        raise InputError("a place in a window lies outside the output")
    out[...] = 0
    out[sample, rows, columns, channel] = x
