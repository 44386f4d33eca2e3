"""Removes channel shuffles, by giving the layers around them their weights in another order.

The shuffle's readers take its input as it is. The wrong order of channels then goes on through steps that
keep channels apart, and through joins, splits and further shuffles, until layers that mix channels end it.
The same serves the transpose that PyTorch needs to flatten an image for a dense layer.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

import numpy as np

from onert_py.base.arrays import Array
from onert_py.compiler.passes.channels import keeps_channels, mixes, sources, with_inputs, with_outputs
from onert_py.compiler.passes.dead_code import remove_dead_code
from onert_py.compiler.passes.rewriting import (
    constant_address,
    is_plain,
    reader_counts,
    without_needless_views,
)
from onert_py.graph import Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Step, runs
from onert_py.ops.copies import Copies, Run, view_step
from onert_py.ops.movement.gather import gather
from onert_py.ops.movement.joining import join, join_channels
from onert_py.ops.movement.reorderings import as_reordering, moves_elements, reordering, reordering_step

# Each run of channels that a split takes is a call, whose params cost flash.
_MOST_RUNS = 12


def with_gathers_as_transposes(program: Program) -> Program:
    """Some converters write a shuffle as a GATHER, whose indices interleave equal groups."""
    stages = [
        replace(each, step=step) if (step := _as_transpose(each.step)) else each for each in program.stages
    ]
    return program.with_stages(stages)


def _as_transpose(step: Step) -> Step | None:
    if not runs(step, gather) or (indices := _gathered(step)) is None or indices.size < 4:
        return None
    # Neighbouring indices are one group apart.
    (count,), size = step.params.indexed, int(indices[1])
    if not size or count % size or not np.array_equal(indices, np.arange(count).reshape(-1, size).T.ravel()):
        return None
    shape = step.params.outer, count // size, size, step.params.inner
    return reordering_step(reordering(shape, (0, 2, 1, 3)), step.operands[1], step.outputs[0])


def _gathered(step: Step) -> Array | None:
    """The indices of a plain GATHER along one axis, if they are constant and in range."""
    if not runs(step, gather) or step.is_empty or not all(map(is_plain, step.operands)):
        return None
    params, (indices, table, _) = step.params, step.operands
    if indices.data is None or table.data is not None or params.recoding or params.batches > 1:
        return None
    if len(params.indexed) != 1:
        return None
    found = indices.data.ravel().astype(np.int64)
    (count,) = params.indexed
    if params.wraps:
        found = np.where(found < 0, found + count, found)
    return found if ((found >= 0) & (found < count)).all() else None


def without_shuffles(program: Program) -> Program:
    ids, shuffled = program.fresh_ids(), program
    for first in [step.outputs[0].index for step in program.steps if _shuffled_order(step) is not None]:
        place = next(k for k, step in enumerate(program.steps) if any(y.index == first for y in step.outputs))
        if (order := _shuffled_order(program.steps[place])) is not None:
            stages = _into_readers(program, place, ids) or _into_writers(program, place, order, ids)
            program = program.with_stages(stages) if stages else program
    return program if program is shuffled else _without_joins(without_needless_views(program))


def _without_joins(program: Program) -> Program:
    """The parts of a split take their channels from the inputs of the join before it."""
    joins = {each.step.outputs[0].index: each for each in program.stages if _joins_channels(each.step)}
    all_reads = reader_counts(program)
    reads_of_parts = Counter(step.operands[0].index for step in program.steps if runs(step, join_channels))

    def direct(stage: Stage) -> Stage:
        if not runs(step := stage.step, join_channels) or (index := step.operands[0].index) not in joins:
            return stage
        if reads_of_parts[index] < all_reads[index]:
            return stage
        parts = joins[index].step.operands[:-1]
        channels = [(k, place) for k, part in enumerate(parts) for place in range(part.shape[-1])]
        taken = [each for _, start, size in step.params for each in channels[start : start + size]]
        used = sorted({k for k, _ in taken})
        params = _runs([(used.index(k), place) for k, place in taken])
        step = replace(step, params=params, inputs=tuple(parts[k] for k in used))
        return replace(stage, step=step, merged=(*joins[index].nodes, *stage.merged))

    return remove_dead_code(program.with_stages(map(direct, program.stages)))


def _joins_channels(step: Step) -> bool:
    if not runs(step, join) or not all(map(is_plain, step.operands)):
        return False
    return all(x.rank == step.params.axis + 1 for x in step.operands)


def _shuffled_order(step: Step) -> Array | None:
    """For a step that only reorders its output's last axis: where each channel comes from."""
    if runs(step, gather) and (indices := _gathered(step)) is not None:
        is_of_channels = step.params.inner == 1 and step.outputs[0].shape[-1:] == step.params.indexed
        takes_each_once = len(np.unique(indices)) == len(indices) == step.params.indexed[0]
        return indices if is_of_channels and takes_each_once else None
    if not moves_elements(step) or (move := as_reordering(step)) is None:
        return None
    x, y = step.operands
    # A first axis that stays in place may reach from the rows into the channels. The others must lie there.
    first_stays = move.perm[0] == 0
    moved = move.shape[1:] if first_stays else move.shape
    if x.data is not None or not (is_plain(x) and is_plain(y)) or y.shape[-1] % math.prod(moved):
        return None
    shape = (-1, *moved) if first_stays else moved
    return np.arange(y.shape[-1]).reshape(shape).transpose(move.perm).ravel()


def _values(step: Step) -> Tensor:
    """The input whose elements a shuffle moves."""
    return step.operands[-2]


def _into_writers(program: Program, place: int, order: Array, ids: Iterator[int]) -> list[Stage] | None:
    """The layer before the shuffle computes its channels in the new order."""
    steps, stages = program.steps, list(program.stages)
    view = view_step(_values(steps[place]), steps[place].outputs[0])
    writers = {step.outputs[0].index: each for each, step in enumerate(steps) if len(step.outputs) == 1}
    chain = sources(view, steps, writers, reader_counts(program))
    if not chain or view.operands[0].shape[-1] != len(order) or _share_weights(program, chain):
        return None
    for each in chain:
        stages[each] = replace(stages[each], step=with_outputs(steps[each], order, ids))
    stages[place] = replace(stages[place], step=view)
    return stages


def _into_readers(program: Program, first: int, ids: Iterator[int]) -> list[Stage] | None:
    """None unless every reader of the shuffled values, and of what they become, can take another order."""
    held: dict[int, Array] = {}
    """For the tensors that are out of order: which channel lies at each place."""
    stages, changed = list(program.stages[:first]), []
    for place, stage in enumerate(program.stages[first:], first):
        if place > first and not any(x and x.index in held for x in stage.step.inputs):
            stages.append(stage)
        elif all(map(is_plain, stage.step.outputs)) and (steps := _taking(stage.step, held, ids)):
            stages += [replace(stage, step=step) for step in steps]
            changed.append(place)
        else:
            return None
    is_returned = any(y.index in held for y in program.outputs)
    return None if is_returned or _share_weights(program, changed) else stages


def _taking(step: Step, held: dict[int, Array], ids: Iterator[int]) -> list[Step] | None:
    """The steps for inputs whose channels are out of order. It notes which outputs then are."""
    if not step.outputs:
        return None
    x, y = step.operands[0], step.outputs[0]
    if (shuffle := _shuffled_order(step)) is not None:
        x = _values(step)
        if x.index in held and x.shape[-1] != y.shape[-1]:
            return None
        held[y.index] = np.argsort(shuffle)[held.get(x.index, np.arange(len(shuffle)))]
        return [view_step(x, y)]
    if mixes(step):
        return [with_inputs(step, held[x.index], ids)]
    if keeps_channels(step):
        held[y.index] = held[x.index]
        return [with_outputs(step, held[x.index], ids)]
    if _joins_channels(step):
        orders = [held.get(part.index, np.arange(part.shape[-1])) for part in step.operands[:-1]]
        starts = accumulate(map(len, orders), initial=0)
        held[y.index] = np.concatenate([order + start for order, start in zip(orders, starts, strict=False)])
        return [step]
    return _splitting(step, held)


def _splitting(step: Step, held: dict[int, Array]) -> list[Step] | None:
    """Each part of a split or a slice takes its channels in the order in which they now lie."""
    if (wanted := _channels_taken(step)) is None:
        return None
    x, steps = step.operands[0], []
    for part, channels in zip(step.outputs, wanted, strict=True):
        places = np.argsort(held[x.index])[channels]
        held[part.index] = np.argsort(places, kind="stable")
        taken = _runs([(0, place) for place in sorted(places.tolist())])
        if len(taken) > _MOST_RUNS:
            return None
        steps.append(Step(join_channels, taken, (x,), (part,)))
    return steps


def _channels_taken(step: Step) -> list[Array] | None:
    """For a split or a slice of the last axis alone: the input's channels that each output has."""
    x = step.operands[0]
    if not isinstance(step.kernel, Copies) or len(step.inputs) != 1 or step.is_empty:
        return None
    if any(y.shape[:-1] != x.shape[:-1] or y.rank != x.rank or not y.size for y in step.outputs):
        return None
    # A BITCAST copies bytes, not values.
    if any(y.dtype != x.dtype for y in step.outputs):
        return None
    # A kernel that only moves elements shows what it does on their numbers.
    numbers, parts = np.arange(x.size).reshape(x.shape), [np.empty(y.shape, np.int64) for y in step.outputs]
    step.run([numbers], parts)
    rows = [(part - numbers[..., :1]).reshape(-1, part.shape[-1]) for part in parts]
    is_by_channel = all((each == each[0]).all() and each.max() < x.shape[-1] for each in rows)
    return [each[0] for each in rows] if is_by_channel else None


def _runs(channels: Sequence[tuple[int, int]]) -> tuple[Run, ...]:
    """From each channel's operand and its place there."""
    groups = groupby(enumerate(channels), lambda each: (each[1][0], each[1][1] - each[0]))
    runs_of_channels = ([channel for _, channel in group] for _, group in groups)
    return tuple(Run(*run[0], len(run)) for run in runs_of_channels)


def _share_weights(program: Program, places: Sequence[int]) -> bool:
    """Weights that several layers read would be stored once for each order."""
    layers = {place: step for place, step in enumerate(program.steps) if step.macs and len(step.inputs) > 1}
    addresses = {place: constant_address(step.operands[1]) for place, step in layers.items()}
    readers = Counter(addresses.values())
    return any(readers[addresses[place]] > 1 for place in places if place in addresses)
