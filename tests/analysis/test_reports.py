"""What the pages show."""

import base64
import io
import itertools
import json
import re
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from PIL import Image

from onert_py import Interpreter
from onert_py.analysis import arena_svg, evaluate_model, inspect_model, plan_memory, report_model
from onert_py.analysis.graph_chart import graph_chart
from onert_py.base.text import short_name
from onert_py.export import TARGETS
from tests.support.commands import MODELS, invoke
from tests.support.models import Graph, Op, T, build_model

DIGITS = MODELS / "digits.tflite"


def overlap(a, b):
    return all(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) > 0.1 for i in (0, 1))


def test_a_chips_page_leads_with_its_budgets(tmp_path):
    if TARGETS["cortex-m4"].missing_packages():
        pytest.skip("there is no emulator")
    options = [
        "--target",
        "cortex-m4",
        "--budget",
        "100",
        "--flash",
        "1M",
        "--clock",
        "1MHz",
        "--deadline",
        5000,
    ]

    report = json.loads(invoke("report", DIGITS, "-o", tmp_path / "r.html", "--json", *options).stdout)

    page, cycles = (tmp_path / "r.html").read_text(), report["measurement"]["estimated_cycles"]
    cards = re.findall(r'<div class="(\w+)"><dt>(\w+)</dt><dd>(.*?)</dd>', page)
    assert cards == [
        ("over", "RAM", f"{report['plan']['total_bytes']:,} B"),
        ("within", "Flash", f"{report['plan']['flash_bytes']:,} B"),
        ("within", "Time", f"{cycles / 1000:,.2f} ms"),
    ]
    assert sum(int(x.replace(",", "")) for x in re.findall(r">([\d,]+) cycles</text>", page)) == cycles


def test_an_export_has_its_flash_without_a_budget():
    assert report_model(DIGITS, "export").plan.flash_bytes > inspect_model(DIGITS).weight_bytes


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_has_a_box_for_each_operator_and_none_overlap(seed):
    rng, tensors, ops = np.random.default_rng(seed), [T(np.float32, (1, 4))], []
    for _ in range(12):
        ops.append(Op("ADD", [tensors[i] for i in rng.integers(0, len(tensors), 2)], [T(np.float32, (1, 4))]))
        tensors += ops[-1].outputs

    chart = graph_chart(inspect_model(build_model(Graph(ops, tensors[:1], tensors[-1:]))), {})

    boxes = [[float(x.get(key)) for key in ("x", "y", "width", "height")] for x in chart.iterfind("rect")]
    assert len(boxes) == 14
    assert not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("ram", [None, "min"])
def test_no_label_of_the_arena_hides_another(ram):
    texts = fromstring(arena_svg(plan_memory(DIGITS, "cortex-m4", ram=ram))).iterfind("{*}text")
    labels = [x for x in texts if x.get("text-anchor") == "middle" and re.fullmatch(r"[\d,]+", x.text)]
    boxes = [(float(x.get("x")) - 3.5 * len(x.text), float(x.get("y")), 7 * len(x.text), 12) for x in labels]

    assert len(boxes) > 1 and not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))


def test_a_converters_name_is_shortened():
    fused = "functional_1/sequential_3/block_2/conv2d_4/Relu;functional_1/conv2d_4/BiasAdd"
    assert [short_name(fused), short_name("scores")] == ["conv2d_4/Relu", "scores"]


def test_the_eval_page_has_one_matrix_and_the_wrong_samples():
    x = np.random.default_rng(0).random((40, 8, 8, 1))
    (scores,) = Interpreter(DIGITS).predict_batch(x)
    labels = scores.argmax(1)
    labels[[3, 17]] = (labels[[3, 17]] + 1) % 10

    result = evaluate_model(DIGITS, (x, labels))

    page = result.html()
    assert "Confusion matrix" in page and "Confusions" not in page
    assert sorted(mistake.sample for mistake in result.mistakes) == ["<x>[17]", "<x>[3]"]
    pictures = [Image.open(io.BytesIO(base64.b64decode(each))) for each in re.findall(r'base64,(.*?)"', page)]
    for picture, mistake in zip(pictures, result.mistakes, strict=True):
        assert np.corrcoef(np.ravel(picture), x[int(mistake.sample[4:-1])].ravel())[0, 1] > 0.99
