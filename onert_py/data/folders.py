"""A data set that is a folder of files for each class."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from onert_py.base.arrays import Array
from onert_py.data.inputs import InputReader
from onert_py.data.numbers import reading
from onert_py.data.samples import DataSet, LabelKind, Sample, finite
from onert_py.errors import InputError, LimitError
from onert_py.graph.specs import TensorSpec

_LITTER = ("thumbs.db", "desktop.ini", "__macosx")


class Folders(DataSet):
    """Where labels are values, each folder is named by its own. Where there are none, any file counts."""

    def __init__(self, path: Path, specs: Sequence[TensorSpec], reader: InputReader, kind: LabelKind) -> None:
        super().__init__(path, specs, reader, kind)
        entries = list(self._entries(path))
        self._folders = [path] if kind == "none" else [entry for entry in entries if entry.is_dir()]
        if kind != "none" and 0 < len(self._folders) < len(entries):
            reader.note(f"files that are in no class's folder are left out of {path}")
        if kind == "classes":
            self.labels = {folder.name for folder in self._folders}
        self._targets = {folder: _value_of(folder) for folder in self._folders if kind == "values"}
        self.size = sum(1 for _ in self.files())

    def __iter__(self) -> Iterator[Sample]:
        for folder in self._folders:
            label = folder.name if self.label_kind == "classes" else None
            for file in self._below(folder):
                yield Sample(
                    str(file), label, partial(_read, self.reader, file, self.specs), self._targets.get(folder)
                )

    def files(self) -> Iterator[Path]:
        return (file for folder in self._folders for file in self._below(folder))

    def _below(self, folder: Path) -> Iterator[Path]:
        for entry in self._entries(folder):
            # A link to a folder could lead in a circle; as a sample, it is reported as unreadable.
            if entry.is_dir() and not entry.is_symlink():
                yield from self._below(entry)
            else:
                yield entry

    def _entries(self, folder: Path) -> Iterator[Path]:
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            raise InputError(f"cannot read {folder}: {error.strerror}") from error
        for name in names:
            if name.startswith(".") or name.lower() in _LITTER:
                self.reader.note("hidden files, and those that file managers leave, are not samples")
            else:
                yield folder / name


def _read(reader: InputReader, file: Path, specs: Sequence[TensorSpec]) -> list[Array]:
    try:
        inputs = reader.read_all(file, specs)
    except LimitError as error:
        raise InputError(str(error)) from None
    with reading(file):
        return finite(inputs)


def _value_of(folder: Path) -> Array:
    try:
        return finite([np.array([float(folder.name)])])[0]
    except (ValueError, InputError):
        raise InputError(
            f"the labels should be values, but the folder {folder} is not named by one"
        ) from None
