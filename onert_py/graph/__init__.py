"""Plain data: the model as stored in its file, and the steps and programs configured from it."""

from onert_py.graph.model import (
    ABSENT,
    UNNUMBERED,
    Activation,
    Blocks,
    Model,
    Node,
    Options,
    Padding,
    Quantization,
    Signature,
    Subgraph,
    Tensor,
    invented,
    real_values,
)

__all__ = [
    "ABSENT",
    "UNNUMBERED",
    "Activation",
    "Blocks",
    "Model",
    "Node",
    "Options",
    "Padding",
    "Quantization",
    "Signature",
    "Subgraph",
    "Tensor",
    "invented",
    "real_values",
]
