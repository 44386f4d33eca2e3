"""Some converters drop a RELU or a RELU6 that a quantized tensor's range implies. Float needs it back."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from onert_py.graph import Activation, Node, Options, Subgraph

FUSING = ("FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D", "ADD", "SUB", "MUL", "DIV")
_FORWARDING = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS")
_SQUASHING = ("SOFTMAX", "LOG_SOFTMAX", "LOGISTIC", "TANH")


def implied_activation(graph: Subgraph, node: Node) -> Activation | None:
    """The clamp that the operator's output gets from its range alone."""
    if node.op not in (*FUSING, "QUANTIZE") or node.options.fused_activation_function != Activation.NONE:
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
            if reader.op not in (*_FORWARDING, *_SQUASHING):
                return False
            if reader.op in _FORWARDING:
                carrying.update(reader.outputs)
    return True


def with_activation(node: Node, activation: Activation) -> Node:
    given = {**node.options.given, "fused_activation_function": int(activation)}
    return replace(node, options=Options(given))


def with_final_clamps(graph: Subgraph, nodes: Iterable[Node]) -> Subgraph | None:
    """The graph with the clamps of these nodes' final scores written out. None if they have none."""
    fused = {
        node.index: with_activation(node, activation)
        for node in nodes
        if node.op in FUSING and (activation := implied_activation(graph, node))
        if gives_final_scores(graph, node)
    }
    return replace(graph, nodes=tuple(fused.get(node.index, node) for node in graph.nodes)) if fused else None
