"""Whether a runtime's accumulators wrap round, from a layer's weights, bias and scales."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from onert_py.base.arrays import FLOAT64, INT16, INT32, Array
from onert_py.graph import Tensor
from onert_py.ops.layers.weighted_sums import largest_sums
from onert_py.ops.overflow import reach, wraps
from onert_py.ops.recurrent.svdf import filter_wraps_as_in_tflm
from onert_py.runtimes.node_view import NOTHING, Site

LAYERS = "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV"
WRAPS = "Its sums wrap round: a bias is huge or the output far too fine, as when calibration saw only zeros."
MAY_WRAP = "Its sums wrap round on some inputs, such as those near the ends of their range."
AVOID_WRAPPING = (
    "Give its output or its weights a coarser scale, or calibrate with data that reaches this layer."
)
_GATE_SCALE = 2.0**-12


@dataclass(frozen=True)
class Accumulation:
    """A matrix product and its bias, on their way to one scale."""

    x: Tensor
    weights: Tensor
    bias: Tensor
    output_scale: float
    channel_axis: int
    depth: int
    is_wide: bool = False

    @property
    def factors(self) -> Array:
        assert self.weights.quantization is not None
        return np.asarray(self.x.scale * self.weights.quantization.scales.astype(FLOAT64) / self.output_scale)

    def largest(self) -> Array:
        return largest_sums(self.x, self.weights, self.bias.data, self.channel_axis, self.depth)

    def usual(self) -> Array:
        """The magnitude that is likely where the inputs fill their range."""
        spread = reach(self.x) * (4 if self.weights.stored_type == "INT4" else 64) * math.sqrt(self.depth)
        bias = 0 if self.bias.data is None else np.abs(self.bias.data.ravel().astype(FLOAT64))
        return np.asarray(np.minimum(bias + spread, self.largest()))

    def wraps_at(self, magnitudes: Array) -> bool:
        return wraps(magnitudes, np.frexp(self.factors)[1], self.is_wide)


def usually_wraps(site: Site) -> bool:
    return any(each.wraps_at(each.usual()) and not _is_imitated(site, each) for each in accumulations(site))


def _is_imitated(site: Site, layer: Accumulation) -> bool:
    return site.op == "SVDF" and filter_wraps_as_in_tflm(layer.x, math.frexp(layer.factors.max())[1])


def rarely_wraps(site: Site) -> bool:
    return any(each.wraps_at(each.largest()) for each in accumulations(site)) and not usually_wraps(site)


def accumulations(site: Site) -> Iterator[Accumulation]:
    """Those of a quantized node whose operands fit each other. Other rules speak of the rest."""
    for each in _accumulations(site) if site.takes("INT8", "INT16", "UINT8") else ():
        weights = each.weights
        if weights.quantization and weights.size and weights.dtype.kind in "iu":
            channels = weights.shape[each.channel_axis]
            if weights.quantization.scales.size in (1, channels) and each.bias.size in (0, channels):
                yield each


def _accumulations(site: Site) -> Iterator[Accumulation]:
    x, weights, is_int16 = site.x, site[1], site.x.dtype == INT16
    if site.op == "BATCH_MATMUL":
        axis, depth = (-2, weights.shape[-1]) if site.options.adj_y else (-1, weights.shape[-2])
        yield Accumulation(x, weights, NOTHING, site.y.scale, axis, depth, is_int16)
    elif site.op == "SVDF":
        state, time = site[4], site[2]
        yield Accumulation(x, weights, NOTHING, state.scale, 0, x.shape[-1])
        yield Accumulation(
            state, _by_unit(time, site.y), site[3], site.y.scale, 0, time.size // site.y.shape[-1]
        )
    elif site.op == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        for gate in filter(site.has, range(1, 9)):
            source, bias = (x, site[gate + 11]) if gate <= 4 else (site[18], NOTHING)
            yield Accumulation(source, site[gate], bias, _GATE_SCALE, 0, site[gate].shape[1], is_int16)
    elif site.op in LAYERS.split():
        axis, bias = 3 * (site.op == "DEPTHWISE_CONV_2D"), site[3 if site.op == "TRANSPOSE_CONV" else 2]
        depth = weights.size // max(weights.shape[axis], 1)
        yield Accumulation(x, weights, bias, site.y.scale, axis, depth, is_int16 and bias.dtype != INT32)


def _by_unit(time: Tensor, y: Tensor) -> Tensor:
    """SVDF's time weights, with a row for each output."""
    shape = y.shape[-1], time.size // y.shape[-1]
    return replace(time, shape=shape, data=None if time.data is None else time.data.reshape(shape))
