"""Random convolutions and dense layers: a geometry, then tensors in some number format."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, INT32, INT64
from onert_py.graph import Activation, Padding
from tests.support.models import T, const, one_op_model
from tests.support.oracles import litert
from tests.support.table import activation

CLAMPS = [Activation.NONE, Activation.RELU, Activation.RELU_N1_TO_1, Activation.RELU6]


@dataclass
class Geometry:
    op: str
    x: tuple
    weights: tuple
    y: tuple
    options: dict = field(default_factory=dict)

    @property
    def channel_axis(self):
        return {"DEPTHWISE_CONV_2D": 3, "CONV_3D": 4}.get(self.op, 0)


@dataclass
class Layer:
    geometry: Geometry
    x: T
    weights: T
    bias: T | None
    y: T

    def model(self, short=False, **options):
        """`short` leaves an absent bias out of the input list, in place of index -1."""
        op, inputs = self.geometry.op, [self.x, self.weights, self.bias]
        if op == "TRANSPOSE_CONV":
            inputs = [const(self.y.shape), self.weights, self.x, self.bias]
        inputs = inputs[:-1] if short and self.bias is None else inputs
        return one_op_model(op, inputs, self.y, **self.geometry.options | options)

    def in_float(self, model, runs):
        """An oracle: LiteRT runs the same layer on real values, and its outputs are quantized."""
        weights, bias = (x and const(real(x, x.data), FLOAT32) for x in (self.weights, self.bias))
        twin = Layer(self.geometry, T(FLOAT32, self.x.shape), weights, bias, T(FLOAT32, self.y.shape))
        results = litert(twin.model(), [[real(self.x, x).astype(FLOAT32)] for (x,) in runs])
        return [[quantized(self.y, y)] for (y,) in results]


def real(tensor, values):
    if tensor.scale is None:
        return values
    along_axis = [-1 if axis == tensor.axis else 1 for axis in range(values.ndim)]
    centred = values.astype(float) - np.reshape(tensor.zero_point, along_axis)
    return centred * np.float32(tensor.scale).reshape(along_axis)


def quantized(tensor, values):
    if tensor.scale is None:
        return values
    bounds = np.iinfo(tensor.dtype)
    steps = np.round(values / tensor.scale) + tensor.zero_point
    return np.clip(steps, bounds.min, bounds.max).astype(tensor.dtype)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_weights(rng, dtype, shape, peak=1.0, *, axis=None, stored=None, symmetric=True):
    """Constant weights of about +-`peak`, with a scale for each index along `axis` if there is one."""
    if dtype == FLOAT32:
        return const(rng.uniform(-peak, peak, shape), FLOAT32)
    top = 15 if stored else np.iinfo(dtype).max - np.iinfo(dtype).min
    low, high = (0, top) if np.dtype(dtype).kind == "u" else (-(top // 2), top // 2)
    count = 1 if axis is None else shape[axis]
    return const(
        rng.integers(low, high, shape, dtype, endpoint=True),
        scale=np.float32(rng.uniform(0.5, 1, count) * 2 * peak / top),
        zero_point=0 if symmetric else rng.integers(low + top // 4, high - top // 4, count),
        axis=axis or 0,
        stored=stored,
    )


def random_bias(rng, dtype, count, scale=None, peak=1.0):
    values = rng.uniform(-peak, peak, count)
    if dtype == FLOAT32:
        return const(values, FLOAT32)
    return const(np.clip(values / scale, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype, scale=scale)


def random_layer(rng, geometry, dtype, weight_type, bias_type="usual", per_channel=True, **weight_form):
    """Scales are such that outputs spread over their range and sometimes saturate."""
    channels = geometry.y[-1]
    peak = 2 / math.sqrt(math.prod(geometry.weights) // channels)
    axis = geometry.channel_axis if per_channel else None
    weights = random_weights(rng, weight_type, geometry.weights, peak, axis=axis, **weight_form)
    x = activation(rng, dtype, geometry.x, span=rng.uniform(4, 8))
    y = activation(rng, dtype, geometry.y, span=rng.uniform(8, 24))
    if isinstance(bias_type, str):
        bias_type = {FLOAT32: FLOAT32, INT16: INT64}.get(dtype, INT32)
    bias_scale = x.scale and np.float32(x.scale) * weights.scale
    bias = None if bias_type is None else random_bias(rng, bias_type, channels, bias_scale)
    return Layer(geometry, x, weights, bias, y)


def as_input(tensor):
    return tensor and replace(tensor, data=None)


def random_geometry(rng, op, groups=1):
    batch, depth, channels = rng.integers(1, [3, 10, 20]).tolist()
    options = {"fused_activation_function": pick(rng, *CLAMPS)}
    if op == "FULLY_CONNECTED":
        depth, keeps_axes = int(rng.integers(1, 80)), pick(rng, False, True)
        rows = (batch, 3, 2)[: rng.integers(1, 4)]
        y = (*rows, channels) if keeps_axes else (math.prod(rows), channels)
        return Geometry(op, (*rows, depth), (channels, depth), y, options | {"keep_num_dims": keeps_axes})
    options["padding"] = pick(rng, *Padding)
    axes = [_random_axis(rng, op, name, options) for name in ("dhw" if op == "CONV_3D" else "hw")]
    sizes, taps, positions = zip(*axes, strict=True)
    if op == "TRANSPOSE_CONV":
        sizes, positions = positions, sizes
    if op == "DEPTHWISE_CONV_2D":
        options["depth_multiplier"] = pick(rng, 1, 1, 2, 3)
        channels = depth * options["depth_multiplier"]
    weights = {"DEPTHWISE_CONV_2D": (1, *taps, channels), "CONV_3D": (*taps, depth, channels)}.get(
        op, (channels * groups, *taps, depth)
    )
    x, y = (batch, *sizes, depth * groups), (batch, *positions, channels * groups)
    return Geometry(op, x, weights, y, options)


def _random_axis(rng, op, name, options):
    """The size, taps and positions along one axis. Its stride and dilation go into `options`."""
    taps, stride, dilation, spare = rng.integers([1, 1, 1, 0], [5, 4, 3, 7]).tolist()
    options[f"stride_{name}"] = stride
    if op == "TRANSPOSE_CONV":
        dilation = 1
    else:
        options[f"dilation_{name}_factor"] = dilation
    covered = spare + 1
    size = covered if options["padding"] == Padding.SAME else covered + (taps - 1) * dilation
    return size, taps, -(-covered // stride)
