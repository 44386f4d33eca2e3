"""The memory map of a program that we compile: for this host, or as exported C."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from onert_py.analysis.memory_map import MemoryMap, TradeOff, caveats, memory_map, region
from onert_py.analysis.regions import Region
from onert_py.base.arrays import round_up
from onert_py.compiler.link import Image
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.compiler.schedule.loop import RowLoop
from onert_py.cores.host.core import host_target
from onert_py.executor.extension import choose_isa
from onert_py.export.flash import exported_bytes, smallest_or_fitting
from onert_py.export.sources import ModelSources, model_sources
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Step
from onert_py.kernels.target import ANY_CORE, Target
from onert_py.memory.blocks import Block
from onert_py.memory.events import Event
from onert_py.memory.lifetimes import find_lifetimes, find_overlaps, scratch_blocks
from onert_py.memory.overlap import savings
from onert_py.memory.placement import ALIGNMENT, aligned
from onert_py.memory.plan import Plan

if TYPE_CHECKING:
    from onert_py.training import OMTrainingContext


def host_map(loaded: LoadedModel) -> MemoryMap:
    built = compile(loaded.main(), host_target(choose_isa("auto")), loaded.limits)
    notes = list(caveats(loaded))
    if any(stage.callees for stage in built.program.stages):
        notes.append("The arena of a called subgraph counts as its caller's scratch.")
    if len(loaded.model.signatures) > 1:
        notes.append("This is the first subgraph's arena. Each other entry point has its own.")
    return _program_map("host", built.program, built.plan, {}, loaded.states, notes)


def export_map(loaded: LoadedModel, target: Target, train: "OMTrainingContext | None" = None) -> MemoryMap:
    if train:
        return _training_map(loaded, target, train)
    image, flash_bytes = smallest_or_fitting(loaded.main(), target, loaded.limits)
    schedules = image.compiled.trade_offs().items()
    points = tuple(TradeOff(ram_bytes=size, estimated_instructions=count) for size, count in schedules)
    return replace(_map_of(image, image.states), flash_bytes=flash_bytes, trade_offs=points)


def _training_map(loaded: LoadedModel, target: Target, context: "OMTrainingContext") -> MemoryMap:
    """Of a sample's way forwards and back, under all the state."""
    training = context._on_device(loaded)

    def printer(plan: Image) -> ModelSources:
        return model_sources(training.widened(plan), "net", [training.extra])

    inference, flash_bytes = smallest_or_fitting(
        training.program, target, loaded.limits, exported_bytes(printer)
    )
    whole, sample, _ = training.images(inference)
    plan = _map_of(max(sample, inference, key=lambda each: each.plan.arena_bytes), whole.states)
    notes = (training.summary(), *plan.notes)
    return replace(plan, total_bytes=whole.arena_bytes, flash_bytes=flash_bytes, notes=notes)


def _map_of(image: Image, states: Iterable[Tensor]) -> MemoryMap:
    target = image.compiled.target
    notes = ["An output may cover the part of its input that has been read. The stack comes on top of this."]
    for stage in (stage for stage in image.program.stages if isinstance(stage.step.params, RowLoop)):
        notes.append(
            f"Operators {', '.join(str(node.index) for node in stage.nodes)} run together, row by row."
        )
    name = "export" if target.core is ANY_CORE else target.core.name
    return _program_map(name, image.program, image.plan, image.compiled.overlap_offsets, states, notes)


def _program_map(
    target: str,
    program: Program,
    plan: Plan,
    overlap_offsets: Mapping[int, int],
    states: Iterable[Tensor],
    notes: Iterable[str],
) -> MemoryMap:
    lifetimes = find_lifetimes(program)
    tenants: dict[int, list[Tensor]] = {}
    for index, position in lifetimes.block_of.items():
        tenants.setdefault(position, []).append(program.tensors[index])
    blocks = aligned(lifetimes.blocks, plan.alignment)
    scratch = scratch_blocks([round_up(size, plan.alignment) for size in plan.scratch_bytes])
    regions = [
        *(region("activation", blocks[i], plan.offsets[held[0].index], held) for i, held in tenants.items()),
        *(
            each
            for i, block in scratch.items()
            for each in _scratch(program.stages[i].step, block, plan.scratch_offsets[i])
        ),
    ]
    graph = program.subgraph
    stages = (Event(graph, stage.node) for stage in program.stages)
    events = [Event(graph, None, "inputs"), *stages, Event(graph, None, "outputs")]
    shared = savings(blocks, find_overlaps(program, lifetimes, overlap_offsets), plan.alignment)
    return memory_map(target, events, regions, states, notes, shared)


def _scratch(step: Step, block: Block, start: int) -> Iterator[Region]:
    """A row loop's scratch holds its rings. What lies between them is used only within an iteration."""
    rings = (
        [ring for ring in step.params.rings if ring.outlasts_iteration]
        if isinstance(step.params, RowLoop)
        else []
    )
    end = 0
    for ring in sorted(rings, key=lambda ring: ring.offset):
        yield region("scratch", block._replace(size=ring.offset - end), start + end)
        end = ring.offset + round_up(ring.nbytes, ALIGNMENT)
        whole = region("ring", block._replace(size=end - ring.offset), start + ring.offset, [ring.tensor])
        yield replace(whole, tensors=tuple(f"{ring.rows} rows of {name}" for name in whole.tensors))
    yield region("scratch", block._replace(size=block.size - end), start + end)
