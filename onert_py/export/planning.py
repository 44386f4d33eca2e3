"""A program compiled and linked for a device, and the sizes that users see of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from onert_py.base.views import result
from onert_py.compiler.link import Image, link
from onert_py.compiler.pipeline import compile
from onert_py.graph.program import Program
from onert_py.kernels.target import ANY_CORE, Target
from onert_py.limits import DEFAULT_LIMITS, Limits


@result
@dataclass(frozen=True, eq=False, kw_only=True)
class ExportPlan:
    """The one arena of an exported model: activations and scratch, then state."""

    arena_bytes: int
    """All the RAM but the stack."""
    state_bytes: int
    state_offsets: Mapping[str, int]
    """By each state's name."""


def device_image(program: Program, target: Target | None = None, limits: Limits = DEFAULT_LIMITS) -> Image:
    """Raises one UnsupportedError that lists the blockers, if there are any."""
    return link(compile(program, target or Target(core=ANY_CORE), limits), limits)
