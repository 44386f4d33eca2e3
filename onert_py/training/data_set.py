"""A data set in memory as inputs and targets, with the loss that suits its labels and the model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.data.classes import are_values, class_numbers
from onert_py.data.datasets import DataSet, LabelKind, Sample
from onert_py.data.samples import Span
from onert_py.data.tables import is_number
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.graph import real_values
from onert_py.limits import Limits
from onert_py.training.provenance import digest
from onert_py.training.session import Row

TASKS = ("classification", "regression", "autoencoder")
_KINDS: dict[str | None, LabelKind] = {
    "classification": "classes",
    "regression": "values",
    "autoencoder": "none",
}

Opener: TypeAlias = Callable[[LabelKind], DataSet]


@dataclass(frozen=True)
class TrainingSet:
    inputs: Sequence[Row]
    targets: Array
    """A class's number for each sample, or a row of values."""
    spans: Sequence[Span] = ()
    """Where each sample lies in its log, if they are windows."""
    class_names: Sequence[str] = ()
    """In order, if the classes have names."""

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def has_classes(self) -> bool:
        return self.targets.ndim == 1

    def taken(self, places: Array) -> "TrainingSet":
        inputs = [self.inputs[place] for place in places]
        spans = [self.spans[place] for place in places] if self.spans else ()
        return replace(self, inputs=inputs, targets=self.targets[places], spans=spans)

    def digest(self) -> str:
        return digest([*(x for row in self.inputs for x in row), self.targets])


def labelled_data(open_data: Opener, task: str | None, outputs: int, loss: str) -> DataSet:
    """`loss` is the one asked for, or else the one that the model's last operator suggests."""
    if task is not None or loss == "sparse_cross_entropy":
        return open_data(_KINDS.get(task, "classes"))
    with suppress(InputError):
        rows = open_data("values")
        first = next((sample.target for sample in rows if sample.target is not None), None)
        if first is not None and (first.size > 1 or (outputs == 1 and loss in ("mse", "mae"))):
            return rows
    data = open_data("classes")
    if are_values(data.labels) or (
        outputs == 1 and loss in ("mse", "mae") and all(map(is_number, data.labels))
    ):
        return open_data("values")
    return data


def read_training_set(
    sets: Sequence[DataSet],
    outputs: int,
    names: list[str] | None,
    limits: Limits,
    advance: Callable[[], None],
    skips_unreadable: bool,
) -> list[TrainingSet]:
    """`advance` is called for each sample."""
    numbers = {}
    if sets[0].label_kind == "classes":
        labels = set[str]().union(*(data.labels for data in sets))
        numbers = class_numbers(labels, names, max(outputs, 2))
        if not names and not all(map(is_number, labels)):
            names = sorted(numbers, key=numbers.__getitem__)
    data_set = (_read(data, outputs, numbers, limits, advance, skips_unreadable) for data in sets)
    return [replace(each, class_names=names or ()) for each in data_set]


def _read(
    data: DataSet,
    outputs: int,
    numbers: dict[str, int],
    limits: Limits,
    advance: Callable[[], None],
    skips_unreadable: bool,
) -> TrainingSet:
    spans: list[Span] = []
    inputs: list[Row] = []
    targets, reasons, held = [], [], 0
    for sample in data:
        advance()
        try:
            row = tuple(sample.read())
            if any(x.shape != spec.shape for x, spec in zip(row, data.specs, strict=True)):
                raise InputError(f"{sample.name}: training takes only the model's own input shape")
        except AmbiguousInputError:
            raise
        except InputError as error:
            reasons.append(str(error))
            continue
        inputs.append(row)
        spans += [sample.span] if sample.span else []
        targets.append(numbers[sample.label or ""] if numbers else _values(data, sample, row, outputs))
        held += sum(x.nbytes for x in row)
        limits.check("unpacked_bytes", held, "the size of the samples in memory, in bytes,")
    if not inputs:
        raise InputError(f"none of the {len(reasons):,} samples in {data.path} can be used. {reasons[0]}")
    if reasons and not skips_unreadable:
        raise InputError(
            f"{len(reasons):,} of the {data.size:,} samples in {data.path} cannot be read. "
            f"Repair them, or pass --skip-unreadable to train without them. The first: {reasons[0]}"
        )
    if reasons:
        data.reader.note(f"{len(reasons):,} unreadable samples are left out. The first: {reasons[0]}")
    return TrainingSet(inputs, np.array(targets), spans)


def _values(data: DataSet, sample: Sample, inputs: Row, outputs: int) -> Array:
    target = real_values(inputs[0], data.specs[0].quantization) if sample.target is None else sample.target
    if target.size != outputs:
        what = "input" if sample.target is None else "label"
        raise InputError(
            f"the {what} of {sample.name} has {target.size:,} values, but the model gives {outputs:,}"
        )
    with np.errstate(over="ignore"):
        return target.ravel().astype(FLOAT32)


def suitable_loss(data_set: TrainingSet, outputs: int, natural: str, task: str | None) -> str:
    """`natural` is the loss that the model's last operator suggests."""
    targets = data_set.targets
    if data_set.has_classes:
        return natural if outputs == 1 or natural == "binary_cross_entropy" else "sparse_cross_entropy"
    if task is not None or not 0 <= targets.min() <= targets.max() <= 1:
        return "mse"
    are_shares = outputs > 1 and np.allclose(targets.sum(axis=1), 1, atol=0.01)
    if natural == "mse":
        return "cross_entropy" if are_shares and np.isin(targets, (0, 1)).all() else "mse"
    return natural if are_shares or natural == "binary_cross_entropy" else "mse"
