"""Quantized operators that have no integer kernel: dequantize, compute in float32, quantize."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.fixedpoint import quantize
from onert_py.base.records import record
from onert_py.graph import Quantization, Tensor, real_values
from onert_py.graph.step import Step
from onert_py.limits import WORK_PER_ELEMENT
from onert_py.ops.node_view import require


def is_quantized(tensor: Tensor) -> bool:
    """Whether it is quantized. Wider integers are plain numbers, whatever scale the file gives them."""
    return tensor.quantization is not None and tensor.dtype.itemsize <= 2 and tensor.dtype.kind in "iu"


def share_quantization(*tensors: Tensor) -> bool:
    """Whether all have the same quantization, so that values can be copied from one to another."""
    formats = [tensor.quantization for tensor in tensors if tensor.quantization and is_quantized(tensor)]
    if len(formats) < 2:
        return True
    first = formats[0]
    half_a_step_at_full_range = 2.0 ** -(8 * tensors[-1].dtype.itemsize + 1)
    return all(
        not other.is_per_channel
        and other.zero_points[0] == first.zero_points[0]
        and math.isclose(other.scales[0], first.scales[0], rel_tol=half_a_step_at_full_range)
        for other in formats
    )


@record(eq=True, kw_only=True)
class ThroughFloatParams:
    kernel: Callable[..., None]
    params: object
    inputs: tuple[Quantization | None, ...]
    output_scale: float
    output_zero_point: int


def through_float(step: Step) -> Step:
    """Run a step's float kernel on the real values of its quantized inputs and of its one output."""
    (output,) = step.outputs
    params = ThroughFloatParams(
        kernel=step.kernel,
        params=step.params,
        inputs=tuple(x.quantization if x is not None and is_quantized(x) else None for x in step.inputs),
        output_scale=output.scale,
        output_zero_point=output.zero_point,
    )
    work = step.other_work + WORK_PER_ELEMENT * sum(x.size for x in step.inputs if x)
    return replace(step, kernel=compute_through_float, params=params, other_work=work)


def float_or_through_float(step: Step) -> Step:
    """A float kernel's step as it is if its output is float32, and else `through_float`."""
    in_float = step.outputs[0].dtype == FLOAT32
    for tensor in step.operands:
        suits = tensor.dtype == FLOAT32 or (is_quantized(tensor) and not in_float)
        require(
            suits, f"tensor {tensor.name!r} is {tensor}, but must be {'float32' if in_float else 'quantized'}"
        )
    return step if in_float else through_float(step)


def compute_through_float(params: ThroughFloatParams, *operands: Array) -> None:
    *inputs, out = operands
    result = np.empty(out.shape, FLOAT32)
    params.kernel(params.params, *map(real_values, inputs, params.inputs), result)
    out[...] = quantize(result, params.output_scale, params.output_zero_point, out.dtype)
