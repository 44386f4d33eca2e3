"""onert-micro's layers with weights, and its pools."""

from collections.abc import Iterator

import numpy as np

from onert_py.graph import Padding
from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.accumulators import AVOID_WRAPPING, MAY_WRAP, WRAPS, rarely_wraps, usually_wraps
from onert_py.runtimes.findings import REQUANTIZE, Issue
from onert_py.runtimes.onert_micro.rules import ALIKE, LIKE, ONERT_MICRO
from onert_py.runtimes.stored_node import StoredNode, has_zero_point, is_per_channel

_CONVOLUTIONS = "CONV_2D DEPTHWISE_CONV_2D"
_WEIGHT_POSITIONS = {"GRU": (1, 3), "SVDF": (1, 2)}

ONERT_MICRO.is_wrong(f"{_CONVOLUTIONS} FULLY_CONNECTED", WRAPS, AVOID_WRAPPING)(usually_wraps)
ONERT_MICRO.is_wrong(f"{_CONVOLUTIONS} FULLY_CONNECTED", MAY_WRAP, AVOID_WRAPPING, is_minor=True)(
    rarely_wraps
)


@ONERT_MICRO.checks(f"{_CONVOLUTIONS} BATCH_MATMUL FULLY_CONNECTED GRU SVDF TRANSPOSE_CONV")
def _weight_issues(view: StoredNode) -> Iterator[Issue]:
    is_dense = view.op == "FULLY_CONNECTED"
    for weights in map(view.__getitem__, _WEIGHT_POSITIONS.get(view.op, (1,))):
        if weights.stored_type not in ("FLOAT32", "INT8"):
            summary = f"onert-micro has no kernel for {weights.stored_type.lower()} weights."
            yield Issue("type", summary, "Quantize the weights to int8.")
        elif view.takes("INT8") and weights.stored_type == "FLOAT32":
            yield Issue("type", "onert-micro has no kernel for float32 weights under int8.", REQUANTIZE)
        elif view.takes("FLOAT32") and weights.stored_type == "INT8" and not is_dense:
            summary = "onert-micro takes int8 weights under float activations only in a dense layer."
            yield Issue("hybrid", summary, REQUANTIZE)


@ONERT_MICRO.refuses(
    "FULLY_CONNECTED",
    "onert-micro's int8 kernel takes one scale for all the weights.",
    "Convert the model again with per-channel quantization turned off for dense layers.",
)
def _has_scales_per_channel(view: StoredNode) -> bool:
    return view.takes("INT8") and is_per_channel(view[1])


@ONERT_MICRO.is_wrong(
    f"{_CONVOLUTIONS} FULLY_CONNECTED SVDF TRANSPOSE_CONV",
    "It reads any bias as float32 with float32 activations, and as int32 with int8.",
    "Give the bias that type.",
)
def _has_another_bias_type(view: StoredNode) -> bool:
    bias = view[3 if view.op in ("SVDF", "TRANSPOSE_CONV") else 2].stored_type
    return bias not in ("", {"FLOAT32": "FLOAT32", "INT8": "INT32"}.get(view.x.stored_type, bias))


@ONERT_MICRO.refuses(
    _CONVOLUTIONS,
    "onert-micro's kernel asserts that the weights have more than one scale.",
    "Quantize the weights per channel. A layer with one output channel must stay in float32.",
)
def _has_one_scale(view: StoredNode) -> bool:
    return view.takes("INT8") and not is_per_channel(view[1])


@ONERT_MICRO.is_wrong(
    f"{_CONVOLUTIONS} FULLY_CONNECTED",
    "It ignores the zero points of int8 weights, unless it is a dense layer with int8 activations.",
    "Quantize the weights symmetrically.",
)
def _has_asymmetric_weights(view: StoredNode) -> bool:
    heeds_them = "FLOAT32" if view.op == "FULLY_CONNECTED" else "INT8"
    return view.takes(heeds_them) and view[1].stored_type == "INT8" and has_zero_point(view[1])


@ONERT_MICRO.is_wrong(
    f"{_CONVOLUTIONS} FULLY_CONNECTED",
    "It takes the bias's scale to be the input's times the weights', whatever the file says.",
    "Quantize the bias with that scale.",
)
def _has_own_bias_scale(view: StoredNode) -> bool:
    weights, bias = view[1].quantization, view[2]
    if not (view.takes("INT8") and weights and bias.quantization):
        return False
    if {weights.scales.size, bias.quantization.scales.size} - {1, bias.size}:
        return False
    taken = view.x.scale * weights.scales.astype(float)
    if bias.data is None:
        return not np.allclose(bias.quantization.scales, taken, rtol=1e-3, atol=0)
    return bool(np.abs(bias.data.ravel() * (bias.quantization.scales - taken)).max() > view.y.scale / 2)


@ONERT_MICRO.is_wrong(
    _CONVOLUTIONS,
    "On int8 it uses the height's dilation for the width as well.",
    "Give both dilations one value. In a 1-D convolution the height's has no effect.",
)
def _has_two_dilations(view: StoredNode) -> bool:
    options = view.options
    return (
        view.takes("INT8") and view[1].shape[2] > 1 and options.dilation_h_factor != options.dilation_w_factor
    )


@ONERT_MICRO.is_wrong(
    "CONV_2D",
    "Its float kernel knows no groups, and reads past the weights.",
    "Split the input, convolve each group, and join the results.",
)
def _has_float_groups(view: StoredNode) -> bool:
    return view.takes("FLOAT32") and view[1].shape[3:] != view.x.shape[3:]


@ONERT_MICRO.is_wrong(
    "DEPTHWISE_CONV_2D",
    "It trusts `depth_multiplier`, which does not agree with the shapes.",
    "Set it to the output's channels over the input's.",
)
def _has_stale_multiplier(view: StoredNode) -> bool:
    return view.x.rank == 4 and view.options.depth_multiplier * view.x.shape[3] != view[1].shape[3]


@ONERT_MICRO.refuses("DEPTHWISE_CONV_2D", "onert-micro takes only a 1-D bias.", "Flatten the bias.")
def _has_shaped_bias(view: StoredNode) -> bool:
    return view[2].rank > 1


@ONERT_MICRO.is_wrong(
    "TRANSPOSE_CONV",
    "It works out its padding from the input's size, where the output's is meant.",
    "Use VALID padding with an input no smaller than the filter, and crop the result.",
)
def _pads_by_its_input(view: StoredNode) -> bool:
    def padding(size: int, taps: int, stride: int) -> int:
        reach = stride - 1 if view.options.padding == Padding.SAME else stride - taps
        return max(((int((size + reach) / stride) - 1) * stride + taps - size) // 2, 0)

    strides = view.options.stride_h, view.options.stride_w
    axes = zip(view.x.shape[1:], view.y.shape[1:], view[1].shape[1:], strides, strict=False)
    return any(padding(x, taps, stride) != padding(y, taps, stride) for x, y, taps, stride in axes)


@ONERT_MICRO.is_wrong(
    "BATCH_MATMUL",
    "It looks neither at the adjoints nor at whether the batches broadcast.",
    "Transpose the operands first, and give both the same batch dimensions.",
)
def _is_more_than_a_plain_product(view: StoredNode) -> bool:
    left, right = ((1,) * (view.y.rank - x.rank) + x.shape[:-2] for x in (view[0], view[1]))
    return bool(left != right or view.options.adj_x or view.options.adj_y)


@ONERT_MICRO.is_wrong(
    "GRU",
    "It always steps along the first axis with a batch of one, and returns only the last state.",
    "Give it an input of [time, 1, features], and leave return_sequences unset.",
)
def _needs_gru_options(view: StoredNode) -> bool:
    has_sequence = view.options.return_sequences and view.x.shape[:1] != (1,)
    return has_sequence or view.x.shape[1:2] != (1,) or view[5].size != view[3].shape[1]


@ONERT_MICRO.is_wrong(
    "SVDF", "It clears its state on every run.", "Pass the state in and out of the model yourself."
)
def _remembers(view: StoredNode) -> bool:
    return view[2].shape[1] > 1


@ONERT_MICRO.is_wrong(
    "AVERAGE_POOL_2D MAX_POOL_2D", "It pools the raw values, and ignores how the two are quantized.", ALIKE
)
def _requantizes(view: StoredNode) -> bool:
    return not share_quantization(view.x, view.y)


@ONERT_MICRO.is_wrong(
    f"{_CONVOLUTIONS} FULLY_CONNECTED",
    "It multiplies the input's scale by the weights' in float32, so a rare value is one step off.",
    LIKE,
    is_minor=True,
)
def _is_int8(view: StoredNode) -> bool:
    return view.takes("INT8") and is_per_channel(view[1]) != (view.op == "FULLY_CONNECTED")


@ONERT_MICRO.is_wrong(
    "FULLY_CONNECTED",
    "With int8 weights it keeps a float input as it is, where LiteRT rounds it to 8 bits.",
    LIKE,
    is_minor=True,
)
def _is_tflite_hybrid(view: StoredNode) -> bool:
    return bool(view.options.quantizes_hybrid_input)


@ONERT_MICRO.is_wrong(
    "L2_NORMALIZATION",
    "Its epsilon is cut to an integer, so a row of zeros gives NaN.",
    "Keep such rows from it.",
    is_minor=True,
)
def _is_float(view: StoredNode) -> bool:
    return view.takes("FLOAT32")
