"""Gives lowered stages their order and their places in the arena."""

from collections.abc import Sequence
from dataclasses import replace

from onert_py.compiler.compiled import Compiled, CompiledStage, LoweredProgram
from onert_py.graph.program import Program
from onert_py.kernels.target import Target
from onert_py.limits import Limits
from onert_py.memory.placement import QUICK, THOROUGH
from onert_py.memory.planner import plan_arena
from onert_py.memory.reordering import better_order


def best_planned(lowered: LoweredProgram, target: Target, limits: Limits) -> Compiled:
    program, stages, _ = lowered
    compiled = planned(program, stages, target)
    scratch = compiled.plan.scratch_bytes
    if not program.may_end_early and (
        order := better_order(program, scratch, target.alignment, _effort(target))
    ):
        reordered = planned(program, [stages[position] for position in order], target)
        compiled = min(compiled, reordered, key=lambda choice: choice.plan.arena_bytes)
    limits.check("arena_bytes", compiled.plan.arena_bytes, "the arena's size in bytes")
    return compiled


def planned(program: Program, stages: Sequence[CompiledStage], target: Target) -> Compiled:
    program = replace(program, stages=tuple(each.stage for each in stages))
    overlap_offsets = {
        position: each.lowered.overlap_offset
        for position, each in enumerate(stages)
        if target.is_device and each.lowered and each.lowered.overlap_offset is not None
    }
    scratch = [each.scratch_bytes for each in stages]
    plan = plan_arena(program, scratch, target.alignment, overlap_offsets, _effort(target))
    return Compiled(
        program=program, target=target, stages=tuple(stages), plan=plan, overlap_offsets=overlap_offsets
    )


def _effort(target: Target) -> int:
    return THOROUGH if target.is_device else QUICK
