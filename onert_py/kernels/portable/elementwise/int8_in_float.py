"""int8 operators that compute in float32, as onert-micro's do."""

from math import prod

from onert_py.base.arrays import INT8
from onert_py.base.c_fields import I32, Bool
from onert_py.base.records import record
from onert_py.graph.step import Step, elementwise
from onert_py.kernel_data import QuantizationParams, SoftmaxParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import BroadcastLoop, broadcast_loop
from onert_py.kernels.step_builder import StepBuilder
from onert_py.kernels.target import Target
from onert_py.ops import int8_in_float
from onert_py.ops.copies import zero_of
from onert_py.ops.elementwise.lookup import LookupParams, lookup
from onert_py.ops.int8_in_float import FloatReduceParams, RecodedPadParams, TruncatingParams
from onert_py.ops.movement.padding import pad


@record(eq=True)
class TruncatingBinary:
    loop: BroadcastLoop
    math: TruncatingParams


@record(eq=True, kw_only=True)
class FloatReduceLoops:
    """The input as [outer, rows, middle, columns, inner], reduced over rows and columns."""

    outer: I32
    rows: I32
    middle: I32
    columns: I32
    inner: I32
    input: QuantizationParams
    output: QuantizationParams
    finds_greatest: Bool
    multiplies: Bool
    averages: Bool
    truncates: Bool


@lowers(int8_in_float.recoded_pad)
def lower_recoded_pad(step: Step[RecodedPadParams], target: Target) -> Lowered | None:
    x, y = step.operands
    steps = StepBuilder()
    recoded = steps.tensor(x.shape, INT8)
    steps.append(elementwise(lookup, LookupParams(step.params.table), (x,), recoded))
    steps.append(Step(pad, step.params.pad, (recoded, zero_of(y)), (y,)))
    return steps.lowered(target)


@lowers(int8_in_float.truncated_squared_difference)
def lower_squared_difference(step: Step[TruncatingParams], target: Target) -> Lowered | None:
    if (loop := broadcast_loop(*step.operands)) is None:
        return None
    return one_call("om_squared_difference_in_float", TruncatingBinary(loop, step.params), *step.operands)


@lowers(int8_in_float.softmax_in_float)
def lower_softmax(step: Step[SoftmaxParams], target: Target) -> Lowered:
    return one_call("om_softmax_in_float", step.params, *step.operands)


@lowers(int8_in_float.reduce_in_float)
def lower_reduction(step: Step[FloatReduceParams], target: Target) -> Lowered:
    (x, y), params = step.operands, step.params
    # An axis past the last has the size 1.
    first, second = (*params.axes, x.rank, x.rank)[:2]
    loops = FloatReduceLoops(
        outer=prod(x.shape[:first]),
        rows=prod(x.shape[first : first + 1]),
        middle=prod(x.shape[first + 1 : second]),
        columns=prod(x.shape[second : second + 1]),
        inner=prod(x.shape[second + 1 :]),
        input=params.input,
        output=params.output,
        finds_greatest=params.op == "REDUCE_MAX",
        multiplies=params.op == "REDUCE_PROD",
        averages=params.op == "MEAN",
        truncates=params.truncates,
    )
    return one_call("om_reduce_in_float", loops, x, y)
