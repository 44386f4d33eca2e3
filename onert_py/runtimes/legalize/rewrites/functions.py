"""Functions of floats, composed of those that every runtime has."""

import math

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.graph import Tensor
from onert_py.runtimes.legalize.building import around, clamped, in_float32, joined, moved_axis, sliced
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import FLOATS, INDICES, MASK
from onert_py.runtimes.legalize.patch import Patch, need
from onert_py.runtimes.legalize.rewrites.axes import reduced_axes

# For x >= 0, erfc(x) = exp(-x^2) t (a1 + t (a2 + ...)) with t = 1 / (1 + p x), to within 1.5e-7:
# formula 7.1.26 of Abramowitz and Stegun.
_ERFC_P = 0.3275911
_ERFC_COEFFICIENTS = (0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)
_HIGHEST_WHOLE_POWER = 1 << 16
_STABLEHLO = {
    "STABLEHLO_ADD": "ADD",
    "STABLEHLO_AND": "LOGICAL_AND",
    "STABLEHLO_MAXIMUM": "MAXIMUM",
    "STABLEHLO_MINIMUM": "MINIMUM",
    "STABLEHLO_MULTIPLY": "MUL",
}


@rewrites("GELU", "Composed it of float arithmetic, to within 1e-6.", Cost.NEAR)
def _gelu(p: Patch) -> Tensor:
    x = in_float32(p)
    square = p.add("SQUARE", x)
    if p.options.approximate:
        factor = 2 * math.sqrt(2 / math.pi)
        slope = p.add("ADD", p.add("MUL", square, 0.044715 * factor), factor)
        return p.add("MUL", x, p.add("LOGISTIC", p.add("MUL", x, slope)))
    size = p.add("ABS", x)
    tail = _erfc(p, size, square, variance=2, factor=0.5)
    return p.add("SUB", p.add("RELU", x), p.add("MUL", size, tail))


@rewrites("FlexErf FlexErfc", "Composed it of float arithmetic, to within 1e-6.", Cost.NEAR)
def _error_function(p: Patch) -> Tensor:
    x = in_float32(p)
    tail, sign = _erfc(p, p.add("ABS", x), p.add("SQUARE", x), variance=1, factor=1), p.add("SIGN", x)
    if p.op == "FlexErf":
        return p.add("MUL", sign, p.add("SUB", 1.0, tail))
    return p.add("ADD", p.add("SUB", 1.0, sign), p.add("MUL", sign, tail))


def _erfc(p: Patch, size: Tensor, square: Tensor, variance: float, factor: float) -> Tensor:
    """factor * erfc(size / sqrt(variance)), given a size that is not negative and its square."""
    t = p.add("DIV", 1.0, p.add("ADD", p.add("MUL", size, _ERFC_P / math.sqrt(variance)), 1.0))
    series = p.add("MUL", t, _ERFC_COEFFICIENTS[-1] * factor)
    for coefficient in _ERFC_COEFFICIENTS[-2::-1]:
        series = p.add("MUL", p.add("ADD", series, coefficient * factor), t)
    return p.add("MUL", series, p.add("EXP", p.add("MUL", square, -1 / variance)))


def power(p: Patch, x: Tensor, exponent: float) -> Tensor:
    if abs(exponent) == 0.5:
        return p.add("SQRT" if exponent > 0 else "RSQRT", x)
    if not float(exponent).is_integer() or abs(exponent) > _HIGHEST_WHOLE_POWER:
        return p.add("EXP", p.add("MUL", p.add("LOG", x), exponent))
    if exponent < 0:
        return p.add("DIV", 1.0, power(p, x, -exponent))
    if exponent < 2:
        return x if exponent else p.filled(x.shape, 1, x)
    square = p.add("SQUARE", power(p, x, exponent // 2))
    return p.add("MUL", square, x) if exponent % 2 else square


@rewrites("POW", "Composed it of products, or of LOG and EXP.", Cost.NEAR)
def _pow(p: Patch) -> Tensor:
    x, exponent = in_float32(p), p[1]
    if exponent.data is not None and len(np.unique(exponent.data)) == 1 and x.size == p.y.size:
        return power(p, x, float(exponent.data.flat[0]))
    # The logarithm of zero is held finite, so that 0^0 is 1. A negative base has the sign of an odd power.
    logarithm = p.add("MAXIMUM", p.add("LOG", p.add("ABS", x)), float(np.finfo(FLOAT32).min))
    size = p.add("EXP", p.add("MUL", logarithm, exponent))
    sign = p.add("SUB", 1.0, p.add("MUL", p.add("FLOOR_MOD", exponent, 2.0), 2.0))
    return p.add("MUL", size, p.add("SELECT_V2", p.add("LESS", x, 0.0, like=MASK), sign, 1.0, like=FLOATS))


@rewrites("SIGN", "Composed it of comparisons.")
def _sign(p: Patch) -> Tensor:
    masks = (p.add(op, in_float32(p), 0.0, like=MASK) for op in ("GREATER", "LESS"))
    return p.add("SUB", *(p.add("CAST", mask, like=FLOATS) for mask in masks))


@rewrites("FAKE_QUANT", "Composed it of a clamp, FLOOR and arithmetic.", Cost.NEAR)
def _fake_quant(p: Patch) -> Tensor:
    x, options = in_float32(p), p.options
    low, high = p.result_for({0: np.array([-np.inf, np.inf], FLOAT32)})[0].tolist()
    step = (high - low) / ((1 << options.num_bits) - 1 - options.narrow_range)
    steps = p.add("MUL", p.add("SUB", clamped(p, x, low, high), low), 1 / step)
    return p.add("ADD", p.add("MUL", p.add("FLOOR", p.add("ADD", steps, 0.5)), step), low)


@rewrites("ADD_N", "Made it a chain of ADDs.")
def _add_in_turn(p: Patch) -> Tensor:
    need(not p.x.quantization)
    total, *others = p.inputs
    for x in others:
        total = p.add("ADD", total, x)
    return total


@rewrites(" ".join(_STABLEHLO), "Made it the builtin operator of the same meaning.")
def _builtin(p: Patch) -> Tensor:
    need(not any(x.quantization for x in p.operands) and (p.op != "STABLEHLO_AND" or p.takes("BOOL")))
    return p.add(_STABLEHLO[p.op], *p.inputs)


@rewrites("RIGHT_SHIFT", "Made it a division that rounds down.")
def _shift_by_dividing(p: Patch) -> Tensor:
    counts = p.data(1)
    need(p.x.dtype == INT32 and counts.min() >= 0 and counts.max() < 31)
    divisors = (1 << counts).astype(INT32)
    quotient = p.add("DIV", p.x, divisors)
    overshoots = p.add("GREATER", p.add("MUL", quotient, divisors), p.x, like=MASK)
    return p.add("SUB", quotient, p.add("CAST", overshoots, like=INDICES))


@rewrites("REDUCE_MIN", "Made it the negated REDUCE_MAX of the negated values.")
def _least_as_greatest(p: Patch) -> Tensor:
    return p.add("NEG", p.again({0: p.add("NEG", in_float32(p))}, op="REDUCE_MAX")[0])


@rewrites("REDUCE_PROD", "Multiplied halves of its input together, in turn.", Cost.NEAR)
def _product_by_halves(p: Patch) -> Tensor:
    x = p.x
    need(not x.quantization and x.size)
    for axis in reduced_axes(p):
        while (size := x.shape[axis]) > 1:
            first, second, odd = (
                range(start, min(start + size // 2, size)) for start in (0, size // 2, size // 2 * 2)
            )
            product = p.add("MUL", sliced(p, x, {axis: first}), sliced(p, x, {axis: second}))
            x = joined(p, [product, sliced(p, x, {axis: odd})], axis) if odd else product
    return x


@rewrites("CUMSUM", "Made it a dense layer with a triangle of ones.", Cost.NEAR)
def _running_sums(p: Patch) -> Tensor:
    outer, size, inner = around(in_float32(p).shape, int(p.data(1).item()) % p.x.rank)
    p.check_size((size, size))
    triangle = np.tri(size, k=-p.options.exclusive, dtype=FLOAT32)
    rows = moved_axis(p, p.reshape(p.x, (outer, size, inner)), 1, 2)
    sums = p.add(
        "FULLY_CONNECTED", rows, triangle.T if p.options.reverse else triangle, None, keep_num_dims=True
    )
    return moved_axis(p, sums, 2, 1)


@rewrites("RESIZE_BILINEAR", "Made it weighted sums of gathered rows, and then of columns.", Cost.NEAR)
def _interpolate(p: Patch) -> Tensor:
    x = in_float32(p)
    for axis in (1, 2):
        # Resizing a ramp gives each output's place in the input.
        along = [-1 if each == axis else 1 for each in range(4)]
        ramp = np.arange(p.x.shape[axis], dtype=FLOAT32).reshape(along)
        resized = p.result_for({0: np.broadcast_to(ramp, (1, *p.x.shape[1:3], 1))})[0]
        places = resized[0, :, 0, 0] if axis == 1 else resized[0, 0, :, 0]
        below = np.floor(places).astype(INT32)
        first, second = (p.add("GATHER", x, np.minimum(below + i, ramp.size - 1), axis=axis) for i in (0, 1))
        shares = (places - below).astype(FLOAT32).reshape(along)
        x = p.add("ADD", first, p.add("MUL", p.add("SUB", second, first), shares))
    return x
