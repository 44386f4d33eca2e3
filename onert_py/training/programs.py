"""Training as a pass: from a model's program to those that predict, learn from a sample, and update."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from onert_py.base.arrays import UINT32, Shape
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.graph import Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Aliasing, Step, elementwise, runs
from onert_py.kernel_data import SoftmaxParams
from onert_py.kernels.step_builder import StageBuilder
from onert_py.ops.copies import broadcast
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.quantize import quantize
from onert_py.ops.layers.log_softmax import log_softmax_float
from onert_py.ops.layers.softmax import softmax_float
from onert_py.ops.training import learning
from onert_py.ops.training.learning import BatchEnd, Loss, LossParams, UpdateParams
from onert_py.training.backward import Backward
from onert_py.training.selection import trainable_layers
from onert_py.training.settings import Settings
from onert_py.training.trainable import TrainableLayers
from onert_py.training.weights import Parameter


class Head(NamedTuple):
    """One output, as the loss sees it."""

    loss: Loss
    scores: Tensor
    """The output, or the probabilities that the loss makes of it."""
    row_size: int
    """The classes, if it has any."""
    target: Tensor


class Training:
    """A model, and the stages that train it. Its programs share their states."""

    def __init__(self, loaded: LoadedModel, context: Settings) -> None:
        self.trainable = trainable = trainable_layers(loaded, context)
        losses = [context.loss or natural_loss(trainable, y) for y in trainable.outputs]
        self.context = replace(context, loss=losses[0]) if len(set(losses)) == 1 else context
        scoring, back = self._steps(), Backward(trainable)
        self.counters = scoring.state("counters", (learning.COUNTERS,), dtype=UINT32)
        self.loss = scoring.state("loss", (1,))
        """Each sample adds its own."""
        self._forward = trainable.stages
        self.heads = [
            self._head(scoring, back, Loss[loss.upper()], position) for position, loss in enumerate(losses)
        ]
        back.through(trainable.stages)
        self._scoring, self._backward = scoring.stages, back.stages

    def frozen(self) -> Program:
        """From the inputs to the trainable layers' features."""
        return self._program(
            self.trainable.source.inputs, [*self._resets(), *self.trainable.frozen], self.trainable.features
        )

    def forward(self, outputs: Iterable[Tensor], *, from_inputs: bool) -> Program:
        """From the features, or else the model's inputs, to trainable tensors or to the heads' scores."""
        inputs, stages = self._start(from_inputs)
        return self._program(inputs, [*stages, *self._forward, *self._scoring], outputs)

    def sample(self, *, from_inputs: bool) -> Program:
        """It takes what `forward` takes, then the targets, and adds to the sums of the loss and gradients."""
        inputs, stages = self._start(from_inputs)
        stages += [*self._forward, *self._scoring, *self._backward]
        return self._program([*inputs, *(head.target for head in self.heads)], stages, ())

    def _start(self, from_inputs: bool) -> tuple[Sequence[Tensor], list[Stage]]:
        if not from_inputs:
            return self.trainable.features, []
        # On a chip, the next inference must not carry on from a training sample.
        return self.trainable.source.inputs, [*self._resets(), *self.trainable.frozen, *self._resets()]

    def update(self) -> Program:
        steps, is_adam = self._steps(), self.context.optimizer == "adam"
        kernel = learning.adam_update if is_adam else learning.sgd_update
        for each in self.trainable.parameters.values():
            operands = (self.counters, each.value, each.total, *each.moments)
            steps.append(Step(kernel, update_params(each, self.context), operands, ()))
        steps.append(Step(learning.end_batch, BatchEnd(is_adam), (self.counters,), ()))
        return self._program((), steps.stages, ())

    def inference(self) -> Program:
        """The model with the weights that it has learnt, and the inputs and outputs that it had."""
        trainable, steps, outputs = self.trainable, self._steps(), []
        for declared, y in zip(trainable.source.outputs, trainable.outputs, strict=True):
            if declared.index not in trainable.written or declared.quantization is None:
                outputs.append(y if declared.index in trainable.written else declared)
                continue
            outputs.append(replace(declared, index=next(trainable.ids)))
            steps.append(elementwise(quantize, real_functions.quantization_of(declared), (y,), outputs[-1]))
        return self._program(
            trainable.source.inputs, [*trainable.frozen, *self._forward, *steps.stages], outputs
        )

    def _steps(self) -> StageBuilder:
        return StageBuilder(self.trainable.ids, self.trainable.nodes[-1])

    def _resets(self) -> list[Stage]:
        """Each sample starts from the model's reset state."""
        steps = self._steps()
        for state in self.trainable.source.states.values():
            steps.append(Step(broadcast, None, (steps.constant(state.initial, state.dtype), state), ()))
        return steps.stages

    def _program(
        self, inputs: Sequence[Tensor], stages: Iterable[Stage], outputs: Iterable[Tensor]
    ) -> Program:
        stages, outputs = tuple(stages), tuple(outputs)
        # Passes look up the constants that a node was configured with.
        constants = (x for x in self.trainable.source.tensors.values() if x.data is not None)
        written = (y for stage in stages for y in stage.step.outputs)
        tensors = {tensor.index: tensor for tensor in (*constants, *written, *inputs, *outputs)}
        return replace(
            self.trainable.source, inputs=tuple(inputs), outputs=outputs, tensors=tensors
        ).with_stages(stages)

    def _head(self, scoring: StageBuilder, back: Backward, loss: Loss, position: int) -> Head:
        y = self.trainable.outputs[position]
        last = producer(self.trainable, y)
        is_softmax, is_logistic = _is_softmax(last), _is_logistic(last)
        rows = last.outputs[0].shape if last and is_softmax else _without_trailing_ones(y.shape)
        seed, reaches_logits, beta = y, False, 1.0
        if loss == Loss.BINARY_CROSS_ENTROPY and not is_softmax:
            reaches_logits = True
            if last and is_logistic:
                seed = last.operands[0]
            else:
                y = scoring.each(
                    real_functions.apply_function, real_functions.FunctionParams(real_functions.logistic), y
                )
        elif loss in (Loss.CROSS_ENTROPY, Loss.SPARSE_CROSS_ENTROPY):
            if rows[-1] < 2:
                raise InputError(
                    f"{loss.name.lower()} needs a score for each class, but output {position} is {y}. "
                    "For one score, use binary_cross_entropy."
                )
            reaches_logits = not is_logistic
            if last and is_softmax and runs(last, softmax_float):
                seed, beta = last.operands[0], last.params.beta
            elif not is_logistic:
                softmax = SoftmaxParams(beta=1.0, num_rows=y.size // rows[-1], row_size=rows[-1])
                y = scoring.each(softmax_float, softmax, scoring.reshaped(y, rows))
        params = LossParams(
            loss=loss,
            num_rows=y.size // rows[-1],
            row_size=rows[-1],
            reaches_logits=reaches_logits,
            beta=beta,
            counts_sample=position == 0,
        )
        target = back.tensor((params.num_rows if loss == Loss.SPARSE_CROSS_ENTROPY else y.size,))
        back.give(
            seed, back.run(learning.loss_gradient, params, (y, target, self.loss, self.counters), seed.shape)
        )
        return Head(loss, y, params.row_size, target)


def update_params(parameter: Parameter, context: Settings) -> UpdateParams:
    shape, axis = parameter.value.shape, parameter.axis
    inner = math.prod(shape[axis + 1 :])
    is_whole = len(parameter.channels) == shape[axis]
    runs = 1 if is_whole else math.prod(shape[:axis])
    return UpdateParams(
        runs=runs,
        run_size=parameter.value.size // runs,
        first=parameter.channels.start * inner,
        count=parameter.total.size // runs,
        **{
            name: float(getattr(context, name))
            for name in ("learning_rate", "beta", "beta_squares", "epsilon")
        },
    )


def producer(trainable: TrainableLayers, y: Tensor) -> Step | None:
    """The step of the trainable layers that computes the values of `y`, past any views."""
    for stage in reversed(trainable.stages):
        if stage.step.outputs and stage.step.outputs[0].index == y.index:
            if stage.step.aliasing is not Aliasing.VIEW:
                return stage.step
            y = stage.step.operands[0]
    return None


def natural_loss(trainable: TrainableLayers, y: Tensor) -> str:
    last = producer(trainable, y)
    if last and last.kernel in (softmax_float, log_softmax_float):
        return "cross_entropy"
    return "binary_cross_entropy" if _is_logistic(last) else "mse"


def _is_softmax(step: Step | None) -> bool:
    return step is not None and step.kernel is softmax_float


def _is_logistic(step: Step | None) -> bool:
    return step is not None and getattr(step.params, "function", None) is real_functions.logistic


def _without_trailing_ones(shape: Shape) -> Shape:
    while shape[-1:] == (1,):
        shape = shape[:-1]
    return shape or (1,)
