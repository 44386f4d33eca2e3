"""From a caller's arrays, with a sample in each row, to what the programs take."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT32, Array, Shape, describe
from onert_py.errors import InputError
from onert_py.graph import Tensor
from onert_py.graph.specs import InputChecker, refuse_clipping, tensor_spec
from onert_py.ops.training.learning import Loss, one_hot
from onert_py.training.programs import Head

CLASS_LOSSES = (Loss.CROSS_ENTROPY, Loss.SPARSE_CROSS_ENTROPY)


def input_columns(given: Any, inputs: Sequence[Tensor], checker: InputChecker) -> list[Array]:
    """Each is [samples, *the input's shape]. Several inputs come as a sequence, or as a mapping by name."""
    if isinstance(given, Mapping):
        given = checker.in_order([given])
    else:
        given = _one_for_each(given, len(inputs), "x", "input")
    return [_input(_numbers(x, "x"), tensor) for x, tensor in zip(given, inputs, strict=True)]


def target_columns(given: Any, heads: Sequence[Head]) -> list[Array]:
    given = _one_for_each(given, len(heads), "y", "output")
    return [_target(_numbers(y, "y"), head) for y, head in zip(given, heads, strict=True)]


def sample_count(columns: Sequence[Array]) -> int:
    counts = [len(column) for column in columns]
    if len(set(counts)) > 1:
        raise InputError(f"the arrays differ in their number of samples: {', '.join(map(str, counts))}")
    return counts[0]


def _one_for_each(given: Any, count: int, name: str, side: str) -> Sequence[Any]:
    if count == 1:
        return [given]
    if not isinstance(given, tuple | list) or len(given) != count:
        raise InputError(f"the model has {count} {side}s, so {name} must be a tuple of {count} arrays")
    return given


def _numbers(given: Any, name: str) -> Array:
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not {array.dtype}")
    if not array.ndim or not len(array):
        raise InputError(f"{name} holds no samples")
    if array.dtype.kind == "f":
        if array.dtype != FLOAT32:
            with np.errstate(over="ignore"):
                array = array.astype(FLOAT32)
        # One product is quicker than the exact test, which only an overflow needs.
        if not math.isfinite(np.vdot(array, array)) and not np.isfinite(array).all():
            raise InputError(
                f"{name} holds NaN or infinity, first in sample {np.argwhere(~np.isfinite(array))[0, 0]}"
            )
    return array


@lru_cache
def _fits(given: Shape, shape: Shape) -> bool:
    """A row has the shape, give or take axes of size 1, or is flat."""
    row = [extent for extent in given if extent != 1]
    return row == [math.prod(shape)] or row == [extent for extent in shape if extent != 1]


def _input(array: Array, tensor: Tensor) -> Array:
    if not _fits(array.shape[1:], tensor.shape):
        raise InputError(
            f"x is {describe(array.dtype, array.shape)}, but each of its rows must be a sample for "
            f"{tensor.name!r}, which takes {tensor}"
        )
    array = array.reshape(len(array), *tensor.shape)
    if tensor.quantization and array.dtype.kind == "f":
        refuse_clipping(tensor_spec(tensor, {}), array)
        array = fixedpoint.quantize(array, *tensor.quantization.for_rank(tensor.rank), tensor.dtype)
    quantized = np.ascontiguousarray(array, tensor.dtype)
    if tensor.dtype.kind != "f" and quantized is not array and not np.array_equal(quantized, array):
        raise InputError(
            f"x holds values that are not {tensor.dtype} values, which {tensor.name!r} takes. "
            "Real values must have a floating type."
        )
    return quantized


def _target(array: Array, head: Head) -> Array:
    scores, count = head.scores, len(array)
    if _fits(array.shape[1:], scores.shape):
        if head.loss == Loss.SPARSE_CROSS_ENTROPY:
            raise InputError("sparse_cross_entropy takes class numbers. For one-hot rows, use cross_entropy.")
        if (
            head.loss in (Loss.CROSS_ENTROPY, Loss.BINARY_CROSS_ENTROPY)
            and not 0 <= array.min() <= array.max() <= 1
        ):
            raise InputError(
                f"{head.loss.name.lower()} takes targets from 0 to 1, "
                f"but y has {array.min():g} to {array.max():g}"
            )
    elif array.size == count * (scores.size // head.row_size) and (
        head.loss in CLASS_LOSSES or array.dtype.kind in "iu"
    ):
        matches = one_hot(array, head.row_size)
        array = array if head.loss == Loss.SPARSE_CROSS_ENTROPY else matches
    else:
        raise InputError(f"y is {describe(array.dtype, array.shape)}, but each sample gives {scores}")
    return np.ascontiguousarray(array, FLOAT32).reshape(count, -1)
