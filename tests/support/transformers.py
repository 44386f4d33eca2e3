"""Encoders with the operators that the two converters write for them, and seeded weights."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8
from onert_py.graph import Activation
from tests.cores.sweep import dense
from tests.support.models import T, const
from tests.support.small_networks import Network


class Encoder(Network):
    """Its tensors are int8, [1, tokens, features]."""

    def __init__(self, tokens, features):
        super().__init__(INT8, tokens, features)

    def apply(self, name, inputs, shape, scale, zero_point=0, **options):
        return self._add(name, inputs, T(INT8, shape, scale, zero_point), **options)

    def project(self, x, features, activation=Activation.NONE):
        self.last = x
        _, tokens, depth = x.shape
        y = self._layer(dense(tokens, depth, features), activation)
        return self.reshape(y, (1, tokens, features))

    def reshape(self, x, shape):
        return self.apply("RESHAPE", [x, const(shape)], shape, x.scale, x.zero_point)

    def transpose(self, x, order):
        shape = tuple(x.shape[axis] for axis in order)
        return self.apply("TRANSPOSE", [x, const(order)], shape, x.scale, x.zero_point)

    def attend(self, x, heads):
        _, tokens, features = x.shape
        split = (1, tokens, heads, features // heads)
        orders = (0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)
        q, k, v = (self.transpose(self.reshape(self.project(x, features), split), order) for order in orders)
        square = (1, heads, tokens, tokens)
        scores = self.apply("BATCH_MATMUL", [q, k], square, 0.4, 5)
        scores = self.apply("MUL", [scores, _constant((), split[3] ** -0.5)], square, 0.08, 5)
        shares = self.apply("SOFTMAX", [scores], square, 1 / 256, -128, beta=1.0)
        mixed = self.apply("BATCH_MATMUL", [shares, v], v.shape, 0.03, -4)
        return self.project(self.reshape(self.transpose(mixed, orders[0]), x.shape), features)

    def row_mean(self, x, scale, zero_point):
        return self.apply("MEAN", [x, const([2])], (*x.shape[:2], 1), scale, zero_point, keep_dims=True)

    def inverse_deviation(self, x, mean):
        squares = self.apply("SQUARED_DIFFERENCE", [x, mean], x.shape, 0.12, -128)
        variance = self.row_mean(squares, 0.03, -128)
        padded = self.apply("ADD", [variance, _constant((), 0.03)], mean.shape, 0.03, -128)
        return self.apply("RSQRT", [padded], mean.shape, 0.008, -128)

    def keras_norm(self, x):
        """Keras also takes the centred values' mean, which is 0, and squares it in float."""
        mean = self.row_mean(x, 0.004, 3)
        centred = self.apply("SUB", [x, mean], x.shape, x.scale, 1)
        real = self._add("DEQUANTIZE", [self.row_mean(centred, 8e-9, 0)], T(FLOAT32, mean.shape))
        square = self._add("SQUARE", [real], T(FLOAT32, mean.shape))
        zero = self.apply("QUANTIZE", [square], mean.shape, 8e-9)
        inverse = self.apply("SUB", [self.inverse_deviation(x, mean), zero], mean.shape, 0.008, -128)
        factors = self.apply("MUL", [inverse, _constant(x.shape[2:], 1.0)], x.shape, 0.008, -128)
        return self.apply("MUL", [centred, factors], x.shape, 0.03, 1)

    def pytorch_norm(self, x):
        mean = self.row_mean(x, 0.004, 3)
        inverse = self.inverse_deviation(x, mean)
        offset = self.apply("MUL", [inverse, mean], mean.shape, 0.004, -9)
        scaled = self.apply("MUL", [x, inverse], x.shape, 0.03, -1)
        return self.apply("SUB", [scaled, offset], x.shape, 0.03, -4)


def _constant(shape, value):
    return T(INT8, shape, value / 255, -128, data=np.full(shape, 127, INT8))


def transformer(norm, tokens=49, features=64, heads=2, blocks=2):
    """`norm` is `Encoder.keras_norm` or `Encoder.pytorch_norm`."""
    net = Encoder(tokens, 40)
    x = net.project(net.input, features)
    for _ in range(blocks):
        net.attend(x, heads)
        x = norm(net, net.join("ADD", x))
        net.project(net.project(x, 2 * features, Activation.RELU), features)
        x = norm(net, net.join("ADD", x))
    net.apply("MEAN", [x, const([1])], (1, features), 0.01)
    return net.classify(12)
