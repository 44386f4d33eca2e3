"""Encodings that we do not decode. Read as plain data they would give wrong answers, so each is refused."""

from onert_py.errors import UnsupportedError
from onert_py.formats.dialects import CIRCLE, Dialect
from onert_py.formats.quick_tables import QuickTable

_DATA_FORMAT, _COMPRESSION_TYPE = 5, 10
_CHANNELS_FIRST = 1


def check_subgraph(table: QuickTable, dialect: Dialect) -> None:
    if dialect is CIRCLE and table.number(_DATA_FORMAT, "Int8") == _CHANNELS_FIRST:
        raise UnsupportedError("its data_format is channels-first, which is not supported")


def check_tensor(table: QuickTable, dialect: Dialect) -> None:
    if dialect is CIRCLE and (kind := table.number(_COMPRESSION_TYPE, "Int8")):
        name = dialect.names("CompressionType").get(kind, kind)
        raise UnsupportedError(f"its compression_type is {name}, which is not supported")
