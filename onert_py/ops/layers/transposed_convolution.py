"""TRANSPOSE_CONV."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, INT32, INT64, Array, Shape
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    Computes,
    KernelTraits,
    Weights,
    same_params,
)
from onert_py.graph.windows import sweep
from onert_py.kernel_data import ConvQuant, FloatConv2D
from onert_py.limits import WORK_PER_CALL
from onert_py.ops.layers import weighted_sums as sums
from onert_py.ops.layers.conv_layer import ConvNode, ConvParams
from onert_py.ops.layers.hybrid import ScaledMatrix
from onert_py.ops.layers.weighted_sums import WeightMatrix
from onert_py.ops.movement.spreading import landing
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@operator(
    "TRANSPOSE_CONV",
    sums.ACTIVATION_TYPES,
    inputs=(3, 4),
    typed_by=2,
    weights=[Weights(bias=3, input=2)],
    fuses_activation=True,
)
def configure_transpose_conv(node: NodeView) -> Step:
    options, x = node.options, node.input(2, rank=4)
    weights = sums.weights_of(node, x, rank=4)
    channels, filter_h, filter_w, depth = weights.shape
    require(depth == x.shape[3], f"its filter {weights} does not suit {x}")
    height, width = _output_size(node)
    # The padding is that of the convolution that this one reverses.
    rows = sweep(height, filter_h, options.stride_h, 1, options.padding)
    columns = sweep(width, filter_w, options.stride_w, 1, options.padding)
    layer = ConvNode(
        options=options,
        x=x,
        weights=weights,
        bias=sums.bias_of(node, x, channels, position=3),
        y=node.output(0, (x.shape[0], height, width, channels), x.dtype),
        macs=x.size * weights.size // depth,
        # NumPy takes a call for each tap, and C meets each tap at every stride of the output.
        other_work=filter_h * filter_w * WORK_PER_CALL
        + x.shape[0] * rows.positions * columns.positions * weights.size,
        rows=rows,
        columns=columns,
    )
    if x.dtype != FLOAT32:
        # With no bias, TFLM sums 16-bit inputs in 64 bits whatever the options say.
        wide = sums.needs_wide_accumulator(options, x, weights, layer.bias)
        wide |= x.dtype == INT16 and layer.bias is None
        return layer.quantized_step(transpose_conv_quantized, wide, centres_input=True)
    if weights.dtype == FLOAT32:
        return layer.float_step(transpose_conv_float)
    return layer.hybrid_step(transpose_conv_hybrid, asymmetric=True)


def _output_size(node: NodeView) -> Shape:
    """The output's height and width.

    TFLM never reads the shape operand, and models made for it may leave that empty, or open as an
    input of the model. The stored shape then stands.
    """
    operand, stored = node.input(0, INT32, INT64), node.declared_output(0)
    stored_is_final = stored.rank == 4 and not {1, 2} & set(stored.open_axes)
    is_placeholder = operand.size != 4 or (operand.data is None and stored_is_final)
    shape = stored.shape if is_placeholder else node.integers(0)
    require(len(shape) == 4 and min(shape[1:3]) >= 0, f"its output cannot have the shape {list(shape)}")
    return shape[1:3]


_TRANSPOSED = KernelTraits[object](computes=Computes.WEIGHTED_SUM, batched=same_params)
_FLOAT = KernelTraits[FloatConv2D](
    computes=Computes.WEIGHTED_SUM,
    batched=same_params,
    clamp=lambda params: (params.activation_min, params.activation_max),
    clamped=lambda params, low, high: replace(params, activation_min=low, activation_max=high),
)


@_FLOAT.declare
def transpose_conv_float(params: FloatConv2D, x: Array, weights: WeightMatrix, out: Array) -> None:
    total = _scatter(params, out.shape, x, weights.columns)
    np.clip(total + weights.bias, params.activation_min, params.activation_max, out=out)


@_TRANSPOSED.declare
def transpose_conv_hybrid(params: FloatConv2D, x: Array, weights: ScaledMatrix, out: Array) -> None:
    total = weights.apply(x, partial(_scatter, params, out.shape))
    np.clip(total, params.activation_min, params.activation_max, out=out)


@_TRANSPOSED.declare
def transpose_conv_quantized(params: ConvQuant, x: Array, weights: WeightMatrix, out: Array) -> None:
    centred = x.astype(weights.columns.dtype) + params.input_offset
    sums.requantize(params, _scatter(params, out.shape, centred, weights.columns), weights.bias, out)


def _scatter(params: ConvParams, output_shape: Shape, x: Array, columns: Array) -> Array:
    """Each tap of the filter adds its image of the input to a strided part of the output."""
    taps = columns.reshape(params.filter_h, params.filter_w, x.shape[3], -1)
    total = np.zeros(output_shape, columns.dtype)
    for (tap_y, from_y, to_y), (tap_x, from_x, to_x) in itertools.product(
        _landings(x.shape[1], output_shape[1], params.filter_h, params.stride_h, params.pad_h),
        _landings(x.shape[2], output_shape[2], params.filter_w, params.stride_w, params.pad_w),
    ):
        pixels = x[:, from_y, from_x]
        products = pixels.reshape(-1, x.shape[3]) @ taps[tap_y, tap_x]
        total[:, to_y, to_x] += products.reshape(*pixels.shape[:3], output_shape[3])
    return total


def _landings(
    input_size: int, output_size: int, taps: int, stride: int, pad: int
) -> Iterator[tuple[int, slice, slice]]:
    """Along one axis: each tap, the inputs that it carries into the output, and where they land."""
    for tap in range(taps):
        source, target = landing(input_size, output_size, tap - pad, stride)
        if source.stop:
            yield tap, source, target
