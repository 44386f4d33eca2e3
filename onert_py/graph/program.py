"""A subgraph as configured steps, and what keeps it from running."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, Shape
from onert_py.base.records import record
from onert_py.errors import UnsupportedError
from onert_py.graph.model import UNNUMBERED, Node, Subgraph, Tensor
from onert_py.graph.step import State, Step

ProgramKey: TypeAlias = tuple[int, tuple[Shape, ...]]
"""A subgraph's index and its input shapes."""


@record()
class Problem:
    """A node that we cannot run. Its step has the file's shapes, so the rest can be inspected and planned."""

    subgraph: Subgraph
    node: Node
    reason: str


@record()
class Stage:
    """A step, with the node that it came from and the subgraphs that it may call."""

    node: Node
    step: Step
    callees: tuple["Program", ...] = ()
    merged: tuple[Node, ...] = ()
    """The other nodes whose work a pass has moved into this step."""
    spared_macs: int = 0

    @property
    def macs(self) -> int:
        """As the model has them, with those that a pass has spared the step."""
        return self.step.macs + self.spared_macs

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(sorted({self.node, *self.merged}, key=lambda node: node.index))


@record(kw_only=True)
class Program:
    """One subgraph, configured for particular input shapes. Folded nodes have no stage."""

    subgraph: Subgraph
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    stages: tuple[Stage, ...]
    tensors: Mapping[int, Tensor]
    """Every tensor that has a value, as inferred, by its index."""
    problems: tuple[Problem, ...]
    """Those of its callees included."""

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(stage.step for stage in self.stages)

    @cached_property
    def may_end_early(self) -> bool:
        return any(stage.step.may_end_run for stage in self.stages)

    @property
    def key(self) -> ProgramKey:
        return self.subgraph.index, tuple(tensor.shape for tensor in self.inputs)

    @property
    def states(self) -> dict[str, State]:
        """Those that it and its callees use, by key."""
        used = (*(x for step in self.steps for x in step.inputs), *self.outputs)
        own = {x.key: x for x in used if isinstance(x, State)}
        called = (callee.states for stage in self.stages for callee in stage.callees)
        return own | {key: state for states in called for key, state in states.items()}

    def fresh_ids(self) -> Iterator[int]:
        """For the tensors that a pass invents."""
        return count(max(len(self.subgraph.tensors), max(self.tensors, default=0) + 1))

    def with_stages(self, stages: Iterable[Stage]) -> "Program":
        """The same program with other stages, whose operands are then among its tensors."""
        stages = tuple(stages)
        operands = {
            x.index: x for stage in stages for x in stage.step.operands if x.index not in self.tensors
        }
        assert UNNUMBERED not in operands, "a tensor that a pass invents takes one of `fresh_ids`"
        return replace(self, stages=stages, tensors={**self.tensors, **operands})


def advice_on_size(program: Program) -> str:
    """A sentence to follow a message that the program does not fit, if it has layers in float."""
    if not any(step.macs and step.outputs[0].dtype == FLOAT32 for step in program.steps if step.outputs):
        return ""
    return "Its layers are float32, and `onert-py quantize` makes them about a quarter of the size."


def require_supported(*programs: Program) -> None:
    """Raise one error that lists everything unsupported."""
    raise_problems("the model cannot run", [problem for program in programs for problem in program.problems])


def raise_problems(heading: str, problems: Sequence[Problem]) -> None:
    """If there are problems, raise one error that gives each reason once, with its places."""
    places: dict[str, dict[str, None]] = {}
    for problem in problems:
        subgraph, node = problem.subgraph.index, problem.node
        place = f"{node.index} of subgraph {subgraph}" if subgraph else str(node.index)
        places.setdefault(f"{node.op}: {problem.reason}", {})[place] = None
    if places:
        lines = [f"  {reason} (operator {', '.join(where)})" for reason, where in places.items()]
        raise UnsupportedError("\n".join([f"{heading}:", *lines]))


def evaluate(step: Step, inputs: Sequence[Array | None]) -> list[Array]:
    """Run a step once, outside any arena."""
    outputs = [np.empty(tensor.shape, tensor.dtype) for tensor in step.outputs]
    if not step.is_empty:
        with np.errstate(all="ignore"):
            step.run(inputs, outputs)
    return outputs
