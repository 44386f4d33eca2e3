"""Convolutions and dense layers whose weights or bias are computed, as in attention.

Nothing can be packed ahead of time, so the kernel reads both where they lie.
"""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, INT64, UINT8
from onert_py.base.c_fields import I32, Bool, I32Array
from onert_py.base.records import record
from onert_py.kernel_data import FloatConv2D, FullyConnectedParams
from onert_py.kernels.form import Call, Lowered, Scratch
from onert_py.kernels.layer import (
    DEPTHWISE_KERNELS,
    LAYER_KERNELS,
    LayerStep,
    Requantization,
    float_clamp_of,
    requantization_of,
    window_of,
)
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.portable.layers.convolution import LayerParams
from onert_py.kernels.target import Target
from onert_py.ops.fused_activation import FloatClamp

# The kernel is a plain loop, so the host leaves larger layers to NumPy's matrix product.
_MOST_HOST_MACS = 1 << 16


@record(eq=True, kw_only=True)
class ComputedLayerParams:
    layer: LayerParams
    """It has no weights. Its bias is the constant one, or else zeros."""
    terms: I32
    """The products in one sum."""
    depth_multiplier: I32
    """0 unless the layer is depthwise."""
    weight_size: I32
    bias_size: I32
    """The bytes of one value. 0 if the bias is not computed."""
    weights_are_unsigned: Bool
    weight_offsets: I32Array
    """For each channel."""


@lowers(*LAYER_KERNELS)
def lower_computed_layer(step: LayerStep, target: Target) -> Lowered | None:
    (x, weights, bias), (y,), params = step.inputs, step.outputs, step.params
    assert x is not None and weights is not None
    computed_bias = bias if bias is not None and bias.data is None else None
    is_dense, is_depthwise = isinstance(params, FullyConnectedParams), step.kernel in DEPTHWISE_KERNELS
    channels = weights.shape[3 if is_depthwise else 0]
    terms = weights.size // channels
    if weights.data is not None and computed_bias is None:
        return None
    if not target.is_device and y.size * terms > _MOST_HOST_MACS:
        return None
    window, group_depth = window_of(step), x.shape[3] if is_depthwise else weights.shape[-1]
    groups = 1 if is_dense else x.shape[3] // group_depth
    constant_bias = np.zeros(channels) if bias is None or bias.data is None else bias.data.ravel()
    if x.dtype == FLOAT32:
        kernel, bias_type, offsets = "om_computed_layer_f32", FLOAT32, np.zeros(0, INT32)
        input_zero_point, requantization, float_clamp = 0, Requantization(), float_clamp_of(params)
    else:
        assert not isinstance(params, FloatConv2D)
        kernel, bias_type, offsets = "om_computed_layer", INT64, params.per_channel_weights_offset
        input_zero_point, requantization = -params.input_offset, requantization_of(params)
        float_clamp = FloatClamp()
    layer = LayerParams(
        window=window,
        rows=window.pixels,
        gathered_rows=0 if is_dense else 1,
        groups=groups,
        group_depth=group_depth,
        group_channels=channels // groups,
        depth=window.taps * group_depth,
        input_size=x.dtype.itemsize,
        output_size=y.dtype.itemsize,
        input_is_unsigned=x.dtype == UINT8,
        weights=np.zeros(0, weights.dtype),
        bias=constant_bias.astype(bias_type),
        input_zero_point=input_zero_point,
        requantization=requantization,
        float_clamp=float_clamp,
    )
    call_params = ComputedLayerParams(
        layer=layer,
        terms=terms,
        depth_multiplier=channels // group_depth if is_depthwise else 0,
        weight_size=weights.dtype.itemsize,
        bias_size=0 if computed_bias is None else computed_bias.dtype.itemsize,
        weights_are_unsigned=weights.dtype == UINT8,
        weight_offsets=offsets,
    )
    patches = None if is_dense else Scratch()
    scratch_bytes = layer.gathered_rows * groups * layer.depth * x.dtype.itemsize
    return Lowered((Call(kernel, call_params, (x, y, patches, weights, computed_bias)),), scratch_bytes)
