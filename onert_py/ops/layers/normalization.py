"""L2_NORMALIZATION, LOCAL_RESPONSE_NORMALIZATION, and Circle's INSTANCE_NORM and RMS_NORM."""

import math

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, INT16, INT64, UINT8, Array
from onert_py.base.c_fields import F32, I32
from onert_py.base.records import record
from onert_py.graph import Activation, Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import FixedScale
from onert_py.kernel_data import L2NormalizationParams
from onert_py.limits import WORK_PER_TAP
from onert_py.ops.elementwise.real_functions import input_and_output
from onert_py.ops.fused_activation import CannotFuse, float_range
from onert_py.ops.layers.last_axis import row_step, rows_of
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import float_or_through_float

_TYPES = (FLOAT32, INT8, UINT8, INT16)
_L2_FRACTION_BITS = 7


@record(eq=True, kw_only=True)
class LocalResponseNormalizationParams:
    num_rows: I32
    row_size: I32
    radius: I32
    bias: F32
    alpha: F32
    beta: F32


@record(eq=True, kw_only=True)
class InstanceNormParams:
    batches: I32
    channels: I32
    positions: I32
    channels_first: I32
    epsilon: F32
    activation_min: F32
    activation_max: F32


@record(eq=True, kw_only=True)
class RmsNormParams:
    num_rows: I32
    row_size: I32
    epsilon: F32


@operator("L2_NORMALIZATION", _TYPES, scale=FixedScale(2**-_L2_FRACTION_BITS, 0))
def configure_l2_normalization(node: NodeView) -> Step:
    x, y = input_and_output(node)
    if node.options.fused_activation_function != Activation.NONE:
        raise CannotFuse("it cannot have a fused activation")
    num_rows, row_size = rows_of(x)
    if not l2_suits_fixed_point(y):
        params = L2NormalizationParams(num_rows=num_rows, row_size=row_size)
        return float_or_through_float(row_step(l2_normalization_float, params, x, y))
    params = L2NormalizationParams(
        num_rows=num_rows, row_size=row_size, input_offset=-x.zero_point, output_offset=y.zero_point
    )
    return row_step(l2_normalization_8bit, params, x, y)


def l2_suits_fixed_point(y: Tensor) -> bool:
    """Whether the output has 8 bits that span -1 to 1, to within a step."""
    return (
        y.dtype.itemsize == 1
        and y.zero_point == np.iinfo(y.dtype).min + 128
        and math.isclose(y.scale, 2**-_L2_FRACTION_BITS, rel_tol=2**-_L2_FRACTION_BITS)
    )


def l2_normalization_float(params: L2NormalizationParams, x: Array, out: Array) -> None:
    norm = np.sqrt(np.square(x).sum(axis=-1, keepdims=True))
    np.divide(x, np.maximum(norm, params.epsilon), out=out)


def l2_normalization_8bit(params: L2NormalizationParams, x: Array, out: Array) -> None:
    centred = x.astype(INT64) + params.input_offset
    multiplier, shift = fixedpoint.inverse_sqrt(np.square(centred).sum(axis=-1, keepdims=True))
    # The two types' kernels scale up at different points, and so round differently.
    if x.dtype == INT8:
        steps = fixedpoint.requantize(centred, multiplier, shift + _L2_FRACTION_BITS)
    else:
        steps = fixedpoint.requantize(centred << _L2_FRACTION_BITS, multiplier, shift)
    out[...] = fixedpoint.saturate(steps + params.output_offset, out.dtype)


@operator("LOCAL_RESPONSE_NORMALIZATION", _TYPES)
def configure_local_response_normalization(node: NodeView) -> Step:
    x, y = input_and_output(node)
    num_rows, row_size = rows_of(x)
    options = node.options
    require(options.radius >= 0, f"its radius must not be negative, but is {options.radius}")
    params = LocalResponseNormalizationParams(
        num_rows=num_rows,
        row_size=row_size,
        radius=min(options.radius, row_size),
        bias=options.bias,
        alpha=options.alpha,
        beta=options.beta,
    )
    # C sums each window anew.
    work = WORK_PER_TAP * x.size * min(2 * params.radius + 1, row_size)
    return float_or_through_float(Step(local_response_normalization, params, (x,), (y,), other_work=work))


def local_response_normalization(params: LocalResponseNormalizationParams, x: Array, out: Array) -> None:
    """Each value is scaled by the energy of the channels within `radius` of it, on both sides."""
    energy_before = np.insert(np.cumsum(np.square(x, dtype=FLOAT64), axis=-1), 0, 0, axis=-1)
    channels = np.arange(params.row_size)
    starts, stops = np.maximum(channels - params.radius, 0), channels + params.radius + 1
    energy = energy_before.take(stops, axis=-1, mode="clip") - energy_before[..., starts]
    out[...] = x * (params.bias + params.alpha * energy) ** -params.beta


def _per_channel_input(node: NodeView, position: int, channels: int) -> Tensor:
    """A factor or an offset: one value for each channel, or one for all."""
    tensor = node.input(position, *_TYPES)
    require(
        tensor.size in (1, channels), f"input {position} must hold 1 or {channels} values, but is {tensor}"
    )
    return tensor


@operator("INSTANCE_NORM", _TYPES, inputs=3)
def configure_instance_norm(node: NodeView) -> Step:
    x, y = input_and_output(node)
    require(x.rank in (3, 4), f"its input must be [N, H, W, C] or [N, C, L], but is {x}")
    channels, positions = (x.shape[1], x.shape[2]) if x.rank == 3 else (x.shape[3], x.shape[1] * x.shape[2])
    gamma, beta = _per_channel_input(node, 1, channels), _per_channel_input(node, 2, channels)
    low, high = float_range(node.options.fused_activation_function)
    params = InstanceNormParams(
        batches=x.shape[0],
        channels=channels,
        positions=positions,
        channels_first=x.rank == 3,
        epsilon=node.options.epsilon,
        activation_min=low,
        activation_max=high,
    )
    return float_or_through_float(Step(instance_norm, params, (x, gamma, beta), (y,)))


def instance_norm(params: InstanceNormParams, x: Array, gamma: Array, beta: Array, out: Array) -> None:
    axes, per_channel = ((2,), (-1, 1)) if params.channels_first else ((1, 2), (-1,))
    centred = x - x.sum(axis=axes, keepdims=True, dtype=FLOAT64) / params.positions
    variance = np.square(centred).sum(axis=axes, keepdims=True) / params.positions
    result = centred * gamma.reshape(per_channel) / np.sqrt(variance + params.epsilon)
    out[...] = np.clip(result + beta.reshape(per_channel), params.activation_min, params.activation_max)


@operator("RMS_NORM", _TYPES, inputs=(2, 3))
def configure_rms_norm(node: NodeView) -> Step:
    x, y = input_and_output(node)
    num_rows, row_size = rows_of(x)
    gamma = _per_channel_input(node, 1, row_size)
    # Only the operator's first version has an offset.
    beta = _per_channel_input(node, 2, row_size) if node.optional_input(2) else None
    params = RmsNormParams(num_rows=num_rows, row_size=row_size, epsilon=node.options.epsilon)
    return float_or_through_float(Step(rms_norm, params, (x, gamma, beta), (y,)))


def rms_norm(params: RmsNormParams, x: Array, gamma: Array, beta: Array | None, out: Array) -> None:
    mean_square = np.square(x, dtype=FLOAT64).sum(axis=-1, keepdims=True) / params.row_size
    out[...] = x / np.sqrt(mean_square + params.epsilon) * gamma.ravel() + (
        0 if beta is None else beta.ravel()
    )
