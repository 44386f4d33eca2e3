"""How far a model's values are from the true ones."""

import math
import random
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from onert_py.analysis.evaluation.charts import axis_ends, plot
from onert_py.analysis.evaluation.results import ModelFailureError, Prediction, Tally, TaskResult, Watcher
from onert_py.analysis.evaluation.running import RealOutputs, outcomes, output_spec
from onert_py.base.arrays import Array
from onert_py.base.views import result
from onert_py.data.datasets import DataSet
from onert_py.errors import InputError
from onert_py.interpreter import EntryPoint

_POINTS_KEPT = 2000


@result
@dataclass(frozen=True, kw_only=True)
class RegressionResult(TaskResult):
    """In real values."""

    task: str = "regression"
    mae: float
    rmse: float
    r2: float | None
    """The mean over the values that a sample has, without those whose truth never varies."""
    max_error: float
    scatter: list[tuple[float, float]] = field(repr=False)
    """Some pairs of a true and a predicted value."""

    def main_figures(self) -> dict[str, float | None]:
        return {"mae": self.mae, "rmse": self.rmse, "r2": self.r2, "max_error": self.max_error}

    def _charts(self) -> Iterator[Element]:
        series = [each.scatter for each in self._with_against()]
        ends = axis_ends([value for points in series for point in points for value in point])
        yield plot(
            "Predicted against true values", ("true", "predicted"), (ends, ends), series, is_line=False
        )


def regress(
    net: EntryPoint,
    data: DataSet,
    *,
    output: int,
    threads: int,
    executor: Executor | None,
    watch: Watcher,
    skip_failures: bool,
) -> RegressionResult:
    size, tally, rng = (
        math.prod(output_spec(net, output).shape),
        Tally(watch, skip_failures),
        random.Random(0),
    )
    count, largest, scatter = 0, 0.0, list[tuple[float, float]]()
    absolute, squared, mean, spread = np.zeros((4, size))
    work = RealOutputs(net, output, threads, data.specs)
    for sample, values in outcomes(data, lambda _: work, tally, executor, threads):
        truth = sample.target
        assert truth is not None
        if not truth.size == values.size == size:
            reason = f"its label has {truth.size} values, the model {values.size}"
            tally.failed(sample.name, InputError(f"{sample.name}: {reason}"))
            continue
        if not (errors := np.abs(values - truth)).max() < math.sqrt(np.finfo(float).max) / data.size:
            tally.failed(sample.name, ModelFailureError(f"{sample.name}: its error is too large to square"))
            continue
        count, largest, step = count + 1, max(largest, errors.max()), truth - mean
        absolute += errors
        squared += errors**2
        # Welford's update: plain sums of squares would cancel for values such as pressures.
        mean += step / count
        spread += step * (truth - mean)
        point = float(truth[place := rng.randrange(size)]), float(values[place])
        if len(scatter) < _POINTS_KEPT:
            scatter.append(point)
        elif (slot := rng.randrange(count)) < _POINTS_KEPT:
            scatter[slot] = point
        tally.ran(Prediction(sample.name, _text(truth), _text(values), float(errors.mean())))
    fields, varies = tally.fields(), spread > 0
    return RegressionResult(
        mae=float(absolute.mean() / count),
        rmse=math.sqrt(squared.mean() / count),
        r2=float(np.mean(1 - squared[varies] / spread[varies])) if varies.any() else None,
        max_error=float(largest),
        scatter=scatter,
        **fields,
    )


def _text(values: Array) -> str:
    return " ".join(f"{value:.7g}" for value in values.tolist())
