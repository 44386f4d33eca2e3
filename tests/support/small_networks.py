"""Networks of the shapes that people deploy, with awkward channel counts and seeded weights, in any type."""

import math

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.graph import Activation, Padding
from tests.cores.sweep import WEIGHT_TYPES, convolution, dense
from tests.support.layers import random_layer
from tests.support.models import Graph, Op, T, build_model, const


class Network:
    """Each method adds an operator on the last tensor, and returns its output."""

    def __init__(self, dtype, *shape):
        self.dtype, self.rng, self.ops = dtype, np.random.default_rng(0), []
        self.input = self.last = self._tensor((1, *shape))

    def _tensor(self, shape, is_positive=False):
        if self.dtype == FLOAT32:
            return T(FLOAT32, shape)
        scale = self.rng.uniform(5, 6) / 256**self.dtype.itemsize
        if self.dtype == INT16:
            return T(INT16, shape, 2 * scale)
        return T(INT8, shape, scale, -128) if is_positive else T(INT8, shape, 2 * scale, 3)

    def _add(self, name, inputs, y, **options):
        self.ops.append(Op(name, inputs, [y], options))
        self.last = y
        return y

    def _layer(self, geometry, activation):
        layer = random_layer(self.rng, geometry, self.dtype, WEIGHT_TYPES[self.dtype])
        if self.dtype != FLOAT32:
            layer.bias.scale = np.float32(self.last.scale) * layer.weights.scale
        y, options = self._tensor(geometry.y, activation != Activation.NONE), geometry.options
        inputs = [self.last, layer.weights, layer.bias]
        return self._add(geometry.op, inputs, y, fused_activation_function=activation, **options)

    def conv(self, taps, channels, activation=Activation.RELU, **form):
        return self._layer(convolution(self.last.shape, taps, channels, **form), activation)

    def dense(self, channels, activation=Activation.RELU):
        return self._layer(dense(1, math.prod(self.last.shape), channels), activation)

    def join(self, name, other):
        return self._add(name, [other, self.last], self._tensor(other.shape))

    def pool(self, name, height, width):
        x, (_, rows, columns, channels) = self.last, self.last.shape
        y = T(x.dtype, (1, rows // height, columns // width, channels), x.scale, x.zero_point)
        window = {"filter_height": height, "filter_width": width, "stride_h": height, "stride_w": width}
        return self._add(name, [x], y, padding=Padding.VALID, **window)

    def pad(self, sides):
        x = self.last
        shape = tuple(size + sum(each) for size, each in zip(x.shape, sides, strict=True))
        return self._add("PAD", [x, const(sides)], T(x.dtype, shape, x.scale, x.zero_point))

    def mean(self):
        y = self._tensor((1, 1, 1, self.last.shape[3]), is_positive=True)
        return self._add("MEAN", [self.last, const([1, 2])], y, keep_dims=True)

    def classify(self, classes):
        self.dense(classes, Activation.NONE)
        quantization = {INT8: (1 / 256, -128), INT16: (2.0**-15, 0), FLOAT32: ()}[self.dtype]
        y = self._add("SOFTMAX", [self.last], T(self.dtype, (1, classes), *quantization), beta=1.0)
        return build_model(Graph(self.ops, [self.input], [y]))


def lenet(dtype):
    net = Network(dtype, 32, 32, 3)
    for channels in (6, 13):
        net.conv((5, 5), channels, same=False)
        net.pool("MAX_POOL_2D", 2, 2)
    net.dense(50)
    return net.classify(10)


def thin_decoder(dtype):
    """The ends of a segmenter: a grey image goes in, and a mask comes out."""
    net = Network(dtype, 32, 32, 1)
    for taps, channels in ((3, 3), (3, 6), (1, 2), (3, 5), (3, 1)):
        net.conv((taps, taps), channels)
    return build_model(Graph(net.ops, [net.input], [net.last]))


def odd_convolutions(dtype):
    net = Network(dtype, 24, 24, 3)
    net.conv((3, 3), 7)
    net.pool("MAX_POOL_2D", 2, 2)
    skipped = net.conv((3, 3), 13)
    net.conv((3, 3), 13, Activation.NONE, dilation=2)
    net.join("ADD", skipped)
    net.pool("AVERAGE_POOL_2D", 2, 2)
    net.conv((3, 3), 21)
    net.mean()
    return net.classify(5)


def inverted_residuals(dtype):
    net = Network(dtype, 48, 48, 3)
    skipped = net.conv((3, 3), 11, Activation.RELU6, stride=2)
    for channels, taps, stride in ((11, 3, 1), (18, 5, 2), (18, 3, 1), (27, 3, 2)):
        net.conv((1, 1), 3 * skipped.shape[3], Activation.RELU6)
        wide = net.conv((taps, taps), 1, Activation.RELU6, stride=stride, depthwise=True)
        if taps == 5:
            net.mean()
            net.conv((1, 1), wide.shape[3])
            net.join("MUL", wide)
        narrow = net.conv((1, 1), channels, Activation.NONE)
        skipped = net.join("ADD", skipped) if stride == 1 else narrow
    net.mean()
    return net.classify(7)


def along_time(dtype):
    net = Network(dtype, 1, 128, 6)
    net.conv((1, 5), 3, Activation.NONE, depthwise=True)
    net.conv((1, 1), 22)
    for dilation, groups in ((1, 1), (2, 2)):
        net.conv((1, 7), 30 // groups, dilation=dilation, groups=groups)
        net.pool("MAX_POOL_2D", 1, 2)
    net.dense(33)
    return net.classify(6)


NETWORKS = lenet, odd_convolutions, inverted_residuals, along_time
