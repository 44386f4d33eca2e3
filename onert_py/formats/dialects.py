"""What tells Circle from TFLite, and access to the bindings of the one in hand."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any, Literal

from onert_py.base.records import record
from onert_py.errors import ModelError

# LiteRT's schema has these members; the `tflite` package does not name them yet.
_NEWER_TFLITE_NAMES = {
    "TensorType": {19: "INT2", 20: "UINT4", 21: "FLOAT8_E4M3FN", 22: "FLOAT8_E5M2"},
    "BuiltinOperator": {209: "STABLEHLO_CASE"},
}
# LiteRT has no version 1 of these, and Circle's writers give every operator version 1.
FIRST_TFLITE_VERSIONS = {"BROADCAST_TO": 2}


@record(eq=True)
class Dialect:
    name: Literal["circle", "tflite"]
    identifier: bytes
    package: str
    quantizes_hybrid_input: bool
    """An operator with float activations and integer weights first quantizes its input."""
    computed_in_float: tuple[str, ...] = ()
    """The operators whose quantized form is the real function, where TFLite approximates it."""

    def binding(self, name: str) -> Any:
        """The class for one of the schema's tables or enums."""
        return _binding(self.package, name)

    def names(self, enum: str) -> dict[int, str]:
        """The members of one of the schema's enums, by value."""
        return _enum_names(self.package, enum)


CIRCLE = Dialect(
    "circle",
    b"CIR0",
    "circle_schema.v0_10.circle",
    quantizes_hybrid_input=False,
    computed_in_float=("EXP", "GELU", "LOG", "RSQRT", "SQRT"),
)
TFLITE = Dialect("tflite", b"TFL3", "tflite", quantizes_hybrid_input=True)


def has_identifier(content: bytes) -> bool:
    return content[4:8] in (CIRCLE.identifier, TFLITE.identifier)


def dialect_of(content: bytes) -> Dialect:
    for dialect in (CIRCLE, TFLITE):
        if content[4:8] == dialect.identifier:
            return dialect
    if not content:
        raise ModelError("the model is empty")
    raise ModelError(f"not a Circle or TFLite model: bytes 4 to 7 are {content[4:8]!r}, not CIR0 or TFL3")


def import_bindings_on_demand() -> None:
    """Skip `tflite/__init__.py`, which imports some 200 tables where a model needs a dozen.

    The package then lacks its top-level names, so this suits only a process that just reads models.
    """
    if TFLITE.package not in sys.modules and (spec := find_spec(TFLITE.package)):
        sys.modules[TFLITE.package] = module_from_spec(spec)


@cache
def _binding(package: str, name: str) -> Any:
    return getattr(import_module(f"{package}.{name}"), name)


@cache
def _enum_names(package: str, enum: str) -> dict[int, str]:
    members = vars(_binding(package, enum))
    names = {value: name for name, value in members.items() if not name.startswith("_")}
    return _NEWER_TFLITE_NAMES.get(enum, {}) | names if package == TFLITE.package else names
