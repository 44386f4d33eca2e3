"""How often a wake word is missed, and how often it is heard where it was not said."""

import copy
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from onert_py.analysis.evaluation.charts import axis_ends, plot
from onert_py.analysis.evaluation.page import Table, metric_text
from onert_py.analysis.evaluation.results import ModelFailureError, Prediction, Tally, TaskResult, Watcher
from onert_py.analysis.evaluation.running import Done, outcomes
from onert_py.base.views import result
from onert_py.data.datasets import DataSet, Sample
from onert_py.data.inputs import InputReader
from onert_py.data.wake_words import Listener, NotFiniteError, Track
from onert_py.errors import AmbiguousInputError, InputError, LimitError
from onert_py.interpreter import Interpreter

_CUTOFFS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.99)


@dataclass(frozen=True, kw_only=True)
class AtCutoff:
    cutoff: float
    false_rejects: int
    """The recordings of the word in which it was not heard."""
    false_reject_rate: float | None
    false_accepts: int
    """The detections in the other recordings."""
    false_accepts_per_hour: float | None


@result
@dataclass(frozen=True, kw_only=True)
class WakeWordResult(AtCutoff, TaskResult):
    task: str = "wake-word"
    positives: int
    negative_hours: float
    cutoffs: list[AtCutoff]

    def main_figures(self) -> dict[str, float | None]:
        names = ("false_rejects", "false_reject_rate", "false_accepts", "false_accepts_per_hour")
        return {name: getattr(self, name) for name in names}

    def undefined_metrics(self) -> set[str]:
        evidence = {"false_rejects": self.positives, "false_accepts": self.negative_hours}
        return {name for name, amount in evidence.items() if not amount}

    def _extent(self) -> str:
        return (
            f"at a cutoff of {self.cutoff:g}, over {self.positives:,} recordings of the word and "
            f"{self.negative_hours:.4g} hours of other sound after the warm-up"
        )

    def _own_tables(self) -> Iterator[Table]:
        rows = [[f"{row.cutoff:g}", *map(metric_text, list(vars(row).values())[1:])] for row in self.cutoffs]
        yield Table("By cutoff", ["Cutoff", "False rejects", "Share", "False accepts", "Per hour"], rows)

    def _charts(self) -> Iterator[Element]:
        series = [each._points() for each in self._with_against()]
        if series[0]:
            ends = axis_ends([0, *(x for points in series for x, _ in points)])
            axes = ("false accepts per hour", "false-reject rate")
            title = "Misses against false alarms, by cutoff"
            yield plot(title, axes, (ends, (0, 1)), series, is_line=True, has_diagonal=False)

    def _points(self) -> list[tuple[float, float]]:
        pairs = ((row.false_accepts_per_hour, row.false_reject_rate) for row in self.cutoffs)
        return [(x, y) for x, y in pairs if x is not None and y is not None]


class _Heard(NamedTuple):
    seconds: float
    peak: float
    is_probability: bool
    detections: list[int]
    """For each cutoff."""


@dataclass(frozen=True, eq=False)
class _Listening:
    net: Interpreter
    reader: InputReader
    listener: Listener
    cutoffs: Sequence[float]
    positive: set[str]
    silence: Track | None

    def __call__(self, samples: Sequence[Sample]) -> Done[_Heard]:
        net, started, runs = copy.deepcopy(self.net), time.perf_counter(), 0
        found: list[_Heard | InputError] = []
        for sample in samples:
            try:
                track = self.listener.track(net, self.reader, sample.name)
            except AmbiguousInputError:
                raise
            except (InputError, LimitError) as error:
                kind = ModelFailureError if isinstance(error, NotFiniteError) else InputError
                found.append(kind(str(error)))
                continue
            runs += len(track.scores)
            if sample.label in self.positive:
                counts = [self._detections(track, cutoff) for cutoff in self.cutoffs]
            else:
                counts = [track.false_accepts(cutoff) for cutoff in self.cutoffs]
            is_probability = track.is_bytes or bool(track.scores.min() >= 0 and track.scores.max() <= 1)
            found.append(_Heard(track.seconds_after_warm_up, track.peak_probability, is_probability, counts))
        return Done(found, runs, time.perf_counter() - started)

    def _detections(self, track: Track, cutoff: float) -> int:
        return len((track.after_start_up(self.silence, cutoff) if self.silence else track).detections(cutoff))


def listen_to_all(
    net: Interpreter,
    data: DataSet,
    *,
    listener: Listener,
    cutoff: float | None,
    positive: set[str],
    threads: int,
    executor: Executor | None,
    watch: Watcher,
    skip_failures: bool,
) -> WakeWordResult:
    """Each sample is a recording. Those whose label is in `positive` hold the word."""
    needs_probabilities, cutoff = cutoff is None, 0.5 if cutoff is None else cutoff
    cutoffs, tally = sorted({*_CUTOFFS, cutoff}), Tally(watch, skip_failures)
    chosen, positives, seconds = cutoffs.index(cutoff), 0, 0.0
    rejects, accepts = np.zeros((2, len(cutoffs)), int)
    silence = None
    if data.reader.front_end:
        # A model may divide by zero in digital silence, and still work on recordings.
        with suppress(NotFiniteError):
            silence = listener.track_of_silence(net, data.reader)
    with ThreadPoolExecutor(threads) as pool:
        workers = executor or (pool if threads > 1 else None)
        for sample, heard in outcomes(
            data, lambda x: _Listening(net, x.reader, listener, cutoffs, positive, silence), tally, workers
        ):
            if needs_probabilities and not heard.is_probability:
                raise InputError(
                    f"the scores for {sample.name} lie outside 0 to 1, so they are not probabilities. "
                    "Say with --cutoff above which score the word is heard; for a logit, that is 0."
                )
            if sample.label in positive:
                positives += 1
                rejects += np.equal(heard.detections, 0)
            else:
                seconds += heard.seconds
                accepts += heard.detections
            tally.ran(Prediction(sample.name, sample.label or "", str(heard.detections[chosen]), heard.peak))
    rows = [
        AtCutoff(
            cutoff=each,
            false_rejects=missed,
            false_reject_rate=missed / positives if positives else None,
            false_accepts=imagined,
            false_accepts_per_hour=imagined * 3600 / seconds if seconds else None,
        )
        for each, missed, imagined in zip(cutoffs, rejects.tolist(), accepts.tolist(), strict=True)
    ]
    return WakeWordResult(
        positives=positives,
        negative_hours=seconds / 3600,
        cutoffs=rows,
        **vars(rows[chosen]),
        **tally.fields(),
    )
