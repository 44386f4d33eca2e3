"""Infinities, NaN and huge values go through float layers as they do in TFLM."""

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32
from onert_py.graph import Activation
from tests.cores.sweep import convolution, dense, model_of
from tests.support.exported import layer_op
from tests.support.models import T, const, one_op_model
from tests.support.oracles import tflm
from tests.support.table import ENGINES, load

GEOMETRIES = {
    "winograd": convolution((2, 7, 8, 19), (3, 3), 17),
    "winograd, valid": convolution((1, 8, 9, 16), (3, 3), 16, same=False),
    "few channels": convolution((1, 7, 8, 3), (3, 3), 2),
    "strided": convolution((1, 7, 8, 5), (3, 2), 9, stride=2),
    "depthwise": convolution((1, 7, 8, 5), (3, 3), 1, depthwise=True),
    "depthwise, multiplied": convolution((1, 7, 8, 9), (3, 3), 2, depthwise=True, stride=2),
    "dense": dense(5, 19, 7),
}


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan, 3e38, -1e20, 1e7])
@pytest.mark.parametrize("name", GEOMETRIES)
def test_one_extreme_input_reaches_only_the_sums_that_weigh_it(name, value):
    rng, geometry = np.random.default_rng(0), GEOMETRIES[name]
    op = layer_op(rng, geometry, FLOAT32)
    op.options = op.options | {"fused_activation_function": Activation.RELU6}
    weights = op.inputs[1].data
    weights[...] = rng.uniform(-0.3, 0.3, weights.shape) * rng.choice([0, 1e-20, 1, 1], weights.shape)
    model, runs = model_of([op]), []
    for place in (0, -1, rng.integers(np.prod(op.inputs[0].shape))):
        runs.append([rng.normal(size=op.inputs[0].shape).astype(FLOAT32)])
        runs[-1][0].flat[place] = value

    expected = tflm(model, runs)

    for engine in ENGINES:
        loaded = load(model, engine)
        for inputs, (right,) in zip(runs, expected, strict=True):
            np.testing.assert_allclose(loaded.run(*inputs)[0], right, rtol=1e-4, atol=1e-4, err_msg=engine)


def test_a_product_with_a_constant_matrix_keeps_an_infinity(engine):
    operands = [T(FLOAT32, (1, 2)), const([[1, -2], [3, 4]], FLOAT32)]
    net = load(one_op_model("BATCH_MATMUL", operands, T(FLOAT32, (1, 2))), engine)

    assert net.run(np.float32([[np.inf, 1]]))[0].tolist() == [[np.inf, -np.inf]]
