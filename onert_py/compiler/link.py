"""The last stage: places state, pools constants, and turns each operand into a region and an offset.

An image holds no absolute address. The host's call table and the C printer both start from it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from onert_py.base.arrays import round_up
from onert_py.base.records import record
from onert_py.compiler.compiled import Compiled
from onert_py.compiler.constants import Constant, ConstantPool, Struct
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import State
from onert_py.kernels.form import Call, Code, Operand, Part, Scratch, all_calls, map_code
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.memory.placement import ALIGNMENT
from onert_py.memory.plan import Plan


class Memory(Enum):
    ARENA = auto()
    """Activations and scratch."""
    NOWHERE = auto()
    """That of a tensor with no elements, or with no size until it is computed: a null pointer."""


Region: TypeAlias = Memory | State | Constant


class Address(NamedTuple):
    """`offset + stride * n` bytes into a region. The nearest Repeat or Every counts n from 0."""

    region: Region
    offset: int = 0
    stride: int = 0


NULL = Address(Memory.NOWHERE)
LinkedCall: TypeAlias = Call[Struct, Address]
LinkedCode: TypeAlias = Code[Struct, Address]


@record(kw_only=True)
class Image:
    compiled: Compiled
    constants: ConstantPool
    states: tuple[State, ...]
    state_offsets: Mapping[str, int]
    """By each state's key: its place in a device's one arena, after the activations and scratch.

    The host gives each state memory of its own, since all of a model's programs share it.
    """
    arena_bytes: int
    """All of a device's RAM but the stack."""

    @property
    def program(self) -> Program:
        return self.compiled.program

    @property
    def plan(self) -> Plan:
        return self.compiled.plan

    @property
    def state_bytes(self) -> int:
        return sum(round_up(state.nbytes, ALIGNMENT) for state in self.states)

    @property
    def scratch_bytes(self) -> int:
        """The part of the arena before the state, which holds nothing from one run to the next."""
        return self.arena_bytes - self.state_bytes

    @cached_property
    def code(self) -> tuple[LinkedCode, ...]:
        """For each stage. It is empty if the stage runs in NumPy, or has nothing to do."""
        return tuple(map(self._linked, range(len(self.compiled.stages))))

    def calls(self) -> Iterator[LinkedCall]:
        for code in self.code:
            yield from all_calls(code)

    def address(self, operand: Operand, position: int = 0) -> Address:
        """`position` is that of the stage whose scratch is meant."""
        if isinstance(operand, Part):
            region, offset, _ = self.address(operand.whole, position)
            return Address(region, offset + operand.offset, operand.stride)
        if isinstance(operand, Scratch):
            return Address(Memory.ARENA, self.plan.scratch_offsets[position] + operand.offset)
        return self._tensor_address(operand)

    def _tensor_address(self, tensor: Tensor) -> Address:
        if isinstance(tensor, State):
            return Address(tensor)
        if tensor.is_dynamic:
            return NULL
        if tensor.data is not None:
            return Address(self.constants.array(tensor.data) or Memory.NOWHERE)
        return Address(Memory.ARENA, self.plan.offsets[tensor.index])

    def _linked(self, position: int) -> LinkedCode:
        lowered, address = self.compiled.stages[position].lowered, partial(self.address, position=position)
        if lowered is None or self.compiled.is_idle(position):
            return ()
        # The bands of a long layer share their params.
        structs: dict[int, Struct] = {}

        def linked(call: Call) -> LinkedCall:
            if id(call.params) not in structs:
                structs[id(call.params)] = self.constants.struct(call.params)
            operands = tuple([None if x is None else address(x) for x in call.operands])
            return Call(call.kernel, structs[id(call.params)], operands, fallback=call.fallback)

        return map_code(lowered.calls, linked, address)


def link(compiled: Compiled, limits: Limits = DEFAULT_LIMITS) -> Image:
    return link_together([compiled], limits)[0]


def link_together(
    programs: Sequence[Compiled],
    limits: Limits = DEFAULT_LIMITS,
    least_scratch_bytes: int = 0,
    constants: ConstantPool | None = None,
) -> list[Image]:
    """An image for each of some programs that run one at a time, and share an arena, state and constants."""
    start = max(least_scratch_bytes, *(each.plan.arena_bytes for each in programs))
    states = {key: state for each in programs for key, state in each.program.states.items()}
    offsets, end = _place_states(states.values(), round_up(start, ALIGNMENT))
    if programs[0].target.is_device:
        limits.check("arena_bytes", end, "the arena's size in bytes")
    # C has no empty arrays.
    image = partial(
        Image, states=tuple(states.values()), state_offsets=offsets, arena_bytes=max(end, ALIGNMENT)
    )
    constants = constants or ConstantPool()
    return [image(compiled=each, constants=constants) for each in programs]


def _place_states(states: Iterable[State], start: int) -> tuple[dict[str, int], int]:
    offsets, end = {}, start
    for state in states:
        offsets[state.key] = end
        end += round_up(state.nbytes, ALIGNMENT)
    return offsets, end
