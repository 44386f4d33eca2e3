"""`onert-py export`, through a C compiler. tests/export_conformance.py covers every operator."""

import re
import shutil

import numpy as np
import pytest

from onert_py import InputError, OnertError, UnsupportedError
from onert_py.export import export_c
from onert_py.export.kernels import kernel_files, kernel_source
from onert_py.export.sources import fill
from tests.support.commands import MODELS, invoke
from tests.support.exported import CC, SANITIZERS, STRICT, call, many_layers, run_exported
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import litert, tflm
from tests.support.table import assert_matches, random_inputs
from tools.symbols import symbol_tables

pytestmark = pytest.mark.skipif(not shutil.which(CC), reason="there is no C compiler")

DIGITS, DIGITS_FLOAT = MODELS / "digits.tflite", MODELS / "digits_float.tflite"


def assert_export_matches(model, oracle, flags=()):
    rng = np.random.default_rng(0)
    runs = [random_inputs(rng, model) for _ in range(3)]
    for got, want in zip(run_exported(model, runs, flags), oracle(model, runs), strict=True):
        assert_matches(got, want)


@pytest.mark.parametrize("path", [DIGITS, DIGITS_FLOAT], ids=lambda path: path.name)
def test_a_network_matches_tflm(path):
    assert_export_matches(path.read_bytes(), tflm)


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
def test_overlapped_layers_of_random_geometry_match_tflm_under_sanitizers(dtype):
    assert_export_matches(many_layers(np.dtype(dtype), 6), tflm, SANITIZERS)


def test_an_output_may_be_an_input_a_constant_or_a_view():
    x, flat, table = T(np.int32, (2, 3)), T(np.int32, (6,)), const([-(2**63), 2**63 - 1], np.int64)
    model = build_model(Graph([Op("RESHAPE", [x, const([6])], [flat])], [x], [x, table, flat]))

    assert_export_matches(model, litert)


def test_float_constants_keep_every_bit():
    values = np.float32([np.inf, -np.inf, np.nan, -0.0, 1e-45, 3.4028235e38, 0.1, 1e16, 16777216])
    x = T(np.float32, (1,))
    model = build_model(Graph([], [x], [const(values)]))

    [[got]] = run_exported(model, [[np.float32([0])]])

    assert got.tobytes() == values.tobytes()


def test_an_index_out_of_range_names_its_operator():
    model = one_op_model("GATHER", [const([1.0, 2.0]), T(np.int32, (1,))], T(np.float32, (1,)))

    with pytest.raises(AssertionError, match="net_invoke returned 1"):
        run_exported(model, [[np.int32([2])]])


@pytest.mark.parametrize("path", [DIGITS, DIGITS_FLOAT], ids=lambda path: path.name)
def test_the_self_test_passes_until_the_model_is_damaged(tmp_path, path):
    invoke("export", path, "-o", tmp_path, "--name", "digits", "--self-test")
    build = [CC, *STRICT, "digits.c", "digits_self_test.c", "-lm", "-o", "test"]

    call(build, tmp_path)
    assert call([tmp_path / "test"], tmp_path) == b"digits: self-test passed\n"

    source = tmp_path / "digits.c"
    source.write_text(re.sub(r"if \(om_dense.*", "", source.read_text()))
    call([*build, "-Wno-unused"], tmp_path)
    with pytest.raises(AssertionError, match="FAILED: run 0, output 0 differs"):
        call([tmp_path / "test"], tmp_path)


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")
def test_two_models_share_a_folder_and_link_into_one_cpp_program(tmp_path):
    export_c(DIGITS, tmp_path, name="first")
    export_c(DIGITS_FLOAT, tmp_path, name="second")
    (tmp_path / "main.cc").write_text("""
        #include "first.h"
        #include "second.h"
        alignas(16) static char one[FIRST_ARENA_BYTES], two[SECOND_ARENA_BYTES];
        int main() {
          first_reset(one), second_reset(two);
          return first_invoke(one) || second_invoke(two) || first_input(one, FIRST_INPUT_COUNT);
        }""")

    call([CC, *STRICT, "-fno-pic", "-c", "first.c", "second.c"], tmp_path)
    call(
        ["c++", "-Wall", "-Wextra", "-Werror", "-no-pie", "main.cc", "first.o", "second.o", "-o", "both"],
        tmp_path,
    )
    call([tmp_path / "both"], tmp_path)

    symbols = [line.split()[-2:] for line in call(["nm", "first.o"], tmp_path).decode().splitlines()]
    assert all(name.startswith("first_") for kind, name in symbols if kind.isupper() and kind != "U")
    assert [name for kind, name in symbols if kind in "bBdDC"] == [], "these are mutable"
    assert [name for _, name in symbols if "alloc" in name] == []


def test_any_kernels_can_share_one_file(tmp_path):
    (tmp_path / "all.c").write_text('#include "all.h"\n')
    (tmp_path / "all.h").write_text(fill("net_kernels.h", "net", kernels=kernel_source(kernel_files())))

    assert call([CC, *STRICT, "-fsyntax-only", "all.c"], tmp_path) == b""


def test_the_object_file_holds_only_the_kernels_used(tmp_path):
    x = T(np.float32, (1, 2))

    export_c(one_op_model("FULLY_CONNECTED", [x, const([[1.0, 2.0]])], T(np.float32, (1, 1))), tmp_path)

    call([CC, *STRICT, "-Os", "-c", "net.c"], tmp_path)
    names = re.findall(r"om_\w+", call(["nm", "net.o"], tmp_path).decode())
    assert set(names) & set(kernel_files()) == {"om_dense_f32"}
    assert "om_softmax" not in (tmp_path / "net_kernels.h").read_text()


@pytest.mark.slow
def test_the_table_of_kernels_is_current():
    tables = symbol_tables()

    assert {path: path.read_text() for path in tables} == tables, "run `make generated`"


def test_the_header_describes_each_tensor_and_keeps_its_name_a_comment(tmp_path):
    x = T(np.int8, (1, 4), 0.25, -3, name="*/ #error ??/\n\\ $net é")

    export_c(build_model(Graph([], [x], [x])), tmp_path)

    macros = call([CC, *STRICT, "-E", "-dM", "net.c"], tmp_path).decode().splitlines()
    for fact in ("SHAPE {1, 4}", "SCALE 0.25f", "ZERO_POINT (-3)", "BYTES 4"):
        assert {f"#define NET_INPUT0_{fact}", f"#define NET_OUTPUT0_{fact}"} <= set(macros)


def test_an_input_shape_replaces_the_files(tmp_path):
    x, y = T(np.float32, (1, 2), signature=(-1, 2)), T(np.float32, (1, 1))
    (tmp_path / "model").write_bytes(one_op_model("FULLY_CONNECTED", [x, const([[1.0, 2.0]])], y))

    invoke("export", tmp_path / "model", "-o", tmp_path, "--input-shape", "5,2")

    assert "#define NET_OUTPUT0_SHAPE {5, 1}" in (tmp_path / "net.h").read_text()
    assert (
        "list of sizes" in invoke("export", DIGITS, "-o", tmp_path, "--input-shape", "5x2", status=2).stderr
    )


def test_one_error_lists_all_that_cannot_be_exported(tmp_path):
    x, mask, y = T(np.float32, (2, 2)), T(np.bool_, (4,)), T(np.float32, (2, 2))
    places, product = T(np.int64, (1, 1)), T(np.float32, (2, 2))
    weights = T(np.int8, (2, 2), 0.1)
    ops = [Op("Mystery", [x], [y]), Op("WHERE", [mask], [places])]
    ops.append(Op("FULLY_CONNECTED", [x, weights], [product]))

    with pytest.raises(UnsupportedError) as raised:
        export_c(build_model(Graph(ops, [x, mask, weights], [y, places, product])), tmp_path / "out")

    assert str(raised.value).splitlines() == [
        "the model cannot be exported:",
        "  Mystery: no such custom operator is known (operator 0)",
        "  WHERE: a size depends on data, so its memory cannot be planned (operator 1)",
        "  FULLY_CONNECTED: its weights are not constant (operator 2)",
    ]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["", "1st", "my-net", "../net", "net\n", "nét", "math"])
def test_a_name_that_c_cannot_take_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="the name"):
        export_c(DIGITS, tmp_path, name=name)


def test_a_model_held_as_a_c_array_is_not_overwritten(tmp_path):
    array = "char model[] = {" + ",".join(map(str, DIGITS.read_bytes())) + "};"
    (tmp_path / "net.c").write_text(array)

    with pytest.raises(OnertError, match="not an earlier output"):
        export_c(tmp_path / "net.c", tmp_path)

    assert [path.read_text() for path in tmp_path.iterdir()] == [array]
