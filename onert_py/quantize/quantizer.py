"""Quantizes a prepared float model a layer at a time, and measures the result."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT32, Array, DType
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph.traits import FixedScale
from onert_py.interpreter import EntryPoint
from onert_py.ops.registry import operator_traits
from onert_py.quantize.building import IntegerModel, number_format
from onert_py.quantize.layers import FloatLayer, layers_by_weights
from onert_py.quantize.loops import OpenModel
from onert_py.quantize.lstm import rounded_lstms
from onert_py.quantize.ranges import Calibration
from onert_py.quantize.rounding import RoundedWeights, Rounder, Rows, nearest
from onert_py.quantize.samples import Samples, float_probe, output_chunks, probe
from onert_py.quantize.scales import scales_to_hold
from onert_py.quantize.statistics import ZERO

# A layer is fitted on a random share of its pixels.
_ROW_VALUES, _FEWEST_ROWS, _MOST_ROWS = 1 << 22, 256, 1 << 15


class Quantizer:
    """A float model with its ranges. A layer's number is its place in `layers`."""

    def __init__(self, loaded: LoadedModel, calibration: Calibration, samples: Samples) -> None:
        self.loaded, self.calibration = loaded, calibration
        self._lstm_weights = rounded_lstms(loaded, calibration.types, samples)
        self.layers = [
            quantized
            for uses in layers_by_weights(loaded.model.subgraphs[0])
            if (quantized := [x for x in uses if calibration.types.by_node[x.view.node.index] != FLOAT32])
        ]

    def nearest(self, widths: Sequence[int]) -> list[RoundedWeights]:
        """Each weight rounded by itself, to its layer's width in bits."""
        return [
            nearest(uses[0].matrix, bits, self._least_scales(uses))
            for uses, bits in zip(self.layers, widths, strict=True)
        ]

    def fitted(
        self, layer: int, widths: Iterable[int], weights: Sequence[RoundedWeights], samples: Samples
    ) -> list[RoundedWeights]:
        """One layer's weights in each width, rounded for the integers that `weights` make of its input."""
        uses, model = self.layers[layer], self.model(weights)
        inputs = [model.layer_inputs[use.view.node.index] for use in uses]
        nets = (
            float_probe(self.loaded, (x.view.x.index for x in uses)),
            probe(model, inputs, self.loaded),
        )
        rounder = Rounder(uses[0].matrix, _rows(uses, nets, samples), min(x.scale for x in inputs))
        return [rounder.rounded(bits, self._least_scales(uses)) for bits in widths]

    def model(
        self, weights: Sequence[RoundedWeights], ends: DType = FLOAT32, only: int | None = None
    ) -> IntegerModel:
        """With `only`, every node stays in float but that layer."""
        by_node = {
            x.view.node.index: each for uses, each in zip(self.layers, weights, strict=True) for x in uses
        }
        calibration = self.calibration
        if only is not None:
            chosen = {layer.view.node.index for layer in self.layers[only]}
            types = {node: x if node in chosen else FLOAT32 for node, x in calibration.types.by_node.items()}
            calibration = replace(calibration, types=replace(calibration.types, by_node=types))
        return IntegerModel(self.loaded, calibration, by_node, self._lstm_weights, ends)

    def noise_meter(self, samples: Samples) -> Callable[[IntegerModel], float]:
        """Gives a model's noise as a share of the signal, summed over the outputs.

        It looks before a last softmax, whose noise comes from the few samples that are close calls.
        """
        graph, ranges = self.loaded.model.subgraphs[0], self.calibration.ranges
        squashed = {
            node.outputs[0]: node.inputs[0]
            for node in graph.nodes
            if isinstance(operator_traits(node.op).scale, FixedScale) and node.inputs[0] in ranges
        }
        outputs = OpenModel(self.loaded.model).outputs
        measured = [squashed.get(index, index) for index in outputs if index in ranges]
        reference = float_probe(self.loaded, measured)

        def noise(model: IntegerModel) -> float:
            net = probe(model, [model.current(index) for index in measured], self.loaded)
            powers = np.zeros((2, len(measured)))
            for wanted, got in zip(
                output_chunks(reference, samples), output_chunks(net, samples), strict=True
            ):
                for place, index in enumerate(measured):
                    ends = ranges[index] if index in squashed.values() else (-np.inf, np.inf)
                    signal, result = (np.clip(x[place], *ends).astype(FLOAT64) for x in (wanted, got))
                    powers[:, place] += np.square(signal).sum(), np.square(signal - result).sum()
            return float((powers[1] / np.where(powers[0], powers[0], 1)).sum())

        return noise

    def _least_scales(self, uses: Iterable[FloatLayer]) -> Array:
        """A channel whose weights are all but zero must still hold its bias."""
        least = []
        for layer in uses:
            span = self.calibration.ranges.get(layer.view.x.index, ZERO)
            x = number_format(self.calibration.types.by_node[layer.view.node.index], span)
            least.append(scales_to_hold(INT32, layer.bias, x))
        return np.asarray(np.max(least, axis=0))


def _rows(uses: Sequence[FloatLayer], nets: Sequence[EntryPoint], samples: Samples) -> Rows:
    groups, depth = uses[0].groups, uses[0].matrix.shape[1]
    iterations = [
        math.prod(spec.shape) // x.view.x.size for x, spec in zip(uses, nets[0].outputs, strict=True)
    ]
    pixels = [count * x.view.y.size // x.channels for x, count in zip(uses, iterations, strict=True)]
    wanted = min(max(_ROW_VALUES // (groups * depth), _FEWEST_ROWS), _MOST_ROWS)
    share, rng = min(wanted / (sum(pixels) * len(samples)), 1), np.random.default_rng(0)
    exact, quantized = [], []
    for floats, integers in zip(*(output_chunks(net, samples) for net in nets), strict=True):
        for layer, count, x, q in zip(uses, pixels, floats, integers, strict=True):
            chosen = np.sort(rng.choice(count * len(x), math.ceil(share * count * len(x)), replace=False))
            exact.append(layer.rows(x, chosen))
            quantized.append(layer.rows(q, chosen))
    return Rows(np.concatenate(exact, axis=1), np.concatenate(quantized, axis=1))
