"""LOG_SOFTMAX, the normalizations and ROPE."""

from collections.abc import Callable
from itertools import dropwhile

from onert_py.base.arrays import FLOAT32, INT8, DType
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernel_data import L2NormalizationParams, LogSoftmaxParams, SoftmaxParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.log_softmax import inverse_input_scale, log_softmax_8bit, log_softmax_float
from onert_py.ops.layers.normalization import (
    InstanceNormParams,
    LocalResponseNormalizationParams,
    RmsNormParams,
    instance_norm,
    l2_normalization_8bit,
    l2_normalization_float,
    local_response_normalization,
    rms_norm,
)
from onert_py.ops.layers.rope import RopeMode, RopeParams, rope


@record(eq=True)
class LogSoftmaxRowsParams:
    softmax: SoftmaxParams
    inverse_multiplier: I32
    inverse_shift: I32


@record(eq=True)
class ChannelSteps:
    """How far gamma and beta move from one channel to the next: 0 if one value serves all."""

    gamma_step: I32
    beta_step: I32


@record(eq=True)
class InstanceNormRowsParams:
    op: InstanceNormParams
    steps: ChannelSteps


@record(eq=True)
class RmsNormRowsParams:
    op: RmsNormParams
    steps: ChannelSteps


@record(eq=True, kw_only=True)
class RopeRowsParams:
    num_rows: I32
    row_size: I32
    table_rows: I32
    pair_step: I32
    """From the first value of a pair to the first of the next."""
    partner: I32
    """From the first value of a pair to its second."""


# By NumPy kernel, input type and output type.
_KERNELS: dict[tuple[Callable[..., None], DType, DType], str] = {
    (log_softmax_float, FLOAT32, FLOAT32): "om_log_softmax_f32",
    (l2_normalization_float, FLOAT32, FLOAT32): "om_l2_normalization_f32",
    (l2_normalization_8bit, INT8, INT8): "om_l2_normalization_s8",
}
# The longest rows whose sums fit in 31 bits.
_LONGEST_ROWS: dict[object, int] = {
    log_softmax_8bit: 4095,
    l2_normalization_8bit: 1 << 15,
}


def _sum_fits(step: Step[SoftmaxParams | LogSoftmaxParams | L2NormalizationParams]) -> bool:
    return step.kernel not in _LONGEST_ROWS or step.params.row_size <= _LONGEST_ROWS[step.kernel]


@lowers(*{kernel for kernel, _, _ in _KERNELS})
def lower_rows(step: Step[LogSoftmaxParams | L2NormalizationParams], target: Target) -> Lowered | None:
    x, y = step.operands
    kernel = _KERNELS.get((step.kernel, x.dtype, y.dtype))
    return one_call(kernel, step.params, x, y) if kernel and _sum_fits(step) else None


@lowers(log_softmax_8bit)
def lower_log_softmax(step: Step[SoftmaxParams], target: Target) -> Lowered | None:
    x, y = step.operands
    if x.dtype != INT8 or not _sum_fits(step):
        return None
    return one_call(
        "om_log_softmax_s8", LogSoftmaxRowsParams(step.params, *inverse_input_scale(step.params)), x, y
    )


@lowers(local_response_normalization)
def lower_local_response_normalization(
    step: Step[LocalResponseNormalizationParams], target: Target
) -> Lowered:
    params = step.params
    return one_call("om_local_response_normalization_f32", params, *step.operands)


@lowers(instance_norm, rms_norm)
def lower_scaled_norm(step: Step[InstanceNormParams | RmsNormParams], target: Target) -> Lowered:
    steps = ChannelSteps(*(int(tensor is not None and tensor.size > 1) for tensor in step.inputs[1:]))
    if isinstance(step.params, RmsNormParams):
        return one_call("om_rms_norm_f32", RmsNormRowsParams(step.params, steps), *step.inputs, *step.outputs)
    return one_call("om_instance_norm_f32", InstanceNormRowsParams(step.params, steps), *step.operands)


@lowers(rope)
def lower_rope(step: Step[RopeParams], target: Target) -> Lowered | None:
    x, sin, cos, _ = step.operands
    # The kernel cycles through the tables' rows, which suits tables that span the input's last axes.
    spanned = tuple(dropwhile(lambda size: size == 1, sin.shape))
    if sin.shape != cos.shape or x.shape[-len(spanned) :] != spanned:
        return None
    row_size = x.shape[-1]
    pair_step, partner = (1, row_size // 2) if step.params.mode == RopeMode.GPT_NEOX else (2, 1)
    params = RopeRowsParams(
        num_rows=x.size // row_size,
        row_size=row_size,
        table_rows=sin.size // row_size,
        pair_step=pair_step,
        partner=partner,
    )
    return one_call("om_rope_f32", params, *step.operands)
