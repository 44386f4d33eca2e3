"""A planned model's calls as C statements."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from onert_py.compiler.compiled import PushedRows
from onert_py.export.literals import Constants, comment_text
from onert_py.export.planning import ExportPlan
from onert_py.graph import UNNUMBERED, Tensor
from onert_py.graph.program import Stage
from onert_py.graph.step import State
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
    Statement,
    While,
    all_calls,
)

Around: TypeAlias = Callable[[Stage, list[str]], Iterable[str]]
"""Given a stage of the main subgraph, even one in a loop over rows, and its statements: those to write."""

_NODES_NAMED = 4


class Scope(NamedTuple):
    scratch_offset: int
    prefix: str
    """Of the names of params."""
    status: int
    """What a failed call returns."""
    turn: str = "0"
    """The expression by which a Part moves."""
    depth: int = 0


class Writer:
    """Writes statements, and gathers the constants that they name."""

    def __init__(self, exported: ExportPlan, around: Around = lambda stage, statements: statements) -> None:
        self.exported, self.around = exported, around
        self.constants = Constants()
        self._uses: Counter[str] = Counter()

    def address(self, tensor: Tensor) -> str:
        if isinstance(tensor, State):
            return f"base + {self.exported.state_offsets[tensor.key]}"
        if tensor.is_dynamic:
            return "NULL"
        if tensor.data is not None:
            name = self._unique("operand" if tensor.index == UNNUMBERED else f"tensor{tensor.index}")
            return f"(void *){self.constants.array(name, tensor.data)}"
        return f"base + {self.exported.plan.offsets[tensor.index]}"

    def reset(self) -> Iterator[str]:
        for number, state in enumerate(self.exported.states):
            initial = np.full(state.shape, state.initial, state.dtype)
            if len(distinct := set(initial.tobytes())) == 1:
                yield f"memset({self.address(state)}, {distinct.pop()}, {state.nbytes});"
            elif distinct:
                values = self.constants.array(f"state{number}", initial)
                yield f"memcpy({self.address(state)}, {values}, {state.nbytes});"

    def steps(self) -> Iterator[str]:
        for time, stage in enumerate(self.exported.program.stages):
            yield from self.around(stage, list(self.step(time)))
            if (flag := self.exported.lowered[time].ends_run) is not None:
                yield f"if ({self._flag(flag, self.scope(time))}) return 0;"

    def step(self, time: int) -> Iterator[str]:
        """The statements of the step at this position."""
        stage, calls = self.exported.program.stages[time], self.exported.lowered[time].calls
        if pushed := self.exported.compiled.stages[time].pushed:
            yield from self._rest_of_frame(pushed, calls)
            return
        if calls:
            yield _heading(stage)
        yield from self.code(calls, self.scope(time))

    def _rest_of_frame(self, pushed: PushedRows, calls: Code) -> Iterator[str]:
        counter = f"*(uint32_t *)(void *)({self.address(pushed.counter)})"
        yield f"if ({counter} != {pushed.rows}) return -1;"
        yield f"{counter} = 0;"
        for loop in calls:
            assert isinstance(loop, Repeat)
            if (first := -(-pushed.rows // pushed.band)) < loop.times:
                turn = ["const int status = run_turn(arena, turn);", "if (status) return status;"]
                yield from _block(f"for (uint32_t turn = {first}; turn < {loop.times}; turn++)", turn)

    def scope(self, time: int) -> Scope:
        node = self.exported.program.stages[time].node
        return Scope(self.exported.plan.scratch_offsets[time], f"op{node.index}", node.index + 1)

    def code(self, code: Code, scope: Scope) -> Iterator[str]:
        for statement in code:
            yield from self._statement(statement, scope)

    def _statement(self, statement: Statement, scope: Scope) -> Iterator[str]:
        match statement:
            case Call(kernel, params, operands):
                for position, operand in enumerate(operands):
                    yield f"io[{position}] = {self.operand(operand, scope)};"
                name = self.constants.struct(self._unique(scope.prefix), params)
                yield f"if ({kernel}(&{name}, io)) return {scope.status};"
            case Section(subgraph, stage, body):
                yield _heading(stage)
                prefix = f"graph{subgraph.index}_op" if subgraph.index else "op"
                own = list(self.code(body, scope._replace(prefix=f"{prefix}{stage.node.index}")))
                yield from self.around(stage, own) if subgraph is self.exported.program.subgraph else own
            case Repeat(times, body):
                turn = f"turn{scope.depth}"
                inside = self.code(body, scope._replace(turn=turn, depth=scope.depth + 1))
                yield from _block(f"for (uint32_t {turn} = 0; {turn} < {times}; {turn}++)", inside)
            case Every(turns, body):
                condition, number = _among(scope.turn, turns)
                yield from _block(f"if ({condition})", self.code(body, scope._replace(turn=number)))
            case While(test, flag, body):
                leave = f"if (!{self._flag(flag, scope)}) break;"
                yield from _block("for (;;)", [*self.code(test, scope), leave, *self.code(body, scope)])
            case Branch(flag, body, otherwise):
                yield from _block(f"if ({self._flag(flag, scope)})", self.code(body, scope))
                if otherwise:
                    yield from _block("else", self.code(otherwise, scope))

    def _flag(self, flag: Operand, scope: Scope) -> str:
        return f"*(const uint8_t *)({self.operand(flag, scope)})"

    def operand(self, operand: Operand | None, scope: Scope) -> str:
        if isinstance(operand, Part):
            whole = self.operand(operand.whole, scope).replace("(void *)", "(uint8_t *)")
            moved = f" + {operand.stride} * (int32_t){scope.turn}" if operand.stride else ""
            return f"{whole}{f' + {operand.offset}' if operand.offset else ''}{moved}"
        if isinstance(operand, Scratch):
            return f"base + {scope.scratch_offset + operand.offset}"
        return "NULL" if operand is None else self.address(operand)

    def _unique(self, name: str) -> str:
        """A node may give several calls, and a subgraph may have several callers."""
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}_{self._uses[name] - 1}"


def local_variables(code: Iterable[Statement]) -> list[str]:
    """Those of a function that runs this code in its argument `arena`."""
    operands = max([1, *(len(call.operands) for call in all_calls(code))])
    return ["uint8_t *const base = (uint8_t *)arena;", f"void *io[{operands}];", "(void)base, (void)io;"]


def _heading(stage: Stage) -> str:
    named = [f"{node.index}: {comment_text(node.op)}" for node in stage.nodes]
    nodes = ", ".join(named) if len(named) <= _NODES_NAMED else f"{named[0]} to {named[-1]}"
    return f"/* {nodes}{''.join(f' -> {y}' for y in stage.step.outputs[:1])} */"


def _block(head: str, body: Iterable[str]) -> Iterator[str]:
    yield f"{head} {{"
    yield from (f"  {line}" for line in body)
    yield "}"


def _among(turn: str, turns: range) -> tuple[str, str]:
    """Whether a turn is one of these, and which. Unsigned, a turn before the first is far after the last."""
    if len(turns) == 1:
        return f"{turn} == {turns[0]}", "0"
    since = f"({turn} - {turns[0]})" if turns[0] else turn
    condition = f"{since} <= {turns[-1] - turns[0]}"
    if turns.step == 1:
        return condition, since
    return f"{condition} && {since} % {turns.step} == 0", f"({since} / {turns.step})"
