"""Operators that broadcast two tensors."""

from collections.abc import Callable, Sequence
from itertools import groupby
from math import prod
from typing import Any, TypeAlias

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8, DType
from onert_py.base.c_fields import I32, Ints
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import ArithmeticQuantParams, BinaryArithmeticBroadcastParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.elementwise import arithmetic, binary_functions, division
from onert_py.ops.elementwise import min_max_select as choices
from onert_py.ops.elementwise.binary_functions import PreluParams

# These two match broadcast.h.
_OUTER_LOOPS = 3
_REPEAT_BYTES = 256

Run: TypeAlias = tuple[int, tuple[bool, ...]]
"""The size of some adjacent axes, and whether each input moves along them."""


@record(eq=True, kw_only=True)
class BroadcastLoop:
    """Three nested loops over the output's rows. Sizes and strides count elements."""

    counts: Ints
    a_strides: Ints
    b_strides: Ints
    row_size: I32
    repeating_input: I32
    period: I32
    """If it is not 0, the repeating input has only this many elements for a row, and starts again."""


@record(eq=True)
class PlainBinary:
    loop: BroadcastLoop
    math: BinaryArithmeticBroadcastParams


@record(eq=True)
class QuantizedBinary:
    loop: BroadcastLoop
    math: ArithmeticQuantParams


@record(eq=True)
class QuantizedPrelu:
    loop: BroadcastLoop
    math: PreluParams


SUFFIXES = {FLOAT32: "f32", INT8: "s8", UINT8: "u8", INT16: "s16", INT32: "s32"}
_QUANTIZED_TYPES = (INT8, UINT8, INT16)
# For each NumPy kernel: the stem of the C kernels' names, their params, and their types.
_KERNELS: dict[Callable[..., None], tuple[str, Callable[[BroadcastLoop, Any], Any], tuple[DType, ...]]] = {
    arithmetic.add_float: ("add", PlainBinary, (FLOAT32,)),
    arithmetic.sub_float: ("sub", PlainBinary, (FLOAT32,)),
    arithmetic.mul_float: ("mul", PlainBinary, (FLOAT32,)),
    division.div_float: ("div", PlainBinary, (FLOAT32,)),
    arithmetic.add_integer: ("add", PlainBinary, (INT32,)),
    arithmetic.sub_integer: ("sub", PlainBinary, (INT32,)),
    arithmetic.mul_integer: ("mul", PlainBinary, (INT32,)),
    division.div_integer: ("div", PlainBinary, (INT32,)),
    arithmetic.squared_difference: ("squared_difference", PlainBinary, (FLOAT32,)),
    binary_functions.power: ("pow", PlainBinary, (FLOAT32,)),
    binary_functions.prelu_float: ("prelu", PlainBinary, (FLOAT32,)),
    choices.maximum: ("maximum", PlainBinary, tuple(SUFFIXES)),
    choices.minimum: ("minimum", PlainBinary, tuple(SUFFIXES)),
    arithmetic.add_quantized: ("add", QuantizedBinary, _QUANTIZED_TYPES),
    arithmetic.sub_quantized: ("sub", QuantizedBinary, _QUANTIZED_TYPES),
    arithmetic.mul_quantized: ("mul", QuantizedBinary, _QUANTIZED_TYPES),
    arithmetic.squared_difference_quantized: ("squared_difference", QuantizedBinary, _QUANTIZED_TYPES),
    binary_functions.prelu_quantized: ("prelu", QuantizedPrelu, _QUANTIZED_TYPES),
}


@lowers(*_KERNELS)
def lower_binary(step: Step, target: Target) -> Lowered | None:
    stem, struct, dtypes = _KERNELS[step.kernel]
    a, b, y = step.operands
    loop = broadcast_loop(a, b, y)
    if loop is None or y.dtype not in dtypes or a.dtype != y.dtype:
        return None
    # C traps on a divisor of 0, and can on -1.
    if step.kernel is division.div_integer and (b.data is None or (b.data <= 0).any()):
        return None
    suffix = "_".join(dict.fromkeys(SUFFIXES[x.dtype] for x in (a, b)))
    params = struct(loop, step.params or BinaryArithmeticBroadcastParams())
    return one_call(f"om_{stem}_{suffix}", params, a, b, y)


def broadcast_loop(a: Tensor, b: Tensor, y: Tensor) -> BroadcastLoop | None:
    """None if the inputs take turns to broadcast more often than there are loops."""
    runs = broadcast_runs((a, b), y)
    strides = run_strides(runs, 0), run_strides(runs, 1)
    row_size, moves = runs.pop()
    period = 0 if all(moves) else 1
    # Short rows cost more in calls than in arithmetic, so they are joined, and the shorter input repeats.
    if runs and all(moves) and 4 * row_size * a.dtype.itemsize <= _REPEAT_BYTES:
        count, moves = runs.pop()
        period, row_size = row_size, row_size * count
    unused = _OUTER_LOOPS - len(runs)
    if unused < 0:
        return None
    return BroadcastLoop(
        counts=(*[1] * unused, *(size for size, _ in runs)),
        a_strides=(*[0] * unused, *strides[0][: len(runs)]),
        b_strides=(*[0] * unused, *strides[1][: len(runs)]),
        row_size=row_size,
        repeating_input=int(moves[0]),
        period=period,
    )


def broadcast_runs(inputs: Sequence[Tensor], y: Tensor) -> list[Run]:
    """The output's axes, joined where they broadcast alike."""
    shapes = [(1,) * (y.rank - x.rank) + x.shape for x in inputs]
    axes = [axis for axis in range(y.rank) if y.shape[axis] > 1]
    groups = groupby(axes, lambda axis: tuple(shape[axis] > 1 for shape in shapes))
    runs = [(prod(y.shape[axis] for axis in group), moves) for moves, group in groups]
    return runs or [(1, (True,) * len(inputs))]


def run_strides(runs: Sequence[Run], position: int) -> list[int]:
    """One input's stride along each run, in elements."""
    sizes = [size if moves[position] else 1 for size, moves in runs]
    return [prod(sizes[i + 1 :]) * moves[position] for i, (_, moves) in enumerate(runs)]
