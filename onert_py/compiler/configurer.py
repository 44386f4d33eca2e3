"""Turns a graph into steps: infers shapes, folds constants, and adds the location to errors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from onert_py.base.arrays import INT8, OPAQUE, Array, Shape
from onert_py.base.processor import rounding_to_nearest
from onert_py.base.roundings import DEFAULT_ROUNDINGS, Roundings
from onert_py.errors import ModelError, OnertError, UnsupportedError
from onert_py.graph import ABSENT, UNNUMBERED, Model, Node, Subgraph, Tensor
from onert_py.graph.program import Problem, Program, Stage, evaluate
from onert_py.graph.step import Deferred, Runtime, State, Step, write_constants
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.ops.adapters import configure
from onert_py.ops.control.variables import assignment
from onert_py.ops.node_view import NeedsData, NodeView
from onert_py.ops.registry import OPERATORS, Operator

# Folding must not turn a small file into a large constant, as FILL or TILE could.
_FOLDING_GROWTH, _FOLDING_ALLOWANCE = 8, 4096


def configure_and_run(params: Deferred, runtime: Runtime, *inputs: Array | None) -> list[Array]:
    return runtime.evaluate(params, inputs)


def refuse(reason: str, runtime: Runtime, *inputs: Array | None) -> list[Array]:
    raise UnsupportedError(reason)


@dataclass(eq=False, repr=False)
class _Draft:
    """A subgraph while it is being configured."""

    graph: Subgraph
    tensors: dict[int, Tensor]
    stages: list[Stage] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    callees: list[Program] = field(default_factory=list)
    """Those of the current node."""
    invented: int = 0

    def numbered(self, step: Step) -> Step:
        """The step, with an id for each operand that its operator invented."""
        if all(x is None or x.index != UNNUMBERED for x in step.inputs):
            return step
        return replace(step, inputs=tuple(x and self._with_id(x) for x in step.inputs))

    def _with_id(self, tensor: Tensor) -> Tensor:
        if tensor.index == UNNUMBERED:
            tensor = replace(tensor, index=len(self.graph.tensors) + self.invented)
            self.tensors[tensor.index] = tensor
            self.invented += 1
        return tensor

    def read(self, index: int) -> Tensor:
        if index not in self.tensors:
            name = self.graph.tensors[index].name
            if not any(index in node.outputs for node in self.graph.nodes):
                raise ModelError(
                    f"tensor {index} ({name!r}) has no data, and nothing writes it. If the weights are in a "
                    "weights-only file, pass --weights X.wof, or put it beside the model under the same name."
                )
            raise ModelError(f"tensor {index} ({name!r}) is read before it is written")
        return self.tensors[index]

    def write(self, node: Node, output: Tensor) -> None:
        earlier = self.tensors.get(output.index)
        if isinstance(earlier, State):
            # A variable tensor keeps its value between runs.
            self.stages.append(Stage(node, assignment(output, earlier)))
        elif earlier is not None:
            raise ModelError(f"tensor {output.index} ({output.name!r}) is written twice")
        self.tensors[output.index] = output


class Configurer:
    """Configures the subgraphs of one model. `custom_operators` are the user's, and come before ours."""

    def __init__(
        self,
        model: Model,
        limits: Limits = DEFAULT_LIMITS,
        custom_operators: Mapping[str, Operator] | None = None,
        roundings: Roundings = DEFAULT_ROUNDINGS,
    ) -> None:
        self.model = model
        self.limits = limits
        self.roundings = roundings
        self.custom_operators = custom_operators or {}
        self.states: dict[str, State] = {}
        self.handles: dict[tuple[str, str], int] = {}
        self._open: list[_Draft] = []
        self._spent: Counter[str] = Counter()
        self._batch = 1
        """The largest ratio so far of a caller's input size to the file's."""

    def copy(self) -> "Configurer":
        """A configurer for another thread, which shares this one's states."""
        other = Configurer(self.model, self.limits, self.custom_operators, self.roundings)
        other.states.update(self.states)
        other.handles.update(self.handles)
        other._batch = self._batch
        return other

    @rounding_to_nearest
    def program(self, subgraph: int = 0, input_shapes: Sequence[Shape] | None = None) -> Program:
        graph = self.model.subgraphs[subgraph]
        inputs = [replace(graph.tensors[index], data=None) for index in graph.inputs]
        if input_shapes is not None:
            declared = max(sum(x.size for x in inputs), 1)
            inputs = [replace(x, shape=shape) for x, shape in zip(inputs, input_shapes, strict=True)]
            if subgraph in (0, *(entry.subgraph for entry in self.model.signatures)):
                self._batch = max(self._batch, sum(x.size for x in inputs) // declared)
        self._spent.clear()
        return self._configure_subgraph(graph, inputs)

    def program_for_any_size(self, subgraph: int) -> Program:
        """With each node that reads an input of open size left to be configured when it runs."""
        graph = self.model.subgraphs[subgraph]
        inputs = (graph.tensors[index] for index in graph.inputs)
        self._spent.clear()
        return self._configure_subgraph(
            graph, [replace(x, data=None, is_dynamic=bool(x.open_axes)) for x in inputs]
        )

    def configure_callee(self, subgraph: int, inputs: Sequence[Tensor], inlined: bool = False) -> Program:
        if not 0 <= subgraph < len(self.model.subgraphs):
            raise ModelError(f"it calls subgraph {subgraph}, but the model has {len(self.model.subgraphs)}")
        graph = self.model.subgraphs[subgraph]
        if any(draft.graph is graph for draft in self._open):
            raise ModelError(f"subgraph {subgraph} calls itself")
        self.limits.check("subgraph_depth", len(self._open), "the depth of subgraph calls")
        declared = [graph.tensors[index] for index in graph.inputs]
        if [x.dtype for x in declared] != [x.dtype for x in inputs]:
            raise ModelError(f"its operands do not match the inputs of subgraph {subgraph}")
        parameters = [
            replace(x, shape=given.shape, is_dynamic=given.is_dynamic, data=given.data)
            for x, given in zip(declared, inputs, strict=True)
        ]
        # The calling step is charged for the callee's work, as often as it calls it.
        work = self._spent["work"]
        callee, caller = self._configure_subgraph(graph, parameters), self._open[-1]
        self._spent["work"] = work
        if any(y.is_dynamic for y in callee.outputs):
            from onert_py.compiler.passes.row_updates import replace_rows_in_place

            # This pass cannot wait for the compiler: the caller's shapes depend on it.
            callee = replace_rows_in_place(callee)
        if inlined:
            return callee
        caller.problems += callee.problems
        # Otherwise it is planned when it is called, for the shapes that it gets then.
        if not any(x.is_dynamic for x in inputs):
            caller.callees.append(callee)
        return callee

    @rounding_to_nearest
    def step(self, graph: Subgraph, node: Node, inputs: Sequence[Tensor | None]) -> Step:
        """Configure one node. An error does not yet say where it is."""
        operator = (self.custom_operators.get(node.op) if node.is_custom else None) or OPERATORS.get(node.op)
        if operator is None or operator.is_custom != node.is_custom:
            raise UnsupportedError(f"no such {'custom ' if node.is_custom else ''}operator is known")
        view = NodeView(node, inputs, graph, self)
        try:
            if any(x and x.is_dynamic for x in inputs) and not operator.takes_dynamic_inputs:
                raise NeedsData
            with np.errstate(all="ignore"):
                step = configure(operator, view)
        except NeedsData:
            outputs = tuple(map(view.dynamic_output, range(view.output_count)))
            deferred = Deferred(graph, node, tuple(inputs))
            return Step(configure_and_run, deferred, deferred.inputs, outputs, returns_outputs=True)
        for state in step.inputs:
            if isinstance(state, State):
                self._check_size(state, "its state")
                self.states.setdefault(state.key, state)
        for position, output in enumerate(step.outputs):
            if not output.is_dynamic:
                self._check_size(output, f"output {position}")
        self.limits.check("work", step.work // self._batch, "its work")
        return step

    def configure(self, node: NodeView) -> Step:
        return configure(OPERATORS[node.node.op], node)

    def _check_size(self, tensor: Tensor, role: str) -> None:
        self.limits.check(
            "tensor_elements", tensor.extent // self._batch, f"the number of elements in {role}"
        )

    def _spend(self, limit: str, amount: int, what: str) -> None:
        """Count towards a limit over one program and all that it calls, a subgraph once for each caller."""
        self._spent[limit] += amount
        self.limits.check(limit, self._spent[limit], what)

    def _configure_subgraph(self, graph: Subgraph, inputs: Sequence[Tensor]) -> Program:
        self._spend("operators", len(graph.nodes), "the number of operators, over all calls,")
        self._spend("tensors", len(graph.tensors), "the number of tensors, over all calls,")
        for tensor in inputs:
            if tensor.dtype == OPAQUE:
                raise UnsupportedError(f"input {tensor.name!r} has the type {tensor.stored_type.lower()}")
            self._check_size(tensor, f"input {tensor.name!r}")
            self.limits.check("arena_bytes", tensor.nbytes, f"the size of input {tensor.name!r} in bytes")
        draft = _Draft(graph, _initial_tensors(graph) | {tensor.index: tensor for tensor in inputs})
        self._open.append(draft)
        try:
            for node in graph.nodes:
                try:
                    self._add_node(draft, node)
                except OnertError as error:
                    raise type(error)(f"{graph.locate(node)}: {error}") from None
        finally:
            self._open.pop()
        program = Program(
            subgraph=graph,
            inputs=tuple(inputs),
            outputs=tuple(map(draft.read, graph.outputs)),
            stages=tuple(draft.stages),
            tensors=draft.tensors,
            problems=tuple(draft.problems),
        )
        if program.may_end_early and any(tensor.is_dynamic for tensor in program.tensors.values()):
            raise UnsupportedError(f"subgraph {graph.index} both skips operators and has sizes that vary")
        return program

    def _add_node(self, draft: _Draft, node: Node) -> None:
        draft.callees = []
        step = self._step_or_placeholder(draft, node)
        outputs = step.outputs
        if step.kernel is not refuse:
            self._spend("work", step.work // self._batch, "the work of one run")
        if step.macs and not draft.callees:
            # Each layer gets its own reshaped copy, though layers may share their weights in the file.
            weights = sum(x.nbytes for x in step.operands if x.data is not None)
            self._spend("unpacked_bytes", weights, "the size of the weights, over all layers,")
        if _is_foldable(step):
            self._spend("unpacked_bytes", sum(y.nbytes for y in outputs), "the size of computed constants")
            outputs = tuple(_constant_or_state(draft, y) for y in _fold(step))
        else:
            draft.stages.append(Stage(node, draft.numbered(step), tuple(draft.callees)))
        for output in outputs:
            draft.write(node, output)

    def _step_or_placeholder(self, draft: _Draft, node: Node) -> Step:
        graph = draft.graph
        # A custom operator that we lack may take its working memory as inputs, as Vela's does.
        is_unknown = node.is_custom and node.op not in self.custom_operators and node.op not in OPERATORS
        read = draft.tensors.get if is_unknown else draft.read
        inputs = tuple(None if index == ABSENT else read(index) for index in node.inputs)
        try:
            return self.step(graph, node, inputs)
        except UnsupportedError as error:
            reason = str(error)
            draft.problems.append(Problem(graph, node, reason))
        except ModelError as error:
            # After a placeholder step, shapes may be stale, so a mismatch does not prove the model malformed.
            if not any(caller.problems for caller in self._open):
                raise
            reason = str(error)
        outputs = tuple(replace(graph.tensors[index], data=None) for index in node.outputs)
        return Step(refuse, reason, inputs, outputs, returns_outputs=True)


def _initial_tensors(graph: Subgraph) -> dict[int, Tensor]:
    """Constants and variables: the tensors that have a value before any node runs."""
    read: set[int] = set()
    written_first: set[int] = set()
    # A custom operator's working memory, such as Vela's scratch, is an input that nothing writes.
    workspace = {index for node in graph.nodes if node.is_custom for index in node.inputs}
    workspace -= {index for node in graph.nodes for index in node.outputs}
    for node in graph.nodes:
        read.update(node.inputs)
        written_first.update(index for index in node.outputs if index not in read)
    tensors: dict[int, Tensor] = {}
    for tensor in graph.tensors:
        if tensor.index in written_first:
            continue
        if tensor.is_variable:
            # TFLM resets an int8 variable to its zero point, and any other to zero bytes.
            zero = tensor.zero_point if tensor.dtype == INT8 and tensor.quantization else 0
            tensors[tensor.index] = _state(graph, tensor, zero)
        elif tensor.data is not None or tensor.dtype == OPAQUE:
            tensors[tensor.index] = tensor
        elif tensor.size == 0:
            tensors[tensor.index] = replace(tensor, data=np.zeros(tensor.shape, tensor.dtype))
        elif tensor.index in workspace:
            tensors[tensor.index] = _state(graph, tensor, 0)
    return tensors


def _state(graph: Subgraph, variable: Tensor, initial: int | Array) -> State:
    return State(**vars(variable), key=f"subgraph {graph.index}, tensor {variable.index}", initial=initial)


def _constant_or_state(draft: _Draft, folded: Tensor) -> Tensor:
    """A float16 model dequantizes the first value of an LSTM's state, which LiteRT does only once."""
    if folded.is_variable and folded.data is not None and folded.index not in draft.tensors:
        return _state(draft.graph, replace(folded, data=None), folded.data)
    return folded


def _is_foldable(step: Step) -> bool:
    inputs = [tensor for tensor in step.inputs if tensor is not None]
    if step.returns_outputs or any(tensor.data is None for tensor in inputs):
        return False
    budget = _FOLDING_GROWTH * sum(tensor.nbytes for tensor in inputs) + _FOLDING_ALLOWANCE
    return step.kernel is write_constants or sum(tensor.nbytes for tensor in step.outputs) <= budget


def _fold(step: Step) -> tuple[Tensor, ...]:
    """The step's outputs as constants."""
    values = evaluate(step, [None if tensor is None else tensor.data for tensor in step.inputs])
    for value in values:
        value.flags.writeable = False
    return tuple(replace(tensor, data=value) for tensor, value in zip(step.outputs, values, strict=True))
