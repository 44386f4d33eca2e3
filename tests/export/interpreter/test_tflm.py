"""Programs that were written for TFLM, built against a runtime's headers."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import onert_py
from onert_py import OnertError
from onert_py.base.arrays import INT8
from onert_py.export import compile_image, write_runtime
from tests.export.test_packages import ARDUINO_H, ARDUINO_MAIN, SDK_STUBS, cmake_build, needs, write
from tests.support.commands import MODELS
from tests.support.control import assign, call_once, handle, read
from tests.support.exported import CC, call
from tests.support.models import Graph, Op, build_model, const
from tests.support.networks import floats, running_total
from tests.support.oracles import tflm
from tests.support.small_networks import lenet

PROGRAM = Path(__file__).with_name("tflm_program.cpp")
DIGITS = (MODELS / "digits.tflite").read_bytes()
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-fno-exceptions", "-fno-rtti"]
ROOMY = 1 << 18

pytestmark = needs("c++")


def accumulator():
    """It has two inputs and two outputs, and keeps its sum in a resource variable."""
    x, y, old, new, product = (floats(3) for _ in range(5))
    (opening, variable), (first_opening, first) = handle("sum"), handle("sum")
    ops = [call_once(1), opening, read(variable, old), Op("ADD", [old, x], [new]), assign(variable, new)]
    main = Graph([*ops, Op("MUL", [new, y], [product])], [x, y], [new, product])
    return build_model(main, Graph([first_opening, assign(first, const(np.zeros(3, np.float32)))], [], []))


NETWORKS = {"digits": DIGITS, "lenet": lenet(INT8), "accumulator": accumulator()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tflm")
    write_runtime(folder, [*NETWORKS.values(), running_total()], target="host")
    checks = ["-fsanitize=undefined", "-fno-sanitize-recover=all"]
    call([CC, *checks, "-c", "onert.c"], folder)
    sources = [PROGRAM, "onert_tflm.cpp", "onert.o"]
    call(["c++", "-std=c++11", *STRICT, *checks, "-I.", *sources, "-o", "app"], folder)
    return folder


def image_of(model, folder, **options):
    return compile_image(model, runtime=folder, **options).content


def run(folder, array, script=b"", *, arena_offset=0, arena_bytes=ROOMY, model_offset=0):
    (folder / "model").write_bytes(array)
    command = [folder / "app", *map(str, (arena_offset, arena_bytes, model_offset))]
    return subprocess.run(command, input=script, capture_output=True, cwd=folder, timeout=60)


def printed(process):
    """The tensors' descriptions, `arena_used_bytes`, and the bytes of every output."""
    assert process.returncode == 0, process.stderr
    line, outputs = process.stdout.split(b"\n", 1)
    *tensors, used = json.loads(line)
    return tensors, used, outputs


def refusal(process):
    assert process.returncode == 1, process.stderr
    return process.stderr.decode()


def drawn(model):
    """A script of three runs, and what TFLM gives for it."""
    rng, specs = np.random.default_rng(0), onert_py.Interpreter(model).inputs
    runs = [[rng.integers(-128, 128, x.shape).astype(x.dtype) for x in specs] for _ in range(3)]
    script = b"".join(b"I" + b"".join(x.tobytes() for x in inputs) for inputs in runs)
    return script, b"".join(y.tobytes() for outputs in tflm(model, runs) for y in outputs)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize(("arena_offset", "model_offset"), [(0, 0), (1, 0), (8, 4), (15, 3)])
def test_outputs_are_tflms_at_any_alignment(folder, name, arena_offset, model_offset):
    script, expected = drawn(NETWORKS[name])

    image = image_of(NETWORKS[name], folder)
    process = run(folder, image, script, arena_offset=arena_offset, model_offset=model_offset)

    assert printed(process)[2] == expected
    assert (b"alignas(16)" in process.stderr) == bool(model_offset)
    assert b"Invoke, 15\r\n" in process.stderr


@pytest.mark.parametrize("name", NETWORKS)
def test_tensors_are_described_as_tflm_describes_them(folder, name):
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    theirs = runtime.Interpreter.from_bytes(NETWORKS[name], arena_size=ROOMY)

    tensors, _, _ = printed(run(folder, image_of(NETWORKS[name], folder)))

    places = range(len(tensors) // 2)
    details = [*map(theirs.get_input_details, places), *map(theirs.get_output_details, places)]
    for (kind, size, scale, zero_point, *shape), detail in zip(tensors, details, strict=True):
        dtype, quantization = np.dtype(detail["dtype"]), detail["quantization_parameters"]
        assert (kind.lower(), shape) == (dtype.name, list(detail["shape"]))
        assert size == dtype.itemsize * np.prod(shape)
        assert np.float32(scale) == quantization["scales"].sum()
        assert zero_point == quantization["zero_points"].sum()


@pytest.mark.parametrize("letter", [b"R", b"V"])
def test_a_reset_forgets_the_state(folder, letter):
    script, expected = drawn(accumulator())

    assert printed(run(folder, image_of(accumulator(), folder), script + letter + script))[2] == 2 * expected


@pytest.mark.parametrize("name", ["digits", "accumulator"])
@pytest.mark.parametrize("model_offset", [0, 4])
def test_the_used_bytes_are_just_enough(folder, name, model_offset):
    image, (script, expected) = image_of(NETWORKS[name], folder), drawn(NETWORKS[name])

    def with_arena(size, offset=0):
        return run(folder, image, script, arena_bytes=size, arena_offset=offset, model_offset=model_offset)

    used = printed(with_arena(ROOMY))[1]

    assert printed(with_arena(used))[2] == printed(with_arena(used + 15, 1))[2] == expected
    assert f"it needs {used} bytes" in refusal(with_arena(used - 1))
    assert f"it needs {used} bytes" in refusal(with_arena(used, 1))
    assert "The arena" in refusal(with_arena(3, 1))


@pytest.mark.parametrize("model_offset", [0, 4])
def test_a_plain_model_is_told_to_be_compiled(folder, model_offset):
    message = refusal(run(folder, DIGITS, model_offset=model_offset))

    assert "a plain .tflite file. Run `onert-py compile" in message
    assert "version 0" in message


def test_an_image_for_another_runtime_is_refused(folder, tmp_path):
    write_runtime(tmp_path, [DIGITS], target="host")

    assert "for another runtime" in refusal(run(folder, image_of(DIGITS, tmp_path)))


def test_tflms_own_headers_are_not_replaced(tmp_path):
    write(tmp_path, {"tensorflow/lite/micro/micro_interpreter.h": "theirs"})

    with pytest.raises(OnertError, match="is there already"):
        write_runtime(tmp_path, [running_total()])


# In the style of older sketches. Two models share one allocator, and each keeps its own state.
SKETCH = """
#include <TensorFlowLite.h>
#include <stdio.h>
#include "tensorflow/lite/micro/all_ops_resolver.h"
#include "tensorflow/lite/micro/micro_error_reporter.h"
#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/version.h"
#include "model.h"

extern "C" void DebugLog(const char *format, va_list arguments) { vprintf(format, arguments); }

static uint8_t arena[1000], shared[1000];
static tflite::MicroErrorReporter reporter;
static tflite::AllOpsResolver resolver;

static int add(tflite::MicroInterpreter &interpreter, float value) {
  interpreter.AllocateTensors();
  interpreter.typed_input_tensor<float>(0)[0] = value;
  interpreter.Invoke();
  return interpreter.typed_output_tensor<int8_t>(0) ? -1 : static_cast<int>(interpreter.output(0)->data.f[0]);
}

void setup() {}

void loop() {
  const tflite::Model *model = tflite::GetModel(model_image);
  auto *allocator = tflite::MicroAllocator::Create(shared, sizeof shared);
  tflite::MicroInterpreter all[] = {
      {model, resolver, arena, 500, &reporter}, {model, resolver, arena + 500, 500, nullptr},
      {model, resolver, allocator}, {model, resolver, allocator}};
  for (int i = 0; i < 8; i++) TF_LITE_REPORT_ERROR(&reporter, "%d", add(all[i % 4], i % 4 + 1.f));
  tflite::InitializeTarget();
}
"""


@needs("cmake")
@pytest.mark.parametrize("package", ["cmake", "arduino", "esp-idf", "zephyr", "platformio"])
def test_a_sketch_builds_with_each_package(tmp_path, package):
    folder = tmp_path / "my_model"
    for _ in range(2):
        write_runtime(folder, [running_total()], target="host", package=package)
    compile_image(running_total(), tmp_path / "model.h", runtime=folder)
    write(tmp_path, {"sketch.cpp": SKETCH, "main.cpp": ARDUINO_MAIN, "Arduino.h": ARDUINO_H})

    if package in ("arduino", "platformio"):
        app = tmp_path / "app"
        flags = ["-DARDUINO", "-I.", f"-I{folder}/{'src' if package == 'arduino' else 'include'}"]
        call([CC, *flags, "-c", folder / "src/onert.c"], tmp_path)
        sources = ["sketch.cpp", "main.cpp", *folder.glob("src/*.cpp"), "onert.o"]
        call(["c++", *STRICT, *flags, *sources, "-o", app], tmp_path)
    else:
        stub = SDK_STUBS.get(package, "").split("add_executable")[0].replace("SPOTTER", "ONERT")
        library = "model" if stub else "onert"
        lines = "add_executable(app sketch.cpp main.cpp)", f"target_link_libraries(app {library} m)"
        app = cmake_build(tmp_path, "enable_language(CXX)", stub, "add_subdirectory(my_model)", *lines)

    assert call([app], tmp_path).split() == b"1 2 3 4 2 4 6 8".split()


@needs("arm-none-eabi-g++")
@pytest.mark.parametrize("flags", [["-std=c++11"], ["-std=c++20", "-DTF_LITE_STRIP_ERROR_STRINGS"]])
def test_it_compiles_for_a_chip_and_takes_nothing_from_the_heap(folder, tmp_path, flags):
    options = ["-mcpu=cortex-m0", "-mthumb", "-DTF_LITE_STATIC_MEMORY", *STRICT, *flags, f"-I{folder}"]
    call(["arm-none-eabi-g++", *options, "-c", PROGRAM, folder / "onert_tflm.cpp"], tmp_path)

    needed = call(["arm-none-eabi-nm", "-uC", "tflm_program.o", "onert_tflm.o"], tmp_path).decode()
    assert "onert_invoke" in needed
    assert not [name for name in ("malloc", "operator new", "operator delete") if name in needed]
