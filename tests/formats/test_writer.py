"""A written model reads back the same, and means the same to LiteRT."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import UnsupportedError
from onert_py.formats import read_model
from onert_py.formats.writer import serialize
from tests.support.commands import ROOT
from tests.support.models import Graph, Op, T, build_model, const, one_op_model


def described(model):
    def tensor(x):
        q = x.quantization
        scales = q and (q.scales.tolist(), q.zero_points.tolist(), q.axis)
        return vars(x) | {"quantization": scales, "data": None if x.data is None else x.data.tobytes()}

    def node(x):
        return vars(x) | {"options": {key: value for key, value in x.options.given.items() if value}}

    graphs = [
        vars(graph) | {"tensors": list(map(tensor, graph.tensors)), "nodes": list(map(node, graph.nodes))}
        for graph in model.subgraphs
    ]
    return vars(model) | {"subgraphs": graphs, "signatures": list(map(vars, model.signatures))}


@pytest.mark.parametrize("path", sorted((ROOT / "models").glob("*.tflite")), ids=lambda path: path.name)
@pytest.mark.parametrize("dialect", ["tflite", "circle"])
def test_a_model_reads_back_the_same(path, dialect):
    model = replace(read_model(path.read_bytes()), format=dialect)

    assert described(read_model(serialize(model))) == described(model)


def test_signatures_metadata_versions_and_packed_weights_are_kept():
    x, y = T(np.int8, (1, 3), 0.5, signature=[-1, 3]), T(np.int8, (1, 3), 0.5)
    weights = const([[-8, 7, 1], [0, -1, 2], [3, 4, -5]], np.int8, scale=0.25, stored="INT4")
    layer = Op("FULLY_CONNECTED", [x, weights, None], [y], {"keep_num_dims": True}, version=10)
    model = read_model(build_model(Graph([layer], [x], [y], "main"), metadata={"note": b"abc"}))

    written = serialize(model)

    assert described(read_model(written)) == described(model)
    assert read_model(written).subgraphs[0].nodes[0].version == 10
    litert = pytest.importorskip("ai_edge_litert.interpreter").Interpreter(model_content=written)
    value = np.int8([[4, 0, 0]])
    assert litert.get_signature_runner("main")(input_0=value)["output_0"].tolist() == [[-8, 0, 3]]


def test_equal_zero_points_are_written_once():
    x, y = T(np.int8, (1, 2), 0.5), T(np.int8, (1, 500), 0.5)
    weights = const(np.ones((500, 2)), np.int8, scale=np.full(500, 0.25), zero_point=np.zeros(500, int))
    bias = const(np.ones(500), np.int32, scale=np.full(500, 0.125), zero_point=np.zeros(500, int))
    model = read_model(one_op_model("FULLY_CONNECTED", [x, weights, bias], y))
    written = serialize(model)

    assert described(read_model(written)) == described(model)
    assert written.count(bytes(8 * 500)) == 1


def test_constants_are_aligned():
    x, y = T(np.int8, (3,), 1.0), T(np.int8, (9,), 1.0)
    parts = [const(part, np.int8, scale=1.0) for part in ([91, 92, 93], [94, 95, 96])]
    written = serialize(read_model(one_op_model("CONCATENATION", [x, *parts], y)))

    assert [written.index(part.data.tobytes()) % 16 for part in parts] == [0, 0]


def test_an_operator_that_the_dialect_lacks_is_refused():
    x, y = T(np.float32, (1, 2, 4)), T(np.float32, (1, 2, 4))
    model = read_model(one_op_model("RMS_NORM", [x, const([1.0])], y, dialect="circle"))

    with pytest.raises(UnsupportedError, match=r"\.tflite file cannot hold operator 0 \(RMS_NORM\)"):
        serialize(replace(model, format="tflite"))
