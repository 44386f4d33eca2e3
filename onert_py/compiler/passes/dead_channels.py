"""Removes channels whose weights in the next layer are zero. Weight decay and pruning leave many."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, round_up
from onert_py.compiler.passes.channels import mixes, sources, with_inputs, with_outputs
from onert_py.compiler.passes.magnitudes import channel_magnitudes, clamp_magnitude, negligible_channels
from onert_py.compiler.passes.rewriting import reader_counts
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, Step
from onert_py.kernel_data import ConvQuant, FullyConnectedParams

# Kernels take channels in groups, so a layer keeps a multiple of this many.
_GROUP = 8
# Decay takes floats to about 1e-30, never to 0.
_TINY_WEIGHT = 2.0**-40


def remove_dead_channels(program: Program) -> Program:
    """Removes them from the layer that computes them, and from each step up to their only reader."""
    readers, ids = reader_counts(program), program.fresh_ids()
    steps = list(program.steps)
    writers = {step.outputs[0].index: place for place, step in enumerate(steps) if len(step.outputs) == 1}
    narrowed: dict[int, Tensor] = {}

    def magnitudes(chain: list[int]) -> Array:
        """The most that each channel can hold after a chain of float steps."""
        x = steps[chain[-1]].operands[0]
        while x.index in writers and steps[writers[x.index]].aliasing is Aliasing.VIEW:
            x = steps[writers[x.index]].operands[0]
        largest = clamp_magnitude(steps[writers[x.index]]) if x.index in writers else np.inf
        return reduce(channel_magnitudes, (steps[place] for place in reversed(chain)), np.array(largest))

    # Last first: once a layer has lost its dead filters, more of its inputs may be dead.
    for place in reversed(range(len(steps))):
        chain = sources(steps[place], steps, writers, readers) if mixes(steps[place]) else []
        if chain and (kept := _kept_inputs(steps[place], partial(magnitudes, chain))) is not None:
            steps[place] = with_inputs(steps[place], kept, ids)
            for earlier in chain:
                steps[earlier] = with_outputs(steps[earlier], kept, ids)
                narrowed[steps[earlier].outputs[0].index] = steps[earlier].outputs[0]
    if not narrowed:
        return program
    stages = (
        stage
        if stage.step is step
        else replace(stage, step=_reading(step, narrowed), spared_macs=stage.macs - step.macs)
        for stage, step in zip(program.stages, steps, strict=True)
    )
    return replace(program, tensors={**program.tensors, **narrowed}).with_stages(stages)


def _kept_inputs(layer: Step, magnitudes: Callable[[], Array]) -> Array | None:
    """The input channels to keep, unless that is all of them."""
    if (depth := layer.operands[0].shape[-1]) <= _GROUP:
        return None
    # The first filter shows that most layers have nothing dead.
    if _kept(_counts(layer, slice(1)), depth) is None:
        return None
    counts = _counts(layer, slice(None))
    if layer.operands[0].dtype == FLOAT32:
        counts = counts.reshape(-1, depth) | ~negligible_channels(layer, magnitudes())
    return _kept(counts, depth)


def _kept(counts: Array, depth: int) -> Array | None:
    is_live = counts.reshape(-1, depth).any(axis=0)
    count = round_up(int(np.count_nonzero(is_live)) or 1, _GROUP)
    return np.sort(np.argsort(~is_live, kind="stable")[:count]) if count < depth else None


def _counts(layer: Step, filters: slice) -> Array:
    """Whether each weight of these filters has an effect. A tiny float needs a look at its input too."""
    weights = np.asarray(layer.operands[1].data)
    rows = weights.reshape(len(weights), -1)[filters]
    if rows.dtype == FLOAT32:
        return np.asarray(~(np.abs(rows) <= _TINY_WEIGHT))
    assert isinstance(layer.params, ConvQuant | FullyConnectedParams)
    return np.asarray(rows != -layer.params.per_channel_weights_offset[filters, None])


def _reading(step: Step, narrowed: dict[int, Tensor]) -> Step:
    """A step keeps its own view of its input's scale, which a folded PAD may have changed."""
    x = step.operands[0]
    if x.index not in narrowed:
        return step
    return replace(step, inputs=(replace(x, shape=narrowed[x.index].shape), *step.inputs[1:]))
