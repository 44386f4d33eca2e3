"""PAD in one pass over its output, so that the output can overlap the input."""

from dataclasses import replace

import numpy as np

from onert_py.base.c_fields import I32, Ints
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import PadParams
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant
from onert_py.ops.movement.padding import pad


@record(eq=True, kw_only=True)
class PadRowsParams:
    """The input as rows of contiguous bytes, and the bytes of border around them."""

    element_size: I32
    rows: I32
    row_size: I32
    first_gap: I32
    row_gap: I32
    last_gap: I32
    levels: I32
    wider_gaps: Ints
    """(period, extra) per level, innermost first: after every `period` rows, the gap is `extra` wider."""


@lowers(pad)
def lower_pad(step: Step[PadParams], target: Target) -> Lowered:
    x, value, y = step.operands
    rows, row_size, first_gap, last_gap = 1, x.dtype.itemsize, 0, 0
    gaps: dict[int, int] = {}
    stride = x.dtype.itemsize
    for axis in reversed(range(x.rank)):
        before, after = (
            side[axis] * stride for side in (step.params.left_padding, step.params.right_padding)
        )
        if gaps:
            rows *= x.shape[axis]
        else:
            row_size *= x.shape[axis]
        if before + after:
            gaps[rows] = gaps.get(rows, 0) + before + after
        first_gap, last_gap = first_gap + before, last_gap + after
        stride *= y.shape[axis]
    wider = [(period, extra) for period, extra in gaps.items() if 1 < period < rows]
    params = PadRowsParams(
        element_size=x.dtype.itemsize,
        rows=rows if x.size else 0,
        row_size=row_size,
        first_gap=first_gap if x.size else y.nbytes,
        row_gap=gaps.get(1, 0),
        last_gap=last_gap,
        levels=len(wider),
        wider_gaps=tuple(number for level in wider for number in level),
    )
    # By the last row, the writes have gained every gap but the last on the reads.
    return replace(one_call("om_pad", params, x, value, y), overlap_offset=y.nbytes - x.nbytes - last_gap)


def filled(y: Tensor, value: int) -> Call:
    """The padding of no rows at all."""
    params = PadRowsParams(
        element_size=y.dtype.itemsize,
        rows=0,
        row_size=0,
        first_gap=y.nbytes,
        row_gap=0,
        last_gap=0,
        levels=0,
        wider_gaps=(),
    )
    return Call("om_pad", params, (None, constant(np.full(1, value, y.dtype)), y))
