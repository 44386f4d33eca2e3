"""Lowering a step as simpler steps, which pass values to each other through its scratch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from onert_py.base.arrays import FLOAT32, Array, round_up
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.graph import Activation, Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import FullyConnectedParams
from onert_py.kernels.form import Lowered, Operand, Repeat, Scratch, relocated
from onert_py.kernels.target import Target
from onert_py.ops.fused_activation import float_range
from onert_py.ops.layers.fully_connected import (
    fully_connected_float,
    fully_connected_hybrid,
    fully_connected_quantized,
)
from onert_py.ops.layers.hybrid import InputRounding, ScaledMatrix
from onert_py.ops.movement.copies import constant


def in_sequence(
    parts: Sequence[Lowered | None], temporaries: Sequence[Tensor], target: Target
) -> Lowered | None:
    """The parts' calls in order, or None if a part has none. Temporaries follow the parts' own scratch."""
    lowered = [part for part in parts if part is not None]
    if len(lowered) < len(parts):
        return None
    end = max(part.scratch_bytes for part in lowered)
    places: dict[Tensor | Scratch, Scratch] = {}
    for tensor in temporaries:
        places[tensor] = Scratch(round_up(end, target.alignment))
        end = places[tensor].offset + tensor.nbytes
    calls = relocated((call for part in lowered for call in part.calls), lambda x: places.get(x, x))
    return Lowered(calls, end) if end <= INT32_MAX else None


def within(lowered: Lowered | None, places: Mapping[Tensor, Operand]) -> Lowered | None:
    """A step's calls, with some of its tensors mapped to parts of others."""
    if lowered is None:
        return None
    calls = relocated(lowered.calls, lambda x: places.get(x, x) if isinstance(x, Tensor) else x)
    return Lowered(calls, lowered.scratch_bytes)


def repeated(times: int, parts: Sequence[Lowered | None]) -> Lowered | None:
    """The parts' calls in a loop, or None if a part has none."""
    lowered = [part for part in parts if part is not None]
    if len(lowered) < len(parts):
        return None
    body = tuple(call for part in lowered for call in part.calls)
    return Lowered((Repeat(times, body),), max(part.scratch_bytes for part in lowered))


def dense_step(params: FullyConnectedParams, x: Tensor, rows: Array, bias: Array | None, y: Tensor) -> Step:
    """A dense layer with constant weights, [channels, depth]."""
    kernel = fully_connected_float if x.dtype == FLOAT32 else fully_connected_quantized
    return Step(kernel, params, (x, constant(rows), None if bias is None else constant(bias)), (y,))


def float_dense_step(x: Tensor, rows: Array, bias: Array | None, y: Tensor) -> Step:
    """One with no activation."""
    low, high = float_range(Activation.NONE)
    return dense_step(
        FullyConnectedParams(float_activation_min=low, float_activation_max=high), x, rows, bias, y
    )


def matrix_step(x: Tensor, matrix: ScaledMatrix, y: Tensor) -> Step:
    """A dense layer with no activation, whose weights may be a hybrid layer's."""
    step = float_dense_step(x, matrix.columns.T, matrix.bias, y)
    if matrix.rounding == InputRounding.NONE and (matrix.scales == 1).all():
        return step
    return replace(step, kernel=fully_connected_hybrid, prepare=lambda *operands: (matrix,))
