"""Merges neighbouring transposes and views."""

from itertools import accumulate, pairwise
from operator import mul

from onert_py.base.arrays import Shape
from onert_py.compiler.passes.rewriting import fuse_pairs
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, Step, runs
from onert_py.ops.copies import view_step
from onert_py.ops.movement.rearranging import Reordering, reorder, transpose


def merge_transposes(program: Program) -> Program:
    """A run of them becomes one transpose, or one view if they cancel."""
    return fuse_pairs(program, _composed)


def _composed(first: Step, second: Step) -> Step | None:
    before, after = _as_reordering(first), _as_reordering(second)
    if before is None or after is None or not second.outputs[0].size:
        return None
    x, y = first.operands[0], second.outputs[0]
    between = tuple(before.shape[axis] for axis in before.perm)
    # The finest axes of the value in between, of which both steps move whole runs.
    edges = sorted({1, *accumulate(between, mul), *accumulate(after.shape, mul)})
    if any(later % earlier for earlier, later in pairwise(edges)):
        return None
    sizes = [later // earlier for earlier, later in pairwise(edges)]
    written, read = _runs(between, edges), _runs(after.shape, edges)
    source = [fine for axis in range(len(between)) for fine in written[before.perm.index(axis)]]
    perm = tuple(source.index(fine) for axis in after.perm for fine in read[axis])
    if list(perm) == sorted(perm):
        return view_step(x, y)
    return Step(reorder, Reordering(shape=tuple(sizes[fine] for fine in source), perm=perm), (x,), (y,))


def _as_reordering(step: Step) -> Reordering | None:
    if step.aliasing is Aliasing.VIEW:
        return Reordering(shape=(step.outputs[0].size,), perm=(0,))
    if runs(step, transpose):
        return Reordering(shape=step.operands[0].shape, perm=step.params.perm)
    return step.params if runs(step, reorder) else None


def _runs(shape: Shape, edges: list[int]) -> list[range]:
    """The fine axes that make up each axis."""
    stops = [0, *(edges.index(size) for size in accumulate(shape, mul))]
    return list(map(range, stops, stops[1:]))
