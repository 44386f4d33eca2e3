"""Dataclasses that are quick to define, for start-up, and quick to fill, as a load makes thousands.

They are frozen for the type checker alone: a frozen dataclass takes three times as long to fill. Unless
`eq`, one equals only itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from reprlib import recursive_repr
from typing import TYPE_CHECKING, TypeVar, cast, dataclass_transform

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Class = TypeVar("_Class")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(*, eq: bool = False, kw_only: bool = False) -> Callable[[type[_Class]], type[_Class]]:
    def define(cls: type[_Class]) -> type[_Class]:
        # `dataclass` would spend most of its time compiling these methods and writing a docstring.
        for name, default in (("__repr__", _repr), ("__doc__", cls.__name__)):
            setattr(cls, name, vars(cls).get(name) or default)
        dataclass(repr=False, eq=False, kw_only=kw_only)(cls)
        if eq:
            _compare_by_value(cast("type[DataclassInstance]", cls))
        return cls

    return define


def _compare_by_value(cls: "type[DataclassInstance]") -> None:
    names = [each.name for each in fields(cls) if each.compare]

    def values(self: object) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in names])

    def equals(self: object, other: object) -> bool:
        return values(self) == values(other) if type(other) is type(self) else NotImplemented

    for name, method in (("__eq__", equals), ("__hash__", lambda self: hash(values(self)))):
        setattr(cls, name, vars(cls).get(name) or method)


@recursive_repr()
def _repr(self: "DataclassInstance") -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
