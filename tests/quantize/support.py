"""Quantizes a float model through the public function, and measures the result on fresh samples."""

from typing import NamedTuple

import numpy as np

from onert_py import Interpreter
from onert_py.analysis import quantize_model
from onert_py.base.fidelity import fidelity
from onert_py.base.fixedpoint import quantize
from onert_py.formats import read_model
from onert_py.graph import Padding
from onert_py.limits import DEFAULT_LIMITS
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.oracles import tflm

STEPS = {"stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1}


class Floats:
    """A float graph, an operator at a time. The loader infers the shapes that are left empty."""

    def __init__(self, *shapes):
        self.inputs = [T(np.float32, shape) for shape in shapes]
        self.ops, self.rng = [], np.random.default_rng(1)

    def add(self, op, *inputs, **options):
        self.ops.append(
            Op(op, [x if isinstance(x, T) else const(x) for x in inputs], [T(np.float32, ())], options)
        )
        return self.ops[-1].outputs[0]

    def weights(self, *shape):
        return (self.rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)

    def dense(self, x, depth, channels, **options):
        return self.add(
            "FULLY_CONNECTED", x, self.weights(channels, depth), self.weights(channels), **options
        )

    def conv(self, x, depth, channels, **options):
        weights, bias = self.weights(channels, 3, 3, depth), self.weights(channels)
        return self.add("CONV_2D", x, weights, bias, padding=Padding.SAME, **STEPS, **options)

    def model(self, *outputs, **more):
        return build_model(Graph(self.ops, self.inputs, list(outputs), "serve"), **more)


class Quantized(NamedTuple):
    report: object
    content: bytes

    @property
    def ops(self):
        return operators(self.content)

    def snr(self, model, samples, part=...):
        """Of the first output."""
        ours, theirs = (Interpreter(x).predict_batch(samples)[0][part] for x in (self.content, model))
        return fidelity([(ours, theirs)]).snr_db

    def runs(self, samples):
        (spec,) = Interpreter(self.content).inputs
        return [[quantize(x, spec.scale, spec.zero_point, spec.dtype)] for x in samples]


def operators(content):
    return [node.op for node in read_model(content, DEFAULT_LIMITS).subgraphs[0].nodes]


def drawn(model, count=60, seed=0):
    shape = Interpreter(model).inputs[0].shape
    return np.random.default_rng(seed).uniform(-1, 1, (count, *shape)).astype(np.float32)


def quantized(model, folder, data=None, **options):
    path = folder / "out.tflite"
    report = quantize_model(model, drawn(model) if data is None else data, path, **options)
    return Quantized(report, path.read_bytes())


def require_same_on_tflm(result, samples):
    runs, net = result.runs(samples[:3]), Interpreter(result.content)
    for inputs, expected in zip(runs, tflm(result.content, runs), strict=True):
        np.testing.assert_array_equal(net.run(*inputs)[0], expected[0])
