"""Spreading a tensor's elements out, with another value between them: on a diagonal, or along any axis."""

from collections.abc import Sequence

from onert_py.base.arrays import Array, Shape
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.ops.copies import Copies, Pairs, single_input, zero_of
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@operator("MATRIX_DIAG", MOVABLE_TYPES, quantized="moved")
def configure_matrix_diag(node: NodeView) -> Step:
    diagonal = node.input(0)
    require(diagonal.rank, "its input is a scalar")
    y = node.output(0, (*diagonal.shape, diagonal.shape[-1]), diagonal.dtype)
    return Step(set_diagonal, None, (zero_of(y), diagonal), (y,))


@operator("MATRIX_SET_DIAG", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_matrix_set_diag(node: NodeView) -> Step:
    x, diagonal = node.inputs(node.input(0).dtype)
    fits = x.rank >= 2 and diagonal.shape == (*x.shape[:-2], min(x.shape[-2:]))
    require(fits, f"{diagonal} is no diagonal of {x}")
    return Step(set_diagonal, None, (x, diagonal), (node.output(0, x.shape, x.dtype),))


@Copies
def set_diagonal(params: None, rest: Array, diagonal: Array, out: Array) -> Pairs:
    yield out, rest
    flat = out.reshape(*out.shape[:-2], -1)
    yield flat[..., :: out.shape[-1] + 1][..., : diagonal.shape[-1]], diagonal


@record(eq=True)
class Spread:
    """Along each axis, element i goes to `before + i * step`. Those that fall outside are dropped."""

    before: Shape
    steps: Shape


@operator("DILATE", MOVABLE_TYPES, inputs=3, quantized="moved")
def configure_dilate(node: NodeView) -> Step:
    x = node.input(0)
    params, shape = spread_of(x, (0,) * x.rank, (0,) * x.rank, node.integers(1))
    return Step(spread, params, (x, single_input(node, 2, x.dtype)), (node.output(0, shape, x.dtype),))


@operator("STABLEHLO_PAD", MOVABLE_TYPES, inputs=2, quantized="moved")
def configure_interior_pad(node: NodeView) -> Step:
    x, options = node.input(0), node.options
    steps = [gap + 1 for gap in options.interior_padding or ()]
    params, shape = spread_of(x, options.edge_padding_low, options.edge_padding_high, steps)
    return Step(spread, params, (x, single_input(node, 1, x.dtype)), (node.output(0, shape, x.dtype),))


def spread_of(x: Tensor, before: Shape, after: Shape, steps: Sequence[int]) -> tuple[Spread, Shape]:
    """The params and the result's shape. A negative margin crops."""
    require(
        len(before) == len(after) == len(steps) == x.rank, f"it needs margins and gaps for each axis of {x}"
    )
    require(min(steps, default=1) > 0, "a gap between its elements is negative")
    axes = zip(x.shape, before, after, steps, strict=True)
    shape = tuple(low + max((size - 1) * step + 1, 0) + high for size, low, high, step in axes)
    return Spread(tuple(before), tuple(steps)), shape


@Copies
def spread(params: Spread, x: Array, value: Array, out: Array) -> Pairs:
    yield out, value.reshape(())
    kept = list(map(landing, x.shape, out.shape, params.before, params.steps))
    sources, targets = ([pair[side] for pair in kept] for side in (0, 1))
    yield _part(out, targets), _part(x, sources)


def _part(array: Array, slices: Sequence[slice]) -> Array:
    """A view, even of a scalar."""
    return array[tuple(slices) or ...]


def landing(size: int, new_size: int, offset: int, step: int) -> tuple[slice, slice]:
    """Of the elements that go to `offset + i * step`: those that land inside `new_size`, and where."""
    first, stop = max(0, -(offset // step)), min(size, -((offset - new_size) // step))
    if first >= stop:
        return slice(0), slice(0)
    return slice(first, stop), slice(
        first * step + offset, (stop - 1) * step + offset + 1, min(step, new_size)
    )
