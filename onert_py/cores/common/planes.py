"""int8 depthwise layers of the common filters, a channel at a time: planes.h.

Beside taps.h, each input is loaded once for each row of the filter and not once for each tap.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from onert_py.base.arrays import INT8, UINT32, Array
from onert_py.base.c_fields import I32, Bool, I8Array
from onert_py.base.records import record
from onert_py.cores.common.bands import BandWalk, band_walk, bands_call, bands_of, rows_read
from onert_py.cores.common.channels import Channels, folded_table, scalar_channels
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.packed_layers import FlooredClamp
from onert_py.cores.common.windows import as_line
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.lowerings import KernelLowering
from onert_py.kernels.target import Target

# These match the C. A shape is the filter's height and width, and its stride along a line.
SHAPES = (3, 3, 1), (3, 3, 2), (5, 5, 1), (5, 5, 2), (1, 3, 1), (1, 5, 1), (1, 7, 1), (1, 9, 1)
# Along fewer outputs, starting each line costs what it saves.
_SHORTEST_LINE = 4


@record(kw_only=True)
class PlaneLayer:
    """Distances are in bytes."""

    weights: I8Array
    """Each channel's, and then its shift."""
    constants: Annotated[Array, "const uint32_t *"]
    """Each channel's doubled bias, multiplier and offset."""
    walk: BandWalk
    lead_bytes: I32
    """The start of a line, whose columns finish no output."""
    whole_bytes: I32
    """The part after it, where each stride finishes one."""
    line_gap: I32
    """From the end of that part to the start of the next line's input."""
    has_odd_column: Bool
    """One more column is on the image, though it is not a whole stride."""
    open_sums: I32
    """A bit for each sum that the padding finishes at the end of a line."""
    zero_point: I32
    clamp: FlooredClamp


def planes_lowering(
    stem: str, least_products: tuple[int, int], table: Callable[[Channels], Array] = folded_table
) -> KernelLowering:
    """`table` gives the four words with which the kernels requantize each channel.

    A band repays the loading of a channel from `least_products`, at a stride of 1 and of 2.
    """

    def lower_planes(layer: Layer, target: Target) -> Lowered | None:
        if target.saves_code or target.compactness:
            return None
        line = as_line(layer)
        height, width, stride = shape = line.window.filter_h, line.window.filter_w, line.window.stride_w
        if shape not in SHAPES or not _slides(line):
            return None
        if line.pixels * layer.taps < least_products[stride - 1] * len(_bands(line)):
            return None
        # A network with 1-D filters has several lengths of them, and each kernel saves little.
        if height == 1 and not target.spare_flash:
            return None
        if (channels := scalar_channels(layer)) is None or not channels.is_folded:
            return None
        kernel = f"{stem}_{height}x{width}{'_by_2' if stride == 2 else ''}"
        return _call(kernel, line, channels.filters, table(channels), channels.output.clamp)

    return lowers_layers(defers_large_factors(lower_planes))


def _slides(layer: Layer) -> bool:
    if not (layer.is_depthwise and layer.x.dtype == layer.y.dtype == layer.weights.dtype == INT8):
        return False
    rows, columns = layer.window.axes
    overhang = (columns.positions - 1) * columns.stride + columns.taps - columns.pad - columns.size
    return (
        columns.dilation == 1
        and max(columns.pad, overhang) <= columns.taps // 2
        and columns.positions >= _SHORTEST_LINE
        and columns.size + columns.pad >= columns.taps
        and layer.y.nbytes <= layer.x.nbytes
        and bool((rows_read(rows) >= 0).any(axis=1).all())
    )


def _call(kernel: str, layer: Layer, filters: Array, table: Array, clamp: FlooredClamp) -> Lowered:
    """For a layer that `_slides`. `filters` and `table` have a row for each channel."""
    window, columns, channels = layer.window, layer.window.columns, layer.channels
    # The filter's last column that is on the image, at each position.
    last_seen = columns.size - 1 - columns.starts()
    whole = int(np.count_nonzero(last_seen >= columns.taps - 1))
    lead = columns.taps - columns.stride - columns.pad
    params = PlaneLayer(
        weights=np.column_stack([filters, table[:, 3]]).astype(INT8),
        constants=np.ascontiguousarray(table[:, :3]).view(UINT32),
        walk=band_walk(layer, _bands(layer)),
        lead_bytes=lead * channels,
        whole_bytes=whole * columns.stride * channels,
        line_gap=(window.stride_h * columns.size - lead - whole * columns.stride) * channels,
        has_odd_column=whole < columns.positions and lead + whole * columns.stride < columns.size,
        open_sums=int((1 << last_seen[whole:]).sum()),
        zero_point=layer.input_zero_point,
        clamp=clamp,
    )
    return bands_call(kernel, params, layer)


def _bands(layer: Layer) -> Array:
    """A row of the filter that is in the padding reads a visible one, with weights of zero."""
    read = rows_read(layer.window.rows)
    return bands_of(layer, np.where(read >= 0, read, read.max(axis=1, keepdims=True)))
