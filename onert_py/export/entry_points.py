"""The functions that reset and run a model: whole or in steps, and with state in the arena or apart."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from onert_py.compiler.compiled import PushedRows
from onert_py.compiler.link import Image
from onert_py.errors import UnsupportedError
from onert_py.export.literals import Constants
from onert_py.export.statements import Around, Writer, block
from onert_py.export.stepping import SteppingWriter
from onert_py.graph.step import State
from onert_py.kernels.form import Repeat, all_calls


class Parameter(NamedTuple):
    pointee: str
    name: str

    def __str__(self) -> str:
        return f"{self.pointee} *{self.name}"


_ROW = Parameter("const void", "row")


class EntryPoints:
    """Their definitions, and what the header needs to know of them."""

    def __init__(
        self, image: Image, constants: Constants, name: str, around: Around, *, separate_state: bool
    ) -> None:
        ends = (*image.program.inputs, *image.program.outputs)
        if separate_state and any(isinstance(x, State) for x in ends):
            raise UnsupportedError("the model's state is an input or an output too, so it cannot lie apart")
        self._name, self._cursor = name, Parameter(f"{name}_cursor", "cursor")
        self._writer = self._row_writer = Writer(image, constants, around, separate_state=separate_state)
        self.is_stepped = image.compiled.target.step_work is not None
        if self.is_stepped:
            self._writer, self._row_writer = (
                SteppingWriter(
                    image, constants, around, separate_state=separate_state, name=name, label=label
                )
                for label in ("label", "row_label")
            )
        self.pushed = next((each.pushed for each in image.compiled.stages), None)
        self.with_state: list[str] = []
        """The prototypes of those that take the state apart."""
        self.reset = _text(self._reset())
        self.running = _text(self._running())

    @property
    def loop_depth(self) -> int:
        writers = (self._writer, self._row_writer)
        return max(each.depth for each in writers if isinstance(each, SteppingWriter))

    def _reset(self) -> Iterator[str]:
        name, writer = self._name, self._writer
        if writer.separate_state:
            yield from _function(f"void {name}_reset_state(void *state)", ["(void)state;", *writer.reset()])
            body = [f"{name}_reset_state({self._state_in_arena});"]
        else:
            body = ["uint8_t *const base = (uint8_t *)arena;", "(void)base;", *writer.reset()]
        yield from _function(f"void {name}_reset(void *arena)", body)

    def _running(self) -> Iterator[str]:
        writer = self._writer
        body = writer.body(writer.image.calls(), writer.steps())
        if self.pushed:
            yield from self._pushing(self.pushed)
        yield from self._whole_and_stepped("invoke", "step", body)

    def _pushing(self, pushed: PushedRows) -> Iterator[str]:
        """Each iteration of the first loop runs as soon as its rows have arrived."""
        writer, image = self._row_writer, self._writer.image
        scope, loops = writer.scope(0), [x for x in image.code[0] if isinstance(x, Repeat)]
        cursor = [self._cursor] * self.is_stepped
        for loop in loops:
            code = list(writer.code(loop.body, scope._replace(iteration="iteration")))
            body = writer.body(all_calls(loop.body), writer.around(image.program.stages[0], code))
            head = writer.signature("static int run_iteration", *map(str, cursor), "uint32_t iteration")
            yield from _function(head, body)
        rows, band, size = pushed.rows, pushed.band, pushed.row_bytes
        place = writer.pointer(image.address(pushed.place), scope)
        taking = [
            f"if (*pushed >= {rows}) return -1;",
            f"memcpy({place} + *pushed % {band} * {size}, row, {size});",
            "++*pushed;",
            *[f"if (*pushed % {band} && *pushed < {rows}) return 0;"] * bool(loops),
        ]
        arguments = ", ".join([writer.memory, *(each.name for each in cursor), f"(*pushed - 1) / {band}"])
        body = [
            "uint8_t *const base = (uint8_t *)arena;",
            f"uint32_t *const pushed = (uint32_t *)(void *)({writer.address(pushed.counter)});",
            *(block("if (!cursor->row_label)", taking) if cursor else taking),
            f"return run_iteration({arguments});" if loops else "return 0;",
        ]
        yield from self._whole_and_stepped("push_row", "push_row_step", body, _ROW)

    def _whole_and_stepped(
        self, whole: str, stepped: str, body: list[str], *parameters: Parameter
    ) -> Iterator[str]:
        """With steps, the whole is a loop over them, so that the calls are in flash once."""
        if self.is_stepped:
            yield from self._public(stepped, body, self._cursor, *parameters)
            arguments = ", ".join([self._writer.memory, "&cursor", *(each.name for each in parameters)])
            body = [
                f"{self._cursor.pointee} cursor = {{0}};",
                "int status;",
                f"do status = {self._full_name(stepped)}({arguments});",
                f"while (status == {self._name.upper()}_RUNNING);",
                "return status;",
            ]
        yield from self._public(whole, body, *parameters)

    def _public(self, verb: str, body: list[str], *parameters: Parameter) -> Iterator[str]:
        head = self._writer.signature(f"int {self._full_name(verb)}", *map(str, parameters))
        yield from _function(head, body)
        if self._writer.separate_state:
            self.with_state.append(f"{head};")
            arguments = ", ".join(["arena", self._state_in_arena, *(each.name for each in parameters)])
            yield from _function(
                f"int {self._name}_{verb}({', '.join(['void *arena', *map(str, parameters)])})",
                [f"return {self._full_name(verb)}({arguments});"],
            )

    def _full_name(self, verb: str) -> str:
        return f"{self._name}_{verb}{'_with_state' * self._writer.separate_state}"

    @property
    def _state_in_arena(self) -> str:
        return f"(uint8_t *)arena + {self._name.upper()}_SCRATCH_BYTES"


def _function(head: str, body: Iterable[str]) -> list[str]:
    return [*block(head, body), ""]


def _text(lines: Iterable[str]) -> str:
    return "\n".join(lines)
