"""What the compiler gives: stages in running order, their calls, and the plan of their arena."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from onert_py.base.records import record
from onert_py.graph import Node
from onert_py.graph.program import Problem, Program, Stage
from onert_py.graph.step import Aliasing, State
from onert_py.kernels.form import Lowered, Operand
from onert_py.kernels.target import Target
from onert_py.memory.lifetimes import in_arena
from onert_py.memory.plan import Plan


class PushedRows(NamedTuple):
    """How the first stage gets its input. In a loop, each `band` of rows starts one iteration."""

    rows: int
    row_bytes: int
    band: int
    place: Operand
    """Where a band is written."""
    counter: State


@record()
class CompiledStage:
    stage: Stage
    lowered: Lowered | None
    """None if it runs in NumPy."""
    callees: tuple["Compiled", ...] = ()
    """The subgraphs that it calls from Python."""
    pushed: PushedRows | None = None
    unpacking: Callable[[frozenset[Node]], "CompiledStage"] | None = None
    """For a loop or a branch on a device: the same stage, with these as its target's `unpacked_nodes`."""

    @property
    def scratch_bytes(self) -> int:
        """A called subgraph's arena is its caller's scratch."""
        own = self.lowered.scratch_bytes if self.lowered else 0
        return max([own, *(callee.plan.arena_bytes for callee in self.callees)])


class LoweredProgram(NamedTuple):
    """After the passes and lowering, with no plan yet."""

    program: Program
    stages: Sequence[CompiledStage]
    blockers: Sequence[Problem]
    """Why some steps have no C, those of its callees included."""

    @property
    def is_all_c(self) -> bool:
        return not self.blockers


@record(kw_only=True)
class Compiled:
    program: Program
    """After the passes, with its stages in the order that they run."""
    target: Target
    stages: tuple[CompiledStage, ...]
    plan: Plan
    overlap_offsets: dict[int, int]
    """Overlap offsets by step position: how many bytes before its input an output must start."""
    trade_offs: Callable[[], dict[int, int]] = dict
    """For a device, finds alternative schedules, as a map from RAM bytes to estimated instructions."""

    def is_idle(self, position: int) -> bool:
        """The step writes nothing, or is a view that the plan put on top of its source."""
        step, offsets = self.stages[position].stage.step, self.plan.offsets
        if step.aliasing is Aliasing.VIEW and (source := step.inputs[0]) and in_arena(source):
            return offsets[source.index] == offsets[step.outputs[0].index]
        return step.is_empty
