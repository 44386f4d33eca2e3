"""Data sets with a sample in each row of a table, or of some arrays."""

import math
import unicodedata
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from onert_py.base.arrays import FLOAT64, Array
from onert_py.data.columns import headed_as_labels, label_columns, require_only_inputs
from onert_py.data.inputs import InputReader
from onert_py.data.meanings import Meaning, meaning_of
from onert_py.data.numbers import BLOCK_VALUES, reading
from onert_py.data.numpy_files import StoredArray
from onert_py.data.samples import DataSet, InMemory, LabelKind, Refused, Sample
from onert_py.data.tables import Table
from onert_py.errors import InputError
from onert_py.graph.specs import TensorSpec


@dataclass
class Row:
    name: str
    where: str
    """How a message about it starts."""
    label: str | None = None
    target: Array | None = None
    arrays: Sequence[Array] = ()
    problem: str | None = None


class Rows(DataSet):
    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    def __iter__(self) -> Iterator[Sample]:
        with reading(self.path):
            yield from (sample_of(row, self) for row in self.rows())

    def require_every_step(self) -> None:
        """For rows that are steps in time. Only a table can lack one."""

    def _meaning_of(self, blocks: Iterable[Array], spec: TensorSpec) -> Meaning | None:
        reader = self.reader
        if reader.values or reader._scales_pixels:
            return reader.values
        return meaning_of(blocks, reader.front_end.input if reader.front_end else spec)


def sample_of(row: Row, data: DataSet) -> Sample:
    if row.problem is None and row.target is not None and not np.isfinite(row.target).all():
        return Sample(row.name, None, Refused(f"{row.where}: its label is NaN or infinity"))
    converters = [replace(data.reader, values=meaning).from_array for meaning in data.meanings]
    read = Refused(row.problem) if row.problem else InMemory(row.where, converters, data.specs, row.arrays)
    return Sample(row.name, row.label, read, row.target)


class ArrayRows(Rows):
    def __init__(
        self,
        path: Path,
        specs: Sequence[TensorSpec],
        reader: InputReader,
        kind: LabelKind,
        inputs: Sequence[StoredArray | Array],
        labels: StoredArray | Array | None,
    ) -> None:
        super().__init__(path, specs, reader, kind)
        self._inputs, self._labels = inputs, labels
        arrays = [*inputs, *([] if labels is None else [labels])]
        if len({array.shape[:1] for array in arrays}) != 1 or not arrays[0].shape:
            shapes = ", ".join(str(list(array.shape)) for array in arrays)
            raise InputError(f"the samples and the labels ({shapes}) differ in number")
        if any(not math.prod(array.shape[1:]) * array.dtype.itemsize for array in arrays[-1:]):
            raise InputError("its rows are empty")
        if labels is not None and kind == "values" and labels.dtype.kind not in "biuf":
            raise InputError("its labels should be values, but are not numbers")
        self.meanings = [
            self._meaning_of(x.blocks(BLOCK_VALUES) if isinstance(x, StoredArray) else [x], spec)
            for x, spec in zip(inputs, specs, strict=True)
        ]
        for row in arrays[-1]:
            self._count(_label_of(row) if kind == "classes" else None)
            if kind == "classes" and row.size > 1 and row.dtype.kind == "f":
                self.has_rows_of_values |= bool(row.min() < 0 or abs(row.sum() - 1) > 0.01)

    def rows(self) -> Iterator[Row]:
        labels = self._inputs[0] if self._labels is None else self._labels
        for number, (label, *arrays) in enumerate(zip(labels, *self._inputs, strict=True)):
            row = Row(name := f"{self.path}[{number}]", name, arrays=arrays)
            if self.label_kind == "values":
                row.target = np.ravel(label).astype(FLOAT64)
            elif self.label_kind == "classes":
                row.label = _label_of(label)
                row.problem = None if row.label else f"{name} has no label"
            yield row


def _label_of(row: Array) -> str | None:
    """A class's number or name, or a row with its largest value at the class's place."""
    if row.dtype.kind == "f" and np.isnan(row).any():
        return None
    if row.size > 1 and row.dtype.kind in "biuf":
        return str(row.argmax())
    if row.size != 1:
        raise InputError("its labels are neither classes' numbers, their names nor one-hot rows")
    label = row.item()
    if isinstance(label, bytes):
        return _decoded(label.decode(errors="replace"))
    return str(int(label) if row.dtype == bool else label) or None


def _decoded(label: str) -> str | None:
    if "\N{REPLACEMENT CHARACTER}" in label:
        raise InputError(f"the label {label[:40]!r} is not UTF-8 text. Save the file as UTF-8.")
    return unicodedata.normalize("NFC", label) or None


class TableRows(Rows):
    """`column` names the labels' column; or several, with commas between, if the labels are values."""

    def __init__(
        self,
        path: Path,
        specs: Sequence[TensorSpec],
        reader: InputReader,
        kind: LabelKind,
        column: str | None,
    ) -> None:
        super().__init__(path, specs, reader, kind)
        self._table = table = Table(path, reader.note, reader)
        chosen = list(map(table.column, reader.columns))
        self._columns = _label_columns(table, column, kind, chosen)
        if self._columns:
            reader.note(f"the labels are in column {', '.join(str(place + 1) for place in self._columns)}")
        others = [place for place in range(table.width) if place not in self._columns]
        self._places = chosen or others
        if not chosen:
            require_only_inputs(table, others, specs[0], is_log=False)
        self._is_whole = table.is_whole(self._places)
        for line, cells in table.rows():
            self._count(self._label(line, cells))
        self.meanings = [self._meaning_of((x for row in self.rows() for x in row.arrays), specs[0])]

    def require_every_step(self) -> None:
        self._table.require_every_step()
        if not self.reader.columns:
            require_only_inputs(self._table, self._places, self.specs[0], is_log=True)

    def rows(self) -> Iterator[Row]:
        table = self._table
        for line, cells in table.rows():
            row = Row(f"{self.path}:{line}", f"{self.path}: line {line}", self._label(line, cells))
            try:
                values = table.numbers(line, table.pick(line, cells, self._places))
                row.arrays = [values if self._is_whole else values.astype(FLOAT64)]
                if self.label_kind == "values":
                    row.target = table.numbers(line, table.pick(line, cells, self._columns)).astype(FLOAT64)
                elif self.label_kind == "classes" and row.label is None:
                    raise InputError(f"line {line} has no label")
            except InputError as error:
                row.problem = f"{self.path}: {error}"
            yield row

    def _label(self, line: int, cells: list[str]) -> str | None:
        label = ""
        if self.label_kind == "classes":
            with suppress(InputError):
                (label,) = self._table.pick(line, cells, self._columns)
        return None if label.lower() == "nan" else _decoded(label)


def _label_columns(table: Table, column: str | None, kind: LabelKind, inputs: Sequence[int]) -> list[int]:
    if column is not None:
        return [table.column(name.strip()) for name in (column.split(",") if kind == "values" else [column])]
    if kind == "none":
        return headed_as_labels(table)
    return label_columns(table, inputs, are_classes=kind == "classes")
