"""Packs weights for the indirect matrix product of gemm.h."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT32, Array, aligned_array, round_up
from onert_py.base.c_fields import I32, AnyArray, I32Array
from onert_py.base.records import record
from onert_py.cores.host.channels import OutputRange, float_channels
from onert_py.cores.host.geometry import grid
from onert_py.cores.host.layer import WIDE_DEPTH, Format, VectorLayer
from onert_py.cores.host.staging import Staged
from onert_py.kernels.form import Call, Lowered, Operand
from onert_py.kernels.lowerings import LONGEST_CALL
from onert_py.ops.fused_activation import UNCLAMPED

# This matches gemm.h.
_ROW_VECTORS = 8
_GEMV_FORMATS = (Format.DOT8, Format.DOT16, Format.FLOAT, Format.ACC8, Format.ACC16)
# A block's operands and outputs should fit the first-level cache, or with large weights the second.
_BLOCK_BYTES, _LARGE_BYTES, _BLOCK_ROWS = 24 << 10, 192 << 10, 48
# A multiple of every tile's rows.
_TILE_ROWS = 24


class Product(NamedTuple):
    """Some of a layer's outputs. Each row's operands are segments, at its start plus theirs."""

    weights: Array
    """[column, segment, element]"""
    order: Array
    """Each column's channel in the layer."""
    row_starts: Array
    segment_starts: Array
    output_starts: Array
    part: Hashable
    """A key that tells this packing of the layer's weights from any other."""
    takes_amx: bool
    weight_sums: Array | None = None


@record(kw_only=True)
class ProductRows:
    """Where each row of a product is read and written."""

    rows: I32
    row_starts: I32Array
    output_starts: I32Array


@record(kw_only=True)
class GemmParams(ProductRows):
    block_rows: I32
    channel_count: I32
    segments: I32
    segment_words: I32
    segments_per_spill: I32
    """How many segments a 32-bit sum holds before it must move to a 64-bit one."""
    segment_starts: I32Array
    weights: AnyArray
    channels: AnyArray
    output: OutputRange


def plain_product(rows: int, words: int, columns: int, weights: Array, lanes: int) -> GemmParams:
    """A plain matrix product for a kernel to call: it gives accumulators, with no bias or clamp."""
    return GemmParams(
        rows=rows,
        block_rows=min(rows, _BLOCK_ROWS),
        channel_count=columns,
        segments=1,
        segment_words=words,
        segments_per_spill=1,
        row_starts=grid((rows, 4 * words)),
        segment_starts=grid(),
        output_starts=grid((rows, columns)),
        weights=weights,
        channels=float_channels(np.zeros(columns, INT32), lanes),
        output=OutputRange(float_clamp=UNCLAMPED),
    )


def _pieces(layer: VectorLayer, length: int) -> tuple[int, int]:
    """How many pieces a segment is cut into, and their length."""
    count = -(-length // WIDE_DEPTH) if layer.format is Format.WIDE else 1
    return count, round_up(-(-length // count), layer.format.per_word)


def overrun_bytes(layer: VectorLayer, length: int) -> int:
    """How far past a segment of `length` elements the kernel reads. Those operands meet zero weights."""
    count, piece = _pieces(layer, length)
    return (count * piece - length) * layer.format.weight_type.itemsize


def gemm(layer: VectorLayer, staged: Staged, product: Product) -> Lowered:
    kernel = layer.kernel("gemv" if _is_one_row(layer, product) else "gemm")
    call = Call(kernel, gemm_params(layer, staged, product), (staged.operand, layer.y))
    return Lowered(in_short_calls(call, product), staged.scratch_bytes)


def _is_one_row(layer: VectorLayer, product: Product) -> bool:
    return product.row_starts.size == 1 and layer.format in _GEMV_FORMATS


def gemm_params(layer: VectorLayer, staged: Staged, product: Product) -> GemmParams:
    weights, row_starts, segment_starts = product.weights, product.row_starts, product.segment_starts
    if layer.has_unfit_weights:
        weights, segment_starts = _without_lowest(weights, segment_starts)
    lanes, (columns, segments, length) = layer.isa.lanes, weights.shape
    count, piece = _pieces(layer, length)
    is_one_row = _is_one_row(layer, product)
    panel = lanes * (_ROW_VECTORS if is_one_row else layer.isa.tile_vectors)
    row_bytes = staged.pixel_step + columns * layer.y.dtype.itemsize
    return GemmParams(
        rows=row_starts.size,
        block_rows=_block_rows(row_starts.size, row_bytes, weights.size * layer.format.weight_type.itemsize),
        channel_count=columns,
        segments=segments * count,
        segment_words=piece // layer.format.per_word,
        segments_per_spill=max(WIDE_DEPTH // piece, 1),
        row_starts=row_starts,
        segment_starts=segment_starts[:, None] + grid((count, piece * staged.element_step)),
        output_starts=product.output_starts,
        weights=layer.packed(
            (product.part, weights.shape, panel), lambda: panels(layer, weights, count * piece, panel)
        ),
        channels=layer.channel_table(
            product.order, staged.zero, product.weight_sums, may_floor=not is_one_row
        ),
        output=layer.output,
    )


def in_short_calls(call: Call[ProductRows, Operand], product: Product) -> tuple[Call, ...]:
    """Splits its rows over several calls, so that Ctrl-C need not wait for them all."""
    params, rows = call.params, max(LONGEST_CALL // product.weights.size // _BLOCK_ROWS, 1) * _BLOCK_ROWS
    if params.rows <= rows:
        return (call,)
    cuts = range(rows, params.rows, rows)
    return tuple(
        replace(call, params=replace(params, rows=len(ins), row_starts=ins, output_starts=outs))
        for ins, outs in zip(
            np.split(params.row_starts, cuts), np.split(params.output_starts, cuts), strict=True
        )
    )


def _block_rows(rows: int, row_bytes: int, weight_bytes: int) -> int:
    """Each block reads all the weights, so large ones get larger blocks, and no block is left short."""
    wanted = max((_BLOCK_BYTES if weight_bytes < _LARGE_BYTES else _LARGE_BYTES) // row_bytes, _BLOCK_ROWS)
    return round_up(-(-rows // max(round(rows / wanted), 1)), _TILE_ROWS)


def _without_lowest(weights: Array, segment_starts: Array) -> tuple[Array, Array]:
    """Each word as a segment. One that has a weight of -128 comes twice, with -127 and with -1."""
    words = np.pad(weights, ((0, 0), (0, 0), (0, -weights.shape[2] % 4))).reshape(len(weights), -1, 4)
    starts = np.add.outer(segment_starts, np.arange(0, weights.shape[2], 4)).ravel()
    is_lowest = words == -128
    twice = is_lowest.any(axis=0).any(axis=1)
    rest = -is_lowest[:, twice].astype(words.dtype)
    return np.concatenate([words + is_lowest, rest], axis=1), np.concatenate([starts, starts[twice]])


def panels(layer: VectorLayer, weights: Array, padded_length: int, panel: int) -> Array:
    """[panel][segment][word][column], with `panel` columns in each but the last."""
    columns, segments, length = weights.shape
    padded = np.zeros((round_up(columns, layer.isa.lanes), segments, padded_length), layer.format.weight_type)
    padded[:columns, :, :length] = weights
    words = padded.reshape(len(padded), -1).view(INT32)
    packed = aligned_array((1, words.size), INT32)
    fill_panels(packed, words[None], panel)
    return packed


def fill_panels(packed: Array, words: Array, panel: int) -> None:
    """Each matrix of `words`, [column, word], becomes a row of `packed`."""
    count, columns, depth = words.shape
    whole = columns // panel * panel
    full_panels = words[:, :whole].reshape(count, -1, panel, depth).swapaxes(2, 3)
    packed[:, : whole * depth].reshape(full_panels.shape)[...] = full_panels
    if whole < columns:
        packed[:, whole * depth :].reshape(count, depth, -1)[...] = words[:, whole:].swapaxes(1, 2)
