"""The cycles of Cortex-M4 instructions with no wait states, by Arm's technical reference manual.

Where the manual gives a range we take its middle. Unaligned accesses, which add a cycle or two, go unseen.
"""

from onert_py.cores.arm.cortex_m import address_registers, is_a, listed_words, registers
from onert_py.cores.arm.reads import block_reads
from onert_py.cores.chip import Instruction, Timing


def _cycles(instruction: Instruction, previous: Instruction) -> int:
    # A load's second cycle overlaps the next load or store, unless that needs the value for its address.
    is_pipelined = is_a(previous, "ldr(s?[bh])?|vldr") and registers(previous)[0] not in address_registers(
        instruction
    )
    if is_a(instruction, "v?(push|pop|(ldm|stm)(ia|db)?)"):
        cycles = 1 + listed_words(instruction)
    elif is_a(instruction, "ldrd|strd") or (
        is_a(instruction, "vldr|vstr") and instruction.operands[0] == "d"
    ):
        cycles = 3
    elif is_a(instruction, "str[bh]?") and len(address_registers(instruction)) == 1:
        cycles = 1
    elif is_a(instruction, "ldr(s?[bh])?|str[bh]?|vldr|vstr"):
        cycles = 1 if is_pipelined else 2
    elif is_a(instruction, "it[te]*"):
        # It is folded into a narrow instruction before it.
        cycles = int(previous.size != 2)
    elif is_a(instruction, "vmov"):
        cycles = 2 if len(registers(instruction)) > 2 else 1
    else:
        cycles = next((count for names, count in _SLOW.items() if is_a(instruction, names)), 1)
    waits_for_float = is_a(previous, _FLOAT_ARITHMETIC) and registers(previous)[0] in _read_by(instruction)
    return cycles + waits_for_float


_FLOAT_MULTIPLY_ADD = "vn?ml[as]|vfn?m[as]"
_FLOAT_ARITHMETIC = f"vadd|vsub|vn?mul|vdiv|vsqrt|vcvtr?|{_FLOAT_MULTIPLY_ADD}"
_SLOW = {"[su]div": 7, "tb[bh]": 2, _FLOAT_MULTIPLY_ADD: 3, "vdiv|vsqrt": 14}


def _read_by(instruction: Instruction) -> list[str]:
    reads_first = is_a(instruction, f"vstr|vcmpe?|{_FLOAT_MULTIPLY_ADD}")
    return registers(instruction)[0 if reads_first else 1 :]


# A refill takes from 1 to 3 cycles.
CORTEX_M4_TIMING = Timing(_cycles, refill_cycles=2, reads=block_reads)
