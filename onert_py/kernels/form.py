"""The lowered form: calls, loops and branches. Linking turns its operands into addresses."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeAlias, TypeVar

from onert_py.base.records import record
from onert_py.graph import Subgraph, Tensor
from onert_py.graph.program import Stage


class Scratch(NamedTuple):
    """An operand in the step's scratch memory, which is 16-byte aligned and holds nothing between runs."""

    offset: int = 0


@record(eq=True)
class Part:
    """An operand `offset + stride * n` bytes into another. The nearest Repeat or Every counts n from 0."""

    whole: Tensor | Scratch
    offset: int = 0
    stride: int = 0


Operand: TypeAlias = Tensor | Scratch | Part

if TYPE_CHECKING:
    import typing_extensions

    # Until code is linked, its params are dataclasses and its operands are tensors.
    P = typing_extensions.TypeVar("P", covariant=True, default=object)
    X = typing_extensions.TypeVar("X", covariant=True, default=Operand)
else:
    P, X = TypeVar("P"), TypeVar("X")


@record()
class Call(Generic[P, X]):
    """`int kernel(const Params *p, void *const *io)`, with `io` the operands' addresses. 0 is success."""

    kernel: str
    params: P
    """A dataclass whose fields have C layouts."""
    operands: tuple[X | None, ...]
    """Activations, states or constants; None is a null pointer."""
    work: int = 0
    """An upper estimate. It is only set for a target with `step_work`."""
    fallback: str | None = None
    """Why a portable kernel runs, although the core has one of its own for such steps."""
    rereads_weights: bool = True
    """A layer's kernel goes through them for each tile of pixels, so a copy in RAM may pay."""


@record()
class Repeat(Generic[P, X]):
    times: int
    body: "Code[P, X]"


@record()
class Every(Generic[P, X]):
    """Runs on some iterations of the Repeat that holds it."""

    iterations: range
    body: "Code[P, X]"


@record()
class While(Generic[P, X]):
    """Runs `test`, and then `body` if that has left a byte other than 0 in `flag`, over and over."""

    test: "Code[P, X]"
    flag: X
    body: "Code[P, X]"


@record()
class Branch(Generic[P, X]):
    flag: X
    body: "Code[P, X]"
    otherwise: "Code[P, X]" = ()


@record()
class Section(Generic[P, X]):
    """Says which of the user's operators a part of a larger step is, for messages and profiles."""

    subgraph: Subgraph
    stage: Stage
    body: "Code[P, X]"


Statement: TypeAlias = Call[P, X] | Repeat[P, X] | Every[P, X] | While[P, X] | Branch[P, X] | Section[P, X]
Code: TypeAlias = tuple[Statement[P, X], ...]


@record()
class Lowered:
    calls: Code
    scratch_bytes: int = 0
    overlap_offset: int | None = None
    """The step's first output may overlap its first input, if it starts at least this many bytes before it.

    Only a device's plan uses it. See overlap.py.
    """
    ends_run: Scratch | None = None
    """A byte that the calls set if the rest of the run is to be skipped. Only an export reads it."""

    def __iter__(self) -> Iterator[Statement]:
        return iter(self.calls)


def all_calls(code: Iterable[Statement[P, X]]) -> Iterator[Call[P, X]]:
    """Each call once, however deep it lies."""
    for statement in code:
        if isinstance(statement, Call):
            yield statement
        else:
            yield from all_calls(statement.test if isinstance(statement, While) else ())
            yield from all_calls(statement.body)
            yield from all_calls(statement.otherwise if isinstance(statement, Branch) else ())


def map_code(
    code: Iterable[Statement], call: Callable[[Call], Call[P, X]], flag: Callable[[Operand], X]
) -> Code[P, X]:
    """The same loops and branches, with each call and each flag replaced."""

    # Unquoted, this annotation would be evaluated on each call.
    def mapped(statement: Statement) -> "Statement[P, X]":
        if isinstance(statement, Call):
            return call(statement)
        body = map_code(statement.body, call, flag)
        match statement:
            case Repeat():
                return Repeat(statement.times, body)
            case Every():
                return Every(statement.iterations, body)
            case While():
                return While(map_code(statement.test, call, flag), flag(statement.flag), body)
            case Branch():
                return Branch(flag(statement.flag), body, map_code(statement.otherwise, call, flag))
            case Section():
                return Section(statement.subgraph, statement.stage, body)

    return tuple(map(mapped, code))


def relocated(code: Iterable[Statement], place: Callable[[Tensor | Scratch], Operand]) -> Code:
    """The same code, with each operand where `place` says. A Part that moves must not go inside a loop."""

    def moved(operand: Operand) -> Operand:
        if not isinstance(operand, Part):
            return place(operand)
        return part_of(place(operand.whole), operand.offset, operand.stride)

    def call_moved(call: Call) -> Call:
        return replace(call, operands=tuple(x if x is None else moved(x) for x in call.operands))

    return map_code(code, call_moved, moved)


def part_of(whole: Operand, offset: int, stride: int = 0) -> Part:
    if isinstance(whole, Part):
        return Part(whole.whole, whole.offset + offset, whole.stride + stride)
    return Part(whole, offset, stride)
