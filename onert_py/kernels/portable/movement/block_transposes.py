"""Transposes and channel shuffles on a chip, where a strided copy spends most of its time on addresses."""

import math
from dataclasses import replace
from itertools import product

from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.portable.movement.copies import CopyLoop
from onert_py.kernels.target import Target
from onert_py.ops.copies import Copies
from onert_py.ops.movement.reorderings import as_reordering, moves_elements, permuted

_BLOCK = 4
# Fewer elements do not repay the kernel's flash.
_LEAST_ELEMENTS = 256


@record(eq=True, kw_only=True)
class TransposeBlocksParams:
    """Three loops over blocks. All is in bytes."""

    source_offset: I32
    target_offset: I32
    source_row: I32
    target_row: I32
    """From one row of a block to the next."""
    inner: CopyLoop
    middle: CopyLoop
    outer: CopyLoop


@lowers(Copies)
def lower_transpose(step: Step, target: Target) -> Lowered | None:
    move = as_reordering(step) if moves_elements(step) else None
    if move is None or not target.is_device or target.compactness or step.outputs[0].size < _LEAST_ELEMENTS:
        return None
    size, shape, perm = step.outputs[0].dtype.itemsize, move.shape, move.perm
    if perm[-1] == len(perm) - 1 or size > 4:
        return None
    loops = {
        axis: CopyLoop(
            count=shape[axis],
            source_stride=size * math.prod(shape[axis + 1 :]),
            target_stride=size * math.prod(permuted(shape, perm[place + 1 :])),
        )
        for place, axis in enumerate(perm)
    }
    rows, columns = loops.pop(perm[-1]), loops.pop(len(perm) - 1)
    height, width = min(rows.count, _BLOCK), min(columns.count, _BLOCK)
    short_rows_are_apart = (height < _BLOCK and columns.target_stride != height * size) or (
        width < _BLOCK and rows.source_stride != width * size
    )
    kernel = f"om_transpose_{height}x{width}_of_{8 * size}"
    if max(height, width) < _BLOCK or short_rows_are_apart or not target.has(kernel):
        return None
    calls = []
    for (first_row, down), (first_column, across) in product(_blocks(rows), _blocks(columns)):
        *further, outer, middle, inner = sorted(
            [CopyLoop(), down, across, *loops.values()], key=lambda x: x.count
        )
        if any(loop.count > 1 for loop in further):
            return None
        params = TransposeBlocksParams(
            source_offset=first_row * rows.source_stride + first_column * size,
            target_offset=first_row * size + first_column * columns.target_stride,
            source_row=rows.source_stride,
            target_row=columns.target_stride,
            inner=inner,
            middle=middle,
            outer=outer,
        )
        calls.append(Call(kernel, params, step.operands))
    return Lowered(tuple(calls))


def _blocks(loop: CopyLoop) -> list[tuple[int, CopyLoop]]:
    """Loops over blocks, each with its first index. A last, partial block steps back to be whole."""
    whole = CopyLoop(
        count=max(loop.count // _BLOCK, 1),
        source_stride=_BLOCK * loop.source_stride,
        target_stride=_BLOCK * loop.target_stride,
    )
    is_ragged = loop.count > _BLOCK and loop.count % _BLOCK
    return [(0, whole), (loop.count - _BLOCK, replace(whole, count=1))] if is_ragged else [(0, whole)]
