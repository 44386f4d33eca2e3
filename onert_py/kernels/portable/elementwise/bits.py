"""Operators on the bits of two broadcast tensors."""

from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import BroadcastLoop, broadcast_loop
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.bits import bitwise_and, bitwise_xor, shift_left, shift_right


@record(eq=True)
class BitWidth:
    bits: I32


@record(eq=True)
class BitwiseParams:
    loop: BroadcastLoop
    math: BitWidth


@lowers(bitwise_and, bitwise_xor, shift_left, shift_right)
def lower_bitwise(step: Step[None], target: Target) -> Lowered | None:
    a, b, y = step.operands
    if (loop := broadcast_loop(a, b, y)) is None:
        return None
    # Only a right shift tells signed values from unsigned ones.
    sign, bits = "s" if step.kernel is shift_right and a.dtype.kind == "i" else "u", 8 * a.dtype.itemsize
    return one_call(f"om_{step.kernel.__name__}_{sign}{bits}", BitwiseParams(loop, BitWidth(bits)), a, b, y)
