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
from onert_py.runtimes.stored_node import NOTHING, StoredNode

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


def usually_wraps(view: StoredNode) -> bool:
    return any(each.wraps_at(each.usual()) and not _is_imitated(view, each) for each in accumulations(view))


def _is_imitated(view: StoredNode, layer: Accumulation) -> bool:
    return view.op == "SVDF" and filter_wraps_as_in_tflm(layer.x, math.frexp(layer.factors.max())[1])


def rarely_wraps(view: StoredNode) -> bool:
    return any(each.wraps_at(each.largest()) for each in accumulations(view)) and not usually_wraps(view)


def accumulations(view: StoredNode) -> Iterator[Accumulation]:
    """Those of a quantized node whose operands fit each other. Other rules speak of the rest."""
    for each in _accumulations(view) if view.takes("INT8", "INT16", "UINT8") else ():
        weights = each.weights
        if weights.quantization and weights.size and weights.dtype.kind in "iu":
            channels = weights.shape[each.channel_axis]
            if weights.quantization.scales.size in (1, channels) and each.bias.size in (0, channels):
                yield each


def _accumulations(view: StoredNode) -> Iterator[Accumulation]:
    x, weights, is_int16 = view.x, view[1], view.x.dtype == INT16
    if view.op == "BATCH_MATMUL":
        axis, depth = (-2, weights.shape[-1]) if view.options.adj_y else (-1, weights.shape[-2])
        yield Accumulation(x, weights, NOTHING, view.y.scale, axis, depth, is_int16)
    elif view.op == "SVDF":
        state, time = view[4], view[2]
        yield Accumulation(x, weights, NOTHING, state.scale, 0, x.shape[-1])
        yield Accumulation(
            state, _by_unit(time, view.y), view[3], view.y.scale, 0, time.size // view.y.shape[-1]
        )
    elif view.op == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        for gate in filter(view.has, range(1, 9)):
            source, bias = (x, view[gate + 11]) if gate <= 4 else (view[18], NOTHING)
            yield Accumulation(source, view[gate], bias, _GATE_SCALE, 0, view[gate].shape[1], is_int16)
    elif view.op in LAYERS.split():
        axis, bias = 3 * (view.op == "DEPTHWISE_CONV_2D"), view[3 if view.op == "TRANSPOSE_CONV" else 2]
        depth = weights.size // max(weights.shape[axis], 1)
        yield Accumulation(x, weights, bias, view.y.scale, axis, depth, is_int16 and bias.dtype != INT32)


def _by_unit(time: Tensor, y: Tensor) -> Tensor:
    """SVDF's time weights, with a row for each output."""
    shape = y.shape[-1], time.size // y.shape[-1]
    return replace(time, shape=shape, data=None if time.data is None else time.data.reshape(shape))
