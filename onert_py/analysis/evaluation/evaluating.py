"""What `eval` computes: a model measured on a data set, for its task."""

import copy
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from onert_py.analysis.evaluation.anomaly import find_anomalies
from onert_py.analysis.evaluation.classification import Evaluation, evaluate, sample_specs, score_count
from onert_py.analysis.evaluation.comparison import compare_outputs
from onert_py.analysis.evaluation.detection import find_objects
from onert_py.analysis.evaluation.regression import regress
from onert_py.analysis.evaluation.requirements import Condition
from onert_py.analysis.evaluation.results import Prediction, TaskResult, Unreadable, Watcher
from onert_py.analysis.evaluation.running import output_spec
from onert_py.analysis.evaluation.scores import last_operator
from onert_py.analysis.evaluation.wake_word import listen_to_all
from onert_py.base.arguments import explains_types
from onert_py.base.files import FilePath
from onert_py.data.boxed_pictures import BoxedPictures, holds_boxes
from onert_py.data.classes import are_values, class_numbers, positive_labels
from onert_py.data.datasets import DataSet, DataSource, LabelKind, open_data_set
from onert_py.data.encoding import Unrounded, ignore
from onert_py.data.front_end_choice import reader_for
from onert_py.data.inputs import InputReader
from onert_py.data.labels import own_labels, read_labels
from onert_py.data.streams import FEW_ROWS
from onert_py.data.wake_words import Listener, manifest_listener
from onert_py.decoding.settings import Decoding, as_decoding
from onert_py.errors import InputError, MissingLabelsError
from onert_py.formats import ModelSource
from onert_py.formats.manifest import Manifest, read_manifest
from onert_py.interpreter import Interpreter
from onert_py.limits import DEFAULT_LIMITS, Limits

_MEASURES: dict[str, Callable[..., TaskResult]] = {
    "classification": evaluate,
    "regression": regress,
    "anomaly": find_anomalies,
    "wake-word": listen_to_all,
    "comparison": compare_outputs,
}
TASKS = (*_MEASURES, "detection")

_LABEL_KINDS: dict[str | None, LabelKind] = {"regression": "values", "comparison": "none"}
_WAKE_WORD_LABELS = ("wake", "wake word")


@explains_types
def evaluate_model(
    source: ModelSource | Interpreter,
    data: DataSource,
    task: str | None = None,
    *,
    labels: FilePath | Sequence[str] | None = None,
    label_column: str | None = None,
    window: int | None = None,
    hop: int | None = None,
    output: int | None = None,
    top_k: int = 5,
    positive: str | None = None,
    false_alarm_rate: float = 0.05,
    cutoff: float | None = None,
    sliding_window: int | None = None,
    decode: Decoding | str | None = None,
    against: ModelSource | Interpreter | None = None,
    require: Sequence[str] = (),
    reader: InputReader | None = None,
    threads: int = 1,
    executor: Executor | None = None,
    opened: Callable[[DataSet], None] = ignore,
    watch: Watcher = ignore,
    backend: str = "auto",
    like: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    port: FilePath | None = None,
    baud: int | None = None,
) -> TaskResult:
    """`task` is one of `TASKS`, and the other arguments are as the command's options.

    `data` is a path, or `(x, y)` in memory. With `against`, it needs no labels, and may be `x` alone.
    `labels` are the classes' names, a file of them, or the .npy file of labels for a .npy file of samples.
    `opened` sees the data set before it runs, and `watch` each sample's outcome.
    With `port`, the model runs on the board there, and `against` still runs here.
    """
    if task not in (None, *TASKS):
        raise InputError(f"the task is one of {', '.join(TASKS)}, not {task!r}")
    if task == "comparison" and not against:
        raise InputError("a comparison needs a second model, as --against")
    if cutoff is not None and not math.isfinite(cutoff):
        raise InputError(f"the cutoff must be a finite number, not {cutoff}")
    conditions = [Condition.parse(text) for text in ([require] if isinstance(require, str) else require)]
    load = partial(_loaded, backend=backend, like=like, limits=limits)
    if isinstance(source, Interpreter) and (port is not None or baud is not None):
        raise InputError("give the port to the Interpreter itself, or pass the model in its place")
    net, other, manifest = (
        load(source, port=port, baud=baud),
        against and load(against),
        read_manifest(source),
    )
    if net.backend == "board":
        # Samples that took turns on the board would swap their state in and out at every step.
        threads, executor = 1, None
    reader = reader_for(b"" if isinstance(source, Interpreter) else source, reader, backend, limits)
    names, label_array = names_or_array(labels)
    task = task or ("wake-word" if manifest else "detection" if decode or _finds_boxes(net, data) else None)
    allows_unreadable = any(condition.bounds_unreadable for condition in conditions)
    ours, theirs = _LeftOut(watch), _LeftOut(ignore)
    if decode and task != "detection":
        raise InputError(f"decoding is for a detector, not for {task}")
    if task == "detection":
        if not isinstance(data, str | os.PathLike) or window or cutoff is not None or label_array:
            raise InputError(
                "a detector is measured on a COCO file or a YOLO folder, with no window or cutoff"
            )
        opened(pictures := BoxedPictures(Path(data), net.inputs, reader))
        find = partial(
            find_objects, decoding=as_decoding(decode), names=names, threads=threads, executor=executor
        )
        result: TaskResult = find(net, pictures, watch=ours, skip_failures=allows_unreadable)
        if other:
            pictures.reader = replace(reader, note=ignore)
            result = _beside(result, find(other, pictures, watch=theirs, skip_failures=True))
            _require_same_samples(ours.reasons, theirs.reasons)
        return replace(result, requirements=[each.judged(result, allows_unreadable) for each in conditions])
    if task == "wake-word" and (window or not isinstance(data, str | os.PathLike) or not Path(data).is_dir()):
        raise InputError("a wake word is measured on folders of whole recordings, with no --window")
    specs, output = sample_specs(net), _scores_output(net) if output is None else output
    if other:
        _require_same_sizes(net, other)
    if other or task == "anomaly":
        specs = [Unrounded(**vars(spec)) for spec in specs]
    cuts: dict[str, Any] = {} if task == "wake-word" else {"window": window, "hop": hop}
    open_data = partial(
        open_data_set, data, specs, reader, label_array=label_array, label_column=label_column, **cuts
    )
    try:
        samples = open_data(label_kind=_LABEL_KINDS.get(task, "classes"))
    except MissingLabelsError:
        if task or label_column or not other:
            raise
        reader.note("no labels were found, so only the two models' outputs are compared")
        task, samples = "comparison", open_data(label_kind="none")
    if task is None and not names and are_values(samples.labels):
        reader.note("the labels are values, not classes, so the task is regression")
        task, samples = "regression", open_data(label_kind="values")
    if task is None and not names and (alternative := _other_task(net, samples, output)):
        raise InputError(
            f"the task is not clear: {alternative}. For a classifier, pass --task classification."
        )
    if cutoff is not None and task in ("regression", "anomaly", "comparison"):
        raise InputError(f"a cutoff is for a classifier or a wake word, not for {task}")
    opened(samples)
    settings: dict[str, Any] = {"output": output}
    if task == "anomaly":
        settings |= {"false_alarm_rate": false_alarm_rate, "positive": positive}
    elif task == "wake-word":
        listening = partial(
            _wake_word,
            data=samples,
            names=names,
            positive=positive,
            cutoff=cutoff,
            window=sliding_window,
            output=output,
            hop=hop,
        )
        settings = listening(net, manifest)
    elif task == "comparison":
        settings |= {"reference": other}
    elif task != "regression":
        settings |= {"labels": names, "top_k": top_k, "cutoff": cutoff}
    measure = partial(_MEASURES[task or "classification"], threads=threads, executor=executor)
    result = measure(net, samples, watch=ours, skip_failures=allows_unreadable, **settings)
    if other and task != "comparison":
        if isinstance(result, Evaluation):
            settings["labels"] = result.classes
        if task == "wake-word" and (other_manifest := read_manifest(against)):
            if not manifest or manifest.step_ms != other_manifest.step_ms:
                raise InputError(
                    "the manifest of --against has a front end of its own, which the first model does not "
                    "share. Measure each by itself."
                )
            settings = listening(other, other_manifest._replace(wake_word=manifest.wake_word))
        quiet = copy.copy(samples)
        quiet.reader = replace(reader, note=ignore)
        try:
            other_result = measure(other, quiet, watch=theirs, skip_failures=True, **settings)
        except InputError as error:
            raise InputError(f"with the model of --against, {error}") from error
        _require_same_samples(ours.reasons, theirs.reasons)
        result = _beside(result, other_result)
        if task != "wake-word":
            close = compare_outputs(
                net,
                quiet,
                reference=other,
                output=output,
                threads=threads,
                executor=executor,
                watch=ignore,
                skip_failures=True,
            )
            agreement = close.agreement if isinstance(result, Evaluation) else None
            result = replace(result, snr_db=close.snr_db, agreement=agreement)
    return replace(result, requirements=[each.judged(result, allows_unreadable) for each in conditions])


class _LeftOut:
    """Passes each outcome on, and remembers why samples were left out."""

    def __init__(self, watch: Watcher) -> None:
        self._watch = watch
        self.reasons: dict[str, str] = {}

    def __call__(self, outcome: Prediction | Unreadable) -> None:
        if isinstance(outcome, Unreadable):
            self.reasons[outcome.sample] = outcome.reason
        self._watch(outcome)


def _require_same_samples(ours: dict[str, str], theirs: dict[str, str]) -> None:
    for model, own, others in (("the model of --against", theirs, ours), ("the first model", ours, theirs)):
        if reasons := [reason for sample, reason in own.items() if sample not in others]:
            raise InputError(
                f"{model} alone fails on {len(reasons):,} samples, so the two would be measured on different "
                f"data. The first is {reasons[0]}. Measure each by itself, without --against."
            )


def _finds_boxes(net: Interpreter, data: DataSource) -> bool:
    may_detect = any(len(spec.shape) > 2 for spec in net.outputs)
    return may_detect and isinstance(data, str | os.PathLike) and holds_boxes(Path(data))


def _scores_output(net: Interpreter) -> int:
    """Converters reorder outputs, so being the first does not set one apart from another of its size."""
    sizes = [math.prod(spec.shape) for spec in net.outputs]
    alike = [f"{i} ({spec._title})" for i, spec in enumerate(net.outputs) if sizes[i] == sizes[0]]
    if len(alike) > 1:
        raise InputError(f"say with --scores which output to measure: {', '.join(alike[:20])}")
    return 0


def _loaded(source: ModelSource | Interpreter, **arguments: Any) -> Interpreter:
    return source if isinstance(source, Interpreter) else Interpreter(source, **arguments)


def names_or_array(labels: FilePath | Sequence[str] | None) -> tuple[list[str] | None, FilePath | None]:
    if labels is None or (isinstance(labels, Sequence) and not isinstance(labels, str)):
        return list(labels or ()) or None, None
    return (None, labels) if Path(labels).suffix.lower() == ".npy" else (read_labels(labels), None)


def _require_same_sizes(net: Interpreter, other: Interpreter) -> None:
    ours, theirs = (
        [[math.prod(x.shape) for x in side] for side in (y.inputs, y.outputs)] for y in (net, other)
    )
    if ours != theirs:
        raise InputError(f"the models are not twins: one is {net!r}, and the other {other!r}")


def _beside(result: TaskResult, other: TaskResult) -> TaskResult:
    pairs = {name: (ours, other.main_figures().get(name)) for name, ours in result.main_figures().items()}
    difference = {name: a - b for name, (a, b) in pairs.items() if a is not None and b is not None}
    return replace(result, against=other, difference=difference)


def _wake_word(
    net: Interpreter,
    manifest: Manifest | None,
    *,
    data: DataSet,
    names: list[str] | None,
    positive: str | None,
    cutoff: float | None,
    window: int | None,
    output: int,
    hop: int | None,
) -> dict[str, Any]:
    """The settings of `listen_to_all`: those that are given, and else the manifest's."""
    listener = manifest_listener(manifest, net) if manifest else Listener(window=1)
    listener = replace(listener, window=window or listener.window, output=output, hop=hop)
    usual = (*_WAKE_WORD_LABELS, *([manifest.wake_word] if manifest else []))
    words = positive_labels(data.labels, positive, usual, "the wake word", data.reader.note)
    if (size := score_count(net, listener.output)) > 1:
        if len(words) != 1:
            raise InputError(f"the model has {size} scores. Name the word's class with --positive.")
        names = names or own_labels(net.outputs[listener.output], data.reader.note)
        # Of two unnamed scores, the word's is the second by custom, but the sorted folders must agree.
        is_second = size == 2 and not names and max(data.labels) in words and not min(words).isdecimal()
        (place,) = [1] if is_second else class_numbers(words, names, size).values()
        listener = replace(listener, place=place)
    if cutoff is None and manifest:
        cutoff = manifest.probability_cutoff
    return {"listener": listener, "cutoff": cutoff, "positive": words}


def _other_task(net: Interpreter, data: DataSet, output: int) -> str | None:
    """Why the model may be no classifier, if it may."""
    spec = output_spec(net, output)
    if (front_end := data.reader.front_end) and net.inputs and front_end.rows_for(net.inputs[0]) < FEW_ROWS:
        return "the model takes only a moment of sound. For a wake word, pass --task wake-word"
    if last_operator(net, output) == "SOFTMAX" or spec.about.labels:
        return None
    size = math.prod(spec.shape)
    if data.has_rows_of_values:
        return "the labels are rows of values, not one-hot rows. To predict them, pass --task regression"
    lacks_most_classes = 2 * max(len(data.labels), 2) <= size
    if [math.prod(x.shape) for x in net.inputs] == [size] and lacks_most_classes:
        return "the model gives as many values as it takes. For an autoencoder, pass --task anomaly"
    return None
