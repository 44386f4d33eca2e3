"""Activations that a kernel does not fuse, or that a runtime lacks."""

from onert_py.base.arrays import INT16
from onert_py.graph import Activation, Tensor
from onert_py.ops.building_blocks import TANH_INPUT, activated, clamped, tanh_on_int16
from onert_py.ops.number_formats import quantized
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, in_float32, need
from onert_py.runtimes.tflm import TFLM_TARGETS

_FUSING = """ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DIV FULLY_CONNECTED L2_NORMALIZATION
    L2_POOL_2D MAX_POOL_2D MUL SUB SVDF TRANSPOSE_CONV"""
_BOUNDS = {"RELU": (0, float("inf")), "RELU6": (0, 6), "RELU_0_TO_1": (0, 1), "RELU_N1_TO_1": (-1, 1)}


@rewrites(_FUSING, "Made its fused activation an operator of its own.")
def _unfuse(r: Replacement) -> Tensor:
    activation = r.options.fused_activation_function
    # Quantized values on the output's scale cannot hold what goes into a TANH.
    need(activation and (activation != Activation.TANH or r.y.stored_type == "FLOAT32"))
    (y,) = r.again(fused_activation_function=Activation.NONE)
    if r.y.dtype.kind == "f" or r.y.quantization:
        return activated(r, y, activation)
    low, high = _BOUNDS[Activation(activation).name]
    y = r.add("MAXIMUM", y, r.constant(low, y))
    return y if activation == Activation.RELU else r.add("MINIMUM", y, r.constant(high, y))


@rewrites(
    "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED",
    "Ran it on int16, with the same weights, and made its fused TANH an operator of its own.",
    Cost.NEAR,
)
def _unfuse_on_int16(r: Replacement) -> Tensor:
    need(r.options.fused_activation_function == Activation.TANH and r.takes("INT8"))
    need(r.draft.target in TFLM_TARGETS)
    x = r.convert(r.x, quantized(INT16, r.x.scale))
    (y,) = r.again({0: x}, [TANH_INPUT], fused_activation_function=Activation.NONE)
    return tanh_on_int16(r, y)


@rewrites("RELU_0_TO_1 RELU_N1_TO_1", "Made it a MAXIMUM and a MINIMUM.")
def _clamp(r: Replacement) -> Tensor:
    return clamped(r, r.convert(r.x, r.y), *_BOUNDS[r.op])


@rewrites("PRELU", "Composed it of RELU, MINIMUM, MUL and ADD.")
def _prelu(r: Replacement) -> Tensor:
    x = in_float32(r)
    return r.add("ADD", r.add("MUL", r.add("MINIMUM", x, 0.0), r.real(r[1])), r.add("RELU", x))


@rewrites("HARD_SWISH", "Composed it of ADD, RELU6, MUL and DIV.", Cost.NEAR)
def _hard_swish(r: Replacement) -> Tensor:
    x = in_float32(r)
    gate = r.add("ADD", x, 3.0, fused_activation_function=Activation.RELU6)
    return r.add("DIV", r.add("MUL", x, gate), 6.0)
