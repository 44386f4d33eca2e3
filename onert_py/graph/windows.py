"""The geometry of a window that slides over an image: shared by convolutions and pools."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from onert_py.base.arrays import FLOAT32, Array, Shape
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.graph import Padding, Tensor
from onert_py.limits import WORK_PER_TAP
from onert_py.ops.node_view import NodeView, require


class Sweep(NamedTuple):
    """A window's path along one axis."""

    positions: int
    pad: int
    """The padding before the first element. SAME puts an odd one at the end."""


@lru_cache
def sweep(size: int, taps: int, stride: int, dilation: int, padding: int) -> Sweep:
    require(taps > 0, f"its window size must be positive, but is {taps}")
    require(stride > 0, f"its stride must be positive, but is {stride}")
    require(dilation > 0, f"its dilation must be positive, but is {dilation}")
    require(padding in list(Padding), f"its padding is {padding}, neither SAME nor VALID")
    reach = (taps - 1) * dilation + 1
    require(size + reach + stride <= INT32_MAX, "its window, stride or dilation is too large")
    covered = size if padding == Padding.SAME else size - reach + 1
    require(covered > -stride, f"its window of {reach} does not fit in a size of {size}")
    positions = -(-covered // stride)
    return Sweep(positions, max((positions - 1) * stride + reach - size, 0) // 2)


def check_window_memory(node: NodeView, x: Tensor, sweeps: Sequence[Sweep], copied_taps: int) -> int:
    """Bound what a kernel allocates: the padded image, and `copied_taps` pixels for each position.

    Gives the work of filling them.
    """
    padded = math.prod(size + 2 * path.pad + 1 for size, path in zip(x.shape[1:-1], sweeps, strict=True))
    copied = math.prod(path.positions for path in sweeps) * copied_taps
    nbytes = max(x.shape[0], 1) * (padded + copied) * x.shape[-1] * FLOAT32.itemsize
    node.context.limits.check("scratch_bytes", nbytes, "the size of its windows in bytes")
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
