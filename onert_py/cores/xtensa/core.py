"""The ESP32, with MAC16, and the ESP32-S3, which adds vector instructions."""

import shlex
from dataclasses import replace
from pathlib import Path

from onert_py.cores.chip import Board, Chip, Platform
from onert_py.cores.common.between_layers import SHARED_LOWERINGS, SHARED_PREFIXES
from onert_py.cores.common.scalar import SCALAR_OVERRIDES
from onert_py.cores.common.toolchain import Toolchain
from onert_py.cores.common.wide_sums import wide_sums_lowering
from onert_py.cores.rv32.layers import lower_layer as lower_layer_in_plain_c
from onert_py.cores.xtensa.hybrid import lower_hybrid
from onert_py.cores.xtensa.layers import (
    lower_depthwise,
    lower_int4_with_mac16,
    lower_int4_with_vectors,
    lower_with_mac16,
    lower_with_vectors,
)
from onert_py.kernels.target import Costs, Override
from onert_py.memory.placement import ALIGNMENT

_FOLDER = Path(__file__).parent
# Debian puts the C library beside the compiler's own folder, where GCC does not look.
_SPECS = "../../../xtensa-lx106-elf/picolibc.specs"

ESP32 = Chip(
    name="esp32",
    is_device=True,
    lowerings=(
        lower_depthwise,
        lower_int4_with_mac16,
        lower_with_mac16,
        lower_layer_in_plain_c,
        wide_sums_lowering("om_mac16_wide_tiles", byte_order=(0, 2, 1, 3)),
        lower_hybrid,
        *SHARED_LOWERINGS,
    ),
    overrides=SCALAR_OVERRIDES | {"om_matmul_8_bit": Override("om_mac16_matmul_8_bit")},
    costs=Costs(per_mac=1.3, per_value=25, tile_pixels=4, per_moved_byte=1.0, per_accumulated_mac=5.0),
    alignment=ALIGNMENT,
    kernel_prefixes=(
        "om_mac16_",
        "om_rv32_tiles_",
        "om_rv32_lanes_",
        *SHARED_PREFIXES,
        "om_apply_large_factors",
        "om_wide_lanes",
    ),
    second_choices=("om_rv32_",),
    # Debian's only Xtensa compiler is the ESP8266's. Its linker must not relax code that it cannot decode.
    toolchain=Toolchain(
        prefix="xtensa-lx106-elf-",
        flags=f"--specs={_SPECS} -mlongcalls -mtext-section-literals -Wl,--no-relax "
        f"-Xassembler {shlex.quote(str(_FOLDER / 'instructions.inc'))}",
        library_file=_SPECS,
        packages=("gcc-xtensa-lx106", "picolibc-xtensa-lx106-elf"),
    ),
    board=Board(
        emulator="qemu-system-xtensa",
        package="qemu-system-misc",
        flags="-M sim -cpu de233_fpu",
        start_up=_FOLDER / "start_up.h",
        tick_nanoseconds=None,
        vectors=0xFE000000,
        flash=0x2000,
        ram=0x1000000,
    ),
    platform=Platform(("esp32", "esp32s3"), "esp32", "espressif32", "espressif32", "esp32dev"),
    emulated_as="de233_fpu",
    timing=None,
)

ESP32_S3 = replace(
    ESP32,
    name="esp32s3",
    lowerings=(lower_depthwise, lower_int4_with_vectors, lower_with_vectors, *ESP32.lowerings[1:]),
    costs=ESP32.costs._replace(per_mac=0.3),
    kernel_prefixes=("om_pie_", *ESP32.kernel_prefixes),
    second_choices=("om_mac16_rows_", *ESP32.second_choices),
    platform=ESP32.platform._replace(idf_targets=("esp32s3",), example_board="esp32-s3-devkitc-1"),
)
