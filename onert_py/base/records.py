"""Dataclasses for what a load makes by the thousand.

They are frozen for the type checker alone: a frozen dataclass takes three times as long to fill. Unless
`eq`, one equals only itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(*, eq: bool = False, kw_only: bool = False) -> Callable[[type[_Class]], type[_Class]]:
    return dataclass(eq=eq, unsafe_hash=eq, kw_only=kw_only)
