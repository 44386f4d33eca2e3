"""What TFLM refuses that no operator shows by itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from onert_py.errors import ModelError
from onert_py.graph import Model, Subgraph
from onert_py.graph.pruning import reachable
from onert_py.runtimes.findings import Findings, Issue
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import CMSIS_NN_TARGET
from onert_py.runtimes.tflm.arena import BREAKS_PRESERVING, CALLEES, offline_plan, places_any
from onert_py.runtimes.tflm.needs import needs_of
from onert_py.runtimes.tflm.variables import ResourceVariables

_NO_MEMORY = Issue(
    "limit",
    "TFLM gives a variable memory only where an ASSIGN_VARIABLE has it straight from a VAR_HANDLE.",
    "Assign the variable its first value in the subgraph that CALL_ONCE runs.",
)
_ASTRAY = Issue(
    "fault",
    "It starts a variable with each byte set to the zero point of its first assignment, not as zeros.",
    "Assign the variable its first value in the subgraph that CALL_ONCE runs.",
    blocks=False,
)
_OTHER_ENTRIES = Issue(
    "format",
    "The model has several signatures, but Invoke runs only the first subgraph.",
    "Convert each signature that you need as a model of its own.",
    blocks=False,
)
_OTHER_SIZES = Issue(
    "shape",
    "TFLM copies values into and out of a subgraph, and the file gives them other sizes there.",
    "Convert the model again with every size fixed, and let no value change its shape in a loop.",
)
_EARLY_SCRATCH = Issue(
    "limit",
    "CMSIS-NN's kernel asserts that it is not among the first four to ask for scratch. "
    "It does so on int8 with one scale, an output of over two dimensions, and a depth divisible by 4.",
    "Reshape its input to two dimensions and its output back, or quantize its weights per channel.",
)


def check_whole_model(model: Model, target: str, findings: Findings) -> None:
    try:
        if places_any(offline_plan(model)):
            remedy = "To look at inner tensors, use the model as it was before the plan was embedded."
            findings.add_for_model(Issue("format", BREAKS_PRESERVING, remedy, blocks=False))
    except ModelError as error:
        findings.add_for_model(Issue("invalid", str(error), "Replace it, with `onert-py plan --embed`."))
    if any(signature.subgraph for signature in model.signatures):
        findings.add_for_model(_OTHER_ENTRIES)
    for view in _unreached_sites(model):
        if needs_of(target, view).scratch:
            findings.add_for_model(_unplanned_scratch(view))
    for view in _views(model):
        if view.op in ("IF", "WHILE") and _passes_other_sizes(model, view):
            findings.add([_OTHER_SIZES], view.subgraph, view.node)
    variables = ResourceVariables(model)
    for view in variables.without_memory():
        findings.add([_NO_MEMORY], view.subgraph, view.node)
    if not any(node.op == "CALL_ONCE" for node in model.subgraphs[0].nodes):
        for view in variables.starting_astray():
            findings.add([_ASTRAY], view.subgraph, view.node)
    for view in _early_dense_layers(model) if target == CMSIS_NN_TARGET else ():
        findings.add([_EARLY_SCRATCH], view.subgraph, view.node)


def _views(model: Model) -> Iterator[StoredNode]:
    return (StoredNode(subgraph, node) for subgraph in model.subgraphs for node in subgraph.nodes)


def _unreached_sites(model: Model) -> Iterator[StoredNode]:
    """Those of the subgraphs that the first never calls, such as another signature's."""
    reached = reachable(replace(model, signatures=()))
    return (view for view in _views(model) if view.subgraph.index not in reached)


def _unplanned_scratch(view: StoredNode) -> Issue:
    summary = (
        f"TFLM crashes in AllocateTensors, because {view.op} asks for scratch memory in subgraph "
        f"{view.subgraph.index}, which the first subgraph never calls."
    )
    return Issue("limit", summary, _OTHER_ENTRIES.remedy)


def _passes_other_sizes(model: Model, view: StoredNode) -> bool:
    def sizes(graph: Subgraph, indices: Sequence[int]) -> list[int]:
        return [graph.tensors[index].nbytes for index in indices]

    given, wanted = [x.nbytes for x in view.inputs[view.op == "IF" :]], [y.nbytes for y in view.outputs]
    for option in CALLEES[view.op]:
        for callee in model.subgraphs[getattr(view.options, option) :][:1]:
            gives_others = option != "cond_subgraph_index" and sizes(callee, callee.outputs) != wanted
            if gives_others or sizes(callee, callee.inputs) != given:
                return True
    return False


def _early_dense_layers(model: Model) -> Iterator[StoredNode]:
    requests = 0
    for view in _views(model):
        scratch = needs_of(CMSIS_NN_TARGET, view).scratch
        if view.op == "FULLY_CONNECTED" and scratch and requests < 4:
            yield view
        requests += len(scratch)
