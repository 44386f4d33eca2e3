"""Gives steps a choice of their channels, in any order. Dead channels and shuffles are removed with these."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.derived import derived
from onert_py.compiler.passes.rewriting import has_fixed_weights, is_plain
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Aliasing, Step
from onert_py.graph.traits import Channels, Computes, traits_of
from onert_py.kernel_data import ConvQuant, FloatConv2D, FullyConnectedParams


def sources(
    step: Step, steps: Sequence[Step], writers: Mapping[int, int], readers: Mapping[int, int]
) -> list[int]:
    """The places of the steps back to the layer that computes channels for this step alone, or none."""
    chain = []
    while (x := step.operands[0]).index in writers and readers[x.index] == 1 and is_plain(x):
        chain.append(writers[x.index])
        if mixes(step := steps[chain[-1]]):
            return chain
        if not keeps_channels(step):
            break
    return []


def mixes(step: Step) -> bool:
    """Each output channel is a weighted sum over all the channels of the input."""
    if traits_of(step).channels is not Channels.MIXED or not has_fixed_weights(step):
        return False
    x, weights = step.operands[:2]
    return x.shape[-1:] == weights.shape[-1:]


def keeps_channels(step: Step) -> bool:
    """Each output channel depends on the same channel of the one input, and on no other."""
    if not step.inputs or step.operands[0].shape[-1:] != step.outputs[0].shape[-1:]:
        return False
    if traits_of(step).channels is Channels.APART:
        return has_fixed_weights(step)
    return len(step.inputs) == 1 and (step.is_elementwise or step.aliasing is Aliasing.VIEW)


def with_inputs(layer: Step, kept: Array, ids: Iterator[int]) -> Step:
    """A layer that mixes, for an input that holds these of its channels in this order."""
    x, weights = layer.operands[:2]
    inputs = x, _taken(weights, kept, weights.rank - 1, ids), layer.inputs[2]
    return replace(layer, inputs=inputs, macs=layer.macs * len(kept) // x.shape[-1])


def with_outputs(step: Step, kept: Array, ids: Iterator[int]) -> Step:
    """A step that mixes or keeps channels, and now writes these of them in this order."""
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
