"""TFLM's rules: against the wheel on drawn models, and on a small case of each that the wheel lacks."""

import os
from collections import Counter
from unittest import mock

import numpy as np
import pytest

from onert_py import UnsupportedError
from onert_py.analysis import check_model, plan_memory, report_model
from tests.support.commands import invoke
from tests.support.differential import LUCKY, MISTAKES, outcome
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.networks import floats
from tests.support.tflm_probe import probe
from tests.support.unconventional import draw

DRAWS = int(os.environ.get("ONERT_PY_MUTANTS", 120))
WINDOW = {"stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1}


@pytest.mark.slow
def test_verdicts_and_arenas_are_the_wheels():
    outcomes = {drawn.label: outcome(drawn) for drawn in map(draw, range(DRAWS))}
    counts = Counter(outcomes.values())

    assert {label: result for label, result in outcomes.items() if result in MISTAKES} == {}
    assert counts[LUCKY] < DRAWS / 20
    assert min(counts["passed, and it is right"], counts["blocked, and it fails"]) > DRAWS / 10


def quantized(*shape, dtype=np.int8, scale=0.5, zero_point=0):
    return T(dtype, shape, scale, zero_point)


def ones(*shape, scale=0.5, **more):
    return const(np.ones(shape, np.int8), scale=scale, **more)


def bias(count, dtype=np.int32):
    return const(np.zeros(count, dtype), scale=0.25)


def upsampling(taps, stride, channels=2, **options):
    y = quantized(1, 4 * stride[0], 4 * stride[1], 1)
    inputs = [const(y.shape), ones(1, *taps, channels), quantized(1, 4, 4, channels), bias(1)]
    return one_op_model("TRANSPOSE_CONV", inputs, y, stride_h=stride[0], stride_w=stride[1], **options)


def depthwise(x, weights, y):
    multiplier = y.shape[3] // x.shape[3]
    inputs = [x, weights, bias(y.shape[3])]
    return one_op_model("DEPTHWISE_CONV_2D", inputs, y, depth_multiplier=multiplier, **WINDOW)


def dense_over_rows(depth):
    inputs = [quantized(1, 3, depth), ones(2, depth), bias(2)]
    return one_op_model("FULLY_CONNECTED", inputs, quantized(1, 3, 2), keep_num_dims=True)


WIDE = {"dtype": np.int16}
# What CMSIS-NN's source gets wrong, where the reference kernels are right, by a word of its summary.
ONLY_CMSIS_NN = {
    "misplaces rows": lambda: upsampling((4, 4), (2, 2)),
    "overruns": lambda: upsampling((1, 1), (1, 2)),
    "fused activation": lambda: upsampling((3, 3), (2, 2), fused_activation_function=1),
    "misreads int4": lambda: depthwise(
        quantized(1, 4, 4, 3), ones(1, 3, 3, 6, stored="INT4"), quantized(1, 4, 4, 6)
    ),
    "first bytes of memory": lambda: one_op_model(
        "CONV_2D", [quantized(1, 2, 2, 4), ones(2, 1, 1, 2)], quantized(1, 2, 2, 2), **WINDOW
    ),
    "ignores groups": lambda: one_op_model(
        "CONV_2D", [quantized(1, 2, 2, 4, **WIDE), ones(2, 1, 1, 2)], quantized(1, 2, 2, 2, **WIDE), **WINDOW
    ),
    "one scale": lambda: one_op_model(
        "FULLY_CONNECTED", [quantized(1, 2, **WIDE), ones(2, 2, scale=[1, 2])], quantized(1, 2, **WIDE)
    ),
    "int32 bias": lambda: one_op_model(
        "FULLY_CONNECTED", [quantized(1, 2, **WIDE), ones(2, 2), bias(2)], quantized(1, 2, **WIDE)
    ),
    "first four": lambda: dense_over_rows(4),
    "never writes": lambda: one_op_model(
        "TRANSPOSE", [quantized(*[2] * 5), const(range(5))], quantized(*[2] * 5)
    ),
    "swaps two axes": lambda: one_op_model("TRANSPOSE", [quantized(2, 3), const([0, 1])], quantized(2, 3)),
    "at most 4": lambda: one_op_model("MAXIMUM", [floats(*[2] * 5)] * 2, floats(*[2] * 5)),
}


@pytest.mark.parametrize("words", ONLY_CMSIS_NN)
def test_what_only_cmsis_nn_gets_wrong_blocks_only_there(words):
    model = ONLY_CMSIS_NN[words]()

    (blocker,) = check_model(model, "tflm-cmsis-nn").blockers

    assert words in blocker.summary
    assert check_model(model, "tflm").runs


@pytest.mark.parametrize(
    "model",
    [upsampling((3, 3), (2, 2)), upsampling((4, 4), (2, 2), channels=17), dense_over_rows(3)],
    ids=["no top padding", "as a convolution", "an odd depth"],
)
def test_their_neighbours_pass(model):
    assert check_model(model, "tflm-cmsis-nn").runs


@pytest.mark.parametrize(("scale", "warns"), [(1e-4, True), (1 / 255, False)])
def test_a_comparison_that_loses_the_order_gets_a_warning(scale, warns):
    verdict = check_model(one_op_model("LESS", [quantized(4, scale=scale) for _ in "ab"], T(np.bool_, (4,))))

    assert verdict.runs
    assert ["for equal" in finding.summary for finding in verdict.warnings] == [True] * warns


def test_a_model_for_an_npu_is_blocked_but_not_called_malformed():
    stream, workspace, x, y = const(np.zeros(8, np.uint8)), T(np.uint8, (64,)), quantized(4), quantized(4)

    verdict = check_model(build_model(Graph([Op("ethos-u", [stream, workspace, x], [y])], [x], [y])))

    assert [finding.kind for finding in verdict.blockers] == ["operator"]
    assert "Ethos-U" in verdict.blockers[0].summary


def test_what_we_cannot_read_is_never_passed():
    header = const(np.array([127, 1, 0, 0, 1, *[0] * 27], np.uint8))
    model = one_op_model("TFLM_DECODE", [const(np.zeros(4, np.uint8)), header], floats(4))

    assert [finding.kind for finding in check_model(model).blockers] == ["unchecked"]


def test_nor_is_a_file_that_we_cannot_read():
    with mock.patch("onert_py.compiler.loaded.read_model", side_effect=UnsupportedError("it has MX scales")):
        verdict = check_model(with_fused_tanh())

    assert not verdict.runs
    assert "MX scales" in verdict.blockers[0].summary


def test_a_variable_that_is_never_assigned_is_a_blocker():
    handle, y = T(np.int32, (), stored="RESOURCE"), floats(4)
    ops = [Op("VAR_HANDLE", [], [handle], {"shared_name": "v"}), Op("READ_VARIABLE", [handle], [y])]

    (blocker,) = check_model(build_model(Graph(ops, [], [y]))).blockers

    assert blocker.op == "READ_VARIABLE"


def test_a_branch_with_other_sizes_in_the_file_is_a_blocker():
    def branch():
        x, y = floats(1), floats(1)
        return Graph([Op("NEG", [x], [y])], [x], [y])

    flag, x, y = T(np.bool_, (1,)), floats(4), floats(4)
    choice = Op("IF", [flag, x], [y], {"then_subgraph_index": 1, "else_subgraph_index": 2})
    model = build_model(Graph([choice], [flag, x], [y]), branch(), branch())

    assert probe(model, [[np.ones(1, bool), np.ones(4, np.float32)]]) is None
    assert [(finding.kind, finding.op) for finding in check_model(model).blockers] == [("shape", "IF")]


@pytest.mark.parametrize(("op", "runs"), [("SOFTMAX", False), ("SIN", True)])
def test_stale_axes_block_where_the_kernel_reads_them(op, runs):
    assert check_model(one_op_model(op, [floats(2, 3)], floats(6))).runs == runs


def with_fused_tanh():
    inputs = [floats(1, 2), const(np.eye(2), np.float32), None]
    return one_op_model("FULLY_CONNECTED", inputs, floats(1, 2), fused_activation_function=4)


def test_convert_is_named_as_a_remedy_only_where_it_works(tmp_path):
    (legalizable,) = check_model(with_fused_tanh()).blockers
    (lasting,) = check_model(one_op_model("Mine", [floats(2)], floats(2))).blockers
    (tmp_path / "in.tflite").write_bytes(with_fused_tanh())

    invoke("convert", tmp_path / "in.tflite", tmp_path / "out.tflite", "--for", "tflm")

    assert "--for tflm" in legalizable.remedy
    assert "--for" not in lasting.remedy
    assert check_model(tmp_path / "out.tflite").runs


def test_a_tensor_list_gets_the_remedy_for_loops():
    (blocker,) = check_model(one_op_model("FlexTensorListConcatV2", [floats(2)], floats(2))).blockers

    assert "fixed batch size" in blocker.remedy


def test_plan_and_report_show_the_blockers(tmp_path):
    (path := tmp_path / "tanh.tflite").write_bytes(with_fused_tanh())

    assert plan_memory(path, "tflm").blockers == check_model(path, "tflm").blockers != ()
    assert "would refuse it, or get it wrong" in invoke("plan", path, "--target", "tflm").output
    assert "not a clamp" in report_model(path, "tflm-cmsis-nn").html()
