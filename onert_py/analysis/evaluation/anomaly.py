"""How well an autoencoder's reconstruction error finds anomalies."""

import math
from array import array
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from onert_py.analysis.evaluation.charts import roc_chart
from onert_py.analysis.evaluation.curves import roc
from onert_py.analysis.evaluation.results import ModelFailureError, Prediction, Tally, TaskResult, Watcher
from onert_py.analysis.evaluation.running import RealOutputs, outcomes, output_spec
from onert_py.base.views import result
from onert_py.data.classes import positive_labels
from onert_py.data.datasets import DataSet
from onert_py.errors import InputError, UnsupportedError
from onert_py.interpreter import EntryPoint

_ANOMALOUS = ("anomaly", "anomalies", "anomalous", "abnormal")


@result
@dataclass(frozen=True, kw_only=True)
class AnomalyResult(TaskResult):
    task: str = "anomaly"
    anomalies: int
    auc: float | None
    """None unless there are both normal samples and anomalies."""
    threshold: float | None
    """The lowest for which at most the chosen share of normal samples score higher."""
    false_alarm_rate: float | None
    """The share of normal samples above the threshold."""
    detection_rate: float | None
    """The share of anomalies above it."""
    roc: list[tuple[float, float]] = field(repr=False)

    def main_figures(self) -> dict[str, float | None]:
        return {
            name: getattr(self, name) for name in ("auc", "threshold", "false_alarm_rate", "detection_rate")
        }

    def _charts(self) -> Iterator[Element]:
        return roc_chart([each.roc for each in self._with_against()])


def find_anomalies(
    net: EntryPoint,
    data: DataSet,
    *,
    false_alarm_rate: float,
    positive: str | None,
    output: int,
    threads: int,
    executor: Executor | None,
    watch: Watcher,
    skip_failures: bool,
) -> AnomalyResult:
    """A sample's score is the mean squared difference between the model's output and its first input."""
    if not 0 <= false_alarm_rate < 1:
        raise InputError(f"the false-alarm rate is a share from 0 to below 1, not {false_alarm_rate}")
    sizes = [math.prod(spec.shape) for spec in (*net.inputs[:1], output_spec(net, output))]
    if sizes[:-1] != sizes[-1:]:
        raise UnsupportedError(
            f"an autoencoder gives back its input, but output {output} has {sizes[-1]:,} values, not "
            f"{sizes[0]:,}. If that is a score already, pass --task classification and a --cutoff."
        )
    anomalous = positive_labels(data.labels, positive, _ANOMALOUS, "the anomalies", data.reader.note)
    tally, normal, abnormal = Tally(watch, skip_failures), array("d"), array("d")
    work = RealOutputs(net, output, threads, data.specs, subtracts_input=True)
    for sample, errors in outcomes(data, lambda _: work, tally, executor, threads):
        if not math.isfinite(score := float(np.mean(errors**2))):
            tally.failed(
                sample.name, ModelFailureError(f"{sample.name}: its reconstruction error is infinite")
            )
            continue
        (abnormal if sample.label in anomalous else normal).append(score)
        tally.ran(Prediction(sample.name, sample.label or "", "", score))
    fields, (auc, curve) = tally.fields(), roc(normal, abnormal)
    threshold = (
        float(np.sort(normal)[::-1][int(false_alarm_rate * len(normal) * (1 + 1e-12))]) if normal else None
    )
    if 0 < false_alarm_rate * len(normal) < 1:
        data.reader.note(f"warning: {len(normal):,} normal samples are too few for that false-alarm rate")
    alarms, detections = (
        float(np.mean(np.array(scores) > threshold)) if scores and threshold is not None else None
        for scores in (normal, abnormal)
    )
    return AnomalyResult(
        anomalies=len(abnormal),
        auc=auc,
        threshold=threshold,
        false_alarm_rate=alarms,
        detection_rate=detections,
        roc=curve,
        **fields,
    )
