"""Conditions on a result's metrics, such as `accuracy>=0.9` or `recall[cat]>0.8`."""

import operator
import re
from typing import Any, NamedTuple

from onert_py.analysis.evaluation.results import Requirement, TaskResult
from onert_py.errors import InputError

_TESTS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}
_METRIC = r"(?:(against|difference)\.)?(\w+)(?:\[(.+)\])?"
_FORM = rf"\s*{_METRIC}\s*([<>=]=|[<>])\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)(%?)\s*"


class Condition(NamedTuple):
    text: str
    part: str | None
    metric: str
    class_name: str | None
    test: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Condition":
        try:
            if match := re.fullmatch(_FORM, text):
                part, metric, class_name, test, bound, percent = match.groups()
                return cls(text, part, metric, class_name, test, float(bound) / (100 if percent else 1))
        except ValueError:
            pass
        raise InputError(
            f"{text!r} is not a requirement such as 'accuracy>=0.9'. In a shell, put quotes round it."
        )

    @property
    def bounds_unreadable(self) -> bool:
        """Whether it says how many samples may be left out."""
        return self.metric == "unreadable_count" and ">" not in self.test

    def judged(self, result: TaskResult, allows_unreadable: bool) -> Requirement:
        """A metric that each class has must hold for every class that the data has."""
        if self.part and result.against is None:
            raise InputError(f"the requirement {self.text!r} needs --against, and data with labels")
        owner = result.against if self.part == "against" and result.against else result
        metrics = _metrics(owner)
        if self.part == "difference":
            metrics = {name: result.difference.get(name) for name in result.main_figures()}
        if self.metric not in metrics:
            raise InputError(f"{result.task} has no metric {self.metric!r}. It has {', '.join(metrics)}.")
        values = self._values(metrics[self.metric], owner)
        is_of_a_remnant = result.unreadable_count and not allows_unreadable
        if is_of_a_remnant or self.metric in owner.undefined_metrics():
            return Requirement(self.text, None, False)
        failing = [value for value in values if value is None or not _TESTS[self.test](value, self.bound)]
        worst = None if None in values else (max if "<" in self.test else min)(failing or values)
        return Requirement(self.text, worst, not failing)

    def _values(self, metric: Any, owner: Any) -> list[Any]:
        if not isinstance(metric, list):
            if self.class_name:
                raise InputError(f"{self.metric} is one metric, not one for each class")
            return [metric]
        if self.class_name is None:
            return [value for value, samples in zip(metric, owner.support, strict=True) if samples]
        by_name = {str(number): value for number, value in enumerate(metric)}
        by_name |= zip(owner.classes, metric, strict=True)
        if self.class_name not in by_name:
            raise InputError(f"there is no class {self.class_name!r}; the first are {owner.classes[:20]}")
        return [by_name[self.class_name]]


def _metrics(result: TaskResult) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(result).items()
        if name not in ("against", "confusion_matrix")
        if isinstance(value[0] if isinstance(value, list) and value else value, int | float | None)
    }
