"""The lowered form: calls, loops and branches. The C core runs it, and the export prints it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from onert_py.base.records import deferred_record
from onert_py.graph import Subgraph, Tensor
from onert_py.graph.program import Stage


class Scratch(NamedTuple):
    """An operand in the step's scratch memory, which is 16-byte aligned and holds nothing between runs."""

    offset: int = 0


@deferred_record(eq=True)
class Part:
    """An operand `offset + stride * n` bytes into another. The nearest Repeat or Every counts n from 0."""

    whole: Tensor | Scratch
    offset: int = 0
    stride: int = 0


Operand: TypeAlias = Tensor | Scratch | Part


@deferred_record()
class Call:
    """`int kernel(const Params *p, void *const *io)`, with `io` the operands' addresses. 0 is success."""

    kernel: str
    params: Any
    """A dataclass whose fields have C layouts."""
    operands: tuple[Operand | None, ...]
    """Activations, states or constants; None is a null pointer."""


@deferred_record()
class Repeat:
    times: int
    body: "Code"


@deferred_record()
class Every:
    """Runs on some turns of the Repeat that holds it."""

    turns: range
    body: "Code"


@deferred_record()
class While:
    """Runs `test`, and then `body` if that has left a byte other than 0 in `flag`, over and over."""

    test: "Code"
    flag: Operand
    body: "Code"


@deferred_record()
class Branch:
    flag: Operand
    body: "Code"
    otherwise: "Code" = ()


@deferred_record()
class Section:
    """Says which of the user's operators a part of a larger step is, for messages and profiles."""

    subgraph: Subgraph
    stage: Stage
    body: "Code"


Statement: TypeAlias = Call | Repeat | Every | While | Branch | Section
Code: TypeAlias = tuple[Statement, ...]


@deferred_record()
class Lowered:
    calls: Code
    scratch_bytes: int = 0
    lead: int | None = None
    """The step's first output may overlap its first input, if it starts at least this many bytes before it.

    Only a device's plan uses it. See overlap.py.
    """
    ends_run: Scratch | None = None
    """A byte that the calls set if the rest of the run is to be skipped. Only an export reads it."""


def all_calls(code: Lowered | Iterable[Statement]) -> Iterator[Call]:
    """Each call once, however deep it lies."""
    for statement in code.calls if isinstance(code, Lowered) else code:
        if isinstance(statement, Call):
            yield statement
        else:
            yield from all_calls(statement.test if isinstance(statement, While) else ())
            yield from all_calls(statement.body)
            yield from all_calls(statement.otherwise if isinstance(statement, Branch) else ())


def map_calls(code: Code, change: Callable[[Call], Call]) -> Code:
    def changed(statement: Statement) -> Statement:
        match statement:
            case Call():
                return change(statement)
            case While(test, flag, body):
                return While(map_calls(test, change), flag, map_calls(body, change))
            case Branch(flag, body, otherwise):
                return Branch(flag, map_calls(body, change), map_calls(otherwise, change))
        return replace(statement, body=map_calls(statement.body, change))

    return tuple(map(changed, code))


def relocated(code: Iterable[Statement], place: Callable[[Tensor | Scratch], Operand]) -> Code:
    """The same code, with each operand where `place` says. A Part that moves must not go inside a loop."""

    def moved(operand: Operand) -> Operand:
        if not isinstance(operand, Part):
            return place(operand)
        return part_of(place(operand.whole), operand.offset, operand.stride)

    def statement_moved(statement: Statement) -> Statement:
        if isinstance(statement, Call):
            return replace(
                statement, operands=tuple(x if x is None else moved(x) for x in statement.operands)
            )
        body = relocated(statement.body, place)
        if isinstance(statement, While):
            return While(relocated(statement.test, place), moved(statement.flag), body)
        if isinstance(statement, Branch):
            return Branch(moved(statement.flag), body, relocated(statement.otherwise, place))
        return replace(statement, body=body)

    return tuple(map(statement_moved, code))


def part_of(whole: Operand, offset: int, stride: int = 0) -> Part:
    if isinstance(whole, Part):
        return Part(whole.whole, whole.offset + offset, whole.stride + stride)
    return Part(whole, offset, stride)
