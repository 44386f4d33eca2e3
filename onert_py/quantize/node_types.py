"""Chooses the type in which each node computes: the scheme's, unless its kernels or values need another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from onert_py.base.arrays import FLOAT32, INT8, INT16, DType
from onert_py.compiler.loaded import LoadedModel
from onert_py.quantize.loops import OpenModel
from onert_py.quantize.schemes import Scheme, float_tensors, keeps_scale
from onert_py.quantize.statistics import Statistics
from onert_py.quantize.tables import Function, find_tables
from onert_py.quantize.variables import resource_variables
from onert_py.runtimes.stored_node import StoredNode

# How many times narrower than the whole a part of a joined output may be, in each type.
_MOST_UNEQUAL = {INT8: 16, INT16: 2048}
# An int8 TANH always spans -1 to 1. Results in a narrower range than this would leave two bits unused.
_NARROW_TANH = 0.5


@dataclass(frozen=True)
class NodeTypes:
    by_node: dict[int, DType]
    """Of each node with float operands."""
    tables: dict[int, Function]
    """The nodes that look their results up."""
    within_tables: set[int]
    """The nodes whose results only tables need, so that they drop out."""
    wide_inputs: set[int]
    """The model's inputs that need int16, whatever the scheme."""
    warnings: list[str]


def choose_types(loaded: LoadedModel, statistics: Mapping[int, Statistics], scheme: Scheme) -> NodeTypes:
    graph = loaded.model.subgraphs[0]
    views = [StoredNode(graph, node) for node in graph.nodes]
    spectral = _before_a_spectrums_logarithm(views)
    free = [
        view
        for view in views
        if spectral.isdisjoint(view.node.outputs)
        and all(x.index in statistics or x.data is not None for x in float_tensors(view.operands))
    ]
    types = {view.node.index: FLOAT32 for view in views if float_tensors(view.operands)}
    types |= {view.node.index: scheme.type_of(view) for view in free if view.node.index in types}
    allowed = {view.node.index for view in free if scheme.has_tables}
    tables, within = find_tables(loaded, views, allowed, {node for node in types if types[node] == FLOAT32})
    for view in free:
        if view.op == "TANH" and types.get(view.node.index) == INT8 and scheme.has_int16:
            is_narrow = 0 < statistics[view.y.index].extremes.width < _NARROW_TANH
            types[view.node.index] = INT16 if is_narrow else INT8
    types |= dict.fromkeys(tables, INT8) | dict.fromkeys(within, FLOAT32)
    for variable in resource_variables(loaded):
        if variable.initial.dtype == FLOAT32:
            types |= dict.fromkeys((view.node.index for view in variable.users), scheme.activations)
    warnings = list(_widen_joined_outputs(OpenModel(loaded.model).outputs, views, statistics, scheme, types))
    return NodeTypes(types, tables, within, spectral.intersection(graph.inputs), warnings)


def _before_a_spectrums_logarithm(views: Sequence[StoredNode]) -> set[int]:
    """These tensors stay in float, since a spectrum spans more than any one scale can hold."""
    spectral: set[int] = set()
    for view in views:
        if any(x.dtype.kind == "c" or x.index in spectral for x in view.inputs) and view.op != "LOG":
            spectral.update(view.node.outputs)
    found = {view.y.index for view in views if view.op == "LOG" and view.x.index in spectral}
    for view in reversed(views):
        if found.intersection(view.node.outputs):
            found.update(view.node.inputs)
    return found


def _widen_joined_outputs(
    outputs: Sequence[int],
    views: Sequence[StoredNode],
    statistics: Mapping[int, Statistics],
    scheme: Scheme,
    types: dict[int, DType],
) -> Iterator[str]:
    """Scores from 0 to 1 would vanish beside boxes in pixels, so such an output gets a wider type."""
    paths: dict[int, list[StoredNode]] = {index: [] for index in outputs}
    for view in reversed(views):
        dtype = types.get(view.node.index, FLOAT32)
        if not keeps_scale(view) or view.y.index not in paths or dtype == FLOAT32:
            continue
        path = [view, *paths[view.y.index]]
        paths |= dict.fromkeys(view.node.inputs, path)
        parts = [statistics[x.index].extremes.width for x in view.inputs if x.index in statistics]
        if view.op not in ("CONCATENATION", "PACK") or not any(parts):
            continue
        ratio = statistics[view.y.index].extremes.width / min(filter(None, parts))
        if ratio > _MOST_UNEQUAL[dtype]:
            wider = INT16 if ratio <= _MOST_UNEQUAL[INT16] and scheme.has_int16 else FLOAT32
            types |= {each.node.index: wider for each in path if types[each.node.index] != FLOAT32}
            yield (
                f"The output {path[-1].y.name!r} is {wider}, because it joins parts whose ranges differ "
                f"{ratio:,.0f} times. To keep the narrower type, give the model an output for each part."
            )
