"""Spends the RAM and flash that a compiled program leaves free on faster kernels for its layers."""

import math
from dataclasses import replace
from functools import cache

from onert_py.base.arrays import round_up
from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.planning import planned
from onert_py.compiler.schedule.scheduler import ram_bytes
from onert_py.graph import Tensor
from onert_py.kernels.form import Call, Lowered, Scratch, all_calls
from onert_py.kernels.layer import LAYER_KERNELS
from onert_py.kernels.lowerings import lower
from onert_py.kernels.portable.movement.copies import CopyRunParams
from onert_py.kernels.staging import copied_to_ram
from onert_py.memory.planner import bytes_in_use


def with_room_spent(compiled: Compiled) -> Compiled:
    """The arena grows only up to a size in the target's `ram`. Layers that run by rows stay as they are."""
    target, least = compiled.target, ram_bytes(compiled)
    if target.step_work or not (target.wait_states or target.spare_flash):
        return compiled
    budget = target.ram if isinstance(target.ram, int) else least
    peak, in_use = compiled.plan.arena_bytes + budget - least, _in_use(compiled)
    # Added weights repay their flash once for each pixel, so the largest images go first.
    layers = [k for k, each in enumerate(compiled.stages) if each.stage.step.kernel in LAYER_KERNELS]
    pixels = {k: math.prod(compiled.stages[k].stage.step.outputs[0].shape[:-1]) for k in layers}
    layers.sort(key=lambda k: -pixels[k])
    room = {
        k: peak - in_use[k] + round_up(compiled.stages[k].scratch_bytes, target.alignment) for k in layers
    }

    @cache
    def faster(position: int, spare_ram: int, may_grow: bool) -> tuple[CompiledStage, int]:
        """With the bytes of constants that it adds."""
        old = compiled.stages[position]
        spare = replace(target, ram=None, spare_ram=spare_ram, spare_flash=target.spare_flash * may_grow)
        spare = spare.for_node(old.stage.node)
        new = lower(old.stage.step, spare)
        assert old.lowered
        if not new or new.scratch_bytes > spare_ram:
            return old, 0
        if not spare.compactness:
            new = copied_to_ram(new, pixels[position], spare, _copy)
        if _kernels(new) == _kernels(old.lowered) or not target.can_run(new.calls):
            return old, 0
        return replace(old, lowered=new), constant_bytes(new.calls) - constant_bytes(old.lowered.calls)

    while True:
        stages, flash = list(compiled.stages), target.spare_flash
        for k in layers:
            choices = (faster(k, room[k], may_grow) for may_grow in (True, False))
            stages[k], added = next((each for each in choices if each[1] <= flash), (stages[k], 0))
            flash -= added
        if not (changed := [k for k in layers if stages[k] is not compiled.stages[k]]):
            return compiled
        found = replace(planned(compiled.program, stages, target), trade_offs=compiled.trade_offs)
        if ram_bytes(found) <= budget:
            return found
        # A new kernel may overlap its input less, or the planner may not find the tightest placement.
        in_use = _in_use(found)
        changed.sort(key=lambda k: -in_use[k])
        for k in [k for k in changed if in_use[k] > peak] or changed[: 1 + len(changed) // 4]:
            room[k] = stages[k].scratch_bytes - 1


def _copy(source: Tensor, place: Scratch) -> Call:
    return Call("om_copy_run", CopyRunParams(size=source.nbytes), (source, place))


def _in_use(compiled: Compiled) -> list[int]:
    return bytes_in_use(compiled.program, compiled.plan, compiled.overlap_offsets)[1:]


def _kernels(lowered: Lowered) -> list[str]:
    return [call.kernel for call in all_calls(lowered)]
