"""What every kind of data set shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from onert_py.base.arrays import Array
from onert_py.data.inputs import InputReader
from onert_py.data.meanings import Meaning
from onert_py.errors import InputError
from onert_py.graph.specs import TensorSpec

LabelKind: TypeAlias = Literal["classes", "values", "none"]

_MOST_LABELS = 100_000


class Span(NamedTuple):
    """The steps of a log that a window covers."""

    log: str
    start: int
    steps: int


@dataclass(frozen=True)
class Sample:
    name: str
    label: str | None
    """None if the labels are not classes, or if the sample is unreadable."""
    read: Callable[[], list[Array]]
    """Gives the model's inputs, or raises an InputError that names the sample. It can be pickled."""
    target: Array | None = None
    """If the labels are values: a flat array of doubles. None if the sample is unreadable."""
    span: Span | None = None


class DataSet(ABC):
    has_rows_of_values = False
    """Whether labels that were taken as one-hot rows are not even shares."""
    meanings: Sequence[Meaning | None] = ()
    """What each input's numbers mean, where the whole data set has been looked at to settle that."""

    def __init__(self, path: Path, specs: Sequence[TensorSpec], reader: InputReader, kind: LabelKind) -> None:
        self.path, self.specs, self.reader, self.label_kind = path, specs, reader, kind
        self.size = 0
        self.labels: set[str] = set()

    @abstractmethod
    def __iter__(self) -> Iterator[Sample]: ...

    def files(self) -> Iterator[Path]:
        yield self.path

    def _count(self, label: str | None) -> None:
        self.size += 1
        if label is not None:
            self.labels.add(label)
        if len(self.labels) > _MOST_LABELS:
            raise InputError(
                f"it has over {_MOST_LABELS:,} different labels, so they are not classes. "
                "If they are values, pass --task regression."
            )


@dataclass(frozen=True)
class InMemory:
    """Reads a sample whose numbers have left their file."""

    where: str
    converters: Sequence[Callable[[Array, TensorSpec], Array]]
    specs: Sequence[TensorSpec]
    arrays: Sequence[Array]

    def __call__(self) -> list[Array]:
        try:
            inputs = zip(self.converters, self.arrays, self.specs, strict=True)
            return finite([convert(array, spec) for convert, array, spec in inputs])
        except InputError as error:
            raise type(error)(f"{self.where}: {error}") from None


@dataclass(frozen=True)
class Refused:
    """Reads a sample that is already known to be unreadable."""

    reason: str

    def __call__(self) -> list[Array]:
        raise InputError(self.reason)


def finite(arrays: list[Array]) -> list[Array]:
    if any(array.dtype.kind in "fc" and not np.isfinite(array).all() for array in arrays):
        raise InputError("it holds NaN or infinity")
    return arrays
