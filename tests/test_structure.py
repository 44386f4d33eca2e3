"""The shape of the code, and of what we promise to its users."""

import ast
import json

import jsonschema

from tests.support.commands import ROOT
from tools.generated import generated_files, stored_headers
from tools.interface import COMMANDS, PINNED, flags, public_interface

PACKAGE = ROOT / "onert_py"
LAYERS = """
    errors base limits kernel_data graph formats ops memory kernels cores compiler decoding runtimes
    executor export interpreter litert data quantize training analysis cli __init__ __main__
""".split()  # noqa: SIM905


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [f"{prefix}{alias.name}".split(".") for alias in node.names]
            yield from (name[1] if name[1:] else "__init__" for name in names if name[0] == "onert_py")


def test_a_layer_imports_only_from_earlier_ones():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {layer}"
        for path in PACKAGE.rglob("*.py")
        for layer in imported_layers(path)
        if LAYERS.index(layer) > LAYERS.index(path.relative_to(PACKAGE).with_suffix("").parts[0])
    ]
    assert upward == []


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
