"""Float arithmetic and reductions along rows, for the kernels of float_rows.h."""

import math
from collections.abc import Callable

from onert_py.base.arrays import FLOAT32
from onert_py.base.c_fields import F32, I32, Bool
from onert_py.base.records import record
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph.step import Step
from onert_py.kernel_data import BinaryArithmeticBroadcastParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import broadcast_runs, run_strides
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.arithmetic import add_float, mul_float, squared_difference, sub_float
from onert_py.ops.layers.reductions import ReduceParams, mean, reduce_max, reduce_min, reduce_sum

_NAMES: dict[Callable[..., None], str] = {
    add_float: "add",
    sub_float: "sub",
    mul_float: "mul",
    squared_difference: "squared_difference",
}
# The portable kernels join shorter rows.
_SHORTEST_ROW = 16


@record(eq=True, kw_only=True)
class FloatRowsParams:
    rows: I32
    row_size: I32
    a_step: I32
    b_step: I32
    a_moves: Bool
    b_moves: Bool
    """Along a row."""
    activation_min: F32
    activation_max: F32


@record(eq=True, kw_only=True)
class RowFoldParams:
    rows: I32
    row_size: I32
    divisor: F32


@lowers(*_NAMES)
def lower_arithmetic(step: Step[BinaryArithmeticBroadcastParams | None], target: Target) -> Lowered | None:
    a, b, y = step.operands
    runs = broadcast_runs((a, b), y)
    row_size, (a_moves, b_moves) = runs[-1]
    if {a.dtype, b.dtype, y.dtype} != {FLOAT32} or len(runs) > 2 or row_size < _SHORTEST_ROW:
        return None
    bounds = step.params or BinaryArithmeticBroadcastParams()
    params = FloatRowsParams(
        rows=y.size // row_size,
        row_size=row_size,
        a_step=run_strides(runs, 0)[0],
        b_step=run_strides(runs, 1)[0],
        a_moves=a_moves,
        b_moves=b_moves,
        activation_min=bounds.float_activation_min,
        activation_max=bounds.float_activation_max,
    )
    return one_call(instruction_set(target).kernel(f"{_NAMES[step.kernel]}_f32"), params, a, b, y)


@lowers(mean, reduce_sum, reduce_max, reduce_min)
def lower_reduction(step: Step[ReduceParams], target: Target) -> Lowered | None:
    x, y = step.operands
    row_size = math.prod(x.shape[min(step.params.axes, default=x.rank) :])
    if y.dtype != FLOAT32 or row_size < _SHORTEST_ROW or x.size != y.size * row_size:
        return None
    divisor = row_size if step.kernel is mean else -1 if step.kernel is reduce_min else 1
    name = "row_sums_f32" if step.kernel in (mean, reduce_sum) else "row_extremes_f32"
    params = RowFoldParams(rows=y.size, row_size=row_size, divisor=divisor)
    return one_call(instruction_set(target).kernel(name), params, x, y)
