"""Weights that a DEQUANTIZE of a constant has folded into floats, at four times their size in the file."""

from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import Array
from onert_py.graph import Options, Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.traits import (
    traits_of,
)
from onert_py.kernels.portable.layers.hybrid import FLOAT_KERNELS
from onert_py.ops.layers.hybrid import ScaledMatrix, WeightFormat, weight_format

_HYBRID_KERNELS = {in_float: hybrid for hybrid, in_float in FLOAT_KERNELS.items()}


def keep_stored_weights(program: Program) -> Program:
    """A layer that reads such weights becomes a hybrid one, which leaves its input as it is. For a device."""
    nodes = (node for node in program.subgraph.nodes if node.op == "DEQUANTIZE")
    stored = {node.outputs[0]: program.tensors.get(node.inputs[0]) for node in nodes}
    return program.with_stages(_with_quantized(stage, stored) for stage in program.stages)


def _with_quantized(stage: Stage, stored: dict[int, Tensor | None]) -> Stage:
    step = stage.step
    if step.kernel not in _HYBRID_KERNELS:
        return stage
    x, weights, bias = step.inputs
    quantized, axis = weights and stored.get(weights.index), traits_of(step).weights_axis
    if not (
        quantized and quantized.data is not None and quantized.dtype.itemsize == 1 and quantized.quantization
    ):
        return stage
    if quantized.quantization.is_per_channel and quantized.quantization.axis != axis:
        return stage
    prepare = partial(_matrix, weight_format(Options(), quantized, axis), axis)
    hybrid = replace(step, kernel=_HYBRID_KERNELS[step.kernel], inputs=(x, quantized, bias), prepare=prepare)
    return replace(stage, step=hybrid)


def _matrix(
    form: WeightFormat, axis: int, params: object, quantized: Array, bias: Array | None
) -> tuple[ScaledMatrix]:
    return (form.matrix(np.moveaxis(quantized, axis, 0).reshape(quantized.shape[axis], -1), bias),)
