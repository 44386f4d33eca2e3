"""Fits a program to a device: rows for RAM, narrow weights for flash, and speed with what is left."""

from collections.abc import Callable
from dataclasses import replace

from onert_py.compiler.compiled import Compiled
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.narrowing import with_narrow_weights
from onert_py.compiler.schedule.scheduler import ram_bytes, require_fit, scheduled
from onert_py.compiler.spending import with_room_spent
from onert_py.kernels.form import Call, Section, all_calls
from onert_py.kernels.long_steps import require_short_calls
from onert_py.kernels.target import Target

# Roughly, the bytes of one more kernel, and of the code that any model has.
_KERNEL_BYTES, _USUAL_CODE_BYTES = 850, 8000
_SHARE_FOR_KERNELS = 0.03


def fitted_to_device(on_whole_tensors: Callable[[Target], Compiled], target: Target) -> Compiled:
    """`on_whole_tensors` lowers and plans the program for a target, with no loops over rows."""
    whole = on_whole_tensors(replace(target, ram=None))
    if target.ram is None and not target.spare_flash:
        whole = _with_little_code(whole, on_whole_tensors)
        target = whole.target
    found = replace(scheduled(whole), target=target)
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


def _with_little_code(fastest: Compiled, on_whole_tensors: Callable[[Target], Compiled]) -> Compiled:
    """Depthwise layers take a kernel for each shape of filter only if those add little to the flash."""

    def flash(compiled: Compiled) -> int:
        calls = _calls(compiled)
        return constant_bytes(calls) + _KERNEL_BYTES * len({call.kernel for call in calls})

    if not (by_shape := {call.kernel for call in _calls(fastest) if not call.rereads_weights}):
        return fastest
    allowed = _SHARE_FOR_KERNELS * (constant_bytes(_calls(fastest)) + _USUAL_CODE_BYTES)
    if _KERNEL_BYTES * len(by_shape) <= allowed:
        return fastest
    smaller = on_whole_tensors(replace(fastest.target, saves_code=True))
    return fastest if flash(fastest) - flash(smaller) <= allowed else smaller


def _calls(compiled: Compiled) -> tuple[Call, ...]:
    return tuple(call for each in compiled.stages if each.lowered for call in all_calls(each.lowered))
