"""The table of lowerings."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, Literal, TypeAlias

from onert_py.base.families import import_homes
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.cores.common.overrides import with_stand_ins
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered, Scratch
from onert_py.kernels.target import MOST_COMPACT, Target

__all__ = ["LOWERINGS", "Call", "Lowered", "Scratch", "home_key", "lower", "lowers", "one_call"]

Lowering: TypeAlias = Callable[[Step, Target], Lowered | None]

Family: TypeAlias = Literal["portable", "vector", "chips"]

LONGEST_CALL = 1 << 28
"""The work that the slowest C does in some tenths of a second, for which Ctrl-C would have to wait."""

_PORTABLE: Family = "portable"
LOWERINGS: dict[tuple[Family, Callable[..., Any]], list[Lowering]] = {}


def lowers(*kernels: Callable[..., Any], family: Family = "portable") -> Callable[[Lowering], Lowering]:
    """Register a lowering for the steps that have one of these NumPy kernels, or an instance of one.

    Those of `vector` serve the host's instruction sets, and those of `chips` a named core. Each comes
    before the portable ones, and declines what its target lacks.
    """

    def register(lowering: Lowering) -> Lowering:
        for kernel in kernels:
            LOWERINGS.setdefault((family, kernel), []).append(lowering)
        return lowering

    return register


def lower(step: Step, target: Target) -> Lowered | None:
    """The calls that run a step, or None if only NumPy can."""
    if step.is_empty:
        return Lowered(())
    # Kernels index with int32_t.
    if any(tensor.is_dynamic or tensor.nbytes > INT32_MAX for tensor in step.operands):
        return None
    if not target.is_device and step.work > LONGEST_CALL:
        from onert_py.compiler.schedule.long_steps import in_bands

        if banded := in_bands(step, target):
            return banded
    kernel = step.kernel if isinstance(step.kernel, FunctionType) else type(step.kernel)
    is_plain = target.isa == "portable" or target.compactness == MOST_COMPACT
    own: tuple[Family, ...] = () if is_plain else ("chips" if target.is_device else "vector",)
    for family in (*own, _PORTABLE):
        import_homes("onert_py.kernels", home_key(family, kernel))
        for lowering in LOWERINGS.get((family, kernel), ()):
            if (lowered := lowering(step, target)) is not None:
                return lowered if is_plain else with_stand_ins(lowered, target.isa)
    return None


def home_key(family: str, kernel: Callable[..., Any]) -> str:
    return f"{family} {str(kernel.__module__).removeprefix('onert_py.')}.{kernel.__name__}"


def one_call(kernel: str, params: Any, *operands: Tensor | None, scratch_bytes: int = 0) -> Lowered:
    """A single call. Its scratch, if it has any, is the last operand."""
    scratch = (Scratch(),) if scratch_bytes else ()
    return Lowered((Call(kernel, params, (*operands, *scratch)),), scratch_bytes)
