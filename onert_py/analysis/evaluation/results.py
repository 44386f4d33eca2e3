"""What the results of every task share."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias
from xml.etree.ElementTree import Element, tostring

from onert_py.analysis.evaluation.page import Table, metric_text, page
from onert_py.base.arguments import explains_types
from onert_py.base.views import record_html
from onert_py.errors import InputError

_UNREADABLE_KEPT = 1000


@dataclass(frozen=True)
class Prediction:
    sample: str
    label: str
    predicted: str
    score: float


@dataclass(frozen=True)
class Unreadable:
    sample: str
    reason: str


class ModelFailureError(InputError):
    """The model gave no answer for a sample that was read well."""


Watcher: TypeAlias = Callable[[Prediction | Unreadable], None]


@dataclass(frozen=True)
class Requirement:
    text: str
    value: float | None
    """Of a metric for each class, the worst. None if the data leaves the metric undefined."""
    is_met: bool


@dataclass(frozen=True, kw_only=True)
class TaskResult:
    task: str
    samples: int
    """Those that ran. Every share is of them."""
    unreadable_count: int
    unreadable: list[Unreadable]
    """The first thousand."""
    samples_per_second: float
    """Reading included."""
    inferences_per_second: float
    against: "TaskResult | None" = None
    """The result of another model on the same data."""
    difference: dict[str, float] = field(default_factory=dict)
    """This model's main metrics, less that one's."""
    snr_db: float | None = None
    """Of this model's output, with that one's as the signal."""
    agreement: float | None = None
    """The share of samples on which the two have the same top class."""
    requirements: list[Requirement] = field(default_factory=list)

    def main_figures(self) -> dict[str, float | None]:
        raise NotImplementedError

    def headlines(self) -> Iterator[str]:
        yield ", ".join(f"{name} {metric_text(value)}" for name, value in self.main_figures().items())
        yield self._extent()

    def tables(self) -> Iterator[Table]:
        yield from self._own_tables()
        if self.against:
            theirs = self.against.main_figures()
            rows = [
                [name, *map(metric_text, (value, theirs.get(name), self.difference.get(name)))]
                for name, value in self.main_figures().items()
            ]
            yield Table("Against the other model", ["Metric", "This model", "The other", "Difference"], rows)
            figures = {"snr_db": self.snr_db, "agreement": self.agreement}
            if rows := [[name, metric_text(value)] for name, value in figures.items() if value is not None]:
                yield Table("How close the two models' outputs are", ["Outputs compared", "Value"], rows)
        if self.requirements:
            rows = [
                [x.text, metric_text(x.value), "met" if x.is_met else "FAILED"] for x in self.requirements
            ]
            yield Table("Requirements", ["Requirement", "Value", "Verdict"], rows)

    def undefined_metrics(self) -> set[str]:
        """The counts that are 0 only because the data has nothing to count."""
        return set()

    @explains_types
    def html(self, title: str = "Model") -> str:
        """One page, usable offline."""
        counts = {"samples": self.samples, "unreadable": self.unreadable_count}
        return page(
            title,
            self.task,
            self.main_figures() | counts,
            self._charts(),
            self.tables(),
            self._samples_shown(),
        )

    def _repr_html_(self) -> str:
        return record_html(self) + "".join(tostring(chart, "unicode") for chart in self._charts())

    def _extent(self) -> str:
        return f"over {self.samples:,} samples"

    def _own_tables(self) -> Iterator[Table]:
        return iter(())

    def _charts(self) -> Iterator[Element]:
        raise NotImplementedError

    def _samples_shown(self) -> Iterator[Element]:
        return iter(())

    def _with_against(self) -> list[Self]:
        return [each for each in (self, self.against) if isinstance(each, type(self))]


class Tally:
    """Counts the samples that ran and those that could not."""

    def __init__(self, watch: Watcher, skip_failures: bool) -> None:
        self._watch, self._started, self._skip_failures = watch, time.perf_counter(), skip_failures
        self._first_failure, self._failure_count = "", 0
        self._unreadable: list[Unreadable] = []
        self._unreadable_count = self._count = 0
        self.inferences, self.model_seconds = 0, 0.0

    def ran(self, prediction: Prediction) -> None:
        self._count += 1
        self._watch(prediction)

    def failed(self, sample: str, reason: InputError) -> None:
        if isinstance(reason, ModelFailureError):
            self._first_failure = self._first_failure or str(reason)
            self._failure_count += 1
        self._unreadable_count += 1
        self._unreadable.append(Unreadable(sample, str(reason)))
        self._watch(self._unreadable[-1])
        del self._unreadable[_UNREADABLE_KEPT:]

    def fields(self) -> dict[str, Any]:
        """For a `TaskResult`."""
        if not self._count:
            first = self._unreadable[0].reason if self._unreadable else ""
            raise InputError(f"none of the {self._unreadable_count:,} samples can be used. {first}")
        if self._failure_count and not self._skip_failures:
            raise ModelFailureError(
                f"the model fails on {self._failure_count:,} of {self._count + self._failure_count:,} "
                f"samples, and metrics of the rest would flatter it. The first is {self._first_failure}. "
                f"To measure the rest, pass --require 'unreadable_count<={self._unreadable_count}'."
            )
        return {
            "samples": self._count,
            "unreadable_count": self._unreadable_count,
            "unreadable": self._unreadable,
            "samples_per_second": self._count / (time.perf_counter() - self._started),
            "inferences_per_second": self.inferences / (self.model_seconds or 1e-9),
        }
