"""Functions of one tensor as tables: every value of an 8-bit input, or 513 samples of a 16-bit one."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, INT32, UINT8, Array
from onert_py.base.c_fields import AnyArray, I16Array
from onert_py.base.fixedpoint import quantize, round_half_away
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Kernel, Step, elementwise

_Params = TypeVar("_Params")
RealFunction: TypeAlias = Callable[[Array], Array]

_SEGMENTS = 512
_SEGMENT_BITS = 7


@record(eq=True)
class LookupParams:
    table: AnyArray
    """256 values of the output's type, indexed by the input's byte."""


@record(eq=True)
class InterpolationParams:
    table: I16Array
    """Outputs at every 128th input value, from the lowest to one past the highest."""


def lookup(params: LookupParams, x: Array, out: Array) -> None:
    out[...] = params.table.take(x.view(UINT8))


def unary(kernel: Kernel[_Params], params: _Params, x: Tensor, y: Tensor) -> Step:
    """An element-wise step. For an 8-bit input the kernel runs now, on every value, and leaves a table."""
    if x.dtype.itemsize > 1:
        return elementwise(kernel, params, (x,), y)
    return elementwise(lookup, LookupParams(tabulate(kernel, params, x, y)), (x,), y)


def tabulate(kernel: Kernel[_Params], params: _Params, x: Tensor, y: Tensor) -> Array:
    """The kernel's result for every value of the input, indexed by its bits."""
    table = np.empty(256**x.dtype.itemsize, y.dtype)
    with np.errstate(all="ignore"):
        kernel(params, np.arange(table.size).astype(x.dtype), table)
    return table


def interpolate(params: InterpolationParams, x: Array, out: Array) -> None:
    out[...] = interpolated(params.table, x)


def interpolated(table: Array, x: Array) -> Array:
    """The table's value between its samples, for `x` in the range of int16."""
    segment, offset = np.divmod(x.astype(INT32) + (1 << 15), 1 << _SEGMENT_BITS)
    start = table[segment].astype(INT32)
    # The reference keeps the rise in 16 bits, so that a jump of over half the range wraps.
    rise = (table[segment + 1] - start).astype(INT16)
    return np.asarray(start + ((rise * offset + (1 << _SEGMENT_BITS >> 1)) >> _SEGMENT_BITS)).astype(INT16)


def interpolation_table(function: RealFunction, scale: float, zero_point: int, output_scale: float) -> Array:
    """Samples of `function` for an int16 input and a symmetric int16 output. TFLM works in float32 here."""
    ends = np.array([-32768, 32767], FLOAT32)
    with np.errstate(all="ignore"):
        first, last = (ends - zero_point) * FLOAT32.type(scale)
        lowest, highest = ends * FLOAT32.type(output_scale)
        steps_per_unit = 65536 / (highest - lowest)
        width = (last - first) / _SEGMENTS
        knots = first + np.arange(_SEGMENTS + 1, dtype=FLOAT32) * width
        at_knots = function(knots) * steps_per_unit
        at_middles = round_half_away(function(knots[:-1] + width / 2) * steps_per_unit)
        samples = round_half_away(at_knots[:-1])
        # Each sample takes on half of the error that a straight line has in the middle of its segment.
        errors = round_half_away((at_knots[1:] + samples) / 2) - at_middles
        # Where the function overflows there is no error to share.
        samples = samples - np.where(np.isfinite(errors), round_half_away(errors / 2), 0)
        return quantize(np.append(samples, function(np.array([last])) * steps_per_unit), 1.0, 0, INT16)
