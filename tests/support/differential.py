"""Holds `check` and `plan` to what TFLM's wheel does with a drawn model."""

import numpy as np

from onert_py.analysis.checking import verdict_of
from onert_py.compiler.loaded import LoadedModel
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm.arena import TflmArena
from tests.support.tflm_probe import probe
from tests.support.unconventional import agree

MISTAKES = ("passed, but it fails", "passed, but it is wrong", "another arena", "passed, but we refuse it")
LUCKY = "blocked, but right on these inputs"


def is_newer(view):
    """The wheel has a kernel that the source behind the rules, two months older, lacks."""
    return (view.op, view.x.stored_type) == ("RSQRT", "INT16")


def outcome(drawn):
    """One of MISTAKES, LUCKY, or the words for a right verdict."""
    loaded = LoadedModel(drawn.model)
    verdict, graph = verdict_of(loaded, "tflm"), loaded.model.subgraphs[0]
    if drawn.expected is None:
        return MISTAKES[3] if verdict.runs and (loaded.errors or loaded.unsupported) else "not run by us"
    # The wheel's Python binding cannot pass these in or out.
    ends = [graph.tensors[index] for index in (*graph.inputs, *graph.outputs)]
    if any(x.dtype == np.uint16 or x.stored_type != x.dtype.name.upper() for x in ends):
        return "not run by the wheel"
    seen = probe(drawn.model, drawn.runs, seconds=2)
    works = seen is not None and agree(drawn, seen.outputs)
    if not verdict.runs:
        if not works:
            return "blocked, and it fails" if seen is None else "blocked, and it is wrong"
        # The wheel is built without assertions.
        is_other_build = all("asserts" in finding.summary for finding in verdict.blockers)
        is_other_build |= any(is_newer(StoredNode(graph, node)) for node in graph.nodes)
        return "blocked for another build" if is_other_build else LUCKY
    if not works:
        has_warned = any(finding.kind in ("fault", "shape") for finding in verdict.warnings)
        return "warned, and it fails or is wrong" if has_warned else MISTAKES[seen is not None]
    arena = TflmArena(loaded)
    # ADD_N keeps pointers in its scratch, and the wheel's are wider than a chip's.
    has_pointers = any(node.op == "ADD_N" for node in graph.nodes)
    is_planned = has_pointers or arena.arena_bytes(arena.empty_plan()) == seen.planned_bytes
    return "passed, and it is right" if is_planned else MISTAKES[2]
