"""Random operands for operators that broadcast, and the oracle that suits their type."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.graph import Activation
from tests.support.models import one_op_model
from tests.support.oracles import tflm
from tests.support.table import Case, random_shape, random_values

QUANTIZED_TYPES = (INT8, UINT8, INT16)
REALS = (FLOAT32, *QUANTIZED_TYPES)


def random_clamp(rng):
    return {"fused_activation_function": rng.choice([Activation.NONE, rng.integers(Activation.RELU6 + 1)])}


def broadcast_shapes(rng, count=2, rank=None):
    """The inputs' shapes, then the output's. The last axis is at times longer than a kernel's buffers."""
    full = np.array(random_shape(rng, rank))
    full[-1] = rng.choice([full[-1], rng.integers(1, 300)])
    shapes = [np.where(rng.random(len(full)) < rng.choice([0.5, 1]), full, 1).tolist() for _ in range(count)]
    shapes = [tuple(shape[rng.choice([0, rng.integers(len(full))]) :]) for shape in shapes]
    return *shapes, np.broadcast_shapes(*shapes)


def maybe_constant(rng, tensor):
    return (
        replace(tensor, data=random_values(rng, tensor.dtype, tensor.shape)) if rng.random() < 0.3 else tensor
    )


def tflm_case(op, inputs, y, runs=None, **options):
    """TFLM has no uint8 kernels, but the same arithmetic runs on int8 values that are 128 lower."""

    def lowered(values):
        return (values ^ 128).view(INT8) if values is not None and values.dtype == UINT8 else values

    def signed(x):
        return (
            replace(x, dtype=INT8, zero_point=x.zero_point - 128, data=lowered(x.data))
            if x.dtype == UINT8
            else x
        )

    def oracle(model, runs):
        twin = one_op_model(op, list(map(signed, inputs)), signed(y), **options)
        results = tflm(twin, [list(map(lowered, run)) for run in runs])
        return [[out.view(UINT8) ^ 128 if y.dtype == UINT8 else out] for (out,) in results]

    return Case(one_op_model(op, inputs, y, **options), oracle, runs)


def integer_case(op, inputs, y, function, runs=None, **options):
    """Against `function` on Python's own integers, wrapped to the output's type."""

    def oracle(model, runs):
        exact = [np.asarray(function(*(x.astype(object) for x in run))).astype(object) for run in runs]
        return [[np.asarray(result % np.array(2**64, object), np.uint64).astype(y.dtype)] for result in exact]

    return Case(one_op_model(op, inputs, y, **options), oracle, runs)
