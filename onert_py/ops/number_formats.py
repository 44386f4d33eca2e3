"""Number formats. A tensor serves as one: only its type and quantization count."""

from dataclasses import replace

import numpy as np
import numpy.typing as npt

from onert_py.base.arrays import BOOL, COMPLEX64, FLOAT32, INT8, INT16, INT32, INT64, UINT8, DType
from onert_py.graph import Quantization, Tensor, invented
from onert_py.ops.through_float import is_quantized

FLOATS, COMPLEX, INDICES, MASK = (invented(dtype, ()) for dtype in (FLOAT32, COMPLEX64, INT32, BOOL))
SCHEMA_INT32 = 2
"""How an option names the type."""


def plain(dtype: DType) -> Tensor:
    return invented(dtype, ())


def quantized(dtype: DType, scales: npt.ArrayLike, zero_points: npt.ArrayLike = 0, axis: int = 0) -> Tensor:
    listed = np.array(scales, FLOAT32, ndmin=1)
    quantization = Quantization(listed, np.full(listed.size, zero_points, INT64), axis * (listed.size > 1))
    return replace(invented(dtype, ()), quantization=quantization)


def is_real(tensor: Tensor) -> bool:
    return tensor.dtype.kind == "f" or is_quantized(tensor) or tensor.has_zero_scale


def have_one_format(a: Tensor, b: Tensor) -> bool:
    first, second = a.quantization, b.quantization
    if a.stored_type != b.stored_type or not is_quantized(a) or not first or not second:
        return a.stored_type == b.stored_type
    return np.array_equal(first.scales, second.scales) and np.array_equal(
        first.zero_points, second.zero_points
    )


def signed(tensor: Tensor) -> Tensor:
    """For uint8 values, the int8 format that holds the same values. Any other format is its own."""
    if tensor.dtype != UINT8 or (quantization := tensor.quantization) is None:
        return tensor
    return quantized(INT8, quantization.scales, quantization.zero_points - 128, quantization.axis)


def holds_the_same(a: Tensor, b: Tensor) -> bool:
    """Whether nothing is lost from `a` to `b` and back."""
    if is_real(a) or is_real(b):
        return have_one_format(signed(a), signed(b))
    return bool(np.can_cast(a.dtype, b.dtype))


PCM = quantized(INT16, 2.0**-15)
"""The format of 16-bit sound."""
