"""The generated files, and what we promise to users."""

import json

import jsonschema

from tests.support.commands import ROOT
from tools.generated import generated_files, stored_headers
from tools.interface import COMMANDS, PINNED, flags, public_interface


def test_the_generated_files_are_current():
    current = generated_files()

    assert {path: path.read_text() for path in {*current, *stored_headers()}} == current, (
        "run `make generated`"
    )


def test_each_command_that_prints_json_has_a_schema():
    schemas = {path.name.split(".")[0]: path for path in (ROOT / "schema").glob("*.schema.json")}
    assert set(schemas) == {name for name, command in COMMANDS.items() if "--json" in flags(command)}
    for path in schemas.values():
        jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))


def test_the_public_interface_is_the_pinned_one():
    assert public_interface() == PINNED.read_text().splitlines(), "to change it on purpose, `make generated`"
