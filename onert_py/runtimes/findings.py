"""What `check` finds in a model, and the tests that several targets share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from onert_py.graph import Node, Subgraph, Tensor
from onert_py.runtimes.stored_node import NOTHING, StoredNode

Kind: TypeAlias = Literal[
    "operator",
    "type",
    "hybrid",
    "uint8",
    "shape",
    "limit",
    "fault",
    "quantization",
    "float_island",
    "format",
    "invalid",
    "unchecked",
]

REWRITE = "Express the layer with operators that the target has, or move it out of the model into your code."
REQUANTIZE = "Convert the model again with full int8 quantization and a representative data set."
FIX_SHAPES = "Convert the model again with every size fixed, the batch included."
UNROLL = "Unroll the loop: in Keras, give the recurrent layer unroll=True and the model a fixed batch size."

_TENSOR_LISTS = (
    "It comes from a loop with open sizes. Give the model a fixed batch size and number of steps, and "
    "convert it without SELECT_TF_OPS. Give a recurrent Keras layer unroll=True too."
)
_MOST_PLACES = 6


@dataclass(frozen=True)
class Issue:
    """One thing that stands in the way of a node, or of the whole model."""

    kind: Kind
    summary: str
    remedy: str
    blocks: bool = True


@dataclass(frozen=True)
class Place:
    subgraph: int
    operator: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    """An issue, with every node of one operator and type that has it."""

    kind: Kind
    op: str | None
    type: str | None
    summary: str
    remedy: str
    places: tuple[Place, ...]

    def where(self) -> str:
        """As tables show it, on two lines."""
        if self.op is None:
            return "the model"
        return f"{self.op} {self.type or ''}\nat {places_text(self.places)}"


def places_text(places: tuple[Place, ...]) -> str:
    numbers = [operator_number(place.subgraph, place.operator) for place in places]
    more = f" and {len(numbers) - _MOST_PLACES} more" if len(numbers) > _MOST_PLACES else ""
    return f"{', '.join(numbers[:_MOST_PLACES])}{more}"


class Findings:
    def __init__(self) -> None:
        self._places: dict[tuple[Issue, str | None, str | None], list[Place]] = {}
        self._blocked: set[Place] = set()

    def add(self, issues: Iterable[Issue], subgraph: Subgraph, node: Node) -> None:
        data, place = data_input(subgraph, node), Place(subgraph.index, node.index)
        for issue in dict.fromkeys(issues):
            key = (issue, node.op, data.stored_type.lower() if data else None)
            self._places.setdefault(key, []).append(place)
            if issue.blocks:
                self._blocked.add(place)

    def blocks(self, subgraph: Subgraph, node: Node) -> bool:
        return Place(subgraph.index, node.index) in self._blocked

    def withdraw(self, kind: Kind, subgraph: Subgraph, node: Node) -> None:
        """Take back a node's findings of one kind, because another finding names their cause."""
        place = Place(subgraph.index, node.index)
        for key, places in list(self._places.items()):
            if key[0].kind == kind and place in places:
                places.remove(place)
                if not places:
                    del self._places[key]

    def add_for_model(self, issue: Issue) -> None:
        self._places[issue, None, None] = []

    def listed(self, *, blocks: bool) -> tuple[Finding, ...]:
        return tuple(
            Finding(
                kind=issue.kind,
                op=op,
                type=dtype,
                summary=issue.summary,
                remedy=issue.remedy,
                places=tuple(at),
            )
            for (issue, op, dtype), at in self._places.items()
            if issue.blocks == blocks
        )


def operator_number(subgraph: int, index: int) -> str:
    """As tables show it: 7 in the first subgraph, 2:7 in subgraph 2."""
    return f"{subgraph}:{index}" if subgraph else str(index)


def by_operator(groups: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """From "types": "operators", both as words, to each operator's types. No types means any."""
    return {op: tuple(types.split()) for types, ops in groups.items() for op in ops.split()}


def data_input(subgraph: Subgraph, node: Node) -> Tensor | None:
    """The input whose type names the kernel."""
    return None if (x := StoredNode(subgraph, node).x) is NOTHING else x


def kernel_issues(
    runtime: str, kernels: Mapping[str, tuple[str, ...]], subgraph: Subgraph, node: Node
) -> Iterator[Issue]:
    """Whether the runtime has a kernel for the node's operator and type."""
    if node.op not in kernels:
        if node.is_custom and node.op.startswith("Flex"):
            remedy = _TENSOR_LISTS if node.op.startswith("FlexTensorList") else REWRITE
            yield Issue("operator", f"{runtime} cannot run TensorFlow's own operators.", remedy)
        elif node.is_custom:
            remedy = "Register a kernel of your own for it, or move it out of the model."
            yield Issue("operator", f"{runtime} has no custom operator of this name.", remedy)
        else:
            yield Issue("operator", f"{runtime} has no kernel for it.", REWRITE)
        return
    data, types = data_input(subgraph, node), kernels[node.op]
    if data is None or not types or (dtype := data.stored_type.lower()) in types:
        return
    summary = f"{runtime}'s kernel takes only {', '.join(types)}."
    if node.op == "TFLite_Detection_PostProcess":
        yield Issue("type", summary, "Put a DEQUANTIZE before each quantized input.")
    elif dtype == "uint8" and data.quantization:
        yield Issue("uint8", summary, REQUANTIZE)
    elif dtype == "float16":
        yield Issue("type", summary, "Convert the model again without float16 weights: in float32, or int8.")
    elif data.quantization and "float32" in types:
        choice = "Quantize the model to int8, or leave" if "int8" in types else "Leave"
        yield Issue("type", summary, f"{choice} this operator in float32 when you quantize.")
    else:
        yield Issue("type", summary, f"Give it {types[0]} operands when you build the model.")
