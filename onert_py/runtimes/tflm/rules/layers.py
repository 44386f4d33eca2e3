"""Convolutions, dense layers and products of matrices."""

from collections.abc import Iterator

import numpy as np

from onert_py.graph import ABSENT, Tensor
from onert_py.runtimes.accumulators import AVOID_WRAPPING, MAY_WRAP, WRAPS, rarely_wraps, usually_wraps
from onert_py.runtimes.findings import REQUANTIZE, Issue
from onert_py.runtimes.stored_node import StoredNode, has_zero_point, is_per_channel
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


def _bias(view: StoredNode) -> Tensor:
    return view[3 if view.op == "TRANSPOSE_CONV" else 2]


def _is_quantized(view: StoredNode) -> bool:
    return view.takes("INT8", "INT16") and view[1].stored_type in ("INT4", "INT8")


@TFLM.checks(f"{LAYERS} SVDF {LSTM}")
def _weight_types(view: StoredNode) -> Iterator[Issue]:
    weights = view[2 if view.op == LSTM else 1]
    types = (view.x.stored_type, weights.stored_type)
    takes_int4 = types == ("INT8", "INT4") and view.op in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    if takes_int4 or types in (("FLOAT32", "FLOAT32"), ("INT8", "INT8"), ("INT16", "INT8")):
        return
    summary = f"TFLM has no kernel for {weights.stored_type.lower()} weights with these activations"
    if view.takes("FLOAT32"):
        yield Issue("hybrid", f"{summary} (a hybrid operator).", REQUANTIZE)
    elif view.takes("INT8", "INT16"):
        yield Issue("type", f"{summary}.", INT8_WEIGHTS)


@TFLM.refuses(
    "FULLY_CONNECTED",
    "TFLM's kernel takes int4 weights only with one scale for them all.",
    "Quantize this layer's weights per tensor, or to int8.",
    "type",
)
def _is_int4_per_channel(view: StoredNode) -> bool:
    return view[1].stored_type == "INT4" and is_per_channel(view[1])


@CMSIS_NN.refuses(
    "FULLY_CONNECTED", "With int16, CMSIS-NN takes one scale for all weights.", _ONE_DENSE_SCALE
)
def _is_16x8_per_channel(view: StoredNode) -> bool:
    return view.takes("INT16") and is_per_channel(view[1])


@TFLM.is_wrong(
    LAYERS,
    "It takes the weights' scales for those of the output channels, and any other operand's first for all.",
    "Quantize the weights per output channel, and the activations per tensor.",
)
def _has_scales_along_another_axis(view: StoredNode) -> bool:
    axis = view[1].quantization.axis if view[1].quantization and is_per_channel(view[1]) else None
    is_astray = axis not in (None, 3 if view.op == "DEPTHWISE_CONV_2D" else 0)
    return _is_quantized(view) and (is_astray or is_per_channel(view.x) or is_per_channel(view.y))


@TFLM.is_wrong(
    f"{LAYERS} SVDF {LSTM}",
    "It ignores the zero points of the weights, or aborts on them.",
    "Quantize the weights symmetrically.",
)
def _has_weight_zero_points(view: StoredNode) -> bool:
    positions = {LSTM: range(1, 9), "SVDF": (1, 2)}.get(view.op, (1,))
    return view.takes("INT8", "INT16") and any(has_zero_point(view[position]) for position in positions)


@TFLM.is_wrong("TRANSPOSE_CONV", "It ignores the zero points of int16 activations.", SYMMETRIC)
@REFERENCE.is_wrong(
    "CONV_2D DEPTHWISE_CONV_2D", "It ignores the zero points of int16 activations.", SYMMETRIC
)
def _has_activation_zero_points(view: StoredNode) -> bool:
    return has_int16_zero_points(view)


@TFLM.is_wrong(
    "DEPTHWISE_CONV_2D TRANSPOSE_CONV", "With int16 activations it reads an int32 bias as int64.", _INT64_BIAS
)
@CMSIS_NN.is_wrong("FULLY_CONNECTED", "With int16 activations it reads an int32 bias as int64.", _INT64_BIAS)
def _is_16x8_with_int32_bias(view: StoredNode) -> bool:
    return view.takes("INT16") and _bias(view).stored_type == "INT32"


@TFLM.is_wrong(
    LAYERS,
    "It reads any bias as float32 with float32 activations, as int32 with int8, and as int64 with int16.",
    "Give the bias that type.",
)
def _has_another_bias_type(view: StoredNode) -> bool:
    wide = ("INT32", "INT64", *(["INT16"] if view.op == "TRANSPOSE_CONV" else []))
    taken = {"FLOAT32": ("FLOAT32",), "INT8": ("INT32",), "INT16": wide}.get(view.x.stored_type)
    return taken is not None and _bias(view).stored_type not in ("", *taken)


@TFLM.refuses("FULLY_CONNECTED", "TFLM needs the bias's scale to be the product of the others.", _BIAS_SCALE)
def _fails_the_bias_test(view: StoredNode) -> bool:
    if not _is_quantized(view) or not view.has(2) or is_per_channel(view[1]):
        return False
    scale = view[2].quantization.scales[0] if view[2].quantization else 0
    return bool(abs(view.x.scale * view[1].scale - scale) > 0.02 * view.y.scale)


@TFLM.is_wrong(
    f"{LAYERS} SVDF", "It adds the bias as if its scale were the product of the others.", _BIAS_SCALE
)
def _has_a_bias_with_its_own_scale(view: StoredNode) -> bool:
    x, weights, bias = (view[4], view[2], view[3]) if view.op == "SVDF" else (view.x, view[1], _bias(view))
    if not (_is_quantized(view) and bias.quantization and weights.quantization):
        return False
    products = x.scale * weights.quantization.scales.astype(float)
    if products.size not in (1, bias.size) or not bias.quantization.scales.all():
        return False
    is_shared = sum(bias.index in other.inputs for other in view.subgraph.nodes) > 1
    gaps = np.abs(bias.quantization.scales - products)
    # The converter shares one bias among the steps of an unrolled layer, and means it to be added as it is.
    is_near = gaps.max() <= 0.02 * view.y.scale and (is_shared or (gaps <= 0.02 * products).all())
    if not has_zero_point(bias) and (is_near or (gaps <= 1e-5 * products).all()):
        return False
    if bias.data is None:
        return True
    quantized = bias.data.ravel().astype(float)
    meant = (quantized - bias.quantization.zero_points) * bias.quantization.scales
    return bool(np.abs(meant - quantized * products).max() >= view.y.scale)


@TFLM.refuses("DEPTHWISE_CONV_2D", "TFLM's kernel crashes when its bias has the index -1.", ZERO_BIAS)
def _names_an_absent_bias(view: StoredNode) -> bool:
    return view.node.inputs[2:3] == (ABSENT,)


@TFLM.refuses("DEPTHWISE_CONV_2D", _ASSERTS_A_BIAS, ZERO_BIAS)
def _is_float_without_bias(view: StoredNode) -> bool:
    return view.takes("FLOAT32") and _lacks_biases(view)


@REFERENCE.refuses("DEPTHWISE_CONV_2D", _ASSERTS_A_BIAS, ZERO_BIAS)
def _is_quantized_without_bias(view: StoredNode) -> bool:
    return _is_quantized(view) and _lacks_biases(view)


def _lacks_biases(view: StoredNode) -> bool:
    # The shape of no tensor counts as one value.
    return len(view.node.inputs) == 2 and view[1].shape[3] > 1


@TFLM.refuses(
    "DEPTHWISE_CONV_2D",
    "TFLM trusts depth_multiplier, which is not the ratio of the channels here.",
    "Set depth_multiplier to the output's channels over the input's.",
)
def _has_a_stale_multiplier(view: StoredNode) -> bool:
    return bool(view.options.depth_multiplier * view.x.shape[-1] != view[1].shape[-1])


@TFLM.refuses(
    f"BATCH_MATMUL {LAYERS}",
    "With int16, TFLM aborts where a step of the sum is 128 output steps or more.",
    "Give its output a coarser scale.",
)
def _has_too_large_a_multiplier(view: StoredNode) -> bool:
    sums_in_int32 = view.op in ("CONV_2D", "FULLY_CONNECTED") and view[2].stored_type == "INT32"
    if not (view.takes("INT16") and view[1].quantization) or sums_in_int32:
        return False
    return bool(view.x.scale * view[1].quantization.scales.max() / view.y.scale >= 128)


TFLM.is_wrong(f"BATCH_MATMUL {LAYERS} SVDF {LSTM}", WRAPS, AVOID_WRAPPING)(usually_wraps)
TFLM.is_wrong(f"BATCH_MATMUL {LAYERS} SVDF {LSTM}", MAY_WRAP, AVOID_WRAPPING, is_minor=True)(rarely_wraps)


@TFLM.is_wrong("FULLY_CONNECTED", "It reads shuffled weights in their plain order.", "Store them unshuffled.")
def _has_shuffled_weights(view: StoredNode) -> bool:
    return bool(view.options.weights_format)


@TFLM.refuses(
    "BATCH_MATMUL",
    "TFLM needs the file to give the output's size.",
    "Write its shape into the file.",
    "shape",
)
def _has_another_output_size(view: StoredNode) -> bool:
    left, right = view[0].shape, view[1].shape
    rows, columns = left[-1 if view.options.adj_x else -2], right[-2 if view.options.adj_y else -1]
    batches = np.broadcast_shapes(left[:-2], right[:-2])
    return view.y.size != np.prod([*batches, rows, columns]) or view.y.rank < len(batches) + 2
