"""What a file's numbers mean, where the user has not said: quantized values, real values or pixels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT64, UINT8, Array, DType
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.graph.ranges import RealRange, is_most
from onert_py.graph.specs import TensorSpec, real_range

Meaning: TypeAlias = Literal["codes", "real", "pixels", "features"]
"""Features are real values before the normalization that the model's metadata states."""


@dataclass(eq=False, repr=False)
class _Survey:
    """What one pass over the numbers found."""

    dtype: DType
    low: float = math.inf
    high: float = -math.inf
    size: int = 0
    nonzero: int = 0
    outside: int = 0
    """How many, taken as real values, lie far outside the input's range."""

    def __str__(self) -> str:
        return f"from {self.low:g} to {self.high:g}"

    def lies_in(self, low: float, high: float) -> bool:
        return low <= self.low and self.high <= high

    @property
    def is_mostly_outside(self) -> bool:
        return is_most(self.outside, self.nonzero, self.size)


def meaning_of(blocks: Iterable[Array], spec: TensorSpec) -> Meaning | None:
    """One meaning for all of a sample, a signal or a data set; None if the input has only one."""
    takes_floats, span = spec.dtype.kind == "f", real_range(spec) or _normalized_pixels(spec)
    if not (takes_floats or spec.scale) or (takes_floats and spec.about.content == "sound"):
        return None
    real: Meaning = "features" if normalizes_features(spec) else "real"
    if (found := _survey(blocks, spec, span)) is None:
        return real
    if not takes_floats and span and found.dtype.kind != "f":
        return _meaning_of_integers(found, spec, span, real)
    if takes_floats and real == "real" and _are_pixels(found, spec):
        if not spec.about.mean and not (span and span.pixel_range()):
            raise AmbiguousInputError(
                f"its bytes may be pixels, and the model does not say how {spec._title} takes those. "
                "Pass --pixel-range as in training, such as 0 1, or --values real to use them as they are."
            )
        return "pixels"
    # Metadata alone does not bound an input, so there only pixels are a second reading.
    if found.is_mostly_outside and (real_range(spec) or found.lies_in(0, 255)):
        raise AmbiguousInputError(
            f"its values run {found}, and most lie far outside {span}, the range of {spec._title}. "
            "Scale them as in training, or pass --values pixels or --values codes if they are those. "
            f"To use them as they are, pass --values {real}."
        )
    return real


def _meaning_of_integers(found: _Survey, spec: TensorSpec, span: RealRange, real: Meaning) -> Meaning:
    assert spec.scale is not None
    if found.dtype.newbyteorder("=") == spec.dtype:
        return "codes"
    ends, limits = np.array([found.low, found.high]), np.iinfo(spec.dtype)
    fit_as_quantized, fit_as_real = found.lies_in(limits.min, limits.max), not found.outside
    if fit_as_quantized != fit_as_real:
        return "codes" if fit_as_quantized else real
    if not fit_as_quantized:
        raise AmbiguousInputError(
            f"its whole numbers {found} are neither {spec.dtype} values nor within {span}, the range of "
            f"{spec._title}. Pass --values pixels if they are pixels, or --values {real} to clip them."
        )
    quantized = fixedpoint.quantize(ends, spec.scale, spec.zero_point, spec.dtype)
    if real == "real" and np.array_equal(quantized, ends):
        return "codes"
    raise AmbiguousInputError(
        f"its whole numbers {found} may be real values or quantized {spec.dtype} values: both fit "
        f"{spec._title}, whose range is {span}. Pass --values {real} or --values codes."
    )


def _are_pixels(found: _Survey, spec: TensorSpec) -> bool:
    """For a float input. Pictures are stored as bytes, but in text only the metadata can tell."""
    if spec.about.content == "features" or found.dtype.kind == "f" or not found.lies_in(0, 255):
        return False
    return found.high > 1 and (found.dtype == UINT8 or bool(spec.about.mean and found.outside))


def _survey(blocks: Iterable[Array], spec: TensorSpec, span: RealRange | None) -> _Survey | None:
    """None if the numbers can only be real values, or are no numbers."""
    found = None
    for block in blocks:
        if block.dtype.kind not in "biuf" or (span is None and block.dtype != UINT8):
            return None
        if not block.size:
            continue
        found = found or _Survey(block.dtype)
        found.dtype = np.promote_types(found.dtype, block.dtype)
        found.low, found.high = min(found.low, float(block.min())), max(found.high, float(block.max()))
        found.size += block.size
        found.nonzero += int(np.count_nonzero(block))
        if span:
            found.outside += span.far_outside(normalized(block, spec) if normalizes_features(spec) else block)
    return found


def _normalized_pixels(spec: TensorSpec) -> RealRange | None:
    if not spec.about.mean or spec.about.content in ("features", "sound"):
        return None
    ends = (np.array([[0], [255]]) - spec.about.mean) / spec.about.std
    return RealRange(float(ends.min()), float(ends.max()))


def normalizes_features(spec: TensorSpec) -> bool:
    return spec.about.content == "features" and bool(spec.about.mean)


def normalized(raw: Array, spec: TensorSpec) -> Array:
    """By the mean and std in the model's metadata."""
    mean, std = np.broadcast_arrays(spec.about.mean, spec.about.std)
    is_channels_first = spec.shape[-1:] != mean.shape and spec.shape[-3:-2] == mean.shape
    plane = math.prod(spec.shape[-2:]) if is_channels_first else 1
    has_such_channels = is_channels_first or math.prod(spec.shape[-1:]) % mean.size == 0
    if not has_such_channels or raw.size % (mean.size * plane):
        raise InputError(
            f"the model normalizes {mean.size} channels, which its {list(raw.shape)} values do not fill. "
            "Pass --pixel-range or --values."
        )
    real: Array = (raw.astype(FLOAT64).reshape(-1, mean.size, plane) - mean[:, None]) / std[:, None]
    return real.reshape(raw.shape)
