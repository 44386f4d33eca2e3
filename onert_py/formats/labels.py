"""A list of classes' names, in a file of its own or zipped on the end of a model."""

import re

from onert_py.errors import InputError

LARGEST_LABEL_FILE = 1 << 24
_NUMBERED = re.compile(r"([0-9]+)[\s:,]+(.+)")


def parse_labels(content: bytes) -> list[str]:
    """One name a line, in the order of the outputs. Lines may be numbered from 0, as in `0 cat`."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError("it is not UTF-8 text. Save the file as UTF-8.")
    names = [line.strip() for line in text.strip().splitlines()]
    if not names:
        raise InputError("it holds no labels")
    # Blank lines are dropped only where that cannot shift a name to another class.
    if len(names) > 1 and not any(names[1::2]):
        names = names[::2]
    numbered = [_NUMBERED.fullmatch(name) for name in names]
    bare = [match[2] for index, match in enumerate(numbered) if match and match[1] == str(index)]
    return bare if len(bare) == len(names) else names
