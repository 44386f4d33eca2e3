"""Estimates cycles from QEMU's log of every block of instructions that a firmware executes."""

import re
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from onert_py.cores.chip import Instruction, Read, Timing
from onert_py.errors import UnsupportedError

_NOTHING = Instruction(4, "", "")
_INSTRUCTION = re.compile(r"0x(\w+): +\w{4}( \w{4})?  +(\S+) *(.*)")
# The flash of an STM32L4R5 is read 128 bits at a time, through one cache for code and one for data.
_LINE_BYTES, _CODE_CACHE_BYTES, _DATA_CACHE_BYTES = 16, 1024, 256
# QEMU prints four lines of four registers, each as "R00=0000abcd ".
_REGISTER_COLUMNS = 13


def log_flags(wait_states: int) -> tuple[str, str]:
    """The registers make the log five times as long, and only the flash's data cache needs them."""
    return "-d", "in_asm,exec,nochain" + (",cpu" if wait_states else "")


class SlowFlash(NamedTuple):
    addresses: range
    wait_states: int
    """What each miss of a cache costs."""


class _Cache:
    """Any line can go anywhere, and the least recently used makes way."""

    def __init__(self, nbytes: int) -> None:
        self._lines = OrderedDict.fromkeys(range(-nbytes // _LINE_BYTES, 0))

    def misses(self, start: int, end: int) -> int:
        lines, count = self._lines, 0
        for line in range(start // _LINE_BYTES, (end - 1) // _LINE_BYTES + 1):
            if line in lines:
                lines.move_to_end(line)
            else:
                lines.popitem(last=False)
                lines[line] = None
                count += 1
        return count


class _Block(NamedTuple):
    start: int
    end: int
    cycles: int
    reads: tuple[Read, ...]


def cycles_between_marks(
    log: Iterable[bytes], timing: Timing, model: range, mark: int, flash: SlowFlash
) -> list[int]:
    """The cycles spent at the addresses of `model` before each call of the function at `mark`.

    The log lists a block's instructions once, and then has the same line for each time that it runs.
    """
    blocks: dict[bytes, _Block] = {}
    listed: list[tuple[int, Instruction]] = []
    totals, total, expected, lines = [], 0, None, iter(log)
    code, data = _Cache(_CODE_CACHE_BYTES), _Cache(_DATA_CACHE_BYTES)
    for line in lines:
        if (block := blocks.get(line)) is None or listed:
            if not line.startswith(b"Trace"):
                if match := _INSTRUCTION.match(line.decode(errors="replace")):
                    listed.append((int(match[1], 16), Instruction(4 if match[2] else 2, match[3], match[4])))
                continue
            block = blocks[line] = _block(listed, timing, model)
            listed = []
        start, end, cycles, reads = block
        if cycles:
            total += cycles if start == expected else cycles + timing.refill_cycles
        elif start == mark:
            totals.append(total)
            total = 0
        expected = end
        if flash.wait_states:
            # The fifth line has the flags.
            registers, _ = next(lines) + next(lines) + next(lines) + next(lines), next(lines)
            misses = code.misses(start, end) if cycles else 0
            for register, offset, size in reads:
                column = _REGISTER_COLUMNS * register + 4
                if (address := int(registers[column : column + 8], 16) + offset) in flash.addresses:
                    misses += data.misses(address, address + size)
            total += flash.wait_states * misses
    return totals


def _block(listed: list[tuple[int, Instruction]], timing: Timing, model: range) -> _Block:
    if not listed:
        raise UnsupportedError(
            "estimating cycles needs a QEMU that was built with its disassembler, Capstone"
        )
    start, instructions = listed[0][0], [instruction for _, instruction in listed]
    end = start + sum(instruction.size for instruction in instructions)
    if start not in model:
        return _Block(start, end, 0, ())
    cycles = sum(map(timing.cycles, instructions, [_NOTHING, *instructions]))
    return _Block(start, end, cycles, _joined(timing.reads(instructions)))


def _joined(reads: Iterable[Read]) -> tuple[Read, ...]:
    """An unrolled loop's reads through one pointer become one, which is quicker to follow."""
    spans: list[Read] = []
    for read in sorted(reads):
        last = spans[-1] if spans else None
        if last and last.register == read.register and read.offset < last.offset + last.size + _LINE_BYTES:
            spans[-1] = last._replace(size=max(last.size, read.offset + read.size - last.offset))
        else:
            spans.append(read)
    return tuple(spans)
