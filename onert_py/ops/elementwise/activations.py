"""The RELU family, LEAKY_RELU, HARD_SWISH, ELU and GELU."""

from functools import partial

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT32, INT16, INT64, Array
from onert_py.base.c_fields import F32, I32
from onert_py.base.fixedpoint import (
    Multiplier,
    doubling_high_multiply,
    quantize,
    reduce_multiplier,
    rounding_shift_right,
    saturate,
)
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    Computes,
    KernelTraits,
    Scale,
)
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.elementwise.quantize import requantize, requantize_params
from onert_py.ops.elementwise.real_functions import (
    REAL_TYPES,
    input_and_output,
    real_step,
    sampled_step,
)
from onert_py.ops.node_view import NodeView
from onert_py.ops.overflow import checked_factor, reach
from onert_py.ops.registry import operator

_CLAMPS = {"RELU": (0.0, np.inf), "RELU6": (0.0, 6.0), "RELU_0_TO_1": (0.0, 1.0), "RELU_N1_TO_1": (-1.0, 1.0)}


@record(eq=True)
class ClampParams:
    activation_min: F32
    activation_max: F32


@record(eq=True)
class LeakyReluParams:
    alpha: F32


@record(eq=True, kw_only=True)
class LeakyReluQuantParams:
    input_offset: I32
    output_offset: I32
    identity_multiplier: I32
    identity_shift: I32
    alpha_multiplier: I32
    """For the magnitude of alpha: its sign is applied after rounding."""
    alpha_shift: I32
    alpha_sign: I32


@record(eq=True)
class HardSwishParams:
    input_offset: int
    output_offset: int
    to_output: Multiplier
    to_gate: Multiplier


def configure_clamp(bounds: tuple[float, float], node: NodeView) -> Step:
    x, y = input_and_output(node)
    if x.quantization is None:
        return unary(clamp, ClampParams(*bounds), x, y)
    low, high = quantize(bounds, y.scale, y.zero_point, y.dtype).tolist()
    return unary(requantize, requantize_params(x, y, node.scale(x) / node.scale(y), (low, high)), x, y)


for _name, _bounds in _CLAMPS.items():
    operator(_name, REAL_TYPES, scale=Scale.EITHER)(partial(configure_clamp, _bounds))


_CLAMP = KernelTraits[ClampParams](
    computes=Computes.CLAMP, clamp=lambda params: (params.activation_min, params.activation_max)
)


@_CLAMP.declare
def clamp(params: ClampParams, x: Array, out: Array) -> None:
    np.clip(x, params.activation_min, params.activation_max, out=out, casting="unsafe")


@operator("LEAKY_RELU", REAL_TYPES)
def configure_leaky_relu(node: NodeView) -> Step:
    x, y = input_and_output(node)
    alpha = node.options.alpha
    if x.dtype.kind == "f":
        return unary(leaky_relu, LeakyReluParams(alpha), x, y)
    above = Multiplier.from_real(checked_factor(node.scale(x) / node.scale(y), reach(x), y))
    below = Multiplier.from_real(checked_factor(node.scale(x) * abs(alpha) / node.scale(y), reach(x), y))
    params = LeakyReluQuantParams(
        input_offset=-x.zero_point,
        output_offset=y.zero_point,
        identity_multiplier=above.multiplier,
        identity_shift=above.shift,
        alpha_multiplier=below.multiplier,
        alpha_shift=below.shift,
        alpha_sign=-1 if alpha < 0 else 1,
    )
    return unary(leaky_relu_quantized, params, x, y)


def leaky_relu(params: LeakyReluParams, x: Array, out: Array) -> None:
    out[...] = np.where(x > 0, x, x * FLOAT32.type(params.alpha))


def leaky_relu_quantized(params: LeakyReluQuantParams, x: Array, out: Array) -> None:
    centred = x.astype(INT64) + params.input_offset
    above = fixedpoint.requantize(centred, params.identity_multiplier, params.identity_shift)
    below = fixedpoint.requantize(centred, params.alpha_multiplier, params.alpha_shift) * params.alpha_sign
    out[...] = saturate(np.where(centred < 0, below, above) + params.output_offset, out.dtype)


@operator("HARD_SWISH", REAL_TYPES)
def configure_hard_swish(node: NodeView) -> Step:
    x, y = input_and_output(node)
    # The fixed-point kernel has seven more bits than its input, and cannot scale up beyond them.
    if x.dtype.itemsize == 1 and (params := _hard_swish_params(node, x, y)).to_output.shift <= 0:
        return unary(hard_swish_8bit, params, x, y)
    return real_step(real_functions.hard_swish, x, y)


def _hard_swish_params(node: NodeView, x: Tensor, y: Tensor) -> HardSwishParams:
    to_output = Multiplier.from_real(node.scale(x) / 128 / node.scale(y))
    to_gate = Multiplier.from_real(node.scale(x) / 128 / (3 / 32768))
    return HardSwishParams(-x.zero_point, y.zero_point, to_output, to_gate)


def hard_swish_8bit(params: HardSwishParams, x: Array, out: Array) -> None:
    """x times a gate that rises from 0 at -3 to 1 at 3, all in 16-bit fixed point."""

    def times(values: Array, factor: Multiplier) -> Array:
        return doubling_high_multiply(values, reduce_multiplier(factor.multiplier) << 16)

    def shifted_left(values: Array, shift: int) -> Array:
        return saturate(values << max(shift, 0), INT16).astype(INT64)

    fine = (x.astype(INT64) + params.input_offset) << 7
    shift = params.to_gate.shift
    # The last bit of a left shift comes after the multiplication, so that saturation gives exactly 1.
    gate = shifted_left(times(shifted_left(fine, shift - 1), params.to_gate), min(shift, 1))
    gate = (rounding_shift_right(gate, max(-shift, 0)) + (1 << 15)) >> 1
    product = gate * times(fine, params.to_output)
    truncated = np.sign(product) * (np.abs(product) >> 15)
    steps = rounding_shift_right(truncated, -params.to_output.shift)
    out[...] = saturate(steps + params.output_offset, out.dtype)


@operator("ELU", REAL_TYPES)
def configure_elu(node: NodeView) -> Step:
    x, y = input_and_output(node)
    # Steps finer than float32's near 1 would show that rounding.
    as_tflm = x.dtype.itemsize == 1 and y.scale > 2**-23
    return real_step(_elu_for_tables if as_tflm else real_functions.elu, x, y)


def _elu_for_tables(x: Array) -> Array:
    """TFLM's table rounds exp(x) before it subtracts."""
    return np.where(x < 0, real_functions.exp(x) - 1, x)


@operator("GELU", REAL_TYPES)
def configure_gelu(node: NodeView) -> Step:
    return sampled_step(
        real_functions.gelu_by_tanh if node.options.approximate else real_functions.gelu, node
    )
