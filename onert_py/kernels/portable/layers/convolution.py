"""Convolutions and dense layers in portable C."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.c_fields import F32, I32, AnyArray, Bool, I8Array, I32Array
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import LAYER_KERNELS, Layer, LayerWindow, describe_layer
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.weighted_sums import SumParams

# The int8 kernels sum products of up to 2**14 in a signed 32-bit integer.
_MOST_INT8_PRODUCTS = (1 << 17) - 1


@dataclass(frozen=True, kw_only=True)
class LayerParams:
    window: LayerWindow
    rows: I32
    """The output's pixels, over the whole batch."""
    gathered_rows: I32
    """How many im2col rows are copied to scratch at a time. 0 if the input is read where it is."""
    groups: I32
    group_depth: I32
    group_channels: I32
    depth: I32
    """The values in one group's im2col row."""
    input_size: I32
    output_size: I32
    """The bytes of one value."""
    input_is_unsigned: Bool
    weights: AnyArray
    bias: AnyArray
    activation_min: F32 = 0.0
    activation_max: F32 = 0.0
    multipliers: I32Array = field(default_factory=lambda: np.zeros(0, INT32))
    shifts: I8Array = field(default_factory=lambda: np.zeros(0, INT8))
    wide_accumulator: Bool = False
    precise_multiplier: Bool = False
    input_zero_point: I32 = 0
    output_offset: I32 = 0
    lowest_step: I32 = 0
    highest_step: I32 = 0
    """The activation's range, less the output offset."""


@lowers(*LAYER_KERNELS)
def lower_layer(step: Step, target: Target) -> Lowered | None:
    if (layer := describe_layer(step)) is None:
        return None
    encoded = (_float_fields if layer.x.dtype == FLOAT32 else _integer_fields)(layer)
    return encoded and layer_call(layer, encoded, target)


def layer_call(layer: Layer, encoded: "_Encoded", target: Target) -> Lowered:
    x, y, is_depthwise = layer.x, layer.y, layer.is_depthwise
    kind, filters, fields = encoded
    groups, group_depth = (1, layer.channels) if is_depthwise else (layer.groups, layer.group_depth)
    # Only the int8 dense kernel gains from a second row: it then loads each weight half as often.
    gathered_rows = min(layer.pixels, 2 if kind == "s8" and not is_depthwise else 1)
    scratch_bytes = gathered_rows * layer.taps * groups * group_depth * x.dtype.itemsize
    overlap_pays = target.is_device and min(x.nbytes, y.nbytes) > 2 * scratch_bytes
    if replace(layer, groups=groups).im2col_is_the_input and not overlap_pays:
        gathered_rows = scratch_bytes = 0
    filters = filters.reshape(layer.channels, -1)
    params = LayerParams(
        window=layer.window,
        rows=layer.pixels,
        gathered_rows=gathered_rows,
        groups=groups,
        group_depth=group_depth,
        group_channels=layer.channels // groups,
        depth=layer.taps * group_depth,
        input_size=x.dtype.itemsize,
        output_size=y.dtype.itemsize,
        input_is_unsigned=x.dtype == UINT8,
        weights=filters.T if is_depthwise or kind == "f32" else filters,
        **fields,
    )
    kernel = f"om_{'depthwise' if is_depthwise else 'dense'}_{kind}"
    lowered = one_call(kernel, params, x, y, scratch_bytes=scratch_bytes)
    return (
        replace(lowered, overlap_offset=layer.overlap_offset(gathered_rows))
        if target.is_device and gathered_rows
        else lowered
    )


_Encoded = tuple[str, Array, dict[str, Any]]
"""The suffix of the kernel's name, the filters as it reads them, and the params of its number format."""


def _float_fields(layer: Layer) -> _Encoded:
    low, high = layer.float_range
    return "f32", layer.filters, {"bias": layer.bias, "activation_min": low, "activation_max": high}


def _integer_fields(layer: Layer) -> _Encoded | None:
    params: SumParams = layer.params
    filters, x = layer.filters, layer.x
    if params.saturates:
        dtype = next(each for each in (INT8, INT16, INT32) if np.array_equal(filters, filters.astype(each)))
        kind, filters = f"saturating_s{8 * dtype.itemsize}", filters.astype(dtype)
    elif filters.dtype == INT8 and x.dtype == INT16:
        kind = "s16"
    elif filters.dtype == x.dtype == INT8 and filters[0].size <= _MOST_INT8_PRODUCTS:
        kind = "s8" if layer.y.dtype == INT8 else "s8_to_s16"
    elif np.array_equal(filters, filters.astype(INT16)):
        kind, filters = "mixed", filters.astype(INT16)
    elif x.dtype == layer.y.dtype == INT16:
        kind, filters = "wide", filters.astype(INT32)
    else:
        return None
    bias = layer.folded_bias().astype(INT64 if params.wide_accumulator or params.saturates else INT32)
    return kind, filters, {"bias": bias, **requantization_fields(params)}


def requantization_fields(params: SumParams) -> dict[str, Any]:
    return {
        "multipliers": params.per_channel_output_multiplier,
        "shifts": params.per_channel_output_shift.astype(INT8),
        "wide_accumulator": params.wide_accumulator,
        "precise_multiplier": params.precise_multiplier,
        "input_zero_point": -params.input_offset,
        "output_offset": params.output_offset,
        "lowest_step": params.quantized_activation_min - params.output_offset,
        "highest_step": params.quantized_activation_max - params.output_offset,
    }
