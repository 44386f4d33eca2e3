"""Finds the runs of element-wise operators that are to become one table of 256 results.

Softplus, for one, is LOG(1 + EXP(x)). No integer kernel computes its parts, and no 8-bit scale would hold
what EXP gives. But the whole is a function of one 8-bit value.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.graph import Tensor
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.quantize.schemes import only_reshapes
from onert_py.quantize.statistics import UNLIMITED, Range, Statistics
from onert_py.runtimes.stored_node import BROADCASTING, StoredNode

_WITH_SEVERAL_INPUTS = (*BROADCASTING.split(), "POW", "SELECT")
# Where a function levels off is sought up to so many times the largest input seen, and down to a tiny one.
_MAGNITUDES = np.geomspace(1e-12, 4, 1024)
# How many times its least value a divisor may span.
_DIVISOR_SPREAD = 16


@dataclass(frozen=True)
class Function:
    """Nodes that compute each element of their result from that element of `source` alone."""

    loaded: LoadedModel
    source: Tensor
    views: tuple[StoredNode, ...]
    """In running order. The last gives the result."""

    def at(self, points: Array, within: Range) -> Array:
        """For rising points. Where it has no value, as a root has none below zero, it takes the nearest."""
        graph = GraphBuilder(self.loaded.configurer.copy().step)
        values = {self.source.index: graph.constant(points.astype(FLOAT32))}
        for view in self.views:
            if only_reshapes(view):
                values[view.y.index] = values[view.x.index]
                continue
            inputs = [values[x.index] if x.data is None else np.asarray(x.data.flat[0]) for x in view.inputs]
            (values[view.y.index],) = graph.copy(view.node, inputs, [view.y])
        results = values[self.views[-1].y.index].data
        assert results is not None
        is_defined = ~np.isnan(results)
        return np.asarray(np.interp(points, points[is_defined], np.clip(results[is_defined], *within)))

    def saturation(self, seen: Range, result: Range) -> Range:
        """The inputs beyond which the result changes by under a quarter of a step."""
        if not (seen.width and result.width):
            return UNLIMITED
        points = np.unique([seen.low * _MAGNITUDES, seen.high * _MAGNITUDES]).clip(-1e38, 1e38)
        values = self.at(points, result)
        below, above = (np.abs(values - end) > result.width / 1024 for end in values[[0, -1]])
        if not (below.any() and above.any()):
            return UNLIMITED
        return Range(float(points[below.argmax() - 1]), float(points[-above[::-1].argmax()]))


def with_reciprocals(loaded: LoadedModel, statistics: Mapping[int, Statistics]) -> LoadedModel:
    """A division becomes a product, if the samples show that eight bits hold the divisor's reciprocal."""
    graph = loaded.model.subgraphs[0]
    divisors = (node.inputs[1] for node in graph.nodes if node.op == "DIV")
    steady = {
        index
        for index in divisors
        if (seen := statistics.get(index)) and seen.extremes.width <= _DIVISOR_SPREAD * seen.least_magnitude
    }
    if not steady:
        return loaded
    builder = ModelBuilder(loaded)
    for node in graph.nodes:
        if node.op == "DIV" and node.inputs[1] in steady:
            dividend, divisor = builder.inputs_of(node)
            builder.rebuild(replace(node, op="MUL", version=1), [dividend, builder.add("DIV", 1.0, divisor)])
        else:
            builder.keep(node)
    return LoadedModel(builder.to_bytes(), loaded.limits)


def find_tables(
    loaded: LoadedModel, views: Sequence[StoredNode], allowed: Container[int], lack_kernels: Container[int]
) -> tuple[dict[int, Function], set[int]]:
    """The tables, each under its last node, and the nodes that they make needless.

    A table is made of `allowed` nodes, of which one at least lacks an integer kernel.
    """
    functions: dict[int, Function] = {}
    for view in views:
        if view.node.index in allowed and (function := _extended(loaded, view, functions)):
            functions[view.y.index] = function
    tables, needless, needed = {}, set(), set(loaded.model.subgraphs[0].outputs)
    for view in reversed(views):
        function = functions.get(view.y.index)
        if function and view.y.index not in needed:
            needless.add(view.node.index)
        elif (
            function
            and not only_reshapes(view)
            and view.y.dtype == FLOAT32
            and any(x.node.index in lack_kernels for x in function.views)
        ):
            tables[view.node.index] = function
            needed.add(function.source.index)
        else:
            needed.update(view.node.inputs)
    return tables, needless


def _extended(loaded: LoadedModel, view: StoredNode, functions: dict[int, Function]) -> Function | None:
    """The function that ends with this node, from the earliest tensor that all its inputs come from."""
    if view.y.is_variable or view.y.dtype.kind not in "fb":
        return None
    if only_reshapes(view):
        computed = [view.x]
    elif _is_elementwise(loaded, view):
        computed = [x for x in view.inputs if x.data is None]
    else:
        return None
    parts = [functions.get(x.index) or Function(loaded, x, ()) for x in computed]
    if len({part.source.index for part in parts}) != 1:
        return None
    source = parts[0].source
    if source.dtype != FLOAT32 or source.data is not None:
        return None
    return Function(loaded, source, (*dict.fromkeys(x for part in parts for x in part.views), view))


def _is_elementwise(loaded: LoadedModel, view: StoredNode) -> bool:
    """And the same function at every element."""
    is_unary = len(view.operands) == 2 and (step := loaded.step(view.node)) and step.is_elementwise
    return bool(is_unary or view.op in _WITH_SEVERAL_INPUTS) and all(
        x.shape == view.y.shape if x.data is None else len(np.unique(x.data)) == 1 for x in view.inputs
    )
