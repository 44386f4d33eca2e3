"""Models that look sound one operator at a time, but that `check` or `convert --for` must not pass."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.analysis import check_model, convert_model
from onert_py.graph import Activation
from tests.support.commands import invoke, invoke_json
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.networks import floats
from tests.support.tflm_probe import probe

STRIDES = {"stride_h": 1, "stride_w": 1}
IMAGE = (1, 2, 2, 1)
CLAMPED = """ADD AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D DIV FULLY_CONNECTED MAX_POOL_2D MUL SUB
    TRANSPOSE_CONV"""


def quantized(shape, scale, zero_point=0):
    return T(np.int8, shape, scale, zero_point)


def kinds(findings):
    return [finding.kind for finding in findings]


def clamped(op, activation, scale):
    x, y = quantized(IMAGE, scale), quantized(IMAGE, scale)
    weights, bias = const(np.full((1, 1, 1, 1), 100, np.int8), scale=0.01), const([0], scale=scale / 100)
    inputs, options = {
        "CONV_2D": ([x, weights, bias], STRIDES),
        "DEPTHWISE_CONV_2D": ([x, weights, bias], STRIDES | {"depth_multiplier": 1}),
        "TRANSPOSE_CONV": ([const(IMAGE), weights, x, bias], STRIDES),
        "FULLY_CONNECTED": ([x, const([[100]], np.int8, scale=0.01), bias], {"keep_num_dims": True}),
        **dict.fromkeys(("ADD", "SUB"), ([x, const(np.int8(1), scale=scale)], {})),
        **dict.fromkeys(("MUL", "DIV"), ([x, const(np.int8(2), scale=0.5)], {})),
    }.get(op, ([x], STRIDES | {"filter_height": 1, "filter_width": 1}))
    return one_op_model(op, inputs, y, fused_activation_function=activation, **options)


@pytest.mark.parametrize(("activation", "bound"), [(Activation.RELU6, 6), (Activation.RELU_N1_TO_1, 1)])
@pytest.mark.parametrize("op", CLAMPED.split())
def test_a_clamp_is_blocked_just_where_tflm_cannot_place_it(op, activation, bound):
    x = np.int8([-50, 7, 50, 100]).reshape(IMAGE)
    for steps in (0.99 * 2**31, 1.01 * 2**31):
        model = clamped(op, activation, bound / steps)

        real = probe(model, [[x]])

        is_right = real is not None and np.array_equal(real.outputs[0][0], Interpreter(model).run(x)[0])
        assert check_model(model).runs == is_right == (steps < 2**31)


def test_a_layer_that_wraps_is_rewritten_to_what_it_means(tmp_path):
    x, y = quantized((1, 4), 2.0**-8), quantized((1, 2), 2.0**-20)
    weights = const([[1, 0, 0, 0], [1, 1, 1, 1]], np.int8, scale=2.0**-11)
    model = one_op_model("FULLY_CONNECTED", [x, weights, const([0, 2**31 - 9], scale=2.0**-19)], y)
    inputs = [np.int8([[20, 1, 2, 3]])]

    convert_model(model, tmp_path / "m.tflite", target="tflm")

    assert probe(model, [inputs]).outputs[0][0].tolist() != [[40, 127]]
    assert probe((tmp_path / "m.tflite").read_bytes(), [inputs]).outputs[0][0].tolist() == [[40, 127]]


@pytest.mark.parametrize(("op", "runs"), [("SUM", False), ("EXPAND_DIMS", True)])
def test_a_second_signature_is_blocked_if_it_asks_for_scratch(op, runs):
    x, y, other = floats(2), floats(2), floats(4, 8)
    z = floats(4) if op == "SUM" else floats(4, 1, 8)
    model = build_model(
        Graph([Op("NEG", [x], [y])], [x], [y], "first"),
        Graph([Op(op, [other, const([1])], [z])], [other], [z], "second"),
    )

    assert check_model(model).runs == runs == (probe(model, [[np.float32([1, 2])]]) is not None)


def dense_pair(inner_scale, with_other_output=False):
    x, inner, y = quantized((1, 4), 0.01), quantized((1, 4), inner_scale), quantized((1, 4), 0.05)
    weights = const(np.full((4, 4), 50, np.int8), scale=0.01)
    ops = [Op("FULLY_CONNECTED", [a, weights, None], [b]) for a, b in ((x, inner), (inner, y))]
    return build_model(Graph(ops, [x], [y, x][: 1 + with_other_output]))


def test_a_scale_that_makes_the_output_constant_is_named_as_the_cause():
    (blocker,) = check_model(dense_pair(1e30)).blockers

    assert (blocker.kind, blocker.places[0].operator) == ("quantization", 0)
    assert "convert" not in blocker.remedy
    assert kinds(check_model(dense_pair(100, with_other_output=True), "export").warnings) == ["quantization"]
    assert check_model(dense_pair(1)).runs and not check_model(dense_pair(1)).warnings


@pytest.mark.parametrize(("scale", "found"), [(2.6, ["quantization"]), (0.5, ["quantization"]), (0.006, [])])
def test_scores_that_share_a_scale_with_boxes(scale, found, tmp_path):
    logits, scores = quantized((1, 2), 0.1), quantized((1, 2), 1 / 256, -128)
    boxes, coarse, y = (quantized((1, size), scale, -120) for size in (4, 2, 6))
    ops = [
        Op("LOGISTIC", [logits], [scores]),
        Op("QUANTIZE", [scores], [coarse]),
        Op("CONCATENATION", [boxes, coarse], [y], {"axis": 1}),
    ]
    (path := tmp_path / "m.tflite").write_bytes(build_model(Graph(ops, [logits, boxes], [y])))

    assert [finding["kind"] for finding in invoke_json("check", path)["warnings"]] == found


def test_a_bias_that_puts_the_layer_in_float_is_not_rewritten_exactly(tmp_path):
    weights, bias = const([[3, -7]], np.int8, scale=0.004), const([115], np.int8, scale=0.01)
    model = one_op_model("FULLY_CONNECTED", [quantized((1, 2), 0.02), weights, bias], quantized((1, 1), 0.05))

    mending = convert_model(model, tmp_path / "m.tflite", target="tflm").mending

    assert not mending.is_exact and not mending.blockers


def test_a_result_far_from_the_original_is_written_only_on_request(tmp_path):
    """The original rounds its input to 8 bits, so the large second value wipes out the first."""
    x, scaled, y = floats(1, 2), floats(1, 2), floats(1, 1)
    ops = [
        Op("MUL", [x, const([1.0, 1e6])], [scaled]),
        Op("FULLY_CONNECTED", [scaled, const([[100, 0]], np.int8, scale=0.01), None], [y]),
    ]
    (tmp_path / "a.tflite").write_bytes(build_model(Graph(ops, [x], [y])))
    arguments = ("convert", tmp_path / "a.tflite", tmp_path / "b.tflite", "--for", "tflm")

    assert "--tolerance" in invoke_json(*arguments, status=1)["mending"]["blockers"][0]["remedy"]
    assert not (tmp_path / "b.tflite").exists()
    invoke(*arguments, "--tolerance", 2)
    assert check_model(tmp_path / "b.tflite").runs
