"""RFFT2D, for runtimes that have no complex numbers. A spectrum becomes two tensors of floats."""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import moved_axis, sliced
from onert_py.ops.number_formats import FLOATS
from onert_py.runtimes.legalize.catalog import Cost, Phase, rewrites
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.tflm import TFLM_TARGETS

_RESHAPES = ("EXPAND_DIMS", "RESHAPE", "SQUEEZE")
_MOVES = ("GATHER", "SLICE", "STRIDED_SLICE", "TRANSPOSE")
_SCHEMA_FLOAT32 = 0


class _Spectrum(NamedTuple):
    real: Tensor
    imaginary: Tensor


@rewrites(
    "COMPLEX_ABS IMAG REAL",
    "Computed it and its RFFT2D in real numbers, with SignalRfft or with dense layers.",
    Cost.NEAR,
    phase=Phase.PATTERNS,
)
def _part_of_spectrum(r: Replacement) -> Tensor:
    spectrum = _spectrum(r, r.x)
    if r.op == "COMPLEX_ABS":
        return r.add("SQRT", r.add("ADD", *(r.add("MUL", part, part) for part in spectrum)))
    return spectrum.real if r.op == "REAL" else spectrum.imaginary


def _spectrum(r: Replacement, bins: Tensor) -> _Spectrum:
    """The parts of a tensor that comes from an RFFT2D, through products and operators that move values."""
    if bins.data is not None:
        return _Spectrum(r.constant(bins.data.real.copy()), r.constant(bins.data.imag.copy()))
    writer = r.draft.writer(bins)
    if writer is None or bins.is_dynamic:
        raise Declined
    if writer.op in _RESHAPES:
        parts = list(_spectrum(r, writer.x))
    elif writer.op in _MOVES:
        others = writer.inputs[1:]
        parts = [r.copy(writer.node, [x, *others], [FLOATS])[0] for x in _spectrum(r, writer.x)]
    elif writer.op == "CAST" and writer.takes("FLOAT32"):
        parts = [writer.x, r.add("ZEROS_LIKE", writer.x)]
    elif writer.op == "MUL":
        parts = list(_product(r, *(_spectrum(r, x) for x in writer.inputs)))
    else:
        need(writer.op == "RFFT2D" and writer.values(1) and writer.x.size and not writer.x.is_dynamic)
        parts = list(_transform(r, writer.x, *writer.values(1)))
    return _Spectrum(*(r.reshape(part, bins.shape) for part in parts))


def _product(r: Replacement, a: _Spectrum, b: _Spectrum) -> _Spectrum:
    real = r.add("SUB", r.add("MUL", a.real, b.real), r.add("MUL", a.imaginary, b.imaginary))
    return _Spectrum(real, r.add("ADD", r.add("MUL", a.real, b.imaginary), r.add("MUL", a.imaginary, b.real)))


def _transform(r: Replacement, x: Tensor, height: int, width: int) -> _Spectrum:
    x = r.reshape(x, (x.size // (x.shape[-2] * x.shape[-1]), *x.shape[-2:]))
    x = sliced(r, x, {1: range(min(height, x.shape[1])), 2: range(min(width, x.shape[2]))})
    if r.draft.target in TFLM_TARGETS and _suits_signal_rfft(width):
        across = _signal_rfft(r, x, width)
    else:
        across = _dense_transform(r, x, width, width // 2 + 1)
    if height == 1:
        return across
    of_real, of_imaginary = (_dense_transform(r, moved_axis(r, x, 1, 2), height, height) for x in across)
    real = r.add("SUB", of_real.real, of_imaginary.imaginary)
    imaginary = r.add("ADD", of_real.imaginary, of_imaginary.real)
    return _Spectrum(moved_axis(r, real, 2, 1), moved_axis(r, imaginary, 2, 1))


def _suits_signal_rfft(length: int) -> bool:
    """TFLM transforms half the length, with butterflies of 2, 3, 4 and 5. Any other needs a heap."""
    return length > 2 and length % 2 == 0 and pow(2 * 3 * 5, length.bit_length(), length) == 0


def _signal_rfft(r: Replacement, x: Tensor, length: int) -> _Spectrum:
    options = {"T": _SCHEMA_FLOAT32, "fft_length": length}
    pairs = r.add("SignalRfft", x, like=FLOATS, **options)
    return _Spectrum(*(sliced(r, pairs, {2: range(first, length + 2, 2)}) for first in (0, 1)))


def _dense_transform(r: Replacement, x: Tensor, length: int, bins: int) -> _Spectrum:
    """The first bins of a transform along the last axis, as products with its matrix."""
    samples = x.shape[-1]
    r.check_size((2, bins, samples))
    matrix: Array = np.exp(-2j * np.pi * np.outer(np.arange(bins), np.arange(samples)) / length)
    rows = r.reshape(x, (x.size // samples, samples))
    products = (r.add("FULLY_CONNECTED", rows, w.astype(FLOAT32), None) for w in (matrix.real, matrix.imag))
    return _Spectrum(*(r.reshape(product, (*x.shape[:-1], bins)) for product in products))
