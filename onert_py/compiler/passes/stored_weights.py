"""Weights that a DEQUANTIZE of a constant has folded into floats, at four times their size in the file."""

from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import Array
from onert_py.graph import Options, Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Step, runs
from onert_py.graph.traits import traits_of
from onert_py.kernels.portable.layers.hybrid import FLOAT_KERNELS
from onert_py.ops.layers.hybrid import ScaledMatrix, WeightFormat, weight_format
from onert_py.ops.movement.gather import gather, recode_table

_HYBRID_KERNELS = {in_float: hybrid for hybrid, in_float in FLOAT_KERNELS.items()}


def keep_stored_weights(program: Program) -> Program:
    """Layers and gathers read such weights from before the DEQUANTIZE. For a device."""
    nodes = (node for node in program.subgraph.nodes if node.op == "DEQUANTIZE")
    stored = {node.outputs[0]: program.tensors.get(node.inputs[0]) for node in nodes}

    def rewritten(stage: Stage) -> Stage:
        step = stage.step
        weights = step.inputs[1] if step.kernel in (gather, *_HYBRID_KERNELS) else None
        if (source := weights and stored.get(weights.index)) is None or source.data is None:
            return stage
        reading = _reading(step, source)
        return stage if reading is None else replace(stage, step=reading)

    return program.with_stages(map(rewritten, program.stages))


def _reading(step: Step, source: Tensor) -> Step | None:
    """A layer becomes a hybrid one, which leaves its input as it is. Weights in blocks are floats already."""
    step = replace(step, inputs=(step.inputs[0], source, *step.inputs[2:]))
    if source.blocks:
        return step
    if source.dtype.itemsize > 1 or source.quantization is None:
        return None
    if runs(step, gather):
        return replace(
            step, params=replace(step.params, recoding=(source, step.outputs[0])), prepare=recode_table
        )
    axis = traits_of(step).weights_axis
    if source.quantization.is_per_channel and source.quantization.axis != axis:
        return None
    prepare = partial(_matrix, weight_format(Options(), source, axis), axis)
    return replace(step, kernel=_HYBRID_KERNELS[step.kernel], prepare=prepare)


def _matrix(
    form: WeightFormat, axis: int, params: object, quantized: Array, bias: Array | None
) -> tuple[ScaledMatrix]:
    return (form.matrix(np.moveaxis(quantized, axis, 0).reshape(quantized.shape[axis], -1), bias),)
