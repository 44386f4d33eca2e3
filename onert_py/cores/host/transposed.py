"""Transposed convolutions, as a matrix product for each phase of the stride."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT32
from onert_py.cores.host.gemm import Product, overrun_bytes
from onert_py.cores.host.geometry import grid, is_modest
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.cores.host.layer import VectorLayer, vector_layer
from onert_py.cores.host.products import multiply, suits_amx
from onert_py.cores.host.staging import stage
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import LayerStep
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.target import Target
from onert_py.ops.layers.transposed_convolution import transpose_conv_float, transpose_conv_quantized


class _Phase(NamedTuple):
    """Along one axis of a transposed convolution: the outputs that meet the same taps."""

    first_output: int
    outputs: int
    taps: slice
    first_input: int
    """The first input of the first output. It is negative within the padding."""


@lowers(transpose_conv_quantized, transpose_conv_float)
def lower_transpose_conv(step: LayerStep, target: Target) -> Lowered | None:
    layer = vector_layer(step, instruction_set(target))
    return transposed(layer) if layer else None


def transposed(layer: VectorLayer) -> Lowered | None:
    """Each phase of the stride is an ordinary convolution, with some of the taps in reverse."""
    window = layer.window
    if window.stride_h > window.filter_h or window.stride_w > window.filter_w:
        return None
    (images, height, width, depth), (_, out_height, out_width, channels) = layer.x.shape, layer.y.shape
    row_phases = list(_phases(out_height, window.filter_h, window.stride_h, window.pad_h))
    column_phases = list(_phases(out_width, window.filter_w, window.stride_w, window.pad_w))
    pads = (window.filter_h - 1) // window.stride_h, (window.filter_w - 1) // window.stride_w
    extents = (
        pads[0] + max(height, (out_height - 1 + window.pad_h) // window.stride_h + 1),
        pads[1] + max(width, (out_width - 1 + window.pad_w) // window.stride_w + 1),
    )
    overrun = max(overrun_bytes(layer, taps * depth) for taps in (max(pads[1], 1), pads[1] + 1))
    staged = stage(layer.operands, layer.x.shape, pads, extents, overrun)
    if not is_modest(staged.scratch_bytes, layer.x, layer.y):
        return None
    products = []
    for row, column in product(row_phases, column_phases):
        weights = layer.weights_by_row[:, row.taps, column.taps]
        inputs = grid(
            (images, staged.image_step), (row.outputs, staged.row_step), (column.outputs, staged.pixel_step)
        )
        outputs = grid(
            (images, out_height * out_width),
            (row.outputs, window.stride_h * out_width),
            (column.outputs, window.stride_w),
        )
        start = (row.first_input + pads[0]) * staged.row_step + (
            column.first_input + pads[1]
        ) * staged.pixel_step
        matrix = weights.reshape(channels, weights.shape[1], -1)
        products.append(
            Product(
                matrix,
                np.arange(channels),
                row_starts=inputs + start,
                segment_starts=grid((weights.shape[1], staged.row_step)),
                output_starts=(outputs + row.first_output * out_width + column.first_output) * channels,
                part=(row.taps.start, row.taps.step, column.taps.start, column.taps.step),
                takes_amx=suits_amx(layer, len(inputs), matrix.shape),
                weight_sums=weights.sum(axis=(1, 2, 3), dtype=INT32) if staged.zero else None,
            )
        )
    return multiply(layer, staged, products)


def _phases(outputs: int, taps: int, stride: int, pad: int) -> Iterator[_Phase]:
    for first_output in range(min(stride, outputs)):
        last_input, first_tap = divmod(first_output + pad, stride)
        own_taps = range(first_tap, taps, stride)
        count = len(range(first_output, outputs, stride))
        yield _Phase(first_output, count, slice(own_taps[-1], None, -stride), last_input - len(own_taps) + 1)
