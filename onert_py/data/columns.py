"""Which of a table's columns hold a model's input, and which the labels."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from onert_py.data.fitting import without_ones
from onert_py.data.tables import LABEL_HEADINGS, Table, is_number
from onert_py.errors import AmbiguousInputError, InputError, MissingLabelsError
from onert_py.graph.specs import TensorSpec

_BOOKKEEPING = re.compile(
    r"(time|timestamp|datetime|date|elapsed|millis|micros|seconds|ticks?|epoch|index|idx|id|unnamed: 0|"
    r"label|labels|class|target|t(?=[ _]?[(\[]?[mun]?s\b))([ _]?[(\[]?([mun]?s|sec|seconds|stamp)[)\]]?)?"
)
_HEAD_ROWS, _SHORTEST_RAMP = 100, 4


def require_only_inputs(table: Table, places: Sequence[int], spec: TensorSpec, *, is_log: bool) -> None:
    """Times, row numbers and labels fill a flat input as well as measurements do.

    In a log, a column of times shows without its heading. A data set may just be sorted by a feature.
    """
    steps = without_ones(spec.shape)
    if len(places) < 2 or (len(steps) > 1 and steps[-1] == len(places)):
        return
    headed = [(place, row[place]) for row in table.headings for place in places if place < len(row)]
    suspects = [f"is headed {name!r}" for _, name in headed if _BOOKKEEPING.fullmatch(name)]
    if not suspects and (is_log or (places[0], "t") in headed) and _starts_with_ramp(table, places):
        suspects = ["rises steadily, as times do"]
    if suspects:
        raise AmbiguousInputError(
            f"one of its columns {suspects[0]}, and the shape of {spec._title} does not show that the model "
            "takes it. Name the model's columns with --columns, by heading or by number from 1."
        )


def _starts_with_ramp(table: Table, places: Sequence[int]) -> bool:
    """Whether the first column, unlike some other, rises in nearly equal steps."""
    try:
        rows = [
            table.numbers(n, table.pick(n, cells, places)) for n, cells in islice(table.rows(), _HEAD_ROWS)
        ]
    except InputError:
        return False
    if len(rows) < _SHORTEST_RAMP or not np.isfinite(rows).all():
        return False
    steps = np.diff(rows, axis=0)
    usual = np.median(steps, axis=0)
    is_ramp = (steps > 0).all(axis=0) & ((np.abs(steps - usual) <= usual / 4).mean(axis=0) > 0.8)
    return bool(is_ramp[0] and not is_ramp.all())


def label_columns(table: Table, inputs: Sequence[int], *, are_classes: bool) -> list[int]:
    """The column with a label's heading; else `y`, if that is no axis; else the only column of text."""
    found = headed_as_labels(table) or [y for y in table.named("y") if _is_outcome(table, y, inputs)]
    if not found and are_classes:
        found = [place for place, cell in enumerate(next(table.rows())[1]) if not is_number(cell)]
    if len(found) != 1:
        raise (InputError if found else MissingLabelsError)(
            "it is ambiguous which column holds the labels. Head it `label`, or pass --label-column."
        )
    return found


def headed_as_labels(table: Table) -> list[int]:
    return [place for name in LABEL_HEADINGS if name != "y" for place in table.named(name)]


def _is_outcome(table: Table, y: int, inputs: Sequence[int]) -> bool:
    """Whether the column `y` is what the model predicts. `inputs` are the columns that the user chose."""
    if y in inputs or table.named("z"):
        return False
    if inputs:
        return True
    return table.width == 2 if table.named("x") else y in (0, table.width - 1)
