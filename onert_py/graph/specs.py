"""A model's inputs and outputs as its user sees them, and the checks on what the user passes."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import Array, DType, Shape, describe
from onert_py.base.processor import rounding_to_nearest
from onert_py.errors import InputError
from onert_py.graph.about import About
from onert_py.graph.model import Model, Quantization, Signature, Tensor
from onert_py.graph.ranges import RealRange, is_most

InputShapes = Mapping[str | int, Sequence[int]] | Sequence[Sequence[int]]


@dataclass(frozen=True)
class TensorSpec:
    """An input or an output. Where it is quantized, real = scale * (q - zero_point)."""

    name: str
    shape: Shape
    dtype: DType
    scale: float | None
    """None unless the whole tensor has one scale."""
    zero_point: int
    open_axes: tuple[int, ...] = ()
    """The axes whose size may differ from `shape`."""
    about: About = field(default=About(), repr=False, compare=False)
    """What the model says of it: labels, normalization and the like."""

    @property
    def _title(self) -> str:
        """For messages, since a file need not name its tensors."""
        return self.name or "the unnamed tensor"

    @property
    def quantization(self) -> Quantization | None:
        if self.scale is None:
            return None
        return Quantization(np.array([self.scale], np.float32), np.array([self.zero_point]))


def real_range(spec: TensorSpec) -> RealRange | None:
    """The range to which an input is clipped: its own, or that of the QUANTIZE which follows it."""
    if spec.scale is None or spec.dtype.kind not in "iu":
        return spec.about.quantized_range
    return RealRange.of(spec.dtype, spec.scale, spec.zero_point)


def refuse_clipping(spec: TensorSpec, real: Array) -> None:
    """Real values that would mostly be clipped are scaled for another model."""
    outside = span.far_outside(real) if (span := real_range(spec)) else 0
    if outside and is_most(outside, int(np.count_nonzero(real)), real.size):
        raise InputError(
            f"the values for {spec.name!r} run from {real.min():g} to {real.max():g}, and most would be "
            f"clipped to its range, {span}. Scale them as in training, or apply np.clip if clipping is meant."
        )


def tensor_spec(tensor: Tensor, signature_names: Mapping[str, int]) -> TensorSpec:
    name = next((name for name, index in signature_names.items() if index == tensor.index), tensor.name)
    has_scale = tensor.quantization is not None and not tensor.quantization.is_per_channel
    scale, zero_point = (tensor.scale, tensor.zero_point) if has_scale else (None, 0)
    open_axes = tuple(range(tensor.rank)) if tensor.is_dynamic else tensor.open_axes
    return TensorSpec(name, tensor.shape, tensor.dtype, scale, zero_point, open_axes)


class InputChecker:
    """Matches a caller's arguments to the inputs of one entry point."""

    def __init__(self, specs: Sequence[TensorSpec], tensors: Sequence[Tensor]) -> None:
        self.specs = specs
        self._tensors = tensors

    def position(self, name: str) -> int:
        """By the signature's name, else the tensor's."""
        for names in ([spec.name for spec in self.specs], [tensor.name for tensor in self._tensors]):
            if names.count(name) > 1:
                raise InputError(f"several inputs are named {name!r}; pass them in order instead")
            if name in names:
                return names.index(name)
        raise InputError(f"the model has no input {name!r}; its inputs are {self._names()}")

    def in_order(self, arguments: Sequence[Any]) -> Sequence[Any]:
        """From arguments that are either the values in order or one mapping of names to values."""
        if len(arguments) == 1 and isinstance(arguments[0], Mapping):
            given = {self.position(name): value for name, value in arguments[0].items()}
            if len(given) < len(arguments[0]):
                raise InputError("an input is given twice, under two of its names")
            if missing := [spec.name for i, spec in enumerate(self.specs) if i not in given]:
                raise InputError(f"no value was given for {', '.join(map(repr, missing))}")
            return [given[position] for position in range(len(self.specs))]
        if len(arguments) != len(self.specs):
            wanted = f"{len(self.specs)} input{'' if len(self.specs) == 1 else 's'}"
            raise InputError(f"the model takes {wanted} ({self._names()}), got {len(arguments)}")
        return arguments

    def arrays(self, arguments: Sequence[Any]) -> list[Array]:
        """Arrays that already have the model's own types."""
        values = [self._array(*entry) for entry in enumerate(self.in_order(arguments))]
        for position, (spec, value) in enumerate(zip(self.specs, values, strict=True)):
            self._require_shape(position, value)
            if value.dtype.newbyteorder("=") != spec.dtype:
                is_real = spec.scale is not None and value.dtype.kind == "f"
                remedy = (
                    "Use predict() to pass real values."
                    if is_real
                    else f'Convert it with astype("{spec.dtype}").'
                )
                raise InputError(f"{self._mismatch(position, value)}. {remedy}")
        return values

    def from_real(self, arguments: Sequence[Any]) -> list[Array]:
        return [self._encode(i, self._array(i, value)) for i, value in enumerate(self.in_order(arguments))]

    def with_batch_axes(self, samples: Iterable[Any]) -> tuple[Iterable[Any], bool]:
        """Samples as Keras holds them lack the model's batch axis of 1. This adds it, and says if it did."""
        whole_rank = len(self.specs[0].shape) if len(self.specs) == 1 else None
        if type(samples) is np.ndarray and samples.ndim - 1 == whole_rank and samples.ndim > 1:
            return samples, False
        if hasattr(samples, "__array__") and (array := np.asarray(samples)).dtype != object:
            if len(self.specs) == 1 and array.ndim and _lacks_batch_axis(self.specs[0], array.shape[1:]):
                return array[:, None], True
            return array, False
        if isinstance(samples, Mapping) or not np.iterable(samples):
            return samples, False
        rows, added = list(samples), False
        for number, sample in enumerate(rows):
            if type(sample) is np.ndarray and sample.ndim == whole_rank:
                rows[number] = (sample,)
                continue
            try:
                arrays = [self._array(*entry) for entry in enumerate(self.in_order(self._arguments(sample)))]
            except InputError as error:
                raise InputError(f"sample {number}: {error}") from None
            lacking = [_lacks_batch_axis(spec, x.shape) for spec, x in zip(self.specs, arrays, strict=True)]
            rows[number] = tuple(x[None] if lacks else x for x, lacks in zip(arrays, lacking, strict=True))
            added |= any(lacking)
        return rows, added

    def _arguments(self, sample: Any) -> Sequence[Any]:
        """A list holds a value for each input, unless it can only be the one input's numbers."""
        is_numbers = isinstance(sample, list) and len(self.specs) == 1 and len(sample) > 1
        return sample if isinstance(sample, tuple | list) and not is_numbers else [sample]

    def batch_from_real(self, samples: Iterable[Any]) -> Iterable[Any]:
        """From samples of real values to what `run_batch` takes. One array of them is converted at once."""
        if isinstance(samples, Mapping) or not np.iterable(samples):
            raise InputError("predict_batch takes a sequence of samples, each of them what predict() takes")
        if isinstance(samples, np.ndarray) and len(samples) and len(self.specs) == 1:
            self.from_real([samples[0]])
            if not (quantization := self._tensors[0].quantization) or not quantization.is_per_channel:
                return self._converted(0, samples)
        rows = []
        for number, sample in enumerate(samples):
            try:
                rows.append(self.from_real(sample if isinstance(sample, tuple | list) else [sample]))
            except InputError as error:
                raise InputError(f"sample {number}: {error}") from None
        return rows

    def _encode(self, position: int, value: Array) -> Array:
        self._require_shape(position, value)
        return self._converted(position, value)

    def _require_shape(self, position: int, value: Array) -> None:
        spec = self.specs[position]
        if _fits(spec, value.shape):
            return
        if value.dtype.kind not in "biufc":
            raise InputError(self._mismatch(position, value))
        remedy = ""
        if _fits(spec, (1, *value.shape)):
            remedy = ". Add the batch axis, as x[None]."
        elif value.ndim and (_fits(spec, value.shape[1:]) or _fits(spec, (1, *value.shape[1:]))):
            remedy = ". For several samples, use run_batch() or predict_batch()."
        raise InputError(
            f"input {position} ({spec._title}) takes the shape {list(spec.shape)}{_open_axes_text(spec)}, "
            f"got {list(value.shape)}{remedy}"
        )

    @rounding_to_nearest
    def _converted(self, position: int, value: Array) -> Array:
        spec, tensor = self.specs[position], self._tensors[position]
        if value.dtype.kind not in ("biufc" if spec.dtype.kind == "c" else "biuf"):
            raise InputError(self._mismatch(position, value))
        if tensor.quantization is not None:
            if np.isnan(value).any():
                raise InputError(
                    f"input {position} ({spec._title}) holds NaN, which no {spec.dtype} value means"
                )
            return fixedpoint.quantize(value, *tensor.quantization.for_rank(value.ndim), spec.dtype)
        with np.errstate(all="ignore"):
            converted = value.astype(spec.dtype)
        if spec.dtype.kind in "biu" and not np.array_equal(converted, value):
            raise InputError(f"{self._mismatch(position, value)} with values that {spec.dtype} cannot hold")
        return converted

    def _array(self, position: int, value: Any) -> Array:
        try:
            return np.asarray(value)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"input {position} ({self.specs[position]._title}) is not an array: {error}"
            ) from None

    def _mismatch(self, position: int, value: Array) -> str:
        spec = self.specs[position]
        takes = describe(spec.dtype, spec.shape) + _open_axes_text(spec)
        return f"input {position} ({spec._title}) takes {takes}, got {describe(value.dtype, value.shape)}"

    def _names(self) -> str:
        return ", ".join(repr(spec.name) for spec in self.specs) or "none"


def main_signature(model: Model) -> Signature:
    """The first subgraph's, or an empty one."""
    return next((entry for entry in model.signatures if entry.subgraph == 0), Signature("", 0, {}, {}))


def named_signature(model: Model, key: str) -> Signature:
    keys = [entry.key for entry in model.signatures]
    if key not in keys:
        raise InputError(f"the model has no signature {key!r}; it has {keys or 'none'}")
    return model.signatures[keys.index(key)]


def chosen_shapes(model: Model, given: InputShapes | None, names: Signature | None = None) -> list[Shape]:
    """The first subgraph's input shapes, or a signature's, with those `given` in place of the file's."""
    names = names or main_signature(model)
    graph = model.subgraphs[names.subgraph]
    tensors = [graph.tensors[index] for index in graph.inputs]
    checker = InputChecker([tensor_spec(tensor, names.inputs) for tensor in tensors], tensors)
    shapes = [tensor.shape for tensor in tensors]
    for which, shape in given.items() if isinstance(given, Mapping) else enumerate(given or ()):
        try:
            position = checker.position(which) if isinstance(which, str) else which
            shapes[position] = tuple(map(operator.index, shape))
        except (IndexError, TypeError):
            raise InputError(f"input_shapes has {shape!r} for input {which!r} of {len(shapes)}") from None
        if min(shapes[position], default=0) < 0:
            raise InputError(f"input_shapes has a negative size in {shape!r}")
    return shapes


def _lacks_batch_axis(spec: TensorSpec, shape: Shape) -> bool:
    return len(shape) + 1 == len(spec.shape) and _fits(spec, (1, *shape))


def _open_axes_text(spec: TensorSpec) -> str:
    return f" (any size along axis {', '.join(map(str, spec.open_axes))})" if spec.open_axes else ""


def _fits(spec: TensorSpec, shape: Shape) -> bool:
    return len(shape) == len(spec.shape) and all(
        size == spec.shape[axis] or axis in spec.open_axes for axis, size in enumerate(shape)
    )
