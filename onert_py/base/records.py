"""Dataclasses for what a load makes by the thousand.

They are frozen for the type checker alone: a frozen dataclass takes three times as long to fill. Unless
`eq`, one equals only itself.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class")
_LOCK = threading.RLock()


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(*, eq: bool = False, kw_only: bool = False) -> Callable[[type[_Class]], type[_Class]]:
    return dataclass(eq=eq, unsafe_hash=eq, kw_only=kw_only)


class _Pending:
    """Stands for a class's `__dataclass_fields__`, by which `dataclasses` knows its own."""

    def __init__(self, owner: type, make: Callable[[type], type]) -> None:
        self._owner: type | None = owner
        self._make = make
        self.is_finished = False

    def finish(self) -> None:
        with _LOCK:
            if owner := self._owner:
                self._owner = None
                self._make(owner)
                self.is_finished = True

    def __get__(self, instance: object, owner: type) -> Any:
        self.finish()
        return vars(owner)["__dataclass_fields__"]


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def deferred_record(*, eq: bool = False, kw_only: bool = False) -> Callable[[type[_Class]], type[_Class]]:
    """One that is made when first used, which spares start-up half a millisecond. Nothing may inherit it."""

    def defer(cls: type[_Class]) -> type[_Class]:
        pending = _Pending(cls, record(eq=eq, kw_only=kw_only))

        def create(kind: type[_Class], /, *values: Any, **fields: Any) -> _Class:
            if not pending.is_finished:
                pending.finish()
            return object.__new__(kind)

        for name, value in (("__dataclass_fields__", pending), ("__new__", staticmethod(create))):
            setattr(cls, name, value)
        return cls

    return defer
