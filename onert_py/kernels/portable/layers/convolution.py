"""Convolutions and dense layers in portable C."""

from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.c_fields import I32, U8, AnyArray
from onert_py.base.records import record
from onert_py.graph.windows import Window
from onert_py.kernels.form import Call, Lowered, all_calls
from onert_py.kernels.layer import LAYER_KERNELS, Layer, LayerStep, Requantization, describe_layer
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.layers.indexed_weights import in_indices, indexed_weights
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow, slice_channels
from onert_py.kernels.staging import staged
from onert_py.kernels.target import MOST_COMPACT, Target
from onert_py.ops.fused_activation import FloatClamp

# The int8 kernels sum products of up to 2**14 in a signed 32-bit integer.
_MOST_INT8_PRODUCTS = (1 << 17) - 1
_INT4_TILE = 8


@record(kw_only=True)
class LayerParams:
    """Every layer has one in flash, so its four smallest fields share a word."""

    gathered_rows: U8
    """How many im2col rows are copied to scratch at a time. 0 if the input is read where it is."""
    input_size: U8
    output_size: U8
    """The bytes of one value."""
    input_is_unsigned: U8
    rows: I32
    """The output's pixels, over the whole batch."""
    groups: I32
    group_depth: I32
    group_channels: I32
    depth: I32
    """The values in one group's im2col row."""
    weights: AnyArray
    bias: AnyArray
    input_zero_point: I32
    requantization: Requantization
    float_clamp: FloatClamp
    window: Window


@lowers(*LAYER_KERNELS)
def lower_layer(step: LayerStep, target: Target) -> Lowered | None:
    if (layer := describe_layer(step)) is None:
        return None
    return (
        _lower_indexed(layer, target)
        or lower_int4_row(layer, target)
        or keeps_weights_narrow(_lower_described)(layer, target)
    )


def _lower_indexed(layer: Layer, target: Target) -> Lowered | None:
    if target.compactness < MOST_COMPACT or not target.has("om_unpack_indexed"):
        return None
    if layer.x.dtype != FLOAT32:
        if (encoded := _integer_weights(layer)) is None:
            return None
        layer = replace(layer, weights=encoded[1])
    if indexed_weights(layer) is None:
        return None
    return staged(layer, target, _lower_described, slice_channels(layer, target), partial(in_indices, layer))


def lower_int4_row(layer: Layer, target: Target) -> Lowered | None:
    """One row reads each weight once, so it cannot afford to unpack them in a pass of their own."""
    is_int8 = layer.x.dtype == layer.weights.dtype == INT8 and layer.y.dtype in (INT8, INT16)
    is_one_row = layer.pixels == layer.groups == 1 and layer.channels >= _INT4_TILE // 2
    if not (target.is_device and is_int8 and is_one_row and layer.has_int4_weights):
        return None
    if layer.saturates or layer.requantization.wide_accumulator:
        return None
    if layer.weights[0].size > _MOST_INT8_PRODUCTS or not target.has("om_one_row_s4"):
        return None
    lowered = layer_call("s8", layer, layer.folded_bias().astype(INT32), target)
    (call,) = all_calls(lowered)
    assert isinstance(call.params, LayerParams)
    rows = np.pad(call.params.weights, [(0, -layer.channels % _INT4_TILE), (0, call.params.depth % 2)])
    pairs = (16 * rows[1::2] + rows[0::2] + 8).reshape(-1, 2, 2, rows.shape[1] // 2, 2)
    params = replace(call.params, weights=pairs.transpose(0, 3, 1, 4, 2))
    return replace(lowered, calls=(Call("om_one_row_s4", params, call.operands),))


def _lower_described(layer: Layer, target: Target) -> Lowered | None:
    if layer.x.dtype == FLOAT32:
        return layer_call("f32", layer, layer.bias, target)
    if (encoded := _integer_weights(layer)) is None:
        return None
    kind, weights = encoded
    is_wide = layer.requantization.wide_accumulator or layer.saturates
    bias = layer.folded_bias().astype(INT64 if is_wide else INT32)
    return layer_call(kind, replace(layer, weights=weights), bias, target)


def layer_call(kind: str, layer: Layer, bias: Array, target: Target) -> Lowered:
    """`kind` ends the kernel's name. The layer's weights and `bias` have the types that it reads."""
    x, y, is_depthwise = layer.x, layer.y, layer.is_depthwise
    groups, group_depth = (1, layer.channels) if is_depthwise else (layer.groups, layer.group_depth)
    # Only the int8 dense kernel gains from a second row: it then loads each weight half as often.
    gathered_rows = min(layer.pixels, 2 if kind == "s8" and not is_depthwise else 1)
    scratch_bytes = gathered_rows * layer.taps * groups * group_depth * x.dtype.itemsize
    overlap_pays = target.is_device and min(x.nbytes, y.nbytes) > 2 * scratch_bytes
    if groups == 1 and layer.window.patches_are_the_input and not overlap_pays:
        gathered_rows = scratch_bytes = 0
    weights = layer.weights.reshape(layer.channels, -1)
    params = LayerParams(
        rows=layer.pixels,
        gathered_rows=gathered_rows,
        groups=groups,
        group_depth=group_depth,
        group_channels=layer.channels // groups,
        depth=layer.taps * group_depth,
        input_size=x.dtype.itemsize,
        output_size=y.dtype.itemsize,
        input_is_unsigned=x.dtype == UINT8,
        weights=weights.T if is_depthwise or kind == "f32" else weights,
        bias=bias,
        input_zero_point=layer.input_zero_point,
        requantization=layer.requantization,
        float_clamp=layer.float_clamp,
        # A slice of a layer's channels is written at the pitch of all of them.
        window=replace(layer.window, output_c=y.size // layer.pixels),
    )
    kernel = f"om_{'depthwise' if is_depthwise else 'dense'}_{kind}"
    lowered = one_call(kernel, params, x, y, scratch_bytes=scratch_bytes)
    return (
        replace(lowered, overlap_offset=layer.overlap_offset(gathered_rows))
        if target.is_device and gathered_rows
        else lowered
    )


def _integer_weights(layer: Layer) -> tuple[str, Array] | None:
    """The kind of kernel that suits the layer, and the weights in the type that it reads."""
    weights, x, y = layer.weights, layer.x, layer.y
    if layer.saturates:
        dtype = next(each for each in (INT8, INT16, INT32) if np.array_equal(weights, weights.astype(each)))
        return f"saturating_s{8 * dtype.itemsize}", weights.astype(dtype)
    if weights.dtype == INT8 and x.dtype == INT16:
        return "s16", weights
    if weights.dtype == x.dtype == INT8 and weights[0].size <= _MOST_INT8_PRODUCTS:
        return "s8" if y.dtype == INT8 else "s8_to_s16", weights
    if np.array_equal(weights, weights.astype(INT16)):
        return "mixed", weights.astype(INT16)
    return ("wide", weights.astype(INT32)) if x.dtype == y.dtype == INT16 else None
