"""Arithmetic, comparisons and activations."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from onert_py.base.arrays import INT8, INT16
from onert_py.graph import Activation
from onert_py.ops.elementwise.sigmoid import suits_fixed_point
from onert_py.ops.fused_activation import quantized_range
from onert_py.ops.overflow import reach
from onert_py.runtimes.findings import REQUANTIZE, Issue
from onert_py.runtimes.stored_node import StoredNode, has_zero_point
from onert_py.runtimes.tflm.rules import (
    ALIKE,
    CMSIS_NN,
    COMPARISONS,
    IN_FLOAT,
    LAYERS,
    OWN_ACTIVATION,
    SYMMETRIC,
    TFLM,
)

_COARSER_OUTPUT = "Give its output a coarser scale, or keep it in float32."
_CLAMP_BOUNDS: dict[int, int] = {Activation.RELU6: 6, Activation.RELU_N1_TO_1: 1}
# How far a float32 quotient just below 2**31 may be rounded up.
_FLOAT32_ROUNDING = 64


class _Fixed(NamedTuple):
    scale: float
    zero_point: int
    tolerance: float = 0
    """Of the scale, as a share of it."""


_NEAR_IN_LOG2 = 2**0.001 - 1
# By operator, input type and output type.
_FIXED_OUTPUTS = {
    ("LOG_SOFTMAX", "INT8", "INT8"): _Fixed(16 / 256, 127),
    ("LOGISTIC", "INT8", "INT8"): _Fixed(1 / 256, -128, math.inf),
    ("LOGISTIC", "INT16", "INT16"): _Fixed(1 / 32768, 0, _NEAR_IN_LOG2),
    ("SOFTMAX", "INT8", "INT8"): _Fixed(1 / 256, -128),
    ("SOFTMAX", "INT8", "INT16"): _Fixed(1 / 65536, -32768, 0.001),
    ("SOFTMAX", "INT16", "INT16"): _Fixed(1 / 32768, 0, 0.001),
    ("TANH", "INT16", "INT16"): _Fixed(1 / 32768, 0, _NEAR_IN_LOG2),
}


@TFLM.checks("LOG_SOFTMAX LOGISTIC SOFTMAX TANH")
def _fixed_output(view: StoredNode) -> Iterator[Issue]:
    y, fixed = view.y, _FIXED_OUTPUTS.get((view.op, view.x.stored_type, view.y.stored_type))
    if fixed and (y.zero_point != fixed.zero_point or abs(y.scale / fixed.scale - 1) > fixed.tolerance):
        summary = f"TFLM needs an output scale of 1/{1 / fixed.scale:g}, with zero point {fixed.zero_point}."
        yield Issue("limit", summary, REQUANTIZE)


@TFLM.refuses(
    "ABS BATCH_MATMUL CONCATENATION LOGISTIC MUL RELU SOFTMAX SQUARED_DIFFERENCE TANH",
    "TFLM needs int16 zero points of 0.",
    SYMMETRIC,
)
@CMSIS_NN.refuses(
    "ADD CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED", "CMSIS-NN needs int16 zero points of 0.", SYMMETRIC
)
def has_int16_zero_points(view: StoredNode) -> bool:
    return view.takes("INT16") and any(x.dtype == INT16 and has_zero_point(x) for x in view.operands)


@TFLM.is_wrong(
    f"ADD AVERAGE_POOL_2D DIV L2_POOL_2D MAX_POOL_2D MUL SUB {LAYERS}",
    "It ignores a fused activation that is not a clamp, such as TANH.",
    OWN_ACTIVATION,
)
def _fuses_a_function(view: StoredNode) -> bool:
    return bool(view.options.fused_activation_function > Activation.RELU6)


@TFLM.refuses(
    f"ADD AVERAGE_POOL_2D DIV MAX_POOL_2D MUL SUB {LAYERS}",
    "TFLM cannot place a fused RELU6 or RELU_N1_TO_1 whose bound is 2^31 output steps or more from 0.",
    "Give its output a coarser scale, or calibrate with data that reaches this operator.",
)
def _cannot_place_its_clamp(view: StoredNode) -> bool:
    bound = _CLAMP_BOUNDS.get(view.options.fused_activation_function)
    if bound is None or not view.takes("INT8", "INT16"):
        return False
    return bound / view.y.scale + abs(view.y.zero_point) + _FLOAT32_ROUNDING >= 2**31


@TFLM.refuses("CONCATENATION L2_NORMALIZATION", "TFLM's kernel takes no fused activation.", OWN_ACTIVATION)
def fuses_an_activation(view: StoredNode) -> bool:
    return bool(view.options.fused_activation_function != Activation.NONE)


def activation_matters(view: StoredNode) -> bool:
    """Whether the fused activation of a quantized operator changes any value."""
    activation = view.options.fused_activation_function
    return fuses_an_activation(view) and (
        _fuses_a_function(view)
        or quantized_range(activation, view.y) != quantized_range(Activation.NONE, view.y)
    )


@TFLM.is_wrong("ADD", "It ignores the fused activation of an int32 ADD.", OWN_ACTIVATION)
def _is_int32_with_activation(view: StoredNode) -> bool:
    return view.takes("INT32") and fuses_an_activation(view)


@TFLM.refuses(
    "ADD ADD_N CUMSUM SUB",
    "TFLM aborts on an output that is so much finer than the inputs: 2^19 times for int8, 2^14 for int16.",
    _COARSER_OUTPUT,
)
def _has_too_fine_an_output(view: StoredNode) -> bool:
    if not view.takes("INT8", "INT16"):
        return False
    coarsest = max(x.scale for x in (view.inputs[:1] if view.op == "CUMSUM" else view.inputs))
    return 2 * coarsest / view.y.scale >= 2 ** (15 if view.takes("INT16") else 20)


@TFLM.is_wrong(
    "ABS LEAKY_RELU MEAN MUL PRELU QUANTIZE RELU SQUARED_DIFFERENCE SUM",
    "Its 32-bit arithmetic wraps round where the output is far too fine for the inputs' range.",
    _COARSER_OUTPUT,
)
def _wraps_round(view: StoredNode) -> bool:
    if view.takes("FLOAT32") or not (view.takes("INT8", "INT16") or view.op == "QUANTIZE"):
        return False
    return any(
        largest << max(math.frexp(scale / view.y.scale)[1], 0) > 2**31
        for scale, largest in _requantized(view)
    )


def _requantized(view: StoredNode) -> Iterator[tuple[float, int]]:
    """The scale and the largest magnitude of each value that the kernel brings to the output's scale."""
    x, other = view.x, view[1]
    if view.op in ("MUL", "PRELU"):
        yield x.scale * other.scale, reach(x) * reach(other)
    if view.op == "SQUARED_DIFFERENCE":
        common = 2 * max(x.scale, other.scale) / (128 if view.takes("INT8") else 1)
        yield common**2, int((x.scale * reach(x) + other.scale * reach(other)) / common) ** 2
    elif view.op != "MUL":
        # An int32 input is a sum of products, which is far from filling its type.
        yield x.scale * max(abs(view.options.alpha), 1), min(reach(x), 2**16)


@TFLM.is_wrong(
    "AVERAGE_POOL_2D MAX_POOL_2D",
    "It cannot place a fused activation on quantized values that have no scale.",
    OWN_ACTIVATION,
)
def _clamps_unscaled_integers(view: StoredNode) -> bool:
    return view.takes("INT8", "INT16") and not view.y.quantization and fuses_an_activation(view)


@TFLM.refuses("ADD_N", "TFLM needs its inputs quantized alike.", ALIKE)
def _adds_unlike_scales(view: StoredNode) -> bool:
    return view.takes("INT8") and len({(x.scale, x.zero_point) for x in view.inputs}) > 1


@TFLM.refuses("ADD_N", "TFLM's kernel takes two inputs or more, all of one shape.", "Use ADD.")
def _is_no_plain_sum(view: StoredNode) -> bool:
    return len(view.inputs) < 2 or len({x.shape for x in view.inputs}) > 1


@TFLM.is_wrong(
    "ADD_N CUMSUM",
    "On int8 it subtracts the input's zero point once too often.",
    "Quantize its input with a zero point of 0.",
)
def _sums_with_a_zero_point(view: StoredNode) -> bool:
    return view.takes("INT8") and has_zero_point(view.x)


@TFLM.is_wrong(
    "DIV",
    "On int8, a quotient below half a step, but not zero, trips an assertion or comes out as any value.",
    IN_FLOAT,
    is_minor=True,
)
def _can_shift_by_over_31_bits(view: StoredNode) -> bool:
    # The shift is longest for a dividend of one step and a divisor of 128 steps or more.
    return view.takes("INT8") and view[0].scale / 64 < view[1].scale * view.y.scale


@TFLM.is_wrong(
    "DIV", "On int8, a divisor of 0 gives any value.", "Keep the divisor away from 0.", is_minor=True
)
def _can_divide_by_zero(view: StoredNode) -> bool:
    return view.takes("INT8") and (view[1].data is None or view[1].zero_point in view[1].data)


@TFLM.refuses("FLOOR_DIV", "TFLM's kernel refuses a divisor of 0.", "Take the zeros out of the constant.")
def _divides_by_zero(view: StoredNode) -> bool:
    return view[1].data is not None and not view[1].data.all()


@TFLM.refuses(
    COMPARISONS,
    "TFLM aborts on an int8 scale of 1 or more.",
    "Compare in float32, after a DEQUANTIZE of each input.",
)
def _compares_coarse_scales(view: StoredNode) -> bool:
    return view.takes("INT8") and any(x.scale >= 1 for x in view.inputs)


@TFLM.is_wrong(
    COMPARISONS,
    "It rounds int8 values to 1/256 first, so at a finer scale it takes neighbouring values for equal.",
    "Compare in float32, after a DEQUANTIZE of each input.",
    is_minor=True,
)
def _loses_the_order(view: StoredNode) -> bool:
    return view.takes("INT8") and any(x.scale < 1 / 256 for x in view.inputs)


@TFLM.is_wrong(
    "GREATER",
    "On int16 it never sets its multipliers, so the result is whatever the arena held.",
    "Compare in float32, after a DEQUANTIZE of each input.",
)
def _compares_int16(view: StoredNode) -> bool:
    return view.takes("INT16")


@TFLM.is_wrong(
    "RSQRT",
    "On int8 it stops the run at a negative input.",
    "Put a RELU before it, if its input can be negative.",
    is_minor=True,
)
def _can_be_negative(view: StoredNode) -> bool:
    return view.takes("INT8") and view.x.zero_point > -128


@TFLM.is_wrong(
    "RELU6", "It overflows where 6 is over 2^31 steps from 0.", "Use RELU, which does the same there."
)
def _cannot_place_six(view: StoredNode) -> bool:
    return view.takes("INT8", "INT16") and 6 / view.x.scale >= 2**31


@TFLM.refuses("HARD_SWISH", "TFLM needs an input step below 128 output steps.", _COARSER_OUTPUT)
def _magnifies_too_much(view: StoredNode) -> bool:
    return view.takes("INT8") and view.x.scale / view.y.scale >= 128


@TFLM.refuses("PRELU", "TFLM's kernel takes float32 slopes with float32, and else int8.", REQUANTIZE, "type")
def _has_other_slopes(view: StoredNode) -> bool:
    return view[1].stored_type != ("FLOAT32" if view.takes("FLOAT32") else "INT8")


@TFLM.refuses("QUANTIZE", "TFLM's kernel gives one scale for the whole output.", "Quantize it per tensor.")
def _quantizes_per_channel(view: StoredNode) -> bool:
    return not view.y.quantization or view.y.quantization.is_per_channel


@TFLM.is_wrong(
    "LOGISTIC TANH",
    "It assumes the fixed output scale and zero point, and overflows on a very coarse input scale.",
    "Quantize the model with TensorFlow Lite's converter, which sets the fixed ones.",
)
def _has_other_scales(view: StoredNode) -> bool:
    return view.x.dtype in (INT8, INT16) and not suits_fixed_point(view.op, view.x, view.y)


@TFLM.refuses("LOGISTIC TANH", "TFLM aborts on an int16 input scale above 8/3.", IN_FLOAT)
def _overflows_its_table(view: StoredNode) -> bool:
    return view.takes("INT16") and view.x.scale * 3 * 4096 >= 32768
