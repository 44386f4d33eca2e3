"""Removes the DEQUANTIZE operators that converters put before a detector's last step."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import UINT8
from onert_py.base.fixedpoint import dequantize
from onert_py.compiler.passes.rewriting import reader_counts
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Step, runs
from onert_py.ops.elementwise.lookup import lookup


def detect_from_quantized(program: Program) -> Program:
    """The last step reads quantized values directly. As floats, the scores can be the largest tensor."""
    detectors = [stage for stage in program.stages if stage.node.op == "TFLite_Detection_PostProcess"]
    if not detectors:
        return program
    from onert_py.ops.layers.detection import detect

    readers, changed = reader_counts(program), dict[Stage, Stage | None]()
    writers = {each.step.outputs[0].index: each for each in program.stages if _dequantizes(each.step)}
    for stage in detectors:
        step, merged = stage.step, stage.merged
        if not runs(step, detect):
            continue
        inputs, formats = list(step.operands[:3]), list(step.params.input_formats)
        for position, real in enumerate(inputs):
            if readers[real.index] == 1 and (writer := writers.get(real.index)):
                quantized = inputs[position] = writer.step.operands[0]
                formats[position], merged, changed[writer] = (
                    (quantized.scale, quantized.zero_point),
                    merged + writer.nodes,
                    None,
                )
        params = replace(step.params, input_formats=tuple(formats))
        changed[stage] = replace(
            stage, step=replace(step, inputs=tuple(inputs), params=params), merged=merged
        )
    return program.with_stages(filter(None, (changed.get(stage, stage) for stage in program.stages)))


def _dequantizes(step: Step) -> bool:
    if not runs(step, lookup) or step.state_keys:
        return False
    x = step.operands[0]
    if x.quantization is None or x.quantization.is_per_channel or step.outputs[0].dtype.kind != "f":
        return False
    quantized = np.arange(256, dtype=UINT8).view(x.dtype)
    return np.array_equal(step.params.table, dequantize(quantized, x.scale, x.zero_point))
