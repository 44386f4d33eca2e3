"""Names the argument to blame when a public function fails on a value of the wrong type."""

import inspect
import numbers
import os
import reprlib
from collections.abc import Callable, Sequence
from functools import wraps
from types import UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from onert_py.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# NumPy's scalars are as good as Python's, and an int is as good as a float.
_WIDER: dict[object, type] = {int: numbers.Integral, float: numbers.Real}
_WORDS: dict[object, str] = {type(None): "None", os.PathLike: "a path", Callable: "a function"}


def explains_types(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """The annotations are read only after a failure, so whatever works keeps working, at no cost."""

    @wraps(function)
    def explained(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except (TypeError, AttributeError, ValueError, LookupError) as error:
            signature = inspect.signature(function)
            try:
                given = signature.bind(*args, **kwargs).arguments
            except TypeError as misuse:
                raise _CallError(f"{function.__qualname__}: {misuse}") from None
            for name, value in given.items():
                parameter = signature.parameters[name]
                is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
                if not is_variadic and not _suits(value, parameter.annotation):
                    wanted = " or ".join(dict.fromkeys(_kinds(parameter.annotation)))
                    raise InputError(f"`{name}` must be {wanted}, not {reprlib.repr(value)}") from error
            raise

    return explained


class _CallError(InputError, TypeError):
    """An argument is missing or unknown, for which every Python function raises a TypeError."""


def _suits(value: object, annotation: Any) -> bool:
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        return any(_suits(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, str) and value in parts
    if isinstance(annotation, str):
        names = {kind.__name__ for kind in type(value).__mro__} | {"None" if value is None else ""}
        return not names.isdisjoint(_kinds(annotation))
    if origin in (Any, inspect.Parameter.empty) or not isinstance(origin, type):
        return True
    if getattr(origin, "_is_protocol", False):
        return all(hasattr(value, name) for name, member in vars(origin).items() if callable(member))
    if origin in (Sequence, list) and parts and isinstance(value, Sequence):
        return all(_suits(item, parts[0]) for item in value)
    return isinstance(value, _WIDER.get(origin, origin))


def _kinds(annotation: Any) -> list[str]:
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if isinstance(annotation, str):
        return annotation.split(" | ")
    if origin in (Union, UnionType):
        return [kind for part in parts for kind in _kinds(part)]
    if origin is Literal:
        return list(map(repr, parts))
    if origin in (Sequence, list) and parts:
        return [f"a list of {' or '.join(_kinds(parts[0]))}"]
    return [_WORDS.get(origin) or str(getattr(origin, "__name__", origin))]
