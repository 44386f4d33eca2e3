"""A field that is newer than our bindings may change the results, so a file that sets one is refused."""

from unittest import mock

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as litert
from circle_schema import circle

from onert_py import Interpreter, UnsupportedError
from onert_py.formats import read_model
from onert_py.formats.fields import KNOWN_FIELDS
from tests.support.models import Graph, Op, T, build_model, const

TABLES = """Buffer FullyConnectedOptions Metadata Model Operator OperatorCode QuantizationParameters
    SignatureDef SubGraph Tensor TensorMap"""


def dense(dialect="tflite"):
    x, y = T(np.int8, (1, 2), 0.5), T(np.int8, (1, 1), 0.5)
    op = Op("FULLY_CONNECTED", [x, const([[1, 2]], np.int8, scale=1.0), None], [y], {"keep_num_dims": True})
    return build_model(Graph([op], [x], [y], "run"), dialect=dialect, metadata={"note": b"text"})


@pytest.mark.parametrize("dialect", ["tflite", "circle"])
@pytest.mark.parametrize("slot", [14, 40])
@pytest.mark.parametrize("table", TABLES.split())
def test_a_newer_field_of_any_table_is_refused(table, slot, dialect):
    def start(builder):
        builder.StartObject(slot + 1)
        builder.PrependInt32Slot(slot, 1, 0)

    with mock.patch.object(getattr(circle, table), f"{table}Start", start):
        model = dense(dialect)

    with pytest.raises(UnsupportedError, match=f"field {slot} .* newer"):
        read_model(model)


def with_quant_spec(spec):
    tree, builder = litert.ModelT.InitFromPackedBuf(dense(), 0), flatbuffers.Builder()
    tree.subgraphs[0].operators[0].builtinOptions.quantSpec = spec
    builder.Finish(tree.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def test_quant_spec_is_refused_unless_it_is_empty():
    assert Interpreter(with_quant_spec([])).run(np.int8([[1, 1]]))[0].item() == 3
    with pytest.raises(UnsupportedError, match=r"operator 0.*quant_spec"):
        read_model(with_quant_spec([1, 2, 3]))


@pytest.mark.parametrize("table", sorted(KNOWN_FIELDS.keys() - {"QuantizationDetails"}))
def test_the_known_fields_are_those_of_the_schemas(table):
    builder = mock.Mock()

    for module in (litert, getattr(circle, table, litert)):
        getattr(module, f"{table}Start")(builder)

    assert KNOWN_FIELDS[table] == max(call.args[0] for call in builder.StartObject.call_args_list)
