"""Convolutions and dense layers, as matrix products."""

import numpy as np

from onert_py.cores.host.gemm import Product, overrun_bytes
from onert_py.cores.host.geometry import grid, is_modest
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.cores.host.layer import Format, VectorLayer, vector_layer
from onert_py.cores.host.long_dots import long_dots
from onert_py.cores.host.products import multiply, suits_amx
from onert_py.cores.host.staging import stage
from onert_py.graph.windows import Axis
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import LayerStep, side_by_side
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.target import Target
from onert_py.ops.layers.convolution import conv_2d_float, conv_2d_quantized
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_quantized

# What requantizing and storing a vector costs, in dot products.
_FINISH_COST = 8


@lowers(fully_connected_quantized, fully_connected_float)
def lower_fully_connected(step: LayerStep, target: Target) -> Lowered | None:
    layer = vector_layer(step, instruction_set(target), may_be_one_row=True)
    return dense(layer) if layer else None


def dense(layer: VectorLayer) -> Lowered | None:
    return long_dots(layer) or convolve(layer)


@lowers(conv_2d_quantized, conv_2d_float)
def lower_conv_2d(step: LayerStep, target: Target) -> Lowered | None:
    if (layer := vector_layer(step, instruction_set(target), may_be_one_row=True)) is None:
        return None
    return conv_2d(layer)


def conv_2d(layer: VectorLayer) -> Lowered | None:
    axes = layer.window.axes
    is_plain_3x3 = all(axis.taps == 3 and axis.stride == axis.dilation == 1 < axis.positions for axis in axes)
    if is_plain_3x3 and layer.groups == 1:
        from onert_py.cores.host.winograd import winograd

        if lowered := winograd(layer):
            return lowered
    return convolve(layer)


def convolve(layer: VectorLayer) -> Lowered | None:
    window, channels, groups, group_depth = layer.window, layer.channels, layer.groups, layer.group_depth
    rows, columns = window.axes
    # Where a filter row lies on adjacent operands, it is one segment; else each tap is.
    is_dense = groups == 1 and (columns.dilation == 1 or columns.taps == 1)
    pixels = _pixels_per_row(layer, rows, columns) if is_dense else 1
    weights = side_by_side(layer.weights_by_row, pixels, columns.stride)
    length = weights.shape[2] * window.input_c if is_dense else group_depth
    extents = rows.extent, columns.extent
    matrices = weights.reshape(groups, len(weights) // groups, -1, length)
    takes_amx = suits_amx(layer, window.pixels // pixels, matrices.shape[1:])
    overrun = 0 if takes_amx else overrun_bytes(layer, length)
    staged = stage(
        layer.operands, window.input_shape, (rows.pad, columns.pad), extents, overrun, reader_flips=takes_amx
    )
    if not is_modest(staged.scratch_bytes, layer.x, layer.y):
        return None
    row_starts = grid(
        (window.images, staged.image_step),
        (rows.positions, rows.stride * staged.row_step),
        (columns.positions // pixels, pixels * columns.stride * staged.pixel_step),
    )
    segment_starts = grid(
        (rows.taps, rows.dilation * staged.row_step),
        (1 if is_dense else columns.taps, columns.dilation * staged.pixel_step),
    )
    orders = (np.arange(len(weights)) % channels).reshape(groups, -1)
    products = [
        Product(
            matrix,
            order,
            row_starts=row_starts + group * group_depth * staged.element_step,
            segment_starts=segment_starts,
            output_starts=np.arange(len(row_starts)) * len(weights) + order[0],
            part=(group, pixels, columns.stride),
            takes_amx=takes_amx,
        )
        for group, (matrix, order) in enumerate(zip(matrices, orders, strict=True))
    ]
    return multiply(layer, staged, products)


def _pixels_per_row(layer: VectorLayer, rows: Axis, columns: Axis) -> int:
    """How many adjacent outputs to compute as one, so that few channels still fill a vector."""
    channels, depth, lanes = layer.channels, layer.group_depth, layer.isa.lanes
    # A zero weight does not cancel an infinite float, which would then spread to its neighbours.
    if channels >= lanes or layer.format is Format.FLOAT:
        return 1

    def cost(pixels: int) -> float:
        words = -(-(columns.taps + (pixels - 1) * columns.stride) * depth // layer.format.per_word)
        return (rows.taps * words + _FINISH_COST) * -(-pixels * channels // lanes) / pixels

    return min((pixels for pixels in range(1, lanes + 1) if columns.positions % pixels == 0), key=cost)
