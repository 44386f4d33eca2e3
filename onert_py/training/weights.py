"""The layers that can learn, their weights as real values, and the state that learning keeps for each."""

from dataclasses import dataclass

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, UINT8, Array
from onert_py.formats.training_files import Rank
from onert_py.graph import ABSENT, Node, Tensor, real_values
from onert_py.graph.program import Program
from onert_py.graph.step import State
from onert_py.ops.layers.weighted_sums import channel_quantization
from onert_py.ops.registry import operator_traits

LEARNING_LAYERS = ("FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D", "GRU")
"""The operators for whose weights there is a gradient kernel."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Parameter:
    """A constant of the file that learns."""

    index: int
    value: State
    total: State
    """The sum of the batch's gradients. Like the moments, it covers only the part that learns."""
    moments: tuple[State, ...]
    axis: int
    channels: range
    """The part that learns, along `axis`."""

    @property
    def part(self) -> tuple[slice, ...]:
        return (*[slice(None)] * self.axis, slice(self.channels.start, self.channels.stop))


def weight_inputs(node: Node) -> list[int]:
    """The positions of the weights that can learn. A bias follows each."""
    return [each.position for each in operator_traits(node.op).weights if node.op in LEARNING_LAYERS]


def channel_axis(node: Node) -> int:
    return operator_traits(node.op).weights[0].channel_axis(node.options)


def learning_channels(rank: Rank, channels: int) -> range:
    """Of the weights. With an odd number, the last is in neither half."""
    half = channels // 2
    return {
        Rank.ALL: range(channels),
        Rank.ONLY_BIAS: range(0),
        Rank.UP_1_2_PART: range(half),
        Rank.LOWER_1_2_PART: range(half, 2 * half),
    }[rank]


def operand(program: Program, node: Node, position: int) -> Tensor | None:
    index = node.inputs[position] if position < len(node.inputs) else ABSENT
    return None if index == ABSENT else program.tensors[index]


def real_constant(program: Program, node: Node, position: int) -> Array:
    """A layer's weights or bias, as its kernel reads them."""
    tensor = program.tensors[node.inputs[position]]
    assert tensor.data is not None
    if tensor.dtype == FLOAT32:
        return tensor.data
    if position not in weight_inputs(node):
        x, weights = (program.tensors[node.inputs[place]] for place in (0, position - 1))
        scales, _ = channel_quantization(weights, channel_axis(node))
        return np.asarray(tensor.data * (x.scale * scales).reshape(tensor.shape), FLOAT32)
    if tensor.dtype == UINT8 and node.options.quantizes_hybrid_input:
        # The first converter labelled its signed weights uint8.
        return np.asarray(tensor.data.view(INT8) * tensor.scale, FLOAT32)
    return np.asarray(real_values(tensor.data, tensor.quantization), FLOAT32)
