"""SVDF: a dense layer whose recent outputs are kept, and filtered over time."""

from collections.abc import Callable

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, Array
from onert_py.base.fixedpoint import Multiplier, requantize, requantize_unbounded, saturate
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import Weights
from onert_py.kernel_data import SVDFQuantParams
from onert_py.ops.fused_activation import quantized_range
from onert_py.ops.layers.hybrid import ScaledMatrix
from onert_py.ops.layers.weighted_sums import on_product_scale
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.overflow import product_bounds, wraps
from onert_py.ops.recurrent import weights_and_state as recurrent
from onert_py.ops.recurrent.weights_and_state import FLOAT_OR_HYBRID, value_of, weights_at
from onert_py.ops.registry import operator


@record(eq=True)
class FloatSvdf:
    features: ScaledMatrix
    time_weights: Array
    """[filters, memory]. Each unit sums `rank` neighbouring filters."""
    bias: Array
    activation: Callable[[Array], Array]


@record(eq=True)
class QuantizedSvdf:
    quant: SVDFQuantParams
    feature_weights: Array
    time_weights: Array
    bias: Array
    activation_range: tuple[int, int]
    features_saturate: bool
    filter_saturates: bool
    """Whether some input would wrap TFLM's arithmetic round, in each stage."""


@operator("SVDF", (FLOAT32, INT8), inputs=5, weights=[Weights(1), Weights(2, bias=3, input=4)])
def configure_svdf(node: NodeView) -> Step:
    options, x = node.options, node.input(0, rank=2)
    (batch, depth), (filters, memory) = x.shape, node.input(2, rank=2).shape
    rank, is_float = options.rank, x.dtype == FLOAT32
    require(rank > 0 and filters % rank == 0, f"its rank, {rank}, does not divide its {filters} filters")
    features = weights_at(node, 1, (filters, depth), *(FLOAT_OR_HYBRID if is_float else (INT8,)))
    time = weights_at(node, 2, (filters, memory), *(FLOAT_OR_HYBRID if is_float else (INT8, INT16)))
    units, bias_type = filters // rank, FLOAT32 if is_float else INT32
    bias = recurrent.optional_weights_at(node, 3, (units,), bias_type)
    biases = np.zeros(units, bias_type) if bias is None else value_of(bias)
    state = recurrent.state_at(node, 4, batch * filters * memory, FLOAT32 if is_float else time.dtype)
    y = node.output(0, (batch, units), x.dtype)
    macs = batch * filters * (depth + memory)
    if is_float:
        activation = recurrent.activation_function(options.fused_activation_function)
        time_weights = recurrent.float_weights(options, time)
        params = FloatSvdf(recurrent.matrix_of(options, features), time_weights, biases, activation)
        return Step(svdf_float, params, (x, state), (y,), macs)
    quant, clamp = (
        _quant(node, x, features, time, state, y),
        quantized_range(options.fused_activation_function, y),
    )
    if bias := on_product_scale(node, bias, np.array([state.scale * time.scale])):
        biases = value_of(bias)
    feature_sums = product_bounds(x, value_of(features))
    filter_sums = product_bounds(state, value_of(time).reshape(units, -1)) + biases
    keeps_wrapping = filter_wraps_as_in_tflm(state, quant.effective_scale_2_b)
    quantized = QuantizedSvdf(
        quant,
        value_of(features),
        value_of(time),
        biases,
        clamp,
        features_saturate=wraps(np.abs(feature_sums), quant.effective_scale_1_b),
        filter_saturates=not keeps_wrapping and wraps(np.abs(filter_sums), quant.effective_scale_2_b),
    )
    return Step(svdf_quantized, quantized, (x, state), (y,), macs)


def filter_wraps_as_in_tflm(state: Tensor, shift: int) -> bool:
    """TFLM's keyword benchmark has scrambled weights, and its outputs rest on a sum of int16 that wraps."""
    return state.dtype == INT16 and shift <= 0


def _quant(
    node: NodeView, x: Tensor, features: Tensor, time: Tensor, state: Tensor, y: Tensor
) -> SVDFQuantParams:
    to_state = Multiplier.from_real(node.scale(x) * node.scale(features) / node.scale(state))
    to_output = Multiplier.from_real(node.scale(state) * node.scale(time) / node.scale(y))
    return SVDFQuantParams(
        input_zero_point=x.zero_point,
        output_zero_point=y.zero_point,
        activation_state_zero_point=state.zero_point,
        effective_scale_1_a=to_state.multiplier,
        effective_scale_1_b=to_state.shift,
        effective_scale_2_a=to_output.multiplier,
        effective_scale_2_b=to_output.shift,
        rank=node.options.rank,
    )


def svdf_float(params: FloatSvdf, x: Array, state: Array, out: Array) -> None:
    history = _remember(state, params.features.apply(x), params.time_weights)
    out[...] = params.activation(_filter(history, params.time_weights, params.bias))


def svdf_quantized(params: QuantizedSvdf, x: Array, state: Array, out: Array) -> None:
    quant = params.quant
    sums = (x.astype(INT64) - quant.input_zero_point) @ params.feature_weights.T
    features = saturate(
        requantize_unbounded(sums, quant.effective_scale_1_a, quant.effective_scale_1_b), state.dtype
    )
    # TFLM adds the zero point after it saturates, so the sum may wrap.
    newest = (features.astype(INT32) + quant.activation_state_zero_point).astype(state.dtype)
    history = _remember(state, newest, params.time_weights).astype(INT64) - quant.activation_state_zero_point
    total = _filter(history, params.time_weights, params.bias)
    scale = requantize_unbounded if params.filter_saturates else requantize
    scaled = scale(total, quant.effective_scale_2_a, quant.effective_scale_2_b)
    out[...] = np.clip(scaled + quant.output_zero_point, *params.activation_range)


def _remember(state: Array, newest: Array, time_weights: Array) -> Array:
    """Drop each filter's oldest feature and append the newest. Gives [batch, filters, memory]."""
    history = state.reshape(-1, *time_weights.shape)
    history[..., :-1] = history[..., 1:]
    history[..., -1] = newest
    return history


def _filter(history: Array, time_weights: Array, bias: Array) -> Array:
    by_unit = (history * time_weights).reshape(len(history), len(bias), time_weights.size // len(bias))
    return np.asarray(by_unit.sum(axis=2) + bias)
