"""Linked code, bound to this process's memory as the table that module.c runs."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, cast

import numpy as np

from onert_py.base.arrays import INT64, Array
from onert_py.base.processor import extension
from onert_py.compiler.bytecode import Assembler, Opcode, Scope
from onert_py.compiler.constants import Constant, Struct
from onert_py.compiler.link import Address, Image, Memory
from onert_py.errors import InputError, LimitError, OnertError
from onert_py.executor.extension import address, kernel_address
from onert_py.executor.packing import PackedConstants
from onert_py.graph.step import State
from onert_py.kernels.form import While
from onert_py.limits import Limits

_COUNT_ITERATION = "om_count_iteration"


class Binding(NamedTuple):
    """The memory behind an image's regions."""

    arena: Array
    state: Callable[[State], Array]
    constants: PackedConstants
    iterations: Array
    """module.c's `Iterations`."""


class CallTable(Assembler):
    """Some of an image's stages, as one foreign call."""

    def __init__(self, image: Image, positions: Iterable[int], binding: Binding, limits: Limits) -> None:
        super().__init__()
        self._binding, self._limits = binding, limits
        self._arena_start = address(binding.arena)
        self._most_iterations = np.array([min(limits.while_iterations, (1 << 63) - 1)], INT64)
        for position in positions:
            self.add_stage(image, position)
        self.emit(Opcode.END)
        self._counters, self._io = (np.zeros(n, np.uintp) for n in (self.counter_count, self.most_operands))
        words = np.array([address(self._counters), address(self._io), *self.words], INT64)
        self.content = words.astype(np.uintp).tobytes()

    def run(self) -> None:
        if failed := cast(Any, extension()).run(self.content):
            raise self.error(failed)

    def error(self, failed: int) -> OnertError:
        """For a position counted from 1, as the C core reports it."""
        place = ": ".join(subgraph.locate(node) for subgraph, node in self.scopes[failed - 1].nodes)
        if self.words[failed] == kernel_address(_COUNT_ITERATION):
            try:
                self._limits.check(
                    "while_iterations", self._limits.while_iterations + 1, "the number of iterations"
                )
            except LimitError as error:
                return LimitError(f"{place}: {error}")
        return InputError(f"{place}: an index or a divisor in the data is out of range")

    def kernel(self, name: str) -> int:
        return kernel_address(name)

    def params(self, struct: Struct) -> int:
        return self._binding.constants.struct_address(struct)

    def locate(self, operand: Address) -> tuple[int, int]:
        if isinstance(region := operand.region, Memory):
            return 0, (self._arena_start if region is Memory.ARENA else 0) + operand.offset
        if isinstance(region, Constant):
            return 0, self._binding.constants.array_address(region) + operand.offset
        return 0, address(self._binding.state(region)) + operand.offset

    def add_while(self, loop: While[Struct, Address], scope: Scope) -> None:
        if not scope.is_in_while:
            self._add_bookkeeping("om_enter_while", scope)
        super().add_while(loop, scope)

    def start_iteration(self, scope: Scope) -> None:
        self._add_bookkeeping(_COUNT_ITERATION, scope)

    def _add_bookkeeping(self, kernel: str, scope: Scope) -> None:
        iterations = 0, address(self._binding.iterations), 0
        self.add_call(kernel, address(self._most_iterations), [iterations], scope._replace(work=0))
