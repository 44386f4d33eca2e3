"""What recurrent operators share: their weights, their state, and the order of their axes.

Their steps carry the weights in their params, packed once, and take only data and state as inputs.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, UINT8, Array, DType, Shape
from onert_py.base.records import record
from onert_py.graph import Activation, Options, Tensor
from onert_py.ops.fused_activation import float_range
from onert_py.ops.layers.hybrid import ScaledMatrix, weight_format
from onert_py.ops.node_view import NeedsData, NodeView, require

FLOAT_OR_HYBRID = (FLOAT32, INT8, UINT8)


def weights_at(node: NodeView, position: int, shape: Shape, *dtypes: DType) -> Tensor:
    """An operand of this very shape, whose value is known."""
    tensor = node.input(position, *dtypes)
    require(tensor.shape == shape, f"input {position} is {tensor}, but must have the shape {list(shape)}")
    require(tensor.size, f"input {position}, {tensor}, is empty")
    node.constant(position)
    return tensor


def optional_weights_at(node: NodeView, position: int, shape: Shape, *dtypes: DType) -> Tensor | None:
    return node.optional_input(position) and weights_at(node, position, shape, *dtypes)


def state_at(node: NodeView, position: int, size: int, *dtypes: DType) -> Tensor:
    state = node.input(position, *dtypes)
    require(state.is_variable, f"input {position} must be a variable tensor")
    require(state.size == size, f"its state, input {position}, is {state}, but must hold {size} values")
    return state


def check_gate_memory(node: NodeView, x: Tensor, gate_values: int) -> None:
    """Bound what `for_all_steps` allocates, which the output's size does not."""
    nbytes = math.prod(x.shape[:-1]) * gate_values * FLOAT32.itemsize
    node.context.limits.check("scratch_bytes", nbytes, "the size of its gates in bytes")


def value_of(weights: Tensor) -> Array:
    if weights.data is None:
        raise NeedsData
    return weights.data


def matrix_of(options: Options, weights: Tensor, bias: Tensor | None = None) -> ScaledMatrix:
    """Float or hybrid weights, [outputs, depth]."""
    return weight_format(options, weights, 0).matrix(value_of(weights), value_of(bias) if bias else None)


def side_by_side(matrices: Sequence[ScaledMatrix]) -> ScaledMatrix:
    """One matrix that gives the outputs of all these, in order."""
    columns, scales, biases, roundings = zip(*matrices, strict=True)
    require(len(set(roundings)) == 1, "it mixes float and integer weights")
    return ScaledMatrix(np.hstack(columns), np.hstack(scales), np.hstack(biases), roundings[0])


def float_weights(options: Options, weights: Tensor) -> Array:
    """Float or hybrid weights that meet activations which are not rounded."""
    rows = value_of(weights).reshape(weights.shape[0], -1)
    matrix = weight_format(options, weights, 0).matrix(rows, None)
    return np.asarray((matrix.columns * matrix.scales).T.reshape(weights.shape), order="C")


def batch_size(x: Tensor, time_major: bool) -> int:
    return x.shape[1] if x.rank == 3 and time_major else x.shape[0]


def time_steps(x: Tensor, time_major: bool) -> int:
    return 1 if x.rank == 2 else x.shape[0 if time_major else 1]


def time_first(sequence: Array, time_major: bool) -> Array:
    """A view as [time, batch, features]. An array of rank 2 is a single step."""
    if sequence.ndim == 2:
        return sequence[None]
    return sequence if time_major else sequence.swapaxes(0, 1)


def for_all_steps(layer: Callable[[Array], Array], steps: Array) -> Array:
    """A dense layer's outputs at every step, from one matrix product."""
    rows = layer(steps.reshape(-1, steps.shape[2]))
    return rows.reshape(*steps.shape[:2], rows.shape[1])


@record(eq=True)
class Clamp:
    low: float
    high: float

    def __call__(self, x: Array) -> Array:
        return np.clip(x, self.low, self.high)


def activation_function(activation: int) -> Callable[[Array], Array]:
    if activation == Activation.TANH:
        return np.tanh
    if activation == Activation.SIGN_BIT:
        return np.signbit
    return Clamp(*float_range(activation))
