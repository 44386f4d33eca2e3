"""A microcontroller's core: what the compiler knows of it, and how its code is built, run and timed."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from onert_py.cores.common.toolchain import Toolchain
from onert_py.errors import UnsupportedError
from onert_py.kernels.target import Core


class Board(NamedTuple):
    """A machine that QEMU emulates."""

    emulator: str
    package: str
    """Debian's, for the emulator."""
    flags: str
    start_up: Path
    """The C header with the measuring firmware's vectors, clock and calls to the host."""
    tick_nanoseconds: float | None
    """The period of the clock that the firmware reads. None if that counts instructions."""
    vectors: int
    flash: int
    ram: int


class Platform(NamedTuple):
    """How firmware ecosystems name the chips that can build a core's export."""

    idf_targets: tuple[str, ...]
    """ESP-IDF's, with the one that an example is for first. If there are none, any will do."""
    arduino: str
    platformio: str
    example_platform: str
    example_board: str
    """These two are PlatformIO's."""


ANY_PLATFORM = Platform((), "*", "*", "nordicnrf52", "nano33ble")
"""For a core that many makers use."""


class Instruction(NamedTuple):
    """As QEMU prints it."""

    size: int
    mnemonic: str
    operands: str


class Read(NamedTuple):
    """Bytes that a block of instructions loads, at an offset from a register's value as the block starts."""

    register: int
    offset: int
    size: int


class Timing(NamedTuple):
    cycles: Callable[[Instruction, Instruction], int]
    """Of an instruction, given the one before it."""
    refill_cycles: int
    """What a jump adds."""
    reads: Callable[[Sequence[Instruction]], Iterable[Read]]
    """What a block loads, as far as its registers tell."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Chip(Core):
    kernel_prefixes: tuple[str, ...]
    """How the names start of the kernels that its lowerings call. Its interpreter is built with those."""
    second_choices: tuple[str, ...]
    """Those of the prefixes whose 8-bit kernels it seldom calls. Its default interpreter leaves them out."""
    toolchain: Toolchain
    board: Board
    platform: Platform
    emulated_as: str | None
    """Another chip's name, if QEMU lacks this one."""
    timing: Timing | None
    """None if we have no table of its cycles."""

    @property
    def compiler(self) -> list[str]:
        return self.toolchain.compiler

    def missing_packages(self) -> list[str]:
        """Those that it takes to build for the chip and to emulate it."""
        emulator = [] if shutil.which(self.board.emulator) else [self.board.package]
        return self.toolchain.missing_packages() + emulator

    def require_tools(self, purpose: str) -> None:
        if missing := self.missing_packages():
            raise UnsupportedError(f"{purpose} needs more tools. On Debian: apt install {' '.join(missing)}")
