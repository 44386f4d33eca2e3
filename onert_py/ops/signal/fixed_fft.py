"""The int16 and int32 Fourier transforms of TFLM, which round as KISS FFT does.

A complex number is a last axis of two. Sums wrap in the samples' own type. Every stage divides by its
radix, so both directions come out divided by the length.
"""

from collections.abc import Callable, Sequence

import numpy as np

from onert_py.base.arrays import INT64, Array, DType
from onert_py.base.c_fields import I32, AnyArray, Bool, Ints
from onert_py.base.records import record
from onert_py.errors import UnsupportedError


@record(eq=True, kw_only=True)
class FixedFftParams:
    points: I32
    """The length of the complex transform: half the real one."""
    inverse: Bool
    radices: Ints
    twiddles: AnyArray
    split_twiddles: AnyArray
    """They separate the spectra of the even and the odd samples."""


def plan(length: int, dtype: DType, *, inverse: bool) -> FixedFftParams:
    points = rest = length // 2
    radices = []
    for radix in (4, 2, 3, 5):
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    if rest > 1:
        raise UnsupportedError(f"an integer transform's length, {length}, has a prime factor above 5")
    angle = np.pi if inverse else -np.pi
    return FixedFftParams(
        points=points,
        inverse=inverse,
        radices=tuple(radices),
        twiddles=_unit_vectors(2 * angle * np.arange(points) / points, dtype),
        split_twiddles=_unit_vectors(angle * (np.arange(1, points // 2 + 1) / points + 0.5), dtype),
    )


def real_forward(params: FixedFftParams, samples: Array) -> Array:
    """[rows, length] samples as [rows, length / 2 + 1, 2] bins."""
    points, low = params.points, np.arange(1, params.points // 2 + 1)
    packed = _transform(params, samples.reshape(-1, points, 2), params.radices)
    bins = np.zeros((len(packed), points + 1, 2), samples.dtype)
    dc = _divide(packed[:, 0], 2)
    bins[:, 0, 0], bins[:, points, 0] = dc[:, 0] + dc[:, 1], dc[:, 0] - dc[:, 1]
    even, odd = _split(params, packed[:, low], packed[:, points - low])
    if samples.itemsize == 2:  # C sums int16 as int.
        even, odd = even.astype(INT64), odd.astype(INT64)
    bins[:, low] = (even + odd) >> 1
    bins[:, points - low] = _conjugate(even - odd) >> 1
    return bins


def real_inverse(params: FixedFftParams, bins: Array) -> Array:
    """[rows, length / 2 + 1, 2] bins as [rows, length / 2, 2] samples."""
    points, low = params.points, np.arange(1, params.points // 2 + 1)
    packed = np.empty_like(bins[:, :points])
    first, last = bins[:, 0, 0], bins[:, points, 0]
    packed[:, 0] = _divide(np.stack([first + last, first - last], axis=-1), 2)
    even, odd = _split(params, bins[:, low], bins[:, points - low])
    packed[:, low] = even + odd
    packed[:, points - low] = _conjugate(even - odd)
    return _transform(params, packed, params.radices)


def _split(params: FixedFftParams, low: Array, high: Array) -> tuple[Array, Array]:
    low, mirrored = _divide(low, 2), _divide(_conjugate(high), 2)
    return low + mirrored, _multiply(low - mirrored, params.split_twiddles)


def _transform(params: FixedFftParams, x: Array, radices: Sequence[int]) -> Array:
    """Decimation in time, of each row of [rows, length, 2]."""
    if not radices:
        return x
    radix, (rows, length, _) = radices[0], x.shape
    span = length // radix
    decimated = x.reshape(rows, span, radix, 2).transpose(2, 0, 1, 3).reshape(-1, span, 2)
    first, *others = _divide(_transform(params, decimated, radices[1:]), radix).reshape(radix, rows, span, 2)
    twiddles = params.twiddles[:: params.points // length]
    turned = [_multiply(part, twiddles[::k][:span]) for k, part in enumerate(others, 1)]
    return np.concatenate(_BUTTERFLIES[radix](twiddles[::span], first, *turned), axis=1)


def _butterfly2(roots: Array, a: Array, b: Array) -> tuple[Array, ...]:
    return a + b, a - b


def _butterfly3(roots: Array, a: Array, b: Array, c: Array) -> tuple[Array, ...]:
    centre, side = a - ((b + c) >> 1), _times_i(_scale(b - c, roots[1, 1]))
    return a + b + c, centre + side, centre - side


def _butterfly4(roots: Array, a: Array, b: Array, c: Array, d: Array) -> tuple[Array, ...]:
    side = _times_i(b - d) * np.sign(roots[1, 1])
    return a + c + b + d, a - c + side, a + c - b - d, a - c - side


def _butterfly5(roots: Array, a: Array, b: Array, c: Array, d: Array, e: Array) -> tuple[Array, ...]:
    (cos1, sin1), (cos2, sin2) = roots[1:3]
    centre1 = a + _scale(b + e, cos1) + _scale(c + d, cos2)
    centre2 = a + _scale(b + e, cos2) + _scale(c + d, cos1)
    side1 = _times_i(_scale(b - e, sin1) + _scale(c - d, sin2))
    side2 = _times_i(_scale(b - e, sin2) - _scale(c - d, sin1))
    return a + b + c + d + e, centre1 + side1, centre2 + side2, centre2 - side2, centre1 - side1


_BUTTERFLIES: dict[int, Callable[..., tuple[Array, ...]]] = {
    2: _butterfly2,
    3: _butterfly3,
    4: _butterfly4,
    5: _butterfly5,
}


def _unit_vectors(angles: Array, dtype: DType) -> Array:
    vectors: Array = np.floor(0.5 + np.iinfo(dtype).max * np.stack([np.cos(angles), np.sin(angles)], axis=-1))
    return vectors.astype(dtype)


def _round(product: Array, dtype: DType) -> Array:
    fraction_bits = 8 * dtype.itemsize - 1
    return np.asarray((product + (1 << (fraction_bits - 1))) >> fraction_bits).astype(dtype)


def _scale(x: Array, fraction: int) -> Array:
    return _round(x.astype(INT64) * fraction, x.dtype)


def _divide(x: Array, divisor: int) -> Array:
    return _scale(x, np.iinfo(x.dtype).max // divisor)


def _multiply(x: Array, factor: Array) -> Array:
    wide = x.astype(INT64)
    return _round(wide * factor[:, :1] + _times_i(wide) * factor[:, 1:], x.dtype)


def _conjugate(x: Array) -> Array:
    return np.asarray(x * np.array([1, -1], x.dtype))


def _times_i(x: Array) -> Array:
    return _conjugate(x)[..., ::-1]
