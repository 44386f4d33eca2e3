"""A long step as a series of shorter calls: the host checks signals between them, and a chip may pause."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import Any, cast

from onert_py.base.arrays import Array
from onert_py.errors import UnsupportedError
from onert_py.graph import Node, Tensor, invented
from onert_py.graph.program import Stage
from onert_py.graph.rows import OUTPUT
from onert_py.graph.step import Step, runs
from onert_py.graph.traits import Computes, traits_of
from onert_py.kernels.bands import RowRule, band_id, inside, row_rule
from onert_py.kernels.form import (
    Branch,
    Call,
    Code,
    Lowered,
    Operand,
    Part,
    Repeat,
    Scratch,
    Section,
    Statement,
    While,
    all_calls,
    map_code,
    relocated,
)
from onert_py.kernels.lowerings import in_sequence, lower, within
from onert_py.kernels.portable.movement.copies import CopyRunParams
from onert_py.kernels.target import Target
from onert_py.limits import WORK_PER_TAP
from onert_py.ops.copies import Copies
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_quantized
from onert_py.ops.layers.reductions import ReduceParams
from onert_py.ops.movement.gather import gather
from onert_py.ops.movement.slicing import update_in_place

# The cores' kernels work on tiles of two rows, and of up to eight channels.
_TILE_ROWS, _TILE_CHANNELS = 2, 8
_TILE_BYTES = 16


def lower_bounded(step: Step, target: Target, *, may_loop: bool = False) -> Lowered | None:
    """As `lower`, but split to the target's `step_work` as far as the step allows.

    `may_loop` saves code. It is not for calls that will go inside a loop over rows.
    """
    whole, most = lower(step, target), target.step_work
    if whole is None or most is None:
        return whole
    whole = replace(whole, calls=tuple(_with_work(each, call_work(step)) for each in whole))
    if all(call.work <= most for call in all_calls(whole)):
        return whole
    if banded := in_bands(step, target, most / call_work(step), may_loop=may_loop):
        return replace(banded, overlap_offset=None) if whole.overlap_offset is None else banded
    if isinstance(step.kernel, Copies):
        return _in_runs(whole, most) or whole
    return _in_channels(step, target, most) or whole


def require_short_calls(stages: Iterable[Section], most: int) -> None:
    """The error names the least bound that holds, and the operator that sets it."""
    calls = (each for stage in stages for each in _calls_with_sections(stage.body, stage))
    call, section = max(calls, key=lambda each: each[0].work, default=(None, None))
    if call and section and call.work > most:
        raise UnsupportedError(
            f"the model cannot run in steps of {most:,} work: the least is {call.work:,}, "
            f"because {section.subgraph.locate(section.stage.node)} cannot be split further"
        )


def _calls_with_sections(code: Code, section: Section) -> Iterator[tuple[Call, Section]]:
    for each in code:
        if isinstance(each, Call):
            yield each, section
        else:
            rest = (
                each.test if isinstance(each, While) else each.otherwise if isinstance(each, Branch) else ()
            )
            yield from _calls_with_sections(each.body + rest, each if isinstance(each, Section) else section)


def call_work(step: Step) -> int:
    """Its work in C, which is spared NumPy's cost for each tap of a window and each step of time."""
    if step.state_keys and (runs(step, gather) or runs(step, update_in_place)):
        # It moves only a part of the variable.
        return (step.outputs or step.operands)[0].nbytes
    other_work, traits = step.other_work, traits_of(step)
    is_convolution = traits.has_window and traits.computes is Computes.WEIGHTED_SUM
    if is_convolution or isinstance(step.params, ReduceParams):
        other_work = 0
    elif traits.has_window:
        other_work //= WORK_PER_TAP
    return replace(step, time_steps=0, other_work=other_work).work


def _with_work(statement: Statement, work: int) -> Statement:
    """Any one call may do all of a step's work, or all of an iteration's."""
    if isinstance(statement, Repeat):
        share = -(-work // max(statement.times, 1))
        return replace(statement, body=tuple(_with_work(each, share) for each in statement.body))
    return map_code([statement], lambda call: replace(call, work=work), lambda flag: flag)[0]


def _parts(count: int, fitting: int, tile: int) -> list[range]:
    """Ranges of at most `fitting`, in whole tiles if one fits, and of at least 1."""
    size = fitting // tile * tile or max(fitting, 1)
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def in_bands(step: Step, target: Target, share: float, *, may_loop: bool = False) -> Lowered | None:
    """Bands of at most a `share` of its rows, or None. A band that is still long is split in its turn."""
    # The target is already that of the step's node.
    rule = row_rule(Stage(cast(Node, None), step), target, lower_bounded)
    if rule is None or rule.accumulates:
        return None
    bands = _parts(rule.rows(OUTPUT), int(rule.rows(OUTPUT) * share), _TILE_ROWS)
    calls: list[Statement] = []
    scratch_bytes, overlap_offset = 0, 0
    # Bands of one shape have the same calls.
    for _, group in groupby(bands, lambda band: id(rule.lowered(band))):
        alike = list(group)
        if (lowered := rule.lowered(alike[0])) is None:
            return None
        if may_loop and len(alike) > 1 and _is_steady(rule, alike):
            calls.append(Repeat(len(alike), relocated(lowered, partial(_place, rule, alike[0], alike[1]))))
        else:
            calls += [x for band in alike for x in relocated(lowered, partial(_place, rule, band, band))]
        scratch_bytes = max(scratch_bytes, lowered.scratch_bytes)
        if 0 in rule.axes:
            overlap_offset = max(overlap_offset, *(_overlap_offset(rule, band, lowered) for band in alike))
    return Lowered(tuple(calls), scratch_bytes, overlap_offset if 0 in rule.axes else None)


def _start(rule: RowRule, position: int, band: range) -> int:
    """Where the band's rows start in an operand, in bytes."""
    rows = rule.rows(position)
    first = band.start if position == OUTPUT else inside(rule.window(band), rows).start
    return first * (rule.operand(position).nbytes // rows)


def _is_steady(rule: RowRule, bands: list[range]) -> bool:
    """Each operand moves equally far from band to band, which it does not in the padding."""
    pairs = list(pairwise(bands))
    return all(len({_start(rule, k, b) - _start(rule, k, a) for a, b in pairs}) == 1 for k in rule.axes)


def _place(rule: RowRule, band: range, following: range, operand: Tensor | Scratch) -> Operand:
    for position in rule.axes:
        if isinstance(operand, Tensor) and operand.index == band_id(position):
            start = _start(rule, position, band)
            return Part(rule.operand(position), start, _start(rule, position, following) - start)
    return operand


def _overlap_offset(rule: RowRule, band: range, lowered: Lowered) -> int:
    """What keeps a band's output off its own input, and off that of the later bands."""
    later = range(band.stop, band.stop + 1)
    start, end = _start(rule, OUTPUT, band), _start(rule, OUTPUT, later)
    own = (end if lowered.overlap_offset is None else start + lowered.overlap_offset) - _start(rule, 0, band)
    return max(own, end - _start(rule, 0, later)) if band.stop < rule.rows(OUTPUT) else own


def _in_runs(whole: Lowered, most: int) -> Lowered | None:
    """Copies of consecutive bytes, in pieces from first to last. A byte counts as a multiply-add."""
    pieces = []
    for call in whole:
        if not (isinstance(call, Call) and isinstance(run := call.params, CopyRunParams)):
            return None
        for part in _parts(run.size, most, _TILE_BYTES):
            source, target = run.source_offset + part.start, run.target_offset + part.start
            piece = CopyRunParams(target_offset=target, source_offset=source, size=len(part))
            pieces.append(replace(call, params=piece, work=len(part)))
    return replace(whole, calls=tuple(pieces))


def _in_channels(step: Step, target: Target, most: int) -> Lowered | None:
    """A dense layer of one row, as several that each give some of its outputs."""
    if not (runs(step, fully_connected_float) or runs(step, fully_connected_quantized)):
        return None
    (x, *constants), (y,) = step.inputs, step.outputs
    if y.size == 1 or y.size != y.shape[-1] or any(each and each.data is None for each in constants):
        return None
    parts = []
    for channels in _parts(y.size, y.size * most // call_work(step), _TILE_CHANNELS):
        some = replace(y, index=invented(y.dtype, ()).index, shape=(*y.shape[:-1], len(channels)))
        arrays: dict[str, Any] = {
            k: _cut(v, channels) for k, v in vars(step.params).items() if getattr(v, "ndim", 0)
        }
        part = replace(
            step,
            params=replace(step.params, **arrays),
            inputs=(x, *(each and _some_channels(each, channels) for each in constants)),
            outputs=(some,),
            macs=step.macs * len(channels) // y.size,
        )
        lowered = lower(part, target)
        lowered = lowered and replace(
            lowered, calls=tuple(_with_work(each, call_work(part)) for each in lowered)
        )
        parts.append(within(lowered, {some: Part(y, channels.start * y.dtype.itemsize)}))
    return in_sequence(parts, (), target)


def _some_channels(constant: Tensor, channels: range) -> Tensor:
    assert constant.data is not None
    data = _cut(constant.data if constant.size > constant.shape[-1] else constant.data.reshape(-1), channels)
    if scales := constant.quantization:
        scales = replace(
            scales, scales=_cut(scales.scales, channels), zero_points=_cut(scales.zero_points, channels)
        )
    return replace(constant, data=data, shape=data.shape, quantization=scales)


def _cut(values: Array, channels: range) -> Array:
    """A single value is for all channels."""
    return values[channels.start : channels.stop] if len(values) > 1 else values
