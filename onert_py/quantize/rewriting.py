"""Applies rewrites of the legalizer's kind to a whole model, wherever they suit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import OnertError
from onert_py.graph import Node, Tensor
from onert_py.runtimes.legalize.catalog import Build
from onert_py.runtimes.legalize.draft import Draft
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import StoredNode

_MOST_ROUNDS = 8


def rewritten(loaded: LoadedModel, rewrites: Sequence[Build], subgraph: int = 0) -> LoadedModel:
    """Each node of the subgraph gets the first rewrite that suits it, in rounds until none does."""
    for _ in range(_MOST_ROUNDS):
        draft = Draft(loaded, loaded.model.subgraphs[subgraph], "tflm")
        changes = [_replace_or_keep(draft, node, rewrites) for node in draft.original.nodes]
        if not any(changes):
            break
        loaded = LoadedModel(draft.to_bytes(), loaded.limits)
    return loaded


def _replace_or_keep(draft: Draft, node: Node, rewrites: Iterable[Build]) -> bool:
    for rewrite in rewrites:
        replacement = Replacement(draft, draft.rewired(node), is_exact=False)
        first_new = len(draft.tensors)
        try:
            need(not any(y.is_variable for y in replacement.outputs))
            given = rewrite(replacement)
            pairs = zip(replacement.outputs, [given] if isinstance(given, Tensor) else given, strict=True)
            results = {
                old: new if old.is_dynamic else replacement.reshape(new, old.shape) for old, new in pairs
            }
        except (Declined, OnertError):
            continue
        for each in replacement.nodes:
            draft.keep(each)
        for old, new in results.items():
            if new.index >= first_new:
                draft.tensors[new.index] = replace(new, name=old.name)
            draft.substitute(old.index, new)
        return True
    draft.keep(node)
    return False


def writer_of(r: Replacement, position: int) -> StoredNode:
    """The node that computes an input. The rewrite is declined if there is none."""
    if (writer := r.draft.writer(r[position])) is None:
        raise Declined
    return writer
