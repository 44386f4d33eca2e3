"""A transposed convolution as an ordinary one.

That gives, as its channels, the block of stride_h x stride_w output pixels that each input pixel starts.
Copies then lay the blocks out, and crop the padding.
"""

import itertools
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from onert_py.base.arrays import Array, Shape
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.kernel_data import ConvQuant
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import in_sequence, lower, lowers
from onert_py.kernels.portable.movement.copies import lower_copies
from onert_py.kernels.target import Target
from onert_py.ops.copies import Copies, Pairs, constant
from onert_py.ops.layers.conv_layer import ConvParams
from onert_py.ops.layers.convolution import conv_2d_float, conv_2d_quantized
from onert_py.ops.layers.transposed_convolution import transpose_conv_float, transpose_conv_quantized

_Params = TypeVar("_Params")

# A stride beyond the filter fills blocks with taps of zero.
_MOST_STRIDE_PER_TAP = 4
# Each pixel of a block takes a call.
_MOST_BLOCK_PIXELS = 1024


class _Blocks(NamedTuple):
    """The blocks along one axis."""

    stride: int
    positions: int
    crop: int
    """How much of the first block lies in the padding."""
    taps: int
    pad: int
    """The ordinary convolution's taps and padding."""


@lowers(transpose_conv_float, transpose_conv_quantized)
def lower_transpose_conv(step: Step[ConvParams], target: Target) -> Lowered | None:
    params, (x, weights, bias), (y,) = step.params, step.inputs, step.outputs
    assert x is not None and weights is not None
    if not x.size:
        return None
    if max(params.stride_h / params.filter_h, params.stride_w / params.filter_w) > _MOST_STRIDE_PER_TAP:
        return None
    rows = _blocks(y.shape[1], params.filter_h, params.stride_h, params.pad_h)
    columns = _blocks(y.shape[2], params.filter_w, params.stride_w, params.pad_w)
    pixels = rows.stride * columns.stride
    if pixels > _MOST_BLOCK_PIXELS:
        return None
    zeros = -params.per_channel_weights_offset if isinstance(params, ConvQuant) else np.zeros(y.shape[3])
    channels = pixels * y.shape[3]
    filters, filter_copies = _rearranged(
        _block_filters,
        (rows, columns),
        (weights, constant(zeros.astype(weights.dtype))),
        (channels, rows.taps, columns.taps, x.shape[3]),
    )
    biases, bias_copies = (None, []) if bias is None else _rearranged(_repeat, None, (bias,), (channels,))
    blocks = (
        y if pixels == 1 else invented(y.dtype, (y.shape[0], rows.positions, columns.positions, channels))
    )
    of_blocks, inputs = _block_params(params, rows, columns), (x, filters, biases)
    convolution = (
        Step(conv_2d_quantized, of_blocks, inputs, (blocks,))
        if isinstance(of_blocks, ConvQuant)
        else Step(conv_2d_float, of_blocks, inputs, (blocks,))
    )
    steps = [*filter_copies, *bias_copies, convolution]
    if blocks is not y:
        steps.append(Step(_lay_out, (rows, columns), (blocks,), (y,)))
    parts = [(lower if part is convolution else lower_copies)(part, target) for part in steps]
    if len(parts) == 1:
        return parts[0]
    return in_sequence(parts, [part.outputs[0] for part in steps[:-1]], target)


def _rearranged(
    copies: Copies[_Params], params: _Params, inputs: tuple[Tensor, ...], shape: Shape
) -> tuple[Tensor, list[Step]]:
    """A constant if the inputs are. Otherwise a temporary, with the step that fills it."""
    if any(x.data is None for x in inputs):
        temporary = invented(inputs[0].dtype, shape)
        return temporary, [Step(copies, params, inputs, (temporary,))]
    data = np.empty(shape, inputs[0].dtype)
    copies(params, *(np.asarray(x.data) for x in inputs), data)
    return replace(constant(data), stored_type=inputs[0].stored_type), []


def _blocks(outputs: int, taps: int, stride: int, pad: int) -> _Blocks:
    skipped, crop = divmod(pad, stride)
    block_taps = -(-taps // stride)
    return _Blocks(stride, -(-(crop + outputs) // stride), crop, block_taps, block_taps - 1 - skipped)


@Copies
def _block_filters(axes: tuple[_Blocks, _Blocks], weights: Array, zeros: Array, out: Array) -> Pairs:
    """Each pixel of a block meets every stride-th tap, in reverse. `zeros` has each channel's zero."""
    rows, columns = axes
    by_pixel = out.reshape(rows.stride, columns.stride, len(weights), *out.shape[1:])
    if out.size > weights.size:
        yield by_pixel, zeros[:, None, None, None]
    for y, x in itertools.product(range(rows.stride), range(columns.stride)):
        taps = weights[:, y :: rows.stride, x :: columns.stride]
        yield by_pixel[y, x, :, ::-1, ::-1][:, : taps.shape[1], : taps.shape[2]], taps


@Copies
def _repeat(params: None, bias: Array, out: Array) -> Pairs:
    yield out.reshape(-1, bias.size), bias.reshape(-1)


def _block_params(params: ConvParams, rows: _Blocks, columns: _Blocks) -> ConvParams:
    params = replace(
        params,
        stride_h=1,
        stride_w=1,
        filter_h=rows.taps,
        filter_w=columns.taps,
        pad_h=rows.pad,
        pad_w=columns.pad,
    )
    if not isinstance(params, ConvQuant):
        return params
    pixels = rows.stride * columns.stride
    return replace(
        params,
        per_channel_output_multiplier=np.tile(params.per_channel_output_multiplier, pixels),
        per_channel_output_shift=np.tile(params.per_channel_output_shift, pixels),
        per_channel_weights_offset=np.tile(params.per_channel_weights_offset, pixels),
    )


@Copies
def _lay_out(axes: tuple[_Blocks, _Blocks], blocks: Array, out: Array) -> Pairs:
    rows, columns = axes
    split = blocks.reshape(*blocks.shape[:3], rows.stride, columns.stride, -1)
    for y, x in itertools.product(range(rows.stride), range(columns.stride)):
        pixels = out[:, y :: rows.stride, x :: columns.stride]
        (top, row), (left, column) = (
            divmod(y + rows.crop, rows.stride),
            divmod(x + columns.crop, columns.stride),
        )
        yield pixels, split[:, top : top + pixels.shape[1], left : left + pixels.shape[2], row, column]
