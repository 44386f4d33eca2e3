"""The chips that `--target` takes."""

from onert_py.base.units import Size, byte_count, ram_limit
from onert_py.cores.armv6m.core import CORTEX_M0
from onert_py.cores.armv7em.core import CORTEX_M4, CORTEX_M7, CORTEX_M33
from onert_py.cores.armv7m.core import CORTEX_M3
from onert_py.cores.chip import Chip
from onert_py.cores.helium.core import CORTEX_M55, CORTEX_M85
from onert_py.cores.rv32.core import RV32IMC
from onert_py.cores.xtensa.core import ESP32, ESP32_S3
from onert_py.errors import InputError
from onert_py.kernels.target import ANY_CORE, Target

TARGETS = {
    chip.name: chip
    for chip in (
        CORTEX_M0,
        CORTEX_M3,
        CORTEX_M4,
        CORTEX_M7,
        CORTEX_M33,
        CORTEX_M55,
        CORTEX_M85,
        RV32IMC,
        ESP32,
        ESP32_S3,
    )
}
COMMON_CHIPS = (CORTEX_M4, CORTEX_M0, RV32IMC)
"""The flash of an export for any core is measured on the first, and a limit on it must hold on all."""


def chip_named(name: str) -> Chip:
    if name not in TARGETS:
        raise InputError(f"there is no target {name!r}; choose from {', '.join(TARGETS)}")
    return TARGETS[name]


def device_target(
    chip: str | None = None,
    *,
    ram: Size | None = None,
    flash: Size | None = None,
    wait_states: int = 0,
    push_rows: bool = False,
    step_work: int | None = None,
) -> Target:
    core = ANY_CORE if chip is None or chip == "export" else chip_named(chip)
    if step_work is not None and not (isinstance(step_work, int) and step_work > 0):
        raise InputError(f"step_work must be a whole number above 0, not {step_work!r}")
    if not (isinstance(wait_states, int) and wait_states >= 0):
        raise InputError(f"wait_states must be a whole number from 0 up, not {wait_states!r}")
    return Target(
        core=core,
        ram=None if ram is None else ram_limit(ram),
        flash=None if flash is None else byte_count(flash),
        wait_states=wait_states,
        pushes_rows=push_rows,
        step_work=step_work,
    )
