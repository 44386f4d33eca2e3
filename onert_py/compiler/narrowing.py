"""Keeps a compiled program's four-bit weights packed in flash, wherever its arena has room to unpack them."""

from collections.abc import Iterator
from dataclasses import replace

from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.planning import planned
from onert_py.compiler.schedule.scheduler import ram_bytes
from onert_py.graph.step import Step
from onert_py.kernels.layer import LAYER_KERNELS, weight_bits
from onert_py.kernels.long_steps import lower_bounded
from onert_py.kernels.target import Target
from onert_py.memory.planner import bytes_in_use

# The arena may grow by a byte for so many that the layers save, but no layer adds more than it saves itself.
_FLASH_PER_RAM = 4
# Unpacking takes about so many instructions for each weight, and may add this share to a layer's.
_PER_WEIGHT, _MOST_SLOWDOWN = 1.4, 0.5


def with_narrow_weights(compiled: Compiled) -> Compiled:
    """The arena stays within the target's `ram`. Layers that run by rows stay as they are."""
    target, least = compiled.target, ram_bytes(compiled)
    layers = {k: each for k, each in enumerate(compiled.stages) if _pays_to_unpack(each.stage.step, target)}
    choices = {k: narrow for k, each in layers.items() if (narrow := list(_narrow_stages(each, target)))}
    while choices:
        stages = [choices[k][0] if k in choices else each for k, each in enumerate(compiled.stages)]
        found = replace(planned(compiled.program, stages, target), trade_offs=compiled.trade_offs)
        saved = {k: _bytes(layers[k]) - _bytes(stages[k]) for k in choices}
        allowed = sum(saved.values()) // _FLASH_PER_RAM
        if target.ram is not None:
            allowed = 0 if target.ram == "min" else min(allowed, target.ram - least)
        in_use = bytes_in_use(found.program, found.plan, found.overlap_offsets)[1:]
        growth = {k: in_use[k] - compiled.plan.arena_bytes for k in choices}
        too_full = [k for k in choices if growth[k] > min(allowed, saved[k])]
        if not too_full and ram_bytes(found) <= least + allowed:
            return found
        # The planner may not find the tightest placement.
        for k in too_full or [max(choices, key=growth.__getitem__)]:
            del choices[k][0]
            if not choices[k]:
                del choices[k]
    return compiled


def _pays_to_unpack(step: Step, target: Target) -> bool:
    weights = step.inputs[1] if step.kernel in LAYER_KERNELS else None
    if weights is None or weight_bits(weights) > 4:
        return False
    return _PER_WEIGHT * weights.size <= _MOST_SLOWDOWN * step.macs * target.core.costs.per_mac


def _narrow_stages(wide: CompiledStage, target: Target) -> Iterator[CompiledStage]:
    """The fastest first, and the one with the least scratch last."""
    own = target.for_node(wide.stage.node)
    for choice in (
        replace(own, unpacks_weights="whole or in slices", ram=None),
        replace(own, unpacks_weights="in slices", ram=None),
        replace(own, unpacks_weights="in slices", ram="min"),
    )[: 2 if target.ram is None else 3]:
        narrow = replace(wide, lowered=lower_bounded(wide.stage.step, choice, may_loop=True))
        if narrow.lowered and _bytes(narrow) < _bytes(wide):
            yield narrow


def _bytes(stage: CompiledStage) -> int:
    assert stage.lowered
    return constant_bytes(stage.lowered.calls)
