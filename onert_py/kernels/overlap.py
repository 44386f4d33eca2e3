"""How far a kernel's output must start before its input, so that no write lands on a byte yet to be read."""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import Array
from onert_py.graph import Tensor


class Axis(NamedTuple):
    """A window's path along the rows or the columns of an image."""

    inputs: int
    outputs: int
    stride: int
    pad: int

    def first_taps(self) -> Array:
        """For each position, an input index that none of its taps is before."""
        return np.clip(np.arange(self.outputs) * self.stride - self.pad, 0, self.inputs)


def window_overlap_offset(
    x: Tensor, y: Tensor, images: int, rows: Axis, columns: Axis, read_first: int
) -> int:
    """The overlap offset of a raster-order kernel that reads `read_first` windows before it writes."""
    top = np.arange(images)[:, None] * rows.inputs + rows.first_taps()
    first_pixels = (top[..., None] * columns.inputs + columns.first_taps()).ravel()
    first_bytes = first_pixels * (x.nbytes // (images * rows.inputs * columns.inputs))
    # Under top padding, the next row of windows goes back to the start of the image.
    still_needed = np.minimum.accumulate(first_bytes[::-1])[::-1]
    pixels = np.arange(len(first_bytes))
    written = pixels // read_first * read_first
    return max(0, int((written * (y.nbytes // len(pixels)) - still_needed).max()))
