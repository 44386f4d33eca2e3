"""A device's hybrid layers that round their input, each as one call: hybrid_layers.h."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8, Array, round_up
from onert_py.base.c_fields import I32, AnyArray, Bool, F32Array, I8Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.graph.windows import Window
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import FloatLayerParams, float_clamp_of, window_of
from onert_py.kernels.lowerings import KernelLowering, lowers, one_call
from onert_py.kernels.overlap import window_overlap_offset
from onert_py.kernels.target import Declined, Target
from onert_py.ops.fused_activation import FloatClamp
from onert_py.ops.layers.convolution import conv_2d_hybrid, depthwise_hybrid
from onert_py.ops.layers.fully_connected import fully_connected_hybrid
from onert_py.ops.layers.hybrid import InputRounding, ScaledMatrix

MOST_PRODUCTS = 1 << 16
"""This many products of a weight and a step from zero fit in 32 bits."""

# These two match the C.
_TILE, _BLOCK = 4, 32
# Four-bit weights are unpacked for so many channels and values at a time.
_UNPACKED_CHANNELS, _UNPACKED_DEPTH = 8, 128
# A last tile is filled with zeros if they take no more than so many bytes, or such a share of the weights.
_PADDING_BYTES, _PADDING_SHARE = 128, 0.04


class HybridLoops(NamedTuple):
    """A core's kernels, and the order in which their products read the weights."""

    stem: str
    depth_multiple: int
    pack: Callable[[Array], Array]
    """From int8 [tile, channel of the tile, depth]. It must leave each byte's low four bits alone."""


PORTABLE_LOOPS = HybridLoops("om_hybrid", 2, lambda tiles: tiles.swapaxes(1, 2))


@record(kw_only=True)
class HybridScratch:
    """Where each part starts, in bytes. The im2col rows come first."""

    factors: I32
    unpacked: I32
    runs: I32
    lines: I32


@record(kw_only=True)
class HybridLayer:
    window: Window
    """Its images are the samples, each of which is rounded by its own range."""
    is_symmetric: Bool
    groups: I32
    group_channels: I32
    tiled_channels: I32
    """Those of a group that `weights` has. The last few may be in `other_weights`."""
    depth: I32
    """The values of a group's im2col row, with the zeros that end it."""
    block_channels: I32
    piece_depth: I32
    is_4bit: Bool
    """Each byte has a weight of its piece's first half above one of the second half."""
    weights: AnyArray
    """[group][block][piece], and then as the core's products read them."""
    other_weights: I8Array
    """[group][channel][depth]."""
    channels_per_scale: I32
    scales: F32Array
    bias: F32Array
    """Empty if it is all zeros."""
    clamp: FloatClamp
    repeats: I32
    """A line holds each input value so many times, which is a depthwise layer's multiplier."""
    line_values: I32
    run_values: I32
    runs_per_line: I32
    """A group's window has so many runs of values on each line."""
    scratch: HybridScratch


def hybrid_lowering(loops: HybridLoops) -> KernelLowering:
    @lowers(conv_2d_hybrid, depthwise_hybrid, fully_connected_hybrid)
    def lower_hybrid(step: Step[FloatLayerParams], target: Target) -> Lowered | None:
        if (matrix := constant_matrix(step)) is None or matrix.rounding == InputRounding.NONE:
            return None
        if not sums_in_integers(step, matrix):
            raise Declined("its sums or its clamp do not suit integers")
        return lower_rounded(step, matrix, target, loops)

    return lower_hybrid


def constant_matrix(step: Step[FloatLayerParams]) -> ScaledMatrix | None:
    """None if the weights or the bias are computed."""
    x, weights, bias = step.inputs
    assert x is not None and weights is not None and step.prepare is not None
    if weights.data is None or (bias and bias.data is None) or not x.size:
        return None
    (matrix,) = step.prepare(step.params, weights.data, bias.data if bias else None)
    assert isinstance(matrix, ScaledMatrix)
    return matrix


def sums_in_integers(step: Step[FloatLayerParams], matrix: ScaledMatrix) -> bool:
    """Whether `lower_rounded` is right for it. The C clamps a float by its bits."""
    columns, clamp = matrix.columns, float_clamp_of(step.params)
    fits = len(columns) <= MOST_PRODUCTS and columns.min() >= -128 and columns.max() <= 127
    return bool(matrix.rounding != InputRounding.NONE and fits and clamp.min <= 0 <= clamp.max)


def equal_run(values: Array) -> int:
    """The greatest length such that the values are whole runs of it, each all alike."""
    return int(np.gcd.reduce([len(values), *(np.flatnonzero(np.diff(values)) + 1)]))


def lower_rounded(
    step: Step[FloatLayerParams], matrix: ScaledMatrix, target: Target, loops: HybridLoops
) -> Lowered:
    x, y, window = step.operands[0], step.outputs[0], window_of(step)
    rows, channels = matrix.columns.T.astype(INT8), window.output_c
    if step.kernel is fully_connected_hybrid:
        window = replace(window, images=window.pixels, input_w=1, output_w=1)
    group_depth = rows.shape[1] // window.taps
    groups = window.input_c // group_depth
    is_depthwise = group_depth == 1 and groups > 1
    driver = (
        "depthwise" if is_depthwise else "rows" if groups == 1 and window.patches_are_the_input else "windows"
    )
    weights = _depthwise_weights(rows) if is_depthwise else _dense_weights(rows, groups, loops, target)
    repeats = channels // groups if is_depthwise else 1
    line_values = window.columns.extent * window.input_c * repeats
    runs_per_line = 1 if groups == 1 and window.dilation_w == 1 else window.filter_w
    has_lines = driver != "rows"
    sizes = [
        0 if is_depthwise else min(window.pixels, 2) * groups * weights.depth * INT16.itemsize,
        (has_lines or window.pixels > window.images) * round_up(channels, _TILE) * FLOAT32.itemsize,
        weights.is_4bit * weights.block_channels * weights.piece_depth,
        has_lines * window.filter_h * runs_per_line * INT32.itemsize,
        # A depthwise layer's last tile may read past its pixel.
        has_lines * (window.rows.reach * line_values + _TILE) * INT16.itemsize,
    ]
    *starts, scratch_bytes = np.cumsum([round_up(size, 4) for size in sizes]).tolist()
    run = equal_run(matrix.scales)
    params = HybridLayer(
        window=window,
        is_symmetric=matrix.rounding == InputRounding.SYMMETRIC,
        groups=groups,
        group_channels=channels // groups,
        **weights._asdict(),
        channels_per_scale=run,
        # An unpacked weight is in its byte's high half.
        scales=matrix.scales[::run] / (16 if weights.is_4bit else 1),
        bias=matrix.bias[: channels * bool(matrix.bias.any())],
        clamp=float_clamp_of(step.params),
        repeats=repeats,
        line_values=line_values,
        run_values=window.filter_w * group_depth // runs_per_line,
        runs_per_line=runs_per_line,
        scratch=HybridScratch(factors=starts[0], unpacked=starts[1], runs=starts[2], lines=starts[3]),
    )
    lowered = one_call(f"{loops.stem}_{driver}", params, x, y, scratch_bytes=scratch_bytes)
    return replace(lowered, overlap_offset=window_overlap_offset(window, x, y, read_first=1))


class _Weights(NamedTuple):
    """These are fields of `HybridLayer`."""

    tiled_channels: int
    depth: int
    block_channels: int
    piece_depth: int
    is_4bit: bool
    weights: Array
    other_weights: Array


def _depthwise_weights(rows: Array) -> _Weights:
    """They are [tile][tap][channel of the tile] on every core, and too few to be worth unpacking."""
    channels, taps = rows.shape
    tiles = np.pad(rows, [(0, -channels % _TILE), (0, 0)]).reshape(-1, _TILE, taps)
    return _Weights(channels, taps, _BLOCK, taps, False, tiles.swapaxes(1, 2), np.zeros(0, INT8))


def _dense_weights(rows: Array, groups: int, loops: HybridLoops, target: Target) -> _Weights:
    channels, depth = len(rows) // groups, round_up(rows.shape[1], loops.depth_multiple)
    block, piece = min(_UNPACKED_CHANNELS, round_up(channels, _TILE)), min(depth, _UNPACKED_DEPTH)
    # Unless flash is short, they must save more of it than they take scratch.
    pays = target.compactness or rows.size // 2 > block * piece
    if not (is_4bit := bool(pays and rows.min() >= -8 and rows.max() <= 7)):
        block, piece = _BLOCK, depth
    padding = -channels % _TILE
    fills = padding * depth * groups <= max(_PADDING_BYTES, _PADDING_SHARE * rows.size)
    tiled = channels + padding if fills else channels - channels % _TILE
    widths = [(0, 0), (0, padding * fills), (0, depth - rows.shape[1])]
    padded = np.pad(rows.reshape(groups, channels, -1) * (16 if is_4bit else 1), widths)
    parts = [np.zeros(0, UINT8)]
    for group in padded[:, :tiled]:
        for first in range(0, tiled, block):
            for start in range(0, depth, piece):
                some = group[first : first + block, start : start + piece]
                packed = loops.pack(some.reshape(-1, _TILE, some.shape[1])).ravel().view(UINT8)
                high, low = np.split(packed, 2)
                parts.append(high | low >> 4 if is_4bit else packed)
    words = np.concatenate(parts).view(INT32)
    return _Weights(min(tiled, channels), depth, block, piece, is_4bit, words, padded[:, tiled:])
