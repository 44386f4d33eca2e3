"""The algebra of transposes and views: each is a `Reordering`, and two in a row are mostly one."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import mul

from onert_py.base.arrays import Shape
from onert_py.graph import Tensor
from onert_py.graph.step import Aliasing, Step, runs
from onert_py.ops.copies import view_step
from onert_py.ops.movement.rearranging import Reordering, reorder, transpose


def permuted(items: Sequence[int], order: Sequence[int]) -> tuple[int, ...]:
    return tuple([items[axis] for axis in order])


def inverse(order: Sequence[int]) -> tuple[int, ...]:
    """The order that undoes it."""
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def renumbered(axes: Sequence[int]) -> tuple[int, ...]:
    """The same order of only some axes, counted from 0: (3, 0, 2) gives (2, 0, 1)."""
    return tuple(map(sorted(axes).index, axes))


@lru_cache(maxsize=1024)
def reordering(shape: Shape, perm: tuple[int, ...]) -> Reordering:
    """With the fewest axes, so that those which move alike are equal, and a view's has one."""
    long_axes = renumbered([axis for axis in perm if shape[axis] != 1])
    sizes = [size for size in shape if size != 1]
    firsts = [axis for place, axis in enumerate(long_axes) if not place or long_axes[place - 1] != axis - 1]
    joined = tuple(math.prod(sizes[start:stop]) for start, stop in pairwise([*sorted(firsts), len(sizes)]))
    return Reordering(shape=joined or (1,), perm=renumbered(firsts) or (0,))


def is_view(move: Reordering) -> bool:
    return len(move.perm) == 1


def moves_elements(step: Step) -> bool:
    return step.kernel is transpose or step.kernel is reorder


def as_reordering(step: Step) -> Reordering | None:
    """None for any step but a transpose or a view of some elements."""
    if not (moves_elements(step) or step.aliasing is Aliasing.VIEW) or step.is_empty:
        return None
    if runs(step, transpose):
        return reordering(step.operands[0].shape, step.params.perm)
    return step.params if runs(step, reorder) else reordering((step.outputs[0].size,), (0,))


def reordering_step(move: Reordering, x: Tensor, y: Tensor) -> Step:
    return view_step(x, y) if is_view(move) else Step(reorder, move, (x,), (y,))


@lru_cache(maxsize=1024)
def composed(before: Reordering, after: Reordering) -> Reordering | None:
    """None if the second cuts across the axes of the first."""
    if is_view(before) or is_view(after):
        return after if is_view(before) else before
    between = permuted(before.shape, before.perm)
    # The finest axes of the value in between, of which both move whole runs.
    edges = sorted({1, *accumulate(between, mul), *accumulate(after.shape, mul)})
    if any(later % earlier for earlier, later in pairwise(edges)):
        return None
    sizes = [later // earlier for earlier, later in pairwise(edges)]
    written, read = _runs(between, edges), _runs(after.shape, edges)
    source = [fine for axis in inverse(before.perm) for fine in written[axis]]
    perm = tuple(source.index(fine) for axis in after.perm for fine in read[axis])
    return reordering(permuted(sizes, source), perm)


def _runs(shape: Shape, edges: list[int]) -> list[range]:
    """The fine axes that make up each axis."""
    stops = [0, *(edges.index(size) for size in accumulate(shape, mul))]
    return list(map(range, stops, stops[1:]))
