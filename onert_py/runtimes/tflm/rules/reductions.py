"""Pools, reductions, norms, softmax, resizing and detection."""

from onert_py.ops.layers.normalization import l2_suits_fixed_point
from onert_py.ops.layers.resize import ONE, fixed_point_position
from onert_py.ops.layers.softmax import EXP_RANGE, INT16_STEPS
from onert_py.runtimes.stored_node import StoredNode, first_quantization
from onert_py.runtimes.tflm.rules import ALIKE, IN_FLOAT, REFERENCE, TFLM

_DETECTION = "TFLite_Detection_PostProcess"


@TFLM.refuses(
    "AVERAGE_POOL_2D MAX_POOL_2D REDUCE_MAX REDUCE_MIN",
    "TFLM needs its input and output quantized alike.",
    ALIKE,
)
def _changes_its_quantization(view: StoredNode) -> bool:
    (x_scale, x_zero), (y_scale, y_zero) = first_quantization(view.x), first_quantization(view.y)
    gap = 1e-6 if view.op.endswith("POOL_2D") else 0
    return view.takes("INT8", "INT16") and (x_zero != y_zero or abs(x_scale - y_scale) > gap)


@TFLM.refuses("MEAN", "On float32, TFLM's kernel takes at most four axes.", "Average in two rounds.")
def _averages_many_axes(view: StoredNode) -> bool:
    return view.takes("FLOAT32") and view[1].size > 4


@TFLM.is_wrong(
    "L2_NORMALIZATION",
    "It writes int8 with a scale of 1/128 and a zero point of 0, whatever the output's are.",
    "Give the output that scale and zero point.",
)
def _has_other_output_scale(view: StoredNode) -> bool:
    return view.takes("INT8") and not l2_suits_fixed_point(view.y)


@TFLM.refuses("LOG_SOFTMAX SOFTMAX", "TFLM aborts where beta times the int8 scale is below 2^-26.", IN_FLOAT)
def _has_too_fine_an_input(view: StoredNode) -> bool:
    beta = view.options.beta if view.op == "SOFTMAX" else 1
    return view.takes("INT8") and bool(beta * view.x.scale <= 2**-26)


@REFERENCE.is_wrong(
    "SOFTMAX",
    "It aborts on an int8 row of 512 or more values when no class has more than 1/512 of the total.",
    "Give the output the type int16, or end the model at the logits.",
    is_minor=True,
)
def _has_long_int8_rows(view: StoredNode) -> bool:
    return view.takes("INT8") and view.y.stored_type == "INT8" and view.x.shape[-1:] >= (512,)


@TFLM.is_wrong(
    "SOFTMAX",
    "It overflows on an int16 input with a very large scale, such as an attention mask gives.",
    "Mask with a value near the other logits, such as -100.",
)
def _has_huge_int16_scale(view: StoredNode) -> bool:
    return view.takes("INT16") and bool(view.x.scale * view.options.beta * INT16_STEPS / EXP_RANGE >= 2**15)


@TFLM.refuses(
    "RESIZE_BILINEAR", "TFLM takes align_corners or half_pixel_centers, not both.", "Set only one of them."
)
def _has_both_alignments(view: StoredNode) -> bool:
    return bool(view.options.align_corners and view.options.half_pixel_centers)


@TFLM.is_wrong(
    "RESIZE_BILINEAR",
    "At large int8 enlargements its rounded step carries it past the last row or column, and it reads there.",
    "Enlarge by a power of two, or in two stages.",
)
def _steps_off_the_image(view: StoredNode) -> bool:
    if not view.takes("INT8") or not view.x.rank == view.y.rank == 4 or not view.y.size:
        return False
    sides = zip(view.x.shape[1:3], view.y.shape[1:3], strict=True)
    return any(fixed_point_position(new - 1, old, new, view.options) >= old * ONE for old, new in sides)


@TFLM.refuses(
    _DETECTION,
    "TFLM's kernel reads its scores and anchors as float32.",
    "Put a DEQUANTIZE before each quantized input.",
    "type",
)
def _has_quantized_scores(view: StoredNode) -> bool:
    return view.takes("FLOAT32") and any(x.stored_type != "FLOAT32" for x in view.inputs)


@TFLM.is_wrong(
    _DETECTION,
    "The fast method leaves the rows after the last detection as the arena held them.",
    "Read only as many rows as its last output says.",
    is_minor=True,
)
def _leaves_rows_unwritten(view: StoredNode) -> bool:
    return not view.options.custom("use_regular_nms")


@TFLM.is_wrong(
    _DETECTION,
    "With several classes per detection, the fast method leaves gaps and writes past its outputs.",
    "Set max_classes_per_detection to 1.",
)
def _has_several_classes_per_detection(view: StoredNode) -> bool:
    classes = view.options.custom("max_classes_per_detection")
    return not view.options.custom("use_regular_nms") and classes not in (0, 1)
