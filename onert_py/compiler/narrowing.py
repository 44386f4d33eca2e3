"""Keeps a compiled program's four-bit weights packed in flash, wherever its arena has room to unpack them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.planning import planned
from onert_py.compiler.schedule.scheduler import check_row_loops, ram_bytes
from onert_py.graph.program import Stage
from onert_py.graph.step import Step
from onert_py.kernels.form import Branch, Call, Code, Every, Section
from onert_py.kernels.layer import weight_bits
from onert_py.kernels.long_steps import lower_bounded
from onert_py.kernels.target import Target
from onert_py.memory.planner import bytes_in_use

# The arena may grow by a byte for so many that the layers save, but no layer adds more than it saves itself.
_FLASH_PER_RAM = 4
# Unpacking takes about so many instructions for each weight, and may add this share to a layer's.
_PER_WEIGHT, _MOST_SLOWDOWN = 1.4, 0.5
# Layers that run by rows have the largest images, so they take most of a model's time.
_MOST_SLOWDOWN_BY_ROWS = 0.15


def with_narrow_weights(compiled: Compiled) -> Compiled:
    """The arena stays within the target's `ram`."""
    target, least = compiled.target, ram_bytes(compiled)
    choices = {k: narrow for k, each in enumerate(compiled.stages) if (narrow := _narrower(each, target))}
    while choices:
        stages = [choices[k][0] if k in choices else each for k, each in enumerate(compiled.stages)]
        found = replace(planned(compiled.program, stages, target), trade_offs=compiled.trade_offs)
        saved = {k: _bytes(compiled.stages[k]) - _bytes(stages[k]) for k in choices}
        allowed = sum(saved.values()) // _FLASH_PER_RAM
        if target.ram is not None:
            allowed = 0 if target.ram == "min" else min(allowed, target.ram - least)
        in_use = bytes_in_use(found.program, found.plan, found.overlap_offsets)[1:]
        growth = {k: in_use[k] - compiled.plan.arena_bytes for k in choices}
        too_full = [k for k in choices if growth[k] > min(allowed, saved[k])]
        if not too_full and ram_bytes(found) <= least + allowed:
            check_row_loops(found)
            return found
        # The planner may not find the tightest placement.
        for k in too_full or [max(choices, key=growth.__getitem__)]:
            del choices[k][0]
            if not choices[k]:
                del choices[k]
    return compiled


def _narrower(wide: CompiledStage, target: Target) -> list[CompiledStage]:
    """The fastest or smallest first, and the one with the least scratch last."""
    choices = _narrow_loops(wide, target) if wide.unpacking else _narrow_layers(wide, target)
    return [each for each in choices if each.lowered and _bytes(each) < _bytes(wide)]


def _narrow_layers(wide: CompiledStage, target: Target) -> Iterator[CompiledStage]:
    if not _pays_to_unpack(wide.stage.step, target):
        return
    own = target.for_node(wide.stage.node)
    for choice in (
        replace(own, unpacks_weights="whole or in slices", ram=None),
        replace(own, unpacks_weights="in slices", ram=None),
        replace(own, unpacks_weights="in slices", ram="min"),
    )[: 2 if target.ram is None else 3]:
        yield replace(wide, lowered=lower_bounded(wide.stage.step, choice, may_loop=True))


def _narrow_loops(wide: CompiledStage, target: Target) -> Iterator[CompiledStage]:
    """Fewer and fewer of the layers inside unpack their weights. The largest need the most scratch."""
    assert wide.lowered and wide.unpacking
    if wide.pushed:
        return
    bands = Counter(_each_band(wide.lowered.calls))
    layers = [stage for stage, count in bands.items() if _pays_to_unpack(stage.step, target, count)]
    layers.sort(key=lambda stage: _narrow_weights(stage.step))
    while layers:
        yield wide.unpacking(frozenset(stage.node for stage in layers))
        layers = layers[: len(layers) * 2 // 3]


def _each_band(code: Code, bands: int = 1) -> Iterator[Stage]:
    """Each stage inside, once for each of its bands of rows."""
    for each in code:
        if isinstance(each, Section):
            yield from [each.stage] * bands
        if not isinstance(each, Call):
            body = each.body + (each.otherwise if isinstance(each, Branch) else ())
            yield from _each_band(body, len(each.iterations) if isinstance(each, Every) else bands)


def _pays_to_unpack(step: Step, target: Target, bands: int = 1) -> bool:
    slowdown = _MOST_SLOWDOWN if bands == 1 else _MOST_SLOWDOWN_BY_ROWS
    return 0 < _PER_WEIGHT * _narrow_weights(step) * bands <= slowdown * step.macs * target.core.costs.per_mac


def _narrow_weights(step: Step) -> int:
    return sum(x.size for x in step.inputs if x and x.data is not None and weight_bits(x) <= 4)


def _bytes(stage: CompiledStage) -> int:
    assert stage.lowered
    return constant_bytes(stage.lowered.calls)
