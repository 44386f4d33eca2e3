"""8-bit layers in which some channels' sums are multiplied by 1 or more: large_factors.c.

A batch norm over a nearly dead channel leaves such a factor, and folded constants cannot hold it. But no more
sums matter then than the output has values. So the core's ordinary kernel stores the sum itself, counted from
the last one that gives the least output, and a second call requantizes just those channels in place.
"""

from dataclasses import dataclass, replace
from functools import wraps

import numpy as np

from onert_py.base.arrays import INT32, INT64
from onert_py.base.c_fields import I32, I32Array
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.staging import LayerLowering
from onert_py.kernels.target import Target
from onert_py.ops.fused_activation import Clamp

_KERNEL = "om_apply_large_factors"


@dataclass(frozen=True, kw_only=True)
class LargeFactors:
    channels: I32Array
    """[channel, (its index, the sum that the least output stands for, multiplier, shift to the left)]."""
    count: I32
    pixel_bytes: I32
    output_bytes: I32
    output_offset: I32
    centred_clamp: Clamp


def defers_large_factors(lowering: LayerLowering) -> LayerLowering:
    """Gives the lowering factors below 1, where that pays and the target has the second call."""

    @wraps(lowering)
    def in_two_calls(layer: Layer, target: Target) -> Lowered | None:
        requantization = layer.requantization
        is_large = (requantization.shifts > 0) & (requantization.multipliers > 0)
        has_bytes = layer.x.dtype.itemsize == layer.y.dtype.itemsize == 1
        # A single row has few outputs, so TFLM's own steps cost less than a long table would.
        pays = is_large.any() and (layer.pixels > 1 or layer.groups > 1 or is_large.mean() <= 0.25)
        if not (has_bytes and pays and target.has(_KERNEL)):
            return lowering(layer, target)
        multipliers, shifts = requantization.multipliers[is_large], requantization.shifts[is_large]
        lowest = requantization.centred_clamp.min
        # Such a factor is rounded once, with halves going up.
        first_sums = (((2 * lowest + 1) << 30) - 1) // (multipliers.astype(INT64) << shifts)
        bias = layer.bias.copy()
        bias[is_large] += lowest - first_sums
        factors_of_one = replace(
            requantization,
            multipliers=np.where(is_large, INT32_MAX, requantization.multipliers),
            shifts=np.where(is_large, 0, requantization.shifts),
        )
        if (lowered := lowering(replace(layer, bias=bias, requantization=factors_of_one), target)) is None:
            return None
        params = LargeFactors(
            channels=np.stack([np.flatnonzero(is_large), first_sums, multipliers, shifts], 1).astype(INT32),
            count=len(shifts),
            pixel_bytes=layer.channels,
            output_bytes=layer.y.nbytes,
            output_offset=requantization.output_offset,
            centred_clamp=requantization.centred_clamp,
        )
        return replace(lowered, calls=(*lowered.calls, Call(_KERNEL, params, (layer.y,))))

    return in_two_calls
