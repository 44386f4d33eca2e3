"""The macro that puts the kernels' code in a section of its own."""

import pytest

from onert_py.export import TARGETS, emulator
from onert_py.export.kernels import kernel_files, kernel_source
from onert_py.export.sources import fill
from tests.cores.sweep import sweep
from tests.export.test_compiler_flags import small_layers
from tests.support.exported import call, needs_tools

PLACING = '-DNET_KERNELS_SECTION=".fast"'


def functions_outside(objdump, file, folder):
    symbols = (line.split() for line in call([objdump, "-t", file], folder).decode().splitlines())
    places = {words[-1]: words[words.index("F") + 1] for words in symbols if "F" in words}
    assert ".fast" in places.values()
    return {name for name, section in places.items() if section != ".fast"}


def cores(quick):
    return [pytest.param(core, marks=() if core == quick else pytest.mark.slow) for core in TARGETS]


@needs_tools
@pytest.mark.parametrize("core", cores("cortex-m4"))
def test_the_kernels_run_from_ram(monkeypatch, core):
    # The firmware copies all of .data to RAM when it starts.
    original, run, outside = emulator.template, emulator.Firmware.run, set()

    def inspected_run(firmware, runs):
        outside.update(
            functions_outside(f"{firmware.chip.toolchain.prefix}objdump", "net.o", firmware.folder)
        )
        return run(firmware, runs)

    monkeypatch.setattr(
        emulator, "template", lambda file: original(file).replace("*(.data*", "*(.fast .data*")
    )
    monkeypatch.setattr(emulator.Firmware, "run", inspected_run)

    sweep(small_layers(), core, [PLACING, "-Os", "-Werror"])

    assert "net_invoke" in outside and all(name.startswith("net_") for name in outside)


@needs_tools
@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m3", "cortex-m4", "cortex-m55", "rv32imc"])
def test_no_function_of_any_kernel_is_left_behind(tmp_path, core):
    (tmp_path / "all.c").write_text(fill("net_kernels.h", "net", kernels=kernel_source(kernel_files())))
    compiler, prefix = TARGETS[core].compiler, TARGETS[core].toolchain.prefix

    # Without optimization, every kernel is kept and every helper is outlined.
    call([*compiler, PLACING, "-O0", "-c", "all.c"], tmp_path)

    assert not functions_outside(f"{prefix}objdump", "all.o", tmp_path)
