"""Layers whose accumulators wrap round in TFLM: we give the definition's values, and `check` says so."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py.analysis import check_model
from onert_py.base.arrays import INT8, INT16, INT32, INT64, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.export import measure_on_target
from tests.support.exported import needs_tools, run_exported
from tests.support.layers import as_input, random_geometry, random_layer, real
from tests.support.models import T, const, one_op_model
from tests.support.oracles import tflm
from tests.support.table import ENGINES, load, random_values

LAYERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")
TYPES = {
    "int8": (INT8, INT32),
    "uint8": (UINT8, INT32),
    "16x8": (INT16, INT64),
    "narrow 16x8": (INT16, INT32),
}


def ordinary(rng, op, types):
    dtype, bias_type = TYPES[types]
    geometry = random_geometry(rng, op)
    geometry.options["fused_activation_function"] = 0
    weight_type = UINT8 if dtype == UINT8 else INT8
    return random_layer(
        rng, geometry, dtype, weight_type, bias_type, per_channel=False, symmetric=dtype != UINT8
    )


def with_extreme_bias(rng, layer):
    """Every other channel has a bias at an end of its type."""
    bias, bounds = layer.bias.data.copy(), np.iinfo(layer.bias.dtype)
    bias[::2] = rng.choice([bounds.min, bounds.max], len(bias[::2]))
    return replace(layer, bias=replace(layer.bias, data=bias))


def with_fine_output(rng, layer):
    """As calibration leaves a layer that its bias always kept at zero."""
    bias = rng.choice([-1, 1], layer.bias.shape) * rng.integers(2**28, 2**30, layer.bias.shape)
    scale = float(layer.bias.scale[0]) / 2 ** rng.uniform(4, 18)
    bias = replace(layer.bias, data=bias.astype(layer.bias.dtype))
    return replace(layer, bias=bias, y=replace(layer.y, scale=scale))


def assert_right(model, x, wanted, exported=False):
    results = [load(model, engine).run(*x)[0] for engine in ENGINES]
    results += run_exported(model, [x])[0] if exported else []
    assert all(np.array_equal(result, results[0]) for result in results)
    np.testing.assert_allclose(results[0], wanted, atol=1, rtol=0)


def is_flagged(model):
    verdict = check_model(model, "tflm")
    return any("wrap" in finding.summary for finding in (*verdict.blockers, *verdict.warnings))


def as_values(reals, y):
    bounds = np.iinfo(y.dtype)
    return np.clip(reals / np.float32(y.scale) + y.zero_point, bounds.min, bounds.max)


@pytest.mark.parametrize("spoil", [with_extreme_bias, with_fine_output])
@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize("op", LAYERS)
def test_a_layer_gives_the_definition(op, types, spoil):
    rng = np.random.default_rng([*op.encode(), len(types)])
    layer = spoil(rng, ordinary(rng, op, types))
    x = [random_values(rng, layer.x.dtype, layer.x.shape)]

    with np.errstate(all="ignore"):
        ((wanted,),) = layer.in_float(None, [x])

    assert_right(layer.model(), x, wanted, exported=op == "CONV_2D" and spoil is with_extreme_bias)
    assert types == "uint8" or is_flagged(layer.model())


@pytest.mark.parametrize("types", ["int8", "16x8"])
@pytest.mark.parametrize("op", LAYERS)
def test_the_other_channels_keep_tflms_integers(op, types):
    rng = np.random.default_rng([*op.encode()])
    plain = ordinary(rng, op, types)
    x = [random_values(rng, plain.x.dtype, plain.x.shape)]

    (got,) = load(with_extreme_bias(rng, plain).model(), ENGINES[-1]).run(*x)

    np.testing.assert_array_equal(got[..., 1::2], tflm(plain.model(), [x])[0][0][..., 1::2])
    loaded = LoadedModel(plain.model())
    assert not loaded.step(loaded.model.subgraphs[0].nodes[0]).params.saturates
    assert not is_flagged(plain.model())


@pytest.mark.parametrize("types", TYPES)
def test_computed_weights_and_biases(types):
    rng = np.random.default_rng(len(types))
    layer = with_fine_output(rng, ordinary(rng, "FULLY_CONNECTED", types))
    x = random_values(rng, layer.x.dtype, layer.x.shape)
    computed = replace(layer, weights=as_input(layer.weights), bias=as_input(layer.bias))

    ((wanted,),) = layer.in_float(None, [[x]])

    assert_right(computed.model(), [x, layer.weights.data, layer.bias.data], wanted)


@needs_tools
@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "cortex-m55"])
def test_a_core_takes_a_layer_that_can_wrap_only_if_no_input_moves_it(target):
    rng = np.random.default_rng(0)
    stuck = with_fine_output(rng, ordinary(rng, "CONV_2D", "int8")).model()
    weights = const(np.full((4, 512), 127), INT8, scale=1.0)
    live = one_op_model("FULLY_CONNECTED", [T(INT8, (2, 512), 1.0), weights, None], T(INT8, (2, 4), 2.0**-8))

    of_stuck, of_live = (measure_on_target(model, target, by_operator=True) for model in (stuck, live))

    assert of_stuck.matches_host and of_stuck.operators[0].fallback is None
    assert of_live.matches_host and of_live.operators[0].kernels == ("om_dense_saturating_s8",)


def test_products_alone_can_outgrow_an_int32_accumulator():
    x, y = T(INT16, (1, 1024), 2.0**-15), T(INT16, (1, 2), 2.0**-4)
    weights = const(np.repeat([[127], [-127]], 1024, axis=1), INT8, scale=2.0**-7)
    model = one_op_model("FULLY_CONNECTED", [x, weights, const([0, 0], scale=2.0**-22)], y)

    assert_right(model, [np.full(x.shape, 32767, INT16)], [[16256, -16256]])
    assert is_flagged(model)


@pytest.mark.parametrize(("dtype", "factor"), [(INT8, 200), (UINT8, 200), (INT16, 100)])
def test_a_product_of_computed_matrices(dtype, factor):
    bounds = np.iinfo(dtype)
    zero_point = 0 if dtype == INT16 else bounds.min
    left, right = T(dtype, (4, 512), 1.0, zero_point), T(dtype, (512, 3), 1.0, zero_point)
    y = T(dtype, (4, 3), 1 / factor, 0)
    model = one_op_model("BATCH_MATMUL", [left, right], y, adjoint_lhs=False)
    x = [random_values(np.random.default_rng(1), dtype, each.shape) for each in (left, right)]

    assert_right(model, x, as_values(real(left, x[0]) @ real(right, x[1]), y), exported=dtype == INT8)
    assert dtype == UINT8 or is_flagged(model)


@pytest.mark.parametrize(
    ("dtype", "scale", "code"), [(INT8, 2.0**25, 64), (INT8, 0.01, 200), (INT16, 0.01, 200)]
)
def test_svdf(dtype, scale, code):
    x, y = T(INT8, (1, 4), 1.0), T(INT8, (1, 2), scale)
    features, time = const(np.ones((2, 4)), INT8, scale=1.0), const([[100], [-100]], dtype, scale=1.0)
    bias, state = const([2**31 - 1, -(2**31)], scale=1.0), T(dtype, (1, 2), 1.0, is_variable=True)
    model = one_op_model("SVDF", [x, features, time, bias, state], y, rank=1)

    assert_right(
        model, [np.full(x.shape, 9, INT8)], np.clip([[code, -code]], -128, 127), exported=dtype == INT16
    )
    assert is_flagged(model)
