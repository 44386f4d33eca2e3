"""CONV_3D and its transpose, which converters write only in float."""

from math import prod

from onert_py.base.c_fields import F32, I32, Ints
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.convolution_3d import Conv3DParams, conv_3d, conv_3d_transposed


@record(eq=True, kw_only=True)
class VolumeParams:
    pixels: I32
    depth: I32
    channels: I32
    input_sizes: Ints
    output_sizes: Ints
    taps: Ints
    strides: Ints
    dilations: Ints
    pads: Ints
    activation_min: F32
    activation_max: F32


@lowers(conv_3d, conv_3d_transposed)
def lower_conv_3d(step: Step[Conv3DParams], target: Target) -> Lowered | None:
    (x, weights, *_, y), options = step.operands, step.params
    reaches = zip(y.shape[1:4], options.strides, weights.shape, options.dilations, strict=False)
    # On the host, NumPy's product of matrices is the faster.
    if not target.is_device or any(n * stride + taps * gap > INT32_MAX for n, stride, taps, gap in reaches):
        return None
    params = VolumeParams(
        pixels=prod(y.shape[:4]),
        depth=x.shape[4],
        channels=y.shape[4],
        input_sizes=x.shape[1:4],
        output_sizes=y.shape[1:4],
        taps=weights.shape[:3],
        strides=options.strides,
        dilations=options.dilations,
        pads=options.pads,
        activation_min=options.activation_range[0],
        activation_max=options.activation_range[1],
    )
    return one_call(f"om_{step.kernel.__name__}_f32", params, *step.inputs, y)
