"""TFLM's audio front end after the spectrum: filter bank, square root, noise removal, gain and logarithm.

Its unsigned 32-bit arithmetic wraps, here as there.
"""

import numpy as np

from onert_py.base.arrays import FLOAT64, INT16, INT32, INT64, UINT32, UINT64, Array
from onert_py.base.c_fields import I32, Bool, I16Array, I32Array
from onert_py.base.fixedpoint import bit_length, wrap_int32
from onert_py.base.records import record
from onert_py.graph.step import Step, elementwise
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator

_LOW_32 = 0xFFFF_FFFF


@record(eq=True, kw_only=True)
class FilterBankParams:
    """A sparse matrix: channel c sums the terms from `bounds[c]` up to `bounds[c + 1]`."""

    bounds: I32Array
    bins: I32Array
    weights: I16Array


@operator("SignalFilterBank", (UINT32,), inputs=6, is_custom=True)
def configure_filter_bank(node: NodeView) -> Step:
    x, channels = node.input(0, rank=1), node.integer_option("num_channels", 0)
    rising, falling, *tables = (node.constant(position, INT16, rank=1) for position in range(1, 6))
    require(min(map(len, tables)) > channels, f"its tables are too short for {channels} channels")
    first_bins, first_weights, widths = (table[: channels + 1].astype(INT64) for table in tables)
    widths = np.maximum(widths, 0)
    node.context.limits.check("scratch_bytes", 128 * int(widths.sum()), "the size of its filters in bytes")
    band = np.repeat(np.arange(channels + 1), widths)
    within = np.arange(len(band)) - (np.cumsum(widths) - widths)[band]
    taps = first_weights[band] + within
    require(((taps >= 0) & (taps < min(len(rising), len(falling)))).all(), "a band lies outside its weights")
    # A band's weights go to the channel below it, and its "unweights" to the one above.
    channel = np.concatenate([band - 1, band])
    bins, weights = np.tile(first_bins[band] + within, 2), np.concatenate([rising[taps], falling[taps]])
    # Bands are padded with zero weights, which may reach past the spectrum.
    (terms,) = np.nonzero((weights != 0) & (channel >= 0) & (channel < channels))
    terms = terms[np.lexsort((bins[terms], channel[terms]))]
    require(((bins[terms] >= 0) & (bins[terms] < x.size)).all(), f"a band lies outside its input, {x}")
    params = FilterBankParams(
        bounds=np.searchsorted(channel[terms], np.arange(channels + 1)).astype(INT32),
        bins=bins[terms].astype(INT32),
        weights=weights[terms],
    )
    return Step(filter_bank, params, (x,), (node.output(0, (channels,), UINT64),), macs=len(terms))


def filter_bank(params: FilterBankParams, x: Array, out: Array) -> None:
    running = np.zeros(len(params.bins) + 1, INT64)
    np.cumsum(x[params.bins].astype(INT64) * params.weights, out=running[1:])
    out[...] = np.diff(running[params.bounds])


@operator("SignalFilterBankSquareRoot", (UINT64,), inputs=2, is_custom=True)
def configure_square_root(node: NodeView) -> Step:
    x, scale_bits = node.input(0, rank=1), node.input(1, INT32, rank=0)
    return Step(square_root, None, (x, scale_bits), (node.output(0, x.shape, UINT32),))


def square_root(params: None, x: Array, scale_bits: Array, out: Array) -> None:
    root = np.minimum(np.sqrt(x.astype(FLOAT64)), _LOW_32).astype(UINT64)
    root -= root * root > x  # The double may have rounded up to a square.
    nearest = root + (x - root * root > root)
    largest = np.where(x > _LOW_32, _LOW_32, 0xFFFF)
    out[...] = np.minimum(nearest.astype(INT64), largest) >> (int(scale_bits) % 32)


@record(eq=True, kw_only=True)
class SpectralSubtractionParams:
    smoothing: I32
    one_minus_smoothing: I32
    alternate_smoothing: I32
    """For odd channels."""
    alternate_one_minus_smoothing: I32
    min_signal_remaining: I32
    smoothing_bits: I32
    spectral_subtraction_bits: I32
    clamping: Bool


@operator("SignalFilterBankSpectralSubtraction", (UINT32,), outputs=2, is_custom=True)
def configure_spectral_subtraction(node: NodeView) -> Step:
    x, channels = node.input(0, rank=1), node.integer_option("num_channels", 0)
    require(x.size == channels, f"its input, {x}, does not have {channels} channels")
    params = SpectralSubtractionParams(
        smoothing=node.integer_option("smoothing", 0),
        one_minus_smoothing=node.integer_option("one_minus_smoothing", 0),
        alternate_smoothing=node.integer_option("alternate_smoothing", 0),
        alternate_one_minus_smoothing=node.integer_option("alternate_one_minus_smoothing", 0),
        min_signal_remaining=node.integer_option("min_signal_remaining", 0),
        smoothing_bits=node.integer_option("smoothing_bits", 0, 31),
        spectral_subtraction_bits=node.integer_option("spectral_subtraction_bits", 0, 63),
        clamping=bool(node.options.custom("clamping")),
    )
    noise = node.private_state("noise estimate", x.shape, UINT32)
    outputs = (node.output(0, x.shape, UINT32), node.output(1, x.shape, UINT32))
    return Step(spectral_subtraction, params, (x, noise), outputs)


def spectral_subtraction(
    params: SpectralSubtractionParams, x: Array, noise: Array, out: Array, noise_out: Array
) -> None:
    parity = np.arange(x.size) % 2
    new_share = np.array([params.smoothing, params.alternate_smoothing], UINT64)[parity]
    old_share = np.array([params.one_minus_smoothing, params.alternate_one_minus_smoothing], UINT64)[parity]
    signal = x << params.smoothing_bits
    noise[...] = (signal * new_share + noise * old_share) >> params.spectral_subtraction_bits
    removed = np.minimum(noise, signal)
    if params.clamping:
        noise[...] = removed
    floor = x.astype(UINT64) * params.min_signal_remaining >> params.spectral_subtraction_bits
    out[...] = np.maximum((signal - removed) >> params.smoothing_bits, floor.astype(UINT32))
    noise_out[...] = noise


@record(eq=True, kw_only=True)
class PcanParams:
    snr_shift: I32


# The gain table holds three values, then a parabola in every fourth place for each bit length up to 32.
_GAIN_TABLE_SIZE = 125


@operator("SignalPCAN", (UINT32,), inputs=3, is_custom=True)
def configure_pcan(node: NodeView) -> Step:
    x, noise, gains = node.input(0, rank=1), node.input(1, UINT32, rank=1), node.input(2, INT16, rank=1)
    require(noise.shape == x.shape, f"its noise estimate, {noise}, does not match its input, {x}")
    require(gains.size >= _GAIN_TABLE_SIZE, f"its gain table, {gains}, needs {_GAIN_TABLE_SIZE} values")
    params = PcanParams(snr_shift=node.integer_option("snr_shift", 0, 63))
    return Step(pcan, params, (x, noise, gains), (node.output(0, x.shape, UINT32),))


def pcan(params: PcanParams, x: Array, noise: Array, gains: Array, out: Array) -> None:
    gain = _gain(noise.astype(INT64), gains.astype(INT64)).astype(INT16).astype(UINT32)
    # The ratio has 12 fraction bits and the result 6. Below 2 it is squared, to push noise further down.
    snr = (x.astype(UINT64) * gain >> params.snr_shift).astype(UINT32)
    out[...] = np.where(snr < 2 << 12, snr * snr >> 20, (snr >> 6) - (1 << 6))


def _gain(noise: Array, gains: Array) -> Array:
    bits = np.maximum(bit_length(noise), 2)
    constant, linear, quadratic = (gains[4 * bits - 6 + term] for term in range(3))
    fraction = (noise << 11 >> bits) & 0x3FF
    curve = wrap_int32(((quadratic * fraction >> 5) + (linear << 5)) * fraction + (1 << 14)) >> 15
    return np.where(noise <= 2, gains[np.minimum(noise, 2)], constant + curve)


@record(eq=True, kw_only=True)
class FilterBankLogParams:
    input_correction_bits: I32
    output_scale: I32
    corrections: I16Array
    """log2(1 + f) - f in Q16, at each 128th of f."""


_LN_2 = round(np.log(2) * 2**16)


@operator("SignalFilterBankLog", (UINT32,), is_custom=True)
def configure_log(node: NodeView) -> Step:
    x, fractions = node.input(0, rank=1), np.arange(129) / 128
    params = FilterBankLogParams(
        input_correction_bits=node.integer_option("input_correction_bits", 0, 31),
        output_scale=node.integer_option("output_scale", 0),
        corrections=np.rint((np.log2(1 + fractions) - fractions) * 2**16).astype(INT16),
    )
    return elementwise(filter_bank_log, params, (x,), node.output(0, x.shape, INT16))


def filter_bank_log(params: FilterBankLogParams, x: Array, out: Array) -> None:
    scaled = np.maximum(x << params.input_correction_bits, 1).astype(INT64)
    whole = bit_length(scaled) - 1
    fraction = (scaled << 16 >> whole) & 0xFFFF
    segment, within = np.divmod(fraction, 1 << 9)
    below, above = params.corrections[segment], params.corrections[segment + 1]
    log2 = (whole << 16) + fraction + below + ((above - below) * within >> 16)
    natural = (log2 * _LN_2 + (1 << 15)) >> 16
    out[...] = np.minimum(((natural * params.output_scale + (1 << 15)) & _LOW_32) >> 16, np.iinfo(INT16).max)
