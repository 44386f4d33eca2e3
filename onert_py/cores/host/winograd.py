"""3x3 convolutions of stride 1, for the kernel of winograd.h."""

import numpy as np

from onert_py.base.arrays import CACHE_LINE, INT32, Array, aligned_array, round_up
from onert_py.base.c_fields import F32, I32, AnyArray, I32Array
from onert_py.base.records import record
from onert_py.cores.host.channels import OutputRange
from onert_py.cores.host.gemm import (
    GemmParams,
    Product,
    fill_panels,
    gemm_params,
    plain_product,
)
from onert_py.cores.host.geometry import grid
from onert_py.cores.host.layer import Format, VectorLayer
from onert_py.cores.host.staging import Staged, stage
from onert_py.kernels.form import Call, Lowered, Scratch

# With fewer channels the transforms cost more than they save, and with fewer tiles the larger weights do.
_FEWEST_CHANNELS, _FEWEST_TILES = 16, 9
# Four times a sum of so many channels' products fits in 32 bits.
_MOST_DEPTH = (1 << 29) // (9 * 255 * 255)
_BLOCK_TILES = 24
# In float, any input may meet any weight of its channel, and the rounding of that product stays in the sum.
# Up to this product, a rounding is under 1e-4.
_LARGEST_PRODUCT = 2.0**10
# With operands up to this, the transforms neither overflow nor lose anything to underflow.
_LARGEST_OPERAND = 2.0**60


@record(kw_only=True)
class WinogradParams:
    tiles: I32
    channel_count: I32
    row_step: I32
    pixel_step: I32
    plane_bytes: I32
    sum_plane_bytes: I32
    output_row_step: I32
    patch_starts: I32Array
    output_starts: I32Array
    product: GemmParams
    """That of the first plane, for a block of tiles. The other planes' weights follow its own."""
    channels: AnyArray
    output: OutputRange


@record(kw_only=True)
class FloatWinogradParams:
    winograd: WinogradParams
    input_bytes: I32
    largest_input: F32
    direct: GemmParams
    """The same layer as a direct sum, for an input that has a larger magnitude or a NaN."""


def winograd(layer: VectorLayer) -> Lowered | None:
    """For a convolution of one group, with 3x3 adjacent taps and a stride of 1."""
    (rows, columns), images = layer.window.axes, layer.window.images
    depth, channels, isa = layer.group_depth, layer.channels, layer.isa
    pixel_bytes = depth * layer.format.weight_type.itemsize
    tiles = -(-rows.positions // 2) * -(-columns.positions // 2)
    if (
        layer.format not in (Format.DOT16, Format.ACC16, Format.FLOAT)
        or pixel_bytes % 4
        or pixel_bytes < isa.vector_bytes
    ):
        return None
    if min(depth, channels) < _FEWEST_CHANNELS or depth > _MOST_DEPTH or tiles < _FEWEST_TILES:
        return None
    largest_weight = float(np.abs(layer.weights).max()) if layer.format is Format.FLOAT else 0.0
    if not largest_weight <= _LARGEST_OPERAND:
        return None
    extents = rows.extent, columns.extent
    staged = stage(layer.operands, layer.x.shape, (rows.pad, columns.pad), extents, 0)
    padded_channels = round_up(channels, isa.lanes)
    # One extra cache line keeps the planes out of each other's cache sets.
    plane_bytes, sum_plane_bytes = (
        round_up(_BLOCK_TILES * size, 2 * CACHE_LINE) + CACHE_LINE
        for size in (pixel_bytes, 4 * padded_channels)
    )

    def starts(image_step: int, row_step: int, pixel_step: int) -> Array:
        # With an odd size, the last tile overlaps the one before.
        ys, xs = (np.minimum(np.arange(0, axis.positions, 2), axis.positions - 2) for axis in (rows, columns))
        tiles = np.add.outer(ys * row_step, xs * pixel_step)
        return np.asarray(np.add.outer(np.arange(images) * image_step, tiles))

    weights = layer.packed("winograd", lambda: _packed(layer, padded_channels))
    product = plain_product(_BLOCK_TILES, pixel_bytes // 4, padded_channels, weights, isa.lanes)
    row_step = columns.positions * channels
    params: WinogradParams | FloatWinogradParams
    params = WinogradParams(
        tiles=images * tiles,
        channel_count=channels,
        row_step=staged.row_step,
        pixel_step=pixel_bytes,
        plane_bytes=plane_bytes,
        sum_plane_bytes=sum_plane_bytes,
        output_row_step=row_step,
        patch_starts=starts(staged.image_step, staged.row_step, pixel_bytes),
        output_starts=starts(rows.positions * row_step, row_step, channels),
        product=product,
        channels=layer.channel_table(np.arange(channels), 0),
        output=layer.output,
    )
    if layer.format is Format.FLOAT:
        params = FloatWinogradParams(
            winograd=params,
            input_bytes=images * staged.image_step,
            largest_input=_LARGEST_PRODUCT / max(largest_weight, _LARGEST_PRODUCT / _LARGEST_OPERAND),
            direct=_direct_sum(layer, staged),
        )
    planes = Scratch(round_up(staged.scratch_bytes, CACHE_LINE))
    call = Call(layer.kernel("winograd"), params, (staged.operand, layer.y, planes))
    return Lowered((*staged.calls, call), planes.offset + 16 * (plane_bytes + sum_plane_bytes))


def _direct_sum(layer: VectorLayer, staged: Staged) -> GemmParams:
    images, height, width, channels = layer.y.shape
    product = Product(
        weights=layer.weights.reshape(channels, 3, -1),
        order=np.arange(channels),
        row_starts=grid((images, staged.image_step), (height, staged.row_step), (width, staged.pixel_step)),
        segment_starts=grid((3, staged.row_step)),
        output_starts=grid((images * height * width, channels)),
        part="direct",
        takes_amx=False,
    )
    return gemm_params(layer, staged, product)


def _packed(layer: VectorLayer, padded_channels: int) -> Array:
    """The panels of each of the 16 planes."""
    channels, _, depth = layer.weights.shape
    taps = np.zeros((3, 3, padded_channels, depth), layer.format.weight_type)
    taps[:, :, :channels] = layer.weights_by_row.transpose(1, 2, 0, 3)
    if layer.format is Format.FLOAT:
        taps /= 4
    words = padded_channels * depth // layer.format.per_word
    packed = aligned_array((16, words), INT32)
    # Panels only reorder, so the nine taps are laid out first.
    panels = np.empty((9, words), INT32)
    fill_panels(
        panels, taps.reshape(9, padded_channels, depth).view(INT32), layer.isa.lanes * layer.isa.tile_vectors
    )
    half = np.empty((4, 3, depth * padded_channels), taps.dtype)
    _spread(half, panels.view(taps.dtype).reshape(3, 3, -1))
    _spread(packed.view(taps.dtype).reshape(4, 4, -1).swapaxes(0, 1), half.swapaxes(0, 1))
    return packed


def _spread(four: Array, three: Array) -> None:
    """Twice the transform of the weights, along the first axis."""
    ends = three[0] + three[2]
    np.add(three[0], three[0], out=four[0])
    np.add(ends, three[1], out=four[1])
    np.subtract(ends, three[1], out=four[2])
    np.add(three[2], three[2], out=four[3])
