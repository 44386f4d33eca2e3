"""The backward pass: for each trainable step, last first, the steps that carry its gradient back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar, cast

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.graph import Tensor
from onert_py.graph.program import Stage
from onert_py.graph.step import Aliasing, Kernel, State, Step, runs
from onert_py.graph.windows import Window
from onert_py.kernel_data import (
    BinaryArithmeticBroadcastParams,
    LogSoftmaxParams,
    PadParams,
    Pool2DParams,
    SliceParams,
    SoftmaxParams,
)
from onert_py.kernels.step_builder import StageBuilder
from onert_py.ops.copies import Copies, broadcast
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.activations import ClampParams, LeakyReluParams, clamp, leaky_relu
from onert_py.ops.elementwise.arithmetic import add_float, mul_float, squared_difference, sub_float
from onert_py.ops.elementwise.binary_functions import prelu_float
from onert_py.ops.elementwise.division import div_float
from onert_py.ops.layers.log_softmax import log_softmax_float
from onert_py.ops.layers.pooling import average_pool_float, max_pool_float
from onert_py.ops.layers.reductions import ReduceParams, mean, reduce_max, reduce_sum
from onert_py.ops.layers.softmax import softmax_float
from onert_py.ops.movement.padding import pad
from onert_py.ops.movement.slicing import slice_box
from onert_py.ops.training import gradients, layers, recurrence
from onert_py.ops.training.gradients import Curve, CurveGradient, Movement, RampGradient, SoftmaxGradient
from onert_py.ops.training.layers import TrainedLayer
from onert_py.training.trainable import TrainableLayers, dense_layer

_LARGEST = float(np.finfo(FLOAT32).max)
_CURVES: dict[object, Curve] = {
    real_functions.logistic: Curve.LOGISTIC,
    real_functions.tanh: Curve.TANH,
    real_functions.elu: Curve.ELU,
    real_functions.rsqrt: Curve.RSQRT,
    np.sqrt: Curve.SQRT,
    real_functions.hard_swish: Curve.HARD_SWISH,
    real_functions.gelu: Curve.GELU,
    real_functions.gelu_by_tanh: Curve.GELU_BY_TANH,
}


class Backward(StageBuilder):
    """Holds the loss's gradient for each tensor. Only those that depend on a parameter get one."""

    def __init__(self, trainable: TrainableLayers) -> None:
        super().__init__(trainable.ids, trainable.nodes[-1])
        self._parameters = {parameter.value.key: parameter for parameter in trainable.parameters.values()}
        self._gradients: dict[int, Tensor] = {}
        self._live = {parameter.value.index for parameter in trainable.parameters.values()}
        for stage in trainable.stages:
            if any(x and self.wants(x) for x in stage.step.inputs):
                self._live.update(y.index for y in stage.step.outputs)

    def wants(self, x: Tensor) -> bool:
        return x.index in self._live

    def give(self, x: Tensor, gradient: Tensor) -> None:
        """Add to the gradient of `x`, from one of its readers."""
        if self.wants(x):
            gradient, earlier = self.reshaped(gradient, x.shape), self._gradients.get(x.index)
            self._gradients[x.index] = self.binary(add_float, earlier, gradient) if earlier else gradient

    def through(self, stages: Sequence[Stage]) -> None:
        for stage in reversed(stages):
            self.node, step = stage.node, stage.step
            if any(y.index in self._gradients for y in step.outputs):
                rule = rule_for(step)
                assert rule is not None
                rule(self, step)

    def gradient(self, y: Tensor) -> Tensor:
        return self._gradients.get(y.index) or self.run(broadcast, None, [self.constant(0)], y.shape)

    def clamped(self, y: Tensor, low: float, high: float) -> Tensor:
        """The gradient of what was clamped to give `y`."""
        if low <= -_LARGEST and high >= _LARGEST:
            return self.gradient(y)
        return self.each(
            gradients.ramp_gradient, RampGradient(count=y.size, low=low, high=high), self.gradient(y), y
        )

    def give_broadcast(self, x: Tensor, gradient: Tensor) -> None:
        """For an `x` that was broadcast to the shape of `gradient`."""
        sizes = (1,) * (gradient.rank - x.rank) + x.shape
        axes = tuple(axis for axis, size in enumerate(sizes) if size != gradient.shape[axis])
        if axes and self.wants(x):
            gradient = self.run(
                reduce_sum, ReduceParams(axes=axes, count=gradient.size // x.size), [gradient], sizes
            )
        self.give(x, gradient)

    def learn(
        self,
        kernel: Kernel[TrainedLayer],
        params: TrainedLayer,
        x: Tensor,
        gradient: Tensor,
        weights: Tensor,
        bias: Tensor | None,
    ) -> None:
        """Add to the sums of a layer's gradients."""
        if isinstance(weights, State):
            parameter = self._parameters[weights.key]
            part = replace(
                params, first_channel=parameter.channels.start, channel_count=len(parameter.channels)
            )
            macs = params.window.pixels * parameter.total.size
            self.append(Step(kernel, part, (x, gradient, parameter.total), (), macs))
        if isinstance(bias, State):
            self.append(Step(layers.bias_gradient, params, (gradient, self._parameters[bias.key].total), ()))


Rule: TypeAlias = Callable[[Backward, Step], None]
_RULES: dict[object, Rule] = {}
_First = TypeVar("_First")
_Others = TypeVar("_Others")


def _rule(
    first: Kernel[_First], *others: Kernel[_Others]
) -> Callable[[Callable[[Backward, Step[_First | _Others]], None]], None]:
    """Make a function the rule for the steps with one of these kernels."""
    return lambda rule: _RULES.update(dict.fromkeys((first, *others), cast(Rule, rule)))


def rule_for(step: Step) -> Rule | None:
    if any(tensor.dtype != FLOAT32 or not tensor.size for tensor in step.operands):
        return None
    if step.aliasing is Aliasing.VIEW:
        return _view
    if isinstance(step.kernel, Copies) and step.kernel is not broadcast:
        return _movement if step.outputs and _times_read(step)[1] <= 1 else None
    if runs(step, real_functions.apply_function) and step.params.function not in (
        *_CURVES,
        np.negative,
        np.square,
    ):
        return None
    if runs(step, reduce_max) and _reduction_window(step) is None:
        return None
    return _RULES.get(step.kernel)


@_rule(layers.layer, layers.depthwise)
def _layer(back: Backward, step: Step[TrainedLayer]) -> None:
    (x, weights, bias), (y,), params = step.inputs, step.outputs, step.params
    assert x and weights
    of_weights, of_input = (
        (layers.layer_weights_gradient, layers.layer_input_gradient)
        if step.kernel is layers.layer
        else (layers.depthwise_weights_gradient, layers.depthwise_input_gradient)
    )
    gradient = back.clamped(y, params.clamp.min, params.clamp.max)
    back.learn(of_weights, params, x, gradient, weights, bias)
    if back.wants(x):
        back.give(x, back.run(of_input, params, (gradient, weights), x.shape, macs=step.macs))


@_rule(recurrence.gru_loop)
def _gru_loop(back: Backward, step: Step[recurrence.Recurrence]) -> None:
    (terms, initial, weights, bias), (y, previous, gates) = step.inputs, step.outputs
    assert terms and initial and weights
    of_input, of_state, of_initial = outputs = tuple(back.tensor(x.shape) for x in (terms, terms, initial))
    inputs = (back.gradient(y), weights, previous, gates)
    back.append(Step(recurrence.gru_loop_gradient, step.params, inputs, outputs, step.macs))
    from_state = dense_layer(terms.shape[0], weights)
    back.learn(layers.layer_weights_gradient, from_state, previous, of_state, weights, bias)
    back.give(terms, of_input)
    back.give(initial, of_initial)


@_rule(average_pool_float, max_pool_float)
def _pool(back: Backward, step: Step[Pool2DParams]) -> None:
    (x, y), params = step.operands, step.params
    gradient, window = (
        back.clamped(y, params.activation_min, params.activation_max),
        Window.of(params, x.shape, y.shape),
    )
    if step.kernel is max_pool_float:
        back.give(x, back.run(gradients.max_pool_gradient, window, (gradient, x, y), x.shape))
    else:
        back.give(x, back.run(gradients.average_pool_gradient, window, (gradient,), x.shape))


@_rule(reduce_max)
def _largest(back: Backward, step: Step[ReduceParams]) -> None:
    (x, y), window = step.operands, _reduction_window(step)
    assert window is not None
    back.give(x, back.run(gradients.max_pool_gradient, window, (back.gradient(y), x, y), x.shape))


def _reduction_window(step: Step[ReduceParams]) -> Window | None:
    """None unless the axes are adjacent."""
    (x, _), axes, count = step.operands, step.params.axes, step.params.count
    if not axes or math.prod(x.shape[axes[0] : axes[-1] + 1]) != count:
        return None
    images, channels = math.prod(x.shape[: axes[0]]), math.prod(x.shape[axes[-1] + 1 :])
    return Window(
        images=images, input_w=count, input_c=channels, output_w=1, output_c=channels, filter_w=count
    )


@_rule(mean, reduce_sum)
def _sum(back: Backward, step: Step[ReduceParams]) -> None:
    x, y = step.operands
    kept = tuple(1 if axis in step.params.axes else size for axis, size in enumerate(x.shape))
    gradient = back.reshaped(back.gradient(y), kept)
    share = back.binary(mul_float, gradient, 1 / step.params.count) if step.kernel is mean else gradient
    back.give(x, back.run(broadcast, None, [share], x.shape))


@_rule(add_float, sub_float, mul_float, div_float)
def _arithmetic(back: Backward, step: Step[BinaryArithmeticBroadcastParams]) -> None:
    a, b, y = step.operands
    gradient = back.clamped(y, step.params.float_activation_min, step.params.float_activation_max)
    if back.wants(a):
        back.give_broadcast(
            a, back.binary(step.kernel, gradient, b) if step.kernel in (mul_float, div_float) else gradient
        )
    if back.wants(b):
        if step.kernel is mul_float:
            gradient = back.binary(mul_float, gradient, a)
        elif step.kernel is div_float:
            gradient = back.binary(div_float, back.binary(mul_float, gradient, y), b)
        back.give_broadcast(
            b, back.binary(mul_float, gradient, -1) if step.kernel in (sub_float, div_float) else gradient
        )


@_rule(squared_difference)
def _squared_difference(back: Backward, step: Step) -> None:
    a, b, y = step.operands
    half = back.binary(mul_float, back.gradient(y), back.binary(sub_float, a, b))
    for x, factor in ((a, 2), (b, -2)):
        if back.wants(x):
            back.give_broadcast(x, back.binary(mul_float, half, factor))


@_rule(clamp)
def _clamp(back: Backward, step: Step[ClampParams]) -> None:
    x, y = step.operands
    back.give(x, back.clamped(y, step.params.activation_min, step.params.activation_max))


@_rule(leaky_relu)
def _leaky_relu(back: Backward, step: Step[LeakyReluParams]) -> None:
    x, y = step.operands
    ramp = RampGradient(count=x.size, low=0, high=np.inf, outside=step.params.alpha)
    # The output has the input's sign, and the next layer keeps it anyway.
    back.give(x, back.each(gradients.ramp_gradient, ramp, back.gradient(y), y if ramp.outside > 0 else x))


@_rule(prelu_float)
def _prelu(back: Backward, step: Step) -> None:
    x, alpha, y = step.operands
    wide = x if x.shape == y.shape else back.run(broadcast, None, [x], y.shape)
    above = back.each(
        gradients.ramp_gradient, RampGradient(count=y.size, low=0, high=np.inf), back.gradient(y), wide
    )
    below = back.binary(sub_float, back.gradient(y), above)
    if back.wants(x):
        back.give_broadcast(x, back.binary(add_float, above, back.binary(mul_float, below, alpha)))
    if back.wants(alpha):
        back.give_broadcast(alpha, back.binary(mul_float, below, x))


@_rule(real_functions.apply_function)
def _function(back: Backward, step: Step[real_functions.FunctionParams]) -> None:
    (x, y), function = step.operands, step.params.function
    gradient = back.gradient(y)
    if function is np.negative:
        back.give(x, back.binary(mul_float, gradient, -1))
    elif function is np.square:
        back.give(x, back.binary(mul_float, back.binary(mul_float, gradient, x), 2))
    else:
        curve = _CURVES[function]
        params = CurveGradient(count=x.size, curve=curve)
        back.give(x, back.each(gradients.curve_gradient, params, gradient, y if curve.reads_output else x))


@_rule(softmax_float, log_softmax_float)
def _softmax(back: Backward, step: Step[SoftmaxParams | LogSoftmaxParams]) -> None:
    x, y = step.operands
    rows = SoftmaxGradient(num_rows=step.params.num_rows, row_size=step.params.row_size)
    params = (
        replace(rows, beta=step.params.beta)
        if isinstance(step.params, SoftmaxParams)
        else replace(rows, is_logarithm=True)
    )
    back.give(x, back.each(gradients.softmax_gradient, params, back.gradient(y), y))


@_rule(pad)
def _pad(back: Backward, step: Step[PadParams]) -> None:
    x, _, y = step.operands
    inside = SliceParams(begin_count=x.rank, begin=step.params.left_padding, size_count=x.rank, size=x.shape)
    back.give(x, back.run(slice_box, inside, [back.gradient(y)], x.shape))


@_rule(broadcast)
def _broadcast(back: Backward, step: Step) -> None:
    x, y = step.operands
    back.give_broadcast(x, back.gradient(y))


def _view(back: Backward, step: Step) -> None:
    x, y = step.operands
    back.give(x, back.gradient(y))


def _movement(back: Backward, step: Step) -> None:
    assert isinstance(step.kernel, Copies)
    inputs = [x for x in step.inputs if x]
    movement = Movement(step.kernel, step.params, len(step.outputs), drops_elements=not _times_read(step)[0])
    results = tuple(back.tensor(x.shape) for x in inputs)
    back.append(
        Step(gradients.move_back, movement, (back.constant(0), *map(back.gradient, step.outputs)), results)
    )
    for x, gradient in zip(inputs, results, strict=True):
        back.give(x, gradient)


def _times_read(step: Step) -> tuple[int, float]:
    """The fewest and the most times that a step which moves elements reads one of its inputs'."""
    assert isinstance(step.kernel, Copies)
    counts = [np.zeros(tensor.shape, INT32) for tensor in step.operands]
    for target, source in step.kernel.pairs(step.params, *counts):
        if source.shape != target.shape or not source.flags.writeable:
            return 0, math.inf
        source += 1
    inputs, outputs = counts[: -len(step.outputs)], counts[-len(step.outputs) :]
    most = max(int(times.max()) for times in inputs)
    return min(int(times.min()) for times in inputs), math.inf if any(
        times.any() for times in outputs
    ) else most
