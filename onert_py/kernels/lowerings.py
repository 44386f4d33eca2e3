"""Chooses the calls that run a step: a core's own lowerings first, then the portable ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import FunctionType
from typing import TypeVar, cast

from onert_py.base.arrays import round_up
from onert_py.base.families import read_index
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.graph import Tensor
from onert_py.graph.step import Kernel, Step
from onert_py.kernels.form import Call, Code, Lowered, Operand, Repeat, Scratch, map_code, relocated
from onert_py.kernels.target import MOST_COMPACT, Declined, Lowering, Target

LONGEST_CALL = 1 << 28
"""The work that the slowest C does in some tenths of a second, for which Ctrl-C would have to wait."""

SAVES_FLASH = "the portable kernel takes less flash"

_First = TypeVar("_First")
_Others = TypeVar("_Others")


class KernelLowering:
    """A lowering that declines every step but those of certain NumPy kernels."""

    def __init__(self, function: Lowering, kernels: tuple[Callable[..., object], ...]) -> None:
        self.function, self.kernels = function, kernels

    def __call__(self, step: Step, target: Target) -> Lowered | None:
        return self.function(step, target) if _kernel_of(step) in self.kernels else None


def lowers(
    first: Kernel[_First], /, *others: Kernel[_Others]
) -> Callable[[Callable[[Step[_First | _Others], Target], Lowered | None]], KernelLowering]:
    """Make a function the lowering of the steps with one of these NumPy kernels, or an instance of one.

    It is given no other step, so it may declare its step's params to be those that the kernels take.
    """
    return lambda function: KernelLowering(cast(Lowering, function), (first, *others))


def lowerings_in(package: str) -> Lowering:
    """All the lowerings of a package, as one. Its index lets it import only those that a model needs."""

    @cache
    def candidates(kernel: Callable[..., object]) -> list[Lowering]:
        places = (place.rpartition(".") for place in read_index(package).get(index_key(kernel), ()))
        return [getattr(import_module(f"{package}.{module}"), name) for module, _, name in places]

    def first_that_accepts(step: Step, target: Target) -> Lowered | None:
        for lowering in candidates(_kernel_of(step)):
            if (lowered := lowering(step, target)) is not None:
                return lowered
        return None

    return first_that_accepts


def index_key(kernel: Callable[..., object]) -> str:
    return f"{str(kernel.__module__).removeprefix('onert_py.')}.{kernel.__name__}"


def _kernel_of(step: Step) -> Callable[..., object]:
    return step.kernel if isinstance(step.kernel, FunctionType) else type(step.kernel)


lower_portably = lowerings_in("onert_py.kernels.portable")


def lower(step: Step, target: Target) -> Lowered | None:
    """The calls that run a step, or None if only NumPy can."""
    if step.is_empty:
        return Lowered(())
    # Kernels index with int32_t.
    if any(tensor.is_dynamic or tensor.nbytes > INT32_MAX for tensor in step.operands):
        return None
    # If the target lacks a kernel of each choice, the best one stands, so that an error can name the kernel.
    best = None
    for lowered in _choices(step, target):
        if target.can_run(lowered.calls):
            return lowered
        best = best or lowered
    return best


def _choices(step: Step, target: Target) -> Iterator[Lowered]:
    if target.compactness == MOST_COMPACT:
        if (lowered := lower_portably(step, target)) is None:
            return
        yield _as_fallback(lowered, SAVES_FLASH)
    reason = None
    for lowering in target.core.lowerings:
        try:
            if (lowered := lowering(step, target)) is not None:
                yield _overridden(lowered, target)
        except Declined as declined:
            reason = str(declined)
    if (lowered := lower_portably(step, target)) is not None:
        yield _overridden(_as_fallback(lowered, reason) if reason else lowered, target)


def _as_fallback(lowered: Lowered, reason: str) -> Lowered:
    calls = map_code(lowered.calls, lambda call: replace(call, fallback=reason), lambda flag: flag)
    return replace(lowered, calls=calls)


def _overridden(lowered: Lowered, target: Target) -> Lowered:
    return replace(lowered, calls=with_overrides(lowered.calls, target)) if target.core.overrides else lowered


def with_overrides(code: Code, target: Target) -> Code:
    def overridden(call: Call) -> Call:
        override = target.core.overrides.get(call.kernel)
        if override is None or not target.has(override.kernel):
            return call
        if not override.accepts(call.params):
            return replace(call, fallback=f"the core's kernel needs {override.needs}")
        return replace(call, kernel=override.kernel)

    return map_code(code, overridden, lambda flag: flag)


def one_call(kernel: str, params: object, *operands: Tensor | None, scratch_bytes: int = 0) -> Lowered:
    """A single call. Its scratch, if it has any, is the last operand."""
    scratch = (Scratch(),) if scratch_bytes else ()
    return Lowered((Call(kernel, params, (*operands, *scratch)),), scratch_bytes)


def in_sequence(
    parts: Sequence[Lowered | None], temporaries: Sequence[Tensor], target: Target
) -> Lowered | None:
    """The parts' calls in order, or None if a part has none. Temporaries follow the parts' own scratch."""
    lowered = [part for part in parts if part is not None]
    if len(lowered) < len(parts):
        return None
    end = max(part.scratch_bytes for part in lowered)
    places: dict[Tensor | Scratch, Scratch] = {}
    for tensor in temporaries:
        places[tensor] = Scratch(round_up(end, target.alignment))
        end = places[tensor].offset + tensor.nbytes
    calls = relocated((call for part in lowered for call in part.calls), lambda x: places.get(x, x))
    return Lowered(calls, end) if end <= INT32_MAX else None


def within(lowered: Lowered | None, places: Mapping[Tensor, Operand]) -> Lowered | None:
    """A step's calls, with some of its tensors mapped to parts of others."""
    if lowered is None:
        return None
    calls = relocated(lowered.calls, lambda x: places.get(x, x) if isinstance(x, Tensor) else x)
    return Lowered(calls, lowered.scratch_bytes)


def repeated(times: int, parts: Sequence[Lowered | None]) -> Lowered | None:
    """The parts' calls in a loop, or None if a part has none."""
    lowered = [part for part in parts if part is not None]
    if len(lowered) < len(parts):
        return None
    body = tuple(call for part in lowered for call in part.calls)
    return Lowered((Repeat(times, body),), max(part.scratch_bytes for part in lowered))
