"""A classifier's accuracy over a data set."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

import numpy as np

from onert_py.analysis.evaluation.charts import confusion_chart, roc_chart
from onert_py.analysis.evaluation.curves import roc
from onert_py.analysis.evaluation.mistakes import Mistake, WorstMistakes, gallery
from onert_py.analysis.evaluation.page import DrawnTable, Table, metric_text
from onert_py.analysis.evaluation.results import (
    ModelFailureError,
    Prediction,
    Tally,
    TaskResult,
    Watcher,
)
from onert_py.analysis.evaluation.running import RealOutputs, outcomes, output_spec
from onert_py.analysis.evaluation.scores import SingleScore
from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array, describe
from onert_py.base.views import result
from onert_py.data.classes import check_sorted_order, named_classes
from onert_py.data.datasets import DataSet
from onert_py.data.tables import is_number
from onert_py.errors import InputError, UnsupportedError
from onert_py.graph.specs import TensorSpec
from onert_py.interpreter import EntryPoint

_LARGEST_MATRIX = 2048
_LARGEST_CHART, _WIDEST_TABLE, _ROWS_SHOWN = 40, 16, 15


@result
@dataclass(frozen=True, kw_only=True)
class Evaluation(TaskResult):
    task: str = "classification"
    correct: int
    accuracy: float
    top_k: int
    top_k_accuracy: float
    classes: list[str]
    confusion_matrix: list[list[int]] | None
    """[true class][predicted class]; None if there are thousands of classes."""
    support: list[int] = field(default_factory=list)
    """The samples of each class."""
    precision: list[float] = field(default_factory=list)
    """For each class; 0 where it is a share of nothing."""
    recall: list[float] = field(default_factory=list)
    f1: list[float] = field(default_factory=list)
    macro_f1: float | None = None
    """The mean over the classes that occur, truly or as predicted."""
    auc: float | None = None
    """Only for two classes, both of which occur."""
    roc: list[tuple[float, float]] = field(default_factory=list, repr=False)
    mistakes: list[Mistake] = field(default_factory=list, repr=False)
    """The few wrong samples with the highest scores."""

    def main_figures(self) -> dict[str, float | None]:
        metrics = {"accuracy": self.accuracy, "macro_f1": self.macro_f1}
        return metrics | (
            {"auc": self.auc} if len(self.classes) == 2 else {"top_k_accuracy": self.top_k_accuracy}
        )

    def headlines(self) -> Iterator[str]:
        yield f"accuracy {self.accuracy:.4f} ({self.correct:,} of {self.samples:,})"
        if 1 < self.top_k < len(self.classes):
            yield f"top-{self.top_k} accuracy {self.top_k_accuracy:.4f}"
        if self.auc is not None:
            yield f"auc {self.auc:.4f}"

    def _own_tables(self) -> Iterator[Table]:
        yield from _confusions(self.classes, self.confusion_matrix or [])
        shown = [number for number, samples in enumerate(self.support) if samples]
        if len(shown) > _WIDEST_TABLE:
            shown = sorted(shown, key=lambda number: self.f1[number])[:_ROWS_SHOWN]
        columns = (self.support, self.precision, self.recall, self.f1)
        rows = [[self.classes[number], *(metric_text(x[number]) for x in columns)] for number in shown]
        heading = "Class" if len(shown) == sum(map(bool, self.support)) else "Worst classes"
        yield Table("By class", [heading, "Samples", "Precision", "Recall", "F1"], rows)

    def _charts(self) -> Iterator[Element]:
        if self.confusion_matrix and len(self.classes) <= _LARGEST_CHART:
            yield confusion_chart(self.classes, self.confusion_matrix)
        yield from roc_chart([each.roc for each in self._with_against()])

    def _samples_shown(self) -> Iterator[Element]:
        if self.mistakes:
            yield gallery(self.mistakes, self.samples - self.correct)


def _confusions(names: list[str], matrix: list[list[int]]) -> Iterator[Table]:
    if len(names) <= _WIDEST_TABLE:
        rows = [
            [name, *(str(count or ".") for count in row)] for name, row in zip(names, matrix, strict=True)
        ]
        yield DrawnTable("Confusions", ["True \\ predicted", *names], rows)
    elif confusions := [(n, a, b) for a, row in enumerate(matrix) for b, n in enumerate(row) if n and a != b]:
        commonest = sorted(confusions, reverse=True)[:_ROWS_SHOWN]
        rows = [[names[true], names[predicted], str(count)] for count, true, predicted in commonest]
        yield Table("The commonest confusions", ["True", "Predicted", "Samples"], rows)


@explains_types
def sample_specs(net: EntryPoint) -> list[TensorSpec]:
    """The inputs with their batch closed, so that a file cannot pass for several samples."""
    return [replace(spec, open_axes=tuple(axis for axis in spec.open_axes if axis)) for spec in net.inputs]


@explains_types
def evaluate(
    net: EntryPoint,
    data: DataSet,
    *,
    labels: list[str] | None = None,
    output: int = 0,
    top_k: int = 5,
    threads: int = 1,
    watch: Watcher = lambda outcome: None,
    executor: Executor | None = None,
    cutoff: float | None = None,
    skip_failures: bool = False,
) -> Evaluation:
    """Run each sample from reset state. `labels` names the classes, and `watch` sees each outcome.

    With an `executor`, its workers read and run the samples, with `threads` each. A single score above
    `cutoff` is class 1. A sample on which the model fails is an error, unless you `skip_failures`.
    """
    size = score_count(net, output)
    if cutoff is not None and size > 1:
        raise InputError(f"a cutoff is for a model with one score, and this has {size}")
    single = SingleScore(net, output, cutoff) if size == 1 else None
    numbers, names = named_classes(data.labels, labels, net.outputs[output], data.reader.note)
    pairs: Counter[tuple[int, int]] = Counter()
    tally, within_top_k, margins = Tally(watch, skip_failures), 0, (array("d"), array("d"))
    work, mistakes = RealOutputs(net, output, threads, data.specs), WorstMistakes()
    for sample, scores in outcomes(data, lambda _: work, tally, executor, threads):
        if fault := _fault(scores, size):
            tally.failed(sample.name, ModelFailureError(f"{sample.name}: {fault}"))
            continue
        true = numbers[sample.label or ""]
        if size <= 2:
            # Only the difference of two logits says anything. Of two shares, it ranks as either does.
            margins[true].append(scores[0] if size == 1 else np.nan_to_num(scores[1] - scores[0]))
        if single:
            chosen_class, score = single.decide(float(scores[0]))
            best = [chosen_class, 1 - chosen_class][:top_k]
        else:
            best = np.argsort(-scores, kind="stable")[:top_k].tolist()
            score = float(scores[best[0]])
        pairs[true, best[0]] += 1
        within_top_k += true in best
        tally.ran(prediction := Prediction(sample.name, names[true], names[best[0]], score))
        if true != best[0]:
            mistakes.add(abs(score) if single else score, prediction, sample)
    if not (labels or net.outputs[output].about.labels or all(map(is_number, data.labels))):
        check_sorted_order(pairs, names)
    fields, every, (auc, curve) = tally.fields(), range(len(names)), roc(*margins)
    right, support, chosen = np.zeros((3, len(names)), int)
    for (true, predicted), count in pairs.items():
        right[true] += count * (true == predicted)
        support[true] += count
        chosen[predicted] += count
    f1 = 2 * right / np.maximum(support + chosen, 1)
    return Evaluation(
        correct=int(right.sum()),
        accuracy=int(right.sum()) / pairs.total(),
        top_k=min(top_k, len(names)),
        top_k_accuracy=within_top_k / pairs.total(),
        classes=names,
        confusion_matrix=[[pairs[a, b] for b in every] for a in every]
        if len(every) <= _LARGEST_MATRIX
        else None,
        support=support.tolist(),
        precision=(right / np.maximum(chosen, 1)).tolist(),
        recall=(right / np.maximum(support, 1)).tolist(),
        f1=f1.tolist(),
        macro_f1=float(f1[support + chosen > 0].mean()),
        auc=auc,
        roc=curve,
        mistakes=mistakes.listed(),
        **fields,
    )


def _fault(scores: Array, size: int) -> str | None:
    if scores.size != size:
        return f"it gives {scores.size} scores, not {size}"
    if math.isinf(top := scores.max()) and np.count_nonzero(scores == top) > 1:
        return "the model gives infinity for several classes"
    return None


def score_count(net: EntryPoint, output: int) -> int:
    spec = output_spec(net, output)
    size = math.prod(spec.shape)
    if size not in (1, *spec.shape) or (size == 1 and spec.scale is None and spec.dtype.kind in "iu"):
        raise UnsupportedError(
            f"output {output} ({spec._title}) is {describe(spec.dtype, spec.shape)}, not a score per class. "
            "For other models, pass --task regression or --task anomaly."
        )
    return size
