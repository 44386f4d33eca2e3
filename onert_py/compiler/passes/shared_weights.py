"""Finds the layers that have the same weights, as the steps of an unrolled recurrent network do."""

from collections import Counter
from dataclasses import replace

from onert_py.graph.program import Program, Stage
from onert_py.kernels.layer import LAYER_KERNELS


def mark_shared_weights(program: Program) -> Program:
    """Weights are compared by value, since a file may repeat them. For a device."""
    weights = {stage: _weights(stage) for stage in program.stages}
    readers = Counter(filter(None, weights.values()))
    return program.with_stages(
        replace(stage, step=replace(stage.step, shares_weights=True)) if readers[own] > 1 else stage
        for stage, own in weights.items()
    )


def _weights(stage: Stage) -> bytes:
    weights = stage.step.inputs[1] if stage.step.kernel in LAYER_KERNELS else None
    return b"" if weights is None or weights.data is None else weights.data.tobytes()
