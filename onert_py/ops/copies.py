"""What the operators that only move elements have in common."""

from collections.abc import Callable, Iterator
from typing import Any, Concatenate, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from onert_py.base.arrays import Array, DType
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Aliasing, Step
from onert_py.ops.node_view import NodeView, require

_Params = TypeVar("_Params")
Pairs: TypeAlias = Iterator[tuple[Array, Array]]


@record(eq=True)
class Copies(Generic[_Params]):
    """Makes a kernel of a function that yields (target, source) pairs, to be assigned in order.

    Both are views of the operands, and the source may broadcast. The function never reads an element, so
    the strides of its views say all that it does: they are also its translation into C.
    """

    pairs: Callable[Concatenate[_Params, ...], Pairs]

    def __call__(self, params: _Params, *operands: Array) -> None:
        for target, source in self.pairs(params, *operands):
            target[...] = source


@Copies
def broadcast(params: None, x: Array, out: Array) -> Pairs:
    yield out, x


class Run(NamedTuple):
    """Consecutive elements of the operand at a position."""

    operand: int
    start: int
    size: int


@Copies
def join_runs(params: tuple[Run, ...], *operands: Array) -> Pairs:
    """End to end in the last operand. A run may come from that too, if it moves towards the start."""
    place = 0
    for operand, start, size in params:
        yield (
            operands[-1].reshape(-1)[place : place + size],
            operands[operand].reshape(-1)[start : start + size],
        )
        place += size


@Copies
def view(params: None, x: Array, out: Array) -> Pairs:
    yield out, x.reshape(out.shape)


def view_step(x: Tensor, y: Tensor) -> Step:
    return Step(view, None, (x,), (y,), aliasing=Aliasing.VIEW)


def along(axis: int, part: int | slice) -> tuple[Any, ...]:
    """The index that takes `part` of one axis. It gives a view even where one element is left."""
    return (*[slice(None)] * axis, part, ...)


def constant(data: Array) -> Tensor:
    """An operand that the file does not hold."""
    return invented(data.dtype, data.shape, data)


def zero_of(tensor: Tensor) -> Tensor:
    """The element that stands for a real zero in `tensor`."""
    return constant(np.array(tensor.zero_point if tensor.quantization else 0, tensor.dtype))


def single_input(node: NodeView, position: int, *dtypes: DType) -> Tensor:
    """An input of one element, whatever its rank."""
    tensor = node.input(position, *dtypes)
    require(tensor.size == 1, f"input {position} must hold one value, but is {tensor}")
    return tensor
