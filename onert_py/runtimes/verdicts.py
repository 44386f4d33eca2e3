"""Everything that a device's runtime refuses or gets wrong in a model."""

from collections.abc import Iterator

from onert_py.compiler.loaded import LoadedModel
from onert_py.runtimes.findings import Findings, Issue
from onert_py.runtimes.onert_micro import support as onert_micro_support
from onert_py.runtimes.rulebook import rule_issues
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.stored_shapes import shape_issues
from onert_py.runtimes.tflm import TFLM_TARGETS
from onert_py.runtimes.tflm import support as tflm_support
from onert_py.runtimes.tflm.model_rules import check_whole_model

_NODE_ISSUES = {
    "tflm": tflm_support.node_issues,
    "tflm-cmsis-nn": tflm_support.node_issues,
    "onert-micro": onert_micro_support.node_issues,
}
NATIVE_FORMATS = {"tflm": "tflite", "tflm-cmsis-nn": "tflite", "onert-micro": "circle"}


def check_runtime(loaded: LoadedModel, runtime: str, findings: Findings) -> None:
    if loaded.model.format != (native := NATIVE_FORMATS[runtime]):
        summary = f"The file is .{loaded.model.format}, and this runtime is made for .{native}."
        findings.add_for_model(Issue("format", summary, "Run `onert-py convert` on it.", blocks=False))
    for subgraph in loaded.model.subgraphs:
        for node in subgraph.nodes:
            view = StoredNode(subgraph, node)
            findings.add(_NODE_ISSUES[runtime](subgraph, node), subgraph, node)
            findings.add(shape_issues(loaded, runtime, view), subgraph, node)
            findings.add(rule_issues(runtime, view, _is_vetted(loaded, view)), subgraph, node)
            if node in loaded.unsupported and not findings.blocks(subgraph, node):
                findings.add([unchecked(loaded.unsupported[node])], subgraph, node)
    if runtime in TFLM_TARGETS:
        check_whole_model(loaded.model, runtime, findings)
    else:
        for issue in onert_micro_support.model_issues(loaded.model):
            findings.add_for_model(issue)


def node_issues(runtime: str, view: StoredNode) -> Iterator[Issue]:
    """Those that a node shows by itself, if its shapes are right."""
    yield from _NODE_ISSUES[runtime](view.subgraph, view.node)
    yield from rule_issues(runtime, view, is_well_formed=False)


def _is_vetted(loaded: LoadedModel, view: StoredNode) -> bool:
    """Whether configuring has found the node well formed, with the shapes that the file gives."""
    step = loaded.step(view.node)
    return (
        view.subgraph.index in loaded.programs
        and not (step and step.returns_outputs)
        and all(loaded.inferred(view.subgraph, x.index).shape == x.shape for x in view.operands)
    )


def unchecked(reason: str) -> Issue:
    summary = f"onert-py cannot read it, and so cannot vouch for it: {reason}."
    return Issue(
        "unchecked", summary, "Try the model on the target, and compare its outputs with the source's."
    )
