"""Rounds a fused LSTM's eight matrices for the inputs and the hidden states that the float model gives."""

import math
from collections.abc import Mapping

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.quantize.node_types import NodeTypes
from onert_py.quantize.rounding import RoundedWeights, Rounder, Rows
from onert_py.quantize.samples import Samples, float_probe, output_chunks
from onert_py.quantize.schemes import LSTM
from onert_py.runtimes.stored_node import StoredNode

GATES = [(1 + gate, 5 + gate, 12 + gate) for gate in range(4)]
"""Among the node's inputs: each gate's weights for the input, those for the hidden state, and its bias."""

LstmWeights = Mapping[tuple[int, int], RoundedWeights]
"""By node and position. All the scales of a matrix are equal, since the kernel takes one."""

_ROW_VALUES = 1 << 20


def rounded_lstms(loaded: LoadedModel, types: NodeTypes, samples: Samples) -> LstmWeights:
    graph, found = loaded.model.subgraphs[0], {}
    for node in (x for x in graph.nodes if x.op == LSTM and types.by_node.get(x.index, FLOAT32) != FLOAT32):
        view = StoredNode(graph, node)
        rows = _inputs_and_states(loaded, view, samples)
        for *positions, _ in GATES:
            for position, values in zip(positions, rows, strict=True):
                matrix = view[position].data
                assert matrix is not None
                # No row's own scale reaches this least one, so all take it.
                scales = np.full(len(matrix), np.abs(matrix).max() / 126.99 or 1)
                step = float(np.ptp(values)) / 255 or 1
                rounder = Rounder(matrix, Rows(values[None], values[None]), step)
                found[node.index, position] = rounder.rounded(8, scales)
    return found


def _inputs_and_states(loaded: LoadedModel, view: StoredNode, samples: Samples) -> list[Array]:
    """At a random share of the steps. A step's hidden state is the output of the one before."""
    share, rng = min(_ROW_VALUES / ((view.x.size + view.y.size) * len(samples)), 1), np.random.default_rng(0)
    chosen = []
    for x, y in output_chunks(float_probe(loaded, [view.x.index, view.y.index]), samples):
        if view.options.time_major:
            x, y = x.swapaxes(1, 2), y.swapaxes(1, 2)
        states = np.pad(y, ((0, 0), (0, 0), (1, 0), (0, 0)))[:, :, :-1]
        rows = np.concatenate([x, states], axis=-1).reshape(-1, x.shape[-1] + y.shape[-1])
        chosen.append(rng.choice(rows, math.ceil(share * len(rows)), replace=False))
    return np.hsplit(np.vstack(chosen), [view.x.shape[-1]])
