"""Some converters drop a RELU or a RELU6 that a quantized tensor's range implies. Float needs it back."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from onert_py.graph import Activation, Node, Options, Subgraph
from onert_py.graph.traits import FixedScale, Scale
from onert_py.ops.registry import operator_traits


def fuses_clamp(node: Node) -> bool:
    """Whether it can fuse a clamp, and its output has a range of its own that may imply one."""
    traits = operator_traits(node.op)
    return traits.fuses_activation and traits.scale is Scale.OWN


def implied_activation(graph: Subgraph, node: Node) -> Activation | None:
    """The clamp that the operator's output gets from its range alone."""
    if (
        not (fuses_clamp(node) or node.op == "QUANTIZE")
        or node.options.fused_activation_function != Activation.NONE
    ):
        return None
    y = graph.tensors[node.outputs[0]]
    if y.quantization is None or y.dtype.kind not in "iu" or y.quantization.is_per_channel:
        return None
    if y.zero_point != (ends := np.iinfo(y.dtype)).min:
        return None
    is_six = math.isclose(y.scale * (ends.max - ends.min), 6, rel_tol=1e-3)
    return Activation.RELU6 if is_six else Activation.RELU


def gives_final_scores(graph: Subgraph, node: Node) -> bool:
    """Whether its values only become outputs. Those may merely have been positive during calibration."""
    carrying = set(node.outputs)
    for reader in graph.nodes[node.index + 1 :]:
        if not carrying.isdisjoint(reader.inputs):
            traits = operator_traits(reader.op)
            if traits.keeps_values:
                carrying.update(reader.outputs)
            elif not isinstance(traits.scale, FixedScale):
                return False
    return True


def with_activation(node: Node, activation: Activation) -> Node:
    given = {**node.options.given, "fused_activation_function": int(activation)}
    return replace(node, options=Options(given))


def with_final_clamps(graph: Subgraph, nodes: Iterable[Node]) -> Subgraph | None:
    """The graph with the clamps of these nodes' final scores written out. None if they have none."""
    fused = {
        node.index: with_activation(node, activation)
        for node in nodes
        if fuses_clamp(node) and (activation := implied_activation(graph, node))
        if gives_final_scores(graph, node)
    }
    return replace(graph, nodes=tuple(fused.get(node.index, node) for node in graph.nodes)) if fused else None
