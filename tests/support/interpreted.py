"""Builds the chip's interpreter for the host, and runs images on it."""

import io
import math
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onert_py.export import compile_image, write_runtime
from tests.support.exported import CC, STRICT, call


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
