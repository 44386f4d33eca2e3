"""Text from a model, made safe to show."""

import re

_NUMBERS = r"(?:-?\d+(?:\.\d+)?(?:e[-+]\d+)?(?: |$))+"


def printable(text: str) -> str:
    """With control characters spelled out: a terminal would obey them, and XML cannot hold them."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def shortened(text: str, most: int) -> str:
    """Without its middle. Converters join the names of fused operators, and the ends tell them apart."""
    head = (most - 3) // 2
    return text if len(text) <= most else f"{text[:head]}...{text[head + 3 - most :]}"


def short_name(name: str, most: int = 40) -> str:
    """A converter names a tensor by the paths of all the operators fused into it, parted by semicolons."""
    first = name.split(";")[0] or name
    return first if len(first) <= most else shortened("/".join(first.split("/")[-2:]), most)


def inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not re.fullmatch(_NUMBERS, cell)
    return f"'{cell}" if is_formula else cell
