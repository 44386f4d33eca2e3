"""The host's cores: NumPy, portable C, and one for each vector instruction set."""

from dataclasses import replace

from onert_py.base.arrays import CACHE_LINE
from onert_py.cores.host.instruction_sets import INSTRUCTION_SETS
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import LONGEST_CALL, lowerings_in
from onert_py.kernels.target import ANY_CORE, Target


def _split_if_long(step: Step, target: Target) -> Lowered | None:
    if step.work <= LONGEST_CALL:
        return None
    # Few models get here, and the import would slow the start-up of all.
    from onert_py.kernels.long_steps import in_bands

    return in_bands(step, target, LONGEST_CALL / (2 * step.work))


NUMPY = replace(ANY_CORE, name="numpy", is_device=False)
"""Nothing is lowered for it."""
PORTABLE = replace(NUMPY, name="portable", lowerings=(_split_if_long,))
# A vector that straddles two cache lines costs two accesses.
_VECTOR = replace(
    NUMPY, lowerings=(_split_if_long, lowerings_in("onert_py.cores.host")), alignment=CACHE_LINE
)
_CORES = {None: NUMPY, PORTABLE.name: PORTABLE} | {
    name: replace(_VECTOR, name=name) for name in INSTRUCTION_SETS
}


def host_target(isa: str | None) -> Target:
    """`isa` is None for the NumPy backend."""
    return Target(core=_CORES[isa])
