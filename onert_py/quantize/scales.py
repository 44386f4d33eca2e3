"""From ranges to scales, and from real weights and biases to quantized ones. Training uses them too."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, INT16, INT64, UINT8, Array, DType
from onert_py.base.fixedpoint import round_half_away
from onert_py.formats.tensors import PACKED_BITS
from onert_py.graph import ABSENT, Node, Quantization, Tensor
from onert_py.graph.traits import FixedScale, Scale
from onert_py.ops.registry import operator_traits
from onert_py.ops.through_float import share_quantization

Ranges = Mapping[int, tuple[float, float]]
"""The least and the greatest real value of each tensor, by the file's index."""

# A tensor that the samples leave at zero says nothing of its range.
NARROWEST_RANGE = 1e-12
# A bias leaves as much of its accumulator again for the products.
_LARGEST_BIAS = {2: 2**15 - 1, 4: 2**30, 8: 2**46}


def recalibrated(tensors: Sequence[Tensor], nodes: Sequence[Node], ranges: Ranges) -> dict[int, Tensor]:
    """Quantized tensors with new scales. One that shares its scale with a tensor of no range keeps it."""
    groups = {index: {index} for index in ranges}
    pinned: set[int] = set()
    for node in nodes:
        traits = operator_traits(node.op)
        if isinstance(traits.scale, FixedScale) or (traits.converts and node.inputs[0] in pinned):
            pinned.update(node.outputs)
        elif traits.scale is not Scale.OWN and (y := tensors[node.outputs[0]]).quantization:
            operands = [tensors[index] for index in (*node.inputs, *node.outputs) if index != ABSENT]
            alike = {
                x.index
                for x in operands
                if x.quantization and x.dtype == y.dtype and share_quantization(x, y)
            }
            joined = alike.union(*(groups.get(index, ()) for index in alike))
            groups |= dict.fromkeys(joined, joined)
            if joined & pinned or not joined <= ranges.keys():
                pinned |= joined
    changed = {}
    for index in ranges.keys() - pinned:
        low = min(0, *(ranges[member][0] for member in groups[index]))
        high = max(0, *(ranges[member][1] for member in groups[index]))
        if high - low > NARROWEST_RANGE:
            changed[index] = replace(tensors[index], quantization=spanning(tensors[index].dtype, low, high))
    return changed


def spanning(dtype: DType, low: float, high: float) -> Quantization:
    """For a range that holds zero. With int16 it is symmetric, as the kernels demand."""
    quantized = np.iinfo(dtype)
    if dtype == INT16:
        scale, zero_point = max(-low, high) / quantized.max, 0
    else:
        scale = (high - low) / (quantized.max - quantized.min)
        zero_point = quantized.min + round(-low / scale)
    return Quantization(np.array([scale], FLOAT32), np.array([zero_point], INT64))


def encoded(like: Tensor, values: Array, least_scales: Array | float = 0.0) -> Tensor:
    """Weights in the type of `like`, with a scale for each channel if it has one, and symmetric if it is."""
    values, old = values.reshape(like.shape), like.quantization
    if old is None:
        return replace(like, data=values.astype(like.dtype))
    bits = PACKED_BITS.get(like.stored_type, 8 * like.dtype.itemsize)
    rows = np.moveaxis(values, old.axis, 0).reshape(old.scales.size, -1).astype(FLOAT64)
    low, high = rows.min(axis=1, initial=0), rows.max(axis=1, initial=0)
    is_symmetric = like.dtype.kind == "i"
    top = (1 << bits - is_symmetric) - 1
    scales = (np.maximum(-low, high) if is_symmetric else high - low) / top
    scales = np.maximum(scales, least_scales if old.is_per_channel else np.max(least_scales))
    scales = np.where(scales > np.finfo(FLOAT32).tiny, scales, 1).astype(FLOAT32)
    zero_points = (
        np.zeros(scales.size, INT64) if is_symmetric else round_half_away(-low / scales).astype(INT64)
    )
    quantization = Quantization(scales, zero_points, old.axis)
    steps, offsets = quantization.for_rank(like.rank)
    quantized = np.clip(round_half_away(values / steps) + offsets, -top * is_symmetric, top)
    return replace(like, data=quantized.astype(like.dtype), quantization=quantization)


def as_signed(weights: Tensor) -> Tensor:
    """The first converter labelled a hybrid layer's signed weights uint8."""
    return replace(weights, dtype=INT8, stored_type="INT8") if weights.dtype == UINT8 else weights


def scales_to_hold(dtype: DType, bias: Array, x: Tensor) -> Array:
    """The least scales of the weights at which the bias fits its type."""
    return np.asarray(np.abs(bias.ravel()) / (x.scale * _LARGEST_BIAS[dtype.itemsize]))


def encoded_bias(like: Tensor, bias: Array, x: Tensor, weights: Tensor) -> Tensor:
    assert weights.quantization is not None
    scales = x.scale * weights.quantization.scales.astype(FLOAT64)
    bound = np.iinfo(like.dtype).max if like.dtype.itemsize < 8 else _LARGEST_BIAS[8]
    quantized = np.clip(round_half_away(bias.ravel() / scales), -bound, bound).reshape(like.shape)
    quantization = Quantization(scales.astype(FLOAT32), np.zeros(scales.size, INT64))
    return replace(like, data=quantized.astype(like.dtype), quantization=quantization)
