"""A node as its configure function sees it: operands with inferred shapes, and checks that name the cause."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol, cast

from onert_py.base.arrays import FLOAT32, INT32, INT64, OPAQUE, Array, DType, Shape
from onert_py.base.roundings import Roundings
from onert_py.errors import ModelError, UnsupportedError
from onert_py.graph import UNNUMBERED, Model, Node, Options, Subgraph, Tensor
from onert_py.graph.step import State, Step
from onert_py.limits import Limits


class NeedsData(Exception):
    """The node cannot be configured until its inputs have values, so that happens on each run."""


class Callee(Protocol):
    """A configured subgraph."""

    @property
    def inputs(self) -> tuple[Tensor, ...]: ...

    @property
    def outputs(self) -> tuple[Tensor, ...]: ...

    @property
    def steps(self) -> tuple[Step, ...]: ...


class ModelContext(Protocol):
    """What a configure function may ask about the rest of the model."""

    @property
    def model(self) -> Model: ...

    @property
    def handles(self) -> dict[tuple[str, str], int]:
        """The number of each resource variable met so far, by container and name."""

    @property
    def limits(self) -> Limits: ...

    @property
    def roundings(self) -> Roundings: ...

    @property
    def states(self) -> dict[str, State]:
        """Every state declared so far, by key."""

    def step(self, graph: Subgraph, node: Node, inputs: Sequence[Tensor | None]) -> Step:
        """Configure a node of a subgraph."""

    def configure(self, node: "NodeView") -> Step:
        """Configure one of the operators that another is decomposed into."""

    def configure_callee(self, subgraph: int, inputs: Sequence[Tensor], inlined: bool = False) -> Callee:
        """Configure a subgraph that the node calls with these inputs, or whose steps it takes `inlined`."""


def require(condition: object, problem: str) -> None:
    """Refuse a malformed node. The caller of the configure function adds where it is."""
    if not condition:
        raise ModelError(problem)


def normalize_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"axis {axis} is outside a tensor of rank {rank}")
    return int(axis) % rank


class NodeView:
    def __init__(
        self, node: Node, inputs: Sequence[Tensor | None], subgraph: Subgraph, context: ModelContext
    ) -> None:
        self.node = node
        self.options = node.options
        self.subgraph = subgraph
        self.context = context
        self.input_count = len(inputs)
        self.output_count = len(node.outputs)
        self._inputs = inputs
        self.has_float32_products = node.op in context.roundings.float32_products
        if node.options.quantizes_hybrid_input and not context.roundings.quantizes_hybrid_input:
            self.options = Options({**node.options.given, "quantizes_hybrid_input": False})

    @property
    def has_zero_scale(self) -> bool:
        """Whether the file gives any input or output a scale of zero."""
        outputs = [self.subgraph.tensors[index] for index in self.node.outputs]
        return any(x.has_zero_scale for x in (*self._inputs, *outputs) if x)

    def scale(self, tensor: Tensor) -> float:
        """Its scale, in the type in which this operator works out its factors: float32 or double."""
        in_float32 = self.node.op in self.context.roundings.float32_factors
        return cast(float, FLOAT32.type(tensor.scale)) if in_float32 else tensor.scale

    def optional_input(self, position: int, *dtypes: DType, rank: int | None = None) -> Tensor | None:
        """None if it is left out, either as index -1 or by a short input list."""
        tensor = self._inputs[position] if position < self.input_count else None
        if tensor is not None:
            _check_type(tensor, "input", position, dtypes)
            if rank is not None and tensor.rank != rank:
                raise ModelError(f"input {position} must have rank {rank}, but is {tensor}")
        return tensor

    def input(self, position: int, *dtypes: DType, rank: int | None = None) -> Tensor:
        """An input, which must have one of `dtypes` if any are given."""
        tensor = self.optional_input(position, *dtypes, rank=rank)
        if tensor is None:
            raise ModelError(f"input {position} is missing")
        return tensor

    def inputs(self, *dtypes: DType) -> tuple[Tensor, ...]:
        return tuple(self.input(position, *dtypes) for position in range(self.input_count))

    def constant(self, position: int, *dtypes: DType, rank: int | None = None) -> Array:
        """An input's value. If it is not known at load, the node is configured again on each run."""
        data = self.input(position, *dtypes, rank=rank).data
        if data is None:
            raise NeedsData
        return data

    def integers(self, position: int) -> tuple[int, ...]:
        """A constant list of sizes, axes or indices, flattened."""
        return tuple(self.constant(position, INT32, INT64).ravel().tolist())

    def integer(self, position: int) -> int:
        values = self.integers(position)
        require(len(values) == 1, f"input {position} must hold one number, but holds {len(values)}")
        return values[0]

    def integer_option(self, name: str, least: int, most: int = (1 << 31) - 1) -> int:
        """One of a custom operator's options, which a file may give any type."""
        value = self.options.custom(name)
        is_valid = not isinstance(value, str) and least <= value <= most
        require(is_valid, f"its {name} must be from {least} to {most}, but is {value!r}")
        return int(value)

    def declared_output(self, position: int, *dtypes: DType) -> Tensor:
        """An output as the file has it. Trust its type and quantization, but not its shape."""
        tensor = self.subgraph.tensors[self.node.outputs[position]]
        _check_type(tensor, "output", position, dtypes)
        return tensor

    def output(self, position: int, shape: Iterable[int], *dtypes: DType) -> Tensor:
        """An output, with the shape inferred for it."""
        inferred: Shape = tuple(map(int, shape))
        if inferred and min(inferred) < 0:
            raise ModelError(f"output {position} would have the shape {list(inferred)}")
        self.context.limits.check("rank", len(inferred), f"the rank of output {position}")
        # Always a new object: the links of a decomposition know their tensors by identity.
        tensor = replace(self.declared_output(position, *dtypes), shape=inferred, data=None)
        nbytes = tensor.extent * tensor.dtype.itemsize
        self.context.limits.check("arena_bytes", nbytes, f"the size of output {position} in bytes")
        return tensor

    def dynamic_output(self, position: int) -> Tensor:
        """An output whose size is known only once the kernel has returned it."""
        return replace(self.declared_output(position), is_dynamic=True, data=None)

    def intermediate(self, position: int) -> Tensor:
        """A tensor that only carries quantization for a value inside the operator."""
        require(position < len(self.node.intermediates), f"intermediate {position} is missing")
        return self.subgraph.tensors[self.node.intermediates[position]]

    def private_state(self, name: str, shape: Shape, dtype: DType, initial: int | Array = 0) -> State:
        """Memory that this node alone keeps between runs."""
        key = f"{self.subgraph.locate(self.node)}: {name}"
        require(min(shape, default=0) >= 0, f"its {name} would have the shape {list(shape)}")
        state = State(
            index=UNNUMBERED,
            name=key,
            shape=shape,
            dtype=dtype,
            stored_type=dtype.name.upper(),
            key=key,
            initial=initial,
        )
        self.context.limits.check("arena_bytes", state.nbytes, f"the size of its {name} in bytes")
        return state


def _check_type(tensor: Tensor, side: str, position: int, dtypes: Sequence[DType]) -> None:
    if tensor.dtype == OPAQUE:
        raise UnsupportedError(f"{side} {position} has the type {tensor.stored_type.lower()}")
    if dtypes and tensor.dtype not in dtypes:
        choices = " or ".join(dict.fromkeys(map(str, dtypes)))
        raise UnsupportedError(
            f"{side} {position} is {tensor.stored_type.lower()}, where {choices} is supported"
        )
