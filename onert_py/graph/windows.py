"""A window that slides over an image: the geometry of convolutions, pools and dense layers."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided

from onert_py.base.arrays import FLOAT32, Array, Shape
from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.errors import ModelError
from onert_py.graph.model import Padding, Tensor
from onert_py.kernel_data import ConvQuant, FloatConv2D, Pool2DParams
from onert_py.limits import WORK_PER_TAP, Limits

WindowedParams: TypeAlias = ConvQuant | FloatConv2D | Pool2DParams


class Axis(NamedTuple):
    """A window's path along one axis of its input."""

    size: int
    positions: int
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    pad: int = 0
    """The padding before the first element. SAME puts an odd one at the end."""

    @property
    def reach(self) -> int:
        """The elements from the first tap to the last."""
        return (self.taps - 1) * self.dilation + 1

    @property
    def extent(self) -> int:
        """The input's size with all its padding."""
        return max((self.positions - 1) * self.stride + self.reach, self.pad + self.size)

    def starts(self) -> Array:
        """Where the first tap lies at each position. It is negative within the padding."""
        return np.arange(self.positions) * self.stride - self.pad


@record(eq=True, kw_only=True)
class Window:
    """A window on a batch of channels-last images. C kernels read it as a struct."""

    images: I32 = 1
    input_h: I32 = 1
    input_w: I32
    input_c: I32
    output_h: I32 = 1
    output_w: I32
    output_c: I32
    filter_h: I32 = 1
    filter_w: I32 = 1
    stride_h: I32 = 1
    stride_w: I32 = 1
    dilation_h: I32 = 1
    dilation_w: I32 = 1
    pad_h: I32 = 0
    pad_w: I32 = 0

    @classmethod
    def of(cls, params: WindowedParams, input_shape: Shape, output_shape: Shape) -> Self:
        """The window of a convolution or a pool with these params and operands."""
        images, height, width, depth = input_shape
        return cls(
            images=images,
            input_h=height,
            input_w=width,
            input_c=depth,
            output_h=output_shape[1],
            output_w=output_shape[2],
            output_c=output_shape[3],
            filter_h=params.filter_h,
            filter_w=params.filter_w,
            stride_h=params.stride_h,
            stride_w=params.stride_w,
            dilation_h=params.dilation_height_factor,
            dilation_w=params.dilation_width_factor,
            pad_h=params.pad_h,
            pad_w=params.pad_w,
        )

    @classmethod
    def along(cls, images: int, rows: Axis, columns: Axis, input_c: int, output_c: int) -> Self:
        return cls(
            images=images,
            input_h=rows.size,
            input_w=columns.size,
            input_c=input_c,
            output_h=rows.positions,
            output_w=columns.positions,
            output_c=output_c,
            filter_h=rows.taps,
            filter_w=columns.taps,
            stride_h=rows.stride,
            stride_w=columns.stride,
            dilation_h=rows.dilation,
            dilation_w=columns.dilation,
            pad_h=rows.pad,
            pad_w=columns.pad,
        )

    @classmethod
    def dense(cls, rows: int, depth: int, channels: int) -> Self:
        """A dense layer is a 1x1 convolution over one line of pixels, which are its input's rows."""
        return cls(input_w=rows, input_c=depth, output_w=rows, output_c=channels)

    @property
    def rows(self) -> Axis:
        return Axis(self.input_h, self.output_h, self.filter_h, self.stride_h, self.dilation_h, self.pad_h)

    @property
    def columns(self) -> Axis:
        return Axis(self.input_w, self.output_w, self.filter_w, self.stride_w, self.dilation_w, self.pad_w)

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.rows, self.columns

    @property
    def input_shape(self) -> Shape:
        return self.images, self.input_h, self.input_w, self.input_c

    @property
    def output_shape(self) -> Shape:
        return self.images, self.output_h, self.output_w, self.output_c

    @property
    def pixels(self) -> int:
        """Those of the output, over the whole batch."""
        return self.images * self.output_h * self.output_w

    @property
    def taps(self) -> int:
        return self.filter_h * self.filter_w

    @property
    def is_pointwise(self) -> bool:
        """Each output pixel reads the input pixel at its own place."""
        return all(
            axis.taps == 1 and axis.positions == axis.size and not axis.pad and 1 in (axis.size, axis.stride)
            for axis in self.axes
        )

    @property
    def patches_are_the_input(self) -> bool:
        """Whether the im2col rows, one after another, have the very bytes of the input."""
        return self.is_pointwise or all(
            (axis.taps, axis.positions, axis.dilation, axis.pad) == (axis.size, 1, 1, 0) for axis in self.axes
        )

    def patches(self, x: Array, fill: float) -> Array:
        """A view [image, output row, output column, filter row, filter column, input channel]."""
        _, positions, taps, strides, dilations, pads = zip(*self.axes, strict=True)
        return windows(x.reshape(self.input_shape), positions, taps, strides, dilations, pads, fill)


@lru_cache
def sweep(size: int, taps: int, stride: int, dilation: int, padding: int) -> Axis:
    """The path that an operator's options give its window."""
    for name, value in (("window size", taps), ("stride", stride), ("dilation", dilation)):
        if value <= 0:
            raise ModelError(f"its {name} must be positive, but is {value}")
    if padding not in list(Padding):
        raise ModelError(f"its padding is {padding}, neither SAME nor VALID")
    reach = (taps - 1) * dilation + 1
    if size + reach + stride > INT32_MAX:
        raise ModelError("its window, stride or dilation is too large")
    covered = size if padding == Padding.SAME else size - reach + 1
    if covered <= -stride:
        raise ModelError(f"its window of {reach} does not fit in a size of {size}")
    positions = -(-covered // stride)
    return Axis(size, positions, taps, stride, dilation, max((positions - 1) * stride + reach - size, 0) // 2)


def check_window_memory(limits: Limits, x: Tensor, axes: Sequence[Axis], copied_taps: int) -> int:
    """Bound what a kernel allocates: the padded image, and `copied_taps` pixels for each position.

    Gives the work of filling them.
    """
    padded = math.prod(size + 2 * axis.pad + 1 for size, axis in zip(x.shape[1:-1], axes, strict=True))
    copied = math.prod(axis.positions for axis in axes) * copied_taps
    nbytes = max(x.shape[0], 1) * (padded + copied) * x.shape[-1] * FLOAT32.itemsize
    limits.check("scratch_bytes", nbytes, "the size of its windows in bytes")
    return WORK_PER_TAP * nbytes // FLOAT32.itemsize


def windows(
    x: Array, positions: Shape, taps: Shape, strides: Shape, dilations: Shape, pads: Shape, fill: float
) -> Array:
    """Every window of a channels-last image, as a view [batch, *positions, *taps, channels]."""
    sizes = x.shape[1:-1]
    extents = [
        max((count - 1) * stride + (tap_count - 1) * dilation + 1, pad + size)
        for count, tap_count, stride, dilation, pad, size in zip(
            positions, taps, strides, dilations, pads, sizes, strict=True
        )
    ]
    if tuple(extents) != sizes:
        padded = np.full((len(x), *extents, x.shape[-1]), fill, x.dtype)
        padded[:, *(slice(pad, pad + size) for pad, size in zip(pads, sizes, strict=True))] = x
        x = padded
    batch_step, *steps, channel_step = x.strides
    return as_strided(
        x,
        (len(x), *positions, *taps, x.shape[-1]),
        (batch_step, *np.multiply(steps, strides), *np.multiply(steps, dilations), channel_step),
        writeable=False,
    )
