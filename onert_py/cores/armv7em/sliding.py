"""int8 3x3 depthwise layers of stride 1, one channel along a line at a time: sliding.c.

A channel's weights stay in registers, and each input is loaded three times where depthwise.c loads it nine.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from onert_py.base.arrays import INT8, INT64, UINT32, Array
from onert_py.base.c_fields import I32, I8Array
from onert_py.cores.armv7em.requantization import DspFinish, DspRequantization, dsp_requantization, in_words
from onert_py.cores.common.bands import BandWalk, band_walk, bands_call, bands_of
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.graph.windows import Axis
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.target import Target

# Along fewer pixels, or in bands of fewer outputs, starting each line and each channel costs what it saves.
_SHORTEST_LINE, _LEAST_OUTPUTS, _LEAST_OUTPUTS_IF_READY = 4, 18, 5
# Beyond this many outputs in a band, making each channel's words ready costs too little to spend flash on.
_MOST_OUTPUTS_IF_READY = 200


@dataclass(frozen=True, kw_only=True)
class DspLine:
    """The assembly reads these in order. Distances are in bytes."""

    pitch: I32
    """From one line of the input to the next."""
    step: I32
    """From one pixel to the next along a line."""
    pixels: I32


@dataclass(frozen=True, kw_only=True)
class DspSliding:
    line: DspLine
    walk: BandWalk
    words: Annotated[Array, "const uint32_t *"]
    """Each channel's bias, multiplier and offset, or with no `weights` its ten words for each edge."""
    weights: I8Array
    """Each channel's, across the line and along it, and then its shift."""
    zero_point: I32
    finish: DspFinish


@lowers_layers
@defers_large_factors
def lower_sliding(layer: Layer, target: Target) -> Lowered | None:
    """With room to spare, each channel's words are ready in flash, and a tall image runs by columns."""
    window = layer.window
    if not (layer.is_depthwise and layer.x.dtype == layer.y.dtype == layer.weights.dtype == INT8):
        return None
    if not (_is_same(window.columns) and _has_three_lines(window.rows)):
        return None
    if target.saves_code or target.compactness:
        return None
    # The output of columns cannot overlap the input.
    has_room = 0 < layer.y.nbytes - layer.overlap_offset(1) <= target.spare_ram
    by_columns = has_room and _is_same(window.rows) and window.input_h >= 2 * window.input_w
    across, along = window.axes[::-1] if by_columns else window.axes
    bands = bands_of(layer, np.clip(across.starts(), 0, across.size - 3)[:, None], by_columns)
    outputs = layer.pixels / len(bands)
    is_ready = bool(target.spare_flash and target.spare_ram) and outputs <= _MOST_OUTPUTS_IF_READY
    if along.size < _SHORTEST_LINE or outputs < (_LEAST_OUTPUTS_IF_READY if is_ready else _LEAST_OUTPUTS):
        return None
    if (requantized := dsp_requantization(layer)) is None:
        return None
    line_bytes = window.input_w * layer.channels
    pitch, step = (layer.channels, line_bytes) if by_columns else (line_bytes, layer.channels)
    filters = requantized.filters.reshape(-1, 3, 3).astype(INT64)
    filters = filters.swapaxes(1, 2) if by_columns else filters
    params = DspSliding(
        line=DspLine(pitch=pitch, step=step, pixels=along.size),
        walk=band_walk(layer, bands),
        words=np.ascontiguousarray(requantized.table[:, :3]).view(UINT32),
        weights=np.column_stack([filters.reshape(-1, 9), requantized.table[:, 3]]).astype(INT8),
        zero_point=layer.input_zero_point,
        finish=requantized.finish,
    )
    if is_ready:
        sets = np.stack([_packed(filters, edge, layer.input_zero_point, requantized) for edge in (-1, 0, 1)])
        params = replace(params, words=sets, weights=np.zeros(0, INT8))
    call = bands_call(f"om_dsp_sliding_{requantized.form}", params, layer)
    return replace(call, overlap_offset=None) if by_columns else call


def _has_three_lines(axis: Axis) -> bool:
    """The first and the last line of output read the same three lines as their neighbours do."""
    overhang = axis.positions + 2 - axis.pad - axis.size
    return (
        (axis.taps, axis.stride, axis.dilation) == (3, 1, 1)
        and axis.size >= 3
        and max(axis.pad, overhang) <= 1
    )


def _is_same(axis: Axis) -> bool:
    return _has_three_lines(axis) and axis.positions == axis.size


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
