"""Weights and biases in the forms that kernels read."""

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, Array
from onert_py.base.fixedpoint import round_half_away
from onert_py.graph import Quantization, Tensor
from onert_py.ops.number_formats import quantized
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import is_per_channel

LAYERS = "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV"
_HYBRID = f"""{LAYERS} BATCH_MATMUL BIDIRECTIONAL_SEQUENCE_LSTM GRU LSTM RNN SVDF UNIDIRECTIONAL_SEQUENCE_LSTM
    UNIDIRECTIONAL_SEQUENCE_RNN"""
_STRETCHES = 32


def bias_position(r: Replacement) -> int:
    return 3 if r.op in ("SVDF", "TRANSPOSE_CONV") else 2


def _channel_axis(r: Replacement) -> int:
    return 3 if r.op == "DEPTHWISE_CONV_2D" else 0


def _quantization(r: Replacement) -> Quantization:
    """That of the weights of a quantized layer."""
    quantization = r[1].quantization
    if not r.takes("INT8", "INT16") or quantization is None:
        raise Declined
    need(not quantization.is_per_channel or quantization.axis == _channel_axis(r))
    return quantization


def _centred(r: Replacement) -> Array:
    return np.asarray(r.data(1).astype(INT32) - _quantization(r).for_rank(r[1].rank)[1])


def real_bias(r: Replacement, factors: tuple[Tensor, Tensor]) -> Array:
    """In double. One with no scale of its own has the product of the `factors`' scales."""
    bias, (x, weights) = r[bias_position(r)], factors
    values = r.data(bias_position(r)).ravel().astype(FLOAT64)
    need(weights.quantization)
    products = x.scale * weights.quantization.scales.astype(FLOAT64) if weights.quantization else 1
    own = bias.quantization
    need(all(x.quantization.scales.size in (1, values.size) for x in (bias, weights) if x.quantization))
    if own is None or (np.allclose(own.scales, products, rtol=1e-5, atol=0) and not own.zero_points.any()):
        return np.asarray(values * products)
    return np.asarray((values - own.zero_points) * np.where(own.scales, own.scales, products))


def _bias_for(r: Replacement, scales: Array) -> Tensor:
    """The layer's bias, or zeros, for weights with these scales."""
    products, dtype = r.x.scale * scales.astype(FLOAT64), INT64 if r.x.dtype == INT16 else INT32
    real = real_bias(r, (r.x, r[1])) if r.has(bias_position(r)) else np.zeros(r[1].shape[_channel_axis(r)])
    values = round_half_away(np.divide(real, products, out=np.zeros_like(real), where=products > 0))
    need(np.abs(values).max() < np.iinfo(dtype).max)
    return r.constant(values, quantized(dtype, products))


@rewrites(LAYERS, "Stored its weights as int8 with no zero point. Their values are the same.")
def _widen_and_centre(r: Replacement) -> list[Tensor]:
    centred, quantization = _centred(r), _quantization(r)
    need(r[1].dtype.itemsize == 1 and centred.min() >= -128 and centred.max() <= 127)
    need(r[1].stored_type != "INT8" or quantization.zero_points.any())
    return r.again({1: r.constant(centred, quantized(INT8, quantization.scales, 0, _channel_axis(r)))})


@rewrites("CONV_2D DEPTHWISE_CONV_2D", "Repeated the weights' one scale for each channel.", Cost.FREE)
def _repeat_the_scale(r: Replacement) -> list[Tensor]:
    scales = np.repeat(_quantization(r).scales, r.y.shape[3])
    need(not is_per_channel(r[1]) and scales.size > 1 and r[1].stored_type == "INT8")
    return r.again({1: r.constant(r.data(1), quantized(INT8, scales, r[1].zero_point, _channel_axis(r)))})


@rewrites(LAYERS, "Gave it a bias of the type and scale that the kernel takes for granted.")
def _plain_bias(r: Replacement) -> list[Tensor]:
    position = bias_position(r)
    if r.takes("FLOAT32"):
        need(not r.has(position) or r[position].rank != 1)
        bias = r.reshape(r[position], (-1,)) if r.has(position) else np.zeros(r.y.shape[-1], FLOAT32)
        return r.again({position: bias})
    bias = _bias_for(r, _quantization(r).scales)
    r.is_exact = not r.has(position) or _means_the_same(r[position], bias, r.y)
    return r.again({position: bias}, quantized_bias_type=0)


def _means_the_same(old: Tensor, new: Tensor, y: Tensor) -> bool:
    """Whether a layer gives the same integers with either bias.

    With int8 activations, a bias of another type puts the whole layer in float. An int32 one with int16
    makes the sum meet a longer multiplier. One whose own scale costs under half a step is added as it is.
    """
    assert old.data is not None and new.data is not None and new.quantization is not None
    if old.dtype != new.dtype and (old.dtype, new.dtype) != (INT16, INT64):
        return False
    gap = np.abs((new.data.ravel().astype(FLOAT64) - old.data.ravel()) * new.quantization.scales).max()
    return not 0 < gap < y.scale / 2


@rewrites("SVDF", "Gave it a bias of the type and scale that the kernel takes for granted.")
def _plain_svdf_bias(r: Replacement) -> list[Tensor]:
    """The bias is added as it is, so only its label changes."""
    values = r.data(3) if r.has(3) else np.zeros(r.y.shape[-1])
    return r.again(
        {3: r.constant(values, quantized(INT32, r[4].scale * r[2].scale) if r.takes("INT8") else r.y)}
    )


@rewrites(
    LAYERS, "Quantized its weights anew, as int8 with no zero point and a scale per channel.", Cost.NEAR
)
def _quantize_symmetrically(r: Replacement) -> list[Tensor]:
    """A channel that fits in int8 once it is centred keeps its values."""
    centred, axis = _centred(r), _channel_axis(r)
    need(r.takes("INT8") and np.abs(centred).max() > 127)
    others = tuple(each for each in range(centred.ndim) if each != axis)
    widest = np.maximum(np.abs(centred).max(others, keepdims=True) / 127, 1)

    def fitted(stretch: Array) -> Array:
        return np.asarray(np.clip(round_half_away(centred / stretch), -128, 127))

    # Clipping a few outliers can cost less than rounding every weight.
    choices = np.linspace(np.ones_like(widest), widest, _STRETCHES)
    errors = [np.square(fitted(each) * each - centred).sum(others, keepdims=True) for each in choices]
    stretch = np.take_along_axis(choices, np.argmin(errors, axis=0)[None], 0)[0]
    scales = (_quantization(r).scales * stretch.ravel()).astype(FLOAT32)
    weights = r.constant(fitted(stretch), quantized(INT8, scales, 0, axis))
    return r.again({1: weights, bias_position(r): _bias_for(r, scales)})


@rewrites(_HYBRID, "Stored its weights in float32. Its input is no longer rounded to 8 bits.", Cost.NEAR)
def _float_weights(r: Replacement) -> list[Tensor]:
    weights = {}
    for position in range(len(r.node.inputs)):
        if (x := r[position]).quantization and x.dtype.kind in "iu":
            if r.options.quantizes_hybrid_input and x.dtype.itemsize == 1:
                # LiteRT reads them as signed, and ignores their zero points.
                x = r.constant(
                    r.data(position).view(INT8),
                    quantized(INT8, x.quantization.scales, 0, x.quantization.axis),
                )
            weights[position] = r.real(x)
    need(r.takes("FLOAT32") and weights)
    return r.again(weights, quantizes_hybrid_input=False, asymmetric_quantize_inputs=False)
