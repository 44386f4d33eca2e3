"""The usual float depthwise convolutions, for the kernels of sliding.h."""

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, aligned_array
from onert_py.base.c_fields import I32, AnyArray, I32Array
from onert_py.base.records import record
from onert_py.cores.host.channels import OutputRange
from onert_py.cores.host.geometry import is_modest
from onert_py.cores.host.layer import VectorLayer
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import one_call

# These match sliding.h.
_TAPS_AND_STRIDES = {(3, 1), (3, 2), (5, 1), (5, 2), (7, 1)}
_WIDEST_TILE = 8


@record(kw_only=True)
class SlidingParams:
    channels: I32
    input_columns: I32
    output_columns: I32
    left_pad: I32
    tile_width: I32
    filter_rows: I32
    tap_row_bytes: I32
    output_rows: I32
    """Of all the images."""
    rows: I32Array
    """For each: where its window would start, in bytes, then the range of filter rows that meet the image."""
    weights: AnyArray
    output: OutputRange


def sliding(layer: VectorLayer) -> Lowered | None:
    (images, height, width, depth), (rows, columns) = layer.x.shape, layer.window.axes
    row_bytes = 4 * width * depth
    if (columns.taps, columns.stride) not in _TAPS_AND_STRIDES or columns.dilation > 1:
        return None
    if max(columns.pad, columns.extent - columns.pad - width) > columns.taps // 2:
        return None
    if depth < layer.isa.lanes or columns.positions < 2:
        return None
    if not is_modest(images * rows.extent * row_bytes, layer.x, layer.y):
        return None
    table = np.empty((images, rows.positions, 3), int)
    tops = rows.starts()
    table[..., 0] = np.add.outer(np.arange(images) * height, tops) * row_bytes
    table[..., 1] = np.maximum(-(tops // rows.dilation), 0)
    table[..., 2] = np.minimum(-((tops - height) // rows.dilation), rows.taps)
    tiles = -(-columns.positions // _WIDEST_TILE)
    params = SlidingParams(
        channels=depth,
        input_columns=width,
        output_columns=columns.positions,
        left_pad=columns.pad,
        tile_width=-(-columns.positions // tiles),
        filter_rows=rows.taps,
        tap_row_bytes=rows.dilation * row_bytes if rows.taps > 1 else 0,
        output_rows=images * rows.positions,
        rows=table,
        weights=layer.packed(("sliding", layer.bias.tobytes()), lambda: _packed(layer)),
        output=layer.output,
    )
    return one_call(layer.isa.kernel(f"sliding_{columns.taps}_by_{columns.stride}"), params, layer.x, layer.y)


def _packed(layer: VectorLayer) -> Array:
    depth, lanes = len(layer.weights), layer.isa.lanes
    order = np.minimum(np.arange(0, depth, lanes), depth - lanes)[:, None] + np.arange(lanes)
    packed = aligned_array((len(order), 1 + layer.weights[0].size, lanes), FLOAT32)
    packed[:, 0] = layer.bias[order]
    packed[:, 1:] = layer.weights.reshape(depth, -1)[order].swapaxes(1, 2)
    return packed
