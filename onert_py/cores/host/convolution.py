"""Convolutions and dense layers, as matrix products."""

import numpy as np

from onert_py.base.arrays import Array, Shape
from onert_py.cores.host.gemm import Product, overrun_bytes
from onert_py.cores.host.geometry import Axis, grid, is_modest
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.cores.host.layer import Format, Layer, layer_of
from onert_py.cores.host.long_dots import long_dots
from onert_py.cores.host.products import multiply, suits_amx
from onert_py.cores.host.staging import stage
from onert_py.graph.step import Step
from onert_py.kernel_data import ConvQuant, FloatConv2D
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.target import Target
from onert_py.ops.layers.convolution import conv_2d_float, conv_2d_quantized
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_quantized

# What requantizing and storing a vector costs, in dot products.
_FINISH_COST = 8


def axes_of(params: ConvQuant | FloatConv2D, output_shape: Shape) -> tuple[Axis, Axis]:
    return (
        Axis(output_shape[1], params.filter_h, params.stride_h, params.dilation_height_factor, params.pad_h),
        Axis(output_shape[2], params.filter_w, params.stride_w, params.dilation_width_factor, params.pad_w),
    )


@lowers(fully_connected_quantized, fully_connected_float)
def lower_fully_connected(step: Step, target: Target) -> Lowered | None:
    layer = layer_of(step, instruction_set(target), may_be_one_row=True)
    return dense(layer) if layer else None


def dense(layer: Layer) -> Lowered | None:
    depth = layer.weights.shape[3]
    rows = layer.x.size // depth
    return long_dots(layer) or convolve(layer, (1, 1, rows, depth), Axis(1, 1), Axis(rows, 1))


@lowers(conv_2d_quantized, conv_2d_float)
def lower_conv_2d(step: Step, target: Target) -> Lowered | None:
    if (layer := layer_of(step, instruction_set(target), may_be_one_row=True)) is None:
        return None
    return conv_2d(layer, step.params)


def conv_2d(layer: Layer, params: ConvQuant | FloatConv2D) -> Lowered | None:
    axes = axes_of(params, layer.y.shape)
    is_plain_3x3 = all(axis.taps == 3 and axis.stride == axis.dilation == 1 < axis.positions for axis in axes)
    if is_plain_3x3 and layer.weights.shape[3] == layer.x.shape[3]:
        from onert_py.cores.host.winograd import winograd

        if lowered := winograd(layer, *axes):
            return lowered
    return convolve(layer, layer.x.shape, *axes)


def convolve(layer: Layer, shape: Shape, rows: Axis, columns: Axis) -> Lowered | None:
    images, height, width, depth = shape
    channels, _, _, group_depth = layer.weights.shape
    groups = depth // group_depth
    # Where a filter row lies on adjacent operands, it is one segment; else each tap is.
    is_dense = groups == 1 and (columns.dilation == 1 or columns.taps == 1)
    pixels = _pixels_per_row(layer, rows, columns) if is_dense else 1
    weights = _side_by_side(layer.weights, pixels, columns.stride)
    length = weights.shape[2] * depth if is_dense else group_depth
    extents = rows.extent(height), columns.extent(width)
    matrices = weights.reshape(groups, len(weights) // groups, -1, length)
    takes_amx = suits_amx(layer, images * rows.positions * columns.positions // pixels, matrices.shape[1:])
    overrun = 0 if takes_amx else overrun_bytes(layer, length)
    staged = stage(layer.operands, shape, (rows.pad, columns.pad), extents, overrun, reader_flips=takes_amx)
    if not is_modest(staged.scratch_bytes, layer.x, layer.y):
        return None
    row_starts = grid(
        (images, staged.image_step),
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


def _pixels_per_row(layer: Layer, rows: Axis, columns: Axis) -> int:
    """How many adjacent outputs to compute as one, so that few channels still fill a vector."""
    channels, depth, lanes = len(layer.weights), int(layer.weights.shape[3]), layer.isa.lanes
    # A zero weight does not cancel an infinite float, which would then spread to its neighbours.
    if channels >= lanes or layer.format is Format.FLOAT:
        return 1

    def cost(pixels: int) -> float:
        words = -(-(columns.taps + (pixels - 1) * columns.stride) * depth // layer.format.per_word)
        return (rows.taps * words + _FINISH_COST) * -(-pixels * channels // lanes) / pixels

    return min((pixels for pixels in range(1, lanes + 1) if columns.positions % pixels == 0), key=cost)


def _side_by_side(weights: Array, pixels: int, stride: int) -> Array:
    """The filter that gives `pixels` adjacent outputs as its channels."""
    if pixels == 1:
        return weights
    channels, height, width, depth = weights.shape
    wider = np.zeros((pixels, channels, height, width + (pixels - 1) * stride, depth), weights.dtype)
    for pixel in range(pixels):
        wider[pixel, :, :, pixel * stride : pixel * stride + width] = weights
    return wider.reshape(-1, *wider.shape[2:])
