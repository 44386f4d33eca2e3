"""Labelled samples. Each is read only when its turn comes."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array
from onert_py.base.files import FilePath
from onert_py.data.folders import Folders
from onert_py.data.inputs import InputReader
from onert_py.data.numbers import TABLE_SUFFIXES, read_named_arrays, reading
from onert_py.data.numpy_files import StoredArray, npz_members
from onert_py.data.rows import ArrayRows, TableRows
from onert_py.data.samples import DataSet, LabelKind, Sample
from onert_py.data.tables import LABEL_HEADINGS
from onert_py.data.windows import FileWindows, RowWindows
from onert_py.errors import InputError, MissingLabelsError
from onert_py.graph.specs import TensorSpec
from onert_py.limits import Limits

__all__ = ["DataSet", "DataSource", "LabelKind", "Sample", "open_data_set"]

DataSource: TypeAlias = FilePath | ArrayLike | tuple[ArrayLike | Sequence[ArrayLike], ArrayLike]
"""A path; or in memory, `(x, y)` or `x` alone. For several inputs, `x` is a list with an array for each."""


@explains_types
def open_data_set(
    path: DataSource,
    specs: Sequence[TensorSpec],
    reader: InputReader,
    *,
    label_array: FilePath | None = None,
    label_column: str | None = None,
    label_kind: LabelKind = "classes",
    window: int | None = None,
    hop: int | None = None,
    part: Literal["test", "train"] = "test",
) -> DataSet:
    """A folder with a folder per class; a table; a .npz or .json file; or a .npy file with `label_array`.

    If `label_kind` is "values", each sample has a `target`; if it is "none", the data needs no labels.
    With `window`, the data is a log of steps in time, and a sample starts at every `hop` steps.
    `part` chooses from a file that has both, as x_train and x_test or as train_x and test_x.
    """
    is_file = isinstance(path, str | os.PathLike)
    source = Path(path if isinstance(path, str | os.PathLike) else "<x>")
    suffix = source.suffix.lower()
    if label_array and suffix != ".npy":
        raise InputError(f"an array of labels goes with a .npy file of samples, which {source} is not")
    if any(size is not None and size < 1 for size in (window, hop)) or (hop and not window):
        raise InputError("a window and its hop must be at least 1, and a hop needs a window")
    if not is_file:
        held = ArrayRows(source, specs, reader, label_kind, *_in_memory(path, len(specs), label_kind))
        data: DataSet = RowWindows(held, window, hop or window) if window else held
    elif source.is_dir():
        folders = Folders(source, specs, reader, label_kind)
        data = FileWindows(folders, window, hop or window) if window else folders
    else:
        with reading(source):
            source.stat()
            if suffix in TABLE_SUFFIXES and len(specs) == 1:
                rows: TableRows | ArrayRows = TableRows(source, specs, reader, label_kind, label_column)
            else:
                arrays = _samples_and_labels(source, specs, label_array, label_kind, reader.limits, part)
                rows = ArrayRows(source, specs, reader, label_kind, *arrays)
        data = RowWindows(rows, window, hop or window) if window else rows
    if not data.size:
        if not source.is_dir() or not is_file:
            raise InputError(f"{source} holds no samples")
        raise MissingLabelsError(
            f"{source} holds no samples. A folder needs a folder of files for each class."
        )
    return data


def _in_memory(data: object, inputs: int, kind: LabelKind) -> tuple[list[Array], Array | None]:
    x, y = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
    columns = list(x) if inputs > 1 and isinstance(x, list | tuple) else [x]
    if len(columns) != inputs:
        raise InputError(f"the model has {inputs} inputs, so x must be a list of {inputs} arrays")
    arrays = [_array("x", column) for column in columns]
    if y is None and kind != "none":
        raise MissingLabelsError("the samples have no labels. Pass them as a tuple, (x, y).")
    return arrays, None if y is None else _array("y", y)


def _array(name: str, value: object) -> Array:
    try:
        array = np.asarray(value)
        # pandas keeps text, and columns of several types, as objects.
        array = np.array(array.tolist()) if array.dtype == object else array
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if not array.ndim or array.dtype.kind not in ("biufc" if name == "x" else "biufUS"):
        raise InputError(
            f"{name} must be an array with a row for each sample, not this {type(value).__name__}"
        )
    return array


def _samples_and_labels(
    path: Path,
    specs: Sequence[TensorSpec],
    label_array: FilePath | None,
    kind: LabelKind,
    limits: Limits,
    part: str,
) -> tuple[list[StoredArray | Array], StoredArray | Array | None]:
    arrays: dict[str, StoredArray | Array]
    match path.suffix.lower():
        case ".npy" if kind == "none" and len(specs) == 1:
            return [StoredArray(path)], None
        case ".npy" if label_array and len(specs) == 1:
            with reading(Path(label_array)):
                labels = StoredArray(Path(label_array))
            return [StoredArray(path)], labels
        case ".npz":
            arrays = {member: StoredArray(path, member) for member in npz_members(path)}
        case ".json":
            arrays = dict(read_named_arrays(path, limits))
        case _:
            raise (MissingLabelsError if path.suffix.lower() == ".npy" else InputError)(
                "it is not a data set. Pass a folder with a folder per class; a .npz, .json or .csv file "
                "with samples and labels; or a .npy file of samples, and one of labels as --labels."
            )
    for pair in ((f"x_{part}", f"y_{part}"), (f"{part}_x", f"{part}_y")):
        if set(pair) <= arrays.keys():
            arrays = {"x": arrays[pair[0]], "y": arrays[pair[1]]}
    others = [name for name in arrays if name not in [spec.name for spec in specs]]
    label = next((name for name in (*LABEL_HEADINGS, f"arr_{len(specs)}") if name in others), None)
    if label is None and len(arrays) == len(specs) + 1:
        # Of two arrays that are as large, the labels are the later.
        label = min(reversed(others), key=lambda name: math.prod(arrays[name].shape))
    rest = [name for name in arrays if name != label]
    is_in_order = rest == [f"arr_{i}" for i in range(len(specs))] or len(rest) == len(specs) == 1
    names = (
        rest if is_in_order else ["x"] if len(specs) == 1 and "x" in rest else [spec.name for spec in specs]
    )
    if (label is None and kind != "none") or not set(names) <= set(rest):
        raise (InputError if label else MissingLabelsError)(
            f"it has the arrays {list(arrays)}, not {[spec.name for spec in specs]} and 'labels'"
        )
    return [arrays[name] for name in names], None if label is None else arrays[label]
