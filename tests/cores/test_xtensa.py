"""The ESP32s' layers round their own edges, the S3's checks, and what the emulated board supplies."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import INT8, INT16
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export import compile_image, emulator, export_c, write_runtime
from onert_py.export.planning import device_image
from tests.cores.sweep import convolution, dense, hard_inputs, hard_layer, model_of, sweep
from tests.export.test_compiler_flags import small_layers
from tests.support.exported import call, layer_op, needs_tools
from tests.support.small_networks import inverted_residuals
from tests.support.table import SEEDS, assert_matches

pytestmark = needs_tools

CORES = ["esp32", "esp32s3"]
# The on-chip interpreter, behind the names that the measuring firmware calls.
INTERPRETED = """
#include "onert.h"
#define NET_ARENA_BYTES (1 << 18)
#define NET_INPUT_COUNT 1
#define NET_OUTPUT_COUNT 1
#define net_reset(arena) (onert_load(&model, image, sizeof image), onert_reset(&model, arena))
#define net_input(arena, i) onert_input(&model, arena, i)
#define net_output(arena, i) onert_output(&model, arena, i)
#define net_input_bytes(i) onert_input_bytes(&model, i)
#define net_output_bytes(i) onert_output_bytes(&model, i)
#define net_invoke(arena) onert_invoke(&model, arena)
static __attribute__((unused)) onert_model model;
static const uint8_t image[] __attribute__((unused, aligned(16))) = {%s};
"""


def tile_edges():
    # The pixels from which weights are widened, a full tile, and a last tile that is too short to widen.
    yield from (dense(rows, 20, 3) for rows in (1, 2, 3, 32, 33, 65))
    yield from (dense(rows, 1024, 2) for rows in (4, 5))
    # Rows on both sides of whole words and vectors, and of three to a tile.
    yield from (dense(3, depth, 2) for depth in (1, 3, 4, 5, 15, 16, 17, 1020, 1028))
    yield convolution((2, 5, 7, 32), (3, 3), 3, groups=2)


def strip_edges():
    def depthwise(image, taps, multiplier=1, **form):
        return convolution(image, taps, multiplier, depthwise=True, **form)

    # A strip holds 42 columns of three taps.
    yield from (depthwise((1, 2, width, 4), (3, 3)) for width in (40, 41, 81))
    yield from (depthwise((1, 3, width, 5), (3, 3), 2, stride=2) for width in (40, 41))
    yield from (
        depthwise((1, 3, 3, 4), taps) for taps in ((1, 9), (9, 1), (2, 4), (2, 5), (11, 11), (1, 128))
    )
    yield from (depthwise((1, 140, 1, 8), (taps, 1), same=False) for taps in (2, 128, 129))
    # Windows with no tap on the image.
    yield depthwise((1, 2, 3, 4), (2, 1), dilation=5)


@pytest.mark.parametrize("core", CORES)
def test_layers_are_exact_round_the_edges_of_tiles_and_strips(core):
    rng = np.random.default_rng(SEEDS)
    ops = [hard_layer(rng, geometry, dtype) for geometry in tile_edges() for dtype in (INT8, INT16)]
    ops += [layer_op(rng, geometry, INT8) for geometry in strip_edges()]

    assert sweep(ops, core) >= {"om_mac16_depthwise_s8", "om_mac16_tiles_s16_unfolded"}


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-Os", "-O3 -fsigned-char", "-Og -fno-omit-frame-pointer"])
@pytest.mark.parametrize("core", CORES)
def test_the_flags_change_no_result(core, flags):
    sweep(small_layers(), core, [*flags.split(), "-Werror"], ram=1 << 20)


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("core", CORES)
def test_the_assembly_finds_its_registers_in_the_windowed_abi(tmp_path, core, level):
    export_c(model_of(small_layers()), tmp_path, target=core)

    command = [*TARGETS[core].compiler, "-mabi=windowed", level, "-Wall", "-Wextra", "-Werror"]
    assembly = call([*command, "-S", "net.c", "-o", "-"], tmp_path)

    assert b"retw" in assembly and b"mula.dd" in assembly


@pytest.mark.slow
@pytest.mark.parametrize(("core", "kernel"), [("esp32", "om_mac16_tiles_s8"), ("esp32s3", "om_pie_tiles_s8")])
def test_the_on_chip_interpreter_is_exact(monkeypatch, tmp_path, core, kernel):
    model, runtime = inverted_residuals(INT8), tmp_path / "runtime"
    assert kernel in write_runtime(runtime, [model], target=core).kernels
    files = {path.name: path.read_text() for path in runtime.glob("*.[ch]")}
    content = compile_image(model, runtime=runtime).content
    files |= {"net.c": files["onert.c"], "net.h": INTERPRETED % ",".join(map(str, content))}
    monkeypatch.setattr(emulator.Firmware, "_sources", lambda _: SimpleNamespace(files=lambda: files))
    program = LoadedModel(model).main()
    inputs = hard_inputs(np.random.default_rng(0), program.inputs)[0]

    (result,) = emulator.Firmware(device_image(program), TARGETS[core], tmp_path).run([inputs])

    assert result.status == 0
    assert_matches(result.outputs, Interpreter(model, backend="numpy").run(*inputs))


def status_on_the_s3():
    chip = TARGETS["esp32s3"]
    program = LoadedModel(model_of([layer_op(np.random.default_rng(0), dense(2, 32, 4), INT8)])).main()
    with tempfile.TemporaryDirectory() as folder:
        firmware = emulator.Firmware(device_image(program, device_target(chip.name)), chip, Path(folder))
        return firmware.run(hard_inputs(np.random.default_rng(0), program.inputs)[:1])[0].status


def edit_firmware(monkeypatch, old, new):
    """In whichever file of the harness has the text."""
    write_folder = emulator.write_folder

    def edited(folder, files):
        (name,) = (name for name in ("firmware.c", "firmware_core.h") if old in files[name])
        write_folder(folder, files | {name: files[name].replace(old, new)})

    monkeypatch.setattr(emulator, "write_folder", edited)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x[i] * y[i]", "x[i] * (uint8_t)y[i]"),
        ("x[i] * y[i]", "x[i] * y[i ^ 1]"),
        ("return accx = 0, 3", "return 3"),
        ("a[word >> 12 & 15] = accx", "a[word >> 12 & 15] = (uint16_t)accx"),
        ("at[i] = vector[i]", "at[i] = vector[3 - i]"),
        ("*base += word >> 4 & 16", "*base += multiplies ? 0 : 16"),
        ("net_invoke(arena)", "net_invoke(arena + 4)"),
    ],
)
def test_an_s3_fails_if_an_instruction_does_otherwise_or_its_arena_is_misaligned(monkeypatch, old, new):
    edit_firmware(monkeypatch, old, new)

    assert status_on_the_s3() == 1


def test_the_boards_arithmetic_is_exact(monkeypatch):
    rng, checks = np.random.default_rng(0), []
    for name, dtype in (("float", np.float32), ("double", np.float64)):
        for a, b in (rng.normal(size=(8, 2)) * 10.0 ** rng.integers(-3, 6, (8, 2))).astype(dtype):
            x, y = (f"(volatile {name}){{{float(value).hex()}}}" for value in (a, b))
            results = {f"{x} {op} {y}": z for op, z in zip("+-*/", (a + b, a - b, a * b, a / b), strict=True)}
            results |= {f"(float){x}": np.float32(a), f"(double){x}": a, f"({name})(int){x}": int(a)}
            checks += [f"{left} != {float(right).hex()}" for left, right in results.items()]
    edit_firmware(monkeypatch, "net_invoke(arena)", f"({' || '.join(checks)})")

    assert status_on_the_s3() == 0
