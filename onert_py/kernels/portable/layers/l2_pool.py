"""L2_POOL_2D, as the root of the mean of the squares."""

from dataclasses import replace
from math import inf

from onert_py.base.arrays import FLOAT32
from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.kernel_data import Pool2DParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import in_sequence, lower, lowers, one_call
from onert_py.kernels.portable.elementwise.unary import ClampMapParams, MapParams
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.activations import ClampParams
from onert_py.ops.layers.pooling import average_pool_float, l2_pool_float


@lowers(l2_pool_float)
def lower_l2_pool(step: Step[Pool2DParams], target: Target) -> Lowered | None:
    (x, y), window = step.operands, step.params
    squares, unclamped = invented(FLOAT32, x.shape), replace(window, activation_min=-inf, activation_max=inf)
    activation = ClampParams(activation_min=window.activation_min, activation_max=window.activation_max)
    parts = [
        one_call("om_square_f32", MapParams(x.size), x, squares),
        lower(Step(average_pool_float, unclamped, (squares,), (y,)), target),
        one_call("om_sqrt_f32", MapParams(y.size), y, y),
        one_call("om_clamp_each_f32", ClampMapParams(y.size, activation), y, y),
    ]
    return in_sequence(parts, [squares], target)
