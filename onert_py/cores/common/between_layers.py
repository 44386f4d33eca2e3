"""What the cores without vectors share for the operators between layers."""

from onert_py.cores.common.conversions import (
    lower_fine_sum,
    lower_quantize,
    lower_requantize,
)
from onert_py.cores.common.estimates import lower_arithmetic, lower_prelu
from onert_py.cores.common.row_sums import lower_row_sums
from onert_py.cores.common.softmax import lower_any_scale_softmax, lower_softmax
from onert_py.cores.common.squared_difference import lower_squared_difference
from onert_py.kernels.portable.layers.batch_matmul import BatchMatMulParams
from onert_py.kernels.target import Override


def _is_symmetric(params: object) -> bool:
    return isinstance(params, BatchMatMulParams) and not params.output_offset


SHARED_LOWERINGS = (
    lower_arithmetic,
    lower_prelu,
    lower_squared_difference,
    lower_row_sums,
    lower_softmax,
    lower_any_scale_softmax,
    lower_requantize,
    lower_quantize,
    lower_fine_sum,
)
ESTIMATED_KERNELS = ("om_add_s8", "om_sub_s8", "om_mul_s8")
"""Portable kernels that these cores call only to save flash, since an estimate takes all their steps."""
SHARED_PREFIXES = ("om_estimated_", "om_folded_")
SHARED_OVERRIDES = {
    "om_sum_pool_s16": Override("om_scalar_sum_pool_s16"),
    "om_matmul_8_bit": Override("om_scalar_matmul_8_bit"),
    "om_matmul_16_bit": Override("om_paired_matmul_16_bit", _is_symmetric, "an output with no zero point"),
}
