"""POW, ATAN2 and PRELU, which broadcast two tensors."""

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import Multiplier, requantize, saturate
from onert_py.base.records import record
from onert_py.errors import InputError
from onert_py.graph.step import Step, elementwise
from onert_py.graph.traits import KernelTraits
from onert_py.ops.elementwise.broadcasting import broadcast_shape, real_function
from onert_py.ops.node_view import NodeView
from onert_py.ops.overflow import checked_factor, reach
from onert_py.ops.registry import operator
from onert_py.ops.through_float import through_float


@operator("POW", (FLOAT32, INT8, UINT8, INT16, INT32), inputs=2)
def configure_pow(node: NodeView) -> Step:
    return real_function(node, power)


@KernelTraits[None](has_poles=lambda params: True).declare
def power(params: None, base: Array, exponent: Array, out: Array) -> None:
    if exponent.dtype != FLOAT32 and (exponent < 0).any():
        raise InputError("an integer is raised to a negative power")
    np.power(base, exponent, out=out)


@operator("ATAN2", (FLOAT32, FLOAT64), inputs=2)
def configure_atan2(node: NodeView) -> Step:
    return real_function(node, atan2)


def atan2(params: None, y: Array, x: Array, out: Array) -> None:
    np.arctan2(y, x, out=out)


@record(eq=True, kw_only=True)
class PreluParams:
    input_offset: I32
    alpha_offset: I32
    output_offset: I32
    above_multiplier: I32
    above_shift: I32
    below_multiplier: I32
    below_shift: I32


@operator("PRELU", (FLOAT32, INT8, UINT8, INT16), inputs=2)
def configure_prelu(node: NodeView) -> Step:
    x = node.input(0)
    alpha = node.input(1, x.dtype, INT8) if x.dtype == INT16 else node.input(1, x.dtype)
    y = node.output(0, broadcast_shape(x, alpha), x.dtype)
    in_float = elementwise(prelu_float, None, (x, alpha), y)
    if x.dtype == FLOAT32:
        return in_float
    if alpha.quantization and alpha.quantization.is_per_channel:
        return through_float(in_float)
    above = Multiplier.from_real(checked_factor(x.scale / y.scale, reach(x), y))
    below = Multiplier.from_real(checked_factor(x.scale * alpha.scale / y.scale, reach(x) * reach(alpha), y))
    params = PreluParams(
        input_offset=-x.zero_point,
        alpha_offset=-alpha.zero_point,
        output_offset=y.zero_point,
        above_multiplier=above.multiplier,
        above_shift=above.shift,
        below_multiplier=below.multiplier,
        below_shift=below.shift,
    )
    return elementwise(prelu_quantized, params, (x, alpha), y)


def prelu_float(params: None, x: Array, alpha: Array, out: Array) -> None:
    out[...] = np.where(x >= 0, x, x * alpha)


def prelu_quantized(params: PreluParams, x: Array, alpha: Array, out: Array) -> None:
    centred = x.astype(INT64) + params.input_offset
    slope = alpha.astype(INT64) + params.alpha_offset
    above = requantize(centred, params.above_multiplier, params.above_shift)
    below = requantize(centred * slope, params.below_multiplier, params.below_shift)
    out[...] = saturate(np.where(centred >= 0, above, below) + params.output_offset, out.dtype)
