"""`--package`: each ecosystem's layout, built by its own tool where Debian has that."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from onert_py import InputError, OnertError
from onert_py.export import export_c
from tests.support.commands import invoke
from tests.support.exported import CC, STRICT, call
from tests.support.models import T, const, one_op_model

# On zeros it gives its bias, whose largest value is in place 2.
MODEL = one_op_model(
    "FULLY_CONNECTED",
    [T(np.float32, (1, 2)), const(np.ones((4, 2), np.float32)), const([0.0, 1.0, 5.0, 2.0])],
    T(np.float32, (1, 4)),
)
ARDUINO_H = """
#include <iostream>
struct Port {
  void begin(long) {}
  template <class T> void print(T value) { std::cout << value; }
  template <class T> void println(T value) { std::cout << value << "\\n"; }
};
static Port Serial __attribute__((unused));
inline unsigned long micros() { return 0; }
inline void delay(long) {}
void setup(), loop();
"""
ARDUINO_MAIN = "void setup(), loop();\nint main() { setup(), loop(); }\n"
# An Arduino platform whose board is this computer, since Debian has none with 32 bits.
PLATFORM = """
name=Computer
version=1.0.0
recipe.c.o.pattern=cc -Os -Wall -Wextra -Werror -c {includes} "{source_file}" -o "{object_file}"
recipe.cpp.o.pattern=c++ -Os -Wall -Wextra -Werror -c {includes} "{source_file}" -o "{object_file}"
recipe.preproc.macros=c++ -w -x c++ -E -CC {includes} "{source_file}" -o "{preprocessed_file_path}"
recipe.ar.pattern=ar rcs "{archive_file_path}" "{object_file}"
recipe.c.combine.pattern=c++ -o "{build.path}/sketch.elf" {object_files} "{build.path}/{archive_file}" -lm
"""
# What the packages call of each SDK, which is too large to install for a test.
SDK_STUBS = {
    "esp-idf": """
        macro(idf_component_register)
          cmake_parse_arguments(arg "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
          set(COMPONENT_LIB model)
          add_library(model ${arg_SRCS})
          target_include_directories(model PUBLIC ${arg_INCLUDE_DIRS})
        endmacro()
        add_executable(app my_model/examples/spotter_example/main/main.c)
        target_compile_definitions(app PRIVATE app_main=main)""",
    "zephyr": """
        set(CONFIG_MODEL_SPOTTER y)
        add_library(model)
        macro(zephyr_library)
        endmacro()
        macro(zephyr_include_directories)
          target_include_directories(model PUBLIC ${ARGN})
        endmacro()
        macro(zephyr_library_sources)
          target_sources(model PRIVATE ${ARGN})
        endmacro()
        macro(zephyr_library_compile_options)
          target_compile_options(model PRIVATE ${ARGN})
        endmacro()
        add_executable(app my_model/samples/spotter_example/src/main.c)""",
}


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"it needs {' and '.join(tools)}")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def exported(folder, package):
    export_c(MODEL, folder, name="spotter", package=package, self_test=True)
    return folder


def cmake_build(folder, *lines):
    write(
        folder,
        {"CMakeLists.txt": "\n".join(["cmake_minimum_required(VERSION 3.16)", "project(app C)", *lines])},
    )
    call(["cmake", "-S", ".", "-B", "build"], folder)
    call(["cmake", "--build", "build"], folder)
    return folder / "build" / "app"


@needs("cmake")
def test_add_subdirectory_gives_a_library_of_the_models_name(tmp_path):
    exported(tmp_path / "my model", "cmake")

    app = cmake_build(
        tmp_path,
        'add_subdirectory("my model")',
        'add_executable(app "my model/examples/spotter_example.c")',
        f"target_compile_options(app PRIVATE {' '.join(STRICT)})",
        "target_link_libraries(app PRIVATE spotter)",
    )

    assert call([app], tmp_path) == b"best: 2\n"


@needs("cmake")
@pytest.mark.parametrize("package", SDK_STUBS)
def test_an_sdks_build_file_names_the_sources_and_its_example_runs(tmp_path, package):
    exported(tmp_path / "my_model", package)

    app = cmake_build(
        tmp_path, SDK_STUBS[package], "add_subdirectory(my_model)", "target_link_libraries(app model m)"
    )

    assert call(["sh", "-c", f"{app} || true"], tmp_path) == b"best: 2\n"


def arduino_build(folder, hardware, board):
    library = exported(folder / "libraries" / "spotter", "arduino")
    (folder / "build").mkdir()
    places = ["-hardware", "/usr/share/arduino-builder", "-hardware", hardware, "-tools", "/usr/bin"]
    places += ["-libraries", library.parent, "-build-path", folder / "build"]
    sketch = library / "examples" / "spotter_example" / "spotter_example.ino"
    call(["arduino-builder", "-compile", *places, "-fqbn", board, sketch], folder)


@needs("arduino-builder", "c++")
@pytest.mark.slow
def test_arduinos_builder_finds_the_library_and_builds_its_sketch(tmp_path):
    platform = {
        "platform.txt": PLATFORM,
        "boards.txt": "this.name=This\nthis.build.core=plain\nthis.build.board=THIS\n",
        "cores/plain/Arduino.h": ARDUINO_H,
        "cores/plain/main.cpp": ARDUINO_MAIN,
    }
    write(tmp_path / "hardware" / "test" / "computer", platform)

    arduino_build(tmp_path, tmp_path / "hardware", "test:computer:this")

    assert call([tmp_path / "build" / "sketch.elf"], tmp_path) == b"best: 2, microseconds: 0\n"


@needs("arduino-builder", "avr-gcc")
@pytest.mark.skipif(
    not Path("/usr/share/arduino/hardware/arduino/avr").exists(), reason="there is no AVR core"
)
def test_an_avr_stops_at_a_clear_error(tmp_path):
    with pytest.raises(AssertionError, match=r"error.*needs a 32-bit processor"):
        arduino_build(tmp_path, "/usr/share/arduino/hardware", "arduino:avr:uno")


@needs("c++")
def test_platformios_folders_hold_a_library_and_an_example_that_run(tmp_path):
    library = exported(tmp_path / "spotter", "platformio")
    write(tmp_path, {"Arduino.h": ARDUINO_H, "start.cpp": ARDUINO_MAIN})
    manifest, includes = json.loads((library / "library.json").read_text()), ["-I.", f"-I{library}/include"]

    call(
        [CC, *STRICT, *manifest["build"]["flags"].split(), *includes, "-c", *library.glob("src/*.c")],
        tmp_path,
    )
    sketch = library / "examples" / "spotter_example" / "src" / "main.cpp"
    call(["c++", *includes, sketch, "start.cpp", *tmp_path.glob("*.o"), "-o", "app"], tmp_path)

    assert call([tmp_path / "app"], tmp_path) == b"best: 2, microseconds: 0\n"


@pytest.mark.parametrize(
    ("target", "package", "lines"),
    [
        ("esp32", "esp-idf", ["targets: [esp32, esp32s3]\n", "idf.py set-target esp32 build"]),
        ("esp32s3", "esp-idf", ["targets: [esp32s3]\n", "idf.py set-target esp32s3 build"]),
        ("esp32", "arduino", ["architectures=esp32\n"]),
        ("esp32s3", "platformio", ['"platforms": "espressif32"', "board = esp32-s3-devkitc-1\n"]),
        (None, "arduino", ["architectures=*\n"]),
    ],
)
def test_a_package_names_the_chips_that_can_build_it(tmp_path, target, package, lines):
    export_c(MODEL, tmp_path, target=target, package=package)

    text = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert all(line in text for line in lines)


def test_a_projects_own_build_file_is_never_overwritten(tmp_path):
    write(tmp_path, {"CMakeLists.txt": "project(mine)\n"})

    with pytest.raises(OnertError, match=r"CMakeLists\.txt is there already"):
        exported(tmp_path, "cmake")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["project(mine)\n"]


@pytest.mark.parametrize("package", [None, "cmake", "arduino", "esp-idf", "zephyr", "platformio"])
def test_exporting_again_leaves_no_stale_self_test(tmp_path, package):
    export_c(MODEL, exported(tmp_path, package), name="spotter", package=package)

    assert not any(
        "self_test" in path.read_text() + path.name for path in tmp_path.rglob("*") if path.is_file()
    )


def test_a_users_own_self_test_stays(tmp_path):
    write(tmp_path, {"net_self_test.c": "/* Mine. */\n", "model": ""})
    (tmp_path / "model").write_bytes(MODEL)

    invoke("export", tmp_path / "model", "-o", tmp_path)

    assert (tmp_path / "net_self_test.c").read_text() == "/* Mine. */\n"


def test_an_unknown_package_is_refused(tmp_path):
    with pytest.raises(InputError, match="choose from cmake"):
        exported(tmp_path, "mbed")
