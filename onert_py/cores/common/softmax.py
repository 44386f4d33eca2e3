"""SOFTMAX of 8-bit values, for cores without vectors. See softmax.c."""

from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import SoftmaxParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.target import Declined, Target
from onert_py.ops.layers.softmax import softmax_8bit, softmax_8bit_any_scale

# An exponential is at most 2**19, and their sum must be below 2**28.
_LONGEST_ROW = 511
# For a classifier's few scores, the larger kernel is not worth its flash.
_FEWEST_VALUES = 64


def _require_many_values(x: Tensor) -> None:
    if x.size < _FEWEST_VALUES:
        raise Declined("so few values would not repay the code of a faster kernel")


@lowers(softmax_8bit)
def lower_softmax(step: Step[SoftmaxParams], target: Target) -> Lowered | None:
    x, y = step.operands
    if x.dtype != y.dtype:
        return None
    _require_many_values(x)
    if step.params.row_size > _LONGEST_ROW:
        raise Declined(f"its rows have more than {_LONGEST_ROW} values")
    return one_call(f"om_estimated_softmax_{SUFFIXES[x.dtype]}", step.params, x, y)


@lowers(softmax_8bit_any_scale)
def lower_any_scale_softmax(step: Step[SoftmaxParams], target: Target) -> Lowered | None:
    """As for Circle's output scale of 1/255."""
    x, y = step.operands
    if x.dtype != y.dtype:
        return None
    _require_many_values(x)
    if not 1 / 256 <= y.scale <= 1:
        raise Declined("its output's scale is not from 1/256 to 1")
    return one_call(f"om_estimated_any_scale_softmax_{SUFFIXES[x.dtype]}", step.params, x, y)
