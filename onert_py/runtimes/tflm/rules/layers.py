"""Convolutions, dense layers and products of matrices."""

from collections.abc import Iterator

import numpy as np

from onert_py.graph import ABSENT, Tensor
from onert_py.runtimes.accumulators import AVOID_WRAPPING, MAY_WRAP, WRAPS, rarely_wraps, usually_wraps
from onert_py.runtimes.findings import REQUANTIZE, Issue
from onert_py.runtimes.node_view import Site, has_zero_point, is_per_channel
from onert_py.runtimes.tflm.rules import (
    CMSIS_NN,
    LAYERS,
    LSTM,
    REFERENCE,
    SYMMETRIC,
    TFLM,
)
from onert_py.runtimes.tflm.rules.elementwise import has_int16_zero_points

ZERO_BIAS = "Give it a bias of zeros."
_ASSERTS_A_BIAS = "TFLM's kernel asserts that it has a bias."
_INT64_BIAS = "Convert the model with int64 biases."
INT8_WEIGHTS = "Quantize this layer's weights to int8."
_ONE_DENSE_SCALE = "Convert with _experimental_disable_per_channel_quantization_for_dense_layers = True."
_BIAS_SCALE = "Give the bias the scale of the products that it is added to."


def _bias(site: Site) -> Tensor:
    return site[3 if site.op == "TRANSPOSE_CONV" else 2]


def _is_quantized(site: Site) -> bool:
    return site.takes("INT8", "INT16") and site[1].stored_type in ("INT4", "INT8")


@TFLM.checks(f"{LAYERS} SVDF {LSTM}")
def _weight_types(site: Site) -> Iterator[Issue]:
    weights = site[2 if site.op == LSTM else 1]
    types = (site.x.stored_type, weights.stored_type)
    takes_int4 = types == ("INT8", "INT4") and site.op in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    if takes_int4 or types in (("FLOAT32", "FLOAT32"), ("INT8", "INT8"), ("INT16", "INT8")):
        return
    summary = f"TFLM has no kernel for {weights.stored_type.lower()} weights with these activations"
    if site.takes("FLOAT32"):
        yield Issue("hybrid", f"{summary} (a hybrid operator).", REQUANTIZE)
    elif site.takes("INT8", "INT16"):
        yield Issue("type", f"{summary}.", INT8_WEIGHTS)


@TFLM.refuses(
    "FULLY_CONNECTED",
    "TFLM's kernel takes int4 weights only with one scale for them all.",
    "Quantize this layer's weights per tensor, or to int8.",
    "type",
)
def _is_int4_per_channel(site: Site) -> bool:
    return site[1].stored_type == "INT4" and is_per_channel(site[1])


@CMSIS_NN.refuses(
    "FULLY_CONNECTED", "With int16, CMSIS-NN takes one scale for all weights.", _ONE_DENSE_SCALE
)
def _is_16x8_per_channel(site: Site) -> bool:
    return site.takes("INT16") and is_per_channel(site[1])


@TFLM.is_wrong(
    LAYERS,
    "It takes the weights' scales for those of the output channels, and any other operand's first for all.",
    "Quantize the weights per output channel, and the activations per tensor.",
)
def _has_scales_along_another_axis(site: Site) -> bool:
    axis = site[1].quantization.axis if site[1].quantization and is_per_channel(site[1]) else None
    is_astray = axis not in (None, 3 if site.op == "DEPTHWISE_CONV_2D" else 0)
    return _is_quantized(site) and (is_astray or is_per_channel(site.x) or is_per_channel(site.y))


@TFLM.is_wrong(
    f"{LAYERS} SVDF {LSTM}",
    "It ignores the zero points of the weights, or aborts on them.",
    "Quantize the weights symmetrically.",
)
def _has_weight_zero_points(site: Site) -> bool:
    positions = {LSTM: range(1, 9), "SVDF": (1, 2)}.get(site.op, (1,))
    return site.takes("INT8", "INT16") and any(has_zero_point(site[position]) for position in positions)


@TFLM.is_wrong("TRANSPOSE_CONV", "It ignores the zero points of int16 activations.", SYMMETRIC)
@REFERENCE.is_wrong(
    "CONV_2D DEPTHWISE_CONV_2D", "It ignores the zero points of int16 activations.", SYMMETRIC
)
def _has_activation_zero_points(site: Site) -> bool:
    return has_int16_zero_points(site)


@TFLM.is_wrong(
    "DEPTHWISE_CONV_2D TRANSPOSE_CONV", "With int16 activations it reads an int32 bias as int64.", _INT64_BIAS
)
@CMSIS_NN.is_wrong("FULLY_CONNECTED", "With int16 activations it reads an int32 bias as int64.", _INT64_BIAS)
def _is_16x8_with_int32_bias(site: Site) -> bool:
    return site.takes("INT16") and _bias(site).stored_type == "INT32"


@TFLM.is_wrong(
    LAYERS,
    "It reads any bias as float32 with float32 activations, as int32 with int8, and as int64 with int16.",
    "Give the bias that type.",
)
def _has_another_bias_type(site: Site) -> bool:
    wide = ("INT32", "INT64", *(["INT16"] if site.op == "TRANSPOSE_CONV" else []))
    taken = {"FLOAT32": ("FLOAT32",), "INT8": ("INT32",), "INT16": wide}.get(site.x.stored_type)
    return taken is not None and _bias(site).stored_type not in ("", *taken)


@TFLM.refuses("FULLY_CONNECTED", "TFLM needs the bias's scale to be the product of the others.", _BIAS_SCALE)
def _fails_the_bias_test(site: Site) -> bool:
    if not _is_quantized(site) or not site.has(2) or is_per_channel(site[1]):
        return False
    scale = site[2].quantization.scales[0] if site[2].quantization else 0
    return bool(abs(site.x.scale * site[1].scale - scale) > 0.02 * site.y.scale)


@TFLM.is_wrong(
    f"{LAYERS} SVDF", "It adds the bias as if its scale were the product of the others.", _BIAS_SCALE
)
def _has_a_bias_with_its_own_scale(site: Site) -> bool:
    x, weights, bias = (site[4], site[2], site[3]) if site.op == "SVDF" else (site.x, site[1], _bias(site))
    if not (_is_quantized(site) and bias.quantization and weights.quantization):
        return False
    products = x.scale * weights.quantization.scales.astype(float)
    if products.size not in (1, bias.size) or not bias.quantization.scales.all():
        return False
    is_shared = sum(bias.index in other.inputs for other in site.subgraph.nodes) > 1
    gaps = np.abs(bias.quantization.scales - products)
    # The converter shares one bias among the steps of an unrolled layer, and means it to be added as it is.
    is_near = gaps.max() <= 0.02 * site.y.scale and (is_shared or (gaps <= 0.02 * products).all())
    if not has_zero_point(bias) and (is_near or (gaps <= 1e-5 * products).all()):
        return False
    if bias.data is None:
        return True
    codes = bias.data.ravel().astype(float)
    meant = (codes - bias.quantization.zero_points) * bias.quantization.scales
    return bool(np.abs(meant - codes * products).max() >= site.y.scale)


@TFLM.refuses("DEPTHWISE_CONV_2D", "TFLM's kernel crashes when its bias has the index -1.", ZERO_BIAS)
def _names_an_absent_bias(site: Site) -> bool:
    return site.node.inputs[2:3] == (ABSENT,)


@TFLM.refuses("DEPTHWISE_CONV_2D", _ASSERTS_A_BIAS, ZERO_BIAS)
def _is_float_without_bias(site: Site) -> bool:
    return site.takes("FLOAT32") and _lacks_biases(site)


@REFERENCE.refuses("DEPTHWISE_CONV_2D", _ASSERTS_A_BIAS, ZERO_BIAS)
def _is_quantized_without_bias(site: Site) -> bool:
    return _is_quantized(site) and _lacks_biases(site)


def _lacks_biases(site: Site) -> bool:
    # The shape of no tensor counts as one value.
    return len(site.node.inputs) == 2 and site[1].shape[3] > 1


@TFLM.refuses(
    "DEPTHWISE_CONV_2D",
    "TFLM trusts depth_multiplier, which is not the ratio of the channels here.",
    "Set depth_multiplier to the output's channels over the input's.",
)
def _has_a_stale_multiplier(site: Site) -> bool:
    return bool(site.options.depth_multiplier * site.x.shape[-1] != site[1].shape[-1])


@TFLM.refuses(
    f"BATCH_MATMUL {LAYERS}",
    "With int16, TFLM aborts where a step of the sum is 128 output steps or more.",
    "Give its output a coarser scale.",
)
def _has_too_large_a_multiplier(site: Site) -> bool:
    sums_in_int32 = site.op in ("CONV_2D", "FULLY_CONNECTED") and site[2].stored_type == "INT32"
    if not (site.takes("INT16") and site[1].quantization) or sums_in_int32:
        return False
    return bool(site.x.scale * site[1].quantization.scales.max() / site.y.scale >= 128)


TFLM.is_wrong(f"BATCH_MATMUL {LAYERS} SVDF {LSTM}", WRAPS, AVOID_WRAPPING)(usually_wraps)
TFLM.is_wrong(f"BATCH_MATMUL {LAYERS} SVDF {LSTM}", MAY_WRAP, AVOID_WRAPPING, is_minor=True)(rarely_wraps)


@TFLM.is_wrong("FULLY_CONNECTED", "It reads shuffled weights in their plain order.", "Store them unshuffled.")
def _has_shuffled_weights(site: Site) -> bool:
    return bool(site.options.weights_format)


@TFLM.refuses(
    "BATCH_MATMUL",
    "TFLM needs the file to give the output's size.",
    "Write its shape into the file.",
    "shape",
)
def _has_another_output_size(site: Site) -> bool:
    left, right = site[0].shape, site[1].shape
    rows, columns = left[-1 if site.options.adj_x else -2], right[-2 if site.options.adj_y else -1]
    batches = np.broadcast_shapes(left[:-2], right[:-2])
    return site.y.size != np.prod([*batches, rows, columns]) or site.y.rank < len(batches) + 2
