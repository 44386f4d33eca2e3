"""A float convolution or dense layer, seen as a matrix that multiplies rows of its input."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.graph import Subgraph, Tensor
from onert_py.graph.windows import Window, sweep, windows
from onert_py.ops.registry import operator_traits
from onert_py.runtimes.stored_node import StoredNode

_LAYERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")


@dataclass(frozen=True, eq=False)
class FloatLayer:
    view: StoredNode
    weights_position: int
    bias_position: int
    channel_axis: int

    @property
    def weights(self) -> Tensor:
        return self.view[self.weights_position]

    @property
    def channels(self) -> int:
        return self.weights.shape[self.channel_axis]

    @property
    def is_depthwise(self) -> bool:
        return self.view.op == "DEPTHWISE_CONV_2D"

    @property
    def has_int4_kernel(self) -> bool:
        """Whether there are kernels for it with four-bit weights, given int8 activations."""
        return self.view.op != "TRANSPOSE_CONV"

    @property
    def groups(self) -> int:
        """The sets of input channels. Each has its own equal share of the output channels."""
        if self.view.op == "FULLY_CONNECTED":
            return 1
        return self.view.x.shape[-1] // (1 if self.is_depthwise else self.weights.shape[-1])

    @cached_property
    def matrix(self) -> Array:
        """A row for each output channel."""
        assert self.weights.data is not None
        return np.moveaxis(self.weights.data, self.channel_axis, 0).reshape(self.channels, -1)

    @property
    def bias(self) -> Array:
        data = self.view[self.bias_position].data
        return np.zeros(self.channels, FLOAT32) if data is None else data.ravel()

    def as_stored(self, matrix: Array) -> Array:
        """The inverse of `matrix`."""
        return np.ascontiguousarray(matrix.T if self.channel_axis else matrix).reshape(self.weights.shape)

    def rows(self, images: Array, chosen: Array) -> Array:
        """What the matrix multiplies at some of the output's pixels, as [group, pixel, column].

        `images` holds the layer's input for several samples, and `chosen` counts pixels through them all.
        """
        if self.view.op == "FULLY_CONNECTED":
            return np.asarray(images.reshape(-1, self.matrix.shape[1])[chosen][None])
        patches = self._patches(images.reshape(-1, *self.view.x.shape[1:]))
        taps = patches[np.unravel_index(chosen, patches.shape[:3])]
        by_group = taps.reshape(len(chosen), -1, self.groups, taps.shape[-1] // self.groups)
        return np.moveaxis(by_group, 2, 0).reshape(self.groups, len(chosen), -1)

    def _patches(self, images: Array) -> Array:
        options, (_, filter_h, filter_w, _) = self.view.options, self.weights.shape
        is_transposed = self.view.op == "TRANSPOSE_CONV"
        _, height, width, _ = self.view.y.shape if is_transposed else images.shape
        dilations = (1, 1) if is_transposed else (options.dilation_h_factor, options.dilation_w_factor)
        rows = sweep(height, filter_h, options.stride_h, dilations[0], options.padding)
        columns = sweep(width, filter_w, options.stride_w, dilations[1], options.padding)
        if not is_transposed:
            return Window.along(len(images), rows, columns, images.shape[3], self.channels).patches(images, 0)
        # It is a plain convolution, with a flipped filter, of the input spread out by the strides.
        count, height_in, width_in, depth = images.shape
        spread = np.zeros((count, height_in * rows.stride, width_in * columns.stride, depth), images.dtype)
        spread[:, :: rows.stride, :: columns.stride] = images
        pads = (filter_h - 1 - rows.pad, filter_w - 1 - columns.pad)
        return windows(spread, (height, width), (filter_h, filter_w), (1, 1), (1, 1), pads, 0)[
            ..., ::-1, ::-1, :
        ]


def layer_of(view: StoredNode) -> FloatLayer | None:
    """None unless the node is a layer with constant float32 weights."""
    if view.op not in _LAYERS:
        return None
    (weights,) = operator_traits(view.op).weights
    assert weights.bias is not None
    constants = [view[position] for position in (weights.position, weights.bias) if view.has(position)]
    if view.x.dtype != FLOAT32 or any(x.data is None or x.dtype != FLOAT32 or not x.size for x in constants):
        return None
    return FloatLayer(view, weights.position, weights.bias, weights.channel_axis(view.options))


def layers_by_weights(graph: Subgraph) -> list[list[FloatLayer]]:
    """In running order. The steps of an unrolled loop share their weights, and so are in one list."""
    found = defaultdict(list)
    for layer in filter(None, (layer_of(StoredNode(graph, node)) for node in graph.nodes)):
        found[layer.view.op, layer.groups, layer.weights.shape, layer.matrix.tobytes()].append(layer)
    return list(found.values())
