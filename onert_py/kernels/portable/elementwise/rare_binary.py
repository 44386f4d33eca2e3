"""Division, and the operators on two tensors at types that networks seldom use."""

from collections.abc import Callable

from onert_py.base.arrays import COMPLEX64, FLOAT32, INT8, INT16, INT32, INT64, UINT8, DType
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernel_data import BinaryArithmeticBroadcastParams
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.portable.elementwise.binary import (
    SUFFIXES,
    PlainBinary,
    QuantizedBinary,
    broadcast_loop,
)
from onert_py.kernels.target import Target
from onert_py.ops.elementwise import arithmetic, binary_functions, division, min_max_select


@record(eq=True, kw_only=True)
class DivisorsParams:
    count: I32
    size: I32


_KERNELS: dict[Callable[..., None], tuple[str, tuple[DType, ...]]] = {
    arithmetic.add_integer: ("add", (INT64,)),
    arithmetic.sub_integer: ("sub", (INT64,)),
    arithmetic.mul_integer: ("mul", (INT64,)),
    arithmetic.mul_complex: ("mul", (COMPLEX64,)),
    arithmetic.squared_difference: ("squared_difference", (INT32,)),
    min_max_select.maximum: ("maximum", (INT64,)),
    min_max_select.minimum: ("minimum", (INT64,)),
    binary_functions.atan2: ("atan2", (FLOAT32,)),
    division.div_integer: ("any_div", (INT32, INT64)),
    division.div_quantized: ("div", (INT8, UINT8, INT16)),
    division.floor_div: ("floor_div", (FLOAT32, INT32, INT64)),
    division.floor_mod: ("floor_mod", (FLOAT32, INT32, INT64)),
}
_SUFFIXES = SUFFIXES | {INT64: "s64", COMPLEX64: "c64"}
_REFUSE_ZERO = (division.div_integer, division.floor_div, division.floor_mod)


@lowers(*_KERNELS)
def lower_rare_binary(step: Step, target: Target) -> Lowered | None:
    (stem, dtypes), (a, b, y) = _KERNELS[step.kernel], step.operands
    loop = broadcast_loop(a, b, y)
    if loop is None or y.dtype not in dtypes or a.dtype != y.dtype:
        return None
    struct: type = QuantizedBinary if step.kernel is division.div_quantized else PlainBinary
    call = Call(
        f"om_{stem}_{_SUFFIXES[y.dtype]}",
        struct(loop, step.params or BinaryArithmeticBroadcastParams()),
        (a, b, y),
    )
    if step.kernel in _REFUSE_ZERO and y.dtype != FLOAT32 and (b.data is None or not b.data.all()):
        check = Call("om_check_divisors", DivisorsParams(count=b.size, size=b.dtype.itemsize), (b,))
        return Lowered((check, call))
    return Lowered((call,))
