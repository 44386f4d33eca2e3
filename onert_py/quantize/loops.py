"""Cuts counted loops open, so that the quantizer sees one flat graph, and closes them again.

An open loop's body stands once among the first subgraph's nodes, so each of its tensors gets one scale for
all iterations. What crosses the cut is appended to the subgraph's inputs and outputs, whose order every
rewrite keeps, and an entry of the metadata says how many each loop has. A model is closed before it runs.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from onert_py.base.arrays import BOOL, FLOAT32
from onert_py.compiler.configurer import Configurer
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.formats.constants import with_zipped_files_of
from onert_py.formats.writer import serialize
from onert_py.graph import ABSENT, Model, Node, Subgraph, Tensor
from onert_py.graph.pruning import NEEDS_ITS_MODEL, needed_nodes, renumbered
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.ops.number_formats import INDICES, plain
from onert_py.quantize.rewriting import rewritten
from onert_py.runtimes.legalize.catalog import Phase, rewrites_of

MOST_UNROLLED = 2
"""Two iterations written out take about as much of the file as a loop does. More stay a loop."""

_METADATA = "onert_py_open_loops"


class Carried(NamedTuple):
    """A value that each iteration hands to the next. The fields are tensors' indices."""

    current: int
    result: int
    initial: int
    following: int


class Collected(NamedTuple):
    """A sequence that starts as zeros, and into which each iteration writes a row."""

    result: int
    row: int
    start: int


class Loop(NamedTuple):
    iterations: int
    carried: list[Carried]
    collected: list[Collected]

    @property
    def inputs(self) -> list[int]:
        """Those that it adds to the flat graph."""
        return [*chain(*((x.current, x.result) for x in self.carried)), *(x.result for x in self.collected)]

    @property
    def outputs(self) -> list[int]:
        carried = ((x.initial, x.following) for x in self.carried)
        return list(chain(*carried, *((x.row, x.start) for x in self.collected)))

    def within(self, graph: Subgraph) -> set[int]:
        """The tensors of its body, which are those that depend on a carried value."""
        found = {x.current for x in self.carried}
        for node in graph.nodes:
            if found.intersection(node.inputs):
                found.update(node.outputs)
        return found


class OpenModel:
    """Tells a model's own inputs and outputs from those of its open loops, if it has any."""

    def __init__(self, model: Model) -> None:
        graph, counts = model.subgraphs[0], json.loads(model.metadata.get(_METADATA, b"[]"))
        inputs, outputs = reversed(graph.inputs), reversed(graph.outputs)
        self.loops = [
            Loop(
                iterations,
                [Carried(*islice(inputs, 2), *islice(outputs, 2)) for _ in range(carried)],
                [Collected(next(inputs), *islice(outputs, 2)) for _ in range(collected)],
            )
            for iterations, carried, collected in counts
        ]
        self.inputs, self.outputs = list(inputs)[::-1], list(outputs)[::-1]
        self.loop_outputs = graph.outputs[len(self.outputs) :]


def opened(loaded: LoadedModel) -> LoadedModel:
    """With every long counted loop open, unless its body has state, control flow or sizes that vary."""
    # Keras appends a row with slices whose sizes vary.
    in_place = [each.build for each in rewrites_of("CONCATENATION", Phase.WITHIN_LOOPS)]
    for subgraph in [node.options.body_subgraph_index for node in long_loops(loaded)]:
        loaded = rewritten(loaded, in_place, subgraph)
    builder, counts, loops = ModelBuilder(loaded), long_loops(loaded), []
    for node in builder.original.nodes:
        if node in counts and (body := _plain_body(loaded, node)):
            loops.append(_open(builder, node, body, counts[node]))
        else:
            builder.keep(node)
    if not loops:
        return loaded
    old = builder.original
    inputs = (*old.inputs, *reversed([index for loop in loops for index in loop.inputs]))
    outputs = (*old.outputs, *reversed([index for loop in loops for index in loop.outputs]))
    nodes = tuple(needed_nodes(builder.nodes, builder.tensors, outputs))
    graph = replace(old, tensors=tuple(builder.tensors), nodes=nodes, inputs=inputs, outputs=outputs)
    entry = json.dumps([(x.iterations, len(x.carried), len(x.collected)) for x in loops]).encode()
    model = replace(loaded.model, metadata={**loaded.model.metadata, _METADATA: entry})
    model = _tidied(model, [graph, *model.subgraphs[1:]])
    return LoadedModel(with_zipped_files_of(loaded.content, serialize(model)), loaded.limits)


def long_loops(loaded: LoadedModel) -> dict[Node, int]:
    """The first subgraph's counted loops that are worth keeping, with their iterations."""
    steps = {node: loaded.step(node) for node in loaded.model.subgraphs[0].nodes if node.op == "WHILE"}
    counts = {node: step.iterations or 0 for node, step in steps.items() if step}
    return {node: count for node, count in counts.items() if count > MOST_UNROLLED}


def _plain_body(loaded: LoadedModel, loop: Node) -> Subgraph | None:
    """With the shapes that it really has."""
    builder = ModelBuilder(loaded, loop.options.body_subgraph_index)
    body = replace(builder.original, tensors=tuple(builder.tensors))
    nodes = (*body.nodes, *loaded.model.subgraphs[loop.options.cond_subgraph_index].nodes)
    has_calls = any(node.op in NEEDS_ITS_MODEL or node.is_custom for node in nodes)
    # The loader hides the slices that append a row, so those that are left do not show as dynamic.
    sizes = [body.tensors[node.inputs[2]] for node in body.nodes if node.op == "SLICE"]
    varies = any(x.is_dynamic for x in body.tensors) or any(x.data is None for x in sizes)
    return None if has_calls or varies or any(x.is_variable for x in body.tensors) else body


def _open(builder: ModelBuilder, node: Node, body: Subgraph, iterations: int) -> Loop:
    """The WHILE's outputs become inputs. What the body only hands on, it now reads where it is."""
    initial = list(filter(None, builder.inputs_of(node)))
    changing = [k for k in range(len(initial)) if body.inputs[k] != body.outputs[k]]
    arguments = [
        builder.tensor(builder.tensors[y], name=body.tensors[body.inputs[k]].name) if k in changing else x
        for k, (x, y) in enumerate(zip(initial, node.outputs, strict=True))
    ]
    following = builder.include(body, arguments)
    writers = {each.outputs[0]: each for each in builder.nodes if each.op == "DYNAMIC_UPDATE_SLICE"}
    loop = Loop(iterations, [], [])
    for k in _needed_positions(builder.original, node, body):
        x, y = initial[k], node.outputs[k]
        if k not in changing:
            shape = builder.constant(list(x.shape))
            builder.keep(Node(index=0, op="RESHAPE", inputs=(x.index, shape.index), outputs=(y,)))
        elif _only_collects(body, k) and x.data is not None and not x.data.any():
            loop.collected.append(Collected(y, *writers[following[k].index].inputs[1:]))
        else:
            loop.carried.append(Carried(arguments[k].index, y, x.index, following[k].index))
    return loop


def _needed_positions(graph: Subgraph, loop: Node, body: Subgraph) -> list[int]:
    """Of the loop's variables: those whose results are read, and those that they are computed from."""
    read = {*graph.outputs, *(index for node in graph.nodes for index in node.inputs)}
    needed, found = list[int](), [k for k, index in enumerate(loop.outputs) if index in read]
    while found != needed:
        needed, ends = found, [body.outputs[k] for k in found]
        read = {*ends, *(i for node in needed_nodes(body.nodes, body.tensors, ends) for i in node.inputs)}
        found = [k for k, index in enumerate(body.inputs) if k in needed or index in read]
    return needed


def _only_collects(body: Subgraph, position: int) -> bool:
    before, after = body.inputs[position], body.outputs[position]
    users = [node for node in body.nodes if {before, after}.intersection(node.inputs)]
    is_written = [(x.op, x.inputs[0], x.outputs) for x in users] == [
        ("DYNAMIC_UPDATE_SLICE", before, (after,))
    ]
    is_apart = before not in (*body.outputs, *chain(*(x.inputs[1:] for x in users)))
    return is_written and is_apart and body.outputs.count(after) == 1


class FloatValue(NamedTuple):
    """One that crosses the cut."""

    source: int
    """The tensor in which the body computes it, before any RESHAPE."""
    holders: list[int]
    """The flat graph's inputs that stand for it. They all have one format."""
    initial: Tensor | None


def float_values(model: Model) -> Iterator[FloatValue]:
    graph = model.subgraphs[0]
    reshaped = {node.outputs[0]: node.inputs[0] for node in graph.nodes if node.op == "RESHAPE"}
    for loop in OpenModel(model).loops:
        values = [(x.following, [x.current, x.result], graph.tensors[x.initial]) for x in loop.carried]
        for index, holders, initial in (*values, *((x.row, [x.result], None) for x in loop.collected)):
            while index in reshaped:
                index = reshaped[index]
            if graph.tensors[index].dtype == FLOAT32:
                yield FloatValue(index, holders, initial)


def closed(model: Model) -> Model:
    """Each open loop is a WHILE again. An output that lies in a body gives its values of all iterations."""
    ends, graph, subgraphs = OpenModel(model), model.subgraphs[0], list(model.subgraphs)
    if not ends.loops:
        return model
    main, outside = GraphBuilder(Configurer(model).step, list(graph.tensors)), list(graph.nodes)
    stacks: dict[int, int] = {}
    for loop in ends.loops:
        body, within = GraphBuilder(main.configure, main.tensors), loop.within(graph)
        body.nodes += [node for node in outside if within.intersection(node.inputs)]
        outside = [node for node in outside if within.isdisjoint(node.inputs)]
        stacks |= _close(main, body, loop, [index for index in ends.outputs if index in within], subgraphs)
    outputs = tuple(stacks.get(index, index) for index in ends.outputs)
    nodes = needed_nodes(_in_order(outside, main, outputs), main.tensors, outputs)
    subgraphs[0] = replace(
        graph, tensors=tuple(main.tensors), nodes=tuple(nodes), inputs=tuple(ends.inputs), outputs=outputs
    )
    metadata = {name: content for name, content in model.metadata.items() if name != _METADATA}
    return _tidied(replace(model, metadata=metadata), subgraphs)


class _Variable(NamedTuple):
    """One of a WHILE's: its input, the body's input and output, and its output."""

    initial: Tensor
    current: Tensor
    following: Tensor
    result: Tensor


def _close(
    main: GraphBuilder, body: GraphBuilder, loop: Loop, watched: Sequence[int], subgraphs: list[Subgraph]
) -> dict[int, int]:
    """Adds the WHILE and its two subgraphs. Gives the stack of each watched tensor's values."""
    tensors, counter = main.tensors, body.tensor(INDICES, ())
    variables = [_Variable(main.constant(0), counter, body.add("ADD", counter, 1), main.tensor(counter))]

    def collect(row: Tensor, start: Tensor, result: Tensor) -> None:
        rows = body.tensor(result)
        following = body.add("DYNAMIC_UPDATE_SLICE", rows, body.convert(row, rows), start)
        variables.append(_Variable(main.filled(rows.shape, 0, rows), rows, following, result))

    for current, result, initial, following in (map(tensors.__getitem__, x) for x in loop.carried):
        first = main.convert(initial, current)
        following = body.reshape(body.convert(following, current), current.shape)
        variables.append(_Variable(first, current, following, result))
    for result, row, start in (map(tensors.__getitem__, x) for x in loop.collected):
        collect(row, start, result)
    stacks = {}
    for x in map(tensors.__getitem__, dict.fromkeys(watched)):
        row = body.reshape(x, (1, -1, (1, *x.shape)[-1]))
        stacks[x.index] = main.tensor(x, (loop.iterations, *row.shape[1:]), x.name)
        collect(row, body.add("MUL", counter, [1, 0, 0]), stacks[x.index])
    ends = [x.following.index for x in variables]
    body.nodes[:] = needed_nodes(body.nodes, tensors, ends)
    own = {ABSENT, *(x.current.index for x in variables), *chain(*(node.outputs for node in body.nodes))}
    read = {*ends, *chain(*(node.inputs for node in body.nodes))}
    variables += [
        _Variable(x, x, x, main.tensor(x))
        for x in map(tensors.__getitem__, sorted(read - own))
        if x.data is None
    ]

    initials, currents, followings, results = zip(*variables, strict=True)
    condition = GraphBuilder(main.configure)
    tested = [condition.tensor(x) for x in currents]
    goes_on = condition.add("LESS", tested[0], loop.iterations, like=plain(BOOL))
    first_index = len(subgraphs)
    subgraphs.append(condition.to_subgraph(tested, [goes_on], first_index))
    subgraphs.append(body.to_subgraph(currents, followings, first_index + 1))
    main.add_node("WHILE", initials, [], cond_subgraph_index=first_index, body_subgraph_index=first_index + 1)
    main.nodes[-1] = replace(main.nodes[-1], outputs=tuple(y.index for y in results))
    return {index: stack.index for index, stack in stacks.items()}


def _in_order(nodes: Sequence[Node], added: GraphBuilder, outputs: Sequence[int]) -> list[Node]:
    """`nodes` keep their order, and an added one comes just before the first that needs it."""
    writers = {y: x for x in (*nodes, *added.nodes) for y in x.outputs if not added.tensors[y].is_variable}
    ordered: dict[Node, None] = {}

    def place(node: Node | None) -> None:
        if node and node not in ordered:
            for index in node.inputs:
                place(writers.get(index))
            ordered[node] = None

    for node in (*nodes, *map(writers.get, outputs)):
        place(node)
    return list(ordered)


def _tidied(model: Model, subgraphs: Sequence[Subgraph]) -> Model:
    return renumbered(replace(model, subgraphs=tuple(subgraphs)), [len(x.tensors) for x in subgraphs])
