"""An nnpackage of several models runs as they would one after another."""

import json

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.errors import ModelError, OnertError
from tests.formats.test_model_sources import zipped
from tests.fuzzing.files import damaged
from tests.support.commands import MODELS
from tests.support.models import T, build_model, one_op_model
from tests.support.networks import counting_loop, running_total
from tests.training.nets import Net

A, B, Y = (T(np.float32, (1, 3), name=name) for name in "aby")
SUBTRACT = one_op_model("SUB", [A, B], Y)


def dense(inputs, outputs):
    net = Net(1, inputs, seed=inputs)
    net.dense(net.x, outputs)
    return net.model()


def manifest(count, inputs, outputs, edges):
    connections = [{"from": source, "to": targets} for source, targets in edges.items()]
    fields = {"models": [f"m{i}" for i in range(count)], "pkg-inputs": inputs, "pkg-outputs": outputs}
    return json.dumps(fields | {"model-connect": connections}).encode()


def package(models, *fields, content=None):
    files = {f"p/m{i}": model for i, model in enumerate(models)}
    return zipped(files | {"p/metadata/MANIFEST": content or manifest(len(models), *fields)})


MODELS_OUT_OF_ORDER = [dense(3, 2), SUBTRACT, dense(4, 3)]
FIELDS = (["1:0:1", "2:0:0"], ["0:0:0", "2:0:0"], {"2:0:0": ["1:0:0"], "1:0:0": ["0:0:0"]})


def test_models_run_in_the_order_of_their_connections():
    b, x = np.float32([[1, 2, 3]]), np.float32([[4, -5, 6, 7]])
    last, middle, first = map(Interpreter, MODELS_OUT_OF_ORDER)
    (hidden,) = first.run(x)
    net = Interpreter(package(MODELS_OUT_OF_ORDER, *FIELDS))
    outputs = net.run({"b": b, net.inputs[1].name: x})
    np.testing.assert_allclose(outputs[0], last.run(*middle.run(hidden, b))[0], rtol=1e-6)
    np.testing.assert_allclose(outputs[1], hidden, rtol=1e-6)


def test_a_connection_converts_shapes_and_quantized_values():
    models = [dense(2, 64), (MODELS / "digits.tflite").read_bytes(), dense(10, 2)]
    first, digits, last = map(Interpreter, models)
    x = np.float32([[0.3, -0.8]])
    net = Interpreter(package(models, ["0:0:0"], ["2:0:0"], {"0:0:0": ["1:0:0"], "1:0:0": ["2:0:0"]}))
    expected = last.predict(*digits.predict(first.run(x)[0].reshape(1, 8, 8, 1)))
    np.testing.assert_allclose(net.run(x), expected, rtol=1e-6)


@pytest.mark.parametrize("graphs", [running_total, counting_loop])
def test_each_model_keeps_its_own_variables_and_subgraphs(graphs):
    model = graphs()
    model = model if isinstance(model, bytes) else build_model(*model)
    one, other = Interpreter(model), Interpreter(model)
    places = [
        [f"{number}:0:{slot}" for number in (0, 1) for slot in range(len(side))]
        for side in (one.inputs, one.outputs)
    ]
    both = Interpreter(package([model, model], *places, {}))
    first, second = ([np.full(x.shape, value, x.dtype) for x in one.inputs] for value in (1, 3))
    for _ in range(2):
        for got, expected in zip(
            both.run(*first, *second), [*one.run(*first), *other.run(*second)], strict=True
        ):
            np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("inputs", "edges", "cause"),
    [
        (["0:0:0"], {}, "input 0:0:1 is in neither"),
        (["0:0:0", "0:0:0"], {}, "fed twice"),
        (["0:0:0"], {"0:0:0": ["0:0:1"]}, "circle"),
        (["0:0:0", "1:0:0"], {"1:0:0": ["0:0:1"]}, r"gives float32\[1, 2\], to 0:0:1, which takes"),
        (["2:0:0"], {}, "names model 2"),
        (["0:1:0"], {}, "names subgraph 1"),
        (["0:0:2"], {}, "names input 2"),
        (["0:0"], {}, "model:subgraph:slot"),
        ("0:0:0", {}, "'pkg-inputs' must be a list"),
    ],
)
def test_a_wrong_manifest_is_refused_by_cause(inputs, edges, cause):
    with pytest.raises(ModelError, match=f"MANIFEST.*{cause}"):
        Interpreter(package([SUBTRACT, dense(3, 2)], inputs, ["0:0:0"], edges))


def test_damaged_manifests_are_read_or_refused():
    refused = 0
    for mutant in damaged(manifest(3, *FIELDS)):
        try:
            Interpreter(package(MODELS_OUT_OF_ORDER, content=mutant or b" "), backend="numpy")
        except OnertError:
            refused += 1
    assert refused > 10
