"""The part of its arena that TFLM plans, from the graph as TFLM sees it: nothing folded, nothing shared."""

from collections.abc import Sequence
from itertools import starmap

import numpy as np

from onert_py.base.arrays import round_up
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import ModelError
from onert_py.formats.metadata import OFFLINE_PLAN
from onert_py.graph import ABSENT, Model, Node, Subgraph, Tensor
from onert_py.memory.blocks import Block, height
from onert_py.memory.events import Event
from onert_py.memory.layout import UNPLACED, Layout
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import REFERENCE_TARGET
from onert_py.runtimes.tflm.needs import needs_of
from onert_py.runtimes.tflm.support import RESIZING

BREAKS_PRESERVING = (
    "The model carries an offline plan, so AllocateTensors fails if preserve_all_tensors is set."
)
ALIGNMENT = 16
_PLAN_VERSION, _PLAN_HEADER_WORDS = 1, 3
CALLEES = {
    "CALL_ONCE": ("init_subgraph_index",),
    "IF": ("then_subgraph_index", "else_subgraph_index"),
    "WHILE": ("cond_subgraph_index", "body_subgraph_index"),
}


class TflmArena:
    """What TFLM would plan for a model. An offline plan is a list of offsets, one for each of `tensors`."""

    def __init__(self, loaded: LoadedModel, target: str = REFERENCE_TARGET) -> None:
        self.loaded, self.target = loaded, target
        subgraphs = loaded.model.subgraphs
        self.tensors = [tensor for subgraph in subgraphs for tensor in subgraph.tensors]
        self.events: list[Event] = []
        self._lives: dict[Tensor | Node, tuple[int, int]] = {}
        self._walk(subgraphs[0], depth=0)
        nodes = [(subgraph, node) for subgraph in subgraphs for node in subgraph.nodes]
        self.sizes = {tensor: tensor.nbytes for tensor in self.tensors}
        for subgraph, node in nodes:
            for index in node.outputs:
                if node.op == "VAR_HANDLE":
                    # The kernel points its output at its own bookkeeping.
                    self.sizes[subgraph.tensors[index]] = 0
                elif node.op in RESIZING and not (inferred := loaded.inferred(subgraph, index)).is_dynamic:
                    self.sizes[subgraph.tensors[index]] = inferred.nbytes
        self.needs = {view: needs_of(target, view) for view in starmap(StoredNode, nodes)}
        self.scratch = [
            (view.node, self._block(view.node, size))
            for view, needs in self.needs.items()
            for size in needs.scratch
            if size
        ]

    def activations(self, plan: Sequence[int] | None = None) -> dict[Tensor, Block]:
        """The tensors that get a place. A variable gets one only if the offline plan says so."""
        return {
            tensor: self._block(tensor, self.sizes[tensor])
            for tensor, offset in zip(self.tensors, plan or self.empty_plan(), strict=True)
            if tensor.data is None and self.sizes[tensor] and (offset != UNPLACED or not tensor.is_variable)
        }

    def empty_plan(self) -> list[int]:
        return [UNPLACED] * len(self.tensors)

    def allocate(self, plan: Sequence[int]) -> tuple[list[Block], list[int]]:
        """The activations then the scratch, and their offsets: greedy where the plan has none."""
        activations = self.activations(plan)
        planned = dict(zip(self.tensors, plan, strict=True))
        blocks = [*activations.values(), *(block for _, block in self.scratch)]
        layout = Layout(blocks)
        layout.offsets[: len(activations)] = [planned[tensor] for tensor in activations]
        layout.place_largest_first([i for i, offset in enumerate(layout.offsets) if offset == UNPLACED])
        return blocks, layout.offsets

    def arena_bytes(self, plan: Sequence[int]) -> int:
        return height(*self.allocate(plan))

    def _block(self, owner: Tensor | Node, size: int) -> Block:
        # What the main subgraph never reaches still gets room, all of it at one step apart from the run.
        first, last = self._lives.get(owner, (len(self.events), len(self.events)))
        return Block(round_up(size, ALIGNMENT), first, last + 1)

    def _walk(self, subgraph: Subgraph, depth: int) -> None:
        limits = self.loaded.limits
        limits.check("subgraph_depth", depth, "the depth of subgraph calls")
        limits.check("operators", len(self.events) - 1, "the number of operators, with every call laid out")
        self.events.append(Event(subgraph, None, "inputs"))
        self._use(subgraph, subgraph.inputs)
        for node in subgraph.nodes:
            self.events.append(Event(subgraph, node))
            self._touch(node)
            self._use(subgraph, node.outputs)
            for callee in _callees(self.loaded.model, subgraph, node):
                self._walk(callee, depth + 1)
            self._touch(node)
            self._use(subgraph, node.outputs)
            for index in node.inputs:
                if index != ABSENT:
                    # One that nothing has written is kept from the very start.
                    self._lives.setdefault(subgraph.tensors[index], (0, 0))
                    self._touch(subgraph.tensors[index])
        self._use(subgraph, subgraph.outputs)

    def _use(self, subgraph: Subgraph, indices: Sequence[int]) -> None:
        for index in indices:
            self._touch(subgraph.tensors[index])

    def _touch(self, owner: Tensor | Node) -> None:
        now = len(self.events) - 1
        self._lives[owner] = (self._lives.get(owner, (now, now))[0], now)


def _callees(model: Model, subgraph: Subgraph, node: Node) -> list[Subgraph]:
    indices = [getattr(node.options, option) for option in CALLEES.get(node.op, ())]
    if not all(index in range(len(model.subgraphs)) for index in indices):
        raise ModelError(f"{subgraph.locate(node)}: it calls a subgraph that the model does not have")
    return [model.subgraphs[index] for index in indices]


def offline_plan(model: Model) -> list[int] | None:
    """The offsets that the model carries for TFLM."""
    if (raw := model.metadata.get(OFFLINE_PLAN)) is None:
        return None
    count = sum(len(subgraph.tensors) for subgraph in model.subgraphs)
    words: list[int] = np.frombuffer(raw, "<i4", len(raw) // 4).tolist()
    offsets = words[_PLAN_HEADER_WORDS:][:count]
    if words[2:3] != [count] or len(offsets) < count or min(offsets, default=0) < UNPLACED:
        raise ModelError(f"the model's {OFFLINE_PLAN} metadata is not a plan for its {count} tensors")
    return offsets


def places_any(plan: Sequence[int] | None) -> bool:
    return any(offset != UNPLACED for offset in plan or ())


def offline_plan_bytes(offsets: Sequence[int]) -> bytes:
    return np.array([_PLAN_VERSION, 0, len(offsets), *offsets], "<i4").tobytes()
