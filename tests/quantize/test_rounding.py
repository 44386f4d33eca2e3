import itertools

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Padding
from onert_py.quantize.budget import cheapest_cover
from onert_py.quantize.layers import layers_by_weights
from onert_py.quantize.rounding import Rounder, Rows, nearest
from tests.quantize.support import Floats, drawn


@pytest.mark.parametrize("seed", range(12))
def test_a_layers_rows_times_its_matrix_are_its_output(seed):
    rng, net = np.random.default_rng(seed), Floats((2, 7, 8, 4))
    (height, width), (stride_h, stride_w) = rng.integers(1, 4, (2, 2)).tolist()
    steps = {"stride_h": stride_h, "stride_w": stride_w, "padding": Padding(seed // 3 % 2)}
    if seed % 3 == 2:
        extra = [
            max(taps - stride, 0) * steps["padding"]
            for taps, stride in ((height, stride_h), (width, stride_w))
        ]
        shape = [2, 7 * stride_h + extra[0], 8 * stride_w + extra[1], 6]
        y = net.add("TRANSPOSE_CONV", shape, net.weights(6, height, width, 4), *net.inputs, **steps)
    else:
        op, shape = [("CONV_2D", (6, height, width, 2)), ("DEPTHWISE_CONV_2D", (1, height, width, 8))][
            seed % 3
        ]
        y = net.add(op, *net.inputs, net.weights(*shape), dilation_h_factor=2, dilation_w_factor=1, **steps)
    x = drawn(net.model(y), 3)
    (expected,) = Interpreter(net.model(y)).run_batch(x)
    y.shape = expected.shape[1:]
    ((layer,),) = layers_by_weights(LoadedModel(net.model(y)).model.subgraphs[0])

    rows = layer.rows(x, np.arange(expected.size // layer.channels))
    got = rows @ layer.matrix.reshape(layer.groups, -1, rows.shape[2]).swapaxes(1, 2)
    np.testing.assert_allclose(got.swapaxes(0, 1).reshape(expected.shape), expected, atol=1e-5)


@pytest.mark.parametrize("depth", [48, 1301])
def test_rounding_for_the_outputs_beats_rounding_each_weight(depth):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(1200, 8)) @ rng.normal(size=(8, depth)) + 3).astype(np.float32)
    matrix, least = rng.normal(size=(5, depth)).astype(np.float32), np.zeros(5)
    fitted = Rounder(matrix, Rows(x[None, :1000], x[None, :1000]), 0.01).rounded(4, least)

    def error(weights):
        return np.square(
            x[1000:] @ (weights.values * weights.scales[:, None] - matrix).T + weights.bias_change
        ).mean()

    assert fitted.values.min() >= -8 and fitted.values.max() <= 7
    assert error(fitted) < error(nearest(matrix, 4, least)) / 20


@pytest.mark.parametrize("seed", range(10))
def test_the_cheapest_cover_is_that_of_an_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    savings, costs = rng.integers(0, 500, 7), rng.random(7)
    wanted = int(rng.integers(1, savings.sum()))
    taken = cheapest_cover(savings, costs, wanted)

    assert savings @ taken >= wanted
    choices = map(np.array, itertools.product((0, 1), repeat=7))
    assert costs @ taken == pytest.approx(min(costs @ x for x in choices if savings @ x >= wanted))
