"""Functions of floats, composed of those that every runtime has."""

import math

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import around, clamped, joined, moved_axis, sliced
from onert_py.ops.layers.stablehlo import TWINS
from onert_py.ops.number_formats import FLOATS, INDICES, MASK
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, in_float32, need
from onert_py.runtimes.legalize.rewrites.axes import reduced_axes

# For x >= 0, erfc(x) = exp(-x^2) t (a1 + t (a2 + ...)) with t = 1 / (1 + p x), to within 1.5e-7:
# formula 7.1.26 of Abramowitz and Stegun.
_ERFC_P = 0.3275911
_ERFC_COEFFICIENTS = (0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)
_HIGHEST_WHOLE_POWER = 1 << 16
_STABLEHLO = {**TWINS, "STABLEHLO_AND": "LOGICAL_AND"}


@rewrites("GELU", "Composed it of float arithmetic, to within 1e-6.", Cost.NEAR)
def _gelu(r: Replacement) -> Tensor:
    x = in_float32(r)
    square = r.add("SQUARE", x)
    if r.options.approximate:
        factor = 2 * math.sqrt(2 / math.pi)
        slope = r.add("ADD", r.add("MUL", square, 0.044715 * factor), factor)
        return r.add("MUL", x, r.add("LOGISTIC", r.add("MUL", x, slope)))
    size = r.add("ABS", x)
    tail = _erfc(r, size, square, variance=2, factor=0.5)
    return r.add("SUB", r.add("RELU", x), r.add("MUL", size, tail))


@rewrites("FlexErf FlexErfc", "Composed it of float arithmetic, to within 1e-6.", Cost.NEAR)
def _error_function(r: Replacement) -> Tensor:
    x = in_float32(r)
    tail, sign = _erfc(r, r.add("ABS", x), r.add("SQUARE", x), variance=1, factor=1), r.add("SIGN", x)
    if r.op == "FlexErf":
        return r.add("MUL", sign, r.add("SUB", 1.0, tail))
    return r.add("ADD", r.add("SUB", 1.0, sign), r.add("MUL", sign, tail))


def _erfc(r: Replacement, size: Tensor, square: Tensor, variance: float, factor: float) -> Tensor:
    """factor * erfc(size / sqrt(variance)), given a size that is not negative and its square."""
    t = r.add("DIV", 1.0, r.add("ADD", r.add("MUL", size, _ERFC_P / math.sqrt(variance)), 1.0))
    series = r.add("MUL", t, _ERFC_COEFFICIENTS[-1] * factor)
    for coefficient in _ERFC_COEFFICIENTS[-2::-1]:
        series = r.add("MUL", r.add("ADD", series, coefficient * factor), t)
    return r.add("MUL", series, r.add("EXP", r.add("MUL", square, -1 / variance)))


def power(r: Replacement, x: Tensor, exponent: float) -> Tensor:
    if abs(exponent) == 0.5:
        return r.add("SQRT" if exponent > 0 else "RSQRT", x)
    if not float(exponent).is_integer() or abs(exponent) > _HIGHEST_WHOLE_POWER:
        return r.add("EXP", r.add("MUL", r.add("LOG", x), exponent))
    if exponent < 0:
        return r.add("DIV", 1.0, power(r, x, -exponent))
    if exponent < 2:
        return x if exponent else r.filled(x.shape, 1, x)
    square = r.add("SQUARE", power(r, x, exponent // 2))
    return r.add("MUL", square, x) if exponent % 2 else square


@rewrites("POW", "Composed it of products, or of LOG and EXP.", Cost.NEAR)
def _pow(r: Replacement) -> Tensor:
    x, exponent = in_float32(r), r[1]
    if exponent.data is not None and len(np.unique(exponent.data)) == 1 and x.size == r.y.size:
        return power(r, x, float(exponent.data.flat[0]))
    # The logarithm of zero is held finite, so that 0^0 is 1. A negative base has the sign of an odd power.
    logarithm = r.add("MAXIMUM", r.add("LOG", r.add("ABS", x)), float(np.finfo(FLOAT32).min))
    size = r.add("EXP", r.add("MUL", logarithm, exponent))
    sign = r.add("SUB", 1.0, r.add("MUL", r.add("FLOOR_MOD", exponent, 2.0), 2.0))
    return r.add("MUL", size, r.add("SELECT_V2", r.add("LESS", x, 0.0, like=MASK), sign, 1.0, like=FLOATS))


@rewrites("SIGN", "Composed it of comparisons.")
def _sign(r: Replacement) -> Tensor:
    masks = (r.add(op, in_float32(r), 0.0, like=MASK) for op in ("GREATER", "LESS"))
    return r.add("SUB", *(r.add("CAST", mask, like=FLOATS) for mask in masks))


@rewrites("FAKE_QUANT", "Composed it of a clamp, FLOOR and arithmetic.", Cost.NEAR)
def _fake_quant(r: Replacement) -> Tensor:
    x, options = in_float32(r), r.options
    low, high = r.result_for({0: np.array([-np.inf, np.inf], FLOAT32)})[0].tolist()
    step = (high - low) / ((1 << options.num_bits) - 1 - options.narrow_range)
    steps = r.add("MUL", r.add("SUB", clamped(r, x, low, high), low), 1 / step)
    return r.add("ADD", r.add("MUL", r.add("FLOOR", r.add("ADD", steps, 0.5)), step), low)


@rewrites("ADD_N", "Made it a chain of ADDs.")
def _add_in_turn(r: Replacement) -> Tensor:
    need(not r.x.quantization)
    total, *others = r.inputs
    for x in others:
        total = r.add("ADD", total, x)
    return total


@rewrites(" ".join(_STABLEHLO), "Made it the builtin operator of the same meaning.")
def _builtin(r: Replacement) -> Tensor:
    need(not any(x.quantization for x in r.operands) and (r.op != "STABLEHLO_AND" or r.takes("BOOL")))
    return r.add(_STABLEHLO[r.op], *r.inputs)


@rewrites("RIGHT_SHIFT", "Made it a division that rounds down.")
def _shift_by_dividing(r: Replacement) -> Tensor:
    counts = r.data(1)
    need(r.x.dtype == INT32 and counts.min() >= 0 and counts.max() < 31)
    divisors = (1 << counts).astype(INT32)
    quotient = r.add("DIV", r.x, divisors)
    overshoots = r.add("GREATER", r.add("MUL", quotient, divisors), r.x, like=MASK)
    return r.add("SUB", quotient, r.add("CAST", overshoots, like=INDICES))


@rewrites("REDUCE_MIN", "Made it the negated REDUCE_MAX of the negated values.")
def _least_as_greatest(r: Replacement) -> Tensor:
    return r.add("NEG", r.again({0: r.add("NEG", in_float32(r))}, op="REDUCE_MAX")[0])


@rewrites("REDUCE_PROD", "Multiplied halves of its input together, in turn.", Cost.NEAR)
def _product_by_halves(r: Replacement) -> Tensor:
    x = r.x
    need(not x.quantization and x.size)
    for axis in reduced_axes(r):
        while (size := x.shape[axis]) > 1:
            first, second, odd = (
                range(start, min(start + size // 2, size)) for start in (0, size // 2, size // 2 * 2)
            )
            product = r.add("MUL", sliced(r, x, {axis: first}), sliced(r, x, {axis: second}))
            x = joined(r, [product, sliced(r, x, {axis: odd})], axis) if odd else product
    return x


@rewrites("CUMSUM", "Made it a dense layer with a triangle of ones.", Cost.NEAR)
def _running_sums(r: Replacement) -> Tensor:
    outer, size, inner = around(in_float32(r).shape, int(r.data(1).item()) % r.x.rank)
    r.check_size((size, size))
    triangle = np.tri(size, k=-r.options.exclusive, dtype=FLOAT32)
    rows = moved_axis(r, r.reshape(r.x, (outer, size, inner)), 1, 2)
    sums = r.add(
        "FULLY_CONNECTED", rows, triangle.T if r.options.reverse else triangle, None, keep_num_dims=True
    )
    return moved_axis(r, sums, 2, 1)


@rewrites("RESIZE_BILINEAR", "Made it weighted sums of gathered rows, and then of columns.", Cost.NEAR)
def _interpolate(r: Replacement) -> Tensor:
    x = in_float32(r)
    for axis in (1, 2):
        # Resizing a ramp gives each output's place in the input.
        along = [-1 if each == axis else 1 for each in range(4)]
        ramp = np.arange(r.x.shape[axis], dtype=FLOAT32).reshape(along)
        resized = r.result_for({0: np.broadcast_to(ramp, (1, *r.x.shape[1:3], 1))})[0]
        places = resized[0, :, 0, 0] if axis == 1 else resized[0, 0, :, 0]
        below = np.floor(places).astype(INT32)
        first, second = (r.add("GATHER", x, np.minimum(below + i, ramp.size - 1), axis=axis) for i in (0, 1))
        shares = (places - below).astype(FLOAT32).reshape(along)
        x = r.add("ADD", first, r.add("MUL", r.add("SUB", second, first), shares))
    return x
