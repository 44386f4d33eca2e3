"""Device runtimes take each tensor's size from the file. This finds where that goes wrong."""

from collections.abc import Iterator
from dataclasses import replace

from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Tensor
from onert_py.runtimes.findings import FIX_SHAPES, UNROLL, Issue
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import TFLM_TARGETS
from onert_py.runtimes.tflm.support import MIND_ONLY_SIZES, RESIZING


def shape_issues(loaded: LoadedModel, runtime: str, view: StoredNode) -> Iterator[Issue]:
    """Only of the first node where it goes wrong."""
    program = loaded.programs.get(view.subgraph.index)

    def inferred(stored: Tensor) -> Tensor:
        # A loop that gathers rows is configured without the slices of varying size that the file has.
        if program and stored.open_axes and stored.index not in program.tensors:
            return replace(stored, is_dynamic=True)
        return loaded.inferred(view.subgraph, stored.index)

    def is_wrong(stored: Tensor) -> bool:
        return inferred(stored).is_dynamic or inferred(stored).size != stored.size

    def is_misshapen(stored: Tensor) -> bool:
        return inferred(stored).shape != stored.shape and stored.size > 1

    if any(map(is_wrong, view.inputs)):
        return
    minds_axes = runtime in TFLM_TARGETS and view.op not in MIND_ONLY_SIZES
    minds_axes = minds_axes and not any(map(is_misshapen, view.inputs))
    for stored in view.outputs:
        if not (is_wrong(stored) or (minds_axes and is_misshapen(stored))):
            continue
        if inferred(stored).is_dynamic:
            summary = "The size of its output depends on data, but the runtime keeps the size in the file."
            # A reshape keeps its input's size whatever shape it is given.
            may_be_right = not stored.open_axes or view.op == "RESHAPE"
            yield Issue("shape", summary, _fixed_size(loaded, view), blocks=not may_be_right)
        elif not (runtime in TFLM_TARGETS and view.op in RESIZING and _has_room(view, inferred(stored))):
            summary = f"Its output is {inferred(stored)}, but the file says {stored}."
            yield Issue("shape", summary, _stated_shapes(view, [inferred(y) for y in view.outputs]))


def _has_room(view: StoredNode, needed: Tensor) -> bool:
    """A kernel that resizes its output writes the new sizes over a copy of the old ones."""
    return view.op.startswith("GATHER") or needed.rank == view.y.rank


def _fixed_size(loaded: LoadedModel, view: StoredNode) -> str:
    loops = (node for graph in loaded.model.subgraphs for node in graph.nodes if node.op == "WHILE")
    if view.op == "WHILE" or any(node.options.body_subgraph_index == view.subgraph.index for node in loops):
        return UNROLL
    return "Give it a fixed size: use a mask or a constant count in place of a selection."


def _stated_shapes(view: StoredNode, outputs: list[Tensor]) -> str:
    if not view.node.is_custom:
        return FIX_SHAPES
    shapes = ", ".join(str(list(y.shape)) for y in outputs)
    return f"No converter option sets them. Write the outputs' shapes into the file: {shapes}."
