"""Splits a program into cascades and whole steps, for the fewest instructions within a RAM budget."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from onert_py.compiler.compiled import Compiled
from onert_py.compiler.schedule.cascade import Cascade
from onert_py.compiler.schedule.cost import whole_cost
from onert_py.compiler.schedule.values import Values, is_view
from onert_py.graph import Tensor
from onert_py.graph.rows import OUTPUT, row_axis
from onert_py.kernels.bands import RowRule, row_rule
from onert_py.kernels.long_steps import lower_bounded
from onert_py.memory.planner import bytes_in_use

_HEIGHTS = (1, 2, 4, 8, 16, 64, 256, 1024)
# Skip bands so thin that their call overhead would add more than this to the whole run.
_MOST_OVERHEAD = 0.22
# A longer cascade saves little more, and the search grows with the square of its length.
_LONGEST_CASCADE = 64
# Taller bands are not tried once they could save no more than this.
_SLIGHT_OVERHEAD = 0.02
# In a long model, do not end a cascade if live bytes fall to this share within this many steps.
_LONG_MODEL, _NEARBY, _FAR_LESS = 150, 3, 0.6


class Piece(NamedTuple):
    """The stages from `start` to just before `stop`. A height of 0 is one stage, run whole."""

    start: int
    stop: int
    height: int
    peak: int
    cost: float


class Search:
    def __init__(self, whole: Compiled) -> None:
        self._steps, target = whole.program.steps, whole.target
        self.values = Values(whole.program)
        self._others = whole.program.inputs[1:]
        is_observed = target.keeps_every_tensor or whole.program.may_end_early
        self._rules = [
            None if is_observed else row_rule(stage, target, lower_bounded) for stage in whole.program.stages
        ]
        self._let_shortcuts_wait()
        self.pushed = whole.program.inputs[0] if target.pushes_rows else None
        self.pushed_rows = self._rows_to_push(self.pushed) if self.pushed else 0
        peaks = bytes_in_use(whole.program, whole.plan, whole.overlap_offsets)[1:]
        self._costs = [0 if is_view(step) else whole_cost(step, target) for step in self._steps]
        self._peaks = peaks
        self._pieces = [
            [Piece(k, k + 1, 0, peaks[k], cost), *self._worthwhile(self._cascades_from(k, None))]
            for k, cost in enumerate(self._costs)
        ]
        # If the input can stay out of RAM, it must.
        streaming = (
            self._worthwhile(self._cascades_from(0, self.pushed)) if self.pushed and self._steps else []
        )
        self.streams_input = bool(streaming)
        if streaming:
            self._pieces[0] = streaming

    def least_peak(self) -> int:
        least = [math.inf] * len(self._steps) + [0]
        for start in reversed(range(len(self._steps))):
            least[start] = min(max(piece.peak, least[piece.stop]) for piece in self._pieces[start])
        return int(least[0])

    def fastest(self, peak: float) -> tuple[Piece, ...]:
        """The cheapest pieces that cover the program, none of them above `peak`, which must be possible."""
        best: list[tuple[float, Piece | None]] = [(math.inf, None)] * len(self._steps)
        best.append((0, None))
        for start in reversed(range(len(self._steps))):
            choices = (
                (piece.cost + best[piece.stop][0], piece)
                for piece in self._pieces[start]
                if piece.peak <= peak
            )
            best[start] = min(choices, default=best[start])
        pieces: list[Piece] = []
        while piece := best[pieces[-1].stop if pieces else 0][1]:
            pieces.append(piece)
        return tuple(pieces)

    def cascade(self, piece: Piece) -> Cascade:
        pushed = self.pushed if self.streams_input and piece.start == 0 else None
        return next(
            cascade
            for stop, cascade in self._growing(piece.start, piece.height, pushed)
            if stop == piece.stop
        )

    def _let_shortcuts_wait(self) -> None:
        """A step that ends a short branch runs no sooner than the long one starts, from the same ring."""
        readers: dict[Tensor, list[RowRule]] = {}
        for reader in filter(None, self._rules):
            for x in self.values.owners([reader.operand(position) for position in reader.streamed]):
                readers.setdefault(x, []).append(reader)
        for position, rule in enumerate(self._rules):
            if rule and all(len(each.streamed) > 1 for each in readers.get(rule.operand(OUTPUT), [rule])):
                siblings = readers.get(self.values.owner(rule.operand(rule.streamed[0])), [rule])
                waits = max(each.reach - each.pad for each in siblings) - (rule.reach - rule.pad)
                self._rules[position] = replace(rule, waits=waits)

    def _cascades_from(self, start: int, pushed: Tensor | None) -> Iterator[Piece]:
        rule = self._rules[start]
        if not pushed and (rule is None or rule.accumulates or self._is_poor_cut(start, -1)):
            return
        rows = rule.rows(rule.streamed[0]) if rule and not pushed else self.pushed_rows
        for height in (height for height in _HEIGHTS if height <= max(rows // 2, 1) < rows):
            whole_peak, whole_cost, is_thin, end = 0, 0.0, False, start
            for stop, cascade in self._growing(start, height, pushed):
                whole_peak = max(whole_peak, *self._peaks[end:stop])
                whole_cost, end = whole_cost + sum(self._costs[end:stop]), stop
                is_thin = cascade.cost > whole_cost * (1 + _SLIGHT_OVERHEAD)
                if pushed not in cascade.stored if pushed else not self._is_poor_cut(stop, 1):
                    peak = cascade.arena_bytes(stop)
                    if pushed or peak < whole_peak:
                        yield Piece(start, stop, height, peak, cascade.cost)
                if cascade.lasting_bytes > whole_peak and pushed not in cascade.stored:
                    break
            if not is_thin:
                return

    def _is_poor_cut(self, position: int, direction: int) -> bool:
        """Whether a cascade could go on a few steps that way, to where far less is alive."""
        alive = self.values.bytes_before
        for step in range(_NEARBY if len(self._steps) > _LONG_MODEL else 0):
            crossed = position + step if direction > 0 else position - step - 1
            if not 0 <= crossed < len(self._steps) or not self._is_banded(crossed):
                break
            if alive[position + direction * (step + 1)] < _FAR_LESS * alive[position]:
                return True
        return False

    def _is_banded(self, position: int) -> bool:
        rule = self._rules[position]
        return is_view(self._steps[position]) if rule is None else not rule.accumulates

    def _growing(self, start: int, height: int, pushed: Tensor | None) -> Iterator[tuple[int, Cascade]]:
        cascade = Cascade(self.values, start, height)
        if pushed:
            cascade.push(pushed, self.pushed_rows)
        for position in range(start, len(self._steps)):
            step, rule = self._steps[position], self._rules[position]
            if is_view(step):
                continue
            # The caller may write the other inputs after the rows.
            waits = pushed and any(x in self._others for x in self.values.owners(step.inputs))
            if (
                rule is None
                or waits
                or len(cascade.streams) == _LONGEST_CASCADE
                or not cascade.extend(position, rule)
            ):
                return
            yield position + 1, cascade

    def _worthwhile(self, decompositions: Iterator[Piece]) -> list[Piece]:
        """The Pareto front of the pieces that end at one place. A slow one must save much RAM."""
        allowed = _MOST_OVERHEAD * sum(self._costs)
        pieces = sorted(decompositions, key=lambda piece: (piece.stop, piece.cost))
        slow = {each for each in pieces if each.cost - sum(self._costs[each.start : each.stop]) > allowed}
        to_beat = min((each.peak for each in pieces if each not in slow), default=math.inf) * _FAR_LESS
        kept: list[Piece] = []
        for piece in pieces:
            is_cheapest = not kept or kept[-1].stop != piece.stop
            if (
                (is_cheapest and piece.peak < to_beat)
                if piece in slow
                else (is_cheapest or piece.peak < kept[-1].peak)
            ):
                kept.append(piece)
        return kept

    def _rows_to_push(self, x: Tensor) -> int:
        """A flat input has the rows that its first reader sees."""
        if sum(size > 1 for size in x.shape) > 1:
            return x.shape[row_axis(x)]
        rules: Sequence[RowRule] = [rule for rule in self._rules if rule and not rule.accumulates]
        return next(
            (
                rule.rows(k)
                for rule in rules
                for k in rule.streamed
                if self.values.owner(rule.operand(k)) is x
            ),
            1,
        )
