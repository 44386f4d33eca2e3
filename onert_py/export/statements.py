"""An image's code as C statements."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from onert_py.compiler.compiled import PushedRows
from onert_py.compiler.constants import Constant, Struct
from onert_py.compiler.link import Address, Image, LinkedCall, LinkedCode, Memory
from onert_py.export.literals import Constants, comment_text
from onert_py.graph import Tensor
from onert_py.graph.program import Stage
from onert_py.graph.step import State
from onert_py.kernels.form import Branch, Call, Every, Repeat, Section, Statement, While

Around: TypeAlias = Callable[[Stage, list[str]], Iterable[str]]
"""Given a stage of the main subgraph, even one in a loop over rows, and its statements: those to write."""

_NODES_NAMED = 4


class Scope(NamedTuple):
    prefix: str
    """Of the names of constants."""
    status: int = 0
    """What a failed call returns."""
    iteration: str = "0"
    """The expression that multiplies an address's stride."""
    depth: int = 0


class Writer:
    """Writes statements, and adds the constants that they name to `constants`."""

    def __init__(
        self,
        image: Image,
        constants: Constants,
        around: Around = lambda stage, statements: statements,
        *,
        separate_state: bool = False,
    ) -> None:
        self.image, self.constants, self.around = image, constants, around
        self.separate_state = separate_state
        """State is found from a variable `state`, not from the arena's `base`."""

    def address(self, tensor: Tensor) -> str:
        return self.pointer(self.image.address(tensor), Scope(f"tensor{tensor.index}"))

    def pointer(self, address: Address | None, scope: Scope) -> str:
        if address is None or address.region is Memory.NOWHERE:
            return "NULL"
        region, offset, stride = address
        moved = f" + {stride} * (int32_t){scope.iteration}" if stride else ""
        if isinstance(region, Constant):
            name = self.constants.name_of(region, f"{scope.prefix}_operand".replace("-", "_"))
            return f"(uint8_t *){name} + {offset}{moved}" if offset or moved else f"(void *){name}"
        start = self.image.state_offsets[region.key] if isinstance(region, State) else 0
        if isinstance(region, State) and self.separate_state:
            return f"(uint8_t *)state + {start - self.image.scratch_bytes + offset}{moved}"
        return f"base + {start + offset}{moved}"

    def reset(self) -> Iterator[str]:
        for number, state in enumerate(self.image.states):
            initial = np.full(state.shape, state.initial, state.dtype)
            if len(distinct := set(initial.tobytes())) == 1:
                yield f"memset({self.address(state)}, {distinct.pop()}, {state.nbytes});"
            elif distinct:
                values = self.constants.array(f"state{number}", initial)
                yield f"memcpy({self.address(state)}, {values}, {state.nbytes});"

    def steps(self) -> Iterator[str]:
        for position, each in enumerate(self.image.compiled.stages):
            yield from self.around(each.stage, list(self._step(position)))
            if each.lowered and each.lowered.ends_run is not None:
                flag = self.image.address(each.lowered.ends_run, position)
                yield f"if ({self._flag(flag, self.scope(position))}) return 0;"

    def _step(self, position: int) -> Iterator[str]:
        compiled, code = self.image.compiled.stages[position], self.image.code[position]
        if compiled.pushed:
            yield from self._rest_of_frame(compiled.pushed, code)
        elif code:
            yield _heading(compiled.stage)
            yield from self.code(code, self.scope(position))

    def _rest_of_frame(self, pushed: PushedRows, calls: LinkedCode) -> Iterator[str]:
        counter = f"*(uint32_t *)(void *)({self.address(pushed.counter)})"
        yield f"if ({counter} != {pushed.rows}) return -1;"
        yield f"{counter} = 0;"
        for loop in calls:
            assert isinstance(loop, Repeat)
            if (first := -(-pushed.rows // pushed.band)) < loop.times:
                yield from self.last_iterations(range(first, loop.times))

    def last_iterations(self, iterations: range) -> Iterator[str]:
        """Those of the loop over pushed rows that come after the last row."""
        call = f"const int status = run_iteration({self.memory}, iteration);"
        head = f"for (uint32_t iteration = {iterations.start}; iteration < {iterations.stop}; iteration++)"
        return block(head, [call, "if (status) return status;"])

    @property
    def memory(self) -> str:
        """The arguments that say where the model's memory is."""
        return "arena, state" if self.separate_state else "arena"

    def signature(self, function: str, *parameters: str) -> str:
        """Of a function that takes the model's memory first."""
        memory = ["void *arena", "void *state"] if self.separate_state else ["void *arena"]
        return f"{function}({', '.join([*memory, *parameters])})"

    def body(self, calls: Iterable[LinkedCall], statements: Iterable[str]) -> list[str]:
        """Of such a function, whose statements make these calls."""
        operands = max([1, *(len(call.operands) for call in calls)])
        unused = "(void)base, (void)io, (void)state;" if self.separate_state else "(void)base, (void)io;"
        variables = ["uint8_t *const base = (uint8_t *)arena;", f"void *io[{operands}];", unused]
        return [*variables, *statements, "return 0;"]

    def after_call(self) -> Iterable[str]:
        return ()

    def counter(self, depth: int) -> tuple[str, str]:
        """A loop's counter as it is declared, and as it is used."""
        return f"uint32_t iteration{depth}", f"iteration{depth}"

    def scope(self, position: int) -> Scope:
        node = self.image.program.stages[position].node
        return Scope(f"op{node.index}", node.index + 1)

    def code(self, code: LinkedCode, scope: Scope) -> Iterator[str]:
        for statement in code:
            yield from self._statement(statement, scope)

    def _statement(self, statement: Statement[Struct, Address], scope: Scope) -> Iterator[str]:
        match statement:
            case Call(kernel, params, operands):
                for position, operand in enumerate(operands):
                    yield f"io[{position}] = {self.pointer(operand, scope)};"
                name = self.constants.name_of(params, scope.prefix)
                if pointers := [f"params.{member} = io[{k}];" for member, k in params.operand_pointers()]:
                    call = f"if ({kernel}(&params, io)) return {scope.status};"
                    yield from block("", [f"{params.layout.__name__} params = {name};", *pointers, call])
                else:
                    yield f"if ({kernel}(&{name}, io)) return {scope.status};"
                yield from self.after_call()
            case Section(subgraph, stage, body):
                yield _heading(stage)
                prefix = f"graph{subgraph.index}_op" if subgraph.index else "op"
                own = list(self.code(body, scope._replace(prefix=f"{prefix}{stage.node.index}")))
                yield from self.around(stage, own) if subgraph is self.image.program.subgraph else own
            case Repeat(times, body):
                declared, iteration = self.counter(scope.depth)
                inside = self.code(body, scope._replace(iteration=iteration, depth=scope.depth + 1))
                yield from block(f"for ({declared} = 0; {iteration} < {times}; {iteration}++)", inside)
            case Every(iterations, body):
                condition, number = _among(scope.iteration, iterations)
                yield from block(f"if ({condition})", self.code(body, scope._replace(iteration=number)))
            case While(test, flag, body):
                leave = f"if (!{self._flag(flag, scope)}) break;"
                yield from block("for (;;)", [*self.code(test, scope), leave, *self.code(body, scope)])
            case Branch(flag, body, otherwise):
                yield from block(f"if ({self._flag(flag, scope)})", self.code(body, scope))
                if otherwise:
                    yield from block("else", self.code(otherwise, scope))

    def _flag(self, flag: Address, scope: Scope) -> str:
        return f"*(const uint8_t *)({self.pointer(flag, scope)})"


def _heading(stage: Stage) -> str:
    named = [f"{node.index}: {comment_text(node.op)}" for node in stage.nodes]
    nodes = ", ".join(named) if len(named) <= _NODES_NAMED else f"{named[0]} to {named[-1]}"
    return f"/* {nodes}{''.join(f' -> {y}' for y in stage.step.outputs[:1])} */"


def block(head: str, body: Iterable[str]) -> Iterator[str]:
    yield f"{head} {{".lstrip()
    yield from (f"  {line}" for line in body)
    yield "}"


def _among(iteration: str, iterations: range) -> tuple[str, str]:
    """Whether an iteration is one of these, and which. It is unsigned, so earlier ones wrap around."""
    if len(iterations) == 1:
        return f"{iteration} == {iterations[0]}", "0"
    since = f"({iteration} - {iterations[0]})" if iterations[0] else iteration
    condition = f"{since} <= {iterations[-1] - iterations[0]}"
    if iterations.step == 1:
        return condition, since
    return f"{condition} && {since} % {iterations.step} == 0", f"({since} / {iterations.step})"
