"""Two ways in which spare RAM speeds up the DSP cores' ordinary loops. Costs are in a Cortex-M4's cycles."""

import math
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, round_up
from onert_py.cores.armv7em.layers import usual_loops
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.graph import invented
from onert_py.kernels.form import Call, Lowered, Part, Repeat, Scratch, relocated
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.portable.movement.copies import CopyRunParams
from onert_py.kernels.portable.movement.padding import filled
from onert_py.kernels.staging import TILE, Loader, cycles_spared_by_copy, staged
from onert_py.kernels.target import Target
from onert_py.memory.placement import ALIGNMENT

# Each slice gathers the im2col rows again.
_PER_GATHERED_VALUE, _PER_GATHERED_PIXEL = 2.5, 100
# What a window that touches the padding costs more: for itself, and for each of its lines or taps.
_PER_EDGE, _PER_EDGE_LINE, _PER_EDGE_TAP, _PER_DEPTHWISE_TAP = 100, 100, 45, 13
_PER_COPY, _PER_COPIED_LINE, _PER_ALIGNED_BYTE, _PER_UNALIGNED_BYTE = 400, 70, 1.1, 1.8


@lowers_layers
@defers_large_factors
def lower_with_spare_ram(layer: Layer, target: Target) -> Lowered | None:
    if not target.spare_ram or target.compactness or (usual := usual_loops(layer, target)) is None:
        return None
    room = target.spare_ram - round_up(usual.scratch_bytes, ALIGNMENT)
    # compiler/spending.py copies weights that fit whole.
    is_copied = cycles_spared_by_copy(layer.pixels, target) > 0
    weight_bytes = layer.channels * _channel_bytes(layer) * is_copied
    if weight_bytes <= room:
        # The code of the copy takes flash too.
        return _on_padded_copy(layer, target, room - weight_bytes) if target.spare_flash else None
    if usual.overlap_offset is not None:
        # The output of several slices cannot overlap the input.
        room -= min(max(layer.y.nbytes - usual.overlap_offset, 0), layer.x.nbytes)
    return _in_slices(layer, target, room)


def _channel_bytes(layer: Layer) -> int:
    """About those of a channel's packed weights and constants."""
    return int(layer.weights[0].size * (4 if layer.x.dtype == FLOAT32 else 1) + layer.window.filter_h + 16)


def _in_slices(layer: Layer, target: Target, room: int) -> Lowered | None:
    """Copies the weights of as many channels as there is room for, computes those, and so on."""
    most = room // _channel_bytes(layer) // TILE * TILE
    if most <= 0 or layer.groups > 1 or layer.shares_weights:
        return None
    slices = -(-layer.channels // most)
    gathering = layer.pixels * (layer.weights[0].size * _PER_GATHERED_VALUE + _PER_GATHERED_PIXEL)
    spared = layer.channels * _channel_bytes(layer) * cycles_spared_by_copy(layer.pixels, target)
    if spared <= (slices - 1) * gathering:
        return None
    return staged(layer, target, usual_loops, round_up(-(-layer.channels // slices), TILE), _as_they_are)


def _as_they_are(weights: Array) -> Loader:
    return Loader("om_copy_run", CopyRunParams(size=weights[0].nbytes), weights)


def _on_padded_copy(layer: Layer, target: Target, room: int) -> Lowered | None:
    """Copies a small image among its zero points, so that every window takes the fast path."""
    window, (rows, columns) = layer.window, layer.window.axes
    padded = invented(layer.x.dtype, (1, rows.extent, columns.extent, window.input_c))
    inside = math.prod(
        np.count_nonzero((axis.starts() >= 0) & (axis.starts() + axis.reach <= axis.size))
        for axis in window.axes
    )
    gathering = max(_PER_EDGE_LINE * rows.taps, _PER_EDGE_TAP * layer.taps * (window.input_c > TILE))
    per_edge = _PER_EDGE + (_PER_DEPTHWISE_TAP * layer.taps if layer.is_depthwise else gathering)
    per_byte = _PER_UNALIGNED_BYTE if window.input_c * layer.x.dtype.itemsize % 4 else _PER_ALIGNED_BYTE
    cost = _PER_COPY + _PER_COPIED_LINE * rows.size + per_byte * padded.nbytes
    if window.images > 1 or padded.nbytes > room or (layer.pixels - inside) * per_edge <= cost:
        return None
    valid = replace(window, input_h=rows.extent, input_w=columns.extent, pad_h=0, pad_w=0)
    if (lowered := usual_loops(replace(layer, x=padded, window=valid), target)) is None:
        return None
    place = Scratch(round_up(lowered.scratch_bytes, ALIGNMENT))
    line_bytes, pitch = layer.x.nbytes // rows.size, padded.nbytes // rows.extent
    first = Part(place, rows.pad * pitch + columns.pad * pitch // columns.extent, pitch)
    copy = Call("om_copy_run", CopyRunParams(size=line_bytes), (Part(layer.x, 0, line_bytes), first))
    calls = (filled(padded, layer.input_zero_point), *lowered.calls)
    fill, *products = relocated(calls, lambda x: place if x is padded else x)
    return Lowered((fill, Repeat(rows.size, (copy,)), *products), place.offset + padded.nbytes, 0)
