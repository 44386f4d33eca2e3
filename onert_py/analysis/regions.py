"""An arena over time: which addresses are in use at each step."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from onert_py.base.text import short_name

Kind: TypeAlias = Literal["activation", "ring", "scratch", "state"]


@dataclass(frozen=True, kw_only=True)
class Region:
    """A range of addresses, in use from `first_step` to `last_step`, both included."""

    kind: Kind
    offset: int
    bytes: int
    first_step: int
    last_step: int
    tensors: tuple[str, ...]
    """Each tensor that lives here, as its name, type and shape."""

    def short_tensors(self) -> list[str]:
        """`tensors`, with their names shortened."""
        return [
            re.sub(r"(?s)^(\d+ rows of |)(.*)(?=: )", lambda m: m[1] + short_name(m[2]), x)
            for x in self.tensors
        ]


@dataclass(frozen=True, kw_only=True)
class Moment:
    subgraph: int
    operator: int | None
    op: str
    live_bytes: int

    def __str__(self) -> str:
        prefix = f"subgraph {self.subgraph}, " if self.subgraph else ""
        return prefix + (self.op if self.operator is None else f"operator {self.operator} ({self.op})")


@dataclass(frozen=True, kw_only=True)
class ArenaUse:
    """The part of a memory map that charts draw."""

    target: str
    arena_bytes: int
    """Activations and scratch, which share addresses over time."""
    lower_bound_bytes: int
    """No placement of these regions is smaller."""
    peak_step: int
    steps: tuple[Moment, ...]
    regions: tuple[Region, ...]
