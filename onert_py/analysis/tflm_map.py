"""The memory map of a model in TFLM."""

from dataclasses import replace

from onert_py.analysis.advice import with_legalizing_advice
from onert_py.analysis.checking import verdict_of
from onert_py.analysis.memory_map import MemoryMap, TflmChoices, caveats, memory_map, region
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Tensor
from onert_py.memory.blocks import covering
from onert_py.memory.events import Event
from onert_py.runtimes.tflm import VERSION
from onert_py.runtimes.tflm.arena import BREAKS_PRESERVING, TflmArena, offline_plan, places_any
from onert_py.runtimes.tflm.device_arena import device_arena
from onert_py.runtimes.tflm.embedding import best_plan, reordered, view_owners


def tflm_map(loaded: LoadedModel, target: str) -> MemoryMap:
    arena = TflmArena(loaded, target)
    present = offline_plan(loaded.model)
    plan = present or arena.empty_plan()
    activations, owners = arena.activations(plan), view_owners(arena)
    blocks, offsets = arena.allocate(plan)
    tenants: dict[tuple[Tensor, int], list[Tensor]] = {}
    for tensor, offset in zip(activations, offsets, strict=False):
        tenants.setdefault((owners.get(tensor, tensor), offset), []).append(tensor)
    regions = [
        region("activation", covering([activations[tensor] for tensor in held]), offset, held)
        for (_, offset), held in tenants.items()
    ]
    regions += [region("scratch", blocks[i], offsets[i]) for i in range(len(activations), len(blocks))]
    events = list(arena.events)
    if any(block.stop > len(events) for block in blocks):
        events.append(Event(loaded.model.subgraphs[0], None, "unreached"))
    notes = [
        f"The sizes are those of {VERSION}, built by GCC for a Cortex-M4.",
        *([BREAKS_PRESERVING] if places_any(present) else []),
        *caveats(loaded),
    ]
    whole, verdict = device_arena(arena, plan), verdict_of(loaded, target)
    return replace(
        memory_map(target, events, regions, loaded.states, notes),
        flash_bytes=len(loaded.content),
        tflm=_tflm_choices(arena),
        device_arena_bytes=whole.total_bytes,
        device_arena=whole,
        setup=verdict.setup,
        blockers=with_legalizing_advice(loaded, target, verdict.blockers),
    )


def _tflm_choices(arena: TflmArena) -> TflmChoices:
    choices = [device_arena(choice, best_plan(choice)) for choice in (arena, reordered(arena)) if choice]
    best = min(choices, key=lambda choice: choice.head_bytes)
    return TflmChoices(
        greedy_bytes=arena.arena_bytes(arena.empty_plan()),
        embedded_bytes=choices[0].head_bytes,
        reordered_bytes=best.head_bytes,
        embedded_device_bytes=choices[0].total_bytes,
        reordered_device_bytes=best.total_bytes,
    )
