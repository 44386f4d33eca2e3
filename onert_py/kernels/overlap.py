"""How far a kernel's output must start before its input, so that no write lands on a byte yet to be read."""

import numpy as np

from onert_py.graph import Tensor
from onert_py.graph.windows import Window


def window_overlap_offset(window: Window, x: Tensor, y: Tensor, read_first: int) -> int:
    """The overlap offset of a raster-order kernel that reads `read_first` windows before it writes."""
    first_rows, first_columns = (np.clip(axis.starts(), 0, axis.size) for axis in window.axes)
    top = np.arange(window.images)[:, None] * window.input_h + first_rows
    first_pixels = (top[..., None] * window.input_w + first_columns).ravel()
    first_bytes = first_pixels * window.input_c * x.dtype.itemsize
    # Under top padding, the next row of windows goes back to the start of the image.
    still_needed = np.minimum.accumulate(first_bytes[::-1])[::-1]
    written = np.arange(window.pixels) // read_first * read_first
    return max(0, int((written * window.output_c * y.dtype.itemsize - still_needed).max()))
