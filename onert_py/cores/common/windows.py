"""The two drivers that every core's layers share: im2col.h and taps.h.

They own the geometry. A core's file brings a tile, the packer of its weights, and the loop that reads them.
"""

from dataclasses import dataclass, replace

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.c_fields import I32, AnyArray
from onert_py.graph.windows import Axis, Window
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.lowerings import one_call

# An export also runs on a computer with 64-bit pointers.
_POINTER_BYTES = 8


@dataclass(frozen=True, kw_only=True)
class AxisWalk:
    """The path of the window's first tap along one axis, in pixels."""

    first: I32
    stride: I32
    end: I32
    """Where it would be after its last position."""
    inside: I32
    """From 0 to just before here, no tap lies in the padding."""
    size: I32
    runs: I32
    run_stride: I32


@dataclass(frozen=True, kw_only=True)
class WindowWalk:
    """A `Window` as the drivers read it: `rows.runs` by `columns.runs` runs of adjacent bytes."""

    rows: AxisWalk
    columns: AxisWalk
    pixels: I32
    pixel_bytes: I32
    line_bytes: I32
    run_pixels: I32
    run_bytes: I32
    groups: I32
    output_bytes: I32
    """Those of one pixel."""
    padding: AnyArray
    """One run of the input's zero point. Null if no window leaves the image."""

    @property
    def runs(self) -> int:
        return self.rows.runs * self.columns.runs


def im2col_windows(layer: Layer) -> WindowWalk:
    """For im2col.h. A run is a whole line of the filter if its bytes are adjacent, else one group's tap.

    Either way an im2col row is in the order of `layer.weights`. The height does not change the runs.
    """
    layer = as_line(layer) if layer.window.dilation_h == 1 else layer
    run_pixels = layer.window.filter_w if layer.groups == layer.window.dilation_w == 1 else 1
    return _windows(layer, run_pixels, layer.group_depth, layer.groups)


def as_line(layer: Layer) -> Layer:
    """A column of pixels is a line of them, along which the drivers go faster."""
    window = layer.window
    if not window.input_w == window.filter_w == window.output_w == 1 or window.pad_w:
        return layer
    line = Window.along(window.images, Axis(1, 1), window.rows, window.input_c, window.output_c)
    return replace(layer, window=line)


def tap_windows(layer: Layer, padding_values: int = 0) -> WindowWalk:
    """For taps.h: a run is one pixel. The padding has at least `padding_values` values."""
    return _windows(layer, 1, layer.window.input_c, 1, padding_values)


def im2col_call(kernel: str, params: object, layer: Layer, tile_pixels: int, scratch_bytes: int) -> Lowered:
    """The call of a kernel that is `om_run_im2col` with this tile."""
    overlap_offset = layer.overlap_offset(tile_pixels)
    if layer.groups > 1:
        # The first group writes before the others have read.
        overlap_offset += min(tile_pixels, layer.pixels) * (layer.y.nbytes // layer.pixels)
    return replace(
        one_call(kernel, params, layer.x, layer.y, scratch_bytes=scratch_bytes), overlap_offset=overlap_offset
    )


def taps_call(kernel: str, params: object, layer: Layer, ahead: int = 0, scratch_bytes: int = 0) -> Lowered:
    """The call of a kernel that is `om_run_taps`, which keeps its table after the kernel's own scratch.

    It writes at most `ahead` bytes past the first channel that it has yet to read.
    """
    table_bytes = (layer.taps + 1) * _POINTER_BYTES
    lowered = one_call(kernel, params, layer.x, layer.y, scratch_bytes=scratch_bytes + table_bytes)
    return replace(lowered, overlap_offset=layer.overlap_offset(1) + ahead)


def _windows(
    layer: Layer, run_pixels: int, tap_values: int, groups: int, padding_values: int = 0
) -> WindowWalk:
    w, dtype = layer.window, layer.x.dtype
    rows, columns = _walk(w.rows, 1), _walk(w.columns, run_pixels)
    is_padded = any(axis.first < 0 or axis.end - axis.stride >= axis.inside for axis in (rows, columns))
    pixel_bytes = w.input_c * dtype.itemsize
    padding_values = max(run_pixels * tap_values, padding_values) if is_padded else 0
    return WindowWalk(
        rows=rows,
        columns=columns,
        pixels=layer.pixels,
        pixel_bytes=pixel_bytes,
        line_bytes=pixel_bytes * w.input_w,
        run_pixels=run_pixels,
        run_bytes=run_pixels * tap_values * dtype.itemsize,
        groups=groups,
        output_bytes=layer.y.nbytes // layer.pixels,
        padding=_in_words(np.full(padding_values, layer.input_zero_point, dtype)),
    )


def _in_words(values: Array) -> Array:
    """An array of words is aligned for any load."""
    return (
        values
        if values.itemsize == 4
        else np.resize(values, -(-values.nbytes // 4) * 4 // values.itemsize).view("<u4")
    )


def _walk(axis: Axis, run_pixels: int) -> AxisWalk:
    return AxisWalk(
        first=-axis.pad,
        stride=axis.stride,
        end=axis.positions * axis.stride - axis.pad,
        inside=max(0, axis.size - axis.reach + 1),
        size=axis.size,
        runs=axis.taps // run_pixels,
        run_stride=axis.dilation,
    )
