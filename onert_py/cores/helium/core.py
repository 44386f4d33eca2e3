"""The Cortex-M55 and M85, which run the same kernels."""

from dataclasses import replace

from onert_py.cores.arm.cortex_m import arm_board, arm_gcc
from onert_py.cores.chip import ANY_PLATFORM, Chip
from onert_py.cores.common.between_layers import SHARED_OVERRIDES
from onert_py.cores.common.row_sums import lower_row_sums
from onert_py.cores.common.softmax import lower_any_scale_softmax
from onert_py.cores.common.wide_sums import wide_sums_lowering
from onert_py.cores.helium.hybrid import lower_hybrid
from onert_py.cores.helium.int4 import lower_int4
from onert_py.cores.helium.layers import lower_layer
from onert_py.cores.helium.signal import SIGNAL_OVERRIDES
from onert_py.kernel_data import SoftmaxParams
from onert_py.kernels.target import Costs, Override
from onert_py.memory.placement import ALIGNMENT

_OVERRIDDEN_TYPES = {
    "add": "s8 u8 s16 f32",
    "sub": "s8 u8 s16 f32",
    "mul": "s8 u8 s16 f32",
    "squared_difference": "s8 s16 f32",
    "prelu": "s8 s16",
    "maximum": "s8 s16 f32",
    "minimum": "s8 s16 f32",
    "max_pool": "8bit s16 f32",
    "sum_pool": "8bit s16 f32",
    "lookup": "8 16 f32",
    "quantize": "s8 u8 s16",
    "dequantize": "s16",
    "requantize": "16_to_8 16_to_16",
    "clamp_each": "f32",
    "hard_swish": "f32",
    "leaky_relu": "s16 f32",
    "interpolate": "s16",
    "logistic": "s16",
    "tanh": "s16",
    "lstm_step": "s8 s16",
    "svdf": "s8 s16",
    "dense": "s16 f32_by_s8",
    "matmul": "8_bit",
    "add_sums": "s8 s16",
    "add_maxima": "s8 s16",
    "add_products": "s8_s8",
    "copy": "run",
    "unpack": "4bit",
}
_OVERRIDES = {
    f"om_{stem}_{kind}": Override(f"om_helium_{stem}_{kind}")
    for stem, kinds in _OVERRIDDEN_TYPES.items()
    for kind in kinds.split()
} | {
    # An exponential is at most 2**19, and they are summed in 32 bits.
    "om_softmax_s8": Override(
        "om_helium_softmax_s8",
        lambda params: isinstance(params, SoftmaxParams) and params.row_size < 1 << 13,
        "rows of under 8,192 values",
    )
}

CORTEX_M55 = Chip(
    name="cortex-m55",
    is_device=True,
    lowerings=(
        lower_int4,
        lower_layer,
        lower_any_scale_softmax,
        lower_row_sums,
        wide_sums_lowering("om_helium_wide_tiles"),
        lower_hybrid,
    ),
    overrides=SHARED_OVERRIDES | _OVERRIDES | SIGNAL_OVERRIDES,
    costs=Costs(per_mac=0.17, per_value=6.5, tile_pixels=2, per_moved_byte=0.2, per_accumulated_mac=0.5),
    alignment=ALIGNMENT,
    kernel_prefixes=(
        "om_helium_",
        "om_estimated_any_scale_",
        "om_folded_row_sums_",
        "om_apply_large_factors",
        "om_wide_lanes",
    ),
    second_choices=(),
    toolchain=arm_gcc("-mcpu=cortex-m55 -mfloat-abi=hard"),
    board=arm_board("mps3-an547", 31.25, flash=0x28000000, ram=0x21000000),
    platform=ANY_PLATFORM,
    emulated_as=None,
    timing=None,
)
# The M55 has the same instructions, but for the M85's pointer authentication.
CORTEX_M85 = replace(CORTEX_M55, name="cortex-m85", emulated_as=CORTEX_M55.name)
