"""Which addresses a block of Thumb instructions loads from, in terms of its registers as it starts."""

import re
from collections.abc import Iterator, Sequence

from onert_py.cores.arm.cortex_m import address_registers, is_a, listed_words, registers
from onert_py.cores.chip import Instruction, Read

_NAMES = [*(f"r{number}" for number in range(9)), "sb", "sl", "fp", "ip", "sp", "lr", "pc"]
_IMMEDIATE = re.compile(r"#(-?(?:0x[0-9a-f]+|\d+))\]?!?$")
_COPY_OR_STEP = re.compile(r"movs?(\.w)? \w+, \w+|(add|sub)[sw]?(\.w)? \w+,( \w+,)? #\w+")
_LOAD, _STORE = "ldr(s?[bh]|d)?|vldr", "str[bhd]?|vstr"
_SETS_NO_REGISTER = f"{_STORE}|v?stm(ia|db)?|v?push|cm[pn]|tst|teq|cbn?z|bl?x?|it[te]*"


def block_reads(block: Sequence[Instruction]) -> Iterator[Read]:
    """It follows copies and constant steps, so it misses reads through a pointer that the block loads."""
    known = {name: (number, 0) for number, name in enumerate(_NAMES) if name != "sp"}
    at = 0
    for instruction in block:
        known["pc"], at = (15, at + 4), at + instruction.size
        named, operands = registers(instruction), instruction.operands
        immediate = int(match[1], 0) if (match := _IMMEDIATE.search(operands)) else 0
        source, moved, step = "", "", 0
        if is_a(instruction, "v?(ldm|stm)(ia)?"):
            source, step = named[0], 4 * listed_words(instruction)
            moved = source if "!" in operands else ""
            if "ldm" in instruction.mnemonic and source in known:
                yield Read(*known[source], step)
            written = named[1:] if "ldm" in instruction.mnemonic else []
        elif is_a(instruction, f"{_LOAD}|{_STORE}"):
            address, is_after = address_registers(instruction), "], " in operands
            source, step = address[0], immediate
            moved = source if is_after or "!" in operands else ""
            written = named[: -len(address)] if is_a(instruction, _LOAD) else []
            if written and len(address) == 1 and source in known:
                register, offset = known[source]
                yield Read(register, offset + (0 if is_after else step), 1 + 4 * (len(written) - 1))
        elif _COPY_OR_STEP.fullmatch(f"{instruction.mnemonic} {operands}"):
            moved, source, written = named[0], named[-1], []
            step = -immediate if instruction.mnemonic.startswith("sub") else immediate
        else:
            written = named[: _results(instruction)]
        if moved and source in known:
            known[moved] = known[source][0], known[source][1] + step
        else:
            known.pop(moved, None)
        for name in written:
            known.pop(name, None)


def _results(instruction: Instruction) -> int:
    """How many of the registers that it names first it sets."""
    if is_a(instruction, "v?pop|v?ldmdb"):
        return len(registers(instruction))
    return 0 if is_a(instruction, _SETS_NO_REGISTER) else 2 if is_a(instruction, "[su]m(ull|lal)") else 1
