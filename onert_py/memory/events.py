"""The time steps of a memory plan."""

from dataclasses import dataclass

from onert_py.graph import Node, Subgraph


@dataclass(frozen=True)
class Event:
    """What happens at one step: a node runs, or else what `label` says."""

    subgraph: Subgraph
    node: Node | None
    label: str = ""
