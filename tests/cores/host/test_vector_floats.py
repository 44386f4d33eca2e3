"""The vector kernels that take floats: functions, quantization and hybrid layers."""

from itertools import product

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, UINT8
from onert_py.graph import Padding
from tests.support.models import T, const, one_op_model
from tests.support.table import random_values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ODD = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 1e30, -1e30, 88.7, 88.8, -87, -100, -104, -200])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "options"),
    [*((op, {}) for op in ("EXP", "LOGISTIC", "TANH", "ELU", "GELU")), ("GELU", {"approximate": True})],
)
def test_functions_are_right_to_their_last_bits_everywhere(tester, op, options):
    sizes = np.geomspace(1e-30, 120, 2000)
    x = np.float32([*ODD, *sizes, *-sizes, *np.linspace(-10, 10, 2000)])
    got, want = tester.outputs(one_op_model(op, [T(FLOAT32, x.shape)], T(FLOAT32, x.shape), **options), x)
    # GELU's tail is fitted to an absolute error.
    np.testing.assert_allclose(got, want, rtol=1e-6, atol=2e-7 if op == "GELU" else 1.3e-38)


@pytest.mark.parametrize(
    ("op", "options"), [("RELU", {}), ("RELU6", {}), ("HARD_SWISH", {}), ("LEAKY_RELU", {"alpha": -0.3})]
)
def test_activations_around_the_edges_of_a_group(tester, op, options):
    for size in (1, *(n * tester.isa.lanes + step for n in (1, 4, 7) for step in (-1, 0, 1))):
        x = np.float32([*ODD, *tester.rng.normal(0, 4, size)])[tester.rng.permutation(size)]
        model = one_op_model(op, [T(FLOAT32, x.shape)], T(FLOAT32, x.shape), **options)
        np.testing.assert_allclose(*tester.outputs(model, x), rtol=3e-7)


def test_softmax_around_vector_edges(tester):
    for size in (*tester.channel_counts[1:], 700, 3000):
        x = np.float32(tester.rng.normal(size=(6, size)) * [[1], [50], [1e30], [1], [1], [1]])
        x[3:, 1] = -np.inf, np.inf, np.nan
        model = one_op_model("SOFTMAX", [T(FLOAT32, x.shape)], T(FLOAT32, x.shape), beta=0.5)
        np.testing.assert_allclose(*tester.outputs(model, x), rtol=1e-5, atol=1.3e-38)


@pytest.mark.parametrize(
    ("dtype", "zero_point"), [(INT8, -128), (INT8, 5), (UINT8, 0), (UINT8, 255)], ids=str
)
def test_quantizing_halves_and_odd_values(tester, dtype, zero_point):
    halves = np.float32(np.arange(-600, 600) / 4)
    for x in (ODD, ODD[:3], np.concatenate([ODD, halves, np.nextafter(halves, np.float32(0))])):
        model = one_op_model("QUANTIZE", [T(FLOAT32, x.shape)], T(dtype, x.shape, 0.5, zero_point))
        np.testing.assert_array_equal(*tester.outputs(model, x))


def hybrid(rng, op, x, weights, y, **options):
    channels = y[-1]
    scales, axis = rng.uniform(0.01, 0.02, channels), 3 * (op == "DEPTHWISE_CONV_2D")
    inputs = [T(FLOAT32, x), const(rng.integers(-127, 128, weights), INT8, scale=scales, axis=axis)]
    if op == "TRANSPOSE_CONV":
        inputs = [const(y, np.int32), *inputs[::-1]]
    return one_op_model(op, [*inputs, const(rng.normal(size=channels), FLOAT32)], T(FLOAT32, y), **options)


def lopsided(rng, dtype, shape):
    """Each sample gets another zero point."""
    return (rng.random(shape).T - rng.random(shape[0])).T.astype(dtype)


@pytest.mark.parametrize("asymmetric", [False, True])
def test_hybrid_dense_layers(tester, asymmetric):
    for channels, rows in product(tester.channel_counts, (1, 7, 17)):
        depth = int(tester.rng.integers(1, 150))
        shapes = (rows, depth), (channels, depth), (rows, channels)
        model = hybrid(tester.rng, "FULLY_CONNECTED", *shapes, asymmetric_quantize_inputs=asymmetric)
        tester.check(model, random_values, lopsided, lambda rng, dtype, shape: np.zeros(shape, dtype))


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"])
def test_hybrid_convolutions_pad_each_image_with_its_own_zero(tester, op):
    for depth, channels, stride in product((1, 5, 32), (2, 19), (1, 2)):
        x, weights = (3, 6, 8, depth), (channels, 3, 3, depth)
        options = {"padding": Padding.SAME, "stride_h": stride, "stride_w": stride}
        if op == "DEPTHWISE_CONV_2D":
            weights = 1, 3, 3, (channels := depth * (1 + channels % 2))
            options["depth_multiplier"] = channels // depth
        image = (6 * stride, 8 * stride) if op == "TRANSPOSE_CONV" else (6 // stride, 8 // stride)
        tester.check(
            hybrid(tester.rng, op, x, weights, (3, *image, channels), **options), lopsided, random_values
        )


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_a_value_that_is_not_finite_spoils_only_its_own_sample(tester, odd):
    x = np.float32(tester.rng.normal(size=(3, 70)))
    x[1, 69] = odd
    got, want = tester.outputs(hybrid(tester.rng, "FULLY_CONNECTED", x.shape, (9, 70), (3, 9)), x)
    assert np.isnan(got[1]).all()
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "SQUARED_DIFFERENCE"])
def test_arithmetic_on_rows_and_columns(tester, op):
    for size, order in product((16, 17, 47), (1, -1)):
        for shapes in [
            ((3, size), (3, size)),
            ((3, size), (size,)),
            ((3, size), (3, 1)),
            ((3, 1), (size,)),
            ((size,), ()),
        ]:
            inputs = [T(FLOAT32, shape) for shape in shapes[::order]]
            options = {} if op == "SQUARED_DIFFERENCE" else {"fused_activation_function": size % 2}
            tester.check(one_op_model(op, inputs, T(FLOAT32, np.broadcast_shapes(*shapes)), **options))


@pytest.mark.parametrize("op", ["MEAN", "SUM"])
def test_sums_of_rows(tester, op):
    for shape, axes in [((5, 16), [1]), ((2, 3, 37), [2]), ((3, 5, 7), [1, 2]), ((40,), [0])]:
        y = T(FLOAT32, shape[: axes[0]])
        tester.check(one_op_model(op, [T(FLOAT32, shape), const(axes, np.int32)], y))


@pytest.mark.parametrize("op", ["REDUCE_MAX", "REDUCE_MIN"])
def test_extremes_of_rows_pass_over_nan(tester, op):
    for size in (16, 17, 37):
        x = np.float32(tester.rng.normal(size=(8, size)) + np.c_[[9, -9, 0, 0, 0, 0, 0, 0]])
        x[2, 0], x[3, -1], x[4], x[5], x[6], x[7, -1] = np.nan, np.nan, np.nan, np.inf, -np.inf, 50
        model = one_op_model(op, [T(FLOAT32, x.shape), const([1], np.int32)], T(FLOAT32, (8,)))
        np.testing.assert_array_equal(*tester.outputs(model, x))


@pytest.mark.parametrize("is_transposed", [False, True])
def test_products_of_two_inputs(tester, is_transposed):
    for columns, rows in product(tester.channel_counts, (4, 53)):
        right = (2, 1, columns, 5) if is_transposed else (2, 1, 5, columns)
        inputs, y = [T(FLOAT32, (3, rows, 5)), T(FLOAT32, right)], T(FLOAT32, (2, 3, rows, columns))
        tester.check(one_op_model("BATCH_MATMUL", inputs, y, adjoint_rhs=is_transposed))
