"""The driver of depthwise layers that run a channel at a time: bands.h.

A band's lines have the same rows of their windows on the image. It loads each channel's weights once.
"""

import numpy as np

from onert_py.base.arrays import INT32, Array
from onert_py.base.c_fields import I32, I32Array
from onert_py.base.records import record
from onert_py.graph.windows import Axis
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.layer import Layer

# The columns of an `OmBand`.
LINES, OUTPUT, VISIBLE, INPUTS = range(4)
_MOST_FILTER_ROWS = 5
# Each channel goes over the whole band, so that should fit in a data cache, unless it leaves too few outputs.
_CACHED_BYTES, _LEAST_OUTPUTS = 4096, 256


@record(kw_only=True)
class BandWalk:
    bands: I32Array
    band_words: I32
    channels: I32
    output_bytes: I32


def rows_read(rows: Axis) -> Array:
    """[position, tap], with -1 for a row of the padding."""
    read = rows.starts()[:, None] + np.arange(rows.taps) * rows.dilation
    return np.where((read >= 0) & (read < rows.size), read, -1)


def bands_of(layer: Layer, read: Array, by_columns: bool = False) -> Array:
    """[band, column of an `OmBand`]. `read` has the lines of the input that each line of output loads."""
    window = layer.window
    across, along = window.axes[::-1] if by_columns else window.axes
    masks = (rows_read(across) >= 0) @ (1 << np.arange(across.taps))
    most = max(
        _CACHED_BYTES // (along.size * layer.channels * across.stride), -(-_LEAST_OUTPUTS // along.positions)
    )
    changes = np.flatnonzero(np.diff(masks, prepend=0))
    runs = np.split(np.arange(across.positions), changes[1:])
    firsts = np.array([part[0] for run in runs for part in np.array_split(run, -(-len(run) // most))])
    images = np.arange(window.images)[:, None]
    bands = np.zeros((window.images, len(firsts), INPUTS + _MOST_FILTER_ROWS), INT32)
    bands[..., LINES], bands[..., VISIBLE] = np.diff(firsts, append=across.positions), masks[firsts]
    output_pixels = images * window.output_h * window.output_w + firsts * (
        1 if by_columns else window.output_w
    )
    input_pixels = images[..., None] * window.input_h * window.input_w + read[firsts] * (
        1 if by_columns else window.input_w
    )
    bands[..., OUTPUT] = output_pixels * layer.channels
    bands[..., INPUTS : INPUTS + read.shape[1]] = input_pixels * layer.channels
    return bands.reshape(-1, bands.shape[-1])


def band_walk(layer: Layer, bands: Array) -> BandWalk:
    return BandWalk(bands=bands, band_words=bands.size, channels=layer.channels, output_bytes=layer.y.nbytes)


def bands_call(kernel: str, params: object, layer: Layer) -> Lowered:
    """For lines that are rows, and an output that is no larger than the input."""
    call = Call(kernel, params, (layer.x, layer.y), rereads_weights=False)
    return Lowered((call,), overlap_offset=layer.overlap_offset(1))
