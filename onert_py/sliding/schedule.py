"""Decides which rows of each tensor a run computes, and which it keeps from earlier runs."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.sliding.layers import Layer, find_layers
from onert_py.sliding.time_axis import TimeAxis
from onert_py.sliding.timeline import RowNumbers, Timeline


class Kept(NamedTuple):
    """The rows of a tensor that pass through state. Each run computes the last `shift` of them."""

    tensor: Tensor
    timeline: Timeline
    rows: range
    read: int
    """How many of them a run reads."""

    @property
    def new(self) -> range:
        return self.rows[-self.timeline.shift :]

    @property
    def old(self) -> range:
        return self.rows[: -self.timeline.shift]

    @property
    def row_bytes(self) -> int:
        return self.tensor.nbytes // self.timeline.rows

    @property
    def nbytes(self) -> int:
        return len(self.old) * self.timeline.phases * self.row_bytes


@dataclass(frozen=True)
class Schedule:
    """Its mappings are by the index of a tensor, in the model's order."""

    program: Program
    start: Timeline
    """The input's."""
    layers: Mapping[int, Layer]
    parts: Mapping[int, list[RowNumbers]]
    """What each layer computes in a run."""
    kept: Mapping[int, Kept]

    @property
    def kept_bytes(self) -> int:
        return sum(kept.nbytes for kept in self.kept.values())

    @property
    def whole_macs(self) -> int:
        return sum(stage.macs for stage in self.program.stages)

    @property
    def macs(self) -> int:
        return self.whole_macs - sum(
            layer.stage.macs - layer.stage.macs * sum(map(len, self.parts[index])) // layer.timeline.rows
            for index, layer in self.layers.items()
        )


def schedule_rows(program: Program, time: TimeAxis, hop: int) -> Schedule:
    """The one with the least work."""
    size = program.inputs[0].shape[time.axis]
    start = Timeline(time.axis, size, Fraction(hop * size // time.rows), range(size))
    layers = find_layers(program, start)
    return _schedule(program, start, layers, layers.keys(), ())


def smaller_schedules(fastest: Schedule) -> Iterator[Schedule]:
    """Those in which the last layers keep nothing, or the first keep only their newest rows, or both."""
    order = [index for index, layer in fastest.layers.items() if not layer.only_selects]
    scheduled = partial(_schedule, fastest.program, fastest.start, fastest.layers)
    for count in range(len(order) + 1):
        first = set(order[:count])
        yield from (scheduled(first, ()), scheduled(first, first), scheduled(set(order), first))


def _schedule(
    program: Program,
    start: Timeline,
    layers: Mapping[int, Layer],
    may_keep: Container[int],
    keeps_newest: Container[int],
) -> Schedule:
    """Works back from the outputs."""
    (x,), size = program.inputs, start.rows
    timelines = {x.index: start} | {index: layer.timeline for index, layer in layers.items()}
    streamed = {layer.stage for layer in layers.values()}
    read_whole = [index for stage in program.stages if stage not in streamed for index in stage.node.inputs]
    wanted = defaultdict[int, set[int]](set)
    for index in {*read_whole, *(y.index for y in program.outputs)} & timelines.keys():
        wanted[index].update(range(timelines[index].rows))

    parts: dict[int, list[RowNumbers]] = {}
    kept: dict[int, Kept] = {}
    for index, layer in reversed(list(layers.items())):
        rows = wanted[index]
        interior = sorted(row for row in rows if row in layer.timeline.interior)
        if index in keeps_newest:
            interior = _after_widest_gap(interior)
        if index in may_keep and not layer.only_selects and len(interior) > layer.timeline.shift:
            span = range(interior[0], interior[-1] + 1)
            kept[index] = Kept(layer.output, layer.timeline, span, len(interior))
            rows = rows.difference(interior).union(kept[index].new)
        parts[index] = layer.parts(tuple(sorted(rows))) if rows else []
        for source in layer.sources:
            wanted[source.index].update(*map(layer.needs, parts[index]))
    if (first := min(wanted[x.index], default=size)) < size - start.shift:
        kept[x.index] = Kept(x, start, range(first, size), len(wanted[x.index]))
    return Schedule(program, start, layers, parts, dict(reversed(kept.items())))


def _after_widest_gap(rows: list[int]) -> list[int]:
    """Those before it are read for the window's first edge, and would have to be kept all the way there."""
    gap, start = max(((b - a, place) for place, (a, b) in enumerate(pairwise(rows), 1)), default=(1, 0))
    return rows[start:] if gap > 1 else rows
