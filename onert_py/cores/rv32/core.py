"""32-bit RISC-V with multiplication and compressed instructions."""

from pathlib import Path

from onert_py.cores.chip import ANY_PLATFORM, Board, Chip
from onert_py.cores.common.between_layers import ESTIMATED_KERNELS, SHARED_LOWERINGS, SHARED_PREFIXES
from onert_py.cores.common.planes import planes_lowering
from onert_py.cores.common.scalar import SCALAR_OVERRIDES
from onert_py.cores.common.toolchain import Toolchain
from onert_py.cores.common.wide_sums import wide_sums_lowering
from onert_py.cores.common.winograd import winograd_lowering
from onert_py.cores.rv32.layers import lower_layer
from onert_py.kernels.layer import lowers_layers
from onert_py.kernels.portable.layers.convolution import lower_int4_row
from onert_py.kernels.target import Costs
from onert_py.memory.placement import ALIGNMENT

RV32IMC = Chip(
    name="rv32imc",
    is_device=True,
    lowerings=(
        winograd_lowering("om_rv32_winograd"),
        planes_lowering("om_rv32_planes", (45, 70)),
        lowers_layers(lower_int4_row),
        lower_layer,
        wide_sums_lowering("om_wide_tiles"),
        *SHARED_LOWERINGS,
    ),
    overrides=SCALAR_OVERRIDES,
    costs=Costs(per_mac=2.85, per_value=20, tile_pixels=3, per_moved_byte=1.0, per_accumulated_mac=3.5),
    alignment=ALIGNMENT,
    kernel_prefixes=("om_rv32_", *SHARED_PREFIXES, "om_apply_large_factors", "om_wide_"),
    second_choices=(
        *ESTIMATED_KERNELS,
        "om_rv32_planes_5x5",
    ),
    toolchain=Toolchain(
        prefix="riscv64-unknown-elf-",
        flags="--specs=picolibc.specs -march=rv32imc -mabi=ilp32",
        library_file="picolibc.specs",
        packages=("gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf"),
    ),
    board=Board(
        emulator="qemu-system-riscv32",
        package="qemu-system-misc",
        flags="-M virt -bios none",
        start_up=Path(__file__).with_name("start_up.h"),
        tick_nanoseconds=1,
        vectors=0x80000000,
        flash=0x80000000,
        ram=0x81000000,
    ),
    platform=ANY_PLATFORM,
    emulated_as=None,
    timing=None,
)
