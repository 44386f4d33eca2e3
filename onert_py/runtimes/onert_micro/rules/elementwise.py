"""onert-micro's arithmetic, comparisons, activations and changes of type."""

import math

from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.onert_micro.rules import IN_FLOAT, LIKE, ONERT_MICRO
from onert_py.runtimes.stored_node import COMPARISONS, StoredNode, has_zero_point

_COMPARES_COARSELY = "It rounds quantized values to multiples of 1/256 before it compares them."
_SAME_SHAPES = "Broadcast the operands to one shape first."


@ONERT_MICRO.refuses(
    f"ADD DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM MUL SQUARED_DIFFERENCE SUB {COMPARISONS}",
    "onert-micro broadcasts over at most 4 dimensions.",
    "Merge neighbouring dimensions around it.",
)
def _broadcasts_deeply(view: StoredNode) -> bool:
    a, b = view[0], view[1]
    if view.y.rank <= 4 or (view.takes("INT8") and view.op in ("ADD", "MUL", "SUB")):
        return False
    if view.op in ("FLOOR_DIV", "FLOOR_MOD", "MAXIMUM", "MINIMUM"):
        return a.shape != b.shape
    return not a.size == b.size == view.y.size


@ONERT_MICRO.is_wrong(
    COMPARISONS, "It takes operands with as many elements to have the same shape.", _SAME_SHAPES
)
def _broadcasts_equal_sizes(view: StoredNode) -> bool:
    return view[0].size == view[1].size != view.y.size


@ONERT_MICRO.refuses("LOGICAL_AND LOGICAL_OR", "onert-micro's kernel does not broadcast.", _SAME_SHAPES)
def _has_two_shapes(view: StoredNode) -> bool:
    return (view[0].shape or (1,)) != (view[1].shape or (1,))


@ONERT_MICRO.is_wrong("SELECT_V2", "It does not broadcast, and does not check the shapes.", _SAME_SHAPES)
def _broadcasts(view: StoredNode) -> bool:
    return any(x.size != view.y.size for x in view.inputs)


@ONERT_MICRO.refuses(
    "ARG_MAX ARG_MIN SHAPE", "onert-micro's kernel gives only int32.", "Ask for int32.", kind="type"
)
def _gives_int64(view: StoredNode) -> bool:
    return view.y.stored_type != "INT32"


@ONERT_MICRO.refuses(
    "CAST", "onert-micro casts only to int8, int16 and int32.", "Cast in your own code.", kind="type"
)
def _casts_to_another_type(view: StoredNode) -> bool:
    return view.y.stored_type not in ("INT8", "INT16", "INT32")


@ONERT_MICRO.refuses(
    "QUANTIZE", "onert-micro quantizes only to int8.", "Quantize the model to int8.", kind="type"
)
def _quantizes_to_another_type(view: StoredNode) -> bool:
    return view.y.stored_type != "INT8"


@ONERT_MICRO.refuses(
    "ADD SUB", "Its output's steps are too fine for onert-micro's multiplier, which is below 1.", IN_FLOAT
)
def _needs_a_left_shift(view: StoredNode) -> bool:
    return view.takes("INT8") and 2 * max(view[0].scale, view[1].scale) >= 2**20 * view.y.scale


@ONERT_MICRO.refuses("LESS", "onert-micro compares quantized values only at scales below 1.", IN_FLOAT)
def _has_a_coarse_scale(view: StoredNode) -> bool:
    return view.takes("INT8", "UINT8") and max(view[0].scale, view[1].scale) >= 1


@ONERT_MICRO.is_wrong("LESS", _COMPARES_COARSELY, IN_FLOAT)
def _compares_far_finer_scales(view: StoredNode) -> bool:
    return view.takes("INT8", "UINT8") and max(view[0].scale, view[1].scale) < 1 / 1024


@ONERT_MICRO.is_wrong("LESS", _COMPARES_COARSELY, IN_FLOAT, is_minor=True)
def _compares_finer_scales(view: StoredNode) -> bool:
    return view.takes("INT8", "UINT8") and 1 / 1024 <= max(view[0].scale, view[1].scale) < 1 / 256


@ONERT_MICRO.is_wrong("MUL", "On int8 it adds the inputs' zero points, where it should subtract.", IN_FLOAT)
def _multiplies_with_zero_points(view: StoredNode) -> bool:
    return view.takes("INT8") and any(map(has_zero_point, view.inputs))


@ONERT_MICRO.is_wrong(
    "LEAKY_RELU RELU RELU6",
    "On int8 it applies the float formula to the quantized values, whatever their scales and zero points.",
    "Fuse a ReLU into the layer before it, or leave it in float32.",
)
def _ignores_quantization(view: StoredNode) -> bool:
    if not view.takes("INT8"):
        return False
    is_right = (
        not has_zero_point(view.x) and share_quantization(view.x, view.y) and -1 < view.options.alpha <= 1
    )
    return not is_right or (view.op == "RELU6" and round(6 / view.x.scale) != 6)


@ONERT_MICRO.is_wrong(
    "LOGISTIC", "On int8 it quantizes its result like its input, and does not saturate.", IN_FLOAT
)
def _quantizes_like_its_input(view: StoredNode) -> bool:
    if not view.takes("INT8"):
        return False
    scale, zero_point = view.x.scale, view.x.zero_point
    highest = 1 / (1 + math.exp((zero_point - 127) * scale))
    return not share_quantization(view.x, view.y) or round(highest / scale) + zero_point > 127


@ONERT_MICRO.is_wrong(
    "ZEROS_LIKE", "It writes a raw 0, not the zero point.", "Give the output a zero point of 0."
)
def _has_another_zero(view: StoredNode) -> bool:
    return view.takes("INT8") and has_zero_point(view.y)


@ONERT_MICRO.is_wrong(
    "LEAKY_RELU PAD RSQRT SQUARED_DIFFERENCE TANH",
    "It computes int8 in float and cuts the result toward zero, so a quantized value can be one step off.",
    LIKE,
    is_minor=True,
)
@ONERT_MICRO.is_wrong(
    "LOGISTIC MEAN REDUCE_PROD SOFTMAX SUM",
    "It computes int8 in float, so a quantized value can be a step from the fixed-point result.",
    LIKE,
    is_minor=True,
)
def _is_int8(view: StoredNode) -> bool:
    return view.takes("INT8") and view.x.quantization is not None
