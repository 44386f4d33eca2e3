"""QUANTIZE and DEQUANTIZE with a scale for each channel."""

import math

from onert_py.base.arrays import INT8, INT16, UINT8
from onert_py.base.c_fields import I32, F32Array, I32Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.quantize import (
    ChannelQuantizeParams,
    Scaling,
    dequantize_channels,
    quantize_channels,
)


@record(eq=True, kw_only=True)
class ChannelScaleParams:
    count: I32
    channels: I32
    inner: I32
    """The elements in a row that share a channel."""
    scales: F32Array
    zero_points: I32Array
    quantized_min: I32
    quantized_max: I32


@lowers(quantize_channels, dequantize_channels)
def lower_channel_scales(step: Step[ChannelQuantizeParams | Scaling], target: Target) -> Lowered | None:
    (x, y), given = step.operands, step.params
    scaling, (low, high), quantized = (
        (given, (0, 0), x) if isinstance(given, Scaling) else (given.scaling, given.value_range, y)
    )
    if quantized.dtype not in (INT8, UINT8, INT16):
        return None
    params = ChannelScaleParams(
        count=x.size,
        channels=scaling.scales.size,
        inner=math.prod(x.shape[x.rank - scaling.scales.ndim + 1 :]),
        scales=scaling.scales.ravel(),
        zero_points=scaling.zero_points.ravel(),
        quantized_min=low,
        quantized_max=high,
    )
    return one_call(f"om_{step.kernel.__name__}_{SUFFIXES[quantized.dtype]}", params, x, y)
