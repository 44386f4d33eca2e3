"""Hybrid layers: round the input if the layer does, sum products of whole weights, and scale the
accumulators.

A device keeps the weights as bytes. The host's float kernels sum whole numbers exactly too.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, Array
from onert_py.base.c_fields import F32, I32, Bool, F32Array, I8Array
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.kernel_data import FullyConnectedParams
from onert_py.kernels.composition import in_sequence
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import LayerWindow, describe_layer
from onert_py.kernels.lowerings import lower, lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.portable.layers.convolution import layer_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.convolution import conv_2d_float, conv_2d_hybrid, depthwise_float, depthwise_hybrid
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_hybrid
from onert_py.ops.layers.hybrid import InputRounding, ScaledMatrix
from onert_py.ops.layers.transposed_convolution import transpose_conv_float, transpose_conv_hybrid
from onert_py.ops.movement.copies import constant

# This many products of a weight and a step from zero fit in 32 bits.
_MOST_PRODUCTS = 1 << 16
FLOAT_KERNELS: dict[Callable[..., None], Callable[..., None]] = {
    conv_2d_hybrid: conv_2d_float,
    depthwise_hybrid: depthwise_float,
    fully_connected_hybrid: fully_connected_float,
    transpose_conv_hybrid: transpose_conv_float,
}


@dataclass(frozen=True, kw_only=True)
class RoundSamplesParams:
    samples: I32
    sample_size: I32
    is_symmetric: Bool


@dataclass(frozen=True, kw_only=True)
class ScaleAccumulatorsParams:
    samples: I32
    rows_per_sample: I32
    channels: I32
    channels_per_scale: I32
    scales: F32Array
    bias: F32Array
    """Empty if it is all zeros."""
    activation_min: F32
    activation_max: F32


@dataclass(frozen=True, kw_only=True)
class ScatterParams:
    """A transposed convolution, with weights [output channel][tap][input channel]."""

    window: LayerWindow
    images: I32
    depth: I32
    channels: I32
    weights: I8Array


@lowers(*FLOAT_KERNELS)
def lower_hybrid(step: Step, target: Target) -> Lowered | None:
    x, weights, bias = step.inputs
    assert x is not None and weights is not None and step.prepare is not None
    if weights.data is None or (bias and bias.data is None) or not x.size:
        return None
    (matrix,) = step.prepare(step.params, weights.data, bias.data if bias else None)
    stored = _as_bytes(step, matrix) if target.is_device else None
    if stored is None and (rows := matrix.real_rows()) is not None:
        return lower(_float_step(step, x, rows, bias), target)
    (y,), (depth, channels) = step.outputs, matrix.columns.shape
    samples = x.size // depth if step.kernel is fully_connected_hybrid else x.shape[0]
    unclamped, low, high = without_activation(step.params)
    parts: list[Lowered | None] = []
    steps, step_sizes = x, None
    if matrix.rounding != InputRounding.NONE:
        steps, step_sizes = (
            invented(FLOAT32 if stored is None else INT16, x.shape),
            invented(FLOAT32, (samples,)),
        )
        is_symmetric = matrix.rounding == InputRounding.SYMMETRIC
        rounding = RoundSamplesParams(
            samples=samples, sample_size=x.size // samples, is_symmetric=is_symmetric
        )
        parts.append(one_call(f"om_round_samples_{SUFFIXES[steps.dtype]}", rounding, x, steps, step_sizes))
    if stored is None:
        parts.append(
            lower(_float_step(replace(step, params=unclamped), steps, matrix.columns.T, None), target)
        )
    else:
        parts.append(_byte_products(_float_step(step, x, stored[0], None), steps, stored[1], target))
    # A recurrent layer has a scale for each gate.
    run = int(np.gcd.reduce([channels, *(np.flatnonzero(np.diff(matrix.scales)) + 1)]))
    scaling = ScaleAccumulatorsParams(
        samples=samples,
        rows_per_sample=y.size // (samples * channels),
        channels=channels,
        channels_per_scale=run if target.is_device else 1,
        scales=matrix.scales[:: run if target.is_device else 1],
        bias=matrix.bias[: channels * bool(matrix.bias.any() or not target.is_device)],
        activation_min=low,
        activation_max=high,
    )
    parts.append(one_call("om_scale_accumulators", scaling, step_sizes, y))
    return in_sequence(parts, (steps, step_sizes) if step_sizes else (), target)


def _as_bytes(step: Step, matrix: ScaledMatrix) -> tuple[Array, Array] | None:
    """The weights as int8 [output channels, depth], and what to add to each channel's, if anything."""
    rows, bounds = matrix.columns.T, np.iinfo(INT8)
    offsets = np.maximum(rows.max(axis=1) - bounds.max, 0) + np.minimum(rows.min(axis=1) - bounds.min, 0)
    quantized = (rows - offsets[:, None]).astype(INT8)
    rounds = matrix.rounding != InputRounding.NONE
    if not np.array_equal(quantized + offsets[:, None], rows) or (rounds and rows.shape[1] > _MOST_PRODUCTS):
        return None
    if offsets.any():
        return None if rounds or step.kernel is transpose_conv_hybrid else (quantized, offsets.astype(INT16))
    return quantized, np.zeros(0, INT16)


def _byte_products(step: Step, steps: Tensor, offsets: Array, target: Target) -> Lowered | None:
    """The plain sums of a float step whose weights are bytes."""
    if (layer := describe_layer(step)) is None:
        return None
    kind = f"{SUFFIXES[steps.dtype]}_by_s8"
    if step.kernel is transpose_conv_float:
        images, _, _, depth = steps.shape
        params = ScatterParams(
            window=layer.window, images=images, depth=depth, channels=layer.channels, weights=layer.filters
        )
        return one_call(f"om_scatter_{kind}", params, steps, layer.y)
    return layer_call(replace(layer, x=steps), (kind, layer.filters, {"bias": offsets}), target)


def _float_step(step: Step, x: Tensor, rows: Array, bias: Tensor | None) -> Step:
    """The same layer with float weights, [output channels, depth]."""
    weights = step.inputs[1]
    assert weights is not None
    filters = np.reshape(rows.T if step.kernel is depthwise_hybrid else rows, weights.shape)
    return replace(step, kernel=FLOAT_KERNELS[step.kernel], inputs=(x, constant(filters), bias))


def without_activation(params: Any) -> tuple[Any, float, float]:
    """A layer's params with no bounds on its output, and the bounds that it had."""
    if isinstance(params, FullyConnectedParams):
        unclamped = replace(params, float_activation_min=-np.inf, float_activation_max=np.inf)
        return unclamped, params.float_activation_min, params.float_activation_max
    low, high = params.activation_min, params.activation_max
    return replace(params, activation_min=-np.inf, activation_max=np.inf), low, high
