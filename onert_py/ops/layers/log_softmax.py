"""LOG_SOFTMAX."""

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT64, UINT8, Array
from onert_py.base.fixedpoint import INT32_MIN, Multiplier
from onert_py.graph.step import Step
from onert_py.graph.traits import FixedScale
from onert_py.kernel_data import LogSoftmaxParams, SoftmaxParams
from onert_py.ops.elementwise.real_functions import input_and_output
from onert_py.ops.layers.last_axis import row_maxima, row_step, rows_of
from onert_py.ops.layers.softmax import DIFFERENCE_BITS, SOFTMAX_TRAITS, SUM_BITS, with_exp_table
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator
from onert_py.ops.through_float import float_or_through_float

# The 8-bit kernel's output spans -16 to 0.
_OUTPUT_FRACTION_BITS = 4


@operator("LOG_SOFTMAX", (FLOAT32, INT8, UINT8, INT16), scale=FixedScale(2**-_OUTPUT_FRACTION_BITS, 127))
def configure_log_softmax(node: NodeView) -> Step:
    x, y = input_and_output(node)
    num_rows, row_size = rows_of(x)
    if x.dtype.itemsize == 1 and (y.scale, y.zero_point) == (
        2**-_OUTPUT_FRACTION_BITS,
        np.iinfo(y.dtype).max,
    ):
        params = with_exp_table(SoftmaxParams(beta=1.0, num_rows=num_rows, row_size=row_size), x, y)
        if params.input_left_shift > 0:
            return row_step(log_softmax_8bit, params, x, y)
    return float_or_through_float(
        row_step(log_softmax_float, LogSoftmaxParams(num_rows=num_rows, row_size=row_size), x, y)
    )


def inverse_input_scale(params: SoftmaxParams) -> Multiplier:
    """From the fixed-point format of differences back to quantized values."""
    return Multiplier.from_real(2 ** (31 - params.input_left_shift) / params.input_multiplier)


def log_softmax_float(params: LogSoftmaxParams, x: Array, out: Array) -> None:
    differences = x - row_maxima(x)
    np.subtract(differences, np.log(np.exp(differences).sum(axis=-1, keepdims=True)), out=out)


@SOFTMAX_TRAITS.declare
def log_softmax_8bit(params: SoftmaxParams, x: Array, out: Array) -> None:
    differences = x - row_maxima(x).astype(INT64)
    exps = fixedpoint.rounding_shift_right(params.exp_table[-differences], SUM_BITS)
    total = exps.sum(axis=-1, keepdims=True)
    # A sum of over 4096 would overflow its format: take the logarithm with more integer bits.
    excess = np.maximum(fixedpoint.bit_length(total) - 31, 0)
    log_total = fixedpoint.log_from_one(total >> excess, SUM_BITS + excess, DIFFERENCE_BITS)
    to_fixed_point = Multiplier(params.input_multiplier, params.input_left_shift)
    steps = fixedpoint.rounding_shift_right(
        to_fixed_point(differences) - log_total, 31 - DIFFERENCE_BITS - _OUTPUT_FRACTION_BITS
    )
    # Differences so low that the subtraction would overflow 32 bits give the lowest value.
    in_range = differences > np.maximum(
        params.diff_min - 1, inverse_input_scale(params)(log_total + INT32_MIN)
    )
    out[...] = fixedpoint.saturate(np.where(in_range, steps + params.output_zp, INT32_MIN), out.dtype)
