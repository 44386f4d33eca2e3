"""What a model is quantized to, and which operators have integer kernels where it is to run."""

from collections.abc import Iterable
from dataclasses import dataclass

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8, DType
from onert_py.graph import Activation, Tensor
from onert_py.graph.traits import FixedScale, Scale
from onert_py.ops.registry import OPERATORS, operator_traits
from onert_py.runtimes.legalize.rounds import LEGALIZE_TARGETS
from onert_py.runtimes.onert_micro import support as onert_micro
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import support as tflm

SCHEMES = {"int8": (INT8, 8), "16x8": (INT16, 8), "int4": (INT8, 4)}
"""The type of the activations, and the bits of the weights."""
RUNTIMES = (*LEGALIZE_TARGETS, "export")

LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
# The input, eight matrices, four biases and two states.
_PLAIN_LSTM_INPUTS = [*range(9), *range(12, 16), 18, 19]
# TFLM's kernels for these go wrong on ordinary values, or lose the sum of a long row.
_UNRELIABLE = {INT8: ("ADD_N", "CUMSUM", "DIV"), INT16: ("GREATER",)}


@dataclass(frozen=True)
class Scheme:
    activations: DType
    weight_bits: int
    runtime: str

    @property
    def has_int4(self) -> bool:
        return self.activations == INT8 and self.runtime != "onert-micro"

    @property
    def has_int16(self) -> bool:
        return self.runtime != "onert-micro"

    @property
    def has_tables(self) -> bool:
        """Whether an int8 GATHER can stand for operators that have no integer kernel."""
        return self.runtime != "onert-micro"

    @property
    def has_loops(self) -> bool:
        """Whether a WHILE can carry quantized values."""
        return self.runtime != "onert-micro"

    def type_of(self, view: StoredNode) -> DType:
        """The type in which a float node can compute. One that lacks an int16 kernel takes int8."""
        return next((dtype for dtype in (self.activations, INT8) if self._has_kernel(view, dtype)), FLOAT32)

    def _has_kernel(self, view: StoredNode, dtype: DType) -> bool:
        if _casts_integers(view):
            return self.has_tables
        operator, traits = OPERATORS.get(view.op), operator_traits(view.op)
        if not operator or operator.is_custom or operator.quantized == "raw" or dtype not in operator.types:
            return False
        if isinstance(traits.scale, FixedScale) and not traits.scale.quantization(dtype):
            return False
        if view.op in _UNRELIABLE[dtype] or not self._takes_its_weights(view):
            return False
        # An export has all of TFLM's integer kernels.
        kernels = (onert_micro if self.runtime == "onert-micro" else tflm).KERNELS
        return view.op in kernels and dtype.name in (kernels[view.op] or [dtype.name])

    def _takes_its_weights(self, view: StoredNode) -> bool:
        weights = operator_traits(view.op).weights
        if view.op == "BATCH_MATMUL" or not weights:
            return view.op != "LSTM"
        positions = [i for each in weights for i in (each.position, each.bias) if i and view.has(i)]
        if any(view[position].data is None for position in positions):
            return False
        return len(weights) == 1 or _is_plain_lstm(view) or (view.op == "SVDF" and view[4].is_variable)


def _is_plain_lstm(view: StoredNode) -> bool:
    present = list(filter(view.has, range(len(view.node.inputs))))
    is_usual = view.options.fused_activation_function == Activation.TANH and view.x.rank == 3
    return view.op == LSTM and present == _PLAIN_LSTM_INPUTS and is_usual and view[18].is_variable


def _casts_integers(view: StoredNode) -> bool:
    """TFLM casts no uint8. But an input that is only cast can be given a scale, and then requantized."""
    if view.op != "CAST" or view.y.dtype != FLOAT32 or view.x.quantization:
        return False
    if view.x.dtype == UINT8 and view.x.index in view.subgraph.inputs:
        return all(node.op == "CAST" for node in view.subgraph.nodes if view.x.index in node.inputs)
    return view.x.dtype in (INT8, INT16, INT32)


def keeps_scale(view: StoredNode) -> bool:
    return operator_traits(view.op).scale is Scale.KEPT


def only_reshapes(view: StoredNode) -> bool:
    return keeps_scale(view) and operator_traits(view.op).keeps_values


def float_tensors(tensors: Iterable[Tensor]) -> list[Tensor]:
    return [x for x in tensors if x.dtype == FLOAT32]


def has_floats(view: StoredNode) -> bool:
    return bool(float_tensors(view.operands))
