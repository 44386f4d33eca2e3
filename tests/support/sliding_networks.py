"""Seeded random networks over a window of time, and the signals to slide them along."""

from dataclasses import replace

import numpy as np

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.graph import Padding
from tests.support.layers import Geometry, pick
from tests.support.models import Graph, Op, build_model, const
from tests.support.row_networks import Network
from tests.support.table import random_values


class SignalNetwork(Network):
    """Layers over [1, T, C], as converters write them."""

    def layer(self, x, geometry):
        """With its bias on the products' scale, as TFLM takes for granted."""
        y = super().layer(x, geometry)
        _, weights, bias = self.ops[-1].inputs
        if bias and x.scale:
            bias.scale = np.float32(x.scale) * np.float32(weights.scale)
        return y

    def causal(self, x, dilation=None, channels=8):
        (_, rows, depth), dilation = x.shape, dilation or pick(self.rng, 1, 2, 4, 16)
        longer = replace(x, shape=(1, rows + 2 * dilation, depth))
        self.apply("PAD", [x, const([[0, 0], [2 * dilation, 0], [0, 0]])], longer)
        image = self.reshaped(longer, (1, 1, *longer.shape[1:]))
        options = {"padding": Padding.VALID, "stride_h": 1, "stride_w": 1}
        options |= {"dilation_h_factor": 1, "dilation_w_factor": dilation}
        geometry = Geometry("CONV_2D", image.shape, (channels, 1, 3, depth), (1, 1, rows, channels), options)
        return self.reshaped(self.layer(image, geometry), (1, rows, channels))

    def spread_over_the_batch(self, x, dilation=None):
        """A dilated convolution as SPACE_TO_BATCH_ND, a plain one and BATCH_TO_SPACE_ND."""
        (_, rows, depth), block = x.shape, dilation or pick(self.rng, 2, 3, 4)
        before, extra = pick(self.rng, block, 2 * block), -rows % block
        length = (rows + extra) // block
        spread = replace(x, shape=(block, length + 2, depth))
        margins = const([[before, 2 * block - before + extra]])
        self.apply("SPACE_TO_BATCH_ND", [x, const([block]), margins], spread)
        image = self.reshaped(spread, (block, 1, length + 2, depth))
        options = {"padding": Padding.VALID, "stride_h": 1, "stride_w": 1}
        options |= {"dilation_h_factor": 1, "dilation_w_factor": 1}
        y = self.layer(
            image, Geometry("CONV_2D", image.shape, (8, 1, 3, depth), (block, 1, length, 8), options)
        )
        inputs = [self.reshaped(y, (block, length, 8)), const([block]), const([[0, extra]])]
        return self.apply("BATCH_TO_SPACE_ND", inputs, replace(y, shape=(1, rows, 8)))

    def transposed(self, x):
        return self.apply("TRANSPOSE", [x, const([0, 2, 1])], replace(x, shape=(1, x.shape[2], x.shape[1])))

    def channels_first(self, x):
        turned = self.transposed(x)
        return self.transposed(self.apply("RELU", [turned], self.tensor(turned.shape)))

    def gated(self, x):
        x = self.causal(x)
        halves = [replace(x, shape=(1, x.shape[1], 4)) for _ in range(2)]
        self.ops.append(Op("SPLIT", [const(2), x], halves, {"num_splits": 2}))
        return self.apply("MUL", halves, self.tensor(halves[0].shape))

    def cropped(self, x, rows=None):
        rows = rows or range(min(pick(self.rng, 0, 1, 3), x.shape[1] - 1), x.shape[1], pick(self.rng, 1, 2))
        ends = const([0, rows.start, 0]), const([1, rows.stop, x.shape[2]]), const([1, rows.step, 1])
        return self.apply("STRIDED_SLICE", [x, *ends], replace(x, shape=(1, len(rows), x.shape[2])))

    def pointwise_dense(self, x):
        shapes = x.shape, (4, x.shape[-1]), (*x.shape[:-1], 4)
        return self.layer(x, Geometry("FULLY_CONNECTED", *shapes, {"keep_num_dims": True}))

    def last_row(self, x):
        return self.cropped(x, range(x.shape[1] - 1, x.shape[1]))

    def stacked_pairs(self, x):
        return x if x.shape[1] % 2 else self.reshaped(x, (1, x.shape[1] // 2, 2 * x.shape[2]))


def signal_network(seed):
    """Gives the model and its time axis. Its input is plain, flat or channels-first."""
    rng = np.random.default_rng(seed)
    net = SignalNetwork(rng, pick(rng, INT8, INT8, INT16, FLOAT32))
    rows, depth, form = int(rng.integers(24, 90)), int(rng.integers(2, 6)), seed % 3
    source = net.tensor([(1, rows, depth), (1, rows * depth), (1, depth, rows)][form])
    x = net.causal(net.transposed(source) if form == 2 else net.reshaped(source, (1, rows, depth)))
    kinds = [net.causal, net.causal, net.window, net.residual, net.gated, net.cropped, net.channels_first]
    for _ in range(rng.integers(1, 5)):
        x = pick(rng, *kinds, net.stacked_pairs, net.pointwise, net.spread_over_the_batch)(x)
    y = pick(rng, net.head, net.last_row, lambda x: x)(x)
    return build_model(Graph(net.ops, [source], [y])), rows, 2 if form == 2 else 1


def wavenet(dilations, rows, channels=32, dtype=INT8):
    """It keeps far more rows than a run reads."""
    net = SignalNetwork(np.random.default_rng(0), dtype)
    source = x = net.tensor((1, rows, 4))
    for dilation in dilations:
        x = net.causal(x, dilation, channels)
    return build_model(Graph(net.ops, [source], [net.last_row(x)]))


def pooled_network(rows, channels=32, dtype=INT8):
    """As a motion classifier is: convolutions, the mean over time, and a dense layer."""
    net = SignalNetwork(np.random.default_rng(0), dtype)
    source = net.tensor((1, rows, 6))
    x = net.causal(net.causal(source, 1, channels), 1, channels)
    return build_model(Graph(net.ops, [source], [net.pointwise_dense(net.mean(x))]))


def hops_and_answers(model, rows, hop, axis=1, runs=None):
    """Each run's new rows, and what the whole model gives on the window that they end."""
    whole = Interpreter(model)
    (spec,) = whole.inputs
    per_row, runs = spec.shape[axis] // rows, runs or rows // hop + 4
    step, size = hop * per_row, spec.shape[axis]
    shape = (*spec.shape[:axis], runs * step, *spec.shape[axis + 1 :])
    new = random_values(np.random.default_rng(hop), spec.dtype, shape)
    signal = np.concatenate([np.full(spec.shape, spec.zero_point or 0, spec.dtype), new], axis)
    ends = range(size + step, signal.shape[axis] + 1, step)
    hops = [[signal.take(range(end - step, end), axis)] for end in ends]
    return hops, [whole.run(signal.take(range(end - size, end), axis)) for end in ends]


def assert_same(results, answers):
    for got, wanted in zip(zip(*results, strict=True), zip(*answers, strict=True), strict=True):
        tolerance = 1e-5 * np.abs(wanted).max() if wanted[0].dtype.kind == "f" else 0
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance)
