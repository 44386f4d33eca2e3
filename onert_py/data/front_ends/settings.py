"""A front end's settings, from text such as `step_ms=10,bands=32`."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin

from onert_py.errors import InputError

_LONGEST_WINDOW, _MOST_BANDS, _HIGHEST_RATE = 1 << 14, 512, 1_000_000


@dataclass(frozen=True, kw_only=True)
class Settings(ABC):
    rate: int = 16_000
    window_ms: float = 30
    step_ms: float = 20
    bands: int = 40
    low_hz: float
    high_hz: float

    def __post_init__(self) -> None:
        self.require("rate", 1, _HIGHEST_RATE)
        self.require("window_ms", 2000 / self.rate, 1000 * _LONGEST_WINDOW / self.rate)
        self.require("step_ms", 1000 / self.rate, 60_000)
        self.require("bands", 1, _MOST_BANDS)
        self.require("high_hz", 1, self.rate / 2)
        self.require("low_hz", 0, self.high_hz - 1)

    @abstractmethod
    def model(self) -> bytes:
        """From one frame of samples to one row of features."""

    def samples(self, milliseconds: float) -> int:
        return int(milliseconds * self.rate / 1000 + 1e-6)

    @property
    def window(self) -> int:
        return self.samples(self.window_ms)

    @property
    def fft_length(self) -> int:
        return 1 << (self.window - 1).bit_length()

    def require(self, key: str, lowest: float, highest: float) -> None:
        if not lowest <= (value := getattr(self, key)) <= highest:
            raise InputError(f"the front end's {key} must be from {lowest:g} to {highest:g}, not {value}")


def parse_settings(name: str, kind: type[Settings], text: str, rate: int | None) -> Settings:
    """A key may go without its unit."""
    types = {field.name: field.type for field in fields(kind)}
    given: dict[str, Any] = {}
    for key, _, value in (part.partition("=") for part in text.split(",") if part.strip()):
        short = key.strip().replace("-", "_")
        if not (known := next((x for x in (short, f"{short}_ms", f"{short}_hz") if x in types), None)):
            raise InputError(f"the front end {name} has no setting {key!r}. It has {', '.join(types)}.")
        given[known] = _value(known, value.strip(), types[known])
    if rate and given.setdefault("rate", rate) != rate:
        raise InputError(f"the front end's rate is given twice: as {given['rate']} and as {rate}")
    return kind(**given)


def _value(key: str, text: str, kind: Any) -> Any:
    if get_origin(kind) is Literal:
        if text not in get_args(kind):
            raise InputError(f"the front end's {key} is one of {', '.join(get_args(kind))}, not {text!r}")
        return text
    try:
        if math.isfinite(value := kind(text)):
            return value
    except (ValueError, OverflowError):
        pass
    raise InputError(f"the front end's {key} is a {'whole ' * (kind is int)}number, not {text!r}")
