"""Networks as PyTorch's converters write them: channels first, with transposes round each convolution."""

import math
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32
from onert_py.graph import Activation
from tests.support.models import Graph, T, build_model, const
from tests.support.small_networks import Network

TO_LAST, TO_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)


class TorchNetwork(Network):
    """Its tensors are [1, channels, height, width], but inside `channels_last`."""

    def moved(self, name, inputs, shape, **options):
        """An operator that keeps the last tensor's number format."""
        operands = [x if isinstance(x, T) else const(x) for x in inputs]
        return self._add(name, operands, replace(self.last, shape=tuple(shape)), **options)

    def transpose(self, order):
        return self.moved("TRANSPOSE", [self.last, list(order)], [self.last.shape[axis] for axis in order])

    def reshape(self, *shape):
        return self.moved("RESHAPE", [self.last, list(shape)], shape)

    def channels_last(self, taps, channels, **form):
        self.transpose(TO_LAST)
        self.conv((taps, taps), channels, Activation.NONE, **form)
        return self.transpose(TO_FIRST)

    def by_channel(self, name, values=None):
        """With a constant that has a value for each channel."""
        values = self.rng.uniform(0.5, 1.5, self.last.shape[1]) if values is None else values
        data = np.reshape(values, (-1, *[1] * (len(self.last.shape) - 2)))
        if self.dtype == FLOAT32:
            constant = const(data, FLOAT32)
        else:
            constant = T(self.dtype, data.shape, 1 / 64, 0, data=np.round(data * 64).astype(self.dtype))
        return self._add(name, [self.last, constant], self._tensor(self.last.shape))

    def block(self, taps, channels, clamp="RELU", **form):
        """A convolution and its batch norm, which only a float network has apart."""
        self.channels_last(taps, channels, **form)
        if self.dtype == FLOAT32:
            self.by_channel("MUL")
            self.by_channel("ADD", self.rng.normal(size=self.last.shape[1]))
        return self.moved(clamp, [self.last], self.last.shape) if clamp else self.last

    def shuffle(self, groups, as_gather=False):
        _, channels, *image = shape = self.last.shape
        if as_gather:
            order = np.arange(channels, dtype=np.int32).reshape(groups, -1).T.ravel()
            return self.moved("GATHER", [self.last, order], shape, axis=1)
        self.reshape(1, groups, channels // groups, *image)
        self.transpose((0, 2, 1, 3, 4))
        return self.reshape(*shape)

    def concatenate(self, first, axis=1):
        """It comes before the last tensor, which takes its number format."""
        self.last.scale, self.last.zero_point = first.scale, first.zero_point
        for op in reversed(self.ops):
            if op.name not in ("RELU", "TRANSPOSE"):
                break
            op.outputs[0].scale, op.outputs[0].zero_point = first.scale, first.zero_point
            op.inputs[0].scale, op.inputs[0].zero_point = first.scale, first.zero_point
        shape = list(first.shape)
        shape[axis] += self.last.shape[axis]
        return self.moved("CONCATENATION", [first, self.last], shape, axis=axis)

    def part(self, x, start, size):
        shape, self.last = (1, size, *x.shape[2:]), x
        return self.moved("SLICE", [x, [0, start, 0, 0], list(shape)], shape)

    def flatten(self):
        return self.reshape(1, math.prod(self.last.shape))

    def average(self):
        return self._add("MEAN", [self.last, const([2, 3])], self._tensor(self.last.shape[:2]))

    def model(self, *outputs):
        return build_model(Graph(self.ops, [self.input], list(outputs or [self.last])))


def residual(dtype):
    net = TorchNetwork(dtype, 3, 12, 10)
    skipped = net.block(3, 7, "RELU6")
    net.block(3, 7)
    net.block(3, 7, None)
    net.join("ADD", skipped)
    net.moved("RELU", [net.last], net.last.shape)
    net.block(3, 9, stride=2)
    net.average()
    return net.classify(5)


def shufflenet_v1(dtype, as_gather=False):
    """Each shuffle lies between grouped convolutions, so it cannot be folded."""
    net = TorchNetwork(dtype, 3, 16, 16)
    skipped = net.block(3, 120, "RELU6", stride=2)
    for groups in (2, 3, 4):
        net.block(1, 60 // groups, groups=groups)
        net.shuffle(groups, as_gather)
        net.block(3, 1, None, depthwise=True)
        net.block(1, 120 // groups, None, groups=groups)
        skipped = net.join("ADD", skipped)
    net.average()
    return net.classify(5)


def shufflenet_v2(dtype, as_gather=False, half=24):
    """Each unit passes half of its channels on as they are."""
    net = TorchNetwork(dtype, 3, 16, 16)
    x = net.block(3, 2 * half, "RELU6", stride=2)
    for _ in range(4):
        passed, _ = net.part(x, 0, half), net.part(x, half, half)
        net.block(1, half)
        net.block(3, 1, None, depthwise=True)
        net.block(1, half)
        net.concatenate(passed)
        x = net.shuffle(2, as_gather)
    net.block(3, 1, None, depthwise=True, stride=2)
    net.block(1, 32)
    net.average()
    return net.classify(5)
