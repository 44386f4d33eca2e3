"""The Cortex-M4, M7 and M33, which run the same kernels."""

from dataclasses import replace

from onert_py.cores.arm.cortex_m import arm_board, arm_gcc
from onert_py.cores.armv7em.hybrid import lower_hybrid
from onert_py.cores.armv7em.layers import lower_layer
from onert_py.cores.armv7em.pools import lower_pool
from onert_py.cores.armv7em.signal import SIGNAL_OVERRIDES
from onert_py.cores.armv7em.sliding import lower_sliding
from onert_py.cores.armv7em.spare_ram import lower_with_spare_ram
from onert_py.cores.armv7em.timing import CORTEX_M4_TIMING
from onert_py.cores.chip import ANY_PLATFORM, Chip
from onert_py.cores.common.between_layers import SHARED_LOWERINGS, SHARED_OVERRIDES, SHARED_PREFIXES
from onert_py.cores.common.wide_sums import wide_sums_lowering
from onert_py.cores.common.winograd import winograd_lowering
from onert_py.kernels.portable.layers.accumulators import AccumulateParams
from onert_py.kernels.target import Costs, Override
from onert_py.memory.placement import ALIGNMENT

_OVERRIDES = (
    SIGNAL_OVERRIDES
    | SHARED_OVERRIDES
    | {f"om_{name}_f32": Override(f"om_dsp_{name}_f32") for name in ("add", "sub", "mul", "div")}
    | {
        "om_copy_run": Override("om_dsp_copy_run"),
        "om_svdf_s8": Override("om_dsp_svdf_s8"),
        "om_svdf_s16": Override("om_dsp_svdf_s16"),
        "om_add_products_s8_s8": Override(
            "om_dsp_add_products_s8_s8",
            lambda params: isinstance(params, AccumulateParams) and params.channels >= 3,
            "three channels or more",
        ),
    }
)

CORTEX_M4 = Chip(
    name="cortex-m4",
    is_device=True,
    lowerings=(
        winograd_lowering("om_dsp_winograd"),
        lower_sliding,
        lower_with_spare_ram,
        lower_layer,
        wide_sums_lowering("om_dsp_wide_tiles", byte_order=(0, 2, 1, 3)),
        lower_pool,
        lower_hybrid,
        *SHARED_LOWERINGS,
    ),
    overrides=_OVERRIDES,
    costs=Costs(per_mac=0.9, per_value=8, tile_pixels=2, per_moved_byte=0.7, per_accumulated_mac=2.0),
    alignment=ALIGNMENT,
    kernel_prefixes=("om_dsp_", *SHARED_PREFIXES, "om_apply_large_factors", "om_wide_lanes"),
    second_choices=(),
    toolchain=arm_gcc("-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16"),
    board=arm_board("mps2-an386", 40),
    platform=ANY_PLATFORM,
    emulated_as=None,
    timing=CORTEX_M4_TIMING,
)
CORTEX_M7 = replace(
    CORTEX_M4,
    name="cortex-m7",
    toolchain=arm_gcc("-mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16"),
    board=arm_board("mps2-an500", 40),
    timing=None,
)
CORTEX_M33 = replace(
    CORTEX_M4,
    name="cortex-m33",
    toolchain=arm_gcc("-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16"),
    board=arm_board("mps2-an505", 50, vectors=0x10000000, flash=0x10000000, ram=0x38000000),
    timing=None,
)
