"""GATHER, GATHER_ND and EMBEDDING_LOOKUP: one kernel, which checks each index."""

import math
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32
from onert_py.base.c_fields import I32, Bool, Ints
from onert_py.base.records import record
from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.kernel_data import BinaryArithmeticBroadcastParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.step_builder import StepBuilder
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant
from onert_py.ops.elementwise.arithmetic import mul_float, sub_float
from onert_py.ops.elementwise.cast import cast
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.movement.gather import GatherParams, gather, recode_table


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


@lowers(gather)
def lower_gather(step: Step[GatherParams], target: Target) -> Lowered | None:
    indices, table, y = step.operands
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
    return one_call("om_gather", params, indices, table, y) if table.size else None


def _gather_then_decode(step: Step[GatherParams], target: Target) -> Lowered | None:
    """A hybrid model's embedding stays quantized in flash. Its rows' scales are looked up beside them."""
    indices, table, y = step.operands
    plain, steps = replace(step.params, recoding=None), StepBuilder()
    assert table.quantization
    steps.append(unary(cast, None, steps.run(gather, plain, (indices, table), y.shape, dtype=table.dtype), y))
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
    return steps.lowered(target, {rows: y})
