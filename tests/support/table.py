"""Registers operator cases, and holds an interpreter to a case's oracle."""

import os
import zlib
from dataclasses import dataclass
from unittest import mock

import numpy as np

from onert_py import Interpreter
from onert_py.executor.extension import ISA_VARIABLE, instruction_sets
from onert_py.formats import read_model
from tests.support.models import T
from tests.support.oracles import tflm

ENGINES = ["numpy", *instruction_sets()]
SEEDS = int(os.environ.get("ONERT_PY_TEST_SEEDS", 4))
MAGNITUDE_BITS = (0, 0, -9, 6, -4, 3, -11, 5)
FLOAT_TOLERANCE = 1e-4


@dataclass
class Case:
    model: bytes
    oracle: object = tflm
    runs: list | None = None
    """The inputs of each run, in order. By default, two runs on full-range random values."""
    steps: int = 0
    """How far integers may be from the oracle's. It is 0 wherever the oracle is TFLM."""


@dataclass(frozen=True)
class Entry:
    op: str
    dtype: object
    make: object

    def __str__(self):
        return f"{self.op}-{self.dtype}-{self.make.__name__}"

    def draw(self, seed):
        rng = np.random.default_rng([zlib.crc32(str(self).encode()), seed])
        drawn = self.make(rng, self.dtype, *[self.op][: self.make.__code__.co_argcount - 2])
        if drawn.runs is None:
            drawn.runs = [random_inputs(rng, drawn.model) for _ in range(2)]
        return drawn


ENTRIES = []


def case(ops, *dtypes):
    """Register `make(rng, dtype) -> Case` for each type, or `make(rng, dtype, op)` for several operators."""

    def register(make):
        for op in [ops] if isinstance(ops, str) else ops:
            ENTRIES.extend(Entry(op, dtype, make) for dtype in dtypes or [None])
        return make

    return register


def load(model, engine, **arguments):
    if engine == "numpy":
        return Interpreter(model, backend="numpy", **arguments)
    with mock.patch.dict(os.environ, {ISA_VARIABLE: engine}):
        return Interpreter(model, backend="native", **arguments)


def random_values(rng, dtype, shape):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True))
    return np.asarray(rng.random(shape) < 0.5 if dtype.kind == "b" else rng.normal(0, 3, shape), dtype)


def random_inputs(rng, model):
    graph = read_model(model).subgraphs[0]
    return [random_values(rng, graph.tensors[i].dtype, graph.tensors[i].shape) for i in graph.inputs]


def random_shape(rng, rank=None, most=6):
    return tuple(rng.integers(1, most + 1, rng.integers(1, 5) if rank is None else rank).tolist())


def _magnitude(rng):
    """One factor for all of a case's ranges. From its third seed on, they are far from 1."""
    entropy = rng.bit_generator.seed_seq.entropy
    seed = entropy[-1] if isinstance(entropy, list) else 0
    return 2.0 ** MAGNITUDE_BITS[seed % len(MAGNITUDE_BITS)]


def activation(rng, dtype, shape, span=None):
    """A tensor with random quantization, if its type has any. `span` is the width of its real range."""
    dtype = np.dtype(dtype)
    if dtype not in (np.int8, np.uint8, np.int16):
        return T(dtype, shape)
    scale = (span or _magnitude(rng) * np.exp(rng.uniform(0, 3.5))) / 2 ** (8 * dtype.itemsize)
    return T(dtype, shape, scale, 0 if dtype == np.int16 else int(random_values(rng, dtype, ())))


def assert_matches(got, want, steps=0, label=""):
    """Floats get 1e-4 of the output's peak. A float64 definition may stand for a float32 output."""
    assert len(got) == len(want), label
    for ours, theirs in zip(got, want, strict=True):
        assert ours.shape == theirs.shape, label
        if ours.dtype.kind in "fc":
            assert theirs.dtype.kind == ours.dtype.kind, label
            peak = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=FLOAT_TOLERANCE * peak, err_msg=label)
        elif steps:
            assert ours.dtype == theirs.dtype, label
            np.testing.assert_allclose(ours.astype(float), theirs, rtol=0, atol=steps, err_msg=label)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True, err_msg=label)


def check(drawn, label="", engines=ENGINES):
    """Every engine matches the oracle, before and after a reset."""
    assert drawn.oracle is not tflm or not drawn.steps, "TFLM's integers are matched exactly"
    expected = drawn.oracle(drawn.model, drawn.runs)
    for engine in engines:
        net = load(drawn.model, engine)
        for _ in range(2):
            for inputs, want in zip(drawn.runs, expected, strict=True):
                assert_matches(net.run(*inputs), want, drawn.steps, f"{label} on {engine}")
            net.reset()
