"""What of the MicroPython module needs none of MicroPython's source: its files, and its arithmetic."""

import array
import re

import numpy as np
import pytest

from onert_py import InputError, OnertError
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8
from onert_py.base.fixedpoint import dequantize, quantize
from onert_py.export import compile_image, export_c, write_runtime
from onert_py.export.interpreter.layout import TYPES
from onert_py.graph.specs import TensorSpec, refuse_clipping
from tests.support.commands import MODELS, invoke
from tests.support.exported import CC, SANITIZERS, STRICT, call

DIGITS = MODELS / "digits.tflite"

DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include "modonert_values.h"

/* With a type, it lists the typecodes that hold it. With a scale and a zero point too, it converts floats. */
int main(int count, char **arguments) {
  static float real[4096];
  static int32_t values[4096];
  int32_t size = (int32_t)fread(real, sizeof *real, 4096, stdin);
  onert_tensor tensor = {.type = (onert_type)atoi(arguments[1]), .rank = 1, .shape = &size};
  if (count == 2) {
    printf("%s ", element_of(tensor.type)->name);
    for (const char *code = "bBhHiIlLqQfd"; *code; code++) {
      if (holds(*code, tensor.type)) putchar(*code);
    }
    return 0;
  }
  tensor.scale = strtof(arguments[2], NULL);
  tensor.zero_point = atoi(arguments[3]);
  putchar(is_mostly_clipped(&tensor, real));
  quantize_values(&tensor, real, value_count(&tensor), values);
  dequantize_values(&tensor, values, value_count(&tensor), real);
  fwrite(real, sizeof *real, (size_t)size, stdout);
  fwrite(values, sizeof *values, (size_t)size, stdout);
  return 0;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onert")
    invoke("runtime", "-o", folder, "--target", "host", "--package", "micropython", DIGITS)
    (folder / "driver.c").write_text(DRIVER)
    call([CC, *STRICT, *SANITIZERS, "-Wdouble-promotion", "driver.c", "-o", "driver"], folder)
    return folder


def converted(folder, real, dtype, scale, zero_point):
    """Whether it is mostly clipped, its quantized values, and those dequantized."""
    command = [folder / "driver", str(TYPES[dtype.name]), float(scale).hex(), str(zero_point)]
    answer = call(command, folder, real.tobytes())
    values = np.frombuffer(answer, dtype, real.size, 1 + real.nbytes)
    return bool(answer[0]), values, np.frombuffer(answer, FLOAT32, real.size, 1)


@pytest.mark.parametrize("dtype", [INT8, UINT8, INT16, np.dtype("uint16"), INT32], ids=str)
@pytest.mark.parametrize("scale", [np.float32(0.25), np.float32(0.0137)])
def test_predict_converts_as_the_host_does(folder, dtype, scale):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    zero_point = int(rng.integers(max(limits.min, -100), 100))
    halves = ((np.arange(-300, 300) + 0.5) * scale).astype(FLOAT32)
    drawn = rng.uniform(-2, 2, 1000) * limits.max * scale
    odd = [np.nan, np.inf, -np.inf, 3e38, -3e38, -0.0, 1e-45]
    real = np.concatenate([halves, np.nextafter(halves, np.float32(0)), drawn, odd]).astype(FLOAT32)

    _, values, restored = converted(folder, real, dtype, scale, zero_point)

    np.testing.assert_array_equal(values, quantize(real, scale, zero_point, dtype))
    np.testing.assert_array_equal(restored, dequantize(values, scale, zero_point))


@pytest.mark.parametrize(
    ("inside", "outside", "value", "is_refused"),
    [
        (50, 50, 9, False),
        (49, 51, 9, True),
        (0, 4, 9, False),
        (0, 6, -9, True),
        (0, 100, 1.09, False),
        (0, 100, 1.11, True),
    ],
)
def test_predict_refuses_what_the_host_does(folder, inside, outside, value, is_refused):
    real = np.repeat(np.float32([0.5, value, 0]), [inside, outside, 100 - inside - outside])
    spec = TensorSpec("x", real.shape, INT8, 1 / 255, -128)

    assert converted(folder, real, INT8, spec.scale, spec.zero_point)[0] == is_refused
    if is_refused:
        with pytest.raises(InputError, match="clipped"):
            refuse_clipping(spec, real)
    else:
        refuse_clipping(spec, real)


@pytest.mark.parametrize("name", TYPES)
def test_an_input_takes_its_own_type_or_bytes_but_int8_takes_no_pixels(folder, name):
    own = {code for code in "bBhHiIlLqQfd" if np.asarray(array.array(code, [0])).dtype == name}

    found, codes = call([folder / "driver", str(TYPES[name])], folder).decode().split()

    assert (found, set(codes)) == (name, own if name == "int8" else own | {"B"})


@pytest.mark.parametrize("build_file", ["Makefile", "micropython.mk", "micropython.cmake"])
def test_the_build_files_name_sources_that_are_there(folder, build_file):
    named = set(re.findall(r"(\w*onert\w*)\.[co]\b", (folder / build_file).read_text()))

    assert {"onert", "modonert"} <= named <= {path.stem for path in folder.glob("*.c")}


def test_the_folder_takes_compile_and_can_be_written_again(folder):
    before = compile_image(DIGITS, runtime=folder).content

    write_runtime(folder, [DIGITS], target="host", package="micropython")

    assert compile_image(DIGITS, runtime=folder).content == before


def test_a_users_makefile_is_spared(tmp_path):
    (tmp_path / "Makefile").write_text("all:\n")

    with pytest.raises(OnertError, match="Makefile"):
        write_runtime(tmp_path, [DIGITS], package="micropython")

    assert (tmp_path / "Makefile").read_text() == "all:\n"


def test_only_a_runtime_has_this_package(tmp_path):
    with pytest.raises(InputError, match="no package 'micropython'"):
        export_c(DIGITS, tmp_path, package="micropython")
    with pytest.raises(InputError, match=r"choose from .*micropython"):
        write_runtime(tmp_path, package="circuitpython")
