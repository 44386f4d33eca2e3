"""Dynamic-range models, whose float activations meet int8 or four-bit weights."""

from onert_py.base.arrays import FLOAT32, INT8
from onert_py.graph import Activation
from tests.support.layers import random_layer
from tests.support.models import Graph, T, build_model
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
