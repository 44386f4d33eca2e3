"""A model as plain data, the same for Circle and TFLite."""

import math
from collections.abc import Mapping
from dataclasses import field, replace
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from onert_py.base.arrays import Array, DType, Shape, describe
from onert_py.base.fixedpoint import dequantize
from onert_py.base.records import record
from onert_py.errors import ModelError
from onert_py.graph.option_names import OptionNames

ABSENT = -1
"""The tensor index of an optional operand that is left out."""

UNNUMBERED = -2
"""The index of a tensor that the file does not hold, until a program gives it an id."""


class Activation(IntEnum):
    NONE = 0
    RELU = 1
    RELU_N1_TO_1 = 2
    RELU6 = 3
    TANH = 4
    SIGN_BIT = 5


class Padding(IntEnum):
    SAME = 0
    VALID = 1


@record()
class Quantization:
    """real = scale * (q - zero_point), with one pair for the tensor or one per index along `axis`."""

    scales: Array
    zero_points: Array
    axis: int = 0
    states_zero_points: bool = True
    """If the file does not, they are 0."""

    @property
    def is_per_channel(self) -> bool:
        return self.scales.size > 1

    def for_rank(self, rank: int) -> tuple[Array, Array]:
        """Scales and zero points, shaped to broadcast against a tensor of this rank."""
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return self.scales.reshape(shape), self.zero_points.reshape(shape)


def real_values(quantized: Array, quantization: Quantization | None) -> Array:
    """Dequantize. Values with no quantization are returned unchanged."""
    return (
        quantized if quantization is None else dequantize(quantized, *quantization.for_rank(quantized.ndim))
    )


@record(kw_only=True)
class Blocks:
    """How a file holds a constant with a scale for each block. real = (quantized - zero point) * scale."""

    quantized: Array
    scales: Array
    zero_points: Array
    """These two are float32, with one value for each block or one for all."""
    shape: Shape
    """That of a block. The last along each axis may be smaller."""

    def by_element(self) -> tuple[Array, Array, Array]:
        """The quantized values, and each one's scale and zero point."""
        whole = self.quantized.shape
        places = np.ix_(*(np.arange(extent) // size for extent, size in zip(whole, self.shape, strict=True)))
        scales, zero_points = (
            each[places] if each.ndim else np.broadcast_to(each, whole)
            for each in (self.scales, self.zero_points)
        )
        return self.quantized, scales, zero_points

    def real_values(self) -> Array:
        quantized, scales, zero_points = self.by_element()
        with np.errstate(all="ignore"):
            return np.asarray((quantized.astype(np.float32) - zero_points) * scales)


@record(kw_only=True)
class Tensor:
    index: int
    """Its id in a program: the file's index, or a higher number for a tensor that the file lacks."""
    name: str
    shape: Shape
    dtype: DType
    stored_type: str
    """The file's name for the type. It says more than `dtype` for INT4, RESOURCE and the like."""
    open_axes: tuple[int, ...] = ()
    """The axes whose size the file leaves to the caller."""
    quantization: Quantization | None = None
    data: Array | None = None
    """The value of a constant: dense, unpacked and read-only."""
    is_variable: bool = False
    is_dynamic: bool = False
    """Its size depends on data, so `shape` means nothing and it lives outside the arena."""
    encoding: Literal["", "lookup table", "blockwise", "multi-axis", "external", "appended", "sparse"] = ""
    """How the file holds a constant that the loader has decoded. With scales by block, `data` is float32."""
    blocks: Blocks | None = None
    """What such `data` was decoded from. A step that changes `data` may leave it stale."""
    has_zero_scale: bool = False
    """Its `quantization` is None, because the file gives it a scale of zero."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_list(self) -> bool:
        """A TensorFlow tensor list. Its `dtype` is that of its items, and its first axis counts them."""
        return self.stored_type == "VARIANT"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def extent(self) -> int:
        """`size` without the empty axes. It is what limits bound, as kernels may still loop over the rest."""
        return math.prod(filter(None, self.shape))

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def scale(self) -> float:
        """The float32 scale, held exactly in a double: arithmetic on it is in double."""
        return float(self._per_tensor().scales.item())

    @property
    def zero_point(self) -> int:
        return int(self._per_tensor().zero_points.item(0))

    def _per_tensor(self) -> Quantization:
        if self.quantization is None:
            raise ModelError(f"tensor {self.name!r} is {self.dtype} but has no scale")
        if self.quantization.is_per_channel:
            raise ModelError(f"tensor {self.name!r} has a scale per channel, where one scale is needed")
        return self.quantization

    def __str__(self) -> str:
        return describe(self.stored_type.lower(), self.shape)


def invented(dtype: DType, shape: Shape, data: Array | None = None, index: int = UNNUMBERED) -> Tensor:
    """A tensor that the file does not hold."""
    return Tensor(index=index, name="", shape=shape, dtype=dtype, stored_type=dtype.name.upper(), data=data)


_OPTION_NAMES = frozenset(OptionNames.__annotations__)


@record(eq=True)
class Options(OptionNames):
    """An operator's options, as attributes in the schema's snake_case.

    One that the file does not give is 0, or empty: TFLM reads an absent options table as zeroed memory.
    One that no schema has is an error.
    """

    given: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vars(self).update({name: value for name, value in self.given.items() if name in _OPTION_NAMES})

    def custom(self, name: str) -> Any:
        """An option of a custom operator, which no schema names."""
        return self.given.get(name, 0)


@record(kw_only=True)
class Node:
    index: int
    op: str
    """A builtin operator's name in the schema, or a custom operator's own."""
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    intermediates: tuple[int, ...] = ()
    options: Options = field(default_factory=Options)
    is_custom: bool = False
    custom_options: bytes = b""
    version: int = 1
    """The least version of the operator that a runtime must have."""

    def renumbered(self, numbers: Mapping[int, int]) -> "Node":
        """The same node, where each tensor has the index that `numbers` gives for its old one."""
        inputs, outputs, intermediates = (
            tuple(numbers.get(index, ABSENT) for index in side)
            for side in (self.inputs, self.outputs, self.intermediates)
        )
        return replace(self, inputs=inputs, outputs=outputs, intermediates=intermediates)


@record(kw_only=True)
class Subgraph:
    index: int
    name: str
    tensors: tuple[Tensor, ...]
    nodes: tuple[Node, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    def locate(self, node: Node) -> str:
        """Where a node is, for messages."""
        prefix = f"subgraph {self.index}, " if self.index else ""
        return f"{prefix}operator {node.index} ({node.op})"

    def unique_names(self) -> list[str]:
        """A name for each tensor. One that is empty or taken has `#` and the tensor's index appended."""
        names: dict[str, None] = {}
        for tensor in self.tensors:
            name = tensor.name
            while not name or name in names:
                name += f"#{tensor.index}"
            names[name] = None
        return list(names)


@record()
class Signature:
    """A named entry point. Its inputs and outputs map names to tensor indices."""

    key: str
    subgraph: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]


@record(kw_only=True)
class Model:
    format: Literal["circle", "tflite"]
    description: str
    subgraphs: tuple[Subgraph, ...]
    signatures: tuple[Signature, ...]
    metadata: Mapping[str, bytes]
