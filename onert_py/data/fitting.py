"""From an array's shape to the one that an input takes, without ever reordering its values."""

import math
from itertools import accumulate
from operator import mul

from onert_py.base.arrays import Array, Shape, describe
from onert_py.errors import InputError
from onert_py.graph.specs import TensorSpec


def fit(array: Array, spec: TensorSpec) -> Array:
    """Axes of size 1 may be missing or added, and neighbouring axes merged, down to a flat vector."""
    if (shape := fitted_shape(array.shape, spec)) is not None:
        return array.reshape(shape)
    size = math.prod(spec.shape)
    if array.size == size:
        hint = "Their axes differ: transpose them, or flatten them if their order is right."
    else:
        hint = f"That is {array.size:,} values, not {size:,}."
    raise InputError(
        f"{spec._title} takes {describe(spec.dtype, spec.shape)}, got {list(array.shape)}. {hint}"
    )


def fitted_shape(shape: Shape, spec: TensorSpec) -> Shape | None:
    if _matches(shape, spec.shape, spec.open_axes):
        return shape
    if is_regrouping(shape, spec.shape):
        return spec.shape
    sizes = without_ones(shape)
    axes = [axis for axis, size in enumerate(spec.shape) if size != 1 or axis in spec.open_axes]
    # Where there are too few sizes, the first open axes are the ones of size 1.
    for axis in spec.open_axes[: max(len(axes) - len(sizes), 0)]:
        axes.remove(axis)
    if len(axes) == len(sizes):
        placed = tuple(sizes[axes.index(axis)] if axis in axes else 1 for axis in range(len(spec.shape)))
        if _matches(placed, spec.shape, spec.open_axes):
            return placed
    is_batch_of_flat_rows = 0 in spec.open_axes and sizes[1:] == (math.prod(spec.shape[1:]),)
    return (sizes[0], *spec.shape[1:]) if is_batch_of_flat_rows else None


def is_regrouping(a: Shape, b: Shape) -> bool:
    """Whether one shape is the other with some neighbouring axes merged."""
    ends_a, ends_b = ({1, *accumulate(shape, mul)} for shape in (a, b))
    return math.prod(a) == math.prod(b) and (ends_a <= ends_b or ends_b <= ends_a)


def without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


def _matches(shape: Shape, wanted: Shape, open_axes: tuple[int, ...]) -> bool:
    return len(shape) == len(wanted) and all(
        size == wanted[axis] or axis in open_axes for axis, size in enumerate(shape)
    )
