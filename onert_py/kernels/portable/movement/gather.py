"""GATHER, GATHER_ND and EMBEDDING_LOOKUP. Each index is checked."""

import math
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, UINT8, Array
from onert_py.base.c_fields import I32, Bool, Ints
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.kernel_data import BinaryArithmeticBroadcastParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import weight_bits
from onert_py.kernels.lowerings import in_sequence, lower, lowers, one_call
from onert_py.kernels.portable.indexed_values import ValueTables, indexed
from onert_py.kernels.portable.movement.block_rows import (
    BlockFormat,
    DecodeRowsParams,
    encoded_blocks,
    encoded_rows,
)
from onert_py.kernels.step_builder import StepBuilder
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant
from onert_py.ops.elementwise.arithmetic import mul_float, sub_float
from onert_py.ops.elementwise.cast import cast
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.movement.gather import GatherParams, gather, recode_table

# Unless flash is short, a narrow table must repay its decoder's code, and so many times its scratch.
_DECODER_BYTES, _FLASH_PER_RAM = 800, 4


@record(eq=True, kw_only=True)
class GatherRowsParams:
    batches: I32
    outer: I32
    count: I32
    depth: I32
    """How many indices name one row."""
    indexed: Ints
    table_rows: I32
    row_size: I32
    index_size: I32
    wraps: Bool


@record(kw_only=True)
class GatherIndexedParams:
    rows: GatherRowsParams
    tables: ValueTables
    row_values: I32


@lowers(gather)
def lower_gather(step: Step[GatherParams], target: Target) -> Lowered | None:
    indices, table, y = step.operands
    encoded = encoded_blocks(table, step.params.inner) if target.is_device and table.size else None
    if encoded and (decoded := _gather_encoded(step, *encoded, target)):
        return decoded
    if step.params.recoding:
        if table.data is None:
            return None
        if target.is_device and y.dtype == FLOAT32 and (decoded := _gather_then_decode(step, target)):
            return decoded
        table = constant(*recode_table(step.params, table.data))
    params = GatherRowsParams(
        batches=step.params.batches,
        outer=step.params.outer,
        count=step.params.count,
        depth=len(step.params.indexed),
        indexed=step.params.indexed,
        table_rows=math.prod(step.params.indexed),
        row_size=step.params.inner * y.dtype.itemsize,
        index_size=indices.dtype.itemsize,
        wraps=step.params.wraps,
    )
    # No index suits an empty table, and NumPy says so.
    if not table.size:
        return None
    return _from_narrow_table(step, params, table, target) or one_call("om_gather", params, indices, table, y)


def _from_narrow_table(
    step: Step[GatherParams], params: GatherRowsParams, table: Tensor, target: Target
) -> Lowered | None:
    """An embedding of four bits stays so, and where flash is scarce so does any with few distinct values."""
    indices, stored, y = step.operands
    if not (target.is_device and target.has("om_gather_indexed")) or table.data is None:
        return None
    if params.batches * params.outer > 1 or not (weight_bits(stored) <= 4 or target.compactness):
        return None
    form = indexed(table.data.reshape(params.table_rows, -1))
    if form is None or not form.saves_flash(table.nbytes):
        return None
    own = GatherIndexedParams(rows=params, tables=form.tables, row_values=step.params.inner)
    return one_call("om_gather_indexed", own, indices, constant(form.in_words(form.indices[None])), y)


def _gather_then_decode(step: Step[GatherParams], target: Target) -> Lowered | None:
    """A hybrid model's embedding stays quantized in flash. Its rows' scales are looked up beside them."""
    indices, table, y = step.operands
    plain, steps = replace(step.params, recoding=None), StepBuilder()
    assert table.quantization
    as_floats = _gather_narrow(replace(step, params=plain), target)
    if as_floats is None:
        steps.append(
            unary(cast, None, steps.run(gather, plain, (indices, table), y.shape, dtype=table.dtype), y)
        )
    unbounded = BinaryArithmeticBroadcastParams(float_activation_min=-np.inf, float_activation_max=np.inf)
    rows = invented(FLOAT32, (y.size // plain.inner, plain.inner))
    scales, zero_points = table.quantization.for_rank(table.rank)
    for kernel, values in [(sub_float, zero_points)] * bool(zero_points.any()) + [(mul_float, scales)]:
        spread = np.broadcast_to(values.astype(FLOAT32), table.shape).reshape(-1, plain.inner)
        if (spread == spread[:1]).all():
            operand = constant(spread[:1, : plain.inner if np.ptp(spread[0]) else 1].copy())
        elif (spread == spread[:, :1]).all():
            column = constant(spread[:, 0].copy())
            operand = steps.run(gather, replace(plain, inner=1), (indices, column), (rows.shape[0], 1))
        else:
            return None
        steps.append(Step(kernel, unbounded, (rows, operand), (rows,)))
    lowered = steps.lowered(target, {rows: y})
    return lowered if as_floats is None else in_sequence([as_floats, lowered], (), target)


def _gather_narrow(step: Step[GatherParams], target: Target) -> Lowered | None:
    """Gives the whole numbers of a table of four bits or fewer, as floats."""
    table = step.operands[1]
    if table.data is None or not table.size or weight_bits(table) > 4:
        return None
    rows = table.data.reshape(-1, step.params.inner)
    encoded = encoded_rows(rows, np.ones(rows.shape, FLOAT32), np.zeros(rows.shape, FLOAT32))
    return encoded and _gather_encoded(step, *encoded, target)


def _gather_encoded(
    step: Step[GatherParams], form: BlockFormat, rows: Array, target: Target
) -> Lowered | None:
    """Gathers rows of bytes, and decodes only those. None if that saves too little of the plain table."""
    indices, table, y = step.operands
    gathered = invented(UINT8, (y.size // form.row_values, rows.shape[1]))
    cost = 0 if target.compactness else _DECODER_BYTES + _FLASH_PER_RAM * gathered.nbytes
    if table.nbytes - rows.nbytes <= cost or not target.has("om_decode_rows_f32"):
        return None
    fetch = Step(gather, replace(step.params, inner=rows.shape[1]), (indices, constant(rows)), (gathered,))
    decode = one_call(
        "om_decode_rows_f32", DecodeRowsParams(rows=gathered.shape[0], format=form), gathered, y
    )
    return in_sequence([lower(fetch, target), decode], (gathered,), target)
