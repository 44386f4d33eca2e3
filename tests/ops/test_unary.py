"""The edges of the operators on one tensor: odd values and scales, bad options, other runtimes' faults."""

import contextlib
import signal
import subprocess
import sys

import numpy as np
import pytest

from onert_py import Interpreter, ModelError, OnertError, UnsupportedError
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT32
from onert_py.compiler.configurer import Configurer
from onert_py.export.planning import device_image
from onert_py.formats import read_model
from onert_py.runtimes.known_faults import faults_of
from tests.cases.unary import DEFINITIONS
from tests.support.exported import SANITIZERS, run_exported
from tests.support.models import Graph, Op, T, build_model, one_op_model
from tests.support.oracles import definition, litert, tflm
from tests.support.reals import real_case
from tests.support.table import (
    ENGINES,
    SEEDS,
    Case,
    assert_matches,
    check,
    load,
    random_inputs,
    random_values,
)

ROW_OPERATORS = ["SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"]
OPTIONS = {"SOFTMAX": {"beta": 1.0}, "LEAKY_RELU": {"alpha": -0.3}}
FIXED_OUTPUTS = {
    ("LOGISTIC", INT8): (2**-8, -128),
    ("LOGISTIC", INT16): (2**-15, 0),
    ("TANH", INT8): (2**-7, 0),
    ("TANH", INT16): (2**-15, 0),
    ("SOFTMAX", INT8): (2**-8, -128),
    ("SOFTMAX", INT16): (2**-15, 0),
    ("LOG_SOFTMAX", INT8): (2**-4, 127),
    ("L2_NORMALIZATION", INT8): (2**-7, 0),
}
ODD_FLOATS = np.float32([np.nan, np.inf, -np.inf, 3e38, -3e38, 0.49999997, -0.49999997, 2.5, -2.5, -0.0])


def every_value(dtype):
    return np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1).astype(dtype)


def faulty_runtimes(model):
    graph = read_model(model).subgraphs[0]
    return [fault.runtime for fault in faults_of(graph, graph.nodes[0])]


def side_by_side(ops):
    fed = [x for op in ops for x in op.inputs if x.data is None]
    return build_model(Graph(ops, list(dict.fromkeys(fed)), [op.outputs[0] for op in ops]))


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 0)])
@pytest.mark.parametrize("dtype", [FLOAT32, INT8, INT16], ids=str)
def test_scalars_and_empty_tensors_give_what_a_vector_does(dtype, shape):
    def outputs(shape, values, engine):
        x = T(dtype, shape, None if dtype == FLOAT32 else 0.01)
        names = [*DEFINITIONS, *(ROW_OPERATORS if 0 in shape else [])]
        ops = [Op(op, [x], [T(dtype, shape, *FIXED_OUTPUTS.get((op, dtype), [x.scale]))]) for op in names]
        return load(side_by_side(ops), engine).run(values.reshape(shape))

    values = np.full(shape, 3, dtype)
    want = [y.reshape(shape) for y in outputs((values.size,), values, "numpy")]
    for engine in ENGINES[:2]:
        assert_matches(outputs(shape, values, engine), want)


@pytest.mark.parametrize(("op", "scale"), [("LOGISTIC", 2**-12), ("TANH", 2**-12), ("TANH", 2.1e-4)])
def test_every_int16_value_of_the_sigmoid_table(op, scale):
    model = one_op_model(op, [T(INT16, (65536,), scale)], T(INT16, (65536,), 2**-15))
    check(Case(model, runs=[[every_value(INT16)]]))


@pytest.mark.parametrize("op", ["ABS", "RELU", "LEAKY_RELU", "QUANTIZE"])
def test_the_ratio_of_scales_is_taken_in_double(op):
    """In float32, this ratio gives another multiplier, and some quantized values change."""
    x, y = T(INT16, (65536,), 1.6369617e-4), T(INT16, (65536,), 2.5395735e-4)
    check(Case(one_op_model(op, [x], y, **OPTIONS.get(op, {})), runs=[[every_value(INT16)]]))


def test_quantize_saturates_and_rounds_halves_away():
    model = one_op_model("QUANTIZE", [T(FLOAT32, (10,))], T(INT8, (10,), 1.0, 5))
    want = np.int8([5, 127, -128, 127, -128, 5, 5, 8, 2, 5])
    check(Case(model, definition(lambda x: want), [[ODD_FLOATS]]))


@pytest.mark.parametrize("dtype", [INT8, UINT8, INT32, UINT32, INT64], ids=str)
def test_cast_saturates_floats(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    want = np.array([0, high, low, high, low, 0, 0, 2, max(low, -2), 0], dtype)
    model = one_op_model("CAST", [T(FLOAT32, (10,))], T(dtype, (10,)))
    check(Case(model, definition(lambda x: want), [[ODD_FLOATS]]))


@pytest.mark.parametrize(("op", "want"), [("SQRT", 7), ("RSQRT", 127), ("LOG", -128)])
def test_a_negative_value_outside_the_domain_saturates(op, want):
    model = one_op_model(op, [T(INT8, (1,), 0.1)], T(INT8, (1,), 0.1, 7))
    check(Case(model, definition(lambda x: np.int8([want])), [[np.int8([-5])]]))


@pytest.mark.parametrize("size", [600, 5000, 70000])
@pytest.mark.parametrize(
    ("op", "dtype", "function"),
    [
        ("SOFTMAX", INT8, lambda x: x / x.sum()),
        ("SOFTMAX", INT16, lambda x: x / x.sum()),
        ("LOG_SOFTMAX", INT8, lambda x: np.log(x / x.sum())),
        ("L2_NORMALIZATION", INT8, lambda x: x / np.linalg.norm(x)),
    ],
)
def test_the_sum_of_a_long_flat_row_does_not_overflow(op, dtype, function, size):
    x, y = T(dtype, (size,), 0.1, -128 * (dtype == INT8)), T(dtype, (size,), *FIXED_OUTPUTS[op, dtype])
    check(real_case(op, [x], y, function, [[np.full(size, 127, dtype)]], **OPTIONS.get(op, {})))


@pytest.mark.parametrize(
    ("runtime", "op", "y", "function", "options"),
    [
        (tflm, "RELU6", (0.03, -100), DEFINITIONS["RELU6"], {}),
        (tflm, "TANH", (1 / 200, 10), DEFINITIONS["TANH"], {}),
        (tflm, "LOGISTIC", (1 / 300, -128), DEFINITIONS["LOGISTIC"], {}),
        (
            tflm,
            "L2_NORMALIZATION",
            (1 / 900, 3),
            lambda x: x / np.linalg.norm(x),
            {"fused_activation_function": 0},
        ),
        (litert, "NEG", (0.05, 20), np.negative, {}),
    ],
)
def test_a_runtime_that_ignores_scales_is_on_record(runtime, op, y, function, options):
    x, y, runs = T(INT8, (256,), 0.05, 20), T(INT8, (256,), *y), [[every_value(INT8)]]
    check(real_case(op, [x], y, function, runs, **options))

    model = one_op_model(op, [x], y, **options)
    assert runtime.__name__ in faulty_runtimes(model)
    assert np.abs(Interpreter(model).run(*runs[0])[0].astype(int) - runtime(model, runs)[0][0]).max() > 10


def test_tflm_aborts_on_a_flat_row_of_512_quantized_values():
    pytest.importorskip("tflite_micro")
    model = one_op_model("SOFTMAX", [T(INT8, (512,), 0.1)], T(INT8, (512,), 2**-8, -128), beta=1.0)
    assert "tflm" in faulty_runtimes(model)
    script = (
        "import sys, numpy; from tests.support.oracles import tflm;"
        "tflm(sys.stdin.buffer.read(), [[numpy.zeros(512, 'int8')]])"
    )
    assert subprocess.run([sys.executable, "-c", script], input=model).returncode == -signal.SIGABRT


def test_litert_leaves_a_channel_out_of_local_response_normalization():
    x, y, values = T(FLOAT32, (1, 1, 1, 2)), T(FLOAT32, (1, 1, 1, 2)), np.float32([[[[3, 4]]]])
    model = one_op_model("LOCAL_RESPONSE_NORMALIZATION", [x], y, radius=1, alpha=1.0, beta=0.5)
    assert_matches(Interpreter(model).run(values), [values / 5])
    assert_matches(litert(model, [[values]])[0], [np.float32([[[[1, 0.8]]]])])


def small_int16_values():
    return T(INT16, (200,), 1e-3), T(INT16, (200,), 1e-3), [[np.arange(1, 201, dtype=INT16)]]


def test_int16_log_is_exact_in_circle_where_tflite_interpolates():
    x, y, runs = small_int16_values()
    check(real_case("LOG", [x], y, np.log, runs))
    check(Case(one_op_model("LOG", [x], y), litert, runs))


def test_litert_is_far_off_for_the_int16_rsqrt_of_small_values():
    x, y, runs = small_int16_values()
    model = one_op_model("RSQRT", [x], y)
    check(Case(model, tflm, runs))
    assert faulty_runtimes(model) == ["litert"]
    assert np.abs(Interpreter(model).run(*runs[0])[0] - litert(model, runs)[0][0]).max() > 1000


def f32(*shape):
    return T(FLOAT32, shape)


@pytest.mark.parametrize(
    ("op", "inputs", "y", "options", "message"),
    [
        ("SOFTMAX", [f32()], f32(), {}, "scalar"),
        ("SOFTMAX", [f32(2)], f32(2), {"beta": np.nan}, "beta must be finite"),
        ("TANH", [T(INT8, (2,))], T(INT8, (2,), 0.1), {}, "has no scale"),
        ("RELU", [f32(2)], T(INT8, (2,)), {}, "output 0 is int8"),
        ("QUANTIZE", [f32(2, 2)], T(INT8, (2, 2), [0.1, 0.0]), {}, "scale of zero"),
        ("QUANTIZE", [f32(3, 2)], T(INT8, (2, 2), [0.1, 0.2]), {}, "2 scales for axis 0"),
        ("FAKE_QUANT", [f32(2)], f32(2), {"min": 1.0, "max": 1.0, "num_bits": 8}, "is empty"),
        ("FAKE_QUANT", [f32(2)], f32(2), {"max": 1.0, "num_bits": 40}, "num_bits"),
        ("L2_NORMALIZATION", [f32(2)], f32(2), {"fused_activation_function": 99}, "99 is unknown"),
        ("LOCAL_RESPONSE_NORMALIZATION", [f32(2)], f32(2), {"radius": -1}, "radius"),
        ("INSTANCE_NORM", [f32(2, 2), f32(2), f32(2)], f32(2, 2), {}, "N, H, W, C"),
        ("RMS_NORM", [f32(2, 3), f32(2)], f32(2, 3), {}, "1 or 3 values"),
        ("ROPE", [f32(2, 3), f32(3), f32(3)], f32(2, 3), {}, "must be even"),
        ("ROPE", [f32(2, 4), f32(3, 4), f32(4)], f32(2, 4), {}, "does not suit"),
        ("ROPE", [f32(2, 4), f32(4), f32(4)], f32(2, 4), {"mode": 2}, "mode"),
    ],
)
def test_a_bad_node_is_refused_with_its_cause(op, inputs, y, options, message):
    with pytest.raises((ModelError, UnsupportedError), match=message):
        Interpreter(one_op_model(op, inputs, y, dialect="circle", **options))


def with_extreme_scales(rng):
    """Each operator and pair of types with a C kernel of its own, on scales far from the usual."""

    def tensor(dtype, fixed=None):
        zero_point = 0 if dtype == INT32 or rng.random() < 0.5 else int(random_values(rng, dtype, ()))
        return T(dtype, (5, 37), *(fixed or (2.0 ** rng.uniform(-30, 8), zero_point)))

    kinds = [(op, dtype, dtype) for op, dtype in FIXED_OUTPUTS]
    kinds += [(op, INT16, INT16) for op in ("ABS", "RELU6", "LEAKY_RELU", "RSQRT")] + [
        ("SOFTMAX", UINT8, UINT8)
    ]
    kinds += [
        ("QUANTIZE", *types) for types in [(INT16, INT8), (INT16, INT32), (INT32, UINT8), (INT32, INT16)]
    ]
    for name, source, result in kinds:
        op = Op(
            name, [tensor(source)], [tensor(result, FIXED_OUTPUTS.get((name, result)))], OPTIONS.get(name)
        )
        with contextlib.suppress(OnertError):
            # This leaves out factors too large for fixed point, and forms that only NumPy runs.
            device_image(Configurer(read_model(side_by_side([op]))).program())
            yield op


@pytest.mark.slow
def test_exported_kernels_have_no_undefined_behaviour():
    rng = np.random.default_rng(0)
    ops = [op for _ in range(SEEDS) for op in with_extreme_scales(rng)]
    assert len(ops) > 14 * SEEDS
    odd, x = f32(10), f32(2, 3, 4, 6)
    ops += [Op("CAST", [odd], [T(dtype, (10,))]) for dtype in (UINT8, INT32, UINT32, INT64)]
    ops += [Op("QUANTIZE", [odd], [T(dtype, (10,), 1e-3)]) for dtype in (INT8, UINT8, INT16)]
    ops += [Op(op, [x], [f32(*x.shape)], OPTIONS.get(op)) for op in (*DEFINITIONS, *ROW_OPERATORS)]
    ops += [Op("EXP", [T(INT16, (99,), 3e-3)], [T(INT16, (99,), 1e-3)])]
    ops += [Op("SIN", [T(INT16, (99,), 3e-3)], [T(INT16, (99,), 1e-4)])]
    model = side_by_side(ops)
    inputs = [ODD_FLOATS if x.shape == (10,) else x for x in random_inputs(rng, model)]

    (got,) = run_exported(model, [inputs], SANITIZERS)

    assert_matches(got, load(model, "numpy").run(*inputs))
