"""One kind of layer as another, or as several."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from onert_py.base.arrays import INT64, Array
from onert_py.graph import Padding, Tensor
from onert_py.graph.windows import sweep
from onert_py.ops.building_blocks import activated, broadcast, joined, moved_axis, padded, sliced
from onert_py.ops.layers.mediapipe import custom_options
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need
from onert_py.runtimes.stored_node import has_zero_point, is_per_channel

_UNIT_STEPS: dict[str, Any] = {"stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1}


def _with_channels(r: Replacement, values: Array, like: Tensor, chosen: slice = slice(None)) -> Tensor:
    """A constant with its channels along the first axis, and the scales that go with those chosen."""
    quantization = like.quantization
    if quantization and quantization.is_per_channel:
        scales, zero_points = quantization.scales[chosen], quantization.zero_points[chosen]
        like = replace(
            like, quantization=replace(quantization, scales=scales, zero_points=zero_points, axis=0)
        )
    return r.constant(values[chosen], like)


@rewrites("DEPTHWISE_CONV_2D", "Set depth_multiplier from the shapes.", Cost.FREE)
def _set_the_multiplier(r: Replacement) -> list[Tensor]:
    return r.again(depth_multiplier=r.y.shape[3] // r.x.shape[3])


@rewrites("FULLY_CONNECTED", "Gave it a matrix, and reshaped its result.", Cost.FREE)
def _dense_on_a_matrix(r: Replacement) -> list[Tensor]:
    need(r.y.rank != 2)
    return r.again({0: r.reshape(r.x, (-1, r[1].shape[1]))}, keep_num_dims=False)


@rewrites("FULLY_CONNECTED", "Made it a 1x1 convolution, which takes a scale per channel.")
def _dense_as_convolution(r: Replacement) -> list[Tensor]:
    need(is_per_channel(r[1]) and r.takes("INT8", "INT16") and not r.options.weights_format)
    channels, depth = r[1].shape
    inputs = {
        0: r.reshape(r.x, (1, 1, r.x.size // depth, depth)),
        1: r.reshape(r[1], (channels, 1, 1, depth)),
    }
    if r.takes("INT16") and not r.has(2) and not r.options.quantized_bias_type:
        # An int64 bias tells every kernel to sum in 64 bits, as the dense layer did.
        inputs[2] = r.constant(np.zeros(channels, INT64))
    return r.again(inputs, op="CONV_2D", padding=Padding.VALID, **_UNIT_STEPS)


@rewrites("BATCH_MATMUL", "Made it a dense layer.")
def _product_as_dense(r: Replacement) -> Tensor:
    right = r.data(1)
    need(math.prod(right.shape[:-2]) == 1)
    matrix = right.reshape(right.shape[-2:])
    if (quantization := r[1].quantization) and quantization.is_per_channel:
        need(quantization.axis == right.ndim - 1 - r.options.adj_y)
    weights = _with_channels(r, matrix if r.options.adj_y else matrix.T, r[1])
    x = moved_axis(r, r.x, r.x.rank - 1, r.x.rank - 2) if r.options.adj_x else r.x
    return r.add(
        "FULLY_CONNECTED", x, weights, None, like=r.y, quantizes_hybrid_input=r.options.quantizes_hybrid_input
    )


@rewrites("BATCH_MATMUL", "Transposed and broadcast its operands beforehand.")
def _plain_product(r: Replacement) -> list[Tensor]:
    batches = np.broadcast_shapes(r[0].shape[:-2], r[1].shape[:-2])
    operands = {}
    for position, is_adjoint in enumerate((r.options.adj_x, r.options.adj_y)):
        x = r[position]
        need(not is_per_channel(x))
        x = moved_axis(r, x, x.rank - 1, x.rank - 2) if is_adjoint else x
        operands[position] = r.reshape(
            broadcast(r, x, (*batches, *x.shape[-2:])), (math.prod(batches), *x.shape[-2:])
        )
    return r.again(operands, adj_x=False, adj_y=False)


@rewrites("CONV_2D", "Convolved each group by itself.", Cost.LARGE)
def _convolve_each_group(r: Replacement) -> Tensor:
    depth = r[1].shape[3]
    groups = r.x.shape[3] // depth
    need(groups > 1)
    channels, parts = r[1].shape[0] // groups, []
    for group in range(groups):
        chosen = slice(group * channels, (group + 1) * channels)
        inputs = {i: _with_channels(r, r.data(i), r[i], chosen) for i in (1, 2) if r.has(i)}
        parts += r.again({0: sliced(r, r.x, {3: range(group * depth, (group + 1) * depth)}), **inputs})
    return joined(r, parts, 3)


@rewrites("Convolution2DTransposeBias", "Made it a TRANSPOSE_CONV.")
def _builtin_transposed(r: Replacement) -> Tensor:
    padding, (stride_w, stride_h) = custom_options(r.node, 2)
    steps = {"padding": padding, "stride_h": stride_h, "stride_w": stride_w}
    return r.add("TRANSPOSE_CONV", list(r.y.shape), r[1], r[0], r[2], like=r.y, **steps)


@rewrites(
    "TRANSPOSE_CONV", "Ran it with no padding and a filter as wide as its stride, and cropped the result."
)
def _transposed_without_padding(r: Replacement) -> Tensor:
    need(not has_zero_point(r[1]))
    strides, weights = {1: r.options.stride_h, 2: r.options.stride_w}, r.data(1)
    wider = [(0, max(strides.get(axis, 0) - size, 0)) for axis, size in enumerate(weights.shape)]
    r.check_size([size + more for size, (_, more) in zip(weights.shape, wider, strict=True)])
    weights, shape, margins, kept = np.pad(weights, wider), list(r.y.shape), {}, {}
    for axis, stride in strides.items():
        start = sweep(r.y.shape[axis], r[1].shape[axis], stride, 1, r.options.padding).pad
        taps, kept[axis] = weights.shape[axis], range(start, start + r.y.shape[axis])
        # Zeros after the input make it reach every output, and make it no smaller than the filter.
        size = max(r.x.shape[axis], -((taps - kept[axis].stop) // stride) + 1, taps - stride)
        margins[axis], shape[axis] = (0, size - r.x.shape[axis]), (size - 1) * stride + taps
    inputs = {0: r.constant(shape), 1: r.constant(weights, r[1]), 2: padded(r, r.x, margins)}
    return sliced(r, r.again(inputs, padding=Padding.VALID)[0], kept)


@rewrites("CONV_3D", "Made it a sum of 2-D convolutions, one for each layer of its filter.", Cost.NEAR)
def _convolve_each_layer(r: Replacement) -> Tensor:
    options, weights = r.options, r.data(1)
    need(r.takes("FLOAT32") and r[1].stored_type == "FLOAT32")
    (batch, depth, *image), stride, dilation = r.x.shape, options.stride_d, options.dilation_d_factor
    path = sweep(depth, len(weights), stride, dilation, options.padding)
    positions, before = path.positions, path.pad
    span = (positions - 1) * stride + 1
    after = max(span + (len(weights) - 1) * dilation - before - depth, 0)
    x = padded(r, r.reshape(r.x, (batch, depth, math.prod(image))), {1: (before, after)})
    steps = {name: options.given[name] for name in (*_UNIT_STEPS, "padding")}
    total = None
    for tap, layer in enumerate(weights):
        images = r.reshape(
            sliced(r, x, {1: range(tap * dilation, tap * dilation + span, stride)}), (-1, *image)
        )
        bias = r[2] if r.has(2) and not tap else None
        term = r.add("CONV_2D", images, np.moveaxis(layer, 3, 0), bias, **steps)
        total = r.add("ADD", total, term) if total else term
    return activated(r, total or x, options.fused_activation_function)
