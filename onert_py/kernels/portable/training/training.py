"""The kernels of training in C. Those that multiply have one body, built again for each host's vectors."""

from onert_py.base.arrays import FLOAT32
from onert_py.base.c_fields import I32, Bool
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.training import gradients, layers, learning, recurrence
from onert_py.ops.training.gradients import CurveGradient, RampGradient, SoftmaxGradient
from onert_py.ops.training.layers import TrainedLayer
from onert_py.ops.training.learning import BatchEnd, LossParams, UpdateParams
from onert_py.ops.training.recurrence import Recurrence

# Naming a struct here gives it a header.
_STRUCTS = (
    BatchEnd,
    CurveGradient,
    LossParams,
    RampGradient,
    Recurrence,
    SoftmaxGradient,
    UpdateParams,
)

_IM2COL_BYTES_ON_DEVICE, _IM2COL_BYTES_ON_HOST = 5 << 9, 1 << 16
# With fewer rows, transposing the weights costs more than it saves.
_MANY_ROWS = 8

TILED = (layers.layer, layers.layer_weights_gradient, layers.layer_input_gradient)
IN_VECTORS = (
    layers.depthwise,
    layers.depthwise_weights_gradient,
    layers.depthwise_input_gradient,
    layers.bias_gradient,
    gradients.ramp_gradient,
    gradients.average_pool_gradient,
    gradients.max_pool_gradient,
    recurrence.gru_loop,
    recurrence.gru_loop_gradient,
    learning.sgd_update,
    learning.adam_update,
)
_PLAIN = (gradients.curve_gradient, gradients.softmax_gradient, learning.loss_gradient, learning.end_batch)


@record(eq=True, kw_only=True)
class TiledLayer:
    layer: TrainedLayer
    tile_rows: I32
    """How many patches are in scratch at a time. 0 if they are the input's own pixels."""
    has_many_rows: Bool
    """It is one matrix product, not dot products. For vectors the weights are transposed into scratch."""


@lowers(*IN_VECTORS, *_PLAIN)
def lower_directly(step: Step, target: Target) -> Lowered:
    return direct_call(step)


@lowers(*TILED)
def lower_layer(step: Step[TrainedLayer], target: Target) -> Lowered:
    return tiled_call(step, target)


def direct_call(step: Step, suffix: str = "") -> Lowered:
    """`suffix` names a host's vector kernels."""
    return one_call(f"om_train_{step.kernel.__name__}{suffix}", step.params, *step.inputs, *step.outputs)


def tiled_call(step: Step[TrainedLayer], target: Target, suffix: str = "") -> Lowered:
    layer, window = step.params, step.params.window
    im2col_row_bytes = window.taps * window.input_c // layer.groups * FLOAT32.itemsize
    room, multiple = (_IM2COL_BYTES_ON_DEVICE, 4) if target.is_device else (_IM2COL_BYTES_ON_HOST, 8)
    most = max(room // im2col_row_bytes // multiple, 1) * multiple
    tile_rows = 0 if window.is_pointwise and layer.groups == 1 else min(window.pixels, most)
    params = TiledLayer(layer=layer, tile_rows=tile_rows, has_many_rows=window.pixels >= _MANY_ROWS)
    transposes = step.kernel is layers.layer and params.has_many_rows and bool(suffix)
    # The kernel always has a last operand.
    scratch_bytes = max(im2col_row_bytes * (tile_rows + transposes * window.output_c), FLOAT32.itemsize)
    kernel = f"om_train_{step.kernel.__name__}{suffix}"
    return one_call(kernel, params, *step.inputs, *step.outputs, scratch_bytes=scratch_bytes)
