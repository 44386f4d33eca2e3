"""inspect, plan, check, convert and report, as a user meets them."""

import contextlib
import json
import os
import random
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
from click.testing import CliRunner
from referencing import Registry, Resource

from onert_py import Interpreter, OnertError
from onert_py.analysis import (
    arena_svg,
    check_model,
    convert_model,
    embed_plan,
    inspect_model,
    plan_memory,
    report_model,
)
from onert_py.cli import main
from onert_py.compiler.loaded import LoadedModel
from onert_py.export import export_c
from onert_py.export.planning import device_image
from tests.support.models import Graph, Op, build_model, const, one_op_model
from tests.support.networks import MODELS, branchy, chain, dense, floats

DIGITS = MODELS / "digits.tflite"
HOSTILE = "</title></svg><script>document.title='taken'</script>[/bold]$page\x1b[2J\x00"


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def schema(name):
    return json.loads((Path(__file__).parents[2] / "schema" / name).read_text())


@pytest.fixture
def strange(tmp_path):
    """A model that nothing runs, with names that would like to be markup."""
    x, inner, y = floats(1, 4, name=HOSTILE), floats(1, 4, name=HOSTILE), floats(1, 2)
    path = tmp_path / "strange.tflite"
    path.write_bytes(build_model(Graph([Op(HOSTILE, [x], [inner]), dense(inner, y)], [x], [y], HOSTILE)))
    return path


@pytest.mark.parametrize(
    "line",
    [
        "inspect --params",
        *(f"plan --budget 1M --target {target}" for target in ("host", "tflm", "export")),
        "plan --embed out.tflite",
        *(f"check --target {target}" for target in ("tflm", "onert-micro", "export")),
        "convert out.cc --dialect circle",
        "report -o out.html",
    ],
)
def test_json_follows_its_schema_and_text_stays_text(line, strange, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command, *options = line.split()
    registry = Registry(retrieve=lambda name: Resource.from_contents(schema(name)))
    validator = jsonschema.Draft202012Validator(schema(f"{command}.schema.json"), registry=registry)

    for model in (DIGITS, strange):
        arguments = [command, str(model), *options]
        text = CliRunner().invoke(main, arguments, catch_exceptions=False, color=True).output
        assert "\x1b[2J" not in text and "\x00" not in text
        if (model, line) != (strange, "plan --budget 1M --target export"):
            validator.validate(json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout))


def test_inspect_counts_work_and_weights():
    found = inspect_model(DIGITS, params=True)
    first = found.operators[0]

    assert (first.op, first.macs, first.weight_bytes) == ("CONV_2D", 8 * 8 * 8 * 9, 8 * 9 + 8 * 4)
    assert (first.params_struct, first.params["input_offset"]) == ("ConvQuant", 128)
    assert (found.inputs[0].scale, found.inputs[0].zero_point) == (np.float32(1 / 255), -128)
    assert found.macs == 8 * 8 * 8 * 9 + 8 * 8 * 16 * 72 + 256 * 10
    assert found.runs


def test_inspect_counts_a_shared_constant_once_and_at_its_stored_size():
    table = const(np.ones(10, np.int8), stored="INT4", scale=1.0)
    outputs = [floats(10), floats(10)]
    found = inspect_model(build_model(Graph([Op("DEQUANTIZE", [table], [y]) for y in outputs], [], outputs)))

    assert (found.weight_bytes, [operator.weight_bytes for operator in found.operators]) == (5, [5, 5])


def test_inspect_goes_on_past_what_cannot_run(strange):
    found = inspect_model(strange)
    malformed = inspect_model(one_op_model("ADD", [floats(2), floats(3)], floats(3)))

    assert (found.runs, found.operators[1].macs) == (False, 8)
    assert "no such custom operator" in found.operators[0].unsupported
    assert not malformed.runs and "operator 0 (ADD)" in malformed.errors[0]


def test_the_host_plan_is_the_interpreters():
    for model in (DIGITS, branchy(40)):
        plan, used = plan_memory(model), Interpreter(model).plan
        assert (plan.arena_bytes, plan.lower_bound_bytes) == (used.arena_bytes, used.lower_bound)


def test_the_export_plan_is_the_exported_arena(tmp_path):
    plan, exported = plan_memory(DIGITS, "export"), export_c(DIGITS, tmp_path)

    assert plan.total_bytes == exported.arena_bytes
    assert plan.lower_bound_bytes == device_image(LoadedModel(DIGITS).main()).plan.lower_bound


def test_plan_names_the_peak_and_the_gap():
    plan = plan_memory(build_model(chain(24, 16, 16, 32)), "tflm")

    assert str(plan.steps[plan.peak_step]) == "operator 2 (FULLY_CONNECTED)"
    assert [region.tensors for region in plan.alive_at(plan.peak_step)] == [
        ("t6: float32[1, 32]",),
        ("t4: float32[1, 16]",),
    ]
    assert (plan.lower_bound_bytes, plan.gap_bytes, plan.is_optimal) == (192, 64, False)


def test_over_budget_is_a_failure():
    assert "Within the budget" in invoke("plan", DIGITS, "--target", "tflm", "--budget", "2.75K").output
    assert "by 1." in invoke("plan", DIGITS, "--target", "tflm", "--budget", "2783", status=1).output
    assert "not a size" in invoke("plan", DIGITS, "--budget", "lots", status=2).output


@pytest.mark.parametrize("line", ["plan --embed", "plan --svg", "report -o"])
def test_no_output_replaces_the_model(line, strange):
    command, option = line.split()

    assert "one of the inputs" in invoke(command, strange, option, strange, status=1).output


def test_the_map_is_xml_with_a_shape_for_each_region(strange):
    plan = plan_memory(strange)
    titles = [title.text for title in ElementTree.fromstring(arena_svg(plan)).iterfind(".//{*}title")]

    assert len(titles) == len(plan.regions)
    assert "<script>" in titles[0]


def test_the_map_in_the_docs_is_current():
    assert (MODELS.parent / "docs/arena.svg").read_text() == arena_svg(plan_memory(DIGITS, "tflm"))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


def test_the_page_shows_details_on_hover_in_a_browser(strange, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("there is no chromium")
    hover = '<script>document.querySelector(".bar").dispatchEvent(new PointerEvent("pointermove"))</script>'
    page = tmp_path / "report.html"
    page.write_text(report_model(strange).html(HOSTILE) + hover, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/data",
    ]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []

    shown = subprocess.run(
        [browser, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout

    tags = Page(shown).tags
    assert [tag for tag, _ in tags].count("script") == 2
    assert not any("src" in attributes or "href" in attributes for _, attributes in tags)
    assert "hidden" not in next(attributes for _, attributes in tags if attributes.get("id") == "details")
    assert "float32[1, 4]" in shown.split('id="details"')[1].split("</div>")[0]


def test_damaged_models_raise_only_our_errors(tmp_path):
    rng, original = random.Random(0), build_model(chain(2, 2, 2), metadata={"note": b"text"})
    commands = [
        lambda model: report_model(model, "tflm").html(),
        lambda model: inspect_model(model, params=True),
        lambda model: [check_model(model, target) for target in ("tflm", "onert-micro", "export")],
        lambda model: embed_plan(model, reorder=True),
        lambda model: convert_model(model, tmp_path / "out.circle"),
    ]
    survived = 0
    for _ in range(80):
        damaged = bytearray(original)
        damaged[rng.randrange(len(damaged))] = rng.choice([0, 1, 4, 127, 255])
        for command in commands:
            with contextlib.suppress(OnertError):
                command(damaged)
                survived += 1

    assert 0 < survived < 80 * len(commands)
