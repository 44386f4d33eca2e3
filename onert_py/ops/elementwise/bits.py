"""Operators on the bits of a value. Scales play no part."""

from collections.abc import Callable
from functools import partial

import numpy as np

from onert_py.base.arrays import BOOL, INT8, INT16, INT32, UINT8, UINT16, UINT32, Array
from onert_py.graph.step import Step, elementwise
from onert_py.ops.copies import Copies, Pairs
from onert_py.ops.elementwise.broadcasting import binary_operands
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator

_INTEGER_TYPES = (INT8, UINT8, INT16, UINT16, INT32, UINT32)
_RECAST_TYPES = tuple(dtype for dtype in MOVABLE_TYPES if dtype != BOOL)


def bitwise_and(params: None, a: Array, b: Array, out: Array) -> None:
    np.bitwise_and(a, b, out=out)


def bitwise_xor(params: None, a: Array, b: Array, out: Array) -> None:
    np.bitwise_xor(a, b, out=out)


def shift_right(params: None, a: Array, counts: Array, out: Array) -> None:
    """A count is held between 0 and one less than the width."""
    np.right_shift(a, np.clip(counts, 0, 8 * a.itemsize - 1), out=out)


def shift_left(params: None, a: Array, counts: Array, out: Array) -> None:
    """A count that is negative, or the width or more, leaves no bit."""
    np.left_shift(a, counts, out=out)


def configure_bitwise(kernel: Callable[..., None], node: NodeView) -> Step:
    a, b, y = binary_operands(node)
    return elementwise(kernel, None, (a, b), y)


for _name, _kernel, _types in (
    ("BITWISE_XOR", bitwise_xor, _INTEGER_TYPES),
    ("RIGHT_SHIFT", shift_right, _INTEGER_TYPES),
    ("STABLEHLO_AND", bitwise_and, (*_INTEGER_TYPES, BOOL)),
    ("STABLEHLO_SHIFT_LEFT", shift_left, _INTEGER_TYPES),
):
    operator(_name, _types, inputs=2, quantized="raw")(partial(configure_bitwise, _kernel))


@operator("BITCAST", _RECAST_TYPES, quantized="raw")
def configure_bitcast(node: NodeView) -> Step:
    """A narrower type gains a last axis, and a wider one uses it up."""
    x = node.input(0)
    old, new = x.dtype.itemsize, node.declared_output(0, *_RECAST_TYPES).dtype.itemsize
    require(old >= new or x.shape[-1:] == (new // old,), f"the last axis of {x} does not make {new} bytes")
    shape = x.shape if old == new else (*x.shape, old // new) if old > new else x.shape[:-1]
    # It is no view, because C may assume that values of different types do not overlap.
    return Step(copy_bytes, None, (x,), (node.output(0, shape),))


@Copies
def copy_bytes(params: None, x: Array, out: Array) -> Pairs:
    yield out.reshape(-1).view(UINT8), x.ravel().view(UINT8)
