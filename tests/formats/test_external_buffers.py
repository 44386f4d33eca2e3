"""Weights in files beside the model, and scales along several axes. Only LiteRT's bindings write these."""

import os
import pickle

import flatbuffers
import numpy as np
import pytest

from onert_py import Interpreter, LimitError, Limits, ModelError, OnertError, UnsupportedError
from onert_py.base.arrays import FLOAT32, INT8
from onert_py.formats.source import files_of
from tests.fuzzing.files import damaged
from tests.support.commands import invoke
from tests.support.models import Graph, Op, T, build_model, const, one_op_model

schema = pytest.importorskip("ai_edge_litert.schema_py_generated")

WEIGHTS, BIAS, X = np.arange(6, dtype=FLOAT32).reshape(2, 3), np.float32([10, 20]), np.float32([[1, 2, 4]])


def packed(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def saved(folder, name="weights.bin", packing="unpacked"):
    inputs = [T(FLOAT32, X.shape), const(WEIGHTS), const(BIAS)]
    model = schema.ModelT.InitFromPackedBuf(one_op_model("FULLY_CONNECTED", inputs, T(FLOAT32, (1, 2))))
    (folder / "weights.bin").write_bytes(b"pad" + BIAS.tobytes() + WEIGHTS.tobytes())
    model.externalBufferGroups = [schema.ExternalBufferGroupT(name)]
    model.externalBuffers = [
        schema.ExternalBufferT(7, 0, 11, 24, packing),
        schema.ExternalBufferT(9, 0, 3, 8),
    ]
    for tensor, number in zip(model.subgraphs[0].tensors[1:], (7, 9), strict=False):
        tensor.buffer, tensor.externalBuffer = 0, number
    (folder / "net.tflite").write_bytes(packed(model))
    return folder / "net.tflite"


def test_weights_are_read_from_beside_the_model_and_then_stand_alone(tmp_path):
    net = Interpreter(saved(tmp_path))
    (tmp_path / "weights.bin").unlink()

    for each in (net, pickle.loads(pickle.dumps(net))):
        np.testing.assert_array_equal(each.run(X)[0], X @ WEIGHTS.T + BIAS)


@pytest.mark.parametrize("command", ["run", "report"])
def test_no_output_replaces_the_weights(tmp_path, command):
    model, weights = saved(tmp_path), tmp_path / "weights.bin"
    before = weights.read_bytes()
    np.save(tmp_path / "x.npy", X)
    inputs = ["-i", tmp_path / "x.npy"] if command == "run" else []

    result = invoke(command, model, *inputs, "-o", weights, status=1)

    assert "is one of the inputs" in result.output
    assert weights.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"name": "other.bin"}, ModelError, "'other.bin', but there is no such file"),
        ({"name": "../weights.bin"}, ModelError, "outside its own folder"),
        ({"packing": "tiled"}, UnsupportedError, "packed for one accelerator"),
    ],
)
def test_weights_that_cannot_be_read_are_named(tmp_path, arguments, error, message):
    with pytest.raises(error, match=message):
        Interpreter(saved(tmp_path, **arguments))


def test_bytes_alone_and_short_or_large_files_are_refused(tmp_path):
    path = saved(tmp_path)
    with pytest.raises(UnsupportedError, match="Name the model by its path"):
        Interpreter(path.read_bytes())
    with pytest.raises(LimitError, match="with its external buffers"):
        Interpreter(path, limits=Limits(file_bytes=path.stat().st_size))
    (tmp_path / "weights.bin").write_bytes(bytes(20))
    with pytest.raises(ModelError, match=r"weights\.bin is cut short"):
        Interpreter(path)


def test_a_damaged_model_with_external_buffers_runs_or_is_refused(tmp_path):
    path, refused = saved(tmp_path), 0
    for mutant in damaged(path.read_bytes()):
        path.write_bytes(mutant)
        try:
            Interpreter(path)
        except OnertError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("tag", "details", "scale_shape", "repeats"),
    [
        (3, schema.MultiAxisQuantizationT(2, -1, 0, [0, 2]), (2, 1, 6), (1, 4, 1)),
        (2, schema.BlockwiseQuantizationT(2, -1, 0, [1, 2, 3]), (2, 2, 2), (1, 2, 3)),
    ],
)
def test_scales_along_several_axes(tag, details, scale_shape, repeats):
    rng = np.random.default_rng(0)
    quantized, scales = (
        const(rng.integers(-99, 99, (2, 4, 6)), INT8),
        const(rng.uniform(1, 2, scale_shape), FLOAT32),
    )
    y = T(FLOAT32, quantized.shape)
    model = schema.ModelT.InitFromPackedBuf(
        build_model(Graph([Op("DEQUANTIZE", [quantized], [y])], [], [y, scales]))
    )
    model.subgraphs[0].tensors[0].quantization = schema.QuantizationParametersT(
        detailsType=tag, details=details
    )

    expected = quantized.data * np.kron(scales.data, np.ones(repeats, FLOAT32))
    np.testing.assert_array_equal(Interpreter(packed(model)).run()[0], expected)


def test_the_weights_of_a_model_over_the_default_limit_are_not_replaced(tmp_path):
    path = saved(tmp_path)
    os.truncate(path, Limits().file_bytes + 1)

    assert tmp_path / "weights.bin" in files_of(path)
