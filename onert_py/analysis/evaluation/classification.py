"""A classifier's accuracy over a data set."""

import math
from array import array
from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from onert_py.analysis.tasks.curves import roc
from onert_py.analysis.tasks.results import (
    ModelFailureError,
    Prediction,
    Tally,
    TaskResult,
    Unreadable,
    Watcher,
)
from onert_py.analysis.tasks.running import RealOutputs, outcomes, output_spec
from onert_py.analysis.tasks.scores import SingleScore
from onert_py.base.arrays import Array, describe
from onert_py.base.views import result
from onert_py.data.classes import named_classes
from onert_py.data.datasets import DataSet
from onert_py.errors import InputError, UnsupportedError
from onert_py.graph.specs import TensorSpec
from onert_py.interpreter import EntryPoint

__all__ = ["Evaluation", "Prediction", "Unreadable", "evaluate", "sample_specs"]

_LARGEST_MATRIX = 2048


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

    def main_figures(self) -> dict[str, float | None]:
        figures = {"accuracy": self.accuracy, "macro_f1": self.macro_f1}
        return figures | (
            {"auc": self.auc} if len(self.classes) == 2 else {"top_k_accuracy": self.top_k_accuracy}
        )


def sample_specs(net: EntryPoint) -> list[TensorSpec]:
    """The inputs with their batch closed, so that a file cannot pass for several samples."""
    return [replace(spec, open_axes=tuple(axis for axis in spec.open_axes if axis)) for spec in net.inputs]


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
    work = RealOutputs(net, output, threads, data.specs)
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
        tally.ran(Prediction(sample.name, names[true], names[best[0]], score))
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
            f"output {output} ({spec.name}) is {describe(spec.dtype, spec.shape)}, not a score per class. "
            "For other models, pass --task regression or --task anomaly."
        )
    return size
