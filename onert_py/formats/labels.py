"""A list of classes' names, in a file of its own or zipped on the end of a model."""

import re
from collections.abc import Sequence

from onert_py.errors import InputError

LARGEST_LABEL_FILE = 1 << 24
_NUMBERED = re.compile(r"([0-9]{1,5})[\s:,]+(.+)")


def parse_labels(content: bytes) -> list[str]:
    """One name a line, in the order of the outputs. Lines may be numbered, as in `0 cat`.

    Blank lines at the top are kept, for `fitted_labels` to judge.
    """
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError("it is not UTF-8 text. Save the file as UTF-8.")
    lines = [line.strip() for line in text.rstrip().splitlines()]
    if not lines:
        raise InputError("it holds no labels")
    if numbered := _by_number([line for line in lines if line]):
        return numbered
    top = next(place for place, line in enumerate(lines) if line)
    is_double_spaced = not any(lines[top + 1 :: 2])
    return lines[:top] + lines[top :: 2 if is_double_spaced else 1]


def fitted_labels(names: Sequence[str], *counts: int) -> list[str] | None:
    """The names, if there are so many. The count shows whether a blank first line is a class."""
    top = next((place for place, name in enumerate(names) if name), 0)
    return next((list(names[start:]) for start in range(top + 1) if len(names) - start in counts), None)


def _by_number(lines: Sequence[str]) -> list[str] | None:
    """Each name at its line's number, if the lines have such. A class with no line is named by its number."""
    names = {int(match[1]): match[2] for match in map(_NUMBERED.fullmatch, lines) if match}
    # In `20 km/h` and `50 km/h`, the number is part of the name.
    if len(names) < len(lines) or len(set(names.values())) == 1 < len(lines):
        return None
    if min(names) == 1 and max(names) == len(names):
        # Counted from 1, these are the lines' own numbers, so they stay in sight.
        return [f"{number} {names[number]}" for number in sorted(names)]
    if min(names) > 0 and max(names) > 2 * len(names):
        return None
    return [names.get(number, str(number)) for number in range(max(names) + 1)]
