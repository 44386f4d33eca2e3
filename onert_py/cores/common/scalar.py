"""The overrides of the cores that have no SIMD instructions: scalar_pools.c and aligned_copy.c."""

from onert_py.cores.common.between_layers import SHARED_OVERRIDES
from onert_py.cores.common.conversions import can_dequantize
from onert_py.kernels.portable.layers.pools import PoolParams
from onert_py.kernels.target import Override


def _finds_greatest(params: object) -> bool:
    return isinstance(params, PoolParams) and not params.finds_least


SCALAR_OVERRIDES = SHARED_OVERRIDES | {
    "om_max_pool_8bit": Override("om_scalar_max_pool_8bit", _finds_greatest, "a maximum"),
    "om_max_pool_s16": Override("om_scalar_max_pool_s16", _finds_greatest, "a maximum"),
    "om_sum_pool_8bit": Override("om_scalar_sum_pool_8bit"),
    "om_dequantize_s16": Override(
        "om_scalar_dequantize_s16", can_dequantize, "an ordinary scale and zero point"
    ),
    "om_copy_run": Override("om_aligned_copy_run"),
}
