"""Linked code as the words that bytecode.h runs. That file describes each instruction."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple

from onert_py.compiler.constants import Struct
from onert_py.compiler.link import NULL, Address, Image, LinkedCode, Memory
from onert_py.graph import Node, Subgraph
from onert_py.kernels.form import Branch, Call, Every, Repeat, Section, While

_WORK_PER_CALL = 64
_MOST_WORK = (1 << 30) - 1


class Opcode(IntEnum):
    CALL = 0
    NEXT = 1
    EVERY = 2
    REPEAT = 3
    JUMP = 4
    JUMP_UNLESS = 5
    END = 6


class Scope(NamedTuple):
    nodes: tuple[tuple[Subgraph, Node], ...]
    """The operator that the code belongs to, after those that it lies inside."""
    work: int
    """Of each of its calls. It decides when the runner pauses."""
    counter: int = 0
    """That of the nearest Repeat or Every. Counter 0 stays 0."""
    is_in_while: bool = False


class Assembler(ABC):
    """A subclass says what stands for a kernel, for params and for an address where its code will run."""

    def __init__(self) -> None:
        self.words: list[int] = []
        self.scopes: dict[int, Scope] = {}
        """Of each call, by its position among the words."""
        self.counter_count = 1
        self.most_operands = 1

    @abstractmethod
    def kernel(self, name: str) -> int: ...

    @abstractmethod
    def params(self, struct: Struct) -> int: ...

    @abstractmethod
    def locate(self, operand: Address) -> tuple[int, int]:
        """The number of one of the runner's regions, and the offset in it."""

    def add_stage(self, image: Image, position: int) -> None:
        self.add(image.code[position], self.stage_scope(image, position))

    @staticmethod
    def stage_scope(image: Image, position: int) -> Scope:
        stage = image.program.stages[position]
        return Scope(((image.program.subgraph, stage.node),), stage.step.work)

    def add(self, code: LinkedCode, scope: Scope) -> None:
        for statement in code:
            match statement:
                case Call(kernel, params, operands):
                    self.add_call(
                        kernel, self.params(params), list(map(self._operand, operands or [None])), scope
                    )
                case Repeat():
                    self._add_repeat(statement, scope)
                case Every():
                    self._add_every(statement, scope)
                case While():
                    self.add_while(statement, scope)
                case Branch():
                    self._add_branch(statement, scope)
                case Section(subgraph, stage, body):
                    nodes = (*scope.nodes, (subgraph, stage.node))
                    self.add(body, scope._replace(nodes=nodes, work=stage.step.work))

    def add_call(self, kernel: str, params: int, operands: list[tuple[int, int, int]], scope: Scope) -> None:
        self.scopes[len(self.words)] = scope
        self.most_operands = max(self.most_operands, len(operands))
        head = Opcode.CALL | scope.counter << 8 | (4 + 3 * len(operands)) << 16
        self.words += head, self.kernel(kernel), params, min(scope.work + _WORK_PER_CALL, _MOST_WORK)
        for operand in operands:
            self.words += operand

    def add_while(self, loop: While[Struct, Address], scope: Scope) -> None:
        start, inside = len(self.words), scope._replace(is_in_while=True)
        self.add(loop.test, inside)
        leave = self.jump_unless(loop.flag, scope)
        self.start_iteration(scope)
        self.add(loop.body, inside)
        self.emit(Opcode.JUMP, scope.counter, start)
        self.land(leave)

    def start_iteration(self, scope: Scope) -> None:  # noqa: B027
        """Adds whatever comes before each run of a While's body."""

    def emit(self, opcode: Opcode, counter: int = 0, *arguments: int) -> int:
        """Gives the position of the first argument, which is a jump's destination."""
        self.words += opcode | counter << 8, *arguments
        return len(self.words) - len(arguments)

    def jump_unless(self, flag: Address, scope: Scope) -> int:
        return self.emit(Opcode.JUMP_UNLESS, scope.counter, 0, *self._operand(flag))

    def land(self, jump: int) -> None:
        """Make an earlier jump lead to the next instruction."""
        self.words[jump] = len(self.words)

    @contextmanager
    def repeating(self, times: int, scope: Scope) -> Iterator[Scope]:
        """Puts a counted loop round what is added meanwhile."""
        inside = self._nested(scope)._replace(work=scope.work // times)
        closing = self.emit(Opcode.REPEAT, inside.counter, 0)
        yield inside
        self.land(closing)
        self.emit(Opcode.NEXT, inside.counter, closing + 1, times)

    def _add_repeat(self, loop: Repeat[Struct, Address], scope: Scope) -> None:
        if loop.times:
            with self.repeating(loop.times, scope) as inside:
                self.add(loop.body, inside)

    def _add_every(self, every: Every[Struct, Address], scope: Scope) -> None:
        if chosen := every.iterations:
            inside = self._nested(scope)
            skip = self.emit(Opcode.EVERY, inside.counter, 0, chosen[0], chosen[-1] - chosen[0], chosen.step)
            self.add(every.body, inside)
            self.land(skip)

    def _add_branch(self, branch: Branch[Struct, Address], scope: Scope) -> None:
        skip = self.jump_unless(branch.flag, scope)
        self.add(branch.body, scope)
        leave = self.emit(Opcode.JUMP, scope.counter, 0)
        self.land(skip)
        self.add(branch.otherwise, scope)
        self.land(leave)

    def _nested(self, scope: Scope) -> Scope:
        self.counter_count = max(self.counter_count, scope.counter + 2)
        return scope._replace(counter=scope.counter + 1)

    def _operand(self, address: Address | None) -> tuple[int, int, int]:
        if address is None or address.region is Memory.NOWHERE:
            address = NULL
        return *self.locate(address), address.stride
