"""The many operands of one LSTM layer, checked and gathered by role."""

from typing import NamedTuple, TypeAlias

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, DType, Shape
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.recurrent.weights_and_state import (
    FLOAT_OR_HYBRID,
    batch_size,
    check_gate_memory,
    optional_weights_at,
    state_at,
    weights_at,
)

INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE = range(4)

PerGate: TypeAlias = tuple[Tensor, ...]
"""A tensor for each gate in order, or nothing if the layer lacks the feature."""


class Layout(NamedTuple):
    """Where each run of a layer's operands starts among the node's inputs."""

    weights: int
    states: int
    layer_norm: int | None = None
    auxiliary: int | None = None


class _Types(NamedTuple):
    matrix: tuple[DType, ...]
    peephole: tuple[DType, ...]
    bias: tuple[DType, ...]
    cell: DType


_TYPES = {
    FLOAT32: _Types(FLOAT_OR_HYBRID, FLOAT_OR_HYBRID, (FLOAT32,), FLOAT32),
    INT8: _Types((INT8,), (INT16,), (INT32,), INT16),
    INT16: _Types((INT8,), (INT16,), (INT64, INT32), INT16),
}


@record(eq=True, kw_only=True)
class LstmOperands:
    x: Tensor
    hidden: Tensor
    cell: Tensor
    input_weights: PerGate
    auxiliary_weights: PerGate
    recurrent_weights: PerGate
    biases: PerGate
    layer_norm_weights: PerGate
    peephole_weights: PerGate
    """Three: the cell gate has none."""
    projection: Tensor | None
    projection_bias: Tensor | None
    is_coupled: bool
    """CIFG: the input gate is one minus the forget gate, whose operands stand in for its own."""
    output_size: int

    @property
    def macs(self) -> int:
        matrices = (*self.input_weights, *self.auxiliary_weights, *self.recurrent_weights)
        per_step = sum(matrix.size for matrix in matrices) // 4 * (4 - self.is_coupled)
        return self.x.size // self.x.shape[-1] * (per_step + (self.projection.size if self.projection else 0))


def lstm_operands(
    node: NodeView, layout: Layout, x: Tensor, time_major: bool, auxiliary: Tensor | None = None
) -> LstmOperands:
    types, first = _TYPES[x.dtype], layout.weights
    is_coupled = node.optional_input(first) is None
    cells = node.input(first + FORGET_GATE, rank=2).shape[0]
    projection = node.optional_input(first + 15, rank=2)
    outputs = projection.shape[0] if projection else cells

    def per_gate(start: int, shape: Shape, *dtypes: DType, count: int = 4) -> PerGate:
        gates = (FORGET_GATE if is_coupled else INPUT_GATE, *range(1, count))
        return tuple(weights_at(node, start + gate, shape, *dtypes) for gate in gates)

    def if_present(start: int | None, shape: Shape, *dtypes: DType, count: int = 4) -> PerGate:
        if start is None or node.optional_input(start + FORGET_GATE) is None:
            return ()
        return per_gate(start, shape, *dtypes, count=count)

    is_diagonal = node.options.diagonal_recurrent_tensors
    require(not is_diagonal or (x.dtype == FLOAT32 and outputs == cells), "its weights cannot be diagonal")
    check_gate_memory(node, x, 4 * cells)
    batch = batch_size(x, time_major)
    return LstmOperands(
        x=x,
        hidden=state_at(node, layout.states, batch * outputs, x.dtype),
        cell=state_at(node, layout.states + 1, batch * cells, types.cell),
        input_weights=per_gate(first, (cells, x.shape[-1]), *types.matrix),
        auxiliary_weights=if_present(layout.auxiliary, (cells, (auxiliary or x).shape[-1]), *types.matrix),
        recurrent_weights=per_gate(first + 4, (cells,) if is_diagonal else (cells, outputs), *types.matrix),
        peephole_weights=if_present(first + 8, (cells,), *types.peephole, count=3),
        biases=per_gate(first + 11, (cells,), *types.bias),
        layer_norm_weights=if_present(layout.layer_norm, (cells,), types.cell),
        projection=optional_weights_at(node, first + 15, (outputs, cells), *types.matrix),
        projection_bias=optional_weights_at(node, first + 16, (outputs,), *types.bias),
        is_coupled=is_coupled,
        output_size=outputs,
    )
