"""The packages' examples of the serving loop, its cost in flash, and the loop on an emulated chip."""

import re
import shutil
import subprocess
from pathlib import Path
from string import Template

import pytest

from onert_py import Interpreter
from onert_py.analysis import compare_layers, profile_model
from onert_py.cores.common.toolchain import FLAGS, MEMORY_BYTES
from onert_py.data.inputs import random_inputs
from onert_py.export import TARGETS, compile_image, write_runtime
from onert_py.export.sources import template
from tests.board.test_running import DIGITS, assert_runs_as_here
from tests.export.test_packages import needs, write
from tests.support.exported import CC, STRICT, call, needs_tools
from tests.support.networks import running_total
from tests.support.table import assert_matches

ARDUINO_H = """
#include <stdint.h>
#include <stdio.h>
#define F_CPU 64000000L
static struct {
  void begin(long) {}
  int available() { return !fflush(stdout); }
  int read() { return getchar(); }
  void write(uint8_t byte) { putchar(byte); }
} Serial;
inline unsigned long micros() { static unsigned long now; return now++; }
inline void yield() {}
"""
ARDUINO_MAIN = "void setup(), loop();\nint main() { setup(), loop(); }\n"


@needs("c++")
@pytest.mark.parametrize("is_linked", [False, True])
def test_the_arduino_example_serves(tmp_path, plug, is_linked):
    write_runtime(tmp_path, [DIGITS], target="host", package="arduino")
    sketch = tmp_path / "examples/onert_serve/onert_serve.ino"
    if is_linked:
        compile_image(DIGITS, sketch.with_name("model_image.h"), runtime=tmp_path)
    write(tmp_path, {"Arduino.h": ARDUINO_H, "main.cpp": ARDUINO_MAIN})
    call([CC, *STRICT, "-c", "src/onert.c"], tmp_path)
    call(["c++", *STRICT[1:], "-I.", "-Isrc", "onert.o", "-xc++", sketch, "main.cpp", "-o", "app"], tmp_path)
    wire = plug(tmp_path / "app")

    assert_runs_as_here(DIGITS, wire)
    timed = profile_model(DIGITS, port=wire.port)
    assert (timed.is_linked, timed.cycles) == (is_linked, 64)


@needs("cmake")
def test_the_cmake_example_serves(tmp_path, plug):
    write_runtime(tmp_path, [running_total()], target="host", package="cmake")
    compile_image(running_total(), tmp_path / "examples/model_image.h", runtime=tmp_path)
    call(["cmake", "-S", ".", "-B", "build"], tmp_path)
    call(["cmake", "--build", "build", "--target", "onert_serve"], tmp_path)

    assert_runs_as_here(running_total(), plug(tmp_path / "build/onert_serve"))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_loop_takes_no_flash_unless_it_is_called(runtime, tmp_path, level):
    def built(header):
        write(tmp_path, {"app.c": f'#include "{header}"\nint main(void) {{ return 0; }}\n'})
        call([CC, *STRICT, level, f"-I{runtime}", "-c", "app.c"], tmp_path)
        return (tmp_path / "app.o").stat().st_size

    assert built("onert_serve.h") == built("onert.h")


@pytest.mark.slow
@needs_tools
def test_an_emulated_chip_serves_on_its_uart(tmp_path):
    chip, port = TARGETS["cortex-m4"], tmp_path / "port"
    places = {"vectors": chip.board.vectors, "flash": chip.board.flash, "ram": chip.board.ram}
    write_runtime(tmp_path, [DIGITS], target=chip.name)
    shutil.copy(chip.board.start_up, tmp_path / "firmware_core.h")
    write(tmp_path, {"board.ld": Template(template("firmware.ld")).substitute(places, length=MEMORY_BYTES)})
    sources = [Path(__file__).with_name("mps2_board.c"), "onert.c"]
    call(
        [*chip.compiler, *FLAGS, "-I.", "-nostartfiles", "-Tboard.ld", *sources, "-lm", "-o", "elf"], tmp_path
    )
    options = f"{chip.board.flags} -display none -monitor none -nic none -semihosting -icount shift=5"
    command = [chip.board.emulator, *options.split(), "-serial", "pty", "-kernel", tmp_path / "elf"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as qemu:
        try:
            port.symlink_to(next(found[0] for line in qemu.stdout if (found := re.search(r"/dev/\S+", line))))
            there, here = Interpreter(DIGITS, port=port), Interpreter(DIGITS)
            inputs = random_inputs(here.inputs)
            assert_matches(there.run(*inputs), here.run(*inputs))
            timed, compared = profile_model(DIGITS, port=port), compare_layers(DIGITS, port=port)
        finally:
            qemu.kill()

    assert timed.target == chip.name and compared.first_divergence is None
    assert timed.cycles == pytest.approx(sum(each.cycles for each in timed.operators), rel=0.05)
    assert max(timed.operators, key=lambda each: each.cycles).macs
