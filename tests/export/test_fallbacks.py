"""`profile` marks the operators that run portable C on a chip, and says why."""

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8
from onert_py.export import measure_on_target
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import needs_tools
from tests.support.models import T, const, one_op_model
from tests.support.small_networks import Network

pytestmark = needs_tools


def fallbacks(model, target, **options):
    return [each.fallback for each in measure_on_target(model, target, by_operator=True, **options).operators]


@pytest.mark.parametrize("target", ["cortex-m7", "cortex-m55", "rv32imc"])
def test_a_layer_that_the_core_declines_has_the_reason(target):
    inputs = [T(FLOAT32, (2, 8)), T(FLOAT32, (4, 8)), const(np.zeros(4, FLOAT32))]
    model = one_op_model("FULLY_CONNECTED", inputs, [T(FLOAT32, (2, 4))])

    (reason,) = fallbacks(model, target)

    assert reason == "its weights or its bias are computed"


def test_a_layer_that_gave_way_to_fit_the_flash_says_so():
    net = Network(INT8, 2, 2, 4)
    net.conv((1, 1), 512)
    net.mean()
    model = net.classify(2)
    fastest = measure_on_target(model, "cortex-m7", by_operator=True)

    compact = fallbacks(model, "cortex-m7", flash=fastest.flash_bytes - 5000)

    assert fastest.operators[0].fallback is None
    assert "the portable kernel takes less flash" in compact


def test_the_table_marks_what_the_json_explains(tmp_path):
    model = tmp_path / "cumsum.tflite"
    model.write_bytes(one_op_model("CUMSUM", [T(FLOAT32, (2, 8)), const(1)], [T(FLOAT32, (2, 8))]))

    (operator,) = invoke_json("profile", model, "--target", "cortex-m7")["operators"]
    text = invoke("profile", model, "--target", "cortex-m7").stdout

    assert operator["fallback"] == "the core has no kernel of its own for it"
    assert f"{operator['kernels'][0].removeprefix('om_')} *" in text
    assert f"* Portable C runs 0, because {operator['fallback']}." in text


def test_a_cores_own_kernels_have_no_mark():
    measured = measure_on_target(MODELS / "digits.tflite", "cortex-m7", by_operator=True)

    assert {each.fallback for each in measured.operators if each.name == "CONV_2D"} == {None}
