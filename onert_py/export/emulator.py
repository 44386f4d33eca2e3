"""Cross-compiles an exported model into a firmware, and runs that in QEMU."""

import io
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.files import write_folder
from onert_py.compiler.link import Image
from onert_py.cores.chip import Chip, Timing
from onert_py.cores.common.toolchain import FLAGS, MEMORY_BYTES, run_tool, tool_log
from onert_py.export.cycles import SlowFlash, cycles_between_marks, log_flags
from onert_py.export.sources import ModelSources, model_sources, template
from onert_py.graph.program import Stage

# An instruction takes 2**7 ns, which is two ticks of the slowest clock, so a count of ticks is exact.
_TIME_SHIFT = 7
_QUIET = "-display none -monitor none -serial none -nic none -semihosting"


class Emulated(NamedTuple):
    """One run."""

    outputs: list[Array]
    status: int
    """What `net_invoke` returned, or -1 if it wrote outside the arena."""
    instructions: int
    stack_bytes: int


class Sizes(NamedTuple):
    """Of the model and what it takes from the C library."""

    code: int
    constants: int
    variables: int


class Firmware:
    """templates/firmware.c round a model, built in `folder`. `flags` come after our own."""

    _DEFINES: tuple[str, ...] = ()
    _objects: tuple[str, ...] = ()
    """Further files to link."""

    def __init__(self, image: Image, chip: Chip, folder: Path, flags: Sequence[str] = ()) -> None:
        self.image, self.chip, self.folder = image, chip, folder
        board = chip.board
        places = {"vectors": board.vectors, "flash": board.flash, "ram": board.ram, "length": MEMORY_BYTES}
        harness = {
            "firmware.c": template("firmware.c"),
            "firmware_core.h": board.start_up.read_text("utf-8"),
            "firmware.ld": Template(template("firmware.ld")).substitute(places),
        }
        write_folder(folder, self._sources().files() | harness)
        compiler = [*chip.compiler, *FLAGS, "-ffunction-sections", "-fdata-sections"]
        run_tool([*compiler, *self._DEFINES, "-c", "firmware.c"], folder)
        run_tool([*compiler, *flags, "-c", "net.c"], folder)
        link = "-nostartfiles -Wl,--gc-sections -T firmware.ld firmware.o net.o -lm -o firmware.elf"
        run_tool([*compiler, *self._objects, *link.split()], folder)

    def _sources(self) -> ModelSources:
        return model_sources(self.image, "net")

    def sizes(self) -> Sizes:
        sections = self._sections()
        code, constants, data, bss = (
            len(sections.get(name, ())) for name in (".text", ".rodata", ".data", ".bss")
        )
        return Sizes(code, constants + data, data + bss)

    def _sections(self) -> dict[str, range]:
        rows = (line.split() for line in self._inspect("size", "-A").splitlines() if line.startswith("."))
        return {name: range(int(start), int(start) + int(size)) for name, size, start in rows}

    def _inspect(self, utility: str, *options: str) -> str:
        return run_tool([self.chip.toolchain.prefix + utility, *options, "firmware.elf"], self.folder)

    def _command(self, runs: Sequence[Sequence[Array]], *, is_timed: bool) -> list[str]:
        """Leaves the runs' inputs where the firmware reads them, and gives QEMU's command line."""
        inputs = b"".join(x.tobytes() for run in runs for x in run)
        (self.folder / "inputs.bin").write_bytes(struct.pack("<2I", len(runs), is_timed) + inputs)
        options = f"{self.chip.board.flags} {_QUIET} -kernel firmware.elf"
        return [self.chip.board.emulator, *options.split()]

    def run(self, runs: Sequence[Sequence[Array]]) -> list[Emulated]:
        """Consecutive runs from reset state, given each one's inputs."""
        run_tool([*self._command(runs, is_timed=True), "-icount", f"shift={_TIME_SHIFT}"], self.folder)
        stream, results = io.BytesIO((self.folder / "outputs.bin").read_bytes()), []
        for status, ticks, stack_bytes in (
            np.fromfile(self.folder / "figures.bin", "<i8").reshape(-1, 3).tolist()
        ):
            outputs = [
                np.frombuffer(stream.read(y.nbytes), y.dtype).reshape(y.shape)
                for y in self.image.program.outputs
            ]
            results.append(Emulated(outputs, status, self._instructions(ticks), stack_bytes))
        return results

    def _instructions(self, ticks: int) -> int:
        period = self.chip.board.tick_nanoseconds
        return ticks if period is None else round(ticks * period / (1 << _TIME_SHIFT))


class MarkedFirmware(Firmware):
    """One that notes where each stage starts. Its counts are by the operators' indices, for one run."""

    _DEFINES = ("-DMARKED",)
    _IDLE = -2

    def _sources(self) -> ModelSources:
        def marked(stage: Stage, statements: list[str]) -> Iterator[str]:
            if statements:
                yield f"{{ void mark_stage(int); mark_stage({stage.node.index}); }}"
                yield from statements

        return model_sources(self.image, "net", around=marked)

    def instructions(self, inputs: Sequence[Array]) -> Counter[int]:
        self.run([inputs])
        marks, counts = self._marks(), Counter[int]()
        idle = min(ticks for stage, ticks in marks if stage == self._IDLE)
        for stage, ticks in marks:
            counts[stage] += max(self._instructions(ticks - idle), 0)
        return counts

    def cycles(self, inputs: Sequence[Array], timing: Timing) -> Counter[int]:
        symbols = (line.split() for line in self._inspect("nm", "-g", "--defined-only").splitlines())
        mark = next(int(address, 16) for address, _, name in symbols if name == "mark_stage")
        start, wait_states = self.chip.board.flash, self.image.compiled.target.wait_states
        flash = SlowFlash(range(start, start + MEMORY_BYTES), wait_states)
        with tool_log(
            [*self._command([inputs], is_timed=False), *log_flags(wait_states)], self.folder
        ) as log:
            spans = cycles_between_marks(log, timing, self._sections()[".text"], mark, flash)
        counts = Counter[int]()
        for (stage, _), cycles in zip(self._marks(), spans, strict=True):
            counts[stage] += cycles
        return counts

    def _marks(self) -> list[tuple[int, int]]:
        """Each stage that ran, with its ticks."""
        return list(struct.iter_unpack("<2q", (self.folder / "marks.bin").read_bytes()))
