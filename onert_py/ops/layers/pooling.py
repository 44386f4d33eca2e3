"""Pools over the windows of an image. Padding is never among a window's values."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT64, UINT8, Array, Shape
from onert_py.graph.rows import window_rows
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    Channels,
    Computes,
    KernelTraits,
    Scale,
    same_params,
)
from onert_py.graph.windows import Axis, Window, sweep
from onert_py.kernel_data import Pool2DParams
from onert_py.limits import WORK_PER_TAP
from onert_py.ops.fused_activation import float_range, integer_range, quantized_range
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator
from onert_py.ops.through_float import share_quantization, through_float

_POOL_TYPES = (FLOAT32, INT8, UINT8, INT16)


@operator("AVERAGE_POOL_2D", _POOL_TYPES, scale=Scale.KEPT, fuses_activation=True)
def configure_average_pool(node: NodeView) -> Step:
    return _configure_pool(node, average_pool_float, average_pool_quantized)


@operator("MAX_POOL_2D", _POOL_TYPES, scale=Scale.KEPT, fuses_activation=True)
def configure_max_pool(node: NodeView) -> Step:
    return _configure_pool(node, max_pool_float, max_pool_quantized)


@operator("L2_POOL_2D", _POOL_TYPES, fuses_activation=True)
def configure_l2_pool(node: NodeView) -> Step:
    return _configure_pool(node, l2_pool_float, None)


def _configure_pool(
    node: NodeView, float_kernel: Callable[..., None], quantized_kernel: Callable[..., None] | None
) -> Step:
    x, options = node.input(0, rank=4), node.options
    rows = _sweep(x.shape[1], options.filter_height, options.stride_h, options.padding)
    columns = _sweep(x.shape[2], options.filter_width, options.stride_w, options.padding)
    y = node.output(0, (x.shape[0], rows.positions, columns.positions, x.shape[3]), x.dtype)
    low, high = float_range(options.fused_activation_function)
    params = Pool2DParams(
        stride_w=options.stride_w,
        stride_h=options.stride_h,
        filter_h=rows.taps,
        filter_w=columns.taps,
        pad_h=rows.pad,
        pad_w=columns.pad,
        activation_min=low,
        activation_max=high,
    )
    work = WORK_PER_TAP * (x.size + y.size * rows.taps * columns.taps)
    in_float = Step(float_kernel, params, (x,), (y,), other_work=work)
    if x.dtype == FLOAT32:
        return in_float
    # Circle may give the output a scale of its own.
    if quantized_kernel is None or not share_quantization(x, y):
        return through_float(in_float)
    activation = options.fused_activation_function
    low, high = quantized_range(activation, y) if y.quantization else integer_range(activation, y.dtype)
    params = replace(params, quantized_activation_min=low, quantized_activation_max=high)
    return replace(in_float, kernel=quantized_kernel, params=params)


def _sweep(size: int, taps: int, stride: int, padding: int) -> Axis:
    """A window's path, less the taps that never meet the image."""
    axis = sweep(size, taps, stride, 1, padding)
    useful_pad = min(axis.pad, max(axis.positions - 1, 0) * stride)
    return axis._replace(taps=useful_pad + min(taps - axis.pad, size), pad=useful_pad)


_AVERAGE = KernelTraits[Pool2DParams](
    computes=Computes.SUM,
    channels=Channels.APART,
    has_window=True,
    rows=window_rows,
    accumulates=True,
    batched=same_params,
    clamp=lambda params: (params.activation_min, params.activation_max),
)
_MAX_FLOAT = replace(_AVERAGE, computes=Computes.MAXIMUM, pads_with=lambda params: params.activation_min)
_MAX_QUANTIZED = replace(_MAX_FLOAT, pads_with=lambda params: params.quantized_activation_min)


@_MAX_FLOAT.declare
def max_pool_float(params: Pool2DParams, x: Array, out: Array) -> None:
    np.minimum(_largest(params, x, out.shape, params.activation_min), params.activation_max, out=out)


@_MAX_QUANTIZED.declare
def max_pool_quantized(params: Pool2DParams, x: Array, out: Array) -> None:
    largest = _largest(params, x, out.shape, params.quantized_activation_min)
    np.minimum(largest, params.quantized_activation_max, out=out)


def _largest(params: Pool2DParams, x: Array, output_shape: Shape, least: float) -> Array:
    """As in TFLM, NaN is passed over."""
    return np.asarray(np.fmax.reduce(_windows(params, x, output_shape, least), axis=(3, 4), initial=least))


def l2_pool_float(params: Pool2DParams, x: Array, out: Array) -> None:
    np.clip(np.sqrt(_mean(params, x * x, out.shape)), params.activation_min, params.activation_max, out=out)


@_AVERAGE.declare
def average_pool_float(params: Pool2DParams, x: Array, out: Array) -> None:
    np.clip(_mean(params, x, out.shape), params.activation_min, params.activation_max, out=out)


def _mean(params: Pool2DParams, x: Array, output_shape: Shape) -> Array:
    total = _windows(params, x, output_shape, 0).sum(axis=(3, 4))
    return np.asarray(total / _taps_inside(params, x.shape, output_shape).astype(FLOAT32))


@_AVERAGE.declare
def average_pool_quantized(params: Pool2DParams, x: Array, out: Array) -> None:
    total = _windows(params, x, out.shape, 0).sum(axis=(3, 4), dtype=INT64)
    count = _taps_inside(params, x.shape, out.shape)
    mean = np.sign(total) * ((np.abs(total) + count // 2) // count)
    out[...] = np.clip(mean, params.quantized_activation_min, params.quantized_activation_max)


def _windows(params: Pool2DParams, x: Array, output_shape: Shape, fill: float) -> Array:
    return Window.of(params, x.shape, output_shape).patches(x, fill)


def _taps_inside(params: Pool2DParams, input_shape: Shape, output_shape: Shape) -> Array:
    """How many of each window's taps fall on the image: padding does not count towards a mean."""
    rows, columns = (
        np.minimum(axis.starts() + axis.taps, axis.size) - np.maximum(axis.starts(), 0)
        for axis in Window.of(params, input_shape, output_shape).axes
    )
    return np.outer(rows, columns)[..., None]
