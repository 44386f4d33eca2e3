"""A streaming model's resource variables."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Tensor
from onert_py.graph.pruning import callees
from onert_py.runtimes.stored_node import StoredNode


class ResourceVariable(NamedTuple):
    initial: Tensor
    users: list[StoredNode]
    """The nodes that read or assign it."""


def resource_variables(loaded: LoadedModel) -> list[ResourceVariable]:
    """None if another subgraph may use them, since their type must then stay as it is."""
    graph = loaded.model.subgraphs[0]
    if len(loaded.entries) > 1 or any(list(callees(node)) and loaded.step(node) for node in graph.nodes):
        return []
    states, users = {state.key: state for state in loaded.states}, defaultdict(list)
    for node in graph.nodes:
        if node.op in ("ASSIGN_VARIABLE", "READ_VARIABLE") and (step := loaded.step(node)):
            users[step.state_keys[-1]].append(StoredNode(graph, node))
    found = []
    for key, views in users.items():
        like = views[0].y if views[0].outputs else views[0][1]
        data = np.full(states[key].shape, states[key].initial, like.dtype)
        found.append(
            ResourceVariable(replace(like, name=states[key].name, shape=data.shape, data=data), views)
        )
    return found
