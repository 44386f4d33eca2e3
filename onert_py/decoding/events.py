"""From a streamed classifier's scores to events: the moments at which a class is first heard.

Scores are summed in fixed point, so that the host and an export decide alike.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT64, Array
from onert_py.errors import InputError
from onert_py.graph.specs import TensorSpec

LARGEST_FLOAT = 2.0**20
"""Float scores are clipped to it. NaN counts as the lowest."""

_THRESHOLD, _SMOOTHING, _QUIET_TIME = 0.8, "200ms", "1s"
_MOST_SMOOTHING, _MOST_QUIET = 1 << 12, 1 << 30
_LARGEST_LEVEL = 1 << 50
_DURATION = re.compile(r"(\d{1,10})|(\d{1,10}\.?\d{0,10}|\.\d{1,10}) ?(m?s)")


@dataclass(frozen=True, kw_only=True)
class EventRule:
    """When a class counts as heard. A duration is a number of frames, or a time such as "1.5s" or "200ms"."""

    threshold: float | None = None
    """The least mean score, as a real value. For probabilities the default is 0.8."""
    smoothing: int | str | None = None
    """How long scores are averaged over: by default 200 ms, or one frame if no rate is known."""
    quiet_time: int | str | None = None
    """How long a class stays below the threshold before it counts again: by default 1 s, or one frame."""


class Event(NamedTuple):
    frame: int
    class_index: int
    score: float
    """The mean that reached the threshold."""


class Decision(NamedTuple):
    """A rule for one output, with its durations in frames."""

    spec: TensorSpec
    threshold: float
    smoothing: int
    quiet_time: int

    @property
    def level(self) -> int:
        return fixed_level(self.threshold, self.spec)

    def events(self, blocks: Iterable[Array]) -> Iterator[Event]:
        """Of scores that come in blocks of [frame, class]. A frame has one at most: its best new class."""
        last_above: dict[int, int] = {}
        for frame, sums in self._sums_above(blocks):
            new = {}
            for place, total in sums:
                if frame - last_above.get(place, -math.inf) > self.quiet_time:
                    new[place] = total
                else:
                    last_above[place] = frame
            if new:
                best = max(new, key=new.__getitem__)
                last_above[best] = frame
                mean = new[best] / min(frame + 1, self.smoothing)
                yield Event(frame, best, mean * real_per_unit(self.spec))

    def _sums_above(self, blocks: Iterable[Array]) -> Iterator[tuple[int, list[tuple[int, int]]]]:
        """Each frame at which some means reach the threshold, with those classes and their sums."""
        start, kept = 0, np.zeros((self.smoothing, math.prod(self.spec.shape)), INT64)
        for block in blocks:
            values = np.concatenate([kept, _fixed(block, self.spec)])
            running = np.cumsum(values, axis=0)
            sums = running[self.smoothing :] - running[: -self.smoothing]
            counts = np.minimum(start + 1 + np.arange(len(block)), self.smoothing)
            rows, places = np.nonzero(sums >= counts[:, None] * self.level)
            found = zip(rows.tolist(), places.tolist(), sums[rows, places].tolist(), strict=True)
            for row, group in groupby(found, lambda each: each[0]):
                yield start + row, [(place, total) for _, place, total in group]
            start, kept = start + len(block), values[-self.smoothing :]


def gives_scores(spec: TensorSpec) -> bool:
    """Whether the output is one axis of real numbers."""
    is_real = spec.dtype == FLOAT32 or (bool(spec.scale) and spec.dtype.itemsize <= 4)
    return is_real and 0 not in spec.shape and math.prod(spec.shape) in (1, *spec.shape)


def decision_for(
    rule: EventRule, spec: TensorSpec, frame_seconds: float | None, *, has_probabilities: bool
) -> Decision:
    if not gives_scores(spec):
        raise InputError(f"events need a score for each class, which {spec._title} does not hold")
    if rule.threshold is None and not has_probabilities:
        raise InputError(f"{spec._title} does not hold probabilities, so its events need --threshold")
    threshold = _THRESHOLD if rule.threshold is None else rule.threshold
    if not isinstance(threshold, int | float) or not math.isfinite(threshold):
        raise InputError(f"the threshold must be a finite number, not {threshold!r}")
    if has_probabilities and not 0 <= threshold <= 1:
        raise InputError(f"{spec._title} holds probabilities, so the threshold is from 0 to 1")

    def frames(name: str, given: int | str | None, default: str, most: int) -> int:
        if given is None:
            return min(_frames(name, default, frame_seconds), most) if frame_seconds else 1
        if (count := _frames(name, given, frame_seconds)) > most:
            raise InputError(f"the {name} is {count:,} frames, but it can be at most {most:,}")
        return count

    smoothing = frames("smoothing", rule.smoothing, _SMOOTHING, _MOST_SMOOTHING)
    return Decision(
        spec, threshold, smoothing, frames("quiet time", rule.quiet_time, _QUIET_TIME, _MOST_QUIET)
    )


def _frames(name: str, duration: int | str, frame_seconds: float | None) -> int:
    if not (parts := _DURATION.fullmatch(str(duration).strip())):
        raise InputError(
            f"the {name} is a number of frames or a time such as 1.5s or 200ms, not {duration!r}"
        )
    count, time, unit = parts.groups()
    if count:
        return max(int(count), 1)
    if not frame_seconds:
        raise InputError(f"no rate is known, so the {name} must be a number of frames, not {duration}")
    return max(round(float(time) / (1000 if unit == "ms" else 1) / frame_seconds), 1)


def fixed_one(spec: TensorSpec) -> int:
    """In fixed point: a float's 1, or one step of a quantized score."""
    return 1 << (24 if spec.dtype.kind == "f" else 16)


def real_per_unit(spec: TensorSpec) -> float:
    return (1 if spec.dtype.kind == "f" else float(spec.scale or 1)) / fixed_one(spec)


def fixed_level(real: float, spec: TensorSpec) -> int:
    return round(max(min(real / real_per_unit(spec), _LARGEST_LEVEL), -_LARGEST_LEVEL))


def _fixed(scores: Array, spec: TensorSpec) -> Array:
    if spec.dtype.kind != "f":
        return np.asarray((scores.astype(INT64) - (spec.zero_point or 0)) * fixed_one(spec))
    scaled: Array = np.fmin(np.fmax(scores.astype(FLOAT64), -LARGEST_FLOAT), LARGEST_FLOAT) * fixed_one(spec)
    return scaled.astype(INT64)
