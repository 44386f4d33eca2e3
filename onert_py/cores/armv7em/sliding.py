"""int8 3x3 depthwise layers of stride 1, one channel along a line at a time: sliding.c.

A channel's weights stay in registers, and each input is loaded three times where depthwise.c loads it nine.
"""

from dataclasses import dataclass, replace

import numpy as np

from onert_py.base.arrays import INT8, INT32, INT64, UINT32, Array
from onert_py.base.c_fields import I32, AnyArray, I32Array
from onert_py.cores.armv7em.requantization import DspFinish, DspRequantization, dsp_requantization, in_words
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.graph.windows import Axis
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.lowerings import one_call
from onert_py.kernels.target import Target

# Along fewer pixels, loading each channel's weights costs what it saves.
_SHORTEST_LINE = 6


@dataclass(frozen=True, kw_only=True)
class DspLine:
    """The assembly reads these in order. Distances are in bytes."""

    pitch: I32
    """From one line of the input to the next."""
    step: I32
    """From one pixel to the next along a line."""
    pixels: I32
    channels: I32


@dataclass(frozen=True, kw_only=True)
class DspSliding:
    line: DspLine
    weights: AnyArray
    """Ten words for each channel. A line at an edge has a set of its own, with the padding in its biases."""
    starts: I32Array
    """For each line of output: its first line of input, its own place, and its first word of weights."""
    lines: I32
    output_bytes: I32
    finish: DspFinish


@lowers_layers
@defers_large_factors
def lower_sliding(layer: Layer, target: Target) -> Lowered | None:
    """It takes four times the flash and overlaps its input less, so it needs room to spare."""
    window = layer.window
    is_same = all(
        (axis.taps, axis.stride, axis.dilation, axis.pad, axis.positions) == (3, 1, 1, 1, axis.size)
        and axis.size >= 3
        for axis in window.axes
    )
    if not (target.spare_flash and is_same and layer.is_depthwise):
        return None
    if not layer.x.dtype == layer.y.dtype == layer.weights.dtype == INT8:
        return None
    # Columns suit a tall image, but then the output cannot overlap the input.
    line_bytes, usual = window.input_w * layer.channels, layer.overlap_offset(1)
    by_columns = window.input_h > window.input_w and layer.y.nbytes - usual <= target.spare_ram
    overlap_offset = layer.y.nbytes if by_columns else 2 * line_bytes
    across, along = window.axes[::-1] if by_columns else window.axes
    if along.size < _SHORTEST_LINE or overlap_offset - usual > target.spare_ram:
        return None
    if (requantized := dsp_requantization(layer)) is None:
        return None
    pitch, step = (layer.channels, line_bytes) if by_columns else (line_bytes, layer.channels)
    filters = requantized.filters.reshape(-1, 3, 3).astype(INT64)
    filters = filters.swapaxes(1, 2) if by_columns else filters
    sets = np.stack([_packed(filters, edge, layer.input_zero_point, requantized) for edge in (-1, 0, 1)])
    starts = _starts(across, pitch, sets[0].size)
    images = np.arange(window.images)[:, None, None] * window.input_h * line_bytes * np.array([1, 1, 0])
    params = DspSliding(
        line=DspLine(pitch=pitch, step=step, pixels=along.size, channels=layer.channels),
        weights=sets,
        starts=(images + starts).astype(INT32),
        lines=window.images * across.size,
        output_bytes=layer.y.nbytes,
        finish=requantized.finish,
    )
    call = one_call(f"om_dsp_sliding_{requantized.form}", params, layer.x, layer.y)
    return replace(call, overlap_offset=overlap_offset)


def _starts(across: Axis, pitch: int, set_words: int) -> Array:
    """The first and the last line read the same three lines as their neighbours do."""
    lines = np.arange(across.size)
    middles = np.clip(lines, 1, across.size - 2)
    return np.stack([(middles - 1) * pitch, lines * pitch, (lines - middles + 1) * set_words], axis=1)


def _packed(filters: Array, edge: int, zero_point: int, requantized: DspRequantization) -> Array:
    """`filters` is [channel, across, along], and `edge` is -1 for the first line and 1 for the last."""
    # The weights are doubled, as the requantization wants its accumulators.
    moved = 2 * np.pad(filters, [(0, 0), (1, 1), (0, 0)])[:, 1 - edge : 4 - edge]
    biases, multipliers, offsets, shifts = requantized.table.astype(INT64).T
    biases = biases + zero_point * (2 * filters.sum(axis=(1, 2)) - moved.sum(axis=(1, 2)))
    before, _, after = zero_point * moved.sum(axis=1).T
    pairs = in_words(moved[:, :2].swapaxes(1, 2)).T
    thirds = in_words(moved[:, 2, :2]), in_words(np.stack([shifts, moved[:, 2, 2]], axis=1))
    return np.stack([biases, multipliers, offsets, after, *pairs, *thirds, biases + before], 1).astype(UINT32)
