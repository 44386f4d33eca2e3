"""CONV_3D and CONV_3D_TRANSPOSE."""

import itertools
import math
from functools import partial

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, Shape
from onert_py.base.records import record
from onert_py.graph import Options
from onert_py.graph.step import Step
from onert_py.graph.traits import Weights
from onert_py.graph.windows import check_window_memory, sweep, windows
from onert_py.limits import WORK_PER_CALL, WORK_PER_TAP
from onert_py.ops.fused_activation import float_range
from onert_py.ops.layers import weighted_sums as sums
from onert_py.ops.movement.spreading import landing
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@record(eq=True)
class Conv3DParams:
    strides: Shape
    dilations: Shape
    pads: Shape
    activation_range: tuple[float, float]


@operator("CONV_3D", (FLOAT32,), inputs=(2, 3), weights=[Weights(bias=2, axis=4)], fuses_activation=True)
def configure_conv_3d(node: NodeView) -> Step:
    options, x, weights = node.options, node.input(0, rank=5), node.input(1, FLOAT32, rank=5)
    *taps, depth, channels = weights.shape
    require(weights.size and depth == x.shape[4], f"its filter {weights} does not suit {x}")
    strides, dilations = _steps(options)
    sweeps = list(map(partial(sweep, padding=options.padding), x.shape[1:4], taps, strides, dilations))
    work = check_window_memory(node.context.limits, x, sweeps, copied_taps=weights.size // (depth * channels))
    _, positions, *_, pads = zip(*sweeps, strict=True)
    y = node.output(0, (x.shape[0], *positions, channels), FLOAT32)
    params = Conv3DParams(strides, dilations, pads, float_range(options.fused_activation_function))
    inputs = (x, weights, sums.bias_of(node, x, channels))
    return Step(conv_3d, params, inputs, (y,), y.size * weights.size // channels, other_work=work)


def _steps(options: Options) -> tuple[Shape, Shape]:
    """The strides and the dilations."""
    strides = (options.stride_d, options.stride_h, options.stride_w)
    return strides, (options.dilation_d_factor, options.dilation_h_factor, options.dilation_w_factor)


def conv_3d(params: Conv3DParams, x: Array, weights: Array, bias: Array | None, out: Array) -> None:
    patches = windows(x, out.shape[1:4], weights.shape[:3], params.strides, params.dilations, params.pads, 0)
    total = np.tensordot(patches, weights, axes=4)
    np.clip(total if bias is None else total + bias.ravel(), *params.activation_range, out=out)


@operator(
    "CONV_3D_TRANSPOSE",
    (FLOAT32,),
    inputs=(3, 4),
    typed_by=2,
    weights=[Weights(bias=3, input=2, axis=3)],
    fuses_activation=True,
)
def configure_conv_3d_transposed(node: NodeView) -> Step:
    options, x, weights = node.options, node.input(2, rank=5), node.input(1, FLOAT32, rank=5)
    (*taps, channels, depth), sizes = weights.shape, node.integers(0)[1:-1]
    require(weights.size and depth == x.shape[4], f"its filter {weights} does not suit {x}")
    require(len(sizes) == 3 and min(sizes) >= 0, f"its output cannot have the shape {list(node.integers(0))}")
    strides, dilations = _steps(options)
    # The padding is that of the convolution that this one reverses.
    _, positions, *_, pads = zip(
        *map(partial(sweep, padding=options.padding), sizes, taps, strides, dilations), strict=True
    )
    require(positions == x.shape[1:4], f"its output, of {list(sizes)}, does not suit {x}")
    y = node.output(0, (x.shape[0], *sizes, channels), FLOAT32)
    params = Conv3DParams(strides, dilations, pads, float_range(options.fused_activation_function))
    inputs, macs = (x, weights, sums.bias_of(node, x, channels, position=3)), x.size * weights.size // depth
    # NumPy takes a call for each tap, and C tries each tap at each output.
    work = math.prod(taps) * (WORK_PER_CALL + WORK_PER_TAP * y.size)
    return Step(conv_3d_transposed, params, inputs, (y,), macs, other_work=work)


def conv_3d_transposed(
    params: Conv3DParams, x: Array, weights: Array, bias: Array | None, out: Array
) -> None:
    """Each tap of the filter adds its image of the input to a strided part of the output."""
    total = np.zeros(out.shape, FLOAT32)
    for tap in itertools.product(*map(range, weights.shape[:3])):
        offsets = np.multiply(tap, params.dilations) - params.pads
        sources, targets = zip(
            *map(landing, x.shape[1:4], out.shape[1:4], offsets, params.strides), strict=True
        )
        total[:, *targets] += x[:, *sources] @ weights[tap].T
    np.clip(total if bias is None else total + bias.ravel(), *params.activation_range, out=out)
