"""Sizes and frequencies, as numbers or as people write them."""

import math
import re
from numbers import Real
from typing import Literal, TypeAlias

from onert_py.errors import InputError

Size: TypeAlias = int | str
"""Bytes: 24576, or "24K"."""

_BYTES = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_HERTZ = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}


def byte_count(size: Size) -> int:
    given: object = size
    if isinstance(given, str) and (
        match := re.fullmatch(r"(\d+)(?:\.(\d+))? ?(?:([KMG])I?)?B?", given.upper())
    ):
        whole, decimals, unit = match.groups("")
        return int(whole + decimals) * _BYTES[unit] // int(10 ** len(decimals))
    if isinstance(given, Real) and not isinstance(given, bool) and 0 <= float(given) < math.inf:
        return int(size)
    raise InputError(f"{size!r} is not a size such as 50000, 64K or 1.5M")


def ram_limit(size: Size) -> int | Literal["min"]:
    if isinstance(size, str) and size.lower() == "min":
        return "min"
    try:
        return byte_count(size)
    except InputError:
        raise InputError(
            f'ram must be a number of bytes, a size such as 64K, or "min", not {size!r}'
        ) from None


def hertz(frequency: float | str) -> float:
    if not isinstance(frequency, str):
        return frequency
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) *([kmg]?)hz", frequency.lower())):
        raise InputError(f"{frequency!r} is not a frequency with its unit, such as 64MHz")
    return float(match[1]) * _HERTZ[match[2]]
