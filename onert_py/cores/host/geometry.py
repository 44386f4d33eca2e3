"""Tables of offsets, which is how the vector kernels find their operands."""

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.graph import Tensor

# Padding much larger than the image, as from a large dilation, goes to kernels that do not store it.
_MOST_GROWTH, _FREE_BYTES = 16, 1 << 16


def grid(*axes: tuple[int, int]) -> Array:
    """The offsets of a nest of loops, each given as (count, step), outermost first."""
    offsets = None
    for count, step in axes:
        if count != 1:
            own = np.arange(0, count * step, step) if step else np.zeros(count, int)
            offsets = own if offsets is None else np.add.outer(offsets, own).ravel()
    return np.zeros(1, int) if offsets is None else offsets


def is_modest(scratch_bytes: int, x: Tensor, y: Tensor) -> bool:
    return scratch_bytes <= min(_MOST_GROWTH * (x.nbytes + y.nbytes) + _FREE_BYTES, INT32_MAX // 2)
