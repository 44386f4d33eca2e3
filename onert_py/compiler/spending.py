"""Spends the RAM and flash that a compiled program leaves free on faster kernels for its layers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from onert_py.base.arrays import round_up
from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.planning import planned
from onert_py.compiler.schedule.loop import RowLoop
from onert_py.compiler.schedule.scheduler import ram_bytes
from onert_py.graph.program import Stage
from onert_py.kernels.form import Call, Code, Every, Lowered, Repeat, Scratch, Section, Statement, all_calls
from onert_py.kernels.layer import LAYER_KERNELS
from onert_py.kernels.lowerings import lower, with_overrides
from onert_py.kernels.portable.movement.copies import CopyRunParams
from onert_py.kernels.staging import arrays_worth_copying, reading_from
from onert_py.kernels.target import Target
from onert_py.memory.placement import ALIGNMENT
from onert_py.memory.planner import bytes_in_use
from onert_py.ops.copies import constant


def with_room_spent(compiled: Compiled) -> Compiled:
    """The arena grows only up to a size in the target's `ram`. Layers that run by rows keep their kernels."""
    target, least = compiled.target, ram_bytes(compiled)
    if target.step_work or not (target.wait_states or target.spare_flash or isinstance(target.ram, int)):
        return compiled
    budget = target.ram if isinstance(target.ram, int) else least
    peak, in_use = compiled.plan.arena_bytes + budget - least, _in_use(compiled)
    # Added weights repay their flash once for each pixel, so the largest images go first.
    layers = [k for k, each in enumerate(compiled.stages) if each.stage.step.kernel in LAYER_KERNELS]
    layers.sort(key=lambda k: -_pixels(compiled.stages[k].stage))
    layers += [k for k, each in enumerate(compiled.stages) if isinstance(each.stage.step.params, RowLoop)]
    room = {
        k: peak - in_use[k] + round_up(compiled.stages[k].scratch_bytes, target.alignment) for k in layers
    }

    @cache
    def faster(position: int, spare_ram: int, may_grow: bool) -> tuple[CompiledStage, int]:
        """With the bytes of constants that it adds."""
        old = compiled.stages[position]
        spare = replace(target, ram=None, spare_ram=spare_ram, spare_flash=target.spare_flash * may_grow)
        spare = spare.for_node(old.stage.node)
        assert old.lowered
        if isinstance(old.stage.step.params, RowLoop):
            new = old.lowered if old.pushed else _loop_with_copies(old.lowered, spare)
        else:
            new = _layer_with_copies(_lowered_again(old.stage, old.lowered, spare), old.stage, spare)
        added = constant_bytes(new.calls) - constant_bytes(old.lowered.calls)
        is_same = _needs(new) == _needs(old.lowered) and not added
        return (old, 0) if is_same or not target.can_run(new.calls) else (replace(old, lowered=new), added)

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


def _lowered_again(stage: Stage, old: Lowered, target: Target) -> Lowered:
    new = lower(stage.step, target)
    if new is None or new.scratch_bytes > target.spare_ram:
        return old
    # Such as weights that were kept at four bits.
    return new if constant_bytes(new.calls) - constant_bytes(old.calls) <= target.spare_flash else old


def _layer_with_copies(lowered: Lowered, stage: Stage, target: Target) -> Lowered:
    """The first call that writes the whole output is the one that reads the weights."""
    for k, call in enumerate(lowered.calls):
        if isinstance(call, Call) and stage.step.outputs[0] in call.operands:
            places, copies, end = _copies([(stage, call)], lowered.scratch_bytes, target)
            calls = (*lowered.calls[:k], *copies, reading_from(call, places), *lowered.calls[k + 1 :])
            return replace(lowered, calls=calls, scratch_bytes=end)
    return lowered


def _loop_with_copies(lowered: Lowered, target: Target) -> Lowered:
    """The first iteration of a loop over rows copies its layers' weights, for all the others."""
    (loop,) = lowered.calls
    assert isinstance(loop, Repeat)
    layers = {k: found for k, each in enumerate(loop.body) if (found := _layer_in(each))}
    calls = [(section.stage, call) for _, section, call in layers.values()]
    places, copies, end = _copies(calls, lowered.scratch_bytes, target)
    if not copies:
        return lowered
    body = list(loop.body)
    for k, (every, section, call) in layers.items():
        body[k] = replace(every, body=(replace(section, body=(reading_from(call, places),)),))
    first = Every(range(1), (replace(next(iter(layers.values()))[1], body=copies),))
    return replace(lowered, calls=(replace(loop, body=(first, *body)),), scratch_bytes=end)


def _layer_in(statement: Statement) -> tuple[Every, Section, Call] | None:
    """If the statement is one call, which computes bands of a layer."""
    match statement:
        case Every(body=(Section(body=(Call() as call,)) as section,)):
            return (statement, section, call) if section.stage.step.kernel in LAYER_KERNELS else None
    return None


def _copies(
    layers: Sequence[tuple[Stage, Call]], end: int, target: Target
) -> tuple[dict[bytes, Scratch], Code, int]:
    """A place after `end` for each array that is worth one, the calls that fill those, and the new end.

    The arrays that are read most often go first, and of those the largest, while `spare_ram` lasts.
    """
    arrays = [
        (_pixels(stage), array)
        for stage, call in layers
        if not target.for_node(stage.node).compactness
        for array in arrays_worth_copying(call, _pixels(stage), target)
    ]
    places, copies = dict[bytes, Scratch](), list[Call]()
    for _, array in sorted(arrays, key=lambda each: (-each[0], -each[1].nbytes)):
        place = Scratch(round_up(end, ALIGNMENT))
        if array.tobytes() not in places and place.offset + array.nbytes <= target.spare_ram:
            places[array.tobytes()], end = place, place.offset + array.nbytes
            copies.append(Call("om_copy_run", CopyRunParams(size=array.nbytes), (constant(array), place)))
    return places, with_overrides(tuple(copies), target), end


def _pixels(stage: Stage) -> int:
    return math.prod(stage.step.outputs[0].shape[:-1])


def _in_use(compiled: Compiled) -> list[int]:
    return bytes_in_use(compiled.program, compiled.plan, compiled.overlap_offsets)[1:]


def _needs(lowered: Lowered) -> object:
    return [call.kernel for call in all_calls(lowered)], lowered.scratch_bytes, lowered.overlap_offset
