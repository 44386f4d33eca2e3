"""What the Cortex-M cores share: their compiler, their emulator and the reading of their instructions."""

import re
from pathlib import Path

from onert_py.cores.chip import Board, Instruction
from onert_py.cores.common.toolchain import Toolchain

_CONDITION = "(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
_REGISTER = re.compile(r"\b(?:[rsd]\d+|s[blp]|fp|ip|lr|pc)\b")


def arm_gcc(flags: str) -> Toolchain:
    return Toolchain(
        "arm-none-eabi-", f"-mthumb {flags}", "libc.a", ("gcc-arm-none-eabi", "libnewlib-arm-none-eabi")
    )


def arm_board(
    machine: str, tick_nanoseconds: float, vectors: int = 0, flash: int = 0, ram: int = 0x20000000
) -> Board:
    """The default addresses are those of the architecture's memory map."""
    start_up = Path(__file__).with_name("start_up.h")
    return Board(
        "qemu-system-arm", "qemu-system-arm", f"-M {machine}", start_up, tick_nanoseconds, vectors, flash, ram
    )


def is_a(instruction: Instruction, names: str) -> bool:
    """Whether its name, less condition, width and type, matches the pattern."""
    return bool(re.fullmatch(rf"(?:{names}){_CONDITION}(?:\..*)?", instruction.mnemonic))


def registers(instruction: Instruction) -> list[str]:
    return _REGISTER.findall(instruction.operands)


def address_registers(instruction: Instruction) -> list[str]:
    return _REGISTER.findall(instruction.operands.partition("[")[2].partition("]")[0])


def listed_words(instruction: Instruction) -> int:
    """How many words its list of registers holds."""
    return sum(1 + (name[0] == "d") for name in _REGISTER.findall(instruction.operands.partition("{")[2]))
