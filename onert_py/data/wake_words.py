"""Listening to a recording for a wake word, as ESPHome does."""

import math
import tempfile
import wave
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import FLOAT64, Array, describe
from onert_py.base.files import FilePath
from onert_py.base.views import result
from onert_py.data.encoding import ignore
from onert_py.data.frame_times import frame_times
from onert_py.data.front_end_choice import reader_for
from onert_py.data.inputs import InputReader
from onert_py.data.streams import only_input, run_frames
from onert_py.errors import InputError, ModelError, UnsupportedError
from onert_py.formats.manifest import Manifest, read_manifest
from onert_py.graph import real_values
from onert_py.interpreter import Interpreter
from onert_py.limits import DEFAULT_LIMITS
from onert_py.runtimes.esphome import FULL_SCORE, WAITING_SLICES, is_byte_score, scale_issues

# No word keeps a score at the cutoff for this long.
_STUCK_SLICES = 3 * WAITING_SLICES
_SLICES_A_SECOND = 100
"""For a model that takes the sound itself, and so has no rows of features to count."""


class NotFiniteError(InputError):
    """The model gave NaN or infinity for a recording that was read well."""


@result
@dataclass(frozen=True)
class Detection:
    seconds: float
    """The end of the sound heard so far."""
    probability: float


@result
@dataclass(frozen=True, kw_only=True)
class Heard:
    wake_word: str
    seconds: float
    probability_cutoff: float
    detections: list[Detection]
    peak_probability: float


class _Decisions(NamedTuple):
    detections: list[Detection]
    stuck: list[int]
    """For each wait in which the model was stuck, its slices at or above the cutoff."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Track:
    """A model's scores over a recording. A slice is one row of features."""

    seconds: Array
    scores: Array
    """For each run: from 0 to 255 if `is_bytes`, and otherwise real values."""
    is_bytes: bool
    window: int
    slices_per_run: int
    slice_seconds: float

    @property
    def peak_probability(self) -> float:
        return self._probability(sliding_window_view(self.scores, self.window).sum(axis=1).max())

    @property
    def seconds_after_warm_up(self) -> float:
        return max(len(self.scores) * self.slices_per_run - WAITING_SLICES, 0) * self.slice_seconds

    def detections(self, cutoff: float) -> list[Detection]:
        """With no warm-up, since a file may start at the word."""
        return self._decisions(cutoff, warms_up=False).detections

    def after_start_up(self, silence: "Track", cutoff: float) -> "Track":
        """Without the first scores, if the model reaches the cutoff there in silence too and then settles."""
        (high,) = np.nonzero(silence.scores >= self._level(cutoff))
        if not high.size or high[-1] == len(silence.scores) - 1:
            return self
        return replace(self, scores=np.where(np.arange(len(self.scores)) > high[-1], self.scores, 0))

    def false_accepts(self, cutoff: float) -> int:
        """ESPHome's detections. A stuck model keeps it deaf, so each wait's worth of that counts too."""
        detections, stuck = self._decisions(cutoff, warms_up=True)
        return len(detections) + sum(max(slices // WAITING_SLICES, 1) for slices in stuck)

    def _decisions(self, cutoff: float, warms_up: bool) -> _Decisions:
        level, stride = self._level(cutoff), self.slices_per_run
        detections, stuck, zeros = list[Detection](), list[int](), [0.0] * self.window
        recent, above = deque(zeros, self.window), 0
        # Until the next run the latest score is a zero, so the slices before that run count as below.
        waiting = max(WAITING_SLICES - (stride - 1), 1) if warms_up else 0
        for run, score in enumerate(self.scores.tolist()):
            recent.append(score)
            if waiting and score >= level:
                above += stride
                continue
            # A wait can end between two runs, and the window is looked at then.
            delay, waiting = max(waiting - 1, 0), max(waiting - stride, 0)
            if waiting:
                continue
            if above >= _STUCK_SLICES:
                stuck.append(above)
            above, warms_up = 0, False
            if run >= self.window - 1 and (total := sum(recent)) > level * self.window:
                seconds = float(self.seconds[run]) + delay * self.slice_seconds
                detections.append(Detection(seconds, self._probability(total)))
                recent.extend(zeros)
                waiting = max(WAITING_SLICES - (stride - 1 - delay), 1)
        if above >= _STUCK_SLICES or (warms_up and 2 * above > len(self.scores) * stride):
            stuck.append(above)
        return _Decisions(detections, stuck)

    def _level(self, cutoff: float) -> float:
        return int(FULL_SCORE * cutoff) if self.is_bytes else cutoff

    def _probability(self, total: float) -> float:
        return float(total) / (self.window * (FULL_SCORE if self.is_bytes else 1))


@dataclass(frozen=True, kw_only=True)
class Listener:
    """`place` is that of the word among the model's scores, and `hop` is in rows of features."""

    window: int
    output: int = 0
    place: int = 0
    hop: int | None = None

    def track(self, net: Interpreter, reader: InputReader, path: FilePath) -> Track:
        """From reset state."""
        net.reset()
        blocks = run_frames(net, reader.read_frames(path, only_input(net), self.hop), self.hop)
        return self.track_of(net, reader, path, (outputs[self.output] for outputs in blocks))

    def track_of_silence(self, net: Interpreter, reader: InputReader) -> Track:
        """For as long as a warm-up lasts. It is read as a recording, so that it takes the same way in."""
        first, step, rate = self._timing(net, reader)
        runs = self.window + WAITING_SLICES // _slices_per_run(reader, step, rate)
        with tempfile.TemporaryDirectory() as folder:
            with wave.open(str(path := Path(folder, "silence.wav")), "wb") as file:
                file.setparams((1, 2, rate, 0, "NONE", ""))
                file.writeframes(bytes(2 * (first + runs * step)))
            return self.track(net, replace(reader, note=ignore), path)

    def track_of(
        self, net: Interpreter, reader: InputReader, path: FilePath, blocks: Iterable[Array]
    ) -> Track:
        spec = net.outputs[self.output]
        if math.prod(spec.shape) not in (1, *spec.shape) or spec.dtype.kind not in "iuf":
            raise UnsupportedError(f"{spec._title} is {describe(spec.dtype, spec.shape)}, not a word's score")
        scores = np.concatenate([block.reshape(len(block), -1)[:, self.place] for block in blocks])
        if len(scores) < self.window:
            raise InputError(
                f"{path} is too short: it gives {len(scores)} of the {self.window} scores in a window"
            )
        if is_bytes := is_byte_score(spec):
            values = scores.astype(FLOAT64) - np.iinfo(spec.dtype).min
        else:
            values = real_values(scores, spec.quantization).astype(FLOAT64)
        if not np.isfinite(values).all():
            raise NotFiniteError(f"{path}: the model gives NaN or infinity for it")
        first, step, rate = self._timing(net, reader)
        slices = _slices_per_run(reader, step, rate)
        return Track(
            seconds=(first + step * np.arange(len(scores))) / rate,
            scores=values,
            is_bytes=is_bytes,
            window=self.window,
            slices_per_run=slices,
            slice_seconds=step / rate / slices,
        )

    def _timing(self, net: Interpreter, reader: InputReader) -> tuple[int, int, int]:
        """The samples that the first run hears, those that each later run adds, and their rate."""
        first, step, rate = frame_times(reader, only_input(net), self.hop)
        if not rate:
            raise InputError("times need the sample rate, which the model does not say. Pass --rate.")
        return first, step, rate


def _slices_per_run(reader: InputReader, step: int, rate: int) -> int:
    return max(step // reader.front_end.hop if reader.front_end else step * _SLICES_A_SECOND // rate, 1)


def manifest_listener(manifest: Manifest, net: Interpreter) -> Listener:
    """It stops where ESPHome and the model's own scales would give different answers."""
    for features, score in zip(net.inputs[:1], net.outputs, strict=False):
        for issue in scale_issues(features, score):
            raise ModelError(
                f"the model does not suit its manifest. {issue.summary} {issue.remedy} To go by the model's "
                "own scales, pass its file with --front-end micro."
            )
    return Listener(window=manifest.sliding_window_size)


def heard_in(manifest: Manifest, track: Track) -> Heard:
    return Heard(
        wake_word=manifest.wake_word,
        seconds=float(track.seconds[-1]),
        probability_cutoff=manifest.probability_cutoff,
        detections=track.detections(manifest.probability_cutoff),
        peak_probability=track.peak_probability,
    )


@explains_types
def listen(
    manifest: FilePath, recording: FilePath, *, reader: InputReader | None = None, backend: str = "auto"
) -> Heard:
    """When the wake word of an ESPHome manifest is said in a recording."""
    if (settings := read_manifest(manifest)) is None:
        raise ModelError(f"{manifest} is not an ESPHome wake word's manifest")
    reader = reader_for(manifest, reader, backend, DEFAULT_LIMITS)
    net = Interpreter(manifest, backend=backend, limits=reader.limits)
    return heard_in(settings, manifest_listener(settings, net).track(net, reader, recording))
