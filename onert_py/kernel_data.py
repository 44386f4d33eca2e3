"""The param structs, named and ordered as in onert-micro's OMKernelData.h and filled once at load.

Input and weight offsets are negated zero points; an output offset is the zero point itself. A positive
shift is a left shift. Fields that onert-micro lacks come last, and index lists take any rank.
"""

from dataclasses import field
from enum import IntEnum

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, INT32, Array
from onert_py.base.c_fields import F32, I32, I64, AnyArray, Bool, F32Array, I16Array, I32Array, Ints
from onert_py.base.records import record


def _no_integers() -> Array:
    return np.zeros(0, INT32)


def _no_shorts() -> Array:
    return np.zeros(0, INT16)


def _no_floats() -> Array:
    return np.zeros(0, FLOAT32)


class BroadcastableOpCategory(IntEnum):
    NONE = 0
    NON_BROADCAST = 1
    FIRST_INPUT_BROADCASTS_FAST = 2
    SECOND_INPUT_BROADCASTS_FAST = 3
    GENERIC_BROADCAST = 4
    SCALAR_FIRST_BROADCAST = 5
    SCALAR_SECOND_BROADCAST = 6


@record(kw_only=True)
class ConcatenationParams:
    num_inputs: I32
    axis: I32


@record(kw_only=True)
class CumSumParams:
    exclusive: Bool
    reverse: Bool
    axis: I32


@record(kw_only=True)
class SoftmaxParams:
    beta: F32
    input_multiplier: I32 = 0
    input_left_shift: I32 = 0
    diff_min: I32 = 0
    num_rows: I32
    row_size: I32
    input_zp: I32 = 0
    output_zp: I32 = 0
    input_scale: F32 = 0.0
    output_scale: F32 = 0.0
    exp_table: I32Array = field(default_factory=_no_integers)
    """For 8-bit inputs: exp(-d) in Q0.31, for each distance d of a value below its row's maximum."""
    exp_lut: I16Array = field(default_factory=_no_shorts)
    one_over_one_plus_x_lut: I16Array = field(default_factory=_no_shorts)
    """For 16-bit inputs: two tables to interpolate in."""


@record(kw_only=True)
class LogSoftmaxParams:
    num_rows: I32
    row_size: I32


@record(kw_only=True)
class L2NormalizationParams:
    num_rows: I32
    row_size: I32
    epsilon: F32 = 1e-6
    input_offset: I32 = 0
    output_offset: I32 = 0


@record(kw_only=True)
class Pool2DParams:
    stride_w: I32
    stride_h: I32
    dilation_width_factor: I32 = 1
    dilation_height_factor: I32 = 1
    filter_h: I32
    filter_w: I32
    pad_h: I32
    pad_w: I32
    activation_min: F32 = 0.0
    activation_max: F32 = 0.0
    quantized_activation_min: I32 = 0
    quantized_activation_max: I32 = 0


@record(kw_only=True)
class StridedSliceParams:
    start_indices_count: I32
    start_indices: Ints
    stop_indices_count: I32
    stop_indices: Ints
    strides_count: I32
    strides: Ints
    begin_mask: I32
    ellipsis_mask: I32
    end_mask: I32
    new_axis_mask: I32
    shrink_axis_mask: I32
    offset: Bool = False
    """Each stop index counts from its start index."""


@record(kw_only=True)
class TransposeParams:
    perm_count: I32
    perm: Ints


@record(kw_only=True)
class ArithmeticQuantParams:
    input1_offset: I32
    input2_offset: I32
    left_shift: I32 = 0
    input1_multiplier: I32 = 0
    input2_multiplier: I32 = 0
    input1_shift: I32 = 0
    input2_shift: I32 = 0
    output_multiplier: I32
    output_shift: I32
    output_offset: I32
    quantized_activation_max: I32
    quantized_activation_min: I32


@record(kw_only=True)
class BinaryArithmeticBroadcastParams:
    float_activation_min: F32 = 0.0
    float_activation_max: F32 = 0.0
    int32_activation_min: I32 = 0
    int32_activation_max: I32 = 0
    int64_activation_min: I64 = 0
    int64_activation_max: I64 = 0
    broadcast_category: I32 = BroadcastableOpCategory.NONE


@record(kw_only=True)
class ConvQuant:
    pad_h: I32
    pad_w: I32
    stride_w: I32
    stride_h: I32
    stride_width: I32 = 0
    stride_height: I32 = 0
    """The same strides again."""
    dilation_width_factor: I32
    dilation_height_factor: I32
    input_offset: I32
    weights_offset: I32 = 0
    output_offset: I32
    output_multiplier: I32 = 0
    output_shift: I32 = 0
    """These two and `weights_offset` are the first channel's. Kernels read those of each channel."""
    quantized_activation_min: I32
    quantized_activation_max: I32
    depth_multiplier: I32
    per_channel_output_multiplier: I32Array
    per_channel_output_shift: I32Array
    per_channel_weights_offset: I32Array
    wide_accumulator: Bool
    """Accumulators are kept in 64 bits, and requantized by `fixedpoint.requantize_wide`."""
    filter_h: I32
    filter_w: I32
    precise_multiplier: Bool = False
    """For Circle's int16 weights, which TFLM lacks: it uses `fixedpoint.requantize_precisely`."""
    saturates: Bool = False
    """Some input would wrap TFLM's arithmetic round, so sums are exact and results saturate."""


@record(kw_only=True)
class SplitParams:
    output_data: AnyArray = field(default_factory=_no_integers)
    """Always empty: a kernel gets its outputs as operands, however many they are."""
    num_outputs: I32
    axis: I32


@record(kw_only=True)
class FloatConv2D:
    stride_w: I32
    stride_h: I32
    dilation_width_factor: I32
    dilation_height_factor: I32
    depth_multiplier: I32
    pad_h: I32
    pad_w: I32
    activation_min: F32
    activation_max: F32
    filter_h: I32
    filter_w: I32


@record(kw_only=True)
class FullyConnectedParams:
    float_activation_min: F32 = 0.0
    float_activation_max: F32 = 0.0
    input_offset: I32 = 0
    weights_offset: I32 = 0
    output_offset: I32 = 0
    output_multiplier: I32 = 0
    weights_scales: F32Array = field(default_factory=_no_floats)
    is_channel_wise_quant: Bool = False
    output_shift: I32 = 0
    quantized_activation_min: I32 = 0
    quantized_activation_max: I32 = 0
    per_channel_output_multiplier: I32Array = field(default_factory=_no_integers)
    per_channel_output_shift: I32Array = field(default_factory=_no_integers)
    per_channel_weights_offset: I32Array = field(default_factory=_no_integers)
    wide_accumulator: Bool = False
    precise_multiplier: Bool = False
    saturates: Bool = False


@record(kw_only=True)
class PadParams:
    left_padding_count: I32
    left_padding: Ints
    right_padding_count: I32
    right_padding: Ints


@record(kw_only=True)
class ComparisonParams:
    left_shift: I32
    input1_offset: I32
    input1_multiplier: I32
    input1_shift: I32
    input2_offset: I32
    input2_multiplier: I32
    input2_shift: I32
    is_broadcast: Bool = False


@record(kw_only=True)
class QuantizationParams:
    scale: F32
    zero_point: I32


@record(kw_only=True)
class SliceParams:
    begin_count: I32
    begin: Ints
    size_count: I32
    size: Ints


@record(kw_only=True)
class SVDFQuantParams:
    input_zero_point: I32
    output_zero_point: I32
    activation_state_zero_point: I32
    effective_scale_1_a: I32
    effective_scale_1_b: I32
    effective_scale_2_a: I32
    effective_scale_2_b: I32
    rank: I32
