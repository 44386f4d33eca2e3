"""From a data set's labels to a model's classes."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence, Set

from onert_py.data.labels import own_labels, require_label_count
from onert_py.data.tables import is_number
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.graph.specs import TensorSpec

_VALUES = "If the labels are values, pass --task regression."
_POSITIVE = ("1", "true", "pos", "positive", "positives")
_NEGATIVE = ("0", "false", "neg", "negative", "negatives", "normal", "background", "noise")


def named_classes(
    labels: Set[str], names: list[str] | None, spec: TensorSpec, note: Callable[[str], None]
) -> tuple[dict[str, int], list[str]]:
    """The class of each of a data set's labels, and the name of each class. One score stands for two."""
    classes = max(math.prod(spec.shape), 2)
    if not names and len(own := own_labels(spec, note) or []) == classes:
        try:
            return class_numbers(labels, own, classes), own
        except InputError as error:
            if all(map(is_number, labels)):
                raise
            raise InputError(
                f"the data's labels are not those in the model, which start {own[:5]}. "
                "Name the classes in order with --labels."
            ) from error
    names = names and require_label_count(names, classes)
    numbers = class_numbers(labels, names, classes)
    if not names and not all(label[0].isdecimal() for label in numbers):
        note("the classes are taken to be in the sorted order of their names; --labels overrides")
    named = {number: label for label, number in sorted(numbers.items())}
    return numbers, names or [named.get(number, str(number)) for number in range(classes)]


def check_sorted_order(pairs: Mapping[tuple[int, int], int], names: Sequence[str]) -> None:
    """Where only sorting gave the classes their order, the results must bear it out.

    `pairs` counts the samples by their true and their predicted class.
    """
    for (a, b), count in pairs.items():
        if count + pairs.get((b, a), 0) > pairs.get((a, a), 0) + pairs.get((b, b), 0):
            raise AmbiguousInputError(
                "the model does not name its classes, and they do not seem to be in sorted order: it would "
                f"score better with {names[a]!r} and {names[b]!r} swapped. Name them in order with --labels."
            )


def are_values(labels: Set[str]) -> bool:
    """Whether all are numbers, and some have fractions."""
    numbers = [float(label.replace(",", ".")) for label in labels if is_number(label)]
    return len(numbers) == len(labels) and not all(number.is_integer() for number in numbers)


def positive_labels(
    labels: Set[str], chosen: str | None, usual: Sequence[str], what: str, note: Callable[[str], None]
) -> set[str]:
    """Those of a data set's labels that stand for `what`: the one `chosen`, else 1 or a usual name."""
    wanted = {_bare(name) for name in ([chosen] if chosen else [*_POSITIVE, *usual])}
    found = {label for label in labels if _bare(label) in wanted}
    if not found and (chosen or any(_bare(label) not in _NEGATIVE for label in labels)):
        raise InputError(f"say with --positive which label stands for {what}: one of {sorted(labels)[:20]}")
    if found:
        note(f"the label {min(found)} stands for {what}, and no other does; --positive overrides")
    return found


def _bare(label: str) -> str:
    return re.sub(r"[.,]0*$|(?<=.)[\s_-]", "", folded(label))


def class_numbers(labels: Set[str], names: list[str] | None, classes: int) -> dict[str, int]:
    """The class of each of a data set's labels: by `names`, else as a number, else in sorted order."""
    if names:
        names = require_label_count(names, classes)
        by_name = {folded(name): number for number, name in enumerate(names)}
        by_name |= {name: number for number, name in enumerate(names)}
        found = {label: by_name.get(label, by_name.get(folded(label), -1)) for label in labels}
        if -1 not in found.values():
            return found
    numbers = {
        label: int(match[1]) for label in labels if (match := re.fullmatch(r"(\d{1,9})([.,]0*)?", label))
    }
    if len(numbers) == len(labels):
        if (highest := max(numbers.values(), default=0)) >= classes:
            raise InputError(
                f"there is a label {highest}, but the model's classes are 0 to {classes - 1}. {_VALUES}"
            )
        return numbers
    if names:
        unknown = min(label for label, number in found.items() if number < 0)
        raise InputError(f"the label {unknown!r} is not among the names in --labels")
    if numbers or len(labels) != classes:
        raise InputError(
            f"the data has {len(labels)} labels, such as {min(labels - numbers.keys())!r}, and the model "
            f"{classes} classes. Name the classes in order with --labels. {_VALUES}"
        )
    return {label: number for number, label in enumerate(sorted(labels))}


def folded(name: str) -> str:
    """macOS stores a folder's accents as separate marks, and editors do not."""
    return unicodedata.normalize("NFC", name).casefold()
