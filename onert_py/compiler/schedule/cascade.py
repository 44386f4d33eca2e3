"""A cascade: when each step runs, and how many rows each value keeps. It grows a stage at a time.

An iteration brings `height` rows of the cascade's source. Each step runs at a steady period of iterations,
from the first iteration at which its rows are there. It writes at the end of its output's ring, whose older
rows first move up, so every window is one run of bytes at an address that does not change.
"""

import math
from dataclasses import dataclass, field, replace

from onert_py.compiler.schedule.cost import banded_cost, sliding_cost
from onert_py.compiler.schedule.values import Values, padded_size
from onert_py.graph import Tensor
from onert_py.graph.rows import OUTPUT
from onert_py.kernels.bands import RowRule, inside
from onert_py.kernels.form import Scratch
from onert_py.kernels.lowerings import with_overrides
from onert_py.kernels.portable.layers.accumulators import accumulator_of, lower_accumulating


@dataclass(eq=False)
class Stream:
    """A step of the cascade and its output. With no rule, it is the rows that the caller pushes."""

    rule: RowRule | None
    tensor: Tensor
    order: int
    rows: int
    """For a step that accumulates, those of its input."""
    pace: int
    """The source's rows for each of these."""
    band: int
    first: int
    period: int
    kept: int = 0
    """The rows of its ring."""
    outlasts_iteration: bool = False
    last_reader: int = 0

    @property
    def iterations(self) -> range:
        return range(self.first, self.first + -(-self.rows // self.band) * self.period, self.period)

    @property
    def row_bytes(self) -> int:
        return self.tensor.nbytes // self.rows

    @property
    def ring_bytes(self) -> int:
        return min(self.kept, len(self.iterations) * self.band) * self.row_bytes

    @property
    def accumulates(self) -> bool:
        return self.rule is not None and self.rule.accumulates

    def rows_of(self, number: int) -> range:
        return range(number * self.band, min((number + 1) * self.band, self.rows))

    def written_by(self, iteration: int) -> int:
        """The rows that would be there after that iteration, if they never ended."""
        return ((iteration - self.first) // self.period + 1) * self.band


@dataclass(eq=False)
class Cascade:
    values: Values
    start: int
    height: int
    streams: list[Stream] = field(default_factory=list)
    stored: dict[Tensor, Stream] = field(default_factory=dict)
    """Those that a later stage reads, which are therefore kept whole."""
    readers: dict[Tensor, list[tuple[Stream, int]]] = field(default_factory=dict)
    """For each value from before the cascade: who takes it in bands, and as how many rows."""
    read_whole: set[Tensor] = field(default_factory=set)
    cost: float = 0
    lasting_bytes: int = 0
    """The rings and accumulators that hold something from one iteration to the next."""
    _passing_bytes: list[int] = field(default_factory=list)
    """For each step: its scratch, and the bands that are alive only within the iteration."""
    _source_rows: int = 0
    _unpushed_bytes: int = 0

    def push(self, x: Tensor, rows: int) -> None:
        """Start with an input that arrives a row at a time."""
        self._source_rows, self._unpushed_bytes = rows, padded_size(x.nbytes)
        self._open(Stream(None, x, 0, rows, 1, self.height, 0, 1), scratch_bytes=0)

    def extend(self, position: int, rule: RowRule) -> bool:
        """Add the stage at this position. If that fails, the cascade must be discarded."""
        inputs = {k: self.values.owner(x) for k, x in enumerate(rule.stage.step.inputs) if x}
        whole = {x for k, x in inputs.items() if k not in rule.streamed}
        sources = [self.stored[inputs[k]] for k in rule.streamed if inputs[k] in self.stored]
        rows = rule.rows(rule.streamed[0]) if not rule.accumulates else sources[0].rows if sources else 0
        if not rows or not whole.isdisjoint(self.stored) or len({each.pace for each in sources}) > 1:
            return False
        if any(each.rows != rows or each.accumulates for each in sources):
            return False
        self._source_rows = self._source_rows or rows
        stream = self._timed(rule, sources, rows)
        if (scratch_bytes := self._scratch(rule, stream)) is None:
            return False
        self._open(stream, scratch_bytes)
        self.read_whole |= whole
        self.cost += banded_cost(rule, len(stream.iterations), stream.iterations[-1] + 1)
        for x in dict.fromkeys(inputs[k] for k in rule.streamed):
            if x in self.stored:
                self._read(self.stored[x], stream, is_last=self.values.last_read[x] == position)
            else:
                self.readers.setdefault(x, []).append((stream, rows))
        return True

    def arena_bytes(self, stop: int) -> int:
        """An estimate of the peak, if the cascade ends before this position."""
        held = self.values.bytes_before[self.start] - self._unpushed_bytes + self.lasting_bytes
        held += sum(padded_size(x.nbytes) for x in self.stored) + max(self._passing_bytes)
        if pair := self.overlap(stop):
            x, y = pair
            held -= max(
                min(y.tensor.nbytes - padded_size(self.overlap_offset(x, y, is_exact=False)), x.nbytes), 0
            )
        return held

    def overlap(self, stop: int) -> tuple[Tensor, Stream] | None:
        """The largest input that ends here, and the largest output, which may follow it down the arena."""
        last_read = self.values.last_read
        dying = [x for x in self.readers if last_read.get(x, stop) < stop and x not in self.read_whole]
        outputs = [each for each in self.stored.values() if not each.accumulates]
        if not dying or not outputs:
            return None
        return max(dying, key=lambda x: x.nbytes), max(outputs, key=lambda each: each.tensor.nbytes)

    def overlap_offset(self, x: Tensor, y: Stream, is_exact: bool = True) -> int:
        """How far `y` must start before `x`. Between its ends the distance changes steadily."""
        last_iteration = max(reader.iterations[-1] for reader, _ in self.readers[x])
        count = min((last_iteration - y.first) // y.period + 1, len(y.iterations))
        overlap_offset = 0
        for number in range(count) if is_exact else {0, 1, count - 2, count - 1}.intersection(range(count)):
            for reader, rows in self.readers[x]:
                iteration = y.iterations[number] + (reader.order < y.order)
                if reader.rule and iteration <= reader.iterations[-1]:
                    next_band = reader.rows_of(max(-((reader.first - iteration) // reader.period), 0))
                    needed = inside(reader.rule.window(next_band), rows).start * (x.nbytes // rows)
                    overlap_offset = max(overlap_offset, y.rows_of(number).stop * y.row_bytes - needed)
        return overlap_offset

    def _timed(self, rule: RowRule, sources: list[Stream], rows: int) -> Stream:
        # A value from before the cascade is taken as if it arrived beside the source.
        input_pace = sources[0].pace if sources else max(self._source_rows // rows, 1)
        pace = input_pace * rule.stride
        common = math.gcd(self.height, pace)
        band, output_rows = self.height // common, rows if rule.accumulates else rule.rows(OUTPUT)
        last_needed = min(rule.window(range(band)).stop + rule.waits, rows) - 1
        arrivals = [each.first + last_needed // each.band * each.period for each in sources]
        first = max(0, *(arrivals or [last_needed * input_pace // self.height]))
        return Stream(
            rule, rule.operand(OUTPUT), len(self.streams), output_rows, pace, band, first, pace // common
        )

    def _scratch(self, rule: RowRule, stream: Stream) -> int | None:
        if not rule.accumulates:
            lowered = rule.lowered(stream.rows_of(len(stream.iterations) // 2))
            return None if lowered is None else padded_size(lowered.scratch_bytes)
        if (accumulators := accumulator_of(rule.stage.step, stream.rows)) is None:
            return None
        # Narrow weights are slow to pack, and without their kernels the same calls read bytes.
        step, plain = rule.stage.step, replace(rule.target, compactness=0, kernels=frozenset())
        calls = lower_accumulating(step, stream.rows, stream.rows_of(0), Scratch(), Scratch(), plain)
        if not rule.target.can_run(with_overrides(calls, rule.target)):
            return None
        self.lasting_bytes += padded_size(accumulators.nbytes)
        return 0

    def _open(self, stream: Stream, scratch_bytes: int) -> None:
        stream.kept = stream.band
        self.streams.append(stream)
        self.stored[stream.tensor] = stream
        self._passing_bytes.append(scratch_bytes)

    def _read(self, source: Stream, reader: Stream, is_last: bool) -> None:
        assert reader.rule is not None
        source.kept = max(source.kept, source.written_by(reader.first) + reader.rule.pad)
        source.outlasts_iteration |= (
            source.kept > source.band or (reader.first - source.first) % source.period > 0
        )
        source.last_reader = reader.order
        if not is_last:
            return
        del self.stored[source.tensor]
        size = padded_size(source.ring_bytes)
        if source.outlasts_iteration:
            self.lasting_bytes += size
            carried = source.ring_bytes - source.band * source.row_bytes
            self.cost += sliding_cost(reader.rule.target, carried, len(source.iterations))
        else:
            for order in range(source.order, reader.order + 1):
                self._passing_bytes[order] += size
