"""Activations that a kernel does not fuse, or that a runtime lacks."""

from onert_py.base.arrays import INT16
from onert_py.graph import Activation, Tensor
from onert_py.runtimes.legalize.building import activated, clamped, in_float32
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import quantized
from onert_py.runtimes.legalize.patch import Patch, need
from onert_py.runtimes.tflm import TFLM_TARGETS

_FUSING = """ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DIV FULLY_CONNECTED L2_NORMALIZATION
    L2_POOL_2D MAX_POOL_2D MUL SUB SVDF TRANSPOSE_CONV"""
_BOUNDS = {"RELU": (0, float("inf")), "RELU6": (0, 6), "RELU_0_TO_1": (0, 1), "RELU_N1_TO_1": (-1, 1)}


@rewrites(_FUSING, "Made its fused activation an operator of its own.")
def _unfuse(p: Patch) -> Tensor:
    activation = p.options.fused_activation_function
    # Quantized values on the output's scale cannot hold what goes into a TANH.
    need(activation and (activation != Activation.TANH or p.y.stored_type == "FLOAT32"))
    (y,) = p.again(fused_activation_function=Activation.NONE)
    if p.y.dtype.kind == "f" or p.y.quantization:
        return activated(p, y, activation)
    low, high = _BOUNDS[Activation(activation).name]
    y = p.add("MAXIMUM", y, p.constant(low, y))
    return y if activation == Activation.RELU else p.add("MINIMUM", y, p.constant(high, y))


@rewrites(
    "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED",
    "Ran it on int16, with the same weights, and made its fused TANH an operator of its own.",
    Cost.NEAR,
)
def _unfuse_on_int16(p: Patch) -> Tensor:
    need(p.options.fused_activation_function == Activation.TANH and p.takes("INT8"))
    need(p.draft.target in TFLM_TARGETS)
    x = p.convert(p.x, quantized(INT16, p.x.scale))
    (y,) = p.again({0: x}, [quantized(INT16, 2**-12)], fused_activation_function=Activation.NONE)
    return p.add("TANH", y, like=quantized(INT16, 2**-15))


@rewrites("RELU_0_TO_1 RELU_N1_TO_1", "Made it a MAXIMUM and a MINIMUM.")
def _clamp(p: Patch) -> Tensor:
    return clamped(p, p.convert(p.x, p.y), *_BOUNDS[p.op])


@rewrites("PRELU", "Composed it of RELU, MINIMUM, MUL and ADD.")
def _prelu(p: Patch) -> Tensor:
    x = in_float32(p)
    return p.add("ADD", p.add("MUL", p.add("MINIMUM", x, 0.0), p.real(p[1])), p.add("RELU", x))


@rewrites("HARD_SWISH", "Composed it of ADD, RELU6, MUL and DIV.", Cost.NEAR)
def _hard_swish(p: Patch) -> Tensor:
    x = in_float32(p)
    gate = p.add("ADD", x, 3.0, fused_activation_function=Activation.RELU6)
    return p.add("DIV", p.add("MUL", x, gate), 6.0)
