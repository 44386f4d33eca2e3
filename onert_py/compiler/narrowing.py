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

# The arena may grow by a byte for so many that the flash shrinks.
_FLASH_PER_RAM = 12


def with_narrow_weights(compiled: Compiled) -> Compiled:
    """The arena stays within the target's `ram`. Layers that run by rows stay as they are."""
    target, least = compiled.target, ram_bytes(compiled)
    layers = {k: each for k, each in enumerate(compiled.stages) if _has_four_bits(each.stage.step)}
    choices = {k: narrow for k, each in layers.items() if (narrow := list(_narrow_stages(each, target)))}
    while choices:
        stages = [choices[k][0] if k in choices else each for k, each in enumerate(compiled.stages)]
        found = replace(planned(compiled.program, stages, target), trade_offs=compiled.trade_offs)
        budget = least + sum(_bytes(layers[k]) - _bytes(stages[k]) for k in choices) // _FLASH_PER_RAM
        if target.ram is not None:
            budget = least if target.ram == "min" else min(budget, target.ram)
        if (excess := ram_bytes(found) - budget) <= 0:
            return found
        in_use = bytes_in_use(found.program, found.plan, found.overlap_offsets)[1:]
        fullest = sorted(choices, key=lambda k: -in_use[k])
        for k in [k for k in fullest if in_use[k] > found.plan.arena_bytes - excess] or fullest[:1]:
            del choices[k][0]
            if not choices[k]:
                del choices[k]
    return compiled


def _has_four_bits(step: Step) -> bool:
    weights = step.inputs[1] if step.kernel in LAYER_KERNELS else None
    return weights is not None and weight_bits(weights) <= 4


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
