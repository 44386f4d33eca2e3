"""Fourier transforms of floats, and the parts of complex numbers."""

from collections.abc import Callable
from math import factorial, prod

import numpy as np

from onert_py.base.arrays import COMPLEX64, FLOAT32, FLOAT64, Array, DType, Shape
from onert_py.base.c_fields import I32, AnyArray, Bool
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.signal.flex_spectra import complex_transform, irfft2d
from onert_py.ops.signal.spectra import complex_part, irfft_float, rfft2d, rfft_float

# A prime factor p costs p products for each sample, so the host leaves larger ones to NumPy.
_LARGEST_HOST_FACTOR = 13
_PART_KERNELS: dict[Callable[[Array], Array], str] = {
    np.real: "om_complex_part",
    np.imag: "om_complex_part",
    np.abs: "om_complex_abs",
    np.angle: "om_complex_angle",
}


@record(eq=True, kw_only=True)
class FourierAxis:
    length: I32
    twiddles: AnyArray
    """exp(-2 pi i k / length) as its two parts, for each k below length / 2; for a power of two, below
    3 length / 4."""


@record(eq=True, kw_only=True)
class FourierParams:
    planes: I32
    input_height: I32
    input_width: I32
    """In bins, for an inverse transform."""
    down: FourierAxis
    across: FourierAxis


@record(eq=True, kw_only=True)
class ComplexPartParams:
    count: I32
    is_imaginary: Bool


@lowers(rfft2d)
def lower_rfft2d(step: Step[Shape], target: Target) -> Lowered | None:
    x, y = step.operands
    return _transform(x, x.shape, y, step.params, target)


@lowers(rfft_float)
def lower_rfft(step: Step[None], target: Target) -> Lowered | None:
    x, y = step.operands
    return _transform(x, (*x.shape[:-1], 1, x.shape[-1]), y, (1, y.shape[-1] - 2), target)


@lowers(irfft_float)
def lower_irfft(step: Step[None], target: Target) -> Lowered | None:
    x, y = step.operands
    shape = (*x.shape[:-1], 1, x.shape[-1] // 2)
    return _transform(x, shape, y, (1, y.shape[-1]), target, is_inverse=True)


@lowers(irfft2d)
def lower_irfft2d(step: Step[Shape], target: Target) -> Lowered | None:
    x, y = step.operands
    return _transform(x, x.shape, y, step.params, target, is_inverse=True)


@lowers(complex_transform)
def lower_complex_transform(step: Step, target: Target) -> Lowered | None:
    x, y = step.operands
    shape = x.shape if step.params in (np.fft.fft2, np.fft.ifft2) else (*x.shape[:-1], 1, x.shape[-1])
    is_inverse = step.params in (np.fft.ifft, np.fft.ifft2)
    return _transform(x, shape, y, (shape[-2], shape[-1]), target, is_inverse)


def _transform(
    x: Tensor, shape: Shape, y: Tensor, lengths: Shape, target: Target, is_inverse: bool = False
) -> Lowered | None:
    """`shape` is that of the input, as planes of samples or of bins."""
    (height, width), real = lengths, FLOAT32 if target.is_device else FLOAT64
    if not x.size or not (target.is_device or _has_small_factors(height * width)):
        return None
    params = FourierParams(
        planes=prod(shape[:-2]),
        input_height=shape[-2],
        input_width=shape[-1],
        down=_axis(height, real),
        across=_axis(width, real),
    )
    is_complex = x.dtype == y.dtype == COMPLEX64
    points, line = (width, width) if is_complex or width % 2 else (width // 2, width // 2 + 1)
    if is_complex:
        kind, spare = "complex_fourier", max(height, points)
    elif (height * width).bit_count() != 1:
        kind, spare = "fourier_mixed", max(height, points)
    else:
        kind, spare = "fourier", 0
    kernel = f"om_{'inverse_' * is_inverse}{kind}_f{8 * real.itemsize}"
    works_in_output = real == FLOAT32 and not (is_inverse or is_complex or width % 2)
    numbers = max(spare, 1) if works_in_output else height * line + spare
    return one_call(kernel, params, x, y, scratch_bytes=numbers * 2 * real.itemsize)


def _has_small_factors(length: int) -> bool:
    return pow(factorial(_LARGEST_HOST_FACTOR), length.bit_length(), length) == 0


def _axis(length: int, real: DType) -> FourierAxis:
    count = 3 * length // 4 if length.bit_count() == 1 else (length + 1) // 2
    angles = -2 * np.pi * np.arange(count) / length
    return FourierAxis(length=length, twiddles=np.exp(1j * angles).view(FLOAT64).astype(real))


@lowers(complex_part)
def lower_complex_part(step: Step[Callable[[Array], Array]], target: Target) -> Lowered | None:
    params = ComplexPartParams(count=step.outputs[0].size, is_imaginary=step.params is np.imag)
    return one_call(_PART_KERNELS[step.params], params, *step.operands)
