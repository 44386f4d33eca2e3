"""Plans the arena of one program, and has the plan checked."""

from collections.abc import Mapping, Sequence

from onert_py.graph.program import Program
from onert_py.memory.blocks import Block, height, live_bytes
from onert_py.memory.checker import check_plan
from onert_py.memory.lifetimes import find_lifetimes, find_overlaps, scratch_blocks
from onert_py.memory.overlap import overlapped_bound, savings, tighten
from onert_py.memory.placement import ALIGNMENT, QUICK, aligned, place
from onert_py.memory.plan import Plan


def plan_arena(
    program: Program,
    scratch_bytes: Sequence[int],
    alignment: int = ALIGNMENT,
    overlap_offsets: Mapping[int, int] | None = None,
    effort: int = QUICK,
) -> Plan:
    """A step in `overlap_offsets` may overwrite its first input, if its output starts that far before."""
    lifetimes = find_lifetimes(program)
    scratch = scratch_blocks(scratch_bytes)
    blocks = [*lifetimes.blocks, *scratch.values()]
    offsets = place(blocks, alignment, effort)
    if overlaps := find_overlaps(program, lifetimes, overlap_offsets or {}):
        offsets = tighten(blocks, overlaps, offsets, alignment)
    scratch_at = dict(zip(scratch, offsets[len(lifetimes.blocks) :], strict=True))
    plan = Plan(
        arena_bytes=height(aligned(blocks, alignment), offsets),
        lower_bound=overlapped_bound(blocks, overlaps, alignment),
        offsets={tensor: offsets[block] for tensor, block in lifetimes.block_of.items()},
        scratch_offsets=tuple(scratch_at.get(time, 0) for time in range(len(scratch_bytes))),
        scratch_bytes=tuple(scratch_bytes),
        dynamic_tensors=tuple(index for index, tensor in program.tensors.items() if tensor.is_dynamic),
        alignment=alignment,
    )
    check_plan(program, plan, overlap_offsets)
    return plan


def bytes_in_use(program: Program, plan: Plan, overlap_offsets: Mapping[int, int]) -> list[int]:
    """The least that any placement needs: as the inputs arrive, at each step, and for the outputs."""
    lifetimes = find_lifetimes(program)
    blocks = aligned([*lifetimes.blocks, *scratch_blocks(plan.scratch_bytes).values()], plan.alignment)
    shared = savings(blocks, find_overlaps(program, lifetimes, overlap_offsets), plan.alignment)
    return live_bytes([*blocks, *shared, Block(0, 0, len(program.stages) + 2)])
