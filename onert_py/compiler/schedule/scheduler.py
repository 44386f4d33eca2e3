"""Fits a compiled program to its target's RAM. The search only estimates; the planner gives the real size."""

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import NamedTuple

from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.planning import planned
from onert_py.compiler.schedule.loop import RowLoop, as_stage
from onert_py.compiler.schedule.pushing import fed_first, with_pushed_input
from onert_py.compiler.schedule.search import Piece, Search
from onert_py.compiler.schedule.values import is_view, padded_size
from onert_py.errors import UnsupportedError
from onert_py.graph.program import advice_on_size
from onert_py.memory.lifetimes import in_arena
from onert_py.memory.placement import ALIGNMENT
from onert_py.memory.planner import bytes_in_use
from onert_py.memory.row_checker import check_rows

# The planner may not reach the least peak, so these shares above it are tried until it does better.
_SLACKS = (0, 0.005, 0.01, 0.02, 0.04, 0.07, 0.12, 0.2)
_MOST_RETRIES = 6
_WORTH_OF_COPIES = 1.02


def scheduled(whole: Compiled) -> Compiled:
    """With the loops over rows that its target's `ram` and `pushes_rows` call for."""
    scheduler, target = cache(partial(Scheduler, whole)), whole.target
    fitted = scheduler().fitted() if target.ram is not None or target.pushes_rows else whole
    return replace(fitted, trade_offs=lambda: scheduler().trade_offs())


class Schedule(NamedTuple):
    compiled: Compiled
    ram_bytes: int
    """The arena and the state."""
    instructions: int
    """An estimate."""


class Scheduler:
    def __init__(self, whole: Compiled) -> None:
        if whole.target.pushes_rows:
            whole = planned(whole.program, fed_first(whole), whole.target)
        self._whole = whole
        self._search = Search(whole)
        self._least_peak = self._search.least_peak()
        self._tried: dict[tuple[Piece, ...], Schedule] = {}
        self._stages: dict[Piece, CompiledStage] = {}

    def fitted(self) -> Compiled:
        """For the target's `ram`: the fastest that fits, or else the smallest."""
        ram = self._whole.target.ram
        found = self.smallest if ram == "min" else self.fastest if ram is None else self.within(ram)
        if isinstance(ram, int) and self._whole.target.wait_states:
            found = self._with_room_for_weights(found, ram)
        check_row_loops(found.compiled)
        return found.compiled

    def _with_room_for_weights(self, found: Schedule, ram: int) -> Schedule:
        """Tall bands fill the RAM to save little. Copies of a loop's weights, by spending.py, save more."""
        loops = [each for each in found.compiled.stages if isinstance(each.stage.step.params, RowLoop)]
        weights = max((constant_bytes(each.lowered.calls) for each in loops if each.lowered), default=0)
        if not weights or (ram := ram - min(weights, ram // 4)) < self.smallest.ram_bytes:
            return found
        roomier = self.within(ram)
        return roomier if roomier.instructions <= _WORTH_OF_COPIES * found.instructions else found

    @cached_property
    def fastest(self) -> Schedule:
        return self._schedule(self._search.fastest(float("inf")))

    @cached_property
    def smallest(self) -> Schedule:
        found = [self.fastest]
        for peak in (self._least_peak * (1 + slack) for slack in _SLACKS):
            if peak < min(each.compiled.plan.arena_bytes for each in found) or peak == self._least_peak:
                found.append(self._schedule(self._search.fastest(peak)))
        return min(found, key=lambda each: (each.ram_bytes, each.instructions))

    def within(self, ram: int) -> Schedule:
        """The fastest that fits, or else the smallest."""
        if self.fastest.ram_bytes <= ram:
            return self.fastest
        # Nothing is ever smaller than what `min` gives.
        if ram > self.smallest.ram_bytes:
            peak = ram - (self.fastest.ram_bytes - self.fastest.compiled.plan.arena_bytes)
            for _ in range(_MOST_RETRIES):
                if peak < self._least_peak:
                    break
                found = self._schedule(pieces := self._search.fastest(peak))
                if self.smallest.ram_bytes <= found.ram_bytes <= ram:
                    return found
                peak = min(max(piece.peak for piece in pieces) - 1, peak - (found.ram_bytes - ram) // 2)
        return self.smallest

    def trade_offs(self, count: int = 5) -> dict[int, int]:
        """Instructions by RAM, from the fastest schedule to the smallest, at budgets in a steady ratio."""
        most, least = self.fastest.ram_bytes, self.smallest.ram_bytes
        found = (self.within(round(most * (least / most) ** (k / (count - 1)))) for k in range(count))
        return {each.ram_bytes: each.instructions for each in found}

    def _schedule(self, pieces: tuple[Piece, ...]) -> Schedule:
        if pieces not in self._tried:
            whole, search = self._whole, self._search
            program, stages = whole.program, [stage for piece in pieces for stage in self._stages_of(piece)]
            if search.pushed:
                band = pieces[0].height if search.streams_input else None
                program, stages = with_pushed_input(program, stages, search.pushed_rows, band)
            is_changed = search.pushed or any(piece.height for piece in pieces)
            compiled = planned(program, stages, whole.target) if is_changed else whole
            instructions = round(sum(piece.cost for piece in pieces))
            self._tried[pieces] = Schedule(compiled, ram_bytes(compiled), instructions)
        return self._tried[pieces]

    def _stages_of(self, piece: Piece) -> list[CompiledStage]:
        stages, values = self._whole.stages[piece.start : piece.stop], self._search.values
        if not piece.height:
            return list(stages)
        if piece not in self._stages:
            self._stages[piece] = as_stage(
                self._search.cascade(piece), piece.stop, self._whole.program.subgraph
            )
        # A view of what outlasts the cascade is made after it.
        views = (each for each in stages if is_view(each.stage.step))
        later = [
            each for each in views if values.last_read[values.owner(each.stage.step.outputs[0])] >= piece.stop
        ]
        return [self._stages[piece], *later]


def ram_bytes(compiled: Compiled) -> int:
    """The arena and the state."""
    state_bytes = sum(padded_size(state.nbytes) for state in compiled.program.states.values())
    return max(compiled.plan.arena_bytes + state_bytes, ALIGNMENT)


def require_fit(smallest: Compiled) -> None:
    """The error says what the least is, and what sets it."""
    ram, least = smallest.target.ram, ram_bytes(smallest)
    if not isinstance(ram, int) or least <= ram:
        return
    if smallest.target.keeps_every_tensor:
        raise UnsupportedError(
            f"the model does not fit {ram:,} bytes of RAM with --hooks: the least is {least:,} bytes, "
            "because hooks need each tensor whole. Without --hooks, layers can run by rows."
        )
    reason = (
        f"the model does not fit {ram:,} bytes of RAM: the least is {least:,} bytes, "
        f"which {_at_the_peak(smallest)}"
    )
    raise UnsupportedError(". ".join(filter(None, [reason, advice_on_size(smallest.program)])))


def _at_the_peak(compiled: Compiled) -> str:
    in_use = bytes_in_use(compiled.program, compiled.plan, compiled.overlap_offsets)[1:-1]
    if not in_use:
        return "its inputs and outputs take"
    stage, locate = compiled.program.stages[in_use.index(max(in_use))], compiled.program.subgraph.locate
    if not isinstance(loop := stage.step.params, RowLoop):
        return f"{locate(stage.node)} sets"
    sizes = {ring.stage: ring.nbytes for ring in loop.rings} | {
        each: each.step.outputs[0].nbytes
        for each in loop.stages
        if each.step.outputs[0] in stage.step.outputs
    }
    largest = max(loop.stages, key=lambda each: sizes[each])
    first, last = stage.nodes[0].index, stage.nodes[-1].index
    return f"operators {first} to {last} set, run by rows. Of them {locate(largest.node)} holds the most"


def check_row_loops(compiled: Compiled) -> None:
    plan = compiled.plan
    for position, step in enumerate(compiled.program.steps):
        if isinstance(step.params, RowLoop):
            start = plan.scratch_offsets[position]
            places: dict[int | None, range] = {None: range(start, start + plan.scratch_bytes[position])}
            operands = [x for x in step.operands if in_arena(x)]
            places |= {
                x.index: range(plan.offsets[x.index], plan.offsets[x.index] + x.nbytes) for x in operands
            }
            inputs = [x.index for x in operands if x not in step.outputs]
            check_rows(step.params.actions, places, inputs, [y.index for y in step.outputs])
