"""Runs a layer from weights that another call has put in scratch, a slice of its channels at a time.

The layer's kernel is the core's ordinary one, so this knows nothing of how a core packs its weights.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from onert_py.base.arrays import UINT32, Array, round_up
from onert_py.kernels.form import Call, Lowered, Operand, Part, Repeat, Scratch, Statement
from onert_py.kernels.layer import Layer
from onert_py.kernels.structs import OperandPointer, c_fields
from onert_py.kernels.target import Target
from onert_py.memory.placement import ALIGNMENT
from onert_py.ops.copies import constant

TILE = 4
"""A slice has a multiple of this many channels, unless it is the last."""

# Roughly, on a Cortex-M4. Its flash's cache keeps so few bytes of weights beside whatever else is read.
_BYTES_PER_READ, _CACHED_BYTES = 16, 128
_CYCLES_PER_COPY, _CYCLES_PER_COPIED_BYTE = 600, 0.7

LayerLowering: TypeAlias = Callable[[Layer, Target], Lowered | None]
_Path: TypeAlias = tuple[str, ...]


class Loader(NamedTuple):
    """The call that fills scratch. Its operands are a row of `stored`, and where the weights go."""

    kernel: str
    params: object
    stored: Array
    """[slice, word]."""


Store: TypeAlias = Callable[[Array], Loader | None]
"""Given the weights of some slices as their kernel reads them, uint32 [slice, word]. It may decline."""


class _Slice(NamedTuple):
    first: int
    lowered: Lowered
    call: Call
    arrays: Mapping[_Path, Array]
    form: object
    """Slices of one form differ only in their arrays' values."""


def staged(
    layer: Layer, target: Target, lowering: LayerLowering, channels: int, store: Store
) -> Lowered | None:
    """In slices of so many channels. `lowering` must give one call, and take the output's pitch from `y`.

    A layer with groups is not sliced. Only a layer of one slice may overlap its input.
    """
    # A last few channels join the slice before them, since cores have other kernels for so few.
    starts = range(0, max(layer.channels - TILE + 1, 1), channels) if layer.groups == 1 else [0]
    slices = []
    for first, end in pairwise([*starts, layer.channels]):
        if (each := _lowered_slice(layer, slice(first, end), target, lowering)) is None:
            return None
        slices.append(each)
    place = Scratch(round_up(max(each.lowered.scratch_bytes for each in slices), ALIGNMENT))
    code: list[Statement] = []
    most_bytes = 0
    for _, group in groupby(slices, lambda each: each.form):
        alike = list(group)
        # The weights are a layer's largest array.
        path = max(alike[0].arrays, key=lambda path: alike[0].arrays[path].nbytes)
        weights = np.stack([_in_words(each.arrays[path]) for each in alike])
        if (loader := store(weights)) is None:
            return None
        code += _calls(layer, alike, path, loader, place)
        most_bytes = max(most_bytes, weights[0].nbytes)
    overlap_offset = slices[0].lowered.overlap_offset if len(slices) == 1 else None
    return Lowered(tuple(code), place.offset + most_bytes, overlap_offset)


def cycles_spared_by_copy(pixels: int, target: Target) -> float:
    """For each byte of a layer's weights that is read from RAM, less the cost of its copy."""
    rereads = pixels // target.core.costs.tile_pixels - 1
    return rereads * target.wait_states / _BYTES_PER_READ - _CYCLES_PER_COPIED_BYTE


def arrays_worth_copying(call: Call, pixels: int, target: Target) -> list[Array]:
    """Those of a layer's call whose copy spares more waiting than it costs."""
    gain = cycles_spared_by_copy(pixels, target) * call.rereads_weights
    arrays = (value for _, value in _values(call.params) if isinstance(value, np.ndarray))
    return [each for each in arrays if each.nbytes > _CACHED_BYTES and gain * each.nbytes > _CYCLES_PER_COPY]


def reading_from(call: Call, places: Mapping[bytes, Scratch]) -> Call:
    """The same call, where each array that has a place for its bytes is an operand."""
    for path, value in _values(call.params):
        if isinstance(value, np.ndarray) and (place := places.get(value.tobytes())):
            params = _with_value(call.params, path, OperandPointer(len(call.operands)))
            call = replace(call, params=params, operands=(*call.operands, place))
    return call


def _lowered_slice(layer: Layer, some: slice, target: Target, lowering: LayerLowering) -> _Slice | None:
    lowered = lowering(layer.with_channels(some), target)
    if lowered is None or len(lowered.calls) > 1 or not isinstance(call := lowered.calls[0], Call):
        return None
    values = dict(_values(call.params))
    arrays = {path: value for path, value in values.items() if isinstance(value, np.ndarray)}
    form = call.kernel, values | {path: array.nbytes for path, array in arrays.items()}
    return _Slice(some.start, lowered, call, arrays, form)


def _calls(
    layer: Layer, alike: Sequence[_Slice], weights: _Path, loader: Loader, place: Scratch
) -> list[Statement]:
    """The slices share one struct of params. Each array in which they differ becomes an operand."""
    head = alike[0]
    tables = {
        path: np.stack([each.arrays[path] for each in alike])
        for path, array in head.arrays.items()
        if path != weights and any(each.arrays[path].tobytes() != array.tobytes() for each in alike)
    }
    params = head.call.params
    for position, path in enumerate([weights, *tables], len(head.call.operands)):
        params = _with_value(params, path, OperandPointer(position))
    size = layer.y.dtype.itemsize
    output = Part(layer.y, head.first * size, (alike[:2][-1].first - head.first) * size)
    stored, *rows = (Part(constant(table), 0, table[0].nbytes) for table in (loader.stored, *tables.values()))
    own = [output if x is layer.y else x for x in head.call.operands]

    def body(at: Callable[[Part], Part]) -> tuple[Call, Call]:
        def placed(*operands: Operand | None) -> tuple[Operand | None, ...]:
            return tuple(at(x) if isinstance(x, Part) else x for x in operands)

        return (
            Call(loader.kernel, loader.params, placed(stored, place)),
            Call(head.call.kernel, params, placed(*own, place, *rows)),
        )

    # A tensor with no number may be a part of another that moves with an outer loop.
    if len(alike) > 1 and min(layer.x.index, layer.y.index) >= 0:
        return [Repeat(len(alike), body(lambda part: part))]
    return [call for number in range(len(alike)) for call in body(_in_iteration(number))]


def _in_iteration(number: int) -> Callable[[Part], Part]:
    return lambda part: Part(part.whole, part.offset + number * part.stride)


def _in_words(array: Array) -> Array:
    return np.frombuffer(array.tobytes().ljust(round_up(array.nbytes, 4), b"\0"), UINT32)


def _values(params: object, path: _Path = ()) -> Iterator[tuple[_Path, object]]:
    layout: type = type(params)
    for field in c_fields(layout):
        value, own = getattr(params, field.name), (*path, field.name)
        if field.struct:
            yield from _values(value, own)
        else:
            yield own, field.array(value) if field.is_pointer else value


def _with_value(struct: Any, path: _Path, value: object) -> object:
    name, *rest = path
    return replace(
        struct, **{name: _with_value(getattr(struct, name), tuple(rest), value) if rest else value}
    )
