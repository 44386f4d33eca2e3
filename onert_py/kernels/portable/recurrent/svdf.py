"""SVDF: a dense call gives the newest features, and a second call keeps and filters them."""

import numpy as np

from onert_py.base.arrays import INT32, INT64
from onert_py.base.c_fields import F32, I32, AnyArray
from onert_py.base.records import record
from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.kernel_data import FullyConnectedParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import in_sequence, lower, lowers, one_call
from onert_py.kernels.step_builder import dense_step, matrix_step
from onert_py.kernels.target import Target
from onert_py.ops.recurrent.svdf import FloatSvdf, QuantizedSvdf, svdf_float, svdf_quantized
from onert_py.ops.recurrent.weights_and_state import Clamp


@record(eq=True, kw_only=True)
class SvdfFilterParams:
    batch: I32
    units: I32
    rank: I32
    memory: I32
    time_weights: AnyArray
    bias: AnyArray
    """An integer one holds the state's zero point."""
    activation_min: F32 = 0.0
    activation_max: F32 = 0.0
    state_zero_point: I32 = 0
    multiplier: I32 = 0
    shift: I32 = 0
    output_zero_point: I32 = 0
    quantized_min: I32 = 0
    quantized_max: I32 = 0


@lowers(svdf_float)
def lower_float_svdf(step: Step[FloatSvdf], target: Target) -> Lowered | None:
    params = step.params
    (x, state, y), (filters, memory) = step.operands, params.time_weights.shape
    if not isinstance(params.activation, Clamp):
        return None
    newest = invented(state.dtype, (x.shape[0], filters))
    filtering = SvdfFilterParams(
        batch=x.shape[0],
        units=y.shape[1],
        rank=filters // y.shape[1],
        memory=memory,
        time_weights=params.time_weights,
        bias=params.bias,
        activation_min=params.activation.low,
        activation_max=params.activation.high,
    )
    features = lower(matrix_step(x, params.features, newest), target)
    return in_sequence([features, one_call("om_svdf_f32", filtering, newest, state, y)], [newest], target)


@lowers(svdf_quantized)
def lower_quantized_svdf(step: Step[QuantizedSvdf], target: Target) -> Lowered | None:
    params = step.params
    (x, state, y), (filters, memory), quant = step.operands, params.time_weights.shape, params.quant
    newest = invented(state.dtype, (x.shape[0], filters))
    dense = FullyConnectedParams(
        input_offset=-quant.input_zero_point,
        quantized_activation_min=int(np.iinfo(state.dtype).min),
        quantized_activation_max=int(np.iinfo(state.dtype).max),
        per_channel_output_multiplier=np.full(filters, quant.effective_scale_1_a, INT32),
        per_channel_output_shift=np.full(filters, quant.effective_scale_1_b, INT32),
        per_channel_weights_offset=np.zeros(filters, INT32),
        saturates=params.features_saturate,
    )
    weight_sums = params.time_weights.reshape(y.shape[1], -1).sum(axis=1, dtype=INT64)
    bias = params.bias - quant.activation_state_zero_point * weight_sums
    filtering = SvdfFilterParams(
        batch=x.shape[0],
        units=y.shape[1],
        rank=quant.rank,
        memory=memory,
        time_weights=params.time_weights,
        bias=bias.astype(INT64 if params.filter_saturates else INT32),
        state_zero_point=quant.activation_state_zero_point,
        multiplier=quant.effective_scale_2_a,
        shift=quant.effective_scale_2_b,
        output_zero_point=quant.output_zero_point,
        quantized_min=params.activation_range[0],
        quantized_max=params.activation_range[1],
    )
    features = lower(dense_step(dense, x, params.feature_weights, None, newest), target)
    kernel = f"om_svdf_{'saturating_' * params.filter_saturates}s{8 * state.dtype.itemsize}"
    filtered = one_call(kernel, filtering, newest, state, y)
    return in_sequence([features, filtered], [newest], target)
