"""The two ways to keep a tensor's rows in a resource variable: a queue that moves, and a ring."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onert_py.base.arrays import Array
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import joined, sliced
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.sliding.schedule import Kept
from onert_py.sliding.timeline import progressions

# What a ring costs, as the bytes that a Cortex-M4 could copy in that time.
_RING_BYTES, _GATHERED_ROW_BYTES = 5000, 300


@dataclass(frozen=True)
class Piece:
    """Some rows of a tensor of the original model."""

    values: Tensor
    axis: int
    places: dict[int, int]
    """Where along the axis each row lies."""

    @classmethod
    def of(cls, values: Tensor, axis: int, rows: Sequence[int]) -> "Piece":
        return Piece(values, axis, {row: place for place, row in enumerate(rows)})

    def take(self, graph: GraphBuilder, rows: Sequence[int]) -> list[Tensor]:
        """Tensors that hold these rows between them, in order."""
        if len(rows) == len(self.places):
            return [self.values]
        spans = progressions([self.places[row] for row in rows], len(self.places))
        return [sliced(graph, self.values, {self.axis: span}) for span in spans]


@dataclass(frozen=True)
class _Ring(Piece):
    position: Tensor
    """Where the newest rows start. The places count from there."""

    def take(self, graph: GraphBuilder, rows: Sequence[int]) -> list[Tensor]:
        places = _ahead(
            graph, self.position, [self.places[row] for row in rows], self.values.shape[self.axis]
        )
        return [graph.add("GATHER", self.values, places, axis=self.axis)]


def suits_a_ring(kept: Kept) -> bool:
    """Whether to gather the rows that are read costs less than to move them all."""
    is_contiguous = max(kept.tensor.shape[: kept.timeline.axis], default=1) == 1
    return is_contiguous and _RING_BYTES + kept.read * _GATHERED_ROW_BYTES < kept.nbytes


def in_queue(graph: ModelBuilder, kept: Kept, new: Tensor, at_rest: Array) -> Piece:
    """The variable holds the old rows of each phase in turn, this run's first."""
    axis, count = kept.timeline.axis, len(kept.old)
    length = count * kept.timeline.phases
    queue = graph.variable(_name(kept), graph.constant(at_rest.repeat(length, axis), new))
    held = graph.read(queue)
    rows = joined(graph, [sliced(graph, held, {axis: range(count)}), new], axis)
    waiting = [sliced(graph, held, {axis: range(count, length)})] if length > count else []
    latest = sliced(graph, rows, {axis: range(len(kept.new), len(kept.rows))})
    graph.assign(queue, joined(graph, [*waiting, latest], axis))
    return Piece.of(rows, axis, kept.rows)


def in_ring(graph: ModelBuilder, kept: Kept, new: Tensor, at_rest: Array) -> Piece:
    """Each run writes its new rows over the oldest. They divide its length, so they never wrap."""
    axis, shift, phases = kept.timeline.axis, kept.timeline.shift, kept.timeline.phases
    ages = {row: (kept.rows[-1] - row) // shift * phases for row in kept.rows}
    length = (ages[kept.rows[0]] + 1) * shift
    ring = graph.variable(_name(kept), graph.constant(at_rest.repeat(length, axis), new))
    counter = graph.variable(f"{_name(kept)}/position", graph.constant([0]))
    position = graph.read(counter)
    corner = graph.add("MUL", position, np.eye(new.rank, dtype=int)[axis].tolist())
    values = graph.add("DYNAMIC_UPDATE_SLICE", graph.read(ring), new, corner)
    graph.assign(ring, values)
    graph.assign(counter, _ahead(graph, position, [shift], length))
    places = {row: ((row - kept.new.start) % shift - age * shift) % length for row, age in ages.items()}
    return _Ring(values, axis, places, position)


def _ahead(graph: GraphBuilder, position: Tensor, distances: Sequence[int], length: int) -> Tensor:
    return graph.add("FLOOR_MOD", graph.add("ADD", position, distances), [length])


def _name(kept: Kept) -> str:
    return f"kept rows/{kept.tensor.index}"
