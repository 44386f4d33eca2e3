"""Mathematical functions of one tensor, and LOGICAL_NOT."""

from functools import partial

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import BOOL, FLOAT32, FLOAT64, INT16, INT32, INT64, Array
from onert_py.graph.step import Step
from onert_py.graph.traits import Scale
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.lookup import RealFunction, unary
from onert_py.ops.elementwise.quantize import RequantizeParams, requantization_params, requantize_params
from onert_py.ops.elementwise.real_functions import (
    REAL_TYPES,
    input_and_output,
    plain_step,
    real_step,
    sampled_step,
)
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator
from onert_py.ops.through_float import is_quantized

_SIGNED_TYPES = (*REAL_TYPES, FLOAT64, INT32, INT64)
_RSQRT_FRACTION_BITS = 20

_OF_REALS: dict[str, RealFunction] = {
    "CEIL": np.ceil,
    "FLOOR": np.floor,
    "ROUND": np.rint,
    "SIN": real_functions.sin,
    "COS": real_functions.cos,
}
_OF_REALS_AND_INTEGERS: dict[str, RealFunction] = {"NEG": np.negative, "SIGN": np.sign, "SQUARE": np.square}


def configure_function(function: RealFunction, node: NodeView) -> Step:
    x, y = input_and_output(node)
    is_plain_integer = not is_quantized(x) and function in _OF_REALS_AND_INTEGERS.values()
    return plain_step(function, x, y) if is_plain_integer else real_step(function, x, y)


for _name, _function in (_OF_REALS | _OF_REALS_AND_INTEGERS).items():
    _scale = Scale.EITHER if _name == "NEG" else Scale.OWN
    operator(_name, REAL_TYPES if _name in _OF_REALS else _SIGNED_TYPES, scale=_scale)(
        partial(configure_function, _function)
    )

operator("FlexErf", (FLOAT32,), is_custom=True)(partial(configure_function, real_functions.erf))
operator("FlexErfc", (FLOAT32,), is_custom=True)(partial(configure_function, real_functions.erfc))


@operator("LOGICAL_NOT", (BOOL,))
def configure_logical_not(node: NodeView) -> Step:
    return plain_step(np.logical_not, *input_and_output(node))


@operator("ABS", _SIGNED_TYPES)
def configure_abs(node: NodeView) -> Step:
    x, y = input_and_output(node)
    if not is_quantized(x):
        return plain_step(np.abs, x, y)
    return unary(abs_quantized, requantize_params(x, y, node.scale(x) / node.scale(y)), x, y)


def abs_quantized(params: RequantizeParams, x: Array, out: Array) -> None:
    magnitude = np.abs(x.astype(INT64) + params.input_offset)
    steps = fixedpoint.requantize(magnitude, params.output_multiplier, params.output_shift)
    out[...] = fixedpoint.saturate(steps + params.output_offset, out.dtype)


@operator("EXP", REAL_TYPES)
def configure_exp(node: NodeView) -> Step:
    return sampled_step(real_functions.exp, node)


@operator("LOG", REAL_TYPES)
def configure_log(node: NodeView) -> Step:
    x, y = input_and_output(node)
    if x.dtype.kind == "f":
        return plain_step(real_functions.log, x, y)
    lowest = (np.iinfo(y.dtype).min - y.zero_point) * y.scale
    return sampled_step(lambda reals: np.where(reals > 0, real_functions.log(reals), lowest), node)


@operator("SQRT", REAL_TYPES)
def configure_sqrt(node: NodeView) -> Step:
    """A negative value gives zero."""
    x, y = input_and_output(node)
    if x.dtype.kind != "i" or node.options.computes_in_float:
        return real_step(np.sqrt, x, y)
    # LiteRT rounds down to a whole step.
    return real_step(lambda reals: np.floor(np.sqrt(reals) / y.scale) * y.scale, x, y)


@operator("RSQRT", REAL_TYPES)
def configure_rsqrt(node: NodeView) -> Step:
    """A quantized value that is not positive gives the highest value."""
    x, y = input_and_output(node)
    if x.dtype.kind == "f":
        return plain_step(real_functions.rsqrt, x, y)
    # The fixed-point root can be three steps of int16 off.
    overflows = x.scale**0.5 * y.scale <= 2**-30
    if overflows or (x.dtype == INT16 and node.options.computes_in_float):
        return real_step(lambda reals: real_functions.rsqrt(np.maximum(reals, 0)), x, y)
    params = requantization_params(x, y, 1 / float(np.sqrt(node.scale(x)) * node.scale(y)))
    return unary(rsqrt_quantized, params, x, y)


def rsqrt_quantized(params: RequantizeParams, x: Array, out: Array) -> None:
    centred = x.astype(INT64) + params.input_offset
    multiplier, shift = fixedpoint.inverse_sqrt(np.maximum(centred, 1))
    root = fixedpoint.requantize(np.ones_like(centred), multiplier, shift + _RSQRT_FRACTION_BITS)
    steps = fixedpoint.requantize(root, params.output_multiplier, params.output_shift - _RSQRT_FRACTION_BITS)
    highest = params.quantized_activation_max
    out[...] = fixedpoint.saturate(np.where(centred > 0, steps + params.output_offset, highest), out.dtype)
