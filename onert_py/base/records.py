"""Dataclasses that are quick to define, for start-up, and quick to fill, as a load makes thousands.

They are frozen for the type checker alone: a frozen dataclass takes three times as long to fill. Unless
`eq`, one equals only itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from reprlib import recursive_repr
from typing import TYPE_CHECKING, TypeVar, dataclass_transform

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Class = TypeVar("_Class")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(*, eq: bool = False, kw_only: bool = False) -> Callable[[type[_Class]], type[_Class]]:
    def define(cls: type[_Class]) -> type[_Class]:
        # `dataclass` would compile a `__repr__` and write a docstring for each class, which is half its time.
        for name, default in (("__repr__", _repr), ("__doc__", cls.__name__)):
            setattr(cls, name, vars(cls).get(name) or default)
        return dataclass(repr=False, eq=eq, unsafe_hash=eq, kw_only=kw_only)(cls)

    return define


@recursive_repr()
def _repr(self: "DataclassInstance") -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
