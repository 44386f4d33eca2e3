"""Operators' options, from an options table or from a custom operator's FlexBuffer."""

import re
import struct
from functools import cache
from typing import Any

from onert_py.formats.dialects import CIRCLE, Dialect
from onert_py.formats.fields import integers, newer_field, text
from onert_py.formats.quick_tables import QuickTable

# Circle's names for fields that TFLite also has.
_SYNONYMS = {"adjoint_lhs": "adj_x", "adjoint_rhs": "adj_y"}
_NOT_A_FIELD = re.compile(r"_.*|Init|GetRootAs.*|.*(BufferHasIdentifier|AsNumpy|Length|IsNone)")
# Entries may all point at one long string, so their number must be bounded apart from the size.
_MOST_CUSTOM_OPTIONS = 256
# An operator's fields for the type of each union. Its table is the next.
_OPTIONS_TYPE, _OPTIONS_2_TYPE = 3, 11
# The fields of these that the bindings do not name: two that are deprecated, and `quant_spec`.
_UNNAMED_FIELDS = {"ResizeBilinearOptions": 2, "FullyConnectedOptions": 1}
_QUANT_SPEC = 5


def builtin_options(operator: QuickTable, dialect: Dialect) -> dict[str, Any]:
    """Options that the bindings lack are refused if they are set."""
    tag, field, union = operator.number(_OPTIONS_TYPE, "Uint8"), _OPTIONS_TYPE, "BuiltinOptions"
    if not tag and (tag := operator.number(_OPTIONS_2_TYPE, "Uint8")):
        # The second list is the same in both schemas, and Circle's package has the newer one.
        field, union, dialect = _OPTIONS_2_TYPE, "BuiltinOptions2", CIRCLE
    table_name = dialect.names(union).get(tag) if tag else None
    if table_name is None:
        if tag:
            operator.table(field + 1, known_fields=0)
        return {}
    table_class = dialect.binding(table_name)
    known_fields = len(option_fields(table_class)) + _UNNAMED_FIELDS.get(table_name, 0)
    if (table := operator.table(field + 1, known_fields)) is None:
        return {}
    if table_name == "FullyConnectedOptions" and table.span(_QUANT_SPEC)[1]:
        raise newer_field("its option quant_spec")
    reader = table.bound(table_class)
    options = {}
    for name, accessor, is_vector in option_fields(table_class):
        value = integers(reader, accessor) if is_vector else getattr(reader, accessor)()
        options[name] = text(value) if value is None or isinstance(value, bytes) else value
    return options


@cache
def option_fields(table_class: type) -> list[tuple[str, str, bool]]:
    """Each field's name, its accessor, and whether it is a vector."""
    fields = []
    for accessor in vars(table_class):
        if not _NOT_A_FIELD.fullmatch(accessor):
            name = re.sub(r"(?<!^)(?=[A-Z])", "_", accessor).lower()
            fields.append((_SYNONYMS.get(name, name), accessor, hasattr(table_class, f"{accessor}AsNumpy")))
    return fields


def custom_options(raw: bytes) -> dict[str, Any]:
    """The numbers and strings of a FlexBuffer map. Other content is the operator's own affair."""
    from flatbuffers import flexbuffers

    try:
        entries = flexbuffers.GetRoot(raw).AsMap
        if len(entries) > _MOST_CUSTOM_OPTIONS:
            return {}
        values = {key.AsKey: entries[position] for position, key in enumerate(entries.Keys)}
        return {
            key: value.Value
            for key, value in values.items()
            if value.IsNumeric or value.IsBool or value.IsString
        }
    except (struct.error, IndexError, KeyError, TypeError, ValueError):
        return {}
