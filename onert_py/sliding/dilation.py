"""Converters often write a dilated convolution as a plain one between SPACE_TO_BATCH_ND and its inverse.

That spreads time over the batch, where it cannot be followed, so the dilation is put back first.
"""

from contextlib import suppress

from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Node
from onert_py.graph.traits import has_window, traits_of
from onert_py.runtimes.legalize.draft import Draft
from onert_py.runtimes.legalize.replacement import Declined, Replacement
from onert_py.runtimes.legalize.rewrites.dilation import fuse_blocks
from onert_py.runtimes.tflm import REFERENCE_TARGET

_GATHERING = "BATCH_TO_SPACE_ND"


def with_dilations(loaded: LoadedModel) -> LoadedModel:
    program = loaded.main()
    # A hybrid layer rounds each image of a batch by that image's own range.
    is_hybrid = any(has_window(step) and not traits_of(step).rows for step in program.steps)
    if is_hybrid or all(node.op != _GATHERING for node in program.subgraph.nodes):
        return loaded
    draft = Draft(loaded, program.subgraph, REFERENCE_TARGET)
    for node in program.subgraph.nodes:
        for each in _fused(draft, node):
            draft.keep(each)
    return LoadedModel(draft.to_bytes(), loaded.limits, roundings=loaded.configurer.roundings)


def _fused(draft: Draft, node: Node) -> list[Node]:
    if node.op == _GATHERING:
        with suppress(Declined):
            fused = Replacement(draft, draft.rewired(node), is_exact=True)
            draft.substitute(node.outputs[0], fused.reshape(fuse_blocks(fused), fused.y.shape))
            return fused.nodes
    return [node]
