"""Removes channels whose weights in the next layer are zero. Weight decay and pruning leave many."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, round_up
from onert_py.base.derived import derived
from onert_py.compiler.passes.magnitudes import channel_magnitudes, clamp_magnitude, negligible_channels
from onert_py.compiler.passes.rewriting import reader_counts
from onert_py.graph import Tensor, invented
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, State, Step
from onert_py.graph.traits import (
    Channels,
    Computes,
    traits_of,
)
from onert_py.kernel_data import ConvQuant, FloatConv2D, FullyConnectedParams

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

    def sources(step: Step) -> list[int]:
        """The places of the steps back to the layer that computes its input's channels, or none."""
        chain = []
        while (x := step.operands[0]).index in writers and readers[x.index] == 1 and _is_plain(x):
            chain.append(writers[x.index])
            if _mixes(step := steps[chain[-1]]):
                return chain
            if not _keeps_channels(step):
                break
        return []

    def magnitudes(chain: list[int]) -> Array:
        """The most that each channel can hold after a chain of float steps."""
        x = steps[chain[-1]].operands[0]
        while x.index in writers and steps[writers[x.index]].aliasing is Aliasing.VIEW:
            x = steps[writers[x.index]].operands[0]
        largest = clamp_magnitude(steps[writers[x.index]]) if x.index in writers else np.inf
        return reduce(channel_magnitudes, (steps[place] for place in reversed(chain)), np.array(largest))

    # Last first: once a layer has lost its dead filters, more of its inputs may be dead.
    for place in reversed(range(len(steps))):
        chain = sources(steps[place]) if _mixes(steps[place]) else []
        if chain and (kept := _kept_inputs(steps[place], partial(magnitudes, chain))) is not None:
            steps[place] = _with_inputs(steps[place], kept, ids)
            for earlier in chain:
                steps[earlier] = _with_outputs(steps[earlier], kept, ids)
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


def _is_plain(x: Tensor) -> bool:
    return not (isinstance(x, State) or x.is_dynamic or (x.quantization and x.quantization.is_per_channel))


def _has_fixed_weights(step: Step) -> bool:
    # Weights with scales by block would take more flash for the loss of a channel.
    return all(x is None or (x.data is not None and x.size and not x.blocks) for x in step.inputs[1:])


def _mixes(step: Step) -> bool:
    """Each output channel is a weighted sum over all the channels of the input."""
    if traits_of(step).channels is not Channels.MIXED or not _has_fixed_weights(step):
        return False
    x, weights = step.operands[:2]
    return x.shape[-1:] == weights.shape[-1:]


def _keeps_channels(step: Step) -> bool:
    """Each output channel depends on the same channel of the one input, and on no other."""
    if not step.inputs or step.operands[0].shape[-1:] != step.outputs[0].shape[-1:]:
        return False
    if traits_of(step).channels is Channels.APART:
        return _has_fixed_weights(step)
    return len(step.inputs) == 1 and (step.is_elementwise or step.aliasing is Aliasing.VIEW)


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


def _with_inputs(layer: Step, kept: Array, ids: Iterator[int]) -> Step:
    x, weights = layer.operands[:2]
    inputs = x, _taken(weights, kept, weights.rank - 1, ids), layer.inputs[2]
    return replace(layer, inputs=inputs, macs=layer.macs * len(kept) // x.shape[-1])


def _with_outputs(step: Step, kept: Array, ids: Iterator[int]) -> Step:
    (y,), traits = step.outputs, traits_of(step)
    outputs = (replace(y, shape=(*y.shape[:-1], len(kept))),)
    step = replace(step, outputs=outputs, macs=step.macs * len(kept) // y.shape[-1])
    if traits.computes is not Computes.WEIGHTED_SUM:
        return step
    (x, weights, bias), params = step.inputs, step.params
    assert weights is not None and isinstance(params, ConvQuant | FloatConv2D | FullyConnectedParams)
    if bias:
        bias = _taken(invented(bias.dtype, (bias.size,), np.ravel(np.asarray(bias.data))), kept, 0, ids)
    per_channel = {name: each[kept] for name, each in vars(params).items() if getattr(each, "size", 0) > 1}
    inputs = x, _taken(weights, kept, traits.weights_axis, ids), bias
    return replace(step, params=replace(params, **per_channel), inputs=inputs)


def _taken(constant: Tensor, kept: Array, axis: int, ids: Iterator[int]) -> Tensor:
    whole, scales = constant.data, constant.quantization
    assert whole is not None
    data = derived(whole, ("channels", axis, kept.tobytes()), lambda: whole.take(kept, axis))
    data.flags.writeable = False
    if scales and scales.is_per_channel and scales.axis == axis:
        scales = replace(scales, scales=scales.scales[kept], zero_points=scales.zero_points[kept])
    return replace(constant, index=next(ids), shape=data.shape, data=data, quantization=scales)


def _reading(step: Step, narrowed: dict[int, Tensor]) -> Step:
    """A step keeps its own view of its input's scale, which a folded PAD may have changed."""
    x = step.operands[0]
    if x.index not in narrowed:
        return step
    return replace(step, inputs=(replace(x, shape=narrowed[x.index].shape), *step.inputs[1:]))
