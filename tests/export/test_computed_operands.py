"""Layers with computed weights, suppression, FAKE_QUANT and Fourier transforms, as exported C.

Each test joins many unconnected operators in one model, so that one compilation serves them all.
"""

import shutil
from itertools import product

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import COMPLEX64, FLOAT32, INT8, INT16, INT32, UINT8
from tests.support.exported import CC, SANITIZERS, run_exported
from tests.support.layers import as_input, random_geometry, random_layer
from tests.support.models import TYPES, Graph, Op, T, build_model, const
from tests.support.oracles import tflm
from tests.support.table import ENGINES, assert_matches, load, random_inputs, random_values

pytestmark = pytest.mark.skipif(not shutil.which(CC), reason="there is no C compiler")

LAYERS = [
    ("FULLY_CONNECTED", 1),
    ("CONV_2D", 1),
    ("CONV_2D", 2),
    ("DEPTHWISE_CONV_2D", 1),
    ("TRANSPOSE_CONV", 1),
]


def joined(ops):
    inputs = [x for op in ops for x in op.inputs if x is not None and x.data is None]
    return build_model(Graph(ops, inputs, [y for op in ops for y in op.outputs]))


def assert_c_gives(wanted, model, inputs):
    assert_matches(run_exported(model, [inputs], SANITIZERS)[0], wanted, label="exported")
    assert_matches(load(model, ENGINES[-1]).run(*inputs), wanted, label="on the host")


def layer_op(layer, weights, bias):
    geometry = layer.geometry
    is_transposed = geometry.op == "TRANSPOSE_CONV"
    inputs = [const(layer.y.shape), weights, layer.x] if is_transposed else [layer.x, weights]
    return Op(geometry.op, [*inputs, bias], [layer.y], geometry.options)


@pytest.mark.parametrize(
    ("dtype", "weight_type"),
    [(FLOAT32, FLOAT32), (INT8, INT8), (UINT8, UINT8), (INT16, INT8), (INT16, UINT8), (INT16, INT16)],
    ids=str,
)
def test_computed_weights_and_biases_give_what_constant_ones_do(dtype, weight_type):
    rng, constant_ops, computed_ops, inputs, samples = np.random.default_rng(3), [], [], [], []
    for (op, groups), (feeds_weights, feeds_bias) in product(LAYERS, [(1, 0), (1, 1), (0, 1)]):
        form = {"per_channel": weight_type == INT8, "symmetric": weight_type == INT8 and feeds_bias}
        layer = random_layer(rng, random_geometry(rng, op, groups), dtype, weight_type, **form)
        weights = as_input(layer.weights) if feeds_weights else layer.weights
        bias = as_input(layer.bias) if feeds_bias else layer.bias
        samples.append(random_values(rng, dtype, layer.x.shape))
        values = {id(layer.x): samples[-1], id(weights): layer.weights.data, id(bias): layer.bias.data}
        constant_ops.append(layer_op(layer, layer.weights, layer.bias))
        computed_ops.append(layer_op(layer, weights, bias))
        inputs += [values[id(x)] for x in computed_ops[-1].inputs if x.data is None]

    wanted = Interpreter(joined(constant_ops), backend="numpy").run(*samples)

    assert_c_gives(wanted, joined(computed_ops), inputs)


@pytest.mark.parametrize("is_its_own_key", [False, True])
def test_attention_in_the_least_ram_reads_its_keys_whole(is_its_own_key):
    rng = np.random.default_rng(4)
    shapes = [(48, 4), (48, 32), (48, 32), (48, 48), (48, 2)]
    x, queries, keys, scores, y = (T(INT8, shape, 0.1, 0) for shape in shapes)

    def dense(source, result):
        weights = const(rng.integers(-20, 20, (result.shape[1], source.shape[1])), INT8, scale=0.01)
        return Op("FULLY_CONNECTED", [source, weights, None], [result])

    attend = Op("FULLY_CONNECTED", [queries, queries if is_its_own_key else keys, None], [scores])
    ops = [dense(x, keys)] * (not is_its_own_key) + [dense(x, queries), attend, dense(scores, y)]
    model, runs = build_model(Graph(ops, [x], [y])), [[rng.integers(-20, 20, x.shape).astype(INT8)]]

    assert_matches(run_exported(model, runs, SANITIZERS, ram=3000)[0], tflm(model, runs)[0])


def test_suppression_takes_its_thresholds_as_inputs():
    rng, ops, inputs = np.random.default_rng(5), [], []
    for sigma, count, most in product([None, 0, 0.4], [1, 80], [3, 100]):
        settings = [0.5, 0.2] + [sigma] * (sigma is not None)
        operands = [T(FLOAT32, (count, 4)), T(FLOAT32, (count,)), const(most, INT32)]
        outputs = [T(INT32, (most,)), *[T(FLOAT32, (most,))] * (sigma is not None), T(INT32, ())]
        name = f"NON_MAX_SUPPRESSION_V{4 if sigma is None else 5}"
        ops.append(Op(name, operands + [T(FLOAT32, ()) for _ in settings], outputs))
        tied_scores = rng.integers(0, 10, count) / 10
        inputs += [np.asarray(x, FLOAT32) for x in (rng.random((count, 4)), tied_scores, *settings)]
    model = joined(ops)

    assert_c_gives(Interpreter(model, backend="numpy").run(*inputs), model, inputs)


def test_fake_quant_rounds_as_numpy_does_between_two_steps():
    options = {"min": -1.3, "max": 5.0, "num_bits": 6}
    model = joined([Op("FAKE_QUANT", [T(FLOAT32, (161,))], [T(FLOAT32, (161,))], options)])
    halves = np.linspace(-2, 6, 161, dtype=FLOAT32)

    (got,) = run_exported(model, [[halves]], ["-O2"])[0]

    np.testing.assert_array_equal(got, Interpreter(model, backend="numpy").run(halves)[0])


def test_a_real_transform_may_have_any_lengths():
    lengths = [(1, 1), (1, 2), (1, 3), (1, 400), (1, 202), (1, 45), (1, 97), (6, 10), (7, 9), (4, 8), (5, 1)]
    ops = [
        Op("RFFT2D", [T(FLOAT32, (2, 6, max(w - 1, 4))), const([h, w])], [T(COMPLEX64, (2, h, w // 2 + 1))])
        for h, w in lengths
    ]
    model = joined(ops)
    inputs = random_inputs(np.random.default_rng(6), model)

    wanted = [np.fft.rfft2(x.astype(float), each) for x, each in zip(inputs, lengths, strict=True)]

    assert_c_gives(wanted, model, inputs)


@pytest.mark.parametrize("dtype", [FLOAT32, INT16, INT32], ids=str)
def test_the_signal_librarys_transforms_match_tflm(dtype):
    ops = []
    for length in (4, 6, 10, 16, 30, 64, 120, 400):
        options = {"T": TYPES[dtype.name.upper()], "fft_length": length}
        ops.append(Op("SignalRfft", [T(dtype, (2, length - 1))], [T(dtype, (2, length + 2))], options))
        ops.append(Op("SignalIrfft", [T(dtype, (2, length + 2))], [T(dtype, (2, length))], options))
    model = joined(ops)
    inputs = random_inputs(np.random.default_rng(7), model)

    assert_c_gives(tflm(model, [inputs])[0], model, inputs)


def test_complex_numbers_are_cast_and_multiplied():
    rng = np.random.default_rng(8)
    a, b, real = (random_values(rng, FLOAT32, shape) for shape in [(3, 5, 2), (5, 2), (7,)])
    a, b = (pairs.view(COMPLEX64)[..., 0] for pairs in (a, b))
    ops = [
        Op("MUL", [T(COMPLEX64, a.shape), T(COMPLEX64, b.shape)], [T(COMPLEX64, a.shape)]),
        Op("CAST", [T(FLOAT32, real.shape)], [T(COMPLEX64, real.shape)]),
        Op("CAST", [T(COMPLEX64, a.shape)], [T(FLOAT32, a.shape)]),
    ]

    assert_c_gives([a * b, real.astype(COMPLEX64), a.real], joined(ops), [a, b, real, a])


def test_inverse_and_complex_transforms_may_have_any_lengths():
    rng, ops, inputs, wanted = np.random.default_rng(9), [], [], []
    for height, width in [(1, 1), (4, 16), (6, 15), (7, 34)]:
        x = random_values(rng, FLOAT32, (2, height, width, 2)).view(COMPLEX64)[..., 0]
        for name in ("fft", "ifft", "fft2", "ifft2", "irfft", "irfft2"):
            lengths = {"irfft": [width + 4], "irfft2": [height + 1, width]}.get(name)
            arguments = [] if lengths is None else [lengths if "2" in name else lengths[0]]
            wanted.append(getattr(np.fft, name)(x.astype(complex), *arguments))
            operands = [T(COMPLEX64, x.shape), *([] if lengths is None else [const(lengths)])]
            y = T(COMPLEX64 if lengths is None else FLOAT32, wanted[-1].shape)
            ops.append(Op(f"Flex{name.upper().replace('2', '2D')}", operands, [y]))
            inputs.append(x)

    assert_c_gives(wanted, joined(ops), inputs)
