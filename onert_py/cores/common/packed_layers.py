"""Layers whose weights are packed in the order that a pixel's loop reads them: packed_layers.h.

Helium, Armv6-M and RISC-V share these params and calls. Each packs its own tiles.
"""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from typing import Annotated, NamedTuple

import numpy as np

from onert_py.base.arrays import INT32, UINT8, UINT32, Array, round_up
from onert_py.base.c_fields import I32, Bool
from onert_py.base.fixedpoint import INT32_MIN
from onert_py.base.records import record
from onert_py.cores.common.windows import (
    WindowWalk,
    as_line,
    im2col_call,
    im2col_windows,
    tap_windows,
    taps_call,
)
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.lowerings import one_call
from onert_py.ops.fused_activation import Clamp, FloatClamp

# Tiles name a channel's input in 16 bits.
_MOST_DEPTHWISE_INPUTS = 1 << 16
_PADDING_ALLOWED = 2048


@record(eq=True)
class FlooredClamp(Clamp):
    sum_floor: I32 = INT32_MIN
    """A doubled sum below it gives `min`, which spares a scalar core half of a ReLU's products."""


@record(kw_only=True)
class PackedLayer:
    packed: Annotated[Array, "const uint32_t *"]
    constants: Annotated[Array, "const uint32_t *"] = field(default_factory=lambda: np.zeros(0, UINT32))
    """Each channel's bias and requantization. Apart from them, equal weights are stored once."""
    group_words: I32
    channels: I32
    """Those of a group, or all of a depthwise layer's."""
    depth: I32
    """The products in a sum."""
    im2col_row_bytes: I32 = 0
    """From one im2col row to the next."""
    tile_pixels: I32 = 1
    reads_in_place: Bool = False
    is_unsigned: Bool
    weight_offset: I32 = 0
    """From a stored weight to the real one, for a core that makes int8 weights unsigned."""
    output_offset: I32 = 0
    value_bytes: I32
    """Those of one output."""
    rounds_once: Bool = False
    """The multipliers are those of a 64-bit accumulator, though the accumulators fit in 32."""
    clamp: FlooredClamp
    float_clamp: FloatClamp
    windows: WindowWalk


class OutputStage(NamedTuple):
    """The fields of `PackedLayer` that depend on how a core requantizes. A float layer has none."""

    clamp: FlooredClamp = FlooredClamp()
    output_offset: int = 0
    rounds_once: bool = False


def has_lanes(layer: Layer) -> bool:
    """Whether each channel reads one input channel of several, with any depth multiplier."""
    return layer.group_depth == 1 and 1 < layer.groups <= _MOST_DEPTHWISE_INPUTS


def lane_sources(layer: Layer, lanes: int) -> Array:
    """[tile, lane]: the input channel that each channel reads. Spare lanes read the last."""
    channels = np.minimum(np.arange(round_up(layer.channels, lanes)), layer.channels - 1)
    return np.reshape(channels // layer.group_channels, (-1, lanes))


def pads_cheaply(layer: Layer, lanes: int) -> bool:
    """Whether whole tiles waste little flash. A long dense layer with one output would grow fourfold."""
    spare = -layer.group_channels % lanes * layer.groups * layer.weights[0].size
    return bool(spare <= max(_PADDING_ALLOWED, layer.weights.size // 4))


def in_tiles(values: Array, lanes: int) -> Array:
    """[channel, ...] as [tile, ..., lane], with zeros in the spare lanes."""
    padded = np.zeros((round_up(len(values), lanes), *values.shape[1:]), values.dtype)
    padded[: len(values)] = values
    return np.moveaxis(padded.reshape(-1, lanes, *values.shape[1:]), 1, -1)


def tile_by_tile(*parts: Array) -> Array:
    """The bytes of each tile's share of each part, in turn."""
    rows = [np.ascontiguousarray(part).reshape(len(part), part[:1].size).view(UINT8) for part in parts]
    return np.concatenate(rows, axis=1).ravel()


def words(values: Array) -> Array:
    """Integers, wrapped to 32 bits."""
    return values.astype(INT32)


def group_slices(layer: Layer) -> Iterable[slice]:
    count = layer.group_channels
    return (slice(first, first + count) for first in range(0, layer.channels, count))


def tiles_call(
    kernel: str,
    layer: Layer,
    groups: Sequence[Array],
    tile_pixels: int,
    output: OutputStage,
    *,
    constants: Sequence[Array] = (),
    weight_offset: int = 0,
    alignment: int = 1,
    may_read_in_place: bool = True,
) -> Lowered:
    """For a convolution or a dense layer. Gathered im2col rows are aligned.

    `groups` has the bytes of each group's weights, and `constants` those of its constants.
    """
    depth, in_place = layer.taps * layer.group_depth, may_read_in_place and layer.im2col_is_the_input
    params = PackedLayer(
        packed=np.concatenate(groups).view(UINT32),
        constants=np.concatenate([np.zeros(0, UINT8), *constants]).view(UINT32),
        group_words=len(groups[0]) // 4,
        channels=layer.group_channels,
        depth=depth,
        im2col_row_bytes=round_up(depth * layer.x.dtype.itemsize, 1 if in_place else alignment),
        tile_pixels=tile_pixels,
        reads_in_place=in_place,
        is_unsigned=layer.x.dtype == UINT8,
        value_bytes=layer.y.dtype.itemsize,
        weight_offset=weight_offset,
        windows=im2col_windows(layer),
        float_clamp=layer.float_clamp,
        **output._asdict(),
    )
    tile_pixels = min(tile_pixels, layer.pixels)
    if not in_place:
        return im2col_call(kernel, params, layer, tile_pixels, tile_pixels * params.im2col_row_bytes)
    # A tile's last channel is written while its first im2col row is still read.
    overlap_offset = layer.overlap_offset(tile_pixels) + tile_pixels * params.windows.output_bytes
    return replace(
        one_call(kernel, params, layer.x, layer.y), overlap_offset=min(overlap_offset, layer.y.nbytes)
    )


def lanes_call(kernel: str, layer: Layer, packed: Array, output: OutputStage) -> Lowered:
    """For a layer that `has_lanes`, and a kernel that reads a tile's taps before it writes its outputs."""
    params = lanes_params(layer, packed, output)
    return taps_call(kernel, params, layer, ahead=params.windows.output_bytes - params.windows.pixel_bytes)


def lanes_params(layer: Layer, packed: Array, output: OutputStage, padding_values: int = 0) -> PackedLayer:
    return PackedLayer(
        packed=packed.view(UINT32),
        group_words=0,
        channels=layer.channels,
        depth=layer.taps,
        is_unsigned=layer.x.dtype == UINT8,
        value_bytes=layer.y.dtype.itemsize,
        windows=tap_windows(as_line(layer), padding_values),
        float_clamp=layer.float_clamp,
        **output._asdict(),
    )
