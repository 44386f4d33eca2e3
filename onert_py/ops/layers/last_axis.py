"""What the operators that work along the last axis share."""

import math
from typing import TypeVar

import numpy as np

from onert_py.base.arrays import Array
from onert_py.graph import Tensor
from onert_py.graph.step import Aliasing, Kernel, Step
from onert_py.ops.node_view import require

_Params = TypeVar("_Params")


def rows_of(x: Tensor) -> tuple[int, int]:
    """The number of rows, and the size of each."""
    require(x.rank, "its input is a scalar, which has no last axis")
    return math.prod(x.shape[:-1]), x.shape[-1]


def row_step(kernel: Kernel[_Params], params: _Params, x: Tensor, y: Tensor) -> Step:
    """A step that writes each element only once it has no more need of the input at that place."""
    return Step(kernel, params, (x,), (y,), aliasing=Aliasing.IN_PLACE)


def row_maxima(x: Array) -> Array:
    lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    return np.asarray(x.max(axis=-1, keepdims=True, initial=lowest))
