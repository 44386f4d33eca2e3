"""CAST."""

import numpy as np

from onert_py.base.arrays import COMPLEX64, FLOAT64, Array
from onert_py.graph.step import Step
from onert_py.ops.copies import view_step
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator


@operator("CAST", MOVABLE_TYPES, quantized="raw")
def configure_cast(node: NodeView) -> Step:
    x = node.input(0)
    y = node.output(0, x.shape, *MOVABLE_TYPES)
    return view_step(x, y) if x.dtype == y.dtype else unary(cast, None, x, y)


def cast(params: None, x: Array, out: Array) -> None:
    """Integers wrap. Floats lose their fraction and saturate, NaN giving zero. Scales play no part."""
    if out.dtype != COMPLEX64:
        x = x.real
    if x.dtype.kind == "f" and out.dtype.kind in "iu":
        bounds = np.iinfo(out.dtype)
        reals = np.maximum(np.nan_to_num(x.astype(FLOAT64)), bounds.min)
        # A double cannot hold the largest 64-bit integers, so clipping to them would overflow.
        too_large = reals >= float(bounds.max + 1)
        x = np.where(too_large, bounds.max, np.where(too_large, 0, reals).astype(out.dtype))
    out[...] = x
