"""A memory plan as `plan` reports it: the same for every target."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from onert_py.analysis.charts import arena_svg
from onert_py.analysis.regions import ArenaUse, Kind, Moment, Region
from onert_py.base.arrays import round_up
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Tensor
from onert_py.memory.blocks import Block, live_bytes
from onert_py.memory.events import Event
from onert_py.memory.placement import ALIGNMENT
from onert_py.runtimes.findings import Finding
from onert_py.runtimes.tflm.device_arena import DeviceArena


@dataclass(frozen=True, kw_only=True)
class TflmChoices:
    """The head of the arena, as TFLM would plan it."""

    greedy_bytes: int
    """With no offline plan."""
    embedded_bytes: int
    reordered_bytes: int
    """With our offsets, and operators free to move."""
    embedded_device_bytes: int
    """The whole arena, where the head is `embedded_bytes`."""
    reordered_device_bytes: int


@dataclass(frozen=True, kw_only=True)
class TradeOff:
    """One schedule of an export. `--ram` with this many bytes gives it, or one as fast."""

    ram_bytes: int
    estimated_instructions: int


@result
@dataclass(frozen=True, kw_only=True)
class MemoryMap(ArenaUse):
    total_bytes: int
    """The arena and the state."""
    activation_bytes: int
    """The most that activations need at one step."""
    scratch_bytes: int
    """The most that scratch needs at one step."""
    state_bytes: int
    gap_bytes: int
    is_optimal: bool
    is_reordered: bool
    budget_bytes: int | None = None
    fits: bool | None = None
    flash_bytes: int | None = None
    """For TFLM, the model file alone."""
    flash_budget_bytes: int | None = None
    fits_flash: bool | None = None
    tflm: TflmChoices | None = None
    device_arena_bytes: int | None = None
    """For TFLM, the least `tensor_arena` that works on a 32-bit chip."""
    device_arena: DeviceArena | None = None
    setup: tuple[str, ...] = ()
    """For TFLM, the C++ that sets the model up."""
    blockers: tuple[Finding, ...] = ()
    """What would stop the model on the target, or make its results wrong."""
    trade_offs: tuple[TradeOff, ...] = ()
    """For an export, a few schedules from the fastest to the smallest."""
    notes: tuple[str, ...]

    @property
    def needed_bytes(self) -> int:
        """What a budget must cover."""
        return self.device_arena_bytes or self.total_bytes

    def _repr_html_(self) -> str:
        return arena_svg(self)

    def alive_at(self, step: int) -> list[Region]:
        """Largest first."""
        alive = [region for region in self.regions if region.first_step <= step <= region.last_step]
        return sorted(alive, key=lambda region: -region.bytes)


def region(kind: Kind, block: Block, offset: int, tensors: Iterable[Tensor] = ()) -> Region:
    return Region(
        kind=kind,
        offset=offset,
        bytes=block.size,
        first_step=block.start,
        last_step=block.stop - 1,
        tensors=tuple(f"{tensor.name or f'#{tensor.index}'}: {tensor}" for tensor in tensors),
    )


def memory_map(
    target: str,
    events: Sequence[Event],
    regions: Sequence[Region],
    states: Iterable[Tensor],
    notes: Iterable[str],
    savings: Sequence[Block] = (),
) -> MemoryMap:
    """Sum up the regions of an arena. The states are drawn above it; `savings` is what overlaps allow."""
    regions = [region for region in regions if region.bytes]
    arena = total = max((region.offset + region.bytes for region in regions), default=0)
    live = _live(regions, len(events), savings)
    state_regions = []
    for state in states:
        size = round_up(state.nbytes, ALIGNMENT)
        state_regions.append(region("state", Block(size, 0, len(events)), total, [state]))
        total += size
    order = [event.node.index for event in events if event.node and event.subgraph.index == 0]
    return MemoryMap(
        target=target,
        total_bytes=total,
        arena_bytes=arena,
        activation_bytes=max(_live([r for r in regions if r.kind != "scratch"], len(events), savings)),
        scratch_bytes=max(_live([r for r in regions if r.kind == "scratch"], len(events))),
        state_bytes=total - arena,
        lower_bound_bytes=max(live),
        gap_bytes=arena - max(live),
        is_optimal=arena == max(live),
        is_reordered=order != sorted(order),
        peak_step=max(range(len(events)), key=lambda step: (live[step], events[step].node is not None)),
        steps=tuple(map(_moment, events, live)),
        regions=(*regions, *state_regions),
        notes=tuple(notes),
    )


def caveats(loaded: LoadedModel) -> Iterator[str]:
    if unsupported := sorted({node.op for node in loaded.unsupported}):
        yield f"onert-py cannot run {', '.join(unsupported)} here, so scratch or state may be missing."
    if any(x.is_dynamic for program in loaded.programs.values() for x in program.tensors.values()):
        yield "Some tensors have a size that depends on data, so no plan can hold them."
    yield from map(str, loaded.errors.values())


def _moment(event: Event, live: int) -> Moment:
    operator, op = (event.node.index, event.node.op) if event.node else (None, event.label)
    return Moment(subgraph=event.subgraph.index, operator=operator, op=op, live_bytes=live)


def _live(regions: Sequence[Region], steps: int, savings: Sequence[Block] = ()) -> list[int]:
    blocks = [Block(region.bytes, region.first_step, region.last_step + 1) for region in regions]
    return live_bytes([*blocks, *savings, Block(0, 0, steps)])


def trade_off_table(plan: MemoryMap) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows, with instructions as a ratio to the fastest schedule's."""
    fewest = max(plan.trade_offs[0].estimated_instructions, 1)
    rows = [
        [f"{each.ram_bytes:,}", f"{each.estimated_instructions / fewest:.2f} times"]
        for each in plan.trade_offs
    ]
    return ["RAM bytes", "Instructions"], rows
