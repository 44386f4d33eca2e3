"""`check`: its findings, and its verdicts for TFLM against the wheel."""

import numpy as np
import pytest

import tests.cases  # noqa: F401
from onert_py.analysis import check_model
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.networks import MODELS, floats
from tests.support.table import random_inputs
from tests.support.tflm_probe import probe


def kinds(findings):
    return [(finding.kind, finding.op, finding.type) for finding in findings]


def test_every_blocker_is_listed_in_one_pass():
    x, y, z, hybrid = floats(1, 4), floats(1, 4), floats(1, 4), floats(1, 2)
    old, older = T(np.uint8, (4,), 0.5), T(np.uint8, (4,), 0.5)
    mask, found = T(np.bool_, (4,)), T(np.int64, (1, 1), signature=(-1, 1))
    ops = [
        Op("GELU", [x], [y]),
        Op("GELU", [y], [z]),
        Op("FULLY_CONNECTED", [z, const(np.ones((2, 4), np.int8), scale=0.5), None], [hybrid]),
        Op("ADD", [old, old], [older]),
        Op("WHERE", [mask], [found]),
    ]

    verdict = check_model(build_model(Graph(ops, [x, old, mask], [hybrid, older, found])), "tflm")

    assert kinds(verdict.blockers) == [
        ("operator", "GELU", "float32"),
        ("hybrid", "FULLY_CONNECTED", "float32"),
        ("uint8", "ADD", "uint8"),
        ("operator", "WHERE", "bool"),
        ("shape", "WHERE", "bool"),
    ]
    assert [place.operator for place in verdict.blockers[0].places] == [0, 1]
    assert not verdict.runs


def test_a_float_island_is_a_warning_but_a_float_tail_is_not():
    x, y, a, b = T(np.int8, (4,), 0.5), T(np.int8, (4,), 0.5), floats(4), floats(4)
    ops = [Op("DEQUANTIZE", [x], [a]), Op("SIN", [a], [b]), Op("QUANTIZE", [b], [y])]

    island = check_model(build_model(Graph(ops, [x], [y])))

    assert island.runs
    assert kinds(island.warnings) == [("float_island", "SIN", "float32")]
    assert check_model(build_model(Graph(ops[:2], [x], [b]))).warnings == ()


def test_a_kernel_that_tflm_gets_wrong_is_a_blocker():
    model = one_op_model("ZEROS_LIKE", [T(np.int8, (4,), 0.5, 7)], T(np.int8, (4,), 0.5, 7))

    assert probe(model, [[np.ones(4, np.int8)]]).outputs[0][0].tolist() == [0] * 4
    assert kinds(check_model(model).blockers) == [("fault", "ZEROS_LIKE", "int8")]


def quantized(*shape, scale=0.1, zero_point=0, dtype=np.int8):
    return T(dtype, shape, scale, zero_point)


@pytest.mark.parametrize(
    ("op", "inputs", "output"),
    [
        ("SOFTMAX", [quantized(1, 4)], quantized(1, 4, scale=1 / 255, zero_point=-128)),
        ("LOG_SOFTMAX", [quantized(1, 4)], quantized(1, 4)),
        ("TANH", [quantized(4, dtype=np.int16)], quantized(4, scale=1 / 30000, dtype=np.int16)),
        ("MUL", [quantized(4, zero_point=5, dtype=np.int16)] * 2, quantized(4, dtype=np.int16)),
        ("REDUCE_MAX", [quantized(2, 2), const([1])], quantized(2, scale=0.2)),
        ("TRANSPOSE", [floats(*[1] * 6), const(range(6))], floats(*[1] * 6)),
        ("CONCATENATION", [floats(1)] * 11, floats(11)),
        ("GATHER", [floats(4), const([-1])], floats(1)),
        (
            "FULLY_CONNECTED",
            [quantized(1, 2), const(np.ones((2, 2), np.int8), scale=[1, 2], stored="INT4"), None],
            quantized(1, 2),
        ),
    ],
)
def test_a_limit_of_a_kernel_that_tflm_has_is_a_blocker(op, inputs, output):
    model = one_op_model(op, inputs, output)

    assert probe(model, [random_inputs(np.random.default_rng(0), model)]) is None
    assert {finding.kind for finding in check_model(model).blockers} & {"limit", "type"}


def test_a_difference_in_rounding_is_only_a_warning():
    verdict = check_model(MODELS / "digits.circle", "onert-micro")

    assert ("fault", "SOFTMAX", "int8") in kinds(verdict.warnings)
    assert "fault" not in [finding.kind for finding in verdict.blockers]


def test_a_stale_shape_is_a_blocker():
    assert kinds(check_model(one_op_model("NEG", [floats(8)], floats(1))).blockers) == [
        ("shape", "NEG", "float32")
    ]


def test_the_resolver_names_each_operator_once():
    assert check_model(MODELS / "digits.tflite").resolver == (
        "tflite::MicroMutableOpResolver<5> resolver;",
        *(
            f"resolver.Add{name}();"
            for name in ("AveragePool2D", "Conv2D", "FullyConnected", "Reshape", "Softmax")
        ),
    )


def test_the_resolver_spells_a_batched_product_as_tflm_does():
    model = one_op_model("BATCH_MATMUL", [floats(2, 2)] * 2, floats(2, 2))

    assert check_model(model).resolver[1:] == ("resolver.AddBatchMatMul();",)


def test_export_blockers_come_with_their_kind():
    model = one_op_model("WHERE", [T(np.bool_, (4,))], T(np.int64, (1, 1)))

    assert kinds(check_model(model, "export").blockers) == [("shape", "WHERE", "bool")]
    assert check_model(MODELS / "digits.tflite", "export").runs
