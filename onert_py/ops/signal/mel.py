"""TensorFlow's float audio features, AudioSpectrogram and Mfcc, each decomposed into ordinary operators."""

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT32, Array
from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.ops.copies import Copies, Pairs
from onert_py.ops.decompositions import Decomposer
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.number_formats import COMPLEX, FLOATS
from onert_py.ops.registry import operator

_LEAST_ENERGY = 1e-12


@operator("AudioSpectrogram", (FLOAT32,), is_custom=True)
def configure_spectrogram(node: NodeView) -> Step:
    """From [samples, channels] to [channels, frames, bins], through a periodic Hann window."""
    x, size, hop = (
        node.input(0, rank=2),
        node.integer_option("window_size", 2),
        node.integer_option("stride", 1),
    )
    (samples, channels), length = x.shape, 1 << (size - 1).bit_length()
    count = max((samples - size) // hop + 1, 0)
    y = node.output(0, (channels, count, length // 2 + 1), FLOAT32)
    node.context.limits.check("tensor_elements", 2 * y.extent, "the number of elements in its spectra")
    graph = Decomposer(node)
    frames = graph.append(Step(cut_frames, hop, (x,), (invented(FLOAT32, (channels, count, 1, size)),)))
    hann = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(size) / size)
    windowed = graph.add("MUL", *frames, hann.astype(FLOAT32))
    spectra = graph.add("RFFT2D", windowed, np.array([1, length]), like=COMPLEX)
    result = graph.add("COMPLEX_ABS", spectra, like=FLOATS)
    if node.options.custom("magnitude_squared"):
        result = graph.add("SQUARE", result)
    return graph.finish([graph.add("RESHAPE", result, np.array(y.shape))])


@Copies
def cut_frames(hop: int, x: Array, out: Array) -> Pairs:
    x = np.ascontiguousarray(x)
    sample, channel = x.strides
    yield out, np.ndarray(out.shape, x.dtype, x, strides=(channel, hop * sample, 0, sample))


@operator("Mfcc", (FLOAT32,), inputs=2, is_custom=True)
def configure_mfcc(node: NodeView) -> Step:
    """From squared magnitudes to cepstral coefficients. LiteRT reads the limits as whole hertz."""
    power, rate = node.input(0, rank=3), node.constant(1, INT32)
    require(rate.size == 1 and rate.item() > 0, "its sample rate must be one positive number")
    require(power.shape[2] >= 2, f"its input, {power}, has too few bins")
    lowest = node.integer_option("lower_frequency_limit", 0)
    highest = node.integer_option("upper_frequency_limit", lowest + 1)
    bands = node.integer_option("filterbank_channel_count", 1)
    kept = node.integer_option("dct_coefficient_count", 1, bands)
    node.context.limits.check("tensor_elements", bands * max(power.shape[2], kept), "the size of its filters")
    filters = mel_filters(power.shape[2], rate.item(), bands, lowest, highest)
    cosines = np.sqrt(2 / bands) * np.cos(np.outer(np.arange(kept), np.arange(bands) + 0.5) * np.pi / bands)
    graph = Decomposer(node)
    result = graph.add("SQRT", power)
    result = graph.add("FULLY_CONNECTED", result, filters.astype(FLOAT32), keep_num_dims=1)
    result = graph.add("MAXIMUM", result, np.array(_LEAST_ENERGY, FLOAT32))
    result = graph.add("LOG", result)
    weights = cosines.astype(FLOAT32)
    return graph.finish([graph.add("FULLY_CONNECTED", result, weights, keep_num_dims=1)])


def mel_filters(bins: int, rate: int, bands: int, lowest: float, highest: float) -> Array:
    """[bands, bins]: triangles of even width in mels. The bin nearest to `lowest` is left out."""

    def mels(hertz: float | Array) -> Array:
        return np.asarray(1127 * np.log1p(hertz / 700), FLOAT64)

    hertz_per_bin, places = rate / 2 / (bins - 1), np.arange(bins)
    edges = (mels(places * hertz_per_bin) - mels(lowest)) / (mels(highest) - mels(lowest)) * (bands + 1)
    triangles = np.maximum(1 - np.abs(edges - np.arange(1, bands + 1)[:, None]), 0)
    is_used = (places >= int(1.5 + lowest / hertz_per_bin)) & (places <= int(highest / hertz_per_bin))
    return np.asarray(triangles * is_used)
