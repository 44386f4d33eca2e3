"""BATCH_MATMUL."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array, Shape
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import Weights
from onert_py.kernel_data import FullyConnectedParams
from onert_py.ops.layers import weighted_sums as sums
from onert_py.ops.layers.fully_connected import dense_quant
from onert_py.ops.layers.hybrid import WeightFormat, round_samples, weight_format
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator

_RIGHT_TYPES = {FLOAT32: (FLOAT32, INT8), INT8: (INT8,), UINT8: (UINT8,), INT16: (INT16, INT8)}


@record(eq=True)
class MatMulParams:
    adj_x: bool
    adj_y: bool

    def oriented(self, left: Array, right: Array) -> tuple[Array, Array]:
        """The operands as [..., rows, depth] and [..., depth, columns]."""
        return left.mT if self.adj_x else left, right.mT if self.adj_y else right


@record(eq=True)
class HybridMatMulParams(MatMulParams):
    form: WeightFormat


@record(eq=True)
class QuantizedMatMulParams(MatMulParams):
    dense: FullyConnectedParams


@operator(
    "BATCH_MATMUL",
    sums.ACTIVATION_TYPES,
    inputs=2,
    weights=[Weights(axis=lambda options: -2 if options.adj_y else -1)],
)
def configure_batch_matmul(node: NodeView) -> Step:
    left = node.input(0)
    right = node.input(1, *_RIGHT_TYPES[left.dtype])
    require(min(left.rank, right.rank) >= 2, f"it needs matrices, but has {left} and {right}")
    adjoints = adj_x, adj_y = bool(node.options.adj_x), bool(node.options.adj_y)
    (rows, depth), (right_depth, columns) = _matrix_shape(left, adj_x), _matrix_shape(right, adj_y)
    require(depth == right_depth, f"it cannot multiply {left} by {right}")
    output_types = (INT8, INT32) if left.dtype == INT8 else (left.dtype,)
    y = node.output(0, (*_batch_shape(left, right), rows, columns), *output_types)
    inputs, macs = (left, right), y.size * depth
    if right.dtype == FLOAT32 or not y.size:
        return Step(batch_matmul, MatMulParams(*adjoints), inputs, (y,), macs)
    if y.dtype == INT32:
        require(left.quantization is None or left.zero_point == 0, "its int32 output needs symmetric inputs")
        return Step(batch_matmul, MatMulParams(*adjoints), inputs, (y,), macs)
    column_axis = right.rank - (2 if adj_y else 1)
    if left.dtype == FLOAT32:
        form = weight_format(node.options, right, column_axis)
        return Step(batch_matmul_hybrid, HybridMatMulParams(*adjoints, form), inputs, (y,), macs)
    dense = dense_quant(
        left,
        right,
        y,
        wide=left.dtype == INT16,
        channel_axis=column_axis,
        float32_product=node.has_float32_products,
    )
    return Step(batch_matmul_quantized, QuantizedMatMulParams(*adjoints, dense), inputs, (y,), macs)


def _matrix_shape(operand: Tensor, adjoint: bool) -> Shape:
    return operand.shape[:-3:-1] if adjoint else operand.shape[-2:]


def _batch_shape(left: Tensor, right: Tensor) -> Shape:
    rank = max(left.rank, right.rank)
    padded = ((1,) * (rank - operand.rank) + operand.shape[:-2] for operand in (left, right))
    pairs = list(zip(*padded, strict=True))
    require(
        all(a == b or 1 in (a, b) for a, b in pairs), f"the batches of {left} and {right} do not broadcast"
    )
    return tuple(b if a == 1 else a for a, b in pairs)


def batch_matmul(params: MatMulParams, left: Array, right: Array, out: Array) -> None:
    """The plain product, in the output's type."""
    np.matmul(*params.oriented(left, right), out=out, dtype=out.dtype, casting="unsafe")


def batch_matmul_hybrid(params: HybridMatMulParams, left: Array, right: Array, out: Array) -> None:
    left, right = params.oriented(left, right)
    form = params.form
    rows, step_sizes = round_samples(left, form.rounding, axes=(-1,))
    out[...] = rows @ (right + form.offsets).astype(FLOAT32) * (step_sizes * form.scales)


def batch_matmul_quantized(params: QuantizedMatMulParams, left: Array, right: Array, out: Array) -> None:
    left, right = params.oriented(left, right)
    dense = params.dense
    exact = sums.exact_sum_type(left.shape[-1] << 8 * (left.itemsize + right.itemsize))
    rows = left.astype(exact) + dense.input_offset
    columns = np.add(right, dense.per_channel_weights_offset, dtype=exact)
    sums.requantize(dense, rows @ columns, np.zeros(1, INT64), out)
