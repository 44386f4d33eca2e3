"""Scales up a tensor's small channels, so that one scale suits them all, and has its readers undo that.

A layer's weights have a scale per channel, so the layer that writes the tensor loses nothing by it, and
neither does a depthwise one that reads it. Any other reader's weights become less even, so it takes only a
part.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.graph import Activation, Subgraph
from onert_py.quantize.layers import FloatLayer, layers_by_weights
from onert_py.quantize.schemes import float_tensors, only_reshapes
from onert_py.quantize.statistics import Statistics
from onert_py.runtimes.stored_node import StoredNode

# With a channel scaled by a positive factor, these give the same results, scaled by that factor.
_PROPORTIONAL = (
    *("ADD", "AVERAGE_POOL_2D", "LEAKY_RELU", "MAX_POOL_2D", "PAD", "RELU", "SUB"),
    *("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"),
)
# New samples pass a channel's peak far more often than the whole tensor's.
_HEADROOM, _LARGEST_FACTOR = 1.3, 16


@dataclass(eq=False)
class _Region:
    """Tensors whose channels must be scaled alike."""

    tensors: set[int]
    writers: list[FloatLayer] = field(default_factory=list)
    readers: list[FloatLayer] = field(default_factory=list)
    is_free: bool = True


def equalized(
    loaded: LoadedModel, statistics: Mapping[int, Statistics], strength: float
) -> LoadedModel | None:
    """None if nothing changes. Unless all readers are depthwise, factors are raised to `strength`.

    On the samples, a scaled channel stays below the tensor's peak, so a RELU6 clamps no more than before.
    """
    graph = loaded.model.subgraphs[0]
    layers = {x.view.node.index: x for x, *others in layers_by_weights(graph) if not others}
    rows: dict[FloatLayer, Array] = {}
    columns: dict[FloatLayer, Array] = {}
    for region in _regions(graph, layers):
        if not (region.is_free and region.writers and region.tensors <= statistics.keys()):
            continue
        peaks = [statistics[index].channel_peaks.astype(float) for index in sorted(region.tensors)]
        shares = np.max([each / (each.max() or 1) for each in peaks], axis=0)
        # A channel that the samples never wake may be as large as any.
        factors = np.clip(1 / (_HEADROOM * np.where(shares > 0, shares, 1)), 1, _LARGEST_FACTOR)
        factors **= 1 if all(layer.is_depthwise for layer in region.readers) else strength
        if factors.max() > 1:
            rows |= dict.fromkeys(region.writers, factors)
            columns |= dict.fromkeys(region.readers, factors)
    if not rows:
        return None
    builder = ModelBuilder(loaded)
    for node in graph.nodes:
        if (layer := layers.get(node.index)) and (layer in rows or layer in columns):
            factors = rows.get(layer, np.ones(layer.channels))
            matrix = (
                layer.matrix
                * factors[:, None]
                / (_by_weight(layer, columns[layer]) if layer in columns else 1)
            )
            inputs = builder.inputs_of(node)[: layer.bias_position]
            inputs[layer.weights_position] = builder.constant(layer.as_stored(matrix).astype(FLOAT32))
            builder.rebuild(node, [*inputs, (layer.bias * factors).astype(FLOAT32)])
        else:
            builder.keep(node)
    return LoadedModel(builder.to_bytes(), loaded.limits)


def _by_weight(layer: FloatLayer, factors: Array) -> Array:
    """The factor of the input channel that each entry of the matrix multiplies."""
    by_group = factors.reshape(layer.groups, -1)
    by_row = np.repeat(by_group, layer.channels // layer.groups, axis=0)
    return np.tile(by_row, layer.matrix.shape[1] // by_row.shape[1])


def _regions(graph: Subgraph, layers: Mapping[int, FloatLayer]) -> list[_Region]:
    ends = {*graph.inputs, *graph.outputs}
    regions = {
        x.index: _Region({x.index}, is_free=x.index not in ends and x.data is None and not x.is_variable)
        for x in graph.tensors
    }
    for view in (StoredNode(graph, node) for node in graph.nodes):
        floats = float_tensors(view.operands)
        if layer := layers.get(view.node.index):
            regions[view.x.index].readers.append(layer)
            regions[view.y.index].writers.append(layer)
            fits = view.x.rank and (layer.groups * layer.matrix.shape[1]) % view.x.shape[-1] == 0
            regions[view.x.index].is_free &= bool(fits)
            regions[view.y.index].is_free &= view.options.fused_activation_function != Activation.RELU_N1_TO_1
        elif floats and _is_proportional(view):
            parts = list(dict.fromkeys(regions[x.index] for x in floats))
            joined = _Region(
                {index for part in parts for index in part.tensors},
                [layer for part in parts for layer in part.writers],
                [layer for part in parts for layer in part.readers],
                all(part.is_free for part in parts),
            )
            regions |= dict.fromkeys(joined.tensors, joined)
        else:
            for x in floats:
                regions[x.index].is_free = False
    return list(dict.fromkeys(regions.values()))


def _is_proportional(view: StoredNode) -> bool:
    if len({x.shape[-1:] for x in view.operands if x.dtype == FLOAT32}) > 1 or not view.x.rank:
        return False
    if view.op == "MEAN":
        return bool(view.values(1)) and all(axis % view.x.rank != view.x.rank - 1 for axis in view.values(1))
    return only_reshapes(view) or (
        view.op in _PROPORTIONAL and view.options.fused_activation_function <= Activation.RELU
    )
