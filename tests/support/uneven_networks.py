"""Networks whose channels are quantized unevenly, as Circle's quantizer and folded batch norms leave them."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT64, UINT8
from tests.support.layers import real
from tests.support.models import Graph, build_model
from tests.support.small_networks import Network


def separable_blocks(dtype=INT8):
    """The operators are not yet a model, so that the functions below can quantize them anew."""
    net = Network(dtype, 24, 24, 3)
    net.conv((3, 3), 16, stride=2)
    for channels in (32, 32):
        net.conv((3, 3), 1, depthwise=True)
        net.conv((1, 1), channels)
    net.conv((3, 3), 24, stride=2)
    net.dense(10)
    return net


def built(net, dialect="tflite"):
    return build_model(Graph(net.ops, [net.input], [net.last]), dialect=dialect)


def circle_uint8():
    """Each channel's weights span 0 to 255, with a zero point of their own."""
    net = separable_blocks()
    for x in (net.input, *(op.outputs[0] for op in net.ops)):
        x.dtype, x.zero_point = UINT8, x.zero_point + 128
    for x, weights, bias in (op.inputs for op in net.ops):
        values, terms = real(weights, weights.data), real(bias, bias.data)
        others = tuple(axis for axis in range(values.ndim) if axis != weights.axis)
        low, high = values.min(others, keepdims=True, initial=0), values.max(others, keepdims=True, initial=0)
        scales = (high - low) / 255
        zero_points = np.round(-low / scales)
        weights.dtype, weights.data = (
            UINT8,
            np.clip(np.round(values / scales) + zero_points, 0, 255).astype(UINT8),
        )
        weights.scale, weights.zero_point = scales.ravel().astype(FLOAT32), zero_points.ravel().astype(INT64)
        bias.scale = np.float32(x.scale) * weights.scale
        bias.data = np.round(terms / bias.scale).astype(bias.dtype)
    return built(net, "circle")


def circle_int16():
    """The weights have 16 bits too."""
    net = separable_blocks(INT16)
    for _, weights, bias in (op.inputs for op in net.ops):
        weights.dtype, weights.data, weights.scale = (
            INT16,
            weights.data.astype(INT16) * 258,
            weights.scale / 258,
        )
        bias.data, bias.scale = bias.data * 258, bias.scale / 258
    return built(net, "circle")


def with_one_factor(factor):
    """One channel of each depthwise layer multiplies its sums by `factor`."""
    net = separable_blocks()
    for op in (op for op in net.ops if op.name == "DEPTHWISE_CONV_2D"):
        (x, weights, bias), (y,) = op.inputs, op.outputs
        weights.scale[5] = factor * y.scale / x.scale
        bias.scale = np.float32(x.scale) * weights.scale
    return built(net)
