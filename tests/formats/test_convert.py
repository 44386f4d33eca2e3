"""`convert`, and the editor under it."""

import shutil
import struct
import subprocess

import flatbuffers
import numpy as np
import pytest

from onert_py import InputError, Interpreter, OnertError, UnsupportedError
from onert_py.analysis import convert_model, embed_plan
from onert_py.formats import model_bytes, read_model
from onert_py.formats.dialects import CIRCLE, TFLITE
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.networks import MODELS, chain, floats
from tests.support.oracles import litert, tflm
from tests.support.table import assert_matches

DIGITS = MODELS / "digits.tflite"


def converted(model, path, **options):
    convert_model(model, path, **options)
    return model_bytes(path)


def repacked(model, edit):
    """The model after `edit`, through LiteRT's object API, which knows more fields than our bindings."""
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated")
    tree = schema.ModelT.InitFromPackedBuf(model)
    edit(schema, tree)
    builder = flatbuffers.Builder()
    builder.Finish(tree.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def test_a_round_trip_changes_no_field_and_no_result(tmp_path):
    def add_debug_index(schema, tree):
        tree.subgraphs[0].debugMetadataIndex = 1

    model = repacked(DIGITS.read_bytes(), add_debug_index)
    runs = [[np.random.default_rng(0).integers(-128, 128, (1, 8, 8, 1), np.int8)]]

    circle = converted(model, tmp_path / "a.circle")
    back = converted(circle, tmp_path / "b.tflite")

    assert CIRCLE.binding("Model").GetRootAs(circle).Subgraphs(0).DebugMetadataIndex() == 1
    assert repacked(back, lambda *_: None) == model
    assert_matches(Interpreter(circle).run(*runs[0]), tflm(model, runs)[0])
    assert_matches(tflm(back, runs)[0], tflm(model, runs)[0])


def test_litert_runs_converted_circle(tmp_path):
    model = one_op_model("BROADCAST_TO", [floats(3), const([2, 3])], floats(2, 3), dialect="circle")
    x = np.float32([1, 2, 3])

    assert_matches(litert(converted(model, tmp_path / "a.tflite"), [[x]])[0], [np.stack([x, x])])


def test_constants_that_tico_left_unaligned_are_aligned(shared, tmp_path):
    def misaligned(content):
        buffers = TFLITE.binding("Model").GetRootAs(content)
        start = np.frombuffer(content, np.uint8).ctypes.data
        graph = buffers.Subgraphs(0)
        wide = [
            graph.Tensors(x.index) for x in read_model(content).subgraphs[0].tensors if x.dtype == np.int64
        ]
        values = [buffers.Buffers(tensor.Buffer()).DataAsNumpy() for tensor in wide]
        return any(isinstance(data, np.ndarray) and (data.ctypes.data - start) % 8 for data in values)

    paths = (shared / "conformance/cases/circle").glob("*.int16.circle")
    models = [model for path in paths if misaligned(model := path.read_bytes())]

    assert models
    assert not any(misaligned(converted(model, tmp_path / "a.tflite")) for model in models)


def test_uint4_is_renumbered(tmp_path):
    table = const(np.uint8([1, 15]), stored="UINT4", scale=0.5)
    model = one_op_model("DEQUANTIZE", [table], floats(2), dialect="circle")

    tensor = read_model(converted(model, tmp_path / "a.tflite")).subgraphs[0].tensors[0]

    assert (tensor.stored_type, tensor.data.tolist()) == ("UINT4", [1, 15])


def test_everything_that_tflite_cannot_hold_is_listed(tmp_path):
    gamma = T(np.uint8, (4,), stored="MXINT8", name="gamma")
    model = one_op_model("RMS_NORM", [floats(1, 2, 4), gamma], floats(1, 2, 4), dialect="circle")

    with pytest.raises(UnsupportedError, match=r"(?s)operator 0 \(RMS_NORM\).*'gamma' has the type MXINT8"):
        convert_model(model, tmp_path / "a.tflite")
    assert not list(tmp_path.iterdir())


def test_what_circle_cannot_hold_is_refused(tmp_path):
    def use_int2(schema, tree):
        tree.subgraphs[0].tensors[1].type = schema.TensorType.INT2

    with pytest.raises(UnsupportedError, match="has the type INT2"):
        convert_model(repacked(DIGITS.read_bytes(), use_int2), tmp_path / "a.circle")


def test_embedding_keeps_fields_newer_than_our_bindings():
    def remove_plan(schema, tree):
        del tree.metadata[-1], tree.buffers[-1]

    def add_group(schema, tree):
        tree.externalBufferGroups = [schema.ExternalBufferGroupT()]
        tree.externalBufferGroups[0].name = "group"

    model = repacked(build_model(chain(8, 8), metadata={"other": b"data"}), add_group)

    assert repacked(embed_plan(model), remove_plan) == model


def test_data_after_the_flatbuffer_is_still_found(tmp_path):
    weights, marker = np.float32([[1, 2], [3, 4]]), 0x1122334455

    def move_out(schema, tree):
        tree.buffers[1].data, tree.buffers[1].offset, tree.buffers[1].size = None, marker, weights.nbytes

    head = repacked(
        one_op_model("FULLY_CONNECTED", [floats(1, 2), const(weights), None], floats(1, 2)), move_out
    )
    model = head.replace(struct.pack("<Q", marker), struct.pack("<Q", len(head))) + weights.tobytes()

    for written in (embed_plan(model), converted(model, tmp_path / "a.circle")):
        assert Interpreter(written).run(np.float32([[1, 1]]))[0].tolist() == [[3, 7]]


@pytest.mark.parametrize(("source", "suffix"), [("tflite", ".circle"), ("circle", ".tflite")])
def test_hybrid_operators_get_a_warning(tmp_path, source, suffix):
    weights = const(np.ones((2, 2), np.int8), scale=0.5)
    model = one_op_model("FULLY_CONNECTED", [floats(1, 2), weights, None], floats(1, 2), dialect=source)

    (warning,) = convert_model(model, tmp_path / f"a{suffix}").warnings

    assert "operator 0 (FULLY_CONNECTED)" in warning
    assert convert_model(DIGITS, tmp_path / "b.circle").warnings == ()


def test_zero_points_that_tflite_would_ignore_stop_the_conversion(tmp_path):
    x, y = T(np.uint8, (1, 2), 0.5, 128), T(np.uint8, (1, 2), 0.5, 128)
    weights = const(np.full((2, 2), 9, np.uint8), scale=[0.5, 0.25], zero_point=[7, 10])
    model = one_op_model("FULLY_CONNECTED", [x, weights, None], y, dialect="circle")

    with pytest.raises(UnsupportedError, match="--for tflm"):
        convert_model(model, tmp_path / "a.tflite")

    assert not (tmp_path / "a.tflite").exists()
    assert convert_model(model, tmp_path / "a.tflite", tolerance=float("inf")).warnings
    assert not convert_model(model, tmp_path / "b.tflite", target="tflm").mending.blockers


def test_a_hybrid_layer_that_would_give_other_results_stops_the_conversion(tmp_path):
    """LiteRT rounds the layer's input to 8 bits, so the large second value wipes out the first."""
    x, scaled, y = floats(1, 2), floats(1, 2), floats(1, 1)
    ops = [
        Op("MUL", [x, const([1.0, 1e6])], [scaled]),
        Op("FULLY_CONNECTED", [scaled, const([[100, 0]], np.int8, scale=0.01), None], [y]),
    ]

    with pytest.raises(UnsupportedError, match="--tolerance"):
        convert_model(build_model(Graph(ops, [x], [y]), dialect="circle"), tmp_path / "a.tflite")


@pytest.mark.parametrize(("compiler", "suffix"), [("cc", ".h"), ("c++", ".h"), ("cc", ".c"), ("c++", ".cc")])
def test_a_c_array_compiles_to_the_aligned_model(tmp_path, compiler, suffix):
    if shutil.which(compiler) is None:
        pytest.skip(f"there is no {compiler}")
    array, main = tmp_path / f"2 digits{suffix}", tmp_path / ("main.c" if compiler == "cc" else "main.cc")
    assert converted(DIGITS, array) == DIGITS.read_bytes()
    declared = "extern const unsigned char g_2_digits[]; extern const unsigned int g_2_digits_len;"
    main.write_text(
        "#include <stdio.h>\n"
        + (f'#include "{array.name}"\n' if suffix == ".h" else declared)
        + "int main(void) { fwrite(g_2_digits, 1, g_2_digits_len, stdout); return (size_t)g_2_digits % 16; }"
    )
    sources = [main] if suffix == ".h" else [main, array]
    subprocess.run([compiler, "-Wall", "-Wextra", "-Werror", *sources, "-o", tmp_path / "main"], check=True)

    assert subprocess.run([tmp_path / "main"], check=True, capture_output=True).stdout == DIGITS.read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.onnx", {}, "cannot tell what to write"),
        ("a.h", {"name": "x; int y"}, "not a C identifier"),
        ("a.h", {"dialect": "onnx"}, "circle or tflite"),
        ("a.tflite", {"dialect": "circle"}, "cannot hold a circle model"),
    ],
)
def test_a_bad_request_is_refused(tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        convert_model(DIGITS, tmp_path / name, **options)


def test_the_source_is_never_replaced(tmp_path):
    path = shutil.copy(DIGITS, tmp_path)

    with pytest.raises(OnertError, match="one of the inputs"):
        convert_model(path, path)
