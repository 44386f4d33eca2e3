"""An export that trains, compiled with device.c for the host or an emulated core."""

import io
import struct
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np

from onert_py.cores.common.toolchain import MEMORY_BYTES
from onert_py.export import TARGETS, export_c
from onert_py.export.sources import template
from onert_py.training import OMTrainingContext
from tests.support.exported import CC, SANITIZERS, STRICT, call

RESET, UPDATE, SAVE = b"R", b"U", b"C"
_DRIVER = Path(__file__).with_suffix(".c")


def invoke(*inputs):
    return b"I" + b"".join(x.tobytes() for x in inputs)


def sample(*inputs, target):
    return b"S" + invoke(*inputs)[1:] + np.float32(target).tobytes()


def load(checkpoint):
    return b"L" + struct.pack("<I", len(checkpoint)) + checkpoint


class Answer(NamedTuple):
    status: int
    instructions: int
    data: bytes

    def floats(self):
        return np.frombuffer(self.data, np.float32)


class Device:
    def __init__(self, model, folder, core=None, **settings):
        self.folder, self.chip = folder, core and TARGETS[core]
        self.export = export_c(model, folder, target=core, train=OMTrainingContext(**settings))
        if not self.chip:
            call([CC, *STRICT, *SANITIZERS, "-I.", _DRIVER, "net.c", "-lm", "-o", "net"], folder)
            return
        board = self.chip.board
        places = {"vectors": board.vectors, "flash": board.flash, "ram": board.ram, "length": MEMORY_BYTES}
        (folder / "firmware.ld").write_text(Template(template("firmware.ld")).substitute(places))
        (folder / "firmware_core.h").write_text(board.start_up.read_text())
        flags = "-std=c99 -O2 -Wall -Wextra -Werror -DEMULATED -I. -nostartfiles -T firmware.ld -o net"
        call([*self.chip.compiler, *flags.split(), _DRIVER, "net.c", "-lm"], folder)

    def run(self, commands):
        (self.folder / "script.bin").write_bytes(b"".join(commands) + b"Q")
        if board := self.chip and self.chip.board:
            options = f"{board.flags} -display none -monitor none -serial none -nic none -semihosting"
            call(
                [board.emulator, *options.split(), "-icount", "shift=7", "-kernel", "net"],
                self.folder,
            )
        else:
            call([self.folder / "net"], self.folder)
        stream, answers = io.BytesIO((self.folder / "answers.bin").read_bytes()), []
        for _ in commands:
            status, ticks, size = struct.unpack("<3I", stream.read(12))
            answers.append(
                Answer(status, round(ticks * board.tick_nanoseconds / 128) if board else 0, stream.read(size))
            )
        return answers
