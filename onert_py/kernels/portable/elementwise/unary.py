"""Element-wise functions of one tensor: tables, activations, quantization and casts."""

from dataclasses import replace
from typing import Any

import numpy as np

from onert_py.base.arrays import BOOL, COMPLEX64, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32
from onert_py.base.c_fields import I32, AnyArray
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernel_data import QuantizationParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.activations import (
    ClampParams,
    LeakyReluParams,
    LeakyReluQuantParams,
    clamp,
    leaky_relu,
    leaky_relu_quantized,
)
from onert_py.ops.elementwise.cast import cast
from onert_py.ops.elementwise.lookup import (
    InterpolationParams,
    LookupParams,
    RealFunction,
    interpolate,
    lookup,
    tabulate,
)
from onert_py.ops.elementwise.quantize import (
    FakeQuantParams,
    RequantizeParams,
    dequantize,
    fake_quant,
    quantize,
    requantize,
)
from onert_py.ops.elementwise.real_functions import (
    FunctionParams,
    QuantizedFunctionParams,
    apply_function,
    apply_function_quantized,
)
from onert_py.ops.elementwise.sigmoid import Sigmoid16Params, logistic_16bit, tanh_16bit
from onert_py.ops.elementwise.unary_math import abs_quantized, rsqrt_quantized


@record(eq=True)
class MapParams:
    count: I32


@record(eq=True)
class TableMapParams:
    count: I32
    table: AnyArray


@record(eq=True)
class ClampMapParams:
    count: I32
    op: ClampParams


@record(eq=True)
class LeakyReluMapParams:
    count: I32
    op: LeakyReluParams


@record(eq=True)
class LeakyReluQuantMapParams:
    count: I32
    op: LeakyReluQuantParams


@record(eq=True)
class SigmoidMapParams:
    count: I32
    op: Sigmoid16Params


@record(eq=True)
class QuantizeMapParams:
    count: I32
    op: QuantizationParams


@record(eq=True)
class FakeQuantMapParams:
    count: I32
    op: FakeQuantParams


@record(eq=True)
class RequantizeMapParams:
    count: I32
    op: RequantizeParams


@record(eq=True)
class CastParams:
    count: I32
    input_type: I32
    output_type: I32


_FLOAT_FUNCTIONS: dict[RealFunction, str] = {
    np.abs: "om_abs_f32",
    np.ceil: "om_ceil_f32",
    np.floor: "om_floor_f32",
    np.negative: "om_neg_f32",
    np.rint: "om_round_f32",
    np.sign: "om_sign_f32",
    np.sqrt: "om_sqrt_f32",
    np.square: "om_square_f32",
    real_functions.cos: "om_cos_f32",
    real_functions.elu: "om_elu_f32",
    real_functions.exp: "om_exp_f32",
    real_functions.erf: "om_erf_f32",
    real_functions.erfc: "om_erfc_f32",
    real_functions.gelu: "om_gelu_f32",
    real_functions.gelu_by_tanh: "om_gelu_by_tanh_f32",
    real_functions.hard_swish: "om_hard_swish_f32",
    real_functions.log: "om_log_f32",
    real_functions.logistic: "om_logistic_f32",
    real_functions.rsqrt: "om_rsqrt_f32",
    real_functions.sin: "om_sin_f32",
    real_functions.tanh: "om_tanh_f32",
}

# By NumPy kernel, input type and output type: the C kernel, and the struct that carries the step's params.
_MAPS: dict[tuple[Any, ...], tuple[str, type]] = {
    (clamp, FLOAT32, FLOAT32): ("om_clamp_each_f32", ClampMapParams),
    (fake_quant, FLOAT32, FLOAT32): ("om_fake_quant", FakeQuantMapParams),
    (leaky_relu, FLOAT32, FLOAT32): ("om_leaky_relu_f32", LeakyReluMapParams),
    (leaky_relu_quantized, INT16, INT16): ("om_leaky_relu_s16", LeakyReluQuantMapParams),
    (abs_quantized, INT16, INT16): ("om_abs_s16", RequantizeMapParams),
    (rsqrt_quantized, INT16, INT16): ("om_rsqrt_s16", RequantizeMapParams),
    (logistic_16bit, INT16, INT16): ("om_logistic_s16", SigmoidMapParams),
    (tanh_16bit, INT16, INT16): ("om_tanh_s16", SigmoidMapParams),
    (quantize, FLOAT32, INT8): ("om_quantize_s8", QuantizeMapParams),
    (quantize, FLOAT32, UINT8): ("om_quantize_u8", QuantizeMapParams),
    (quantize, FLOAT32, INT16): ("om_quantize_s16", QuantizeMapParams),
    (dequantize, INT16, FLOAT32): ("om_dequantize_s16", QuantizeMapParams),
    (requantize, INT16, INT8): ("om_requantize_16_to_8", RequantizeMapParams),
    (requantize, INT16, UINT8): ("om_requantize_16_to_8", RequantizeMapParams),
    (requantize, INT16, INT16): ("om_requantize_16_to_16", RequantizeMapParams),
    (requantize, INT16, INT32): ("om_requantize_16_to_32", RequantizeMapParams),
    (requantize, INT32, INT8): ("om_requantize_32_to_8", RequantizeMapParams),
    (requantize, INT32, UINT8): ("om_requantize_32_to_8", RequantizeMapParams),
    (requantize, INT32, INT16): ("om_requantize_32_to_16", RequantizeMapParams),
}

# In the order of cast.c's enum.
_CAST_TYPES = (BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, FLOAT32)


def map_call(kernel: str, struct: type, step: Step, *fields: object) -> Lowered:
    """A call that takes the elements in order, so its output may trail its input."""
    x, y = step.operands
    lowered = one_call(kernel, struct(x.size, *fields), x, y)
    # C assumes that elements of different types do not overlap, unless one of the types is a byte.
    may_overlap = x.dtype == y.dtype or 1 in (x.dtype.itemsize, y.dtype.itemsize)
    return replace(lowered, overlap_offset=max(0, y.nbytes - x.nbytes)) if may_overlap else lowered


@lowers(*{kernel for kernel, _, _ in _MAPS})
def lower_map(step: Step, target: Target) -> Lowered | None:
    x, y = step.operands
    found = _MAPS.get((step.kernel, x.dtype, y.dtype))
    # A 32-bit value has no room for a zero point in 32-bit arithmetic.
    if found is None or any(tensor.dtype == INT32 and tensor.zero_point for tensor in (x, y)):
        return None
    return map_call(*found, step, step.params)


@lowers(lookup)
def lower_lookup(step: Step[LookupParams], target: Target) -> Lowered | None:
    table = step.params.table
    if table.dtype == FLOAT32:
        return map_call("om_lookup_f32", TableMapParams, step, table)
    if table.dtype.kind in "biu":
        return map_call(f"om_lookup_{8 * table.itemsize}", TableMapParams, step, table)
    return None


@lowers(interpolate)
def lower_interpolate(step: Step[InterpolationParams], target: Target) -> Lowered:
    return map_call("om_interpolate_s16", TableMapParams, step, step.params.table)


@lowers(apply_function, apply_function_quantized)
def lower_function(step: Step[FunctionParams | QuantizedFunctionParams], target: Target) -> Lowered | None:
    x, y = step.operands
    if x.dtype == FLOAT32 and step.params.function in _FLOAT_FUNCTIONS:
        return map_call(_FLOAT_FUNCTIONS[step.params.function], MapParams, step)
    if x.dtype == INT16:
        # 128 KB, but C libraries differ in their last bits, and 16-bit values are fine enough to show it.
        return map_call("om_lookup_s16", TableMapParams, step, tabulate(step.kernel, step.params, x, y))
    return None


@lowers(cast)
def lower_cast(step: Step, target: Target) -> Lowered | None:
    x, y = step.operands
    if {x.dtype, y.dtype} == {FLOAT32, COMPLEX64}:
        return one_call(f"om_cast_{'from' if y.dtype == FLOAT32 else 'to'}_complex", MapParams(y.size), x, y)
    if x.dtype not in _CAST_TYPES or y.dtype not in _CAST_TYPES:
        return None
    return map_call("om_cast", CastParams, step, _CAST_TYPES.index(x.dtype), _CAST_TYPES.index(y.dtype))
