"""ai-edge-quantizer's Hadamard rotation, as a dense layer."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.graph.step import Step
from onert_py.ops.decompositions import Decomposer
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@operator("aeq.hadamard_rotation", (FLOAT32,), is_custom=True)
def configure_hadamard_rotation(node: NodeView) -> Step:
    """It stands before a layer whose weights were rotated too, to even out their sizes."""
    x, size = node.input(0), node.integer_option("hadamard_size", 1)
    require(size.bit_count() == 1 and x.rank and x.shape[-1] % size == 0, f"it cannot rotate {x} by {size}")
    node.context.limits.check("tensor_elements", size * size, "the size of its matrix")
    places = np.arange(size, dtype=INT32)
    signs = np.where(np.bitwise_count(places[:, None] & places) % 2, -1, 1).astype(FLOAT32)
    graph, y = Decomposer(node), node.declared_output(0, FLOAT32)
    rotated = graph.add("FULLY_CONNECTED", x, signs / FLOAT32.type(size**0.5), like=y)
    return graph.finish([graph.add("RESHAPE", rotated, np.array(x.shape), like=y)])
