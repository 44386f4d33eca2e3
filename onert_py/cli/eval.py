"""onert-py eval"""

import codecs
import csv
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import click
from click.core import ParameterSource

from onert_py.analysis.evaluation.evaluating import TASKS, evaluate_model
from onert_py.analysis.evaluation.page import metric_text
from onert_py.analysis.evaluation.requirements import Condition
from onert_py.analysis.evaluation.results import Prediction, TaskResult, Unreadable
from onert_py.base.files import FilePath, writing
from onert_py.base.text import inert
from onert_py.cli._decoding import decoding_options
from onert_py.cli._like import like_option
from onert_py.cli._limits import limits_option
from onert_py.cli._port import port_options
from onert_py.cli._printing import json_option, model_argument, print_json, print_line, print_table
from onert_py.cli._reading import backend_option, data_set_options, reader_options
from onert_py.data import InputReader
from onert_py.data.arguments import paths_read
from onert_py.data.datasets import DataSet
from onert_py.errors import InputError
from onert_py.formats.manifest import read_manifest

_TASKS_OF_OPTIONS = {
    "false_alarm_rate": ["anomaly"],
    "positive": ["anomaly", "wake-word"],
    "cutoff": ["classification", "wake-word"],
    "sliding_window": ["wake-word"],
}
_KINDS_OF_TROUBLE = 20
_COUNT = click.IntRange(min=1)


def _requirement(text: str) -> str:
    try:
        return Condition.parse(text).text
    except InputError as error:
        raise click.BadParameter(str(error)) from None


@click.command("eval")
@model_argument
@click.argument("data", type=click.Path())
@click.option(
    "--task", type=click.Choice(TASKS), help="By default, classification if the labels are classes."
)
@data_set_options
@click.option(
    "--top-k",
    type=_COUNT,
    default=5,
    show_default=True,
    help="Also count a sample as right if its class is among so many best.",
)
@click.option("--scores", "output", type=int, metavar="N", help="The output that holds the scores, from 0.")
@click.option("--positive", metavar="LABEL", help="The label of the anomalies, or of the wake word.")
@click.option(
    "--false-alarm-rate",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.05,
    show_default=True,
    help="The share of normal samples that the anomaly threshold may flag.",
)
@click.option(
    "--cutoff", type=float, help="The score above which a wake word is heard, or a single score is class 1."
)
@click.option("--sliding-window", type=_COUNT, help="How many of a wake word's scores are averaged.")
@decoding_options
@click.option(
    "--against", type=click.Path(), metavar="FLOAT_MODEL", help="Measure this too, on the same data."
)
@click.option(
    "--require",
    type=_requirement,
    multiple=True,
    metavar="'accuracy>=0.9'",
    help="Exit with 1 unless a metric passes. May be repeated.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    help="How many samples run at once.",
)
@click.option("-o", "--predictions", type=click.Path(), metavar="OUT.csv", help="Save each sample's result.")
@click.option("--report", type=click.Path(), metavar="FILE.html", help="Save a page with the metrics drawn.")
@json_option
@backend_option
@port_options
@like_option
@reader_options
@limits_option
def command(
    model: str,
    data: str,
    task: str | None,
    predictions: str | None,
    report: str | None,
    as_json: bool,
    front_end: str | None,
    reader: InputReader,
    **options: Any,
) -> None:
    """Measure a model on DATA: a folder per class, an array or table with labels, or COCO or YOLO boxes."""
    _check_options(task or ("wake-word" if read_manifest(model) else None), options)
    if predictions and report and Path(predictions).resolve() == Path(report).resolve():
        raise click.UsageError("the predictions and the report need a file each")
    with ExitStack() as stack:
        sources = paths_read((), model, options["labels"], options["against"], front_end)
        progress = _Progress(stack, sources, predictions, report, reader.note)
        result = evaluate_model(
            model, data, task, reader=reader, opened=progress.start, watch=progress.step, **options
        )
        if progress.page:
            progress.page.write(result.html(Path(model).name).encode())
    if as_json:
        print_json(_without_points(result))
    else:
        _print(result)
    if failed := [each for each in result.requirements if not each.is_met]:
        message = "; ".join(f"{x.text} fails, at {metric_text(x.value)}" for x in failed)
        if result.unreadable_count and not any(
            Condition.parse(x).bounds_unreadable for x in options["require"]
        ):
            message += (
                f": {result.unreadable_count:,} samples are unreadable. To judge the rest, add "
                f"--require 'unreadable_count<={result.unreadable_count}'."
            )
        raise click.ClickException(message)


def _check_options(task: str | None, options: dict[str, Any]) -> None:
    source_of = click.get_current_context().get_parameter_source
    for name, tasks in _TASKS_OF_OPTIONS.items():
        if (task or "classification") not in tasks and source_of(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --task {' or '.join(tasks)}")
    if options["hop"] and not options["window"] and task != "wake-word":
        raise click.UsageError("--hop needs --window. A front end's hop is --front-end-hop.")


class _Progress:
    """The bar, the files being written, and one warning for each kind of unreadable sample."""

    def __init__(
        self,
        stack: ExitStack,
        sources: list[FilePath],
        predictions: str | None,
        report: str | None,
        note: Callable[[str], None],
    ) -> None:
        self._stack, self._sources, self._paths, self._note = stack, sources, (predictions, report), note
        self._troubles: dict[str, list[Any]] = {}
        self._table: Any = None
        self.page: BinaryIO | None = None
        stack.callback(self._warn)

    def start(self, data: DataSet) -> None:
        """A file that cannot be written is found out before the work, not after it."""
        table, self.page = (
            self._stack.enter_context(writing(path, inputs=chain(self._sources, data.files())))
            if path
            else None
            for path in self._paths
        )
        if table:
            self._table = csv.writer(codecs.getwriter("utf-8")(table, "backslashreplace"))
            self._table.writerow(["sample", "label", "predicted", "score", "error"])
        bar = click.progressbar(
            length=data.size,
            file=sys.stderr,
            hidden=not sys.stderr.isatty(),
            show_pos=True,
            update_min_steps=data.size // 200 + 1,
        )
        self._bar = self._stack.enter_context(bar)

    def step(self, outcome: Prediction | Unreadable) -> None:
        if isinstance(outcome, Unreadable):
            kind = re.sub(r"'.*'|[-+]?\d[\d.,e+-]*", "", outcome.reason.replace(outcome.sample, ""))
            kind = kind if kind in self._troubles or len(self._troubles) < _KINDS_OF_TROUBLE else ""
            self._troubles.setdefault(kind, [outcome.reason, 0])[1] += 1
        if self._table:
            self._table.writerow(_row(outcome))
        self._bar.update(1)

    def _warn(self) -> None:
        for reason, count in self._troubles.values():
            self._note(f"warning: {reason}" + f" (the first of {count:,} such samples)" * (count > 1))


def _row(outcome: Prediction | Unreadable) -> list[str]:
    if isinstance(outcome, Unreadable):
        return [inert(outcome.sample), "", "", "", inert(outcome.reason)]
    return [*map(inert, (outcome.sample, outcome.label, outcome.predicted)), f"{outcome.score:.7g}", ""]


def _without_points(result: TaskResult) -> dict[str, Any]:
    shown = {field.name: getattr(result, field.name) for field in fields(result) if field.repr}
    return shown | {"against": result.against and _without_points(result.against)}


def _print(result: TaskResult) -> None:
    for number, line in enumerate(result.headlines()):
        print_line(line, bold=not number)
    if result.unreadable_count:
        print_line(f"unreadable, and not in these metrics: {result.unreadable_count:,}", fg="yellow")
    print_line(
        f"{result.samples_per_second:,.0f} samples a second with reading; "
        f"the model alone, {result.inferences_per_second:,.0f}"
    )
    for _, headings, rows in result.tables():
        print_table(headings, rows, numbers=headings[1:])
