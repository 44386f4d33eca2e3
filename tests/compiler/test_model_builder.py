import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter, ModelError
from onert_py.base.arrays import FLOAT32, INT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.formats.writer import serialize
from onert_py.graph import Signature
from onert_py.ops.number_formats import FLOATS, INDICES, SCHEMA_INT32, quantized
from tests.support import metadata
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.oracles import tflm

X = np.float32([[1, -2, 0.5]])
WEIGHTS = np.float32([[1, 2, 3], [-1, 0, 4]])


@pytest.fixture
def builder():
    """For a SQUARE and a dense layer, with a signature, a normalization and labels."""
    x, squares, y = T(FLOAT32, (1, 3)), T(FLOAT32, (1, 3)), T(FLOAT32, (1, 2))
    ops = [Op("SQUARE", [x], [squares]), Op("FULLY_CONNECTED", [squares, const(WEIGHTS), None], [y])]
    described = metadata.metadata([metadata.tensor(mean=[3], std=[2])], [metadata.tensor(labels="names.txt")])
    model = LoadedModel(build_model(Graph(ops=ops, inputs=[x], outputs=[y]), metadata=described)).model
    main = model.subgraphs[0]
    signature = Signature("serve", 0, {"in": main.inputs[0]}, {"out": main.outputs[0]})
    content = serialize(replace(model, signatures=(signature,), description="padding" * 1000))
    return ModelBuilder(LoadedModel(metadata.with_files(content, {"names.txt": "cat\ndog"})))


def main_graph(content):
    return LoadedModel(content).model.subgraphs[0]


def keep_all(builder):
    for node in builder.original.nodes:
        builder.keep(node)
    return builder.current(builder.original.outputs[0])


def test_a_replaced_node_leaves_names_and_metadata(builder):
    square, dense = builder.original.nodes
    (x,) = builder.inputs_of(square)
    builder.add("NEG", x)
    builder.substitute(square.outputs[0], builder.add("MUL", x, x))
    builder.rebuild(dense)
    content = builder.to_bytes()

    interpreter, (signature,) = Interpreter(content), LoadedModel(content).model.signatures
    assert [node.op for node in main_graph(content).nodes] == ["MUL", "FULLY_CONNECTED"]
    assert (interpreter.inputs[0].about.mean, interpreter.outputs[0].about.labels) == ((3,), ("cat", "dog"))
    assert signature.outputs == {"out": main_graph(content).outputs[0]}
    np.testing.assert_array_equal(tflm(content, [[X]])[0][0], X**2 @ WEIGHTS.T)


def test_a_new_input_changes_the_shapes_after_it(builder):
    x = builder.replace_input(0, quantized(INT8, 0.5), (4, 3))
    builder.substitute(builder.original.inputs[0], builder.real(x))
    for node in builder.original.nodes:
        builder.rebuild(node)
    content, values = builder.to_bytes(), np.arange(12, dtype=INT8).reshape(4, 3)

    assert Interpreter(content).inputs[0].about.mean == (3,)
    np.testing.assert_array_equal(tflm(content, [[values]])[0][0], (values / 2) ** 2 @ WEIGHTS.T)


def test_other_outputs_lose_only_their_own_metadata(builder):
    y = keep_all(builder)
    best = builder.add("ARG_MAX", y, -1, like=INDICES, output_type=SCHEMA_INT32)
    builder.set_outputs({"best": best, "scores": y, "again": y})
    interpreter = Interpreter(content := builder.to_bytes())

    assert [y.name for y in interpreter.outputs] == ["best", "scores", "again"]
    assert interpreter.inputs[0].about.mean == (3,) and not any(y.about.problem for y in interpreter.outputs)
    assert [y.tolist() for y in tflm(content, [[X]])[0]] == [[0], [[9.75, 0]], [[9.75, 0]]]


def test_variables_of_two_rewrites_keep_their_own_values(builder):
    for first in (10, 100):
        y = keep_all(builder)
        total = builder.variable("total", builder.filled(y.shape, first, FLOATS))
        builder.assign(total, new := builder.add("ADD", builder.read(total), y))
        builder.substitute(y.index, new)
        builder = ModelBuilder(LoadedModel(content := builder.to_bytes()))

    assert [node.op for node in main_graph(content).nodes].count("CALL_ONCE") == 1
    assert [run[0].tolist() for run in tflm(content, [[X], [X]])] == [[[119.75, 110]], [[149.25, 120]]]


def test_a_file_that_shrinks_is_not_padded_up_to_its_labels(builder):
    builder.metadata["large"] = bytes(50_000)
    keep_all(builder)
    builder = ModelBuilder(LoadedModel(builder.to_bytes()))
    del builder.metadata["large"]
    keep_all(builder)
    content = builder.to_bytes()

    assert len(content) < 10_000 and zipfile.ZipFile(io.BytesIO(content)).read("names.txt") == b"cat\ndog"


def test_nodes_are_checked_and_folded_as_they_are_added():
    builder = ModelBuilder()
    assert builder.add("ADD", [1.0, 2.0], 3.0).data.tolist() == [4, 5] and not builder.nodes
    with pytest.raises(ModelError):
        builder.add("ADD", builder.tensor(FLOATS, (3,)), [1.0, 2.0])
