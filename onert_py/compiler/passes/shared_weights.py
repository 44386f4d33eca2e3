"""Finds the layers that have the same weights, as the steps of an unrolled recurrent network do."""

from collections import Counter
from dataclasses import replace

from onert_py.graph.program import Program, Stage
from onert_py.kernels.layer import LAYER_KERNELS

# Some cores need another kernel for shared weights, which takes about this much flash.
LEAST_SAVED_BYTES = 1024


def mark_shared_weights(program: Program) -> Program:
    """Weights are compared by value, since a file may repeat them. For a device."""
    weights = {stage: _weights(stage) for stage in program.stages}
    readers = Counter(weights.values())
    shared = {
        each for each, count in readers.items() if each and (count - 1) * len(each) >= LEAST_SAVED_BYTES
    }
    return program.with_stages(
        replace(stage, step=replace(stage.step, shares_weights=True)) if own in shared else stage
        for stage, own in weights.items()
    )


def _weights(stage: Stage) -> bytes:
    weights = stage.step.inputs[1] if stage.step.kernel in LAYER_KERNELS else None
    return b"" if weights is None or weights.data is None else weights.data.tobytes()
