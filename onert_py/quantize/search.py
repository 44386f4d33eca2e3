"""Tries each way to quantize a model, and keeps the one that does best on the held-out samples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from onert_py.compiler.loaded import LoadedModel
from onert_py.quantize.equalizing import equalized
from onert_py.quantize.loops import OpenModel
from onert_py.quantize.quantizer import Quantizer
from onert_py.quantize.ranges import calibrate
from onert_py.quantize.rounding import RoundedWeights
from onert_py.quantize.samples import Progress, Samples
from onert_py.quantize.schemes import Scheme
from onert_py.quantize.statistics import observe
from onert_py.quantize.tables import with_reciprocals

# By how much the smallest layers may grow an int4 file, in which each channel has a bias and two scales.
_WIDE_SHARE, _CHANNEL_BYTES = 0.04, 12
# For TFLM an int4 dense layer becomes a convolution between two reshapes, at every step of an unrolled loop.
_STEP_BYTES = 1000


class Candidate(NamedTuple):
    quantizer: Quantizer
    weights: list[RoundedWeights]


def quantizers(
    loaded: LoadedModel, scheme: Scheme, samples: Samples, progress: Progress
) -> Iterator[Quantizer]:
    """First with the model's own channels and every value that was seen. Then equalized, and clipped."""
    statistics = observe(loaded, samples, progress)
    if scheme.has_tables and (multiplying := with_reciprocals(loaded, statistics)) is not loaded:
        loaded, statistics = multiplying, observe(multiplying, samples, progress)
    plain = Quantizer(loaded, calibrate(loaded, statistics, scheme, may_clip=False), samples)
    yield plain
    # Equalizing trades the weights' precision for the activations'. Sixteen bits need no help.
    if plain.layers and scheme.activations.itemsize == 1:
        if even := equalized(loaded, statistics, strength=0.5 if scheme.weight_bits == 8 else 0):
            loaded, statistics = even, observe(even, samples, progress)
        yield Quantizer(loaded, calibrate(loaded, statistics, scheme, may_clip=True), samples)


def scheme_widths(quantizer: Quantizer, scheme: Scheme) -> list[int]:
    """Each layer's bits. In a depthwise or a tiny layer, four would save little and cost much."""
    layers = [uses[0] for uses in quantizer.layers]
    widths = [scheme.weight_bits if x.has_int4_kernel and not x.is_depthwise else 8 for x in layers]
    model = quantizer.loaded.model
    looped = {index for loop in OpenModel(model).loops for index in loop.within(model.subgraphs[0])}
    for number, uses in enumerate(quantizer.layers):
        is_recurrent = len(uses) > 1 or uses[0].view.y.index in looped
        if scheme.runtime != "export" and is_recurrent and uses[0].matrix.size / 2 < _STEP_BYTES * len(uses):
            widths[number] = 8
    sizes = (
        x.matrix.size * bits / 8 + x.channels * _CHANNEL_BYTES for x, bits in zip(layers, widths, strict=True)
    )
    allowance = _WIDE_SHARE * sum(sizes)
    for number in sorted(range(len(layers)), key=lambda number: layers[number].matrix.size):
        allowance -= layers[number].matrix.size * (8 - widths[number]) / 8
        widths[number] = 8 if allowance >= 0 else widths[number]
    return widths


def best_candidate(
    choices: Sequence[Quantizer],
    widths: Sequence[int],
    samples: Samples,
    held_out: Samples,
    progress: Progress,
) -> Candidate:
    total, candidates = len(choices) * len(widths), []
    for number, quantizer in enumerate(choices):
        weights = quantizer.nearest(widths)
        for layer, bits in enumerate(widths):
            (weights[layer],) = quantizer.fitted(layer, [bits], weights, samples)
            progress("Rounding the weights", number * len(widths) + layer + 1, total)
        candidates.append(Candidate(quantizer, weights))
    if len(candidates) == 1:
        return candidates[0]
    return min(
        candidates, key=lambda each: each.quantizer.noise_meter(held_out)(each.quantizer.model(each.weights))
    )


def layer_noises(candidate: Candidate, samples: Samples, progress: Progress, stage: str) -> list[float]:
    """The noise in the outputs when one layer alone is quantized, with its input and its output."""
    quantizer, noises = candidate.quantizer, list[float]()
    noise_of = quantizer.noise_meter(samples)
    for layer in range(len(quantizer.layers)):
        noises.append(noise_of(quantizer.model(candidate.weights, only=layer)))
        progress(stage, layer + 1, len(quantizer.layers))
    return noises
