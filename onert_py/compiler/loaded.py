"""Loads a model and configures its programs, even if some of its operators cannot run."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from onert_py.base.arrays import Array
from onert_py.base.roundings import DEFAULT_ROUNDINGS, Roundings
from onert_py.compiler.configurer import Configurer
from onert_py.errors import InputError, ModelError, OnertError
from onert_py.formats import ModelSource, model_bytes, read_model
from onert_py.graph import Node, Subgraph, Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.specs import InputShapes, chosen_shapes
from onert_py.graph.step import Runtime, State, Step
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.ops.registry import Operator


class LoadedModel:
    """Subgraphs are configured when first asked for. `input_shapes` are for the first."""

    def __init__(
        self,
        source: ModelSource,
        limits: Limits = DEFAULT_LIMITS,
        *,
        input_shapes: InputShapes | None = None,
        custom_operators: Mapping[str, Operator] | None = None,
        roundings: Roundings = DEFAULT_ROUNDINGS,
    ) -> None:
        self.limits = limits
        self.content = model_bytes(source, limits)
        self.model = read_model(self.content, limits)
        self.configurer = Configurer(self.model, limits, custom_operators, roundings)
        self.entries = sorted({0, *(signature.subgraph for signature in self.model.signatures)})
        """The subgraphs that a caller can run."""
        self._shapes = chosen_shapes(self.model, input_shapes)
        self._entries: dict[int, Program] = {}

    def entry(self, subgraph: int) -> Program:
        if subgraph not in self._entries:
            try:
                program = self.configurer.program(subgraph, None if subgraph else self._shapes)
            except (InputError, ModelError) as error:
                if not (unsized := self._unsized_inputs(subgraph)):
                    raise
                raise type(error)(
                    f"{error}. The file leaves a size of input {unsized[0].name!r} open, and stores it as "
                    f"{list(unsized[0].shape)}. If that is too small, give the real shape with --input-shape "
                    "or input_shapes=."
                ) from None
            self._entries[subgraph] = program
        return self._entries[subgraph]

    def first_program(self, subgraph: int) -> Program:
        """`entry`, for a caller that configures again for the inputs that it gets.

        The converter stores an open size as 1, at which a model need not work. This program then has the
        file's inputs and outputs, and running it says what is wrong with them.
        """
        try:
            return self.entry(subgraph)
        except (InputError, ModelError) as error:
            if not self._unsized_inputs(subgraph):
                raise
            reason = str(error)
        problems = self.configurer.program_for_any_size(subgraph).problems
        return replace(_refusing_program(self.model.subgraphs[subgraph], reason), problems=problems)

    def _unsized_inputs(self, subgraph: int) -> list[Tensor]:
        """Those with an open size that is stored as 1, unless the caller has chosen the shapes."""
        graph = self.model.subgraphs[subgraph]
        inputs = [graph.tensors[index] for index in graph.inputs]
        if not graph.nodes or (not subgraph and self._shapes != [x.shape for x in inputs]):
            return []
        return [x for x in inputs if any(x.shape[axis] <= 1 for axis in x.open_axes)]

    def main(self) -> Program:
        return self.entry(0)

    @cached_property
    def errors(self) -> dict[int, OnertError]:
        """Why an entry point's subgraph could not be configured."""
        errors = {}
        for subgraph in self.entries:
            try:
                self.entry(subgraph)
            except OnertError as error:
                errors[subgraph] = error.with_traceback(None)
        return errors

    @cached_property
    def programs(self) -> dict[int, Program]:
        """By subgraph. One that is malformed, or that nothing calls, is missing."""
        programs: dict[int, Program] = {}
        waiting = [self.entry(subgraph) for subgraph in reversed(self.entries) if subgraph not in self.errors]
        while waiting:
            program = waiting.pop()
            if programs.setdefault(program.subgraph.index, program) is program:
                waiting += reversed([callee for stage in program.stages for callee in stage.callees])
        return programs

    @cached_property
    def runs(self) -> Counter[int]:
        """How often each subgraph runs when each entry point has. A loop of unknown length counts once."""
        runs: Counter[int] = Counter()
        waiting = [(self.programs[subgraph], 1) for subgraph in self.entries if subgraph in self.programs]
        for program, times in waiting:
            runs[program.subgraph.index] += times
            for stage in program.stages:
                iterations = 1 if stage.step.iterations is None else stage.step.iterations
                waiting += [(callee, times * iterations) for callee in stage.callees]
        return runs

    @cached_property
    def states(self) -> tuple[State, ...]:
        """Of every entry point that could be configured."""
        return tuple(self.configurer.states.values()) if self.programs else ()

    def inferred(self, subgraph: Subgraph, index: int) -> Tensor:
        """A tensor with the shape that we infer, or else the file's."""
        program = self.programs.get(subgraph.index)
        return program.tensors.get(index, subgraph.tensors[index]) if program else subgraph.tensors[index]

    def step(self, node: Node) -> Step | None:
        """None for a node that is folded, or was never reached."""
        return self._steps.get(node)

    @cached_property
    def _steps(self) -> dict[Node, Step]:
        return {stage.node: stage.step for program in self.programs.values() for stage in program.stages}

    @cached_property
    def unsupported(self) -> dict[Node, str]:
        """Why we cannot run a node."""
        return {issue.node: issue.reason for program in self.programs.values() for issue in program.problems}


def _refusing_program(graph: Subgraph, reason: str) -> Program:
    tensors = {index: replace(graph.tensors[index], data=None) for index in (*graph.inputs, *graph.outputs)}
    inputs, outputs = (tuple(tensors[index] for index in side) for side in (graph.inputs, graph.outputs))
    computed = tuple(x for x in tensors.values() if x.index not in graph.inputs)
    stage = Stage(graph.nodes[0], Step(_refuse_shapes, reason, inputs, computed, returns_outputs=True))
    return Program(
        subgraph=graph, inputs=inputs, outputs=outputs, stages=(stage,), tensors=tensors, problems=()
    )


def _refuse_shapes(reason: str, runtime: Runtime, *inputs: Array) -> list[Array]:
    shapes = ", ".join(str(list(x.shape)) for x in inputs)
    raise InputError(f"the model cannot take inputs of shape {shapes}: {reason}")
