"""Makes a computation of simpler steps: a lowering, or the backward pass."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from onert_py.base.arrays import FLOAT32, Array, DType, Shape
from onert_py.graph import UNNUMBERED, Node, Tensor, invented
from onert_py.graph.program import Stage
from onert_py.graph.step import Aliasing, Kernel, State, Step
from onert_py.kernel_data import BinaryArithmeticBroadcastParams, FullyConnectedParams
from onert_py.kernels.form import Lowered, Operand
from onert_py.kernels.lowerings import in_sequence, lower, within
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant, view_step
from onert_py.ops.layers.fully_connected import (
    fully_connected_float,
    fully_connected_hybrid,
    fully_connected_quantized,
)
from onert_py.ops.layers.hybrid import InputRounding, ScaledMatrix

_Params = TypeVar("_Params")
_UNCLAMPED = BinaryArithmeticBroadcastParams(float_activation_min=-np.inf, float_activation_max=np.inf)


class StepBuilder:
    """Gathers steps and the tensors that they pass to each other, which are float32 unless told."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.temporaries: list[Tensor] = []

    def append(self, step: Step) -> None:
        self.steps.append(step)

    def tensor(self, shape: Shape, dtype: DType = FLOAT32) -> Tensor:
        self.temporaries.append(invented(dtype, shape, index=self.new_id()))
        return self.temporaries[-1]

    def constant(self, value: Array | float, dtype: DType = FLOAT32) -> Tensor:
        data = np.array(value, dtype, order="C")
        return invented(dtype, data.shape, data, self.new_id())

    def new_id(self) -> int:
        return UNNUMBERED

    def run(
        self,
        kernel: Kernel[_Params],
        params: _Params,
        inputs: Sequence[Tensor | None],
        shape: Shape,
        aliasing: Aliasing = Aliasing.NONE,
        macs: int = 0,
        dtype: DType = FLOAT32,
    ) -> Tensor:
        """The output of a new step."""
        output = self.tensor(shape, dtype)
        self.append(Step(kernel, params, tuple(inputs), (output,), macs, aliasing=aliasing))
        return output

    def each(self, kernel: Kernel[_Params], params: _Params, first: Tensor, *others: Tensor) -> Tensor:
        """An element-wise step on tensors of one shape."""
        return self.run(kernel, params, (first, *others), first.shape, Aliasing.IN_PLACE)

    def binary(self, kernel: Callable[..., None], a: Tensor, b: Tensor | float) -> Tensor:
        b = b if isinstance(b, Tensor) else self.constant(b)
        return self.run(kernel, _UNCLAMPED, (a, b), np.broadcast_shapes(a.shape, b.shape), Aliasing.IN_PLACE)

    def reshaped(self, x: Tensor, shape: Shape) -> Tensor:
        if x.shape == shape:
            return x
        self.append(view_step(x, y := self.tensor(shape, x.dtype)))
        return y

    def lowered(self, target: Target, places: Mapping[Tensor, Operand] | None = None) -> Lowered | None:
        """The steps' calls, with the temporaries in scratch. `places` maps tensors to parts of others."""
        parts = [lower(step, target) for step in self.steps]
        return in_sequence([within(x, places) for x in parts] if places else parts, self.temporaries, target)


class StageBuilder(StepBuilder):
    """For steps that join a program: each tensor gets an id, and each step becomes a stage."""

    def __init__(self, ids: Iterator[int], node: Node) -> None:
        super().__init__()
        self.ids = ids
        self.node = node
        """The operator that new stages are put down to."""
        self.stages: list[Stage] = []

    def new_id(self) -> int:
        return next(self.ids)

    def append(self, step: Step) -> None:
        inputs = (replace(x, index=self.new_id()) if x and x.index == UNNUMBERED else x for x in step.inputs)
        self.stages.append(Stage(self.node, replace(step, inputs=tuple(inputs))))

    def state(self, key: str, shape: Shape, initial: Array | int = 0, dtype: DType = FLOAT32) -> State:
        like = replace(invented(dtype, shape, index=self.new_id()), name=key)
        return State(**vars(like), key=key, initial=initial)


def dense_step(
    params: FullyConnectedParams, x: Tensor, rows: Array, bias: Array | None, y: Tensor, stored_type: str = ""
) -> Step:
    """A dense layer with constant weights, [channels, depth]. `stored_type` is theirs in the file."""
    weights = constant(rows)
    weights = replace(weights, stored_type=stored_type or weights.stored_type)
    kernel = fully_connected_float if x.dtype == FLOAT32 else fully_connected_quantized
    return Step(kernel, params, (x, weights, None if bias is None else constant(bias)), (y,))


def float_dense_step(x: Tensor, rows: Array, bias: Array | None, y: Tensor) -> Step:
    """A plain product. Unlike a FULLY_CONNECTED with no activation, it lets an infinity through."""
    unclamped = FullyConnectedParams(float_activation_min=-np.inf, float_activation_max=np.inf)
    return dense_step(unclamped, x, rows, bias, y)


def matrix_step(x: Tensor, matrix: ScaledMatrix, y: Tensor) -> Step:
    """A dense layer with no activation, whose weights may be a hybrid layer's."""
    step = float_dense_step(x, matrix.columns.T, matrix.bias, y)
    if matrix.rounding == InputRounding.NONE and (matrix.scales == 1).all():
        return step
    return replace(step, kernel=fully_connected_hybrid, prepare=lambda *operands: (matrix,))
