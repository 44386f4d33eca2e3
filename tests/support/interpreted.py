"""Runs images on the chip's interpreter, as built for the host or for an emulated core."""

import io
import math
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onert_py.export import compile_image, write_runtime
from onert_py.export.emulator import Firmware
from onert_py.formats.c_array import c_array
from tests.support.exported import CC, STRICT, call

# An export's calls, made of the interpreter's. A refused image fails each run.
_AS_EXPORT = """
#include "net.h"
#include "%s/onert.h"
static onert_model model;
void net_reset(void *arena) { onert_load(&model, image, image_len), onert_reset(&model, arena); }
void *net_input(void *arena, int i) { return onert_input(&model, arena, i); }
const void *net_output(void *arena, int i) { return onert_output(&model, arena, i); }
size_t net_input_bytes(int i) { return onert_input_bytes(&model, i); }
size_t net_output_bytes(int i) { return onert_output_bytes(&model, i); }
int net_invoke(void *arena) { return onert_invoke(&model, arena); }
"""


class Interpreted(NamedTuple):
    outputs: list
    """Of each run."""
    arena_bytes: int
    steps: int
    """Of the last run."""


class HostRuntime:
    def __init__(self, folder, models=(), flags=(), **options):
        self.folder = folder
        self.written = write_runtime(folder, models, target="host", **options)
        driver = Path(__file__).with_name("run_interpreted.c")
        call([CC, *STRICT, *flags, "-I.", driver, "onert.c", "-lm", "-o", "driver"], folder)

    def __str__(self):
        return "the interpreter"

    def compile(self, model, **options):
        return compile_image(model, runtime=self.folder, **options)

    def drive(self, content, mode, stdin=b""):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "image").write_bytes(content)
            return call([Path(self.folder, "driver"), "image", mode], folder, stdin)

    def run(self, image, runs, mode="whole"):
        commands = b"".join(b"I" + b"".join(x.tobytes() for x in inputs) for inputs in runs)
        stream = io.BytesIO(self.drive(image.content, mode, commands))

        def read(y):
            return np.frombuffer(stream.read(math.prod(y.shape) * y.dtype.itemsize), y.dtype).reshape(y.shape)

        outputs = [list(map(read, image.outputs)) for _ in runs]
        return Interpreted(outputs, *map(int, stream.read().split()))


class InterpreterFirmware(Firmware):
    """`exported` gives the header, and so the arena. The folder `runtime` holds onert.o."""

    def __init__(self, exported, compiled, runtime, chip, folder):
        self._objects = (str(runtime / "onert.o"),)
        self._adapter = c_array(compiled.content, "image", is_header=False) + _AS_EXPORT % runtime
        super().__init__(exported, chip, folder)

    def _sources(self):
        sources = super()._sources()
        sources.texts["net.c"] = self._adapter
        return sources
