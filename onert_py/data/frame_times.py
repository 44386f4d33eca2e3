"""Where in its signal each frame of a stream ends."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from onert_py.base.files import FilePath
from onert_py.data.encoding import ignore
from onert_py.data.fitting import without_ones
from onert_py.data.inputs import InputReader
from onert_py.graph.specs import TensorSpec


class FrameTimes(NamedTuple):
    first: int
    """The steps of the signal that the first frame takes."""
    step: int
    """Those that each later frame adds."""
    rate: int | None

    @property
    def frame_seconds(self) -> float | None:
        return self.step / self.rate if self.rate else None

    def end(self, frame: int) -> int:
        return self.first + self.step * frame

    def seconds(self, frame: int) -> float | None:
        return self.end(frame) / self.rate if self.rate else None


def frame_times(
    reader: InputReader, spec: TensorSpec, hop: int | None, path: FilePath | None = None
) -> FrameTimes:
    """Only the file at `path` can show how many channels a step of a flat input has."""
    rate, size = reader.rate_for(spec), math.prod(spec.shape)
    if front_end := reader.front_end:
        first = front_end.signal_size(size)
        return FrameTimes(
            first, hop * front_end.hop if hop else first - front_end.window + front_end.hop, rate
        )
    first = (*without_ones(spec.shape), 1)[0]
    if path and Path(path).is_file():
        block = next(replace(reader, note=ignore).read_steps(path, spec))
        first = max(size // math.prod(without_ones(block.shape)[1:]), 1)
    return FrameTimes(first, hop or first, rate)
