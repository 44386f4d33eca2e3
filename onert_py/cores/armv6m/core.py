"""The Cortex-M0."""

from onert_py.cores.arm.cortex_m import arm_board, arm_gcc, is_a, listed_words, registers
from onert_py.cores.arm.reads import block_reads
from onert_py.cores.armv6m.hybrid import lower_hybrid
from onert_py.cores.armv6m.layers import channel_table, lower_layer
from onert_py.cores.chip import ANY_PLATFORM, Chip, Instruction, Timing
from onert_py.cores.common.between_layers import SHARED_LOWERINGS, SHARED_PREFIXES
from onert_py.cores.common.planes import planes_lowering
from onert_py.cores.common.scalar import SCALAR_OVERRIDES
from onert_py.cores.common.toolchain import MEMORY_BYTES
from onert_py.cores.common.wide_sums import wide_sums_lowering
from onert_py.cores.common.winograd import winograd_lowering
from onert_py.kernels.target import Costs
from onert_py.memory.placement import ALIGNMENT


def _cycles(instruction: Instruction, previous: Instruction) -> int:
    """By Arm's technical reference manual, with the single-cycle multiplier and no wait states."""
    if is_a(instruction, "push|pop|ldm|stm"):
        # Popping the program counter takes a cycle more than other jumps do.
        return 1 + listed_words(instruction) + ("pc" in registers(instruction))
    return 2 if is_a(instruction, "ldr(s?[bh])?|str[bh]?|bl") else 1


CORTEX_M0 = Chip(
    name="cortex-m0",
    is_device=True,
    lowerings=(
        winograd_lowering("om_thumb1_winograd", channel_table),
        planes_lowering("om_thumb1_planes", (90, 290), channel_table),
        lower_layer,
        wide_sums_lowering("om_wide_tiles"),
        lower_hybrid,
        *SHARED_LOWERINGS,
    ),
    overrides=SCALAR_OVERRIDES,
    costs=Costs(per_mac=3.6, per_value=40, tile_pixels=1, per_moved_byte=1.0, per_accumulated_mac=5.0),
    alignment=ALIGNMENT,
    kernel_prefixes=("om_thumb1_", *SHARED_PREFIXES, "om_apply_large_factors", "om_wide_"),
    second_choices=(),
    toolchain=arm_gcc("-mcpu=cortex-m0"),
    board=arm_board(
        f"microbit -global nrf51-soc.flash-size={MEMORY_BYTES} -global nrf51-soc.sram-size={MEMORY_BYTES}",
        62.5,
    ),
    platform=ANY_PLATFORM,
    emulated_as=None,
    timing=Timing(_cycles, refill_cycles=2, reads=block_reads),
)
