"""Resampling an image. Where each output row and column comes from is worked out once, at load."""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.fixedpoint import round_half_away, rounding_shift_right
from onert_py.base.records import record
from onert_py.errors import UnsupportedError
from onert_py.graph import Options, Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import Scale
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import share_quantization

FRACTION_BITS = 10
ONE = 1 << FRACTION_BITS


class Blend(NamedTuple):
    """For each output position along an axis: the input positions around it, and the share of the second."""

    low: Array
    high: Array
    weight: Array


@record(eq=True, kw_only=True)
class ResizeBilinearParams:
    rows: Blend
    columns: Blend


@record(eq=True, kw_only=True)
class ResizeNearestParams:
    rows: Array
    columns: Array


@operator("RESIZE_NEAREST_NEIGHBOR", (FLOAT32, INT8, UINT8, INT16), inputs=2, quantized="moved")
def configure_resize_nearest(node: NodeView) -> Step:
    x, y = _images(node)
    rows, columns = (_nearest(x.shape[axis], y.shape[axis], node.options) for axis in (1, 2))
    return Step(resize_nearest, ResizeNearestParams(rows=rows, columns=columns), (x,), (y,))


@operator("RESIZE_BILINEAR", (FLOAT32, INT8, UINT8, INT16), inputs=2, scale=Scale.KEPT)
def configure_resize_bilinear(node: NodeView) -> Step:
    options = node.options
    require(not (options.align_corners and options.half_pixel_centers), "it aligns both corners and centres")
    x, y = _images(node)
    if not share_quantization(x, y):
        raise UnsupportedError("its output differs from its input in scale or zero point")
    # LiteRT's reference kernel blends uint8 in float32.
    in_float = x.dtype in (FLOAT32, UINT8)
    blend = _float_blend if in_float else _fixed_point_blend
    rows, columns = (blend(x.shape[axis], y.shape[axis], options) for axis in (1, 2))
    kernel = resize_bilinear_float if in_float else resize_bilinear_quantized
    return Step(kernel, ResizeBilinearParams(rows=rows, columns=columns), (x,), (y,))


def _images(node: NodeView) -> tuple[Tensor, Tensor]:
    x, size = node.input(0, rank=4), node.integers(1)
    require(len(size) == 2 and min(*size, *x.shape[1:3]) > 0, f"{x} cannot be resized to {list(size)}")
    y = node.output(0, (x.shape[0], *size, x.shape[3]), x.dtype)
    node.context.limits.check(
        "scratch_bytes", 8 * INT64.itemsize * sum(size), "its table of positions in bytes"
    )
    return x, y


def _ratio(old: int, new: int, options: Options) -> tuple[int, int]:
    """Input positions per output position, as a fraction."""
    return (old - 1, new - 1) if options.align_corners and new > 1 else (old, new)


def _scaled_positions(old: int, new: int, options: Options) -> Array:
    """In float32, as in TFLM: exact arithmetic would fall on the other side of some pixel edges."""
    numerator, denominator = _ratio(old, new, options)
    centres = np.arange(new, dtype=FLOAT32) + (0.5 if options.half_pixel_centers else 0)
    return np.asarray(centres * (np.float32(numerator) / np.float32(denominator)))


def _nearest(old: int, new: int, options: Options) -> Array:
    positions = _scaled_positions(old, new, options)
    return _clamped(round_half_away(positions) if options.align_corners else np.floor(positions), old)


def _float_blend(old: int, new: int, options: Options) -> Blend:
    positions = _scaled_positions(old, new, options) - (0.5 if options.half_pixel_centers else 0)
    low = _clamped(np.floor(positions), old)
    return Blend(low, _clamped(np.ceil(positions), old), positions - low.astype(FLOAT32))


def fixed_point_position(index: int | Array, old: int, new: int, options: Options) -> Array:
    numerator, denominator = _ratio(old, new, options)
    step = (numerator * ONE + denominator // 2) // denominator
    return np.asarray(index * step + (step // 2 - ONE // 2 if options.half_pixel_centers else 0))


def _fixed_point_blend(old: int, new: int, options: Options) -> Blend:
    positions = fixed_point_position(np.arange(new, dtype=INT64), old, new, options)
    positions = np.clip(positions, 0, (old - 1) * ONE)
    low, weight = np.divmod(positions, ONE)
    return Blend(low.astype(INT32), (low + (weight > 0)).astype(INT32), weight.astype(INT32))


def _clamped(positions: Array, size: int) -> Array:
    return np.asarray(np.clip(positions.astype(INT64), 0, size - 1), INT32)


def resize_nearest(params: ResizeNearestParams, x: Array, out: Array) -> None:
    out[...] = x[:, params.rows[:, None], params.columns]


def resize_bilinear_float(params: ResizeBilinearParams, x: Array, out: Array) -> None:
    blended = _blend_corners(params, x.astype(FLOAT32, copy=False), 1)
    out[...] = blended if out.dtype == FLOAT32 else blended + 0.5


def resize_bilinear_quantized(params: ResizeBilinearParams, x: Array, out: Array) -> None:
    out[...] = rounding_shift_right(_blend_corners(params, x.astype(INT64), ONE), 2 * FRACTION_BITS)


def _blend_corners(params: ResizeBilinearParams, x: Array, one: int) -> Array:
    """The weighted sum of the four pixels around each position, in TFLM's order."""
    rows, columns = params.rows, params.columns
    down, right = rows.weight[:, None, None], columns.weight[:, None]
    return np.asarray(
        sum(
            x[:, row[:, None], column] * row_weight * column_weight
            for column, column_weight in ((columns.low, one - right), (columns.high, right))
            for row, row_weight in ((rows.low, one - down), (rows.high, down))
        )
    )
