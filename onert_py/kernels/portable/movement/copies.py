"""Every operator that only moves elements, as calls of one strided copy.

A `Copies` kernel is run on placeholders for its operands, and each pair of views that it yields becomes a
call.
"""

import math
from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.c_fields import I32, Ints
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lowers, with_overrides
from onert_py.kernels.target import Target
from onert_py.ops.copies import Copies

# Below this many repeats, starting a loop costs more than running it.
SHORT_LOOP = 8


@record(eq=True, kw_only=True)
class CopyRunParams:
    """All in bytes."""

    target_offset: I32 = 0
    source_offset: I32 = 0
    size: I32


@record(eq=True, kw_only=True)
class CopyLoop:
    count: I32 = 1
    target_stride: I32 = 0
    source_stride: I32 = 0


@record(eq=True, kw_only=True)
class CopyStridedParams:
    """The run is repeated along columns, those along rows, and those along any further loops."""

    run: CopyRunParams
    columns: CopyLoop
    rows: CopyLoop
    planes: I32
    """The product of the further loops' counts."""
    further_loops: Ints
    """The three fields of each, innermost first."""


class _Place(NamedTuple):
    tensor: Tensor
    offset: int


@lowers(Copies)
def lower_copies(step: Step, target: Target) -> Lowered:
    assert isinstance(step.kernel, Copies)
    # Never read or written, so the system gives them addresses but no memory.
    placeholders = [np.empty(tensor.shape, tensor.dtype) for tensor in step.operands]
    owners = {id(array): tensor for array, tensor in zip(placeholders, step.operands, strict=True)}

    def locate(view: Array) -> _Place:
        whole = view if view.base is None else view.base
        return _Place(owners[id(whole)], view.ctypes.data - whole.ctypes.data)

    return Lowered(
        tuple(
            _copy_call(locate(written), locate(read), *run_and_loops(written, read))
            for written, read in step.kernel.pairs(step.params, *placeholders)
            if written.size
        )
    )


def run_and_loops(written: Array, read: Array) -> tuple[int, list[CopyLoop]]:
    """The longest contiguous run in bytes, and the fewest loops that repeat it, innermost first."""
    axes = zip(written.shape, written.strides, np.broadcast_to(read, written.shape).strides, strict=True)
    loops = [CopyLoop(count=written.itemsize, target_stride=1, source_stride=1)]
    for count, target_stride, source_stride in reversed([axis for axis in axes if axis[0] > 1]):
        inner = loops[-1]
        if (target_stride, source_stride) == (
            inner.count * inner.target_stride,
            inner.count * inner.source_stride,
        ):
            loops[-1] = replace(inner, count=inner.count * count)
        else:
            loops.append(CopyLoop(count=count, target_stride=target_stride, source_stride=source_stride))
    return loops[0].count, loops[1:]


def _copy_call(written: _Place, read: _Place, size: int, loops: list[CopyLoop]) -> Call:
    operands = (read.tensor, written.tensor)
    run = CopyRunParams(target_offset=written.offset, source_offset=read.offset, size=size)
    if not loops:
        return Call("om_copy_run", run, operands)
    return Call("om_copy_strided", strided_params(run, loops), operands)


def strided_params(run: CopyRunParams, loops: list[CopyLoop]) -> CopyStridedParams:
    columns, rows, *further = loops + [CopyLoop()] * (2 - len(loops))
    if columns.count < min(SHORT_LOOP, rows.count):
        columns, rows = rows, columns
    return CopyStridedParams(
        run=run,
        columns=columns,
        rows=rows,
        planes=math.prod(loop.count for loop in further),
        further_loops=tuple(field for loop in further for field in astuple(loop)),
    )


def copied(source: Tensor, destination: Tensor, target: Target) -> Lowered:
    """A whole tensor, with the core's own copy."""
    call = Call("om_copy_run", CopyRunParams(size=destination.nbytes), (source, destination))
    return Lowered(with_overrides((call,), target) if destination.size else ())
