"""A compiled program in a device's one arena: activations and scratch, then state."""

from collections.abc import Mapping
from dataclasses import dataclass

from onert_py.base.arrays import round_up
from onert_py.base.views import result
from onert_py.compiler.compiled import Compiled
from onert_py.compiler.pipeline import compile
from onert_py.cores.table import device_target
from onert_py.graph.program import Program
from onert_py.graph.step import State
from onert_py.kernels.form import Lowered
from onert_py.kernels.target import Target
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.memory.placement import ALIGNMENT
from onert_py.memory.plan import Plan


@result
@dataclass(frozen=True, eq=False, kw_only=True)
class ExportPlan:
    program: Program
    """With its stages in the order that they run."""
    lowered: tuple[Lowered, ...]
    """For each step."""
    plan: Plan
    """The activations and scratch, which start the arena."""
    states: tuple[State, ...]
    state_offsets: Mapping[str, int]
    """By each state's key."""
    arena_bytes: int
    """All the RAM but the stack."""
    compiled: Compiled

    @property
    def state_bytes(self) -> int:
        return sum(round_up(state.nbytes, ALIGNMENT) for state in self.states)


def plan_export(
    program: Program, target: Target | None = None, limits: Limits = DEFAULT_LIMITS
) -> ExportPlan:
    """Raises one UnsupportedError that lists the blockers, if there are any."""
    compiled = compile(program, target or device_target(), limits)
    states, state_offsets, end = compiled.program.states, {}, compiled.plan.arena_bytes
    for key, state in states.items():
        state_offsets[key] = end
        end += round_up(state.nbytes, ALIGNMENT)
    limits.check("arena_bytes", end, "the arena's size in bytes")
    return ExportPlan(
        program=compiled.program,
        lowered=tuple(each.lowered for each in compiled.stages if each.lowered),
        plan=compiled.plan,
        states=tuple(states.values()),
        state_offsets=state_offsets,
        # C has no empty arrays.
        arena_bytes=max(end, ALIGNMENT),
        compiled=compiled,
    )
