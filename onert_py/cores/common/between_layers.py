"""What the cores without vectors share for the operators between layers."""

from onert_py.cores.common.conversions import (
    lower_dequantize,
    lower_fine_sum,
    lower_quantize,
    lower_requantize,
)
from onert_py.cores.common.estimates import lower_arithmetic
from onert_py.cores.common.row_sums import lower_row_sums
from onert_py.cores.common.softmax import lower_softmax
from onert_py.cores.common.squared_difference import lower_squared_difference
from onert_py.kernels.target import Override

SHARED_LOWERINGS = (
    lower_arithmetic,
    lower_squared_difference,
    lower_row_sums,
    lower_softmax,
    lower_requantize,
    lower_quantize,
    lower_dequantize,
    lower_fine_sum,
)
SHARED_PREFIXES = ("om_estimated_", "om_folded_")
SHARED_OVERRIDES = {"om_matmul_8_bit": Override("om_folded_matmul_8_bit")}
