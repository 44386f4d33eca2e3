"""Each core's sets of kernels stay complete, and its default runtime stays small."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import tests.cases  # noqa: F401
from onert_py import UnsupportedError
from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.common.toolchain import FLAGS, run_tool
from onert_py.cores.table import device_target
from onert_py.export import TARGETS, compile_image, write_runtime
from onert_py.export.emulator import Firmware
from onert_py.export.interpreter.kernel_sets import kernels_in, usable_kernels
from onert_py.export.kernels import kernel_files
from onert_py.export.planning import device_image
from tests.cores.sweep import dense
from tests.support.exported import layer_op, needs_tools
from tests.support.interpreted import InterpreterFirmware
from tests.support.narrow_networks import compressed, side_by_side
from tests.support.networks import counting_loop
from tests.support.row_networks import random_network
from tests.support.small_networks import NETWORKS, inverted_residuals
from tests.support.table import ENTRIES

# One of those that run the same kernels.
CORES = list({chip.lowerings: name for name, chip in reversed(TARGETS.items())}.values())
# The 8-bit cases that need another set, as the manual says.
BEYOND = "STABLEHLO|REDUCE_WINDOW|bitwise|FLOOR_|FAKE_QUANT|as_inputs|fused_(tanh|function)|_types?$"


def test_every_kernel_of_inference_belongs_to_some_core():
    usable = set().union(*map(usable_kernels, TARGETS.values()))
    replaced = set.intersection(*(set(chip.overrides) for chip in TARGETS.values()))

    assert {name for name in set(kernel_files()) - usable - replaced if "_train_" not in name} == set()


@pytest.mark.parametrize("target", CORES)
@pytest.mark.parametrize(("dtype", "add"), [(INT8, []), (INT16, ["16x8"]), (FLOAT32, ["float"])])
def test_a_set_has_the_exports_own_kernels_for_its_networks(tmp_path, target, dtype, add):
    write_runtime(tmp_path, target=target, add=add)

    for network in NETWORKS:
        assert compile_image(network(dtype), runtime=tmp_path).missing_kernels == ()
    assert compile_image(counting_loop(), runtime=tmp_path).missing_kernels == ()
    assert compile_image(random_network(0, dtype), runtime=tmp_path, ram="min").missing_kernels == ()


def test_the_least_flash_in_an_error_is_one_that_the_runtime_can_reach(tmp_path):
    rng = np.random.default_rng(0)
    model = side_by_side(compressed(rng, layer_op(rng, dense(1, 256, 32), INT8), 2, per_channel=False))
    write_runtime(tmp_path, target="cortex-m4")

    with pytest.raises(UnsupportedError, match="--add compact-weights") as refusal:
        compile_image(model, runtime=tmp_path, flash=100)
    least = int(re.search(r"the least is ([\d,]+)", str(refusal.value))[1].replace(",", ""))

    assert len(compile_image(model, runtime=tmp_path, flash=least).content) == least


@pytest.mark.slow
@pytest.mark.parametrize("target", CORES)
def test_the_default_set_serves_every_8_bit_operator(target):
    device = device_target(target)
    device = replace(device, kernels=frozenset(kernels_in(["int8"], device.core)))
    missing = {}
    for entry in ENTRIES:
        if entry.dtype is not None and entry.dtype in (INT8, UINT8) and not re.search(BEYOND, str(entry)):
            with suppress(UnsupportedError):
                calls = device_image(LoadedModel(entry.draw(0).model).main(), device).calls()
                missing |= {call.kernel: str(entry) for call in calls if not device.has(call.kernel)}

    assert missing == {}


@needs_tools
@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_the_default_runtime_fits_56_kb_and_runs_as_the_export(tmp_path, target):
    chip, model = TARGETS[target], inverted_residuals(INT8)
    write_runtime(tmp_path, target=target)
    run_tool([*chip.compiler, *FLAGS, "-Werror", "-c", "onert.c"], tmp_path)
    code, data, bss = map(int, run_tool([f"{chip.toolchain.prefix}size", "onert.o"], tmp_path).split()[6:9])
    image = device_image(LoadedModel(model).main(), device_target(target))
    runs = [[np.random.default_rng(0).integers(-128, 128, x.shape, INT8) for x in image.program.inputs]]
    compiled = compile_image(model, runtime=tmp_path)

    (exported,) = Firmware(image, chip, tmp_path / "exported").run(runs)
    (interpreted,) = InterpreterFirmware(image, compiled, tmp_path, chip, tmp_path / "interpreted").run(runs)

    assert (code <= 56 * 1024, data, bss) == (True, 0, 0), code
    assert (interpreted.status, interpreted.stack_bytes < 2048) == (0, True)
    np.testing.assert_array_equal(interpreted.outputs[0], exported.outputs[0])
