"""Fits a program to a device: rows for RAM, narrow weights for flash, and speed with what is left."""

from collections.abc import Callable
from dataclasses import replace

from onert_py.compiler.compiled import Compiled
from onert_py.compiler.narrowing import with_narrow_weights
from onert_py.compiler.schedule.scheduler import ram_bytes, require_fit, scheduled
from onert_py.compiler.spending import with_room_spent
from onert_py.kernels.form import Section
from onert_py.kernels.long_steps import require_short_calls
from onert_py.kernels.target import Target


def fitted_to_device(on_whole_tensors: Callable[[Target], Compiled], target: Target) -> Compiled:
    """`on_whole_tensors` lowers and plans the program for a target, with no loops over rows."""
    found = replace(scheduled(on_whole_tensors(replace(target, ram=None))), target=target)
    if target.ram is not None:
        if target.ram == "min" or ram_bytes(found) > target.ram:
            # Under a budget some layers take other kernels, which do not always need less.
            found = min(found, scheduled(on_whole_tensors(target)), key=ram_bytes)
        require_fit(found)
    found = with_narrow_weights(found)
    if target.step_work:
        code = (Section(found.program.subgraph, x.stage, x.lowered.calls) for x in found.stages if x.lowered)
        require_short_calls(code, target.step_work)
    return with_room_spent(found)
