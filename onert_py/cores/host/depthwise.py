"""Depthwise convolution, for the kernel of depthwise.h."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT32, Array, aligned_copy, round_up
from onert_py.base.c_fields import I32, AnyArray, I32Array
from onert_py.base.records import record
from onert_py.cores.host.channels import OutputRange
from onert_py.cores.host.convolution import convolve
from onert_py.cores.host.geometry import grid, is_modest
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.cores.host.interleaving import interleaving
from onert_py.cores.host.layer import WIDE_DEPTH, Format, VectorLayer, vector_layer
from onert_py.graph.windows import Axis
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import LayerStep
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.convolution import depthwise_float, depthwise_quantized


@record(kw_only=True)
class DepthwiseParams:
    images: I32
    image_bytes: I32
    output_rows: I32
    band_rows: I32
    row_units: I32
    row_elements: I32
    interleave_counts: I32Array
    """How many rows each band interleaves."""
    interleavings: I32Array
    """For each, its place in the scratch, then the offset in bytes of each source; -1 is `padding_row`."""
    padding_row: AnyArray
    flips: I32
    padding_vectors: I32
    padding_starts: I32Array
    """The vectors of the scratch that are first filled with `padding_word`."""
    padding_word: I32
    unit_outputs: I32
    unit_starts: I32Array
    taps: I32
    tap_starts: I32Array
    """[band][tap]"""
    weights: AnyArray
    channels: AnyArray
    output: OutputRange


@lowers(depthwise_quantized, depthwise_float)
def lower_depthwise(step: LayerStep, target: Target) -> Lowered | None:
    layer = vector_layer(step, instruction_set(target))
    return depthwise(layer) if layer else None


def depthwise(layer: VectorLayer) -> Lowered | None:
    if layer.group_channels > 1 or layer.groups == 1:
        return convolve(_as_convolution(layer))
    if layer.format is Format.WIDE and layer.taps > WIDE_DEPTH:
        return None
    if layer.format is Format.FLOAT:
        from onert_py.cores.host.sliding import sliding

        if lowered := sliding(layer):
            return lowered
    return _depthwise(layer)


def _as_convolution(layer: VectorLayer) -> VectorLayer:
    """With a depth multiplier it is a grouped convolution; a few integer groups are faster as one."""
    channels, depth = layer.y.shape[3], layer.x.shape[3]
    if layer.format is Format.FLOAT or depth > layer.isa.lanes:
        return layer
    is_own_input = np.arange(channels)[:, None] // (channels // depth) == np.arange(depth)
    return replace(layer, weights=layer.weights * is_own_input[:, None])


def _depthwise(layer: VectorLayer) -> Lowered | None:
    (images, _, width, depth), (rows, columns) = layer.x.shape, layer.window.axes
    lanes, per_word = layer.isa.lanes, layer.format.per_word
    pixels = _pixels_per_unit(depth, columns, lanes)
    order = np.arange(pixels * depth) % depth
    interleaved_rows = -(-rows.taps // per_word)
    row_words = round_up(columns.extent * depth, lanes)
    plan = interleaving(rows, per_word, row_words)
    # The last vector of a unit may read past the last row.
    scratch_words = plan.slots * row_words + lanes
    if not is_modest(4 * scratch_words, layer.x, layer.y):
        return None

    def pack() -> Array:
        shape = round_up(len(order), lanes), columns.taps, interleaved_rows * per_word
        weights = np.zeros(shape, layer.format.weight_type)
        weights[: len(order), :, : rows.taps] = layer.weights_by_row[order, :, :, 0].swapaxes(1, 2)
        return aligned_copy(
            weights.view(INT32).reshape(-1, lanes, columns.taps * interleaved_rows).swapaxes(1, 2)
        )

    padding = np.ones(row_words, bool)
    padding[columns.pad * depth : (columns.pad + width) * depth] = False
    padding_starts = np.add.outer(
        np.arange(plan.slots) * row_words, np.flatnonzero(padding.reshape(-1, lanes).any(axis=1)) * lanes
    )
    interleavings = np.maximum(plan.interleavings * (width * depth * layer.x.dtype.itemsize), -1)
    interleavings[:, 0] = plan.interleavings[:, 0] * row_words + columns.pad * depth
    params = DepthwiseParams(
        images=images,
        image_bytes=layer.x.nbytes // images,
        output_rows=rows.positions,
        band_rows=plan.band_rows,
        row_units=columns.positions // pixels,
        row_elements=width * depth,
        interleave_counts=plan.interleave_counts,
        interleavings=interleavings,
        padding_row=np.full(
            width * depth, 0 if layer.format is Format.FLOAT else layer.x.zero_point, layer.x.dtype
        ),
        flips=_word_of(layer.flip, layer),
        padding_vectors=padding_starts.size,
        padding_starts=padding_starts,
        padding_word=_word_of(layer.zero, layer),
        unit_outputs=len(order),
        unit_starts=grid(
            (plan.band_rows, plan.row_step * row_words),
            (columns.positions // pixels, len(order) * columns.stride),
        ),
        taps=columns.taps * interleaved_rows,
        tap_starts=plan.tap_slots[:, None] * row_words
        + np.arange(columns.taps)[:, None] * (columns.dilation * depth),
        weights=layer.packed(("depthwise", pixels), pack),
        channels=layer.channel_table(order, layer.zero),
        output=layer.output,
    )
    return one_call(layer.kernel("depthwise"), params, layer.x, layer.y, scratch_bytes=4 * scratch_words)


def _pixels_per_unit(depth: int, columns: Axis, lanes: int) -> int:
    """Adjacent pixels are adjacent in the interleaved rows only at a stride of 1."""
    choices = [pixels for pixels in range(1, lanes + 1) if columns.positions % pixels == 0]
    return (
        min(choices, key=lambda pixels: round_up(pixels * depth, lanes) / pixels)
        if columns.stride == 1
        else 1
    )


def _word_of(operand: int, layer: VectorLayer) -> int:
    """A word that holds the operand in each of its places."""
    size = layer.format.weight_type.itemsize
    return int.from_bytes((operand % 256**size).to_bytes(size, "little") * (4 // size), "little", signed=True)
