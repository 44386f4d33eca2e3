"""Hybrid layers: round the input if the layer does, sum products of whole weights, and scale the sums.

A device keeps the weights as bytes, and hybrid_layers.py does all three in one call for most of its layers.
The host's float kernels sum whole numbers exactly too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, Array
from onert_py.base.c_fields import I32, Bool, F32Array, I8Array
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.graph.windows import Window
from onert_py.kernel_data import FullyConnectedParams
from onert_py.kernels.form import Lowered, all_calls
from onert_py.kernels.layer import FloatLayerParams, Layer, float_clamp_of, weight_bits, window_of
from onert_py.kernels.lowerings import in_sequence, lower, lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.portable.layers.convolution import LayerParams, layer_call
from onert_py.kernels.portable.layers.hybrid_layers import (
    MOST_PRODUCTS,
    PORTABLE_LOOPS,
    constant_matrix,
    equal_run,
    lower_rounded,
    sums_in_integers,
)
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant
from onert_py.ops.fused_activation import FloatClamp
from onert_py.ops.layers.convolution import conv_2d_float, conv_2d_hybrid, depthwise_float, depthwise_hybrid
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_hybrid
from onert_py.ops.layers.hybrid import InputRounding, ScaledMatrix
from onert_py.ops.layers.transposed_convolution import transpose_conv_float, transpose_conv_hybrid

# Fewer would not repay the code of a second kernel.
_LEAST_PACKED_WEIGHTS = 1024
FLOAT_KERNELS: dict[Callable[..., None], Callable[..., None]] = {
    conv_2d_hybrid: conv_2d_float,
    depthwise_hybrid: depthwise_float,
    fully_connected_hybrid: fully_connected_float,
    transpose_conv_hybrid: transpose_conv_float,
}


@record(eq=True, kw_only=True)
class RoundSamplesParams:
    samples: I32
    sample_size: I32
    is_symmetric: Bool


@record(eq=True, kw_only=True)
class ScaleAccumulatorsParams:
    samples: I32
    rows_per_sample: I32
    channels: I32
    channels_per_scale: I32
    scales: F32Array
    bias: F32Array
    """Empty if it is all zeros."""
    clamp: FloatClamp


@record(eq=True, kw_only=True)
class ScatterParams:
    """A transposed convolution, with weights [output channel][tap][input channel]."""

    window: Window
    weights: I8Array


@lowers(*FLOAT_KERNELS)
def lower_hybrid(step: Step[FloatLayerParams], target: Target) -> Lowered | None:
    if (matrix := constant_matrix(step)) is None:
        return None
    if target.is_device and step.kernel is not transpose_conv_hybrid and sums_in_integers(step, matrix):
        return lower_rounded(step, matrix, target, PORTABLE_LOOPS)
    x, bias = step.operands[0], step.inputs[2]
    stored = _as_bytes(step, matrix) if target.is_device else None
    if stored is None and (rows := matrix.real_rows()) is not None:
        return lower(_float_step(step, x, rows, bias), target)
    (y,), (depth, channels) = step.outputs, matrix.columns.shape
    samples = x.size // depth if step.kernel is fully_connected_hybrid else x.shape[0]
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
            lower(
                _float_step(replace(step, params=_unclamped(step.params)), steps, matrix.columns.T, None),
                target,
            )
        )
    else:
        parts.append(_byte_products(step, steps, *stored, target))
    # A recurrent layer has a scale for each gate.
    run = equal_run(matrix.scales)
    scaling = ScaleAccumulatorsParams(
        samples=samples,
        rows_per_sample=y.size // (samples * channels),
        channels=channels,
        channels_per_scale=run if target.is_device else 1,
        scales=matrix.scales[:: run if target.is_device else 1],
        bias=matrix.bias[: channels * bool(matrix.bias.any() or not target.is_device)],
        clamp=float_clamp_of(step.params),
    )
    parts.append(one_call("om_scale_accumulators", scaling, step_sizes, y))
    return in_sequence(parts, (steps, step_sizes) if step_sizes else (), target)


def _as_bytes(step: Step[FloatLayerParams], matrix: ScaledMatrix) -> tuple[Array, Array] | None:
    """The weights as int8 [output channels, depth], and what to add to each channel's, if anything."""
    rows = matrix.columns.T
    offsets = _offsets_to_fit(rows, 8)
    quantized = (rows - offsets[:, None]).astype(INT8)
    rounds = matrix.rounding != InputRounding.NONE
    if rounds and (step.kernel is not transpose_conv_hybrid or rows.shape[1] > MOST_PRODUCTS):
        return None
    if not np.array_equal(quantized + offsets[:, None], rows):
        return None
    if offsets.any():
        return None if rounds or step.kernel is transpose_conv_hybrid else (quantized, offsets.astype(INT16))
    return quantized, np.zeros(0, INT16)


def _offsets_to_fit(rows: Array, bits: int) -> Array:
    """The least to take from each row's weights so that they fit a signed type of that width."""
    end = 1 << bits - 1
    return np.asarray(np.maximum(rows.max(axis=1) - end + 1, 0) + np.minimum(rows.min(axis=1) + end, 0))


def _byte_products(
    step: Step[FloatLayerParams], steps: Tensor, rows: Array, offsets: Array, target: Target
) -> Lowered:
    """The plain sums of the products. Their kernels read the weights' offsets in place of a bias."""
    window, kind, y = window_of(step), f"{SUFFIXES[steps.dtype]}_by_s8", step.outputs[0]
    if step.kernel is transpose_conv_hybrid:
        return one_call(f"om_scatter_{kind}", ScatterParams(window=window, weights=rows), steps, y)
    layer = Layer(
        x=steps,
        y=y,
        window=window,
        weights=rows.reshape(len(rows), window.taps, -1),
        weight_bits=weight_bits(step.operands[1]),
        bias=np.zeros(len(rows), FLOAT32),
    )
    return (None if offsets.size else _nibble_products(layer, target)) or layer_call(
        kind, layer, offsets, target
    )


def _nibble_products(layer: Layer, target: Target) -> Lowered | None:
    """It is about as fast as the portable kernel for bytes, but far slower than a core's own."""
    is_worth = (
        layer.weights.size >= _LEAST_PACKED_WEIGHTS and "om_dense_f32_by_s8" not in target.core.overrides
    )
    if layer.is_depthwise or not (is_worth or target.compactness) or not target.has("om_dense_f32_by_s4"):
        return None
    rows = layer.weights.reshape(layer.channels, -1).astype(INT16)
    if np.ptp(rows, axis=1).max() > 15:
        return None
    offsets = _offsets_to_fit(rows, 4)
    nibbles = np.pad(rows - offsets[:, None], [(0, 0), (0, rows.shape[1] % 2)])
    lowered = layer_call("f32_by_s4", layer, offsets[: len(rows) * bool(offsets.any())].astype(INT16), target)
    (call,) = all_calls(lowered)
    assert isinstance(call.params, LayerParams)
    params = replace(call.params, weights=(nibbles[:, 0::2] << 4 | nibbles[:, 1::2] & 15).astype(INT8))
    return replace(lowered, calls=(replace(call, params=params),))


def _float_step(
    step: Step[FloatLayerParams], x: Tensor, rows: Array, bias: Tensor | None
) -> Step[FloatLayerParams]:
    """The same layer with float weights, [output channels, depth]."""
    weights = step.inputs[1]
    assert weights is not None
    filters = np.reshape(rows.T if step.kernel is depthwise_hybrid else rows, weights.shape)
    return replace(step, kernel=FLOAT_KERNELS[step.kernel], inputs=(x, constant(filters), bias))


def _unclamped(params: FloatLayerParams) -> FloatLayerParams:
    if isinstance(params, FullyConnectedParams):
        return replace(params, float_activation_min=-np.inf, float_activation_max=np.inf)
    return replace(params, activation_min=-np.inf, activation_max=np.inf)
