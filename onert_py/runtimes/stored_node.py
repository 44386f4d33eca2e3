"""One operator as the file has it, which is all that another runtime sees."""

from functools import cached_property

from onert_py.base.arrays import OPAQUE
from onert_py.graph import ABSENT, Node, Subgraph, Tensor

NOTHING = Tensor(index=ABSENT, name="", shape=(0,), dtype=OPAQUE, stored_type="")
"""Stands for an operand that is left out."""

COMPARISONS = "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL"
BROADCASTING = f"""ADD DIV FLOOR_DIV FLOOR_MOD LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL PRELU SELECT_V2
    SQUARED_DIFFERENCE SUB {COMPARISONS}"""

# The input that holds an operator's data, where that is not the first.
_DATA_POSITIONS = {"EMBEDDING_LOOKUP": 1, "FILL": 1, "SELECT_V2": 1, "SPLIT": 1, "TRANSPOSE_CONV": 2}
# The inputs that hold values, as against indices or a mask. Any other operator has only the first.
_VALUES = {
    **dict.fromkeys(f"{BROADCASTING} ADD_N CONCATENATION PACK POW".split(), slice(None)),
    **dict.fromkeys(("PAD", "PADV2"), slice(0, 3, 2)),
    **dict.fromkeys(("SELECT", "SELECT_V2"), slice(1, 3)),
    **dict.fromkeys(("EMBEDDING_LOOKUP", "FILL", "SCATTER_ND", "SPLIT"), slice(1, 2)),
    **dict.fromkeys(("ONE_HOT", "SPARSE_TO_DENSE"), slice(2, 4)),
    "DYNAMIC_UPDATE_SLICE": slice(2),
    "TRANSPOSE_CONV": slice(2, 3),
}


class StoredNode:
    """The node may be malformed, so any operand may be `NOTHING`."""

    def __init__(self, subgraph: Subgraph, node: Node) -> None:
        self.subgraph, self.node = subgraph, node
        self.op, self.options = node.op, node.options

    def __getitem__(self, position: int) -> Tensor:
        """An input."""
        return self.subgraph.tensors[self.node.inputs[position]] if self.has(position) else NOTHING

    def has(self, position: int) -> bool:
        return position < len(self.node.inputs) and self.node.inputs[position] != ABSENT

    @cached_property
    def x(self) -> Tensor:
        """The input whose type names the kernel."""
        return self[_DATA_POSITIONS.get(self.op, 0)]

    @cached_property
    def y(self) -> Tensor:
        """The first output."""
        return self.outputs[0] if self.outputs else NOTHING

    @cached_property
    def inputs(self) -> list[Tensor]:
        """Those that are present."""
        return [self.subgraph.tensors[index] for index in self.node.inputs if index != ABSENT]

    @cached_property
    def outputs(self) -> list[Tensor]:
        return [self.subgraph.tensors[index] for index in self.node.outputs]

    @property
    def operands(self) -> list[Tensor]:
        return [*self.inputs, *self.outputs]

    @property
    def value_positions(self) -> list[int]:
        """Of the inputs that hold values, as against weights, indices or a mask."""
        return list(filter(self.has, range(len(self.node.inputs))[_VALUES.get(self.op, slice(1))]))

    def takes(self, *stored_types: str) -> bool:
        """Whether `x` has one of these types."""
        return self.x.stored_type in stored_types

    def values(self, position: int) -> list[int]:
        """A constant input, flattened. One that is computed has none."""
        return [] if (data := self[position].data) is None else list(data.ravel().tolist())


def is_per_channel(tensor: Tensor) -> bool:
    return bool(tensor.quantization and tensor.quantization.is_per_channel)


def has_zero_point(tensor: Tensor) -> bool:
    return bool(tensor.quantization and tensor.quantization.zero_points.any())


def first_quantization(tensor: Tensor) -> tuple[float, int]:
    """The scale and zero point that a kernel sees if it expects only one, or zeros."""
    quantization = tensor.quantization
    return (float(quantization.scales[0]), int(quantization.zero_points[0])) if quantization else (0, 0)
