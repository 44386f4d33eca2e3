"""A cascade as one stage: a loop whose scratch holds its ring buffers and its steps' scratch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from onert_py.base.arrays import Array
from onert_py.base.records import record
from onert_py.compiler.compiled import CompiledStage
from onert_py.compiler.schedule.cascade import Cascade, Stream
from onert_py.graph import Node, Subgraph, Tensor
from onert_py.graph.program import Stage, evaluate
from onert_py.graph.rows import OUTPUT
from onert_py.graph.step import Step
from onert_py.kernels.bands import RowRule, band_id, inside
from onert_py.kernels.form import (
    Call,
    Code,
    Every,
    Lowered,
    Operand,
    Part,
    Repeat,
    Scratch,
    Section,
    relocated,
)
from onert_py.kernels.long_steps import call_work
from onert_py.kernels.lowerings import with_overrides
from onert_py.kernels.portable.layers.accumulators import accumulator_of, lower_accumulating
from onert_py.kernels.portable.movement.copies import CopyRunParams
from onert_py.memory.blocks import Block, height
from onert_py.memory.lifetimes import in_arena
from onert_py.memory.placement import aligned, place
from onert_py.memory.row_checker import Action, Span


class Ring(NamedTuple):
    stage: Stage | None
    """None for the pushed input's."""
    tensor: Tensor
    rows: int
    offset: int
    """In the loop's scratch."""
    nbytes: int
    outlasts_iteration: bool
    """Otherwise it shares its bytes with other bands, and with scratch."""


@record()
class RowLoop:
    """The params of a cascade's step."""

    stages: tuple[Stage, ...]
    operands: tuple[Tensor, ...]
    owner: Callable[[Tensor], Tensor]
    rings: tuple[Ring, ...]
    actions: tuple[Action, ...]
    """What the calls do to memory, for the checker."""


def run_whole(params: RowLoop, *operands: Array) -> None:
    """The definition of a cascade: its stages, each run on whole tensors."""
    values = dict(zip(params.operands, operands, strict=True))
    for step in (stage.step for stage in params.stages):
        inputs = [
            values[params.owner(x)].reshape(x.shape) if x and in_arena(x) else x.data if x else None
            for x in step.inputs
        ]
        (y,), (result,) = step.outputs, evaluate(step, inputs)
        values.setdefault(y, result)[...] = result


class _Run(NamedTuple):
    """Consecutive bands that have the same calls, and operands that move steadily."""

    numbers: range
    calls: Lowered
    offsets: tuple[int, ...]
    strides: tuple[int, ...]


def as_stage(cascade: Cascade, stop: int, subgraph: Subgraph) -> CompiledStage:
    def unpacking(nodes: frozenset[Node]) -> CompiledStage:
        return _Loop(cascade, subgraph, nodes).stage(stop)

    return replace(unpacking(frozenset()), unpacking=unpacking)


class _Loop:
    def __init__(self, cascade: Cascade, subgraph: Subgraph, unpacked_nodes: frozenset[Node]) -> None:
        self._cascade, self._subgraph = cascade, subgraph
        self._owner = cascade.values.owner
        self._target = next(each.rule.target for each in cascade.streams if each.rule)
        self._streams = {each.tensor: each for each in cascade.streams}
        self._runs = {
            each: self._runs_of(each, each.rule.unpacking(unpacked_nodes))
            for each in cascade.streams
            if each.rule and not each.accumulates
        }
        self._accumulators = {
            each: accumulator_of(each.rule.stage.step, each.rows)
            for each in cascade.streams
            if each.rule and each.accumulates
        }
        self._rings = [each for each in cascade.streams if each.tensor not in cascade.stored]
        count = len(cascade.streams)
        blocks: dict[tuple[str, Stream], Block] = {}
        for each in self._rings:
            span = (0, count) if each.outlasts_iteration else (each.order, each.last_reader + 1)
            blocks["ring", each] = Block(each.ring_bytes, *span)
        blocks |= {
            ("accumulators", each): Block(accumulators.nbytes, 0, count)
            for each, accumulators in self._accumulators.items()
            if accumulators
        }
        for each, runs in self._runs.items():
            blocks["scratch", each] = Block(
                max(run.calls.scratch_bytes for run in runs), each.order, each.order + 1
            )
        offsets = place(list(blocks.values()), self._target.alignment)
        self._offsets = dict(zip(blocks, offsets, strict=True))
        self._scratch_bytes = height(aligned(list(blocks.values()), self._target.alignment), offsets)
        self._body: list[Every] = []
        self._actions: list[Action] = []

    def stage(self, stop: int) -> CompiledStage:
        cascade = self._cascade
        for stream in cascade.streams:
            if stream.rule:
                self._slide(stream, stream.iterations[1:])
                (self._accumulate if stream.accumulates else self._compute)(stream, stream.rule)
        if (pushed := cascade.streams[0]).rule is None:
            self._receive(pushed)
        stages = tuple(each.rule.stage for each in cascade.streams if each.rule)
        inputs = cascade.values.owners([x for each in stages for x in each.step.inputs])
        inputs, outputs, overlap_offset = (
            [x for x in inputs if x not in self._streams],
            list(cascade.stored),
            None,
        )
        if pair := cascade.overlap(stop):
            inputs.sort(key=lambda x: x is not pair[0])
            outputs.sort(key=lambda y: y is not pair[1].tensor)
            overlap_offset = cascade.overlap_offset(*pair)
        rings = tuple(
            Ring(
                each.rule.stage if each.rule else None,
                each.tensor,
                each.ring_bytes // each.row_bytes,
                self._offsets["ring", each],
                each.ring_bytes,
                each.outlasts_iteration,
            )
            for each in self._rings
        )
        params = RowLoop(stages, (*inputs, *outputs), self._owner, rings, tuple(self._actions))
        step = Step(
            run_whole, params, tuple(inputs), tuple(outputs), macs=sum(each.step.macs for each in stages)
        )
        loop = Repeat(max(each.iterations[-1] for each in cascade.streams) + 1, tuple(self._body))
        merged = tuple(node for each in stages for node in each.nodes)
        spared = sum(each.spared_macs for each in stages)
        return CompiledStage(
            Stage(stages[0].node, step, merged=merged, spared_macs=spared),
            Lowered((loop,), self._scratch_bytes, overlap_offset),
        )

    def _runs_of(self, stream: Stream, rule: RowRule) -> list[_Run]:
        runs: list[_Run] = []
        for number in range(len(stream.iterations)):
            calls, offsets = rule.lowered(stream.rows_of(number)), self._offsets_at(stream, rule, number)
            assert calls is not None
            if runs and (last := runs[-1]).calls is calls:
                moved = tuple(now - first for now, first in zip(offsets, last.offsets, strict=True))
                strides = moved if len(last.numbers) == 1 else last.strides
                if moved == tuple(stride * len(last.numbers) for stride in strides):
                    runs[-1] = last._replace(numbers=range(last.numbers.start, number + 1), strides=strides)
                    continue
            runs.append(_Run(range(number, number + 1), calls, offsets, (0,) * len(offsets)))
        return runs

    def _bands_at(self, stream: Stream, rule: RowRule, number: int) -> Iterator[tuple[int, range, int]]:
        """Each banded operand's position, rows, and bytes in a row."""
        band = stream.rows_of(number)
        for position in rule.axes or [0]:
            rows = stream.rows if rule.accumulates else rule.rows(position)
            yield (
                position,
                band if position == OUTPUT else inside(rule.window(band), rows),
                rule.operand(position).nbytes // rows,
            )

    def _offsets_at(self, stream: Stream, rule: RowRule, number: int) -> tuple[int, ...]:
        """Where each band starts in its ring, or in its whole tensor."""
        offsets = []
        for position, rows, row_bytes in self._bands_at(stream, rule, number):
            tensor, offset = self._owner(rule.operand(position)), rows.start * row_bytes
            if (source := self._streams.get(tensor)) and tensor not in self._cascade.stored:
                written = min(
                    source.written_by(stream.iterations[number]), len(source.iterations) * source.band
                )
                offset += source.ring_bytes - written * row_bytes
            offsets.append(offset if rows else 0)
        return tuple(offsets)

    def _compute(self, stream: Stream, rule: RowRule) -> None:
        scratch = self._offsets["scratch", stream]
        for run in self._runs[stream]:
            parts, spans = self._operands(stream, rule, run)

            def place(x: Tensor | Scratch, parts: dict[int, Part] = parts) -> Operand:
                return (
                    Scratch(scratch + x.offset)
                    if isinstance(x, Scratch)
                    else parts.get(x.index) or self._owner(x)
                )

            written = spans.pop(OUTPUT)
            used = Span(None, scratch, 0, run.calls.scratch_bytes)
            self._add(stream, run.numbers, relocated(run.calls.calls, place), spans, [written], used)

    def _operands(self, stream: Stream, rule: RowRule, run: _Run) -> tuple[dict[int, Part], dict[int, Span]]:
        parts, spans = {}, {}
        first, second = (
            self._bands_at(stream, rule, number) for number in (run.numbers[0], run.numbers[:2][-1])
        )
        for (position, rows, size), (_, later, _), offset, stride in zip(
            first, second, run.offsets, run.strides, strict=True
        ):
            tensor = self._owner(rule.operand(position))
            ring = self._offsets.get(("ring", self._streams[tensor])) if tensor in self._streams else None
            parts[band_id(position)] = Part(tensor if ring is None else Scratch(ring), offset, stride)
            if in_arena(tensor):
                place = tensor.index if ring is None else None
                held = tensor.index, rows.start * size, (later.start - rows.start) * size
                spans[position] = Span(place, (ring or 0) + offset, stride, len(rows) * size, *held)
        return parts, spans

    def _accumulate(self, stream: Stream, rule: RowRule) -> None:
        step, accumulators, count = rule.stage.step, self._accumulators[stream], len(stream.iterations)
        assert accumulators is not None
        whole = stream.rows // stream.band
        total = Span(None, self._offsets["accumulators", stream], 0, accumulators.nbytes, -stream.order - 1)
        for numbers in (range(whole), range(whole, count)):
            if not numbers:
                continue
            offsets = [self._offsets_at(stream, rule, number) for number in numbers[:2]]
            run = _Run(numbers, Lowered(()), offsets[0], (offsets[-1][0] - offsets[0][0],))
            parts, spans = self._operands(stream, rule, run)
            band = stream.rows_of(numbers[0])
            target = self._target.for_node(rule.stage.node)
            clear, add, finish = lower_accumulating(
                step, stream.rows, band, parts[band_id(0)], Scratch(total.offset), target
            )
            if self._target.step_work:
                add = replace(add, work=call_work(step) * len(band) // stream.rows)
            if numbers[0] == 0:
                self._add(stream, range(1), (clear,), {}, [total])
            self._add(stream, numbers, self._own((add,)), spans | {OUTPUT: total}, [])
        y = step.outputs[0]
        self._add(
            stream, range(count - 1, count), (finish,), {0: total}, [Span(y.index, 0, 0, y.nbytes, y.index)]
        )

    def _receive(self, pushed: Stream) -> None:
        """The caller writes a band before each iteration, so the previous one makes room for it."""
        size, whole = pushed.band * pushed.row_bytes, pushed.rows // pushed.band
        offset = self._offsets["ring", pushed] + pushed.ring_bytes - size
        for iterations in (range(whole), pushed.iterations[whole:]):
            nbytes = len(pushed.rows_of(iterations.start)) * pushed.row_bytes
            band = Span(None, offset, 0, nbytes, pushed.tensor.index, iterations.start * size, size)
            self._actions.insert(0, Action(iterations, writes=(band,)))
        self._slide(pushed, pushed.iterations[:-1])

    def _slide(self, stream: Stream, iterations: range) -> None:
        step = stream.band * stream.row_bytes
        if stream in self._rings and (size := stream.ring_bytes - step) and iterations:
            ring = self._offsets["ring", stream]
            copy = Call(
                "om_copy_run", CopyRunParams(source_offset=step, size=size), (Scratch(ring), Scratch(ring))
            )
            self._body.append(Every(iterations, self._own((copy,))))
            self._actions.append(Action(iterations, moved=(ring + step, ring, size)))

    def _own(self, calls: Code) -> Code:
        """With the core's kernels, as if they had come from a lowering."""
        return with_overrides(calls, self._target)

    def _add(
        self,
        stream: Stream,
        numbers: range,
        calls: Code,
        reads: dict[int, Span],
        writes: Sequence[Span],
        *used: Span,
    ) -> None:
        assert stream.rule is not None
        iterations = stream.iterations[numbers.start : numbers.stop]
        self._body.append(Every(iterations, (Section(self._subgraph, stream.rule.stage, calls),)))
        self._actions.append(Action(iterations, tuple(reads.values()), (*writes, *used)))
