"""The cycles of Cortex-M0 and M4 instructions with no wait states, by Arm's technical reference manuals.

Where a manual gives a range we take its middle. Unaligned accesses, which add a cycle or two, go unseen.
"""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

_CONDITION = "(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
_REGISTER = re.compile(r"\b(?:[rsd]\d+|s[blp]|fp|ip|lr|pc)\b")


class Instruction(NamedTuple):
    """As QEMU prints it."""

    size: int
    mnemonic: str
    operands: str

    def is_a(self, names: str) -> bool:
        """Whether its name, less condition, width and type, matches the pattern."""
        return bool(re.fullmatch(rf"(?:{names}){_CONDITION}(?:\..*)?", self.mnemonic))

    @property
    def registers(self) -> list[str]:
        return _REGISTER.findall(self.operands)

    @property
    def address_registers(self) -> list[str]:
        return _REGISTER.findall(self.operands.partition("[")[2].partition("]")[0])

    @property
    def listed_words(self) -> int:
        """How many words its list of registers holds."""
        return sum(1 + (name[0] == "d") for name in _REGISTER.findall(self.operands.partition("{")[2]))


NOTHING = Instruction(4, "", "")


def cortex_m0(instruction: Instruction, previous: Instruction) -> int:
    """With the single-cycle multiplier."""
    if instruction.is_a("push|pop|ldm|stm"):
        # Popping the program counter takes a cycle more than other jumps do.
        return 1 + instruction.listed_words + ("pc" in instruction.registers)
    return 2 if instruction.is_a("ldr(s?[bh])?|str[bh]?|bl") else 1


def cortex_m4(instruction: Instruction, previous: Instruction) -> int:
    # A load's second cycle overlaps the next load or store, unless that needs the value for its address.
    is_pipelined = (
        previous.is_a("ldr(s?[bh])?|vldr") and previous.registers[0] not in instruction.address_registers
    )
    if instruction.is_a("v?(push|pop|(ldm|stm)(ia|db)?)"):
        cycles = 1 + instruction.listed_words
    elif instruction.is_a("ldrd|strd") or (instruction.is_a("vldr|vstr") and instruction.operands[0] == "d"):
        cycles = 3
    elif instruction.is_a("str[bh]?") and len(instruction.address_registers) == 1:
        cycles = 1
    elif instruction.is_a("ldr(s?[bh])?|str[bh]?|vldr|vstr"):
        cycles = 1 if is_pipelined else 2
    elif instruction.is_a("it[te]*"):
        # It is folded into a narrow instruction before it.
        cycles = int(previous.size != 2)
    elif instruction.is_a("vmov"):
        cycles = 2 if len(instruction.registers) > 2 else 1
    else:
        cycles = next((count for names, count in _M4_SLOW.items() if instruction.is_a(names)), 1)
    waits_for_float = previous.is_a(_FLOAT_ARITHMETIC) and previous.registers[0] in _read_by(instruction)
    return cycles + waits_for_float


_FLOAT_MULTIPLY_ADD = "vn?ml[as]|vfn?m[as]"
_FLOAT_ARITHMETIC = f"vadd|vsub|vn?mul|vdiv|vsqrt|vcvtr?|{_FLOAT_MULTIPLY_ADD}"
_M4_SLOW = {"[su]div": 7, "tb[bh]": 2, _FLOAT_MULTIPLY_ADD: 3, "vdiv|vsqrt": 14}


def _read_by(instruction: Instruction) -> list[str]:
    reads_first = instruction.is_a(f"vstr|vcmpe?|{_FLOAT_MULTIPLY_ADD}")
    return instruction.registers[0 if reads_first else 1 :]


Timing: TypeAlias = Callable[[Instruction, Instruction], int]
"""An instruction's cycles, given the one before it, and without the refill that follows a jump."""

TIMINGS: dict[str, Timing] = {"cortex-m0": cortex_m0, "cortex-m4": cortex_m4}
REFILL_CYCLES = 2
"""After a jump. Exact on the M0; on the M4 it is from 1 to 3."""
