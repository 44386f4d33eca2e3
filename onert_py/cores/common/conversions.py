"""QUANTIZE, DEQUANTIZE and the sums that go through float, for cores without vectors. See conversions.c."""

from math import ceil, frexp

import numpy as np

from onert_py.base.arrays import INT8, INT16, UINT8, DType
from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import quantize as quantize_reals
from onert_py.base.records import record
from onert_py.cores.common.folded import FoldedFactor, folded_factor
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import BinaryArithmeticBroadcastParams, QuantizationParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES, BroadcastLoop, broadcast_loop
from onert_py.kernels.portable.elementwise.unary import QuantizeMapParams, map_call
from onert_py.kernels.target import Declined, Target
from onert_py.ops.elementwise.arithmetic import add_float, sub_float
from onert_py.ops.elementwise.quantize import RequantizeParams, quantize, requantize
from onert_py.ops.elementwise.real_functions import quantization_of
from onert_py.ops.fused_activation import Clamp
from onert_py.ops.through_float import ThroughFloatParams, compute_through_float

_TYPES = (INT8, UINT8, INT16)
# Between these, no float that matters is subnormal or infinite.
_LEAST_SCALE, _GREATEST_SCALE = 2.0**-100, 2.0**100


@record(eq=True)
class FoldedRequantize:
    count: I32
    factor: FoldedFactor
    clamp: Clamp


@record(eq=True, kw_only=True)
class Quantizer:
    op: QuantizationParams
    offset: I32
    """The zero point and a half, in halves."""
    reciprocal: I32
    """Of the scale's significand, in (2**30, 2**31)."""
    exponent: I32
    """Less a float's own, it is the shift that leaves 12 bits of fraction in their product's high word."""


@record(eq=True)
class EstimatedQuantize:
    count: I32
    quantizer: Quantizer


@record(eq=True, kw_only=True)
class FineSum:
    first: I32
    second: I32
    constant: I32
    span: I32
    """The output saturates unless `a * first + b * second + constant` is from 0 to this."""
    sign: I32
    a: QuantizationParams
    b: QuantizationParams
    quantizer: Quantizer
    clamp: Clamp
    loop: BroadcastLoop


@lowers(requantize)
def lower_requantize(step: Step[RequantizeParams], target: Target) -> Lowered | None:
    (x, y), op = step.operands, step.params
    clamp = Clamp(op.quantized_activation_min, op.quantized_activation_max)
    if x.dtype != INT16 or y.dtype not in _TYPES:
        return None
    if (is_clamped := clamp != _whole_range(y.dtype)) and y.dtype != INT16:
        return None
    factor = folded_factor(
        op.output_multiplier,
        op.output_shift,
        1 << 15,
        input_offset=op.input_offset,
        zero_point=op.output_offset,
    )
    kernel = f"om_folded_requantize_{SUFFIXES[y.dtype]}" + "_clamped" * is_clamped
    return map_call(kernel, FoldedRequantize, step, factor, clamp)


@lowers(quantize)
def lower_quantize(step: Step[QuantizationParams], target: Target) -> Lowered | None:
    if (dtype := step.outputs[0].dtype) not in _TYPES:
        return None
    kernel = f"om_estimated_quantize_{SUFFIXES[dtype]}"
    return map_call(kernel, EstimatedQuantize, step, _quantizer(step.params, dtype))


@lowers(compute_through_float)
def lower_fine_sum(step: Step[ThroughFloatParams], target: Target) -> Lowered | None:
    kernel, bounds = step.params.kernel, step.params.params
    if kernel not in (add_float, sub_float) or not isinstance(bounds, BinaryArithmeticBroadcastParams):
        return None
    a, b, y = step.operands
    if not all(_has_one_scale(x) and x.dtype == y.dtype for x in step.operands) or y.dtype not in _TYPES:
        return None
    if (loop := broadcast_loop(a, b, y)) is None:
        return None
    steps, sign = 256**y.dtype.itemsize, -1 if kernel is sub_float else 1
    # Each term is within 2**29 of these units.
    unit = max(a.scale, b.scale) * steps / 2**29
    first, second = round(a.scale / unit), sign * round(b.scale / unit)
    # The output's range, the rounding of those two factors, and that of the floats.
    if (reach := ceil(steps * y.scale / unit) + steps + 256) >= 1 << 29:
        return None
    reals = [bounds.float_activation_min, bounds.float_activation_max]
    params = FineSum(
        first=first,
        second=second,
        constant=reach - first * a.zero_point - second * b.zero_point,
        span=2 * reach,
        sign=sign,
        a=_ordinary(quantization_of(a), a.dtype),
        b=_ordinary(quantization_of(b), b.dtype),
        quantizer=_quantizer(quantization_of(y), y.dtype),
        clamp=Clamp(*quantize_reals(reals, y.scale, y.zero_point, y.dtype).tolist()),
        loop=loop,
    )
    return one_call(f"om_estimated_fine_sum_{SUFFIXES[y.dtype]}", params, a, b, y)


def can_dequantize(params: object) -> bool:
    return isinstance(params, QuantizeMapParams) and _is_ordinary(params.op, INT16)


def _has_one_scale(x: Tensor) -> bool:
    return x.quantization is not None and not x.quantization.is_per_channel


def _whole_range(dtype: DType) -> Clamp:
    return Clamp(np.iinfo(dtype).min, np.iinfo(dtype).max)


def _is_ordinary(op: QuantizationParams, dtype: DType) -> bool:
    return (
        _LEAST_SCALE < op.scale < _GREATEST_SCALE
        and np.iinfo(dtype).min <= op.zero_point <= np.iinfo(dtype).max
    )


def _ordinary(op: QuantizationParams, dtype: DType) -> QuantizationParams:
    if not _is_ordinary(op, dtype):
        raise Declined("its scale is near an end of the floats' range, or its zero point is outside its type")
    return op


def _quantizer(op: QuantizationParams, dtype: DType) -> Quantizer:
    fraction, exponent = frexp(np.float32(_ordinary(op, dtype).scale))
    return Quantizer(
        op=op, offset=2 * op.zero_point + 1, reciprocal=ceil(2**30 / fraction) - 1, exponent=exponent + 143
    )
