"""int8 operators as onert-micro computes them, for `Roundings.int8_in_float`.

Values go to float32, and sums run in order. Most results are cut toward zero on their way back to quantized
values. A form that onert-micro refuses or gets plainly wrong keeps its usual step.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, UINT8, Array
from onert_py.base.fixedpoint import dequantize, quantize, round_half_away, saturate
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step, elementwise
from onert_py.kernel_data import PadParams, QuantizationParams, SoftmaxParams
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.lookup import LookupParams, RealFunction, lookup
from onert_py.ops.elementwise.real_functions import quantization_of
from onert_py.ops.layers.last_axis import row_maxima, row_step, rows_of
from onert_py.ops.layers.softmax import SOFTMAX_TRAITS
from onert_py.ops.movement.padding import margins
from onert_py.ops.movement.slicing import box
from onert_py.ops.node_view import NodeView, normalize_axis
from onert_py.ops.through_float import share_quantization

# In the order of their bytes, as a table has them.
_QUANTIZED_TYPES = np.arange(256).astype(INT8)
_MOST_AXES = 2


@record(eq=True)
class RecodedPadParams:
    table: Array
    pad: PadParams
    border: int


@record(eq=True)
class TruncatingParams:
    first: QuantizationParams
    second: QuantizationParams
    output: QuantizationParams


@record(eq=True, kw_only=True)
class FloatReduceParams:
    op: str
    axes: tuple[int, ...]
    input: QuantizationParams
    output: QuantizationParams
    truncates: bool = False


def in_float(node: NodeView, usual: Step) -> Step | None:
    """The step, if any, in place of `usual`, which has checked the node and inferred its shapes."""
    x, y = node.input(0), usual.outputs[0]
    if x.dtype != INT8 or y.dtype != INT8 or not (x.quantization and y.quantization and x.size):
        return None
    return _FORMS[node.node.op](node, x, y)


def truncated(reals: Array, to: QuantizationParams) -> Array:
    """Quantized values, cut toward zero after the zero point is added. NaN gives the lowest."""
    quantized = reals / FLOAT32.type(to.scale) + FLOAT32.type(to.zero_point)
    return np.asarray(np.fmin(np.fmax(quantized, -128), 127)).astype(INT8)


def _reals(quantized: Array, of: QuantizationParams) -> Array:
    return dequantize(quantized, of.scale, of.zero_point)


def _table(quantized: Array, x: Tensor, y: Tensor) -> Step:
    return elementwise(lookup, LookupParams(quantized), (x,), y)


def _function(function: RealFunction, node: NodeView, x: Tensor, y: Tensor) -> Step:
    return _table(truncated(function(_reals(_QUANTIZED_TYPES, quantization_of(x))), quantization_of(y)), x, y)


def _tanhf(x: Array) -> Array:
    """By the steps of newlib and glibc 2.36. Cutting toward zero lays a last bit bare."""
    size = np.minimum(np.abs(x), 22)
    grown = np.expm1(np.where(size >= 1, 2 * size, -2 * size).astype(FLOAT64)).astype(FLOAT32)
    return np.asarray(np.copysign(np.where(size >= 1, 1 - 2 / (grown + 2), -grown / (grown + 2)), x))


def _logistic(node: NodeView, x: Tensor, y: Tensor) -> Step | None:
    if not share_quantization(x, y):
        return None
    reals = real_functions.logistic(_reals(_QUANTIZED_TYPES, quantization_of(x)))
    return _table(quantize(reals, x.scale, x.zero_point, INT8), x, y)


def _leaky_relu(node: NodeView, x: Tensor, y: Tensor) -> Step | None:
    if x.zero_point or not share_quantization(x, y):
        return None
    below = np.trunc(_QUANTIZED_TYPES * FLOAT32.type(node.options.alpha))
    return _table(saturate(np.where(_QUANTIZED_TYPES > 0, _QUANTIZED_TYPES, below), INT8), x, y)


def _pad(node: NodeView, x: Tensor, y: Tensor) -> Step | None:
    table = truncated(_reals(_QUANTIZED_TYPES, quantization_of(x)), quantization_of(y))
    if node.optional_input(2) or (share_quantization(x, y) and (table == _QUANTIZED_TYPES).all()):
        return None
    left, right = margins(node, 1, x.rank)
    pad = PadParams(
        left_padding_count=x.rank, left_padding=left, right_padding_count=x.rank, right_padding=right
    )
    return Step(recoded_pad, RecodedPadParams(table, pad, y.zero_point), (x,), (y,))


def recoded_pad(params: RecodedPadParams, x: Array, out: Array) -> None:
    out[...] = params.border
    out[box(params.pad.left_padding, x.shape)] = params.table[x.view(UINT8)]


def _squared_difference(node: NodeView, x: Tensor, y: Tensor) -> Step:
    other = node.input(1)
    params = TruncatingParams(*map(quantization_of, (x, other, y)))
    return elementwise(truncated_squared_difference, params, (x, other), y)


def truncated_squared_difference(params: TruncatingParams, a: Array, b: Array, out: Array) -> None:
    out[...] = truncated(np.square(_reals(a, params.first) - _reals(b, params.second)), params.output)


def _softmax(node: NodeView, x: Tensor, y: Tensor) -> Step | None:
    num_rows, row_size = rows_of(x)
    params = SoftmaxParams(
        beta=node.options.beta,
        num_rows=num_rows,
        row_size=row_size,
        input_zp=x.zero_point,
        output_zp=y.zero_point,
        input_scale=x.scale,
        output_scale=y.scale,
    )
    return row_step(softmax_in_float, params, x, y) if params.beta >= 0 else None


@SOFTMAX_TRAITS.declare
def softmax_in_float(params: SoftmaxParams, x: Array, out: Array) -> None:
    reals = dequantize(x, params.input_scale, params.input_zp)
    exps = np.exp((reals - row_maxima(reals)).astype(FLOAT64) * params.beta).astype(FLOAT32)
    total = np.cumsum(exps, axis=-1)[..., -1:]
    out[...] = quantize(exps / total, params.output_scale, params.output_zp, INT8)


def _reduction(node: NodeView, x: Tensor, y: Tensor) -> Step | None:
    axes = tuple(sorted({normalize_axis(axis, x.rank) for axis in node.integers(1)})) if x.rank else ()
    if len(axes) > _MOST_AXES:
        return None
    params = FloatReduceParams(
        op=node.node.op, axes=axes, input=quantization_of(x), output=quantization_of(y)
    )
    if node.node.op == "MEAN" and (x.rank, axes) == (4, (1, 2)):
        # The mean of an image has a shortcut, which averages the raw values themselves.
        if not share_quantization(x, y):
            return None
        as_they_are = QuantizationParams(scale=1, zero_point=0)
        params = replace(params, input=as_they_are, output=as_they_are, truncates=True)
    return Step(reduce_in_float, params, (x,), (y,))


def reduce_in_float(params: FloatReduceParams, x: Array, out: Array) -> None:
    terms = np.moveaxis(_reals(x, params.input), params.axes, range(len(params.axes)))
    terms = terms.reshape(-1, out.size)
    combine: np.ufunc = {"REDUCE_MAX": np.maximum, "REDUCE_PROD": np.multiply}.get(params.op, np.add)
    result = combine.accumulate(terms)[-1].reshape(out.shape)
    if params.op == "MEAN":
        result = result / FLOAT32.type(len(terms))
    if params.truncates:
        out[...] = truncated(result, params.output)
    else:
        quantized = result / FLOAT32.type(params.output.scale) + FLOAT32.type(params.output.zero_point)
        out[...] = np.fmin(np.fmax(round_half_away(quantized), -128), 127)


_FORMS: dict[str, Callable[[NodeView, Tensor, Tensor], Step | None]] = {
    "TANH": partial(_function, _tanhf),
    "RSQRT": partial(_function, real_functions.rsqrt),
    "LOGISTIC": _logistic,
    "LEAKY_RELU": _leaky_relu,
    "PAD": _pad,
    "SQUARED_DIFFERENCE": _squared_difference,
    "SOFTMAX": _softmax,
    **dict.fromkeys(("MEAN", "REDUCE_MAX", "REDUCE_PROD", "SUM"), _reduction),
}
