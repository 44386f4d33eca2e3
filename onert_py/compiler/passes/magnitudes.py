"""Bounds on float channels that hold for every input, so that leaving a channel out can be proved harmless.

An infinite bound means that the channel may be infinite, or NaN where the channels beside it are not.
Even a weight of zero passes that on.
"""

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, Array
from onert_py.graph.step import Aliasing, Step
from onert_py.graph.traits import (
    Computes,
    traits_of,
)

_LARGEST = float(np.finfo(FLOAT32).max)
# Room for the roundings of a float32 sum.
_MARGIN = 2.0
# Under half a unit in the last place of a float32.
_NEGLIGIBLE = 2.0**-25
_SMALLEST_NORMAL = float(np.finfo(FLOAT32).smallest_normal)


def clamp_magnitude(step: Step) -> float:
    """The largest that the step's activation lets through. As in TFLM, a fused one stops even an infinity."""
    clamp = traits_of(step).clamp
    return max(map(abs, clamp(step.params))) if clamp and step.outputs[0].dtype == FLOAT32 else np.inf


def channel_magnitudes(before: Array, step: Step) -> Array:
    """After a layer, or a step that keeps channels apart, given the bounds of its input's channels."""
    if step.aliasing is Aliasing.VIEW:
        return before
    if step.outputs[0].dtype != FLOAT32:
        return np.array(np.inf)
    computes = traits_of(step).computes
    if computes is Computes.WEIGHTED_SUM:
        reach = _reach_of_sums(before, step)
    elif computes is Computes.SUM:
        reach = np.where(before * step.operands[0].size > _LARGEST, np.maximum(before, _LARGEST), before)
    elif computes in (Computes.MAXIMUM, Computes.CLAMP):
        reach = before
    else:
        return np.array(np.inf)
    return np.where(np.isfinite(reach), np.minimum(reach, clamp_magnitude(step)), np.inf)


def negligible_channels(layer: Step, magnitudes: Array) -> Array:
    """The input channels that together add less to each sum than a rounding of its bias, or than 1e-38."""
    weights = _sizes(layer)
    weights = weights.reshape(len(weights), -1, weights.shape[-1]).sum(axis=1)
    allowed = np.maximum(_NEGLIGIBLE * _bias_sizes(layer), _SMALLEST_NORMAL) / weights.shape[1]
    with np.errstate(invalid="ignore"):
        return np.asarray((weights * magnitudes <= np.reshape(allowed, (-1, 1))).all(axis=0))


def _reach_of_sums(before: Array, layer: Step) -> Array:
    """A sum of finite products may overflow, but only infinite products can make NaN of it."""
    weights = _sizes(layer)
    with np.errstate(invalid="ignore"):
        products = weights * before
    products = np.moveaxis(products, traits_of(layer).weights_axis, 0)
    products = products.reshape(len(products), -1)
    sums = _MARGIN * (products.sum(axis=1) + _bias_sizes(layer))
    return np.where(products.max(axis=1) <= _LARGEST, sums, np.inf)


def _sizes(layer: Step) -> Array:
    return np.asarray(np.abs(np.asarray(layer.operands[1].data), dtype=FLOAT64))


def _bias_sizes(layer: Step) -> Array:
    bias = layer.inputs[2]
    return np.array(0.0) if bias is None else np.abs(np.ravel(np.asarray(bias.data)), dtype=FLOAT64)
