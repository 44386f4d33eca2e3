"""`runtime` and `compile`: their files, their refusals and their packages."""

import json

import numpy as np
import pytest

import onert_py
from onert_py import InputError, OnertError, UnsupportedError
from onert_py.base.arrays import FLOAT32, INT8, UINT8
from onert_py.export import compile_image, write_runtime
from onert_py.export.packages import PACKAGES
from tests.export.test_packages import ARDUINO_H, ARDUINO_MAIN, SDK_STUBS, cmake_build, needs, write
from tests.support.commands import MODELS, invoke
from tests.support.exported import CC, STRICT, call
from tests.support.interpreted import HostRuntime
from tests.support.models import T, one_op_model
from tests.support.networks import running_total
from tests.support.small_networks import lenet
from tests.support.table import assert_matches

DIGITS = MODELS / "digits.tflite"


@pytest.fixture
def runtime(tmp_path):
    invoke("runtime", "-o", tmp_path / "runtime", "--target", "cortex-m4")
    return tmp_path / "runtime"


def test_a_runtime_for_some_models_holds_only_their_kernels(tmp_path):
    runtime = HostRuntime(tmp_path, [DIGITS])
    x = np.load(MODELS / "seven.npy").reshape(onert_py.Interpreter(DIGITS).inputs[0].shape).astype(INT8)

    assert len(runtime.written.kernels) < 8
    assert_matches(
        runtime.run(runtime.compile(DIGITS), [[x]]).outputs[0], onert_py.Interpreter(DIGITS).run(x)
    )


def test_missing_kernels_are_named_with_the_set_that_has_them(runtime):
    with pytest.raises(UnsupportedError, match=r"lacks om_\w+_f32.*--add float"):
        compile_image(lenet(FLOAT32), runtime=runtime)

    write_runtime(runtime, target="cortex-m4", add=["float"])

    assert not compile_image(lenet(FLOAT32), runtime=runtime).missing_kernels


def test_slower_kernels_stand_in_for_those_that_the_runtime_lacks(runtime, tmp_path):
    x, y = T(UINT8, (1, 40), 0.1, 3), T(UINT8, (1, 40), 0.3, 7)
    model = one_op_model("ADD", [x, T(UINT8, (1, 40), 0.17, 90)], y)
    (tmp_path / "add.tflite").write_bytes(model)

    printed = invoke(
        "compile", tmp_path / "add.tflite", "-o", tmp_path / "add.img", "--runtime", runtime
    ).output

    assert "Slower kernels stand in for om_estimated_sum_u8" in printed
    write_runtime(runtime, target="cortex-m4", add=["fast-uint8"])
    assert not compile_image(model, runtime=runtime).missing_kernels


def test_an_image_can_be_a_c_array(runtime, tmp_path):
    invoke("compile", DIGITS, "-o", tmp_path / "digits.c", "--runtime", runtime, "--name", "digits")
    write(tmp_path, {"main.c": '#include <stdio.h>\n#include "digits.c"\n' + _PRINT_DIGITS})
    call([CC, "main.c", "-o", "main"], tmp_path)

    assert call([tmp_path / "main"], tmp_path) == compile_image(DIGITS, runtime=runtime).content


_PRINT_DIGITS = "int main(void) { return !fwrite(digits, digits_len, 1, stdout) || (size_t)digits % 16; }"


def test_flash_limits_the_image(runtime):
    model = lenet(INT8)
    fastest = len(compile_image(model, runtime=runtime).content)

    assert len(compile_image(model, runtime=runtime, flash=fastest - 1).content) < fastest
    with pytest.raises(UnsupportedError, match="the least is"):
        compile_image(model, runtime=runtime, flash=100)


@pytest.mark.parametrize("name", ["onert.c", "onert.h", "onert_runtime.json", "CMakeLists.txt"])
def test_runtime_spares_a_users_file(tmp_path, name):
    (tmp_path / name).write_text("mine")

    with pytest.raises(OnertError, match="is there already"):
        write_runtime(tmp_path, package="cmake")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["model.img", "main.c", "model.h"])
def test_compile_replaces_only_its_own_output(runtime, tmp_path, name):
    for _ in range(2):
        compile_image(DIGITS, tmp_path / name, runtime=runtime)
    (tmp_path / name).write_text("mine")

    with pytest.raises(OnertError, match="is there already"):
        compile_image(DIGITS, tmp_path / name, runtime=runtime)

    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": "0.0.7"}, r"pip install onert-py==0\.0\.7"),
        ({"kernels": ["om_copy_run"]}, "was edited"),
        ({"kernels": [["om_pad"], "om_gone"]}, "was edited"),
        ({"target": "cortex-m7"}, "was edited"),
        ({"pointer_bytes": None}, "is damaged"),
    ],
)
def test_a_runtime_that_is_not_this_builds_is_refused(runtime, change, message):
    manifest = runtime / "onert_runtime.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))

    with pytest.raises(InputError, match=message):
        compile_image(DIGITS, runtime=runtime)


def test_options_that_would_do_nothing_are_refused(runtime, tmp_path):
    def refusal(*arguments, status=1):
        return invoke(*arguments, "-o", tmp_path / "out", status=status).output

    assert "need a model" in refusal("runtime", "--ram", "min")
    assert "--add front-ends" in refusal("runtime", "--front-end", "micro", status=2)
    assert "for a C array" in refusal("compile", DIGITS, "--runtime", runtime, "--name", "digits")
    assert "has no onert_runtime.json" in refusal("compile", DIGITS, "--runtime", tmp_path)


def test_too_many_operands_are_refused(runtime):
    model = one_op_model("ADD_N", [T(FLOAT32, (2,)) for _ in range(40)], T(FLOAT32, (2,)))

    with pytest.raises(UnsupportedError, match=r"\(ADD_N\) has 41 operands"):
        compile_image(model, runtime=runtime)


@needs("cmake", "c++")
@pytest.mark.parametrize("package", PACKAGES)
def test_a_packages_example_runs(tmp_path, package):
    folder = tmp_path / "my_model"
    for _ in range(2):
        write_runtime(folder, [running_total()], target="host", package=package)

    if package == "cmake":
        lines = "add_executable(app my_model/examples/onert_example.c)", "target_link_libraries(app onert)"
        app = cmake_build(tmp_path, "add_subdirectory(my_model)", *lines)
    elif package in SDK_STUBS:
        stub = SDK_STUBS[package].replace("spotter", "onert").replace("SPOTTER", "ONERT")
        app = cmake_build(tmp_path, stub, "add_subdirectory(my_model)", "target_link_libraries(app model m)")
    else:
        write(tmp_path, {"Arduino.h": ARDUINO_H, "main.cpp": ARDUINO_MAIN})
        (sketch,) = (*folder.rglob("*example.ino"), *folder.rglob("main.cpp"))
        paths, app = ["-I.", f"-I{folder}/src", f"-I{folder}/include"], tmp_path / "app"
        call([CC, *STRICT, *paths, "-c", folder / "src/onert.c"], tmp_path)
        call(["c++", "-Wall", "-Werror", *paths, "onert.o", "-xc++", sketch, "main.cpp", "-o", app], tmp_path)

    assert call(["sh", "-c", f"{app} || true"], tmp_path).startswith(b"best: 0")
    assert compile_image(running_total(), runtime=folder).content
