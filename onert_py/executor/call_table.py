"""Lowered code as the rows that module.c runs, with all that they point at kept alive."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.records import record
from onert_py.executor.extension import address, kernel_address
from onert_py.executor.packing import PackedParams
from onert_py.graph import Tensor
from onert_py.kernels.form import (
    Branch,
    Call,
    Code,
    Every,
    Operand,
    Part,
    Repeat,
    Scratch,
    Section,
    While,
)

_JUMP, _JUMP_UNLESS, _ENTER_LOOP, _COUNT_TURN = range(4)
_WORD = np.dtype(np.uintp)
_LARGEST = int(np.iinfo(_WORD).max)
_WORK_PER_CALL = 64


class Failure(NamedTuple):
    place: str
    is_limit: bool
    """A loop took too many turns. Otherwise a kernel refused its data."""


@record(kw_only=True)
class Scope:
    """What the code of one step is bound to."""

    memory: Callable[[Tensor | Scratch], Array]
    packed: Mapping[int, PackedParams]
    """By the `id` of a call's params."""
    place: str
    work: int
    """Of each of its calls. It decides how often signals are looked at."""
    turn: int = 0
    is_in_while: bool = False


class CallTable:
    """`turns` is module.c's `Turns`. A Repeat is unrolled here: its rows share their params."""

    def __init__(self, steps: list[tuple[Code, Scope]], turns: Array, most_turns: int) -> None:
        self._turns, self._most_turns = turns, min(most_turns, _LARGEST)
        self._rows: list[list[int]] = []
        self._places: list[str] = []
        self._addresses: list[int] = []
        self._kept: list[object] = [scope.packed for _, scope in steps]
        for code, scope in steps:
            self._starts: dict[Tensor | Scratch, int] = {}
            self._add(code, scope)
        self._operands = np.array(self._addresses, _WORD)
        rows = np.array(self._rows, _WORD).reshape(-1, 4)
        rows[rows[:, 0] != 0, 2] += self._operands.ctypes.data
        self.rows = rows.tobytes()

    def failure(self, row: int) -> Failure:
        """For a row counted from 1, as the C core reports it."""
        return Failure(self._places[row - 1], is_limit=not self._rows[row - 1][0])

    def _add(self, code: Code, scope: Scope) -> None:
        for statement in code:
            match statement:
                case Call(kernel, params, operands):
                    io = len(self._addresses) * _WORD.itemsize
                    self._addresses += [0 if x is None else self._address(x, scope) for x in operands]
                    work = min(scope.work + _WORK_PER_CALL, _LARGEST // 2)
                    self._row(scope, kernel_address(kernel), scope.packed[id(params)].address, io, work)
                case Repeat(times, body):
                    for turn in range(times):
                        self._add(body, replace(scope, turn=turn, work=scope.work // times))
                case Every(turns, body):
                    if scope.turn in turns:
                        self._add(body, replace(scope, turn=turns.index(scope.turn)))
                case Section(subgraph, stage, body):
                    place = f"{scope.place}: {subgraph.locate(stage.node)}"
                    self._add(body, replace(scope, place=place, work=stage.step.work))
                case While():
                    self._add_while(statement, scope)
                case Branch():
                    self._add_branch(statement, scope)

    def _add_while(self, loop: While, scope: Scope) -> None:
        if not scope.is_in_while:
            self._row(scope, 0, _ENTER_LOOP, self._turns.ctypes.data, 0)
        start, inside = len(self._rows), replace(scope, is_in_while=True)
        self._add(loop.test, inside)
        leave = self._row(scope, 0, _JUMP_UNLESS, self._address(loop.flag, scope), 0)
        self._row(scope, 0, _COUNT_TURN, self._turns.ctypes.data, self._most_turns)
        self._add(loop.body, inside)
        self._row(scope, 0, _JUMP, 0, start)
        leave[-1] = len(self._rows)

    def _add_branch(self, branch: Branch, scope: Scope) -> None:
        skip = self._row(scope, 0, _JUMP_UNLESS, self._address(branch.flag, scope), 0)
        self._add(branch.body, scope)
        leave = self._row(scope, 0, _JUMP, 0, 0)
        skip[-1] = len(self._rows)
        self._add(branch.otherwise, scope)
        leave[-1] = len(self._rows)

    def _row(self, scope: Scope, *words: int) -> list[int]:
        self._rows.append(list(words))
        self._places.append(scope.place)
        return self._rows[-1]

    def _address(self, operand: Operand, scope: Scope) -> int:
        if isinstance(operand, Part):
            return self._address(operand.whole, scope) + operand.offset + operand.stride * scope.turn
        if operand not in self._starts:
            self._kept.append(memory := scope.memory(operand))
            self._starts[operand] = address(memory)
        return self._starts[operand]
