"""Estimates cycles from QEMU's log of every block of instructions that a firmware executes."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from onert_py.cores.chip import Instruction, Timing
from onert_py.errors import UnsupportedError

LOG_FLAGS = ("-d", "in_asm,exec,nochain")

_NOTHING = Instruction(4, "", "")
_INSTRUCTION = re.compile(r"0x(\w+): +\w{4}( \w{4})?  +(\S+) *(.*)")


class _Block(NamedTuple):
    start: int
    end: int
    cycles: int


def cycles_between_marks(log: Iterable[bytes], timing: Timing, model: range, mark: int) -> list[int]:
    """The cycles spent at the addresses of `model` before each call of the function at `mark`.

    The log lists a block's instructions once, and then has the same line for each time that it runs.
    """
    blocks: dict[bytes, _Block] = {}
    listed: list[tuple[int, Instruction]] = []
    totals, total, expected = [], 0, None
    for line in log:
        if (block := blocks.get(line)) is None or listed:
            if not line.startswith(b"Trace"):
                if match := _INSTRUCTION.match(line.decode(errors="replace")):
                    listed.append((int(match[1], 16), Instruction(4 if match[2] else 2, match[3], match[4])))
                continue
            block = blocks[line] = _block(listed, timing, model)
            listed = []
        start, end, cycles = block
        if cycles:
            total += cycles if start == expected else cycles + timing.refill_cycles
        elif start == mark:
            totals.append(total)
            total = 0
        expected = end
    return totals


def _block(listed: list[tuple[int, Instruction]], timing: Timing, model: range) -> _Block:
    if not listed:
        raise UnsupportedError(
            "estimating cycles needs a QEMU that was built with its disassembler, Capstone"
        )
    start, instructions = listed[0][0], [instruction for _, instruction in listed]
    cycles = sum(map(timing.cycles, instructions, [_NOTHING, *instructions])) if start in model else 0
    return _Block(start, start + sum(instruction.size for instruction in instructions), cycles)
