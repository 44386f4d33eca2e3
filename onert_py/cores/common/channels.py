"""Each channel's weights and requantization, for the cores of packed_layers.py."""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, UINT8, Array
from onert_py.base.fixedpoint import INT32_MAX, INT32_MIN, reduce_multiplier
from onert_py.cores.common.packed_layers import FlooredClamp, OutputStage, words
from onert_py.cores.common.requantization import folded_requantization
from onert_py.kernels.layer import Layer, sum_bounds
from onert_py.kernels.target import Declined

TYPE_SUFFIXES = {INT8: "s8", UINT8: "u8", INT16: "s16"}
FEW_CHANNELS = "it has so few channels that the core's tiles would waste flash"
UNFOLDED = "some channel's sums or factor are too large for the core's requantization"


class Channels(NamedTuple):
    filters: Array
    """[channel, depth]. Those of a uint8 layer are less their zero point, and all others fit int8."""
    biases: Array
    multipliers: Array
    offsets: Array
    shifts: Array
    is_folded: bool
    """If so, as in requantization.py, except that biases are not yet doubled. If not, offsets are 0."""
    output: OutputStage


def unfolded_channels(layer: Layer, quantized_zero: int | None = None) -> Channels | None:
    """For 32-bit accumulators and TFLM's rounding. None for a float layer."""
    requantization, x, y = layer.requantization, layer.x.dtype, layer.y.dtype
    if x not in TYPE_SUFFIXES:
        return None
    if y != x and (x, y) != (INT8, INT16):
        raise Declined(f"its input is {x} and its output {y}")
    if x != UINT8 and layer.weights.dtype != INT8:
        raise Declined("its weights, less their zero points, do not fit int8")
    multipliers = requantization.multipliers.astype(INT64)
    # A factor too small to hold has a multiplier of 0, and any shift suits it.
    shifts = np.where(multipliers == 0, -1, requantization.shifts).astype(INT8)
    if requantization.wide_accumulator:
        if shifts.max() >= 0 or np.abs(sum_bounds(layer)).max() > INT32_MAX:
            raise Declined("its accumulators need more than 32 bits")
        multipliers = (
            multipliers if requantization.precise_multiplier else reduce_multiplier(multipliers) << 16
        )
    clamp = FlooredClamp(requantization.clamp.min, requantization.clamp.max)
    output = OutputStage(clamp, requantization.output_offset, requantization.wide_accumulator)
    filters, biases = layer.weights.reshape(layer.channels, -1), layer.folded_bias(quantized_zero)
    return Channels(filters, biases, multipliers, np.zeros_like(biases), shifts, False, output)


def scalar_channels(layer: Layer, quantized_zero: int | None = None) -> Channels | None:
    """Folds the constants if possible, which halves requantization's cost on a scalar core."""
    unfolded = unfolded_channels(layer, quantized_zero)
    if unfolded is None or (folded := folded_requantization(layer, quantized_zero, spare_bits=1)) is None:
        return unfolded
    doubled, multipliers, offsets, shifts = folded.table.astype(INT64).T
    lift = 128 if layer.y.dtype == UINT8 else 0
    offsets = offsets + (lift << shifts)
    # The product that an offset joins is below 2**30.
    if np.abs(offsets).max() >= (1 << 30) - (1 << 15):
        return unfolded
    # The greatest output of a negative sum. A pruned channel's counts from its step, at any value.
    of_negatives = (((1 << 31) - 2 * multipliers >> 32) - 1 + offsets) >> shifts
    floor = 0 if (of_negatives <= folded.clamp.min + lift)[folded.is_live].all() else INT32_MIN
    output = OutputStage(FlooredClamp(folded.clamp.min + lift, folded.clamp.max + lift, floor))
    filters = unfolded.filters * folded.is_live[:, None]
    return Channels(filters, doubled // 2, multipliers, offsets, shifts.astype(INT8), True, output)


def has_plain_offsets(layer: Layer, channels: Channels) -> bool:
    """Whether an int8 layer's folded offsets need no flash, as each follows from its channel's shift."""
    if not (channels.is_folded and layer.x.dtype == layer.y.dtype == INT8 and channels.shifts.min() > 0):
        return False
    rounding = 2 * layer.requantization.output_offset + 1
    return bool((channels.offsets == rounding << channels.shifts.astype(INT64) - 1).all())


def unsigned_weights(filters: Array) -> tuple[Array, Array]:
    """Weights as uint8, and the uint8 zero point of each channel's."""
    zero_points = -filters.min(axis=1, initial=0).astype(INT16)
    return (filters + zero_points[:, None]).astype(UINT8), zero_points.astype(UINT8)


def byte_weights(layer: Layer, channels: Channels) -> tuple[Array, list[Array]]:
    """A dense layer's weights as bytes of the input's own signedness. Unsigned ones come with zero points."""
    if layer.x.dtype != UINT8:
        return channels.filters.astype(UINT8), []
    weights, zero_points = unsigned_weights(channels.filters)
    return weights, [zero_points]


def lane_weights(layer: Layer, channels: Channels) -> Array:
    """A depthwise layer's, [channel, tap]."""
    return channels.filters.astype(INT16 if layer.x.dtype == UINT8 else INT8)


def folded_table(channels: Channels) -> Array:
    """Four words for each channel, as in requantization.py."""
    return words(np.stack([2 * channels.biases, channels.multipliers, channels.offsets, channels.shifts], 1))
