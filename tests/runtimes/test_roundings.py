"""`like` gives another runtime's integers, on every backend and in the export."""

import pickle
import zlib

import numpy as np
import pytest

from onert_py import InputError, Interpreter
from tests.support.commands import invoke, invoke_json
from tests.support.exported import run_exported
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import tflm
from tests.support.table import ENGINES, load

SHAPE = (1, 16, 16, 4)
QUANTIZED_TYPES = (np.arange(1024) ** 2 * 37 % 251 + np.arange(1024) - 128).astype(np.int8).reshape(SHAPE)
# The CRC-32 of each output of `int8_model`, as onert-micro at commit 9634c9d94c74 gave it on x86-64.
RECORDED = [
    319712645,
    4229364609,
    3849351152,
    804332284,
    2435570246,
    934701712,
    3036182961,
    543345550,
    1262025424,
    1694756446,
    82351085,
    543057287,
]


def int8_model():
    def quantized(scale, zero_point, shape=SHAPE):
        return T(np.int8, shape, scale, zero_point)

    x = quantized(0.0371, 0)
    shifted = quantized(0.0371, -128)
    ops = [
        Op("TANH", [x], [quantized(1 / 128, 0)]),
        Op("LOGISTIC", [x], [quantized(0.0371, 0)]),
        Op("LEAKY_RELU", [x], [quantized(0.0371, 0)], {"alpha": 0.3}),
        Op("RSQRT", [shifted], [quantized(0.02, -128)]),
        Op("SOFTMAX", [x], [quantized(1 / 256, -128)], {"beta": 1.0}),
        Op(
            "PAD",
            [shifted, const([[0, 0], [1, 0], [0, 2], [0, 0]])],
            [quantized(0.0371, -128, (1, 17, 18, 4))],
        ),
        Op("SQUARED_DIFFERENCE", [x, const(np.int8([1, 2, -3, 40]), scale=0.1)], [quantized(0.3, -128)]),
        Op("MEAN", [x, const([1, 2])], [quantized(0.0371, 0, (1, 4))]),
        Op("MEAN", [x, const([3])], [quantized(0.0371, 3, (1, 16, 16))]),
        Op("SUM", [x, const([1, 3])], [quantized(0.5, 3, (1, 16))]),
        Op("REDUCE_PROD", [x, const([3])], [quantized(0.5, 3, (1, 16, 16))]),
        Op("REDUCE_MAX", [x, const([2])], [quantized(0.0742, -90, (1, 16, 4))]),
    ]
    return build_model(Graph(ops, [x, shifted], [op.outputs[0] for op in ops]), dialect="circle")


def checksums(outputs):
    return [zlib.crc32(y.tobytes()) for y in outputs]


@pytest.mark.parametrize("engine", ENGINES)
def test_int8_in_float_is_onert_micros(engine):
    net = load(int8_model(), engine, like="onert-micro")

    assert checksums(net.run(QUANTIZED_TYPES, QUANTIZED_TYPES)) == RECORDED
    assert checksums(pickle.loads(pickle.dumps(net)).run(QUANTIZED_TYPES, QUANTIZED_TYPES)) == RECORDED
    assert checksums(load(int8_model(), engine).run(QUANTIZED_TYPES, QUANTIZED_TYPES)) != RECORDED


def test_the_export_rounds_alike():
    assert (
        checksums(run_exported(int8_model(), [[QUANTIZED_TYPES, QUANTIZED_TYPES]], like="onert-micro")[0])
        == RECORDED
    )


def dense(x_scale, weights_scale):
    """Its sums are large, so that the multiplier's last bits count."""
    x, y = T(np.int16, (1 << 16, 1), x_scale), T(np.int16, (1 << 16, 1), 0.0713)
    weights = const(np.int8([[127]]), scale=weights_scale)
    bias = const(np.int32([0]), scale=x_scale * weights_scale)
    return one_op_model("FULLY_CONNECTED", [x, weights, bias], y, keep_num_dims=False)


def unary(op):
    return lambda x_scale, y_scale: one_op_model(
        op, [T(np.int16, (1 << 16, 1), x_scale)], T(np.int16, (1 << 16, 1), y_scale)
    )


@pytest.mark.parametrize(
    ("make", "combine"), [(dense, np.multiply), (unary("RELU"), np.divide), (unary("ABS"), np.divide)]
)
def test_tflm_of_august_2026_combines_scales_in_float32(make, combine):
    """The wheel works in double, so it gives the same once the two scales are one float32."""
    every_value, differences = np.arange(1 << 16).astype(np.int16)[:, None], 0
    for first, second in np.random.default_rng(0).uniform(0.015, 0.023, (8, 2)).astype(np.float32):
        (theirs,) = tflm(make(combine(first, second), 1.0), [[every_value]])[0]
        (ours,) = Interpreter(make(first, second), like="tflm-2026-08").run(every_value)

        np.testing.assert_array_equal(ours, theirs)
        differences += np.count_nonzero(Interpreter(make(first, second)).run(every_value)[0] != ours)
    assert differences


def test_onert_micro_keeps_a_hybrid_input_in_float():
    x, y = T(np.float32, (1, 2)), T(np.float32, (1, 1))
    model = one_op_model("FULLY_CONNECTED", [x, const(np.int8([[0, 2]]), scale=0.5), None], y)
    value = np.float32([[1000, 1]])

    assert Interpreter(model, like="onert-micro").run(value)[0] == 1
    assert Interpreter(model).run(value)[0] == 0


def test_the_commands_take_like(tmp_path):
    model, dump, like = tmp_path / "m.circle", tmp_path / "dump", ("--like", "onert-micro")
    model.write_bytes(int8_model())
    invoke("trace", model, "-o", dump, *like)

    assert invoke_json("compare", model, dump, *like)["first_divergence"] is None
    assert "give `--like onert-micro`" in invoke("compare", model, dump, status=1).stdout
    assert invoke_json("run", model, *like) != invoke_json("run", model)


def test_an_unknown_runtime_is_refused():
    with pytest.raises(InputError, match="one of onert-micro, tflm-2026-08, not 'tflm'"):
        Interpreter(int8_model(), like="tflm")
