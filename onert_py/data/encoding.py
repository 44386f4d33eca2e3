"""From numbers, which may be quantized values, real values or pixels, to an input's own type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT64, INT16, Array
from onert_py.data.meanings import Meaning, meaning_of, normalized, normalizes_features
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.graph.specs import TensorSpec, real_range

_HEAVY_CLIPPING = 0.05
PCM_FULL_SCALE = 32768


def ignore(message: object) -> None:
    """A callback for those who do not care. Unlike a lambda, it pickles."""


class Unrounded(TensorSpec):
    """An input for which real values are kept as they are, to be quantized later."""


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """Turns numbers, pixels and samples into an input's own type."""

    values: Meaning | None = None
    """What numbers mean. Unless it is given, their type and the input's range must show it."""
    pixel_range: tuple[float, float] | None = None
    """The real values of the pixels 0 and 255."""
    mean: Sequence[float] = ()
    """With `std`, a pixel becomes (pixel - mean) / std. There is one for all channels, or one for each."""
    std: Sequence[float] = ()
    note: Callable[[str], None] = ignore
    """Told of each assumption and warning. The same message may come many times."""

    @property
    def _scales_pixels(self) -> bool:
        """Whether the caller has said what pixels become, and so that the numbers are pixels."""
        return bool(self.pixel_range or np.size(self.mean) or np.size(self.std))

    def encode(self, array: Array, spec: TensorSpec) -> Array:
        if array.dtype.kind not in ("biufc" if spec.dtype.kind == "c" else "biuf"):
            held = "text" if array.dtype.kind in "US" else f"{array.dtype} values"
            raise InputError(f"it holds {held}, but {spec._title} takes {spec.dtype}")
        meaning = self.values or ("pixels" if self._scales_pixels else meaning_of([array], spec))
        if meaning == "pixels":
            return self.encode_pixels(array, spec)
        if meaning is None and spec.dtype.kind == "f" and array.dtype.kind == "i":
            self.note("integers are taken as 16-bit PCM")
            return _as_quantized(array / PCM_FULL_SCALE, spec)
        if meaning == "features" and normalizes_features(spec) and _is_real(spec):
            return self._from_real(self._normalized(array, spec, "values"), spec)
        if spec.scale is None:
            return _as_quantized(array, spec)
        if meaning == "codes":
            self.note(f"the numbers for {spec._title} are read as quantized values, as with --values codes")
            return _as_quantized(array, spec)
        self.note(f"the numbers for {spec._title} are read as real values, and quantized")
        return self._quantize(array, spec)

    def encode_pixels(self, pixels: Array, spec: TensorSpec, *, is_resized: bool = False) -> Array:
        """Resizing may leave fractions, which are rounded only for an input that takes whole pixels."""
        if not ((pixels >= 0) & (pixels <= 255)).all():
            raise InputError(f"pixels lie between 0 and 255, but it holds {_extent(pixels)}")
        if np.size(self.mean) or np.size(self.std):
            return self._standardized(pixels, spec)
        if self.pixel_range:
            return self._spread(pixels, *self.pixel_range, spec)
        whole = np.rint(pixels) if is_resized and pixels.dtype.kind == "f" else pixels
        if spec.about.problem:
            self.note(f"warning: {spec.about.problem}, so it is not used")
        if not _is_real(spec) or (self.values == "codes" and spec.dtype.itemsize == 1):
            return self._copied(whole, spec)
        if spec.about.mean:
            if _gives_pixels_back((np.array([[0], [255]]) - spec.about.mean) / spec.about.std, spec):
                return self._copied(whole, spec)
            return self._from_real(self._normalized(pixels, spec, "pixels"), spec)
        span = real_range(spec)
        if not span or not (usual := span.pixel_range()):
            hint = f"its range, {span}, does not show" if span else "the model does not say"
            raise AmbiguousInputError(
                f"{spec._title} takes real values, and {hint} which ones the pixels 0 and 255 become. Pass "
                "--pixel-range as in training, such as 0 1, -1 1 or 0 255"
                + (", or --values codes to copy the pixels." if spec.dtype.itemsize == 1 else ".")
            )
        if _gives_pixels_back(np.array(usual)[:, None], spec):
            return self._copied(whole, spec)
        return self._spread(pixels, *usual, spec)

    def encode_sound(self, samples: Array, spec: TensorSpec) -> Array:
        """`samples` have full scale at -1 and 1."""
        span, ends = real_range(spec), np.array([-1, 1])
        full_scale = (span and self.values is None and span.sound_full_scale()) or 1
        # Where quantizing would give the samples back, to within a step, devices copy them.
        takes_pcm = not _is_real(spec) or (
            spec.dtype == INT16
            and np.abs(_steps(ends * full_scale, spec) - ends * PCM_FULL_SCALE).max() < 1.5
        )
        if self.values == "codes" or (takes_pcm and self.values != "real"):
            self.note("sound is taken as 16-bit PCM")
            return _as_quantized(fixedpoint.quantize(samples, 1 / PCM_FULL_SCALE, 0, INT16), spec)
        self.note(f"sound is taken as real values from -{full_scale} to {full_scale}")
        return self._from_real(samples * full_scale, spec)

    def _copied(self, pixels: Array, spec: TensorSpec) -> Array:
        lowest = -128 if spec.dtype == np.int8 else 0
        self.note(f"pixels 0 to 255 become the {spec.dtype} values {lowest} to {lowest + 255}")
        return _as_quantized(pixels.astype(FLOAT64) + lowest, spec)

    def _spread(self, pixels: Array, low: float, high: float, spec: TensorSpec) -> Array:
        self.note(f"pixels 0 to 255 become the real values {low:g} to {high:g}")
        return self._from_real(low + pixels.astype(FLOAT64) * (high - low) / 255, spec)

    def _check_normalization(self) -> None:
        mean, std = self._mean_and_std()
        if not np.isfinite(mean + std).all() or 0 in std:
            raise InputError(f"a mean must be finite and a std not 0, but they are {mean} and {std}")
        if len({len(mean), len(std)} - {1}) > 1:
            raise InputError(f"the mean has {len(mean)} values, but the std has {len(std)}")

    def _mean_and_std(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        return tuple(map(float, np.ravel(self.mean))) or (0,), tuple(map(float, np.ravel(self.std))) or (1,)

    def _standardized(self, pixels: Array, spec: TensorSpec) -> Array:
        mean, std = self._mean_and_std()
        if (count := max(len(mean), len(std))) not in (1, *spec.shape[-3:]) and len(spec.shape) > 2:
            raise AmbiguousInputError(
                f"--mean and --std give {count} channels, which {spec._title} does not have"
            )
        # Fractions such as PyTorch's 0.485 and 0.229 can only be of pixels from 0 to 1.
        are_fractions = max(mean + std) <= 1 and any(0 < x < 1 for x in mean + std)
        low, high = self.pixel_range or (0, 1 if are_fractions else 255)
        shown = (", ".join(f"{x:g}" for x in values) for values in (mean, std))
        self.note("pixels from {:g} to {:g} are normalized: mean {}; std {}".format(low, high, *shown))
        stated = replace(spec, about=replace(spec.about, mean=mean, std=std))
        return self._from_real(normalized(low + pixels.astype(FLOAT64) * (high - low) / 255, stated), spec)

    def _normalized(self, raw: Array, spec: TensorSpec, what: str) -> Array:
        shown = (", ".join(f"{x:g}" for x in values[:4]) for values in (spec.about.mean, spec.about.std))
        self.note("{} are normalized as the model's metadata says: mean {}; std {}".format(what, *shown))
        return normalized(raw, spec)

    def _from_real(self, real: Array, spec: TensorSpec) -> Array:
        if spec.scale is not None:
            return self._quantize(real, spec)
        return _as_quantized(real if spec.dtype.kind == "f" else np.rint(real), spec)

    def _quantize(self, real: Array, spec: TensorSpec) -> Array:
        assert spec.scale is not None
        if np.isnan(real).any():
            raise InputError(f"it holds NaN, which no {spec.dtype} value means")
        quantized = np.iinfo(spec.dtype)
        low, high = (
            spec.scale * (quantized_value - spec.zero_point)
            for quantized_value in (quantized.min, quantized.max)
        )
        clipped = np.count_nonzero((real < low - spec.scale) | (real > high + spec.scale))
        if clipped > _HEAVY_CLIPPING * real.size:
            self.note(
                f"warning: over {_HEAVY_CLIPPING:.0%} of the values were clipped to {low:.4g} to {high:.4g}, "
                f"the range of {spec._title}. Check their scaling, --values and --pixel-range."
            )
        if isinstance(spec, Unrounded):
            return real if real.dtype.kind == "f" else real.astype(FLOAT64)
        return fixedpoint.quantize(real, spec.scale, spec.zero_point, spec.dtype)


def warn_of_nan(values: Array, spec: TensorSpec, note: Callable[[str], None]) -> Array:
    if values.dtype.kind == "f" and np.isnan(values).any():
        note(f"warning: the values for {spec._title} hold NaN")
    return values


def _is_real(spec: TensorSpec) -> bool:
    return spec.dtype.kind == "f" or spec.scale is not None


def _steps(real: Array, spec: TensorSpec) -> Array:
    """Quantized, but neither rounded nor clipped."""
    return real / (spec.scale or 1) + spec.zero_point


def _gives_pixels_back(ends: Array, spec: TensorSpec) -> bool:
    """Whether the real values of pixels 0 and 255 quantize to those, to within a step. Devices then copy."""
    if spec.scale is None or spec.dtype.itemsize != 1:
        return False
    return bool(np.abs(_steps(ends, spec) - np.iinfo(spec.dtype).min - [[0], [255]]).max() <= 1.001)


def _as_quantized(array: Array, spec: TensorSpec) -> Array:
    if array.dtype == spec.dtype:
        return array.copy()
    with np.errstate(all="ignore"):
        quantized = array.astype(spec.dtype)
    if spec.dtype.kind in "biu" and not np.array_equal(quantized, array):
        problem = f"it holds values from {_extent(array)}, not all of which are {spec.dtype} values"
        remedy = ". If they are real values or pixels, pass --values real or --values pixels."
        raise InputError(problem + (remedy if spec.scale else ""))
    return quantized


def _extent(array: Array) -> str:
    return f"{array.min():g} to {array.max():g}"
