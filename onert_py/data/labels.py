"""The names of a classifier's outputs."""

from collections.abc import Callable
from pathlib import Path

from onert_py.base.files import FilePath
from onert_py.data.numbers import reading
from onert_py.errors import InputError
from onert_py.formats.labels import LARGEST_LABEL_FILE, fitted_labels, parse_labels
from onert_py.graph.specs import TensorSpec


def read_labels(path: FilePath) -> list[str]:
    """One name a line, in the order of the outputs."""
    with reading(file := Path(path)):
        if (size := file.stat().st_size) > LARGEST_LABEL_FILE:
            raise InputError(f"its {size:,} bytes are too many for a list of labels")
        return parse_labels(file.read_bytes())


def own_labels(spec: TensorSpec, note: Callable[[str], None]) -> list[str] | None:
    """The names that the model gives to an output's classes."""
    labels = spec.about.labels
    if spec.about.problem:
        note(f"warning: {spec.about.problem}, so it is not used")
    elif labels:
        note("the classes are named by the labels in the model; --labels overrides")
        return list(labels)
    return None


def require_label_count(labels: list[str], classes: int) -> list[str]:
    """The labels, less any blank lines at their top that stand for no class."""
    if (fitted := fitted_labels(labels, classes)) is None:
        raise InputError(f"there are {len(labels)} labels, but the model tells {classes} classes apart")
    return fitted
