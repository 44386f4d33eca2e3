"""One kind of layer as another, or as several."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from onert_py.base.arrays import INT64, Array
from onert_py.graph import Padding, Tensor
from onert_py.graph.windows import sweep
from onert_py.ops.layers.mediapipe import custom_options
from onert_py.runtimes.legalize.building import activated, broadcast, joined, moved_axis, padded, sliced
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.patch import Patch, need
from onert_py.runtimes.node_view import has_zero_point, is_per_channel

_UNIT_STEPS: dict[str, Any] = {"stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1}


def _with_channels(p: Patch, values: Array, like: Tensor, chosen: slice = slice(None)) -> Tensor:
    """A constant with its channels along the first axis, and the scales that go with those chosen."""
    quantization = like.quantization
    if quantization and quantization.is_per_channel:
        scales, zero_points = quantization.scales[chosen], quantization.zero_points[chosen]
        like = replace(
            like, quantization=replace(quantization, scales=scales, zero_points=zero_points, axis=0)
        )
    return p.constant(values[chosen], like)


@rewrites("DEPTHWISE_CONV_2D", "Set depth_multiplier from the shapes.", Cost.FREE)
def _set_the_multiplier(p: Patch) -> list[Tensor]:
    return p.again(depth_multiplier=p.y.shape[3] // p.x.shape[3])


@rewrites("FULLY_CONNECTED", "Gave it a matrix, and reshaped its result.", Cost.FREE)
def _dense_on_a_matrix(p: Patch) -> list[Tensor]:
    need(p.y.rank != 2)
    return p.again({0: p.reshape(p.x, (-1, p[1].shape[1]))}, keep_num_dims=False)


@rewrites("FULLY_CONNECTED", "Made it a 1x1 convolution, which takes a scale per channel.")
def _dense_as_convolution(p: Patch) -> list[Tensor]:
    need(is_per_channel(p[1]) and p.takes("INT8", "INT16") and not p.options.weights_format)
    channels, depth = p[1].shape
    inputs = {
        0: p.reshape(p.x, (1, 1, p.x.size // depth, depth)),
        1: p.reshape(p[1], (channels, 1, 1, depth)),
    }
    if p.takes("INT16") and not p.has(2) and not p.options.quantized_bias_type:
        # An int64 bias tells every kernel to sum in 64 bits, as the dense layer did.
        inputs[2] = p.constant(np.zeros(channels, INT64))
    return p.again(inputs, op="CONV_2D", padding=Padding.VALID, **_UNIT_STEPS)


@rewrites("BATCH_MATMUL", "Made it a dense layer.")
def _product_as_dense(p: Patch) -> Tensor:
    right = p.data(1)
    need(math.prod(right.shape[:-2]) == 1)
    matrix = right.reshape(right.shape[-2:])
    if (quantization := p[1].quantization) and quantization.is_per_channel:
        need(quantization.axis == right.ndim - 1 - p.options.adj_y)
    weights = _with_channels(p, matrix if p.options.adj_y else matrix.T, p[1])
    x = moved_axis(p, p.x, p.x.rank - 1, p.x.rank - 2) if p.options.adj_x else p.x
    return p.add(
        "FULLY_CONNECTED", x, weights, None, like=p.y, quantizes_hybrid_input=p.options.quantizes_hybrid_input
    )


@rewrites("BATCH_MATMUL", "Transposed and broadcast its operands beforehand.")
def _plain_product(p: Patch) -> list[Tensor]:
    batches = np.broadcast_shapes(p[0].shape[:-2], p[1].shape[:-2])
    operands = {}
    for position, is_adjoint in enumerate((p.options.adj_x, p.options.adj_y)):
        x = p[position]
        need(not is_per_channel(x))
        x = moved_axis(p, x, x.rank - 1, x.rank - 2) if is_adjoint else x
        operands[position] = p.reshape(
            broadcast(p, x, (*batches, *x.shape[-2:])), (math.prod(batches), *x.shape[-2:])
        )
    return p.again(operands, adj_x=False, adj_y=False)


@rewrites("CONV_2D", "Convolved each group by itself.", Cost.LARGE)
def _convolve_each_group(p: Patch) -> Tensor:
    depth = p[1].shape[3]
    groups = p.x.shape[3] // depth
    need(groups > 1)
    channels, parts = p[1].shape[0] // groups, []
    for group in range(groups):
        chosen = slice(group * channels, (group + 1) * channels)
        inputs = {i: _with_channels(p, p.data(i), p[i], chosen) for i in (1, 2) if p.has(i)}
        parts += p.again({0: sliced(p, p.x, {3: range(group * depth, (group + 1) * depth)}), **inputs})
    return joined(p, parts, 3)


@rewrites("Convolution2DTransposeBias", "Made it a TRANSPOSE_CONV.")
def _builtin_transposed(p: Patch) -> Tensor:
    padding, (stride_w, stride_h) = custom_options(p.node, 2)
    steps = {"padding": padding, "stride_h": stride_h, "stride_w": stride_w}
    return p.add("TRANSPOSE_CONV", list(p.y.shape), p[1], p[0], p[2], like=p.y, **steps)


@rewrites(
    "TRANSPOSE_CONV", "Ran it with no padding and a filter as wide as its stride, and cropped the result."
)
def _transposed_without_padding(p: Patch) -> Tensor:
    need(not has_zero_point(p[1]))
    strides, weights = {1: p.options.stride_h, 2: p.options.stride_w}, p.data(1)
    wider = [(0, max(strides.get(axis, 0) - size, 0)) for axis, size in enumerate(weights.shape)]
    p.check_size([size + more for size, (_, more) in zip(weights.shape, wider, strict=True)])
    weights, shape, margins, kept = np.pad(weights, wider), list(p.y.shape), {}, {}
    for axis, stride in strides.items():
        start = sweep(p.y.shape[axis], p[1].shape[axis], stride, 1, p.options.padding).pad
        taps, kept[axis] = weights.shape[axis], range(start, start + p.y.shape[axis])
        # Zeros after the input make it reach every output, and make it no smaller than the filter.
        size = max(p.x.shape[axis], -((taps - kept[axis].stop) // stride) + 1, taps - stride)
        margins[axis], shape[axis] = (0, size - p.x.shape[axis]), (size - 1) * stride + taps
    inputs = {0: p.constant(shape), 1: p.constant(weights, p[1]), 2: padded(p, p.x, margins)}
    return sliced(p, p.again(inputs, padding=Padding.VALID)[0], kept)


@rewrites("CONV_3D", "Made it a sum of 2-D convolutions, one for each layer of its filter.", Cost.NEAR)
def _convolve_each_layer(p: Patch) -> Tensor:
    options, weights = p.options, p.data(1)
    need(p.takes("FLOAT32") and p[1].stored_type == "FLOAT32")
    (batch, depth, *image), stride, dilation = p.x.shape, options.stride_d, options.dilation_d_factor
    path = sweep(depth, len(weights), stride, dilation, options.padding)
    positions, before = path.positions, path.pad
    span = (positions - 1) * stride + 1
    after = max(span + (len(weights) - 1) * dilation - before - depth, 0)
    x = padded(p, p.reshape(p.x, (batch, depth, math.prod(image))), {1: (before, after)})
    steps = {name: options.given[name] for name in (*_UNIT_STEPS, "padding")}
    total = None
    for tap, layer in enumerate(weights):
        images = p.reshape(
            sliced(p, x, {1: range(tap * dilation, tap * dilation + span, stride)}), (-1, *image)
        )
        bias = p[2] if p.has(2) and not tap else None
        term = p.add("CONV_2D", images, np.moveaxis(layer, 3, 0), bias, **steps)
        total = p.add("ADD", total, term) if total else term
    return activated(p, total or x, options.fused_activation_function)
