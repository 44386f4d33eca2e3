"""Hybrid layers that round their input, as products of integers between the two kernels of hybrid.h."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8, Array, round_up
from onert_py.base.c_fields import I32, Bool, F32Array, I32Array
from onert_py.base.records import record
from onert_py.cores.host.convolution import conv_2d, dense
from onert_py.cores.host.depthwise import depthwise
from onert_py.cores.host.instruction_sets import InstructionSet, instruction_set
from onert_py.cores.host.layer import Format, VectorLayer
from onert_py.cores.host.transposed import transposed
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import FloatLayerParams, float_clamp_of, weight_bits, window_of
from onert_py.kernels.lowerings import in_sequence, lowers, one_call
from onert_py.kernels.portable.layers.hybrid import FLOAT_KERNELS
from onert_py.kernels.portable.layers.hybrid_layers import MOST_PRODUCTS, constant_matrix
from onert_py.kernels.target import Target
from onert_py.ops.fused_activation import UNCLAMPED, FloatClamp
from onert_py.ops.layers.convolution import conv_2d_hybrid, depthwise_hybrid
from onert_py.ops.layers.fully_connected import fully_connected_hybrid
from onert_py.ops.layers.hybrid import InputRounding
from onert_py.ops.layers.transposed_convolution import transpose_conv_hybrid


@record(eq=True, kw_only=True)
class VectorRoundingParams:
    samples: I32
    sample_size: I32
    is_symmetric: Bool
    flip: I32


@record(kw_only=True)
class ToRealParams:
    samples: I32
    rows_per_sample: I32
    channels: I32
    weight_sums: I32Array
    scales: F32Array
    bias: F32Array
    clamp: FloatClamp


@lowers(*FLOAT_KERNELS)
def lower_hybrid(step: Step[FloatLayerParams], target: Target) -> Lowered | None:
    if (matrix := constant_matrix(step)) is None:
        return None
    (x, weights), (y,), isa = step.operands[:2], step.outputs, instruction_set(target)
    assert weights.data is not None
    depth, channels = matrix.columns.shape
    if matrix.rounding == InputRounding.NONE or depth > MOST_PRODUCTS:
        return None
    samples = x.size // depth if step.kernel is fully_connected_hybrid else x.shape[0]
    rounded = invented(INT32, (samples, 2))
    layer = _layer(step, isa, weights.data, matrix.columns.T.astype(INT8), rounded)
    rounding = VectorRoundingParams(
        samples=samples,
        sample_size=x.size // samples,
        is_symmetric=matrix.rounding == InputRounding.SYMMETRIC,
        flip=0x80 * (layer.x.dtype == UINT8),
    )

    def in_whole_vectors(values: Array) -> Array:
        return np.resize(values, round_up(channels, isa.lanes))

    scaling = ToRealParams(
        samples=samples,
        rows_per_sample=y.size // (samples * channels),
        channels=channels,
        weight_sums=in_whole_vectors(layer.weight_sums),
        scales=in_whole_vectors(matrix.scales),
        bias=in_whole_vectors(matrix.bias),
        clamp=float_clamp_of(step.params),
    )
    parts = (
        one_call(layer.kernel("round_samples"), rounding, x, layer.x, rounded),
        _products(step, layer),
        one_call(layer.kernel("to_real"), scaling, rounded, y),
    )
    return in_sequence(parts, (layer.x, rounded), target)


def _layer(
    step: Step[FloatLayerParams], isa: InstructionSet, stored: Array, rows: Array, rounded: Tensor
) -> VectorLayer:
    """The plain sums of the products. `rows` is [output channel, depth]."""
    x, y, window = step.operands[0], step.outputs[0], window_of(step)
    # A transposed convolution's outputs meet different taps, so no one sum of weights removes a zero point.
    operand = None if step.kernel is transpose_conv_hybrid else isa.bytes_for(window.pixels, rows)
    # A depthwise layer's few products are exact in float, and need no interleaving.
    form = Format.FLOAT if step.kernel is depthwise_hybrid else Format.ACC8 if operand else Format.ACC16
    return VectorLayer(
        isa=isa,
        format=form,
        x=invented(FLOAT32 if form is Format.FLOAT else operand or INT16, x.shape),
        y=y,
        window=window,
        weights=rows.reshape(len(rows), window.taps, -1),
        weight_bits=weight_bits(step.operands[1]),
        origin=(stored, "hybrid"),
        bias=np.zeros(len(rows), FLOAT32),
        float_clamp=UNCLAMPED,
        zeros=rounded if form is Format.ACC8 else None,
    )


def _products(step: Step[FloatLayerParams], layer: VectorLayer) -> Lowered | None:
    if step.kernel is fully_connected_hybrid:
        return dense(layer)
    if step.kernel is conv_2d_hybrid:
        return conv_2d(layer)
    return (depthwise if step.kernel is depthwise_hybrid else transposed)(layer)
