"""What can be told, without running a subgraph, of the few integers that it counts and indexes with."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from onert_py.graph import Tensor
from onert_py.graph.step import Aliasing, Step, runs
from onert_py.ops.elementwise.arithmetic import add_integer, sub_integer
from onert_py.ops.elementwise.comparisons import Predicate, apply_predicate
from onert_py.ops.movement.joining import join
from onert_py.ops.node_view import Callee

_LONGEST_LIST = 16
_ORDERINGS = (np.less, np.less_equal, np.greater, np.greater_equal)


class Term(NamedTuple):
    """The value of the tensor `base`, which holds one number, plus `offset`. With no base, a constant."""

    base: Tensor | None
    offset: int


class Terms:
    """Follows short lists of integers through views, joins, and sums with a constant."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self.writers = {y.index: step for step in steps for y in step.outputs}
        self._known: dict[int, list[Term]] = {}
        for step in steps:
            if terms := self._result(step):
                self._known[step.outputs[0].index] = terms

    def __call__(self, tensor: Tensor | None) -> list[Term]:
        """One for each element, or none if nothing is known."""
        if tensor is None or tensor.dtype.kind != "i" or tensor.is_dynamic or tensor.size > _LONGEST_LIST:
            return []
        if tensor.data is not None:
            return [Term(None, value) for value in tensor.data.ravel().tolist()]
        return self._known.get(tensor.index, [Term(tensor, 0)] if tensor.size == 1 else [])

    def _result(self, step: Step) -> list[Term]:
        is_followed = step.aliasing is Aliasing.VIEW or step.kernel in (join, add_integer, sub_integer)
        if not is_followed or not all(operands := [self(x) for x in step.inputs]):
            return []
        if not (runs(step, add_integer) or runs(step, sub_integer)):
            return [term for terms in operands for term in terms] if step.outputs[0].rank < 2 else []
        full = np.iinfo(step.outputs[0].dtype)
        is_clamped = (
            step.params.int64_activation_min > full.min or step.params.int64_activation_max < full.max
        )
        match operands:
            case [[a], [Term(None, amount)]] if not is_clamped:
                return [Term(a.base, a.offset + (amount if step.kernel is add_integer else -amount))]
            case [[Term(None, amount)], [b]] if not is_clamped and step.kernel is add_integer:
                return [Term(b.base, b.offset + amount)]
        return []


def trip_count(initial: Iterable[Tensor], condition: Callee, body: Callee) -> int | None:
    """Known if the loop goes on while counters, which start at constants, have not reached constants."""
    in_body, counters = Terms(body.steps), {}
    for first, tested, before, after in zip(
        initial, condition.inputs, body.inputs, body.outputs, strict=True
    ):
        if first.data is not None and first.size == 1 and [term.base for term in in_body(after)] == [before]:
            counters[tested] = int(first.data.item()), in_body(after)[0].offset
    terms, counts = Terms(condition.steps), []
    flags, seen = list(condition.outputs), set()
    for flag in flags:
        step = terms.writers.get(flag.index)
        if step in seen:
            continue
        seen.add(step)
        if step and (step.aliasing is Aliasing.VIEW or _predicate(step) is np.logical_and):
            flags += [x for x in step.inputs if x]
        elif step and runs(step, apply_predicate) and _predicate(step) in _ORDERINGS:
            counts.append(_iterations_until_false(step, terms, counters))
        else:
            return None
    return None if None in counts else min(count or 0 for count in counts)


def _predicate(step: Step) -> object:
    return step.params.holds if runs(step, apply_predicate) and not step.params.requantization else None


def _iterations_until_false(
    step: Step[Predicate], terms: Terms, counters: Mapping[Tensor, tuple[int, int]]
) -> int | None:
    lines = []
    for operand in step.inputs:
        match terms(operand):
            case [Term(base, offset)] if base is None or base in counters:
                start, stride = counters[base] if base else (0, 0)
                lines.append((start + offset, stride))
            case _:
                return None

    def has_ended(iteration: int) -> bool:
        return not step.params.holds(
            *(np.array(start + stride * iteration, object) for start, stride in lines)
        )

    # Past this a counter could wrap round.
    largest = min(int(np.iinfo(step.operands[0].dtype).max), 1 << 62)
    room = largest - max(abs(start) if stride else 0 for start, stride in lines)
    most = max(room // max(1, *(abs(stride) for _, stride in lines)), 0)
    iterations = 0 if has_ended(0) else bisect_left(range(most), True, key=has_ended)
    return iterations if has_ended(iterations) else None
