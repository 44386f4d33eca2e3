"""Dynamic-range models, whose float activations meet int8, four-bit or blockwise weights."""

import numpy as np

from onert_py.base.arrays import FLOAT16, FLOAT32, INT8, INT32
from onert_py.graph import Activation
from tests.support.layers import random_layer
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.small_networks import Network


class HybridNetwork(Network):
    """A dense layer rounds its input symmetrically unless told otherwise, and a convolution never does."""

    def __init__(self, *shape, stored=None, **dense_options):
        super().__init__(FLOAT32, *shape)
        self.stored, self.dense_options = stored, dense_options

    def _layer(self, geometry, activation):
        layer = random_layer(self.rng, geometry, FLOAT32, INT8, stored=self.stored)
        options = self.dense_options if geometry.op == "FULLY_CONNECTED" else geometry.options
        inputs, y = [self.last, layer.weights, layer.bias], T(FLOAT32, geometry.y)
        return self._add(geometry.op, inputs, y, fused_activation_function=activation, **options)

    def model(self):
        return build_model(Graph(self.ops, [self.input], [self.last]))


def hybrid_convolutions(stored=None):
    net = HybridNetwork(12, 12, 16, stored=stored)
    net.conv((3, 3), 32)
    net.conv((1, 1), 128, stride=2)
    net.conv((3, 3), 1, depthwise=True)
    net.conv((1, 1), 32)
    return net.model()


def hybrid_dense_layers(stored=None):
    net = HybridNetwork(640, stored=stored, asymmetric_quantize_inputs=True)
    net.dense(128)
    net.dense(64)
    net.dense(10, Activation.NONE)
    return net.model()


def in_blocks(rng, shape, size, bits=4, with_zero_points=False, scale_type=FLOAT16):
    """Weights with a scale for each `size` of them along their last axis."""
    counts, end = (*shape[:-1], -(-shape[-1] // size)), 1 << bits - 1
    scales = const(rng.uniform(0.05, 0.1, counts) / end, scale_type)
    zero_points = const(rng.integers(-3, 3, counts), INT32) if with_zero_points else None
    stored = "INT4" if bits < 8 else None
    return const(rng.integers(-end, end, shape, INT8), stored=stored, blocks=(scales, zero_points, size))


def blockwise_dense_layers(behind_dequantize=False, rows=1):
    rng, ops = np.random.default_rng(0), []
    first = x = T(FLOAT32, (rows, 640))
    for channels in (128, 64, 10):
        weights, y = in_blocks(rng, (channels, x.shape[1]), 32), T(FLOAT32, (rows, channels))
        if behind_dequantize:
            ops.append(Op("DEQUANTIZE", [weights], [T(FLOAT32, weights.shape)]))
            weights = ops[-1].outputs[0]
        ops.append(Op("FULLY_CONNECTED", [x, weights, None], [y]))
        x = y
    return build_model(Graph(ops, [first], [x]))
