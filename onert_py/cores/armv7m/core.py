"""The Cortex-M3."""

from onert_py.cores.arm.cortex_m import arm_board, arm_gcc
from onert_py.cores.armv7m.layers import lower_layer
from onert_py.cores.chip import ANY_PLATFORM, Chip
from onert_py.cores.common.between_layers import SHARED_LOWERINGS, SHARED_PREFIXES
from onert_py.cores.common.planes import planes_lowering
from onert_py.cores.common.scalar import SCALAR_OVERRIDES
from onert_py.cores.common.wide_sums import wide_sums_lowering
from onert_py.cores.common.winograd import winograd_lowering
from onert_py.cores.rv32.layers import lower_layer as lower_layer_in_plain_c
from onert_py.kernels.layer import lowers_layers
from onert_py.kernels.portable.layers.convolution import lower_int4_row
from onert_py.kernels.target import Costs
from onert_py.memory.placement import ALIGNMENT

CORTEX_M3 = Chip(
    name="cortex-m3",
    is_device=True,
    lowerings=(
        winograd_lowering("om_rv32_winograd"),
        planes_lowering("om_rv32_planes", (45, 70)),
        lowers_layers(lower_int4_row),
        lower_layer,
        lower_layer_in_plain_c,
        wide_sums_lowering("om_wide_tiles"),
        *SHARED_LOWERINGS,
    ),
    overrides=SCALAR_OVERRIDES,
    costs=Costs(per_mac=2.1, per_value=12, tile_pixels=2, per_moved_byte=0.7, per_accumulated_mac=2.8),
    alignment=ALIGNMENT,
    kernel_prefixes=("om_thumb2_", "om_rv32_", *SHARED_PREFIXES, "om_apply_large_factors", "om_wide_"),
    second_choices=(),
    toolchain=arm_gcc("-mcpu=cortex-m3"),
    board=arm_board("mps2-an385", 40),
    platform=ANY_PLATFORM,
    emulated_as=None,
    timing=None,
)
