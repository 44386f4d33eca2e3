"""Proves a row schedule safe by replaying it, with a label on every byte. It shares no logic with it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT64, Array
from onert_py.memory.checker import PlanError

_NOTHING = np.iinfo(INT64).min


class Span(NamedTuple):
    """Some bytes of memory, and which bytes of which value they are. Both move on with each use."""

    place: int | None
    """The whole tensor that they lie in, or None for the loop's scratch."""
    offset: int
    stride: int
    size: int
    value: int | None = None
    first_byte: int = 0
    value_stride: int = 0


class Action(NamedTuple):
    iterations: range
    reads: tuple[Span, ...] = ()
    writes: tuple[Span, ...] = ()
    moved: tuple[int, int, int] | None = None
    """From where, to where and how many bytes, in the scratch."""


def check_rows(
    actions: Sequence[Action],
    places: Mapping[int | None, range],
    inputs: Sequence[int],
    outputs: Sequence[int],
) -> None:
    """Each read finds the rows that it means, no row is computed twice, and the outputs end up whole."""
    memory = np.full(max(place.stop for place in places.values()), _NOTHING)
    computed: dict[int, int] = defaultdict(int)

    def cells(span: Span, use: int) -> Array:
        start, place = span.offset + use * span.stride, places[span.place]
        if span.size and (start < 0 or start + span.size > len(place)):
            raise PlanError(f"rows of tensor {span.value} lie outside their place")
        return memory[place.start + start :][: span.size]

    def labels(span: Span, use: int) -> Array:
        return ((span.value or 0) << 32) + span.first_byte + use * span.value_stride + np.arange(span.size)

    def expect(span: Span, use: int) -> None:
        if not np.array_equal(cells(span, use), labels(span, use)):
            raise PlanError(f"rows of tensor {span.value} are not there when they are read")

    def whole(tensor: int) -> Span:
        return Span(tensor, 0, 0, len(places[tensor]), tensor)

    for span in map(whole, inputs):
        cells(span, 0)[...] = labels(span, 0)
    uses = (
        (iteration, order, use)
        for order, action in enumerate(actions)
        for use, iteration in enumerate(action.iterations)
    )
    for _, order, use in sorted(uses):
        action = actions[order]
        if action.moved:
            source, target, size = action.moved
            cells(Span(None, target, 0, size), 0)[...] = cells(Span(None, source, 0, size), 0).copy()
        # Writing first also catches a call whose output or scratch lies on its own input.
        for span in action.writes:
            cells(span, use)[...] = _NOTHING if span.value is None else labels(span, use)
            if span.value is not None:
                if computed[span.value] != span.first_byte + use * span.value_stride:
                    raise PlanError(f"rows of tensor {span.value} are computed twice, or skipped")
                computed[span.value] += span.size
        for span in action.reads:
            expect(span, use)
    for span in map(whole, outputs):
        expect(span, 0)
