"""Small float models, written an operator at a time."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from onert_py import Interpreter
from onert_py.executor.extension import ISA_VARIABLE
from onert_py.graph import Activation, Padding
from onert_py.training import Trainer
from tests.support.models import Graph, Op, T, build_model, const

NONE, RELU, RELU6 = Activation.NONE, Activation.RELU, Activation.RELU6
SAME, VALID = Padding.SAME, Padding.VALID


def trainer(model, engine, **settings):
    with mock.patch.dict(os.environ, {ISA_VARIABLE: engine}):
        return Trainer(model, backend="numpy" if engine == "numpy" else "native", **settings)


class Net:
    def __init__(self, *shape, seed=0):
        self.rng, self.x = np.random.default_rng(seed), T(np.float32, shape)
        self.inputs, self.ops, self.weights = [self.x], [], []

    def random(self, *shape, spread=1.0):
        return np.float32(self.rng.normal(0, spread, shape))

    def learnt(self, *shape, spread=0.3):
        self.weights.append(const(self.random(*shape, spread=spread)))
        return self.weights[-1]

    def op(self, name, inputs, shape=None, **options):
        y = T(np.float32, shape or inputs[0].shape)
        self.ops.append(Op(name, inputs, [y], options))
        return y

    def dense(self, x, channels, activation=NONE, depth=None, bias=True):
        size = int(np.prod(x.shape))
        depth = depth or size
        weights = self.learnt(channels, depth, spread=depth**-0.5)
        operands = [x, weights, self.learnt(channels) if bias else None]
        return self.op(
            "FULLY_CONNECTED", operands, (size // depth, channels), fused_activation_function=activation
        )

    def conv(
        self,
        x,
        channels,
        taps=(3, 3),
        strides=(1, 1),
        dilations=(1, 1),
        padding=SAME,
        activation=NONE,
        groups=1,
    ):
        depth = x.shape[3] // groups
        weights = self.learnt(channels, *taps, depth, spread=(taps[0] * taps[1] * depth) ** -0.5)
        return self._sliding("CONV_2D", x, weights, channels, strides, dilations, padding, activation)

    def depthwise(
        self, x, multiplier=1, taps=(3, 3), strides=(1, 1), dilations=(1, 1), padding=SAME, activation=NONE
    ):
        channels = x.shape[3] * multiplier
        weights = self.learnt(1, *taps, channels)
        return self._sliding(
            "DEPTHWISE_CONV_2D",
            x,
            weights,
            channels,
            strides,
            dilations,
            padding,
            activation,
            depth_multiplier=multiplier,
        )

    def _sliding(self, name, x, weights, channels, strides, dilations, padding, activation, **more):
        reach = [
            (taps - 1) * dilation + 1 for taps, dilation in zip(weights.shape[1:3], dilations, strict=True)
        ]
        return self.op(
            name,
            [x, weights, self.learnt(channels)],
            (x.shape[0], *_positions(x, reach, strides, padding), channels),
            stride_h=strides[0],
            stride_w=strides[1],
            dilation_h_factor=dilations[0],
            dilation_w_factor=dilations[1],
            padding=padding,
            fused_activation_function=activation,
            **more,
        )

    def pool(self, kind, x, taps=(2, 2), strides=(2, 2), padding=VALID, activation=NONE):
        return self.op(
            f"{kind}_POOL_2D",
            [x],
            (x.shape[0], *_positions(x, taps, strides, padding), x.shape[3]),
            filter_height=taps[0],
            filter_width=taps[1],
            stride_h=strides[0],
            stride_w=strides[1],
            padding=padding,
            fused_activation_function=activation,
        )

    def gru(self, x, units, sequences=False, time_major=False, bias=True):
        batch = x.shape[time_major]
        operands = [x]
        for depth in (x.shape[2], units):
            operands += [self.learnt(3 * units, depth), self.learnt(3 * units) if bias else None]
        shape = x.shape[:2] if sequences else (1, batch) if time_major else (batch, 1)
        operands.append(const(self.random(batch, units, spread=0.3)))
        return self.op("GRU", operands, (*shape, units), return_sequences=sequences, time_major=time_major)

    def softmax(self, x, beta=1.0):
        return self.op("SOFTMAX", [x], beta=beta)

    def model(self, *outputs):
        return build_model(
            Graph(self.ops, self.inputs, list(outputs or self.ops[-1].outputs)), dialect="circle"
        )

    def samples(self, count):
        return self.random(count, *self.x.shape)


def _positions(x, reach, strides, padding):
    covered = [size - (span - 1) * (padding == VALID) for size, span in zip(x.shape[1:3], reach, strict=True)]
    return [-(-size // stride) for size, stride in zip(covered, strides, strict=True)]


def outputs_of(model, samples):
    return Interpreter(model, backend="numpy").run_batch(samples)[0].reshape(len(samples), -1).astype(float)


def classifier(seed=0):
    """Operators 0, 1 and 3 have weights, of 5."""
    net = Net(1, 6, 5, 2, seed=seed)
    features = net.depthwise(net.conv(net.x, 5, activation=RELU), strides=(2, 1))
    net.softmax(net.dense(net.pool("MAX", features), 3))
    return net


def written_by(save):
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder, "file"))
        return path.read_bytes()


def checkpoint_of(learner):
    return written_by(learner.save_checkpoint)


def everything():
    net = Net(1, 7, 6, 2)
    net.inputs.append(gain := T(np.float32, (1, 1, 1, 6)))
    x = net.conv(net.x, 6, strides=(2, 1), activation=RELU6)
    x = net.op("ADD", [net.op("HARD_SWISH", [net.depthwise(x)]), net.op("MUL", [x, gain])])
    x = net.op(
        "CONCATENATION", [net.pool("MAX", x, padding=SAME), net.pool("AVERAGE", x)], (1, 2, 3, 12), axis=3
    )
    x = net.op(
        "MEAN",
        [net.op("PAD", [x, const([[0, 0], [0, 1], [1, 0], [0, 0]])], (1, 3, 4, 12)), const([1])],
        (1, 4, 12),
    )
    net.softmax(net.dense(net.dense(net.gru(x, 5), 9, RELU), 3))
    return net
