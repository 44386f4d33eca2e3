"""`onert-py ops`, and the pages that come from the same tables."""

import json
import re
from unittest import mock

import jsonschema
import pytest
from click.testing import CliRunner

from onert_py.analysis.operator_support import operator_support
from onert_py.cli import main
from onert_py.ops.registry import OPERATORS
from tests.support import table
from tools import operator_coverage
from tools.operator_docs import DOCS, GENERATED, current_page


def test_json_follows_its_schema_and_lists_every_operator():
    listed = json.loads(CliRunner().invoke(main, ["ops", "--json"]).stdout)
    jsonschema.validate(listed, json.loads((DOCS.parent / "schema" / "ops.schema.json").read_text()))
    by_name = {entry["name"]: entry for entry in listed}

    assert by_name.keys() == OPERATORS.keys()
    assert by_name["CONV_2D"]["native"]["int8"] == by_name["CONV_2D"]["export"]["int8"] != "no"
    assert by_name["WHERE"]["export"]["bool"] == "no"


def test_the_table_names_the_types_that_c_runs():
    rows = CliRunner().invoke(main, ["ops"]).stdout
    assert re.search(
        r"^RESIZE_BILINEAR +float32, int8, uint8, int16 +yes +float32, int8, int16 ",
        rows,
        re.MULTILINE,
    )


@pytest.mark.slow
def test_the_recorded_coverage_is_what_lowering_does():
    """`make docs` tries many draws of each case. No first draw may contradict what it recorded."""
    recorded = {support.name: support for support in operator_support()}
    contradictions = [
        f"{entry} in {column}"
        for entry in table.ENTRIES
        for column, covered in operator_coverage.is_covered(entry.op, entry.draw(0).model).items()
        if getattr(recorded[entry.op], column).get(operator_coverage.type_name(entry))
        == ("no" if covered else "yes")
    ]
    assert contradictions == [], "run `make docs`"


@pytest.mark.parametrize("page", GENERATED)
def test_generated_tables_are_current(page):
    assert (DOCS / page).read_text("utf-8") == current_page(page), "run `make docs`"


def test_the_map_from_arm_nn_names_only_operators_that_exist():
    section = (DOCS / "operators.md").read_text("utf-8").partition("## Arm NN")[2]
    named = set(re.findall(r"\b(?:TFLite_\w+|[A-Z][A-Z0-9_]{2,})\b", section))
    assert len(named) > 50
    assert named <= OPERATORS.keys()


def test_the_guides_operator_passes_the_guides_case():
    blocks = re.findall(r"(?s)```py\n(.*?)```", (DOCS / "adding-an-operator.md").read_text("utf-8"))
    with (
        mock.patch.dict("onert_py.ops.registry._REGISTERED"),
        mock.patch.object(table, "ENTRIES", []) as entries,
    ):
        for block in blocks:
            exec(block, {})
        assert entries
        for entry in entries:
            table.check(entry.draw(0))


def test_every_operator_of_the_other_runtimes_and_the_converters_is_supported(shared):
    groups = json.loads((shared / "conformance" / "operators.json").read_text())
    assert {name for names in groups.values() for name in names} - OPERATORS.keys() == set()
