"""SOFTMAX."""

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.graph.step import Step
from onert_py.kernel_data import SoftmaxParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.softmax import softmax_8bit, softmax_8bit_any_scale, softmax_16bit, softmax_float

# By NumPy kernel, input type and output type.
_KERNELS: dict[tuple[object, ...], str] = {
    (softmax_float, FLOAT32, FLOAT32): "om_softmax_f32",
    (softmax_8bit, INT8, INT8): "om_softmax_s8",
    (softmax_8bit, UINT8, UINT8): "om_softmax_u8",
    (softmax_8bit, INT8, INT16): "om_softmax_s8_to_s16",
    (softmax_8bit_any_scale, INT8, INT8): "om_softmax_any_scale_s8",
    (softmax_8bit_any_scale, UINT8, UINT8): "om_softmax_any_scale_u8",
    (softmax_16bit, INT16, INT16): "om_softmax_s16",
}
# The longest row whose sum fits in 31 bits.
_LONGEST_16_BIT_ROW = 1 << 16


@lowers(softmax_float, softmax_8bit, softmax_8bit_any_scale, softmax_16bit)
def lower_softmax(step: Step[SoftmaxParams], target: Target) -> Lowered | None:
    x, y = step.operands
    kernel = _KERNELS.get((step.kernel, x.dtype, y.dtype))
    if kernel is None or (step.kernel is softmax_16bit and step.params.row_size > _LONGEST_16_BIT_ROW):
        return None
    return one_call(kernel, step.params, x, y)
