"""Finds rewrites for one node: any whose own nodes the runtime takes, or can in turn be rewritten."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from onert_py.errors import OnertError
from onert_py.graph import Node, Tensor
from onert_py.runtimes.findings import Issue
from onert_py.runtimes.legalize.catalog import Cost, Phase, Rewrite, rewrites_of
from onert_py.runtimes.legalize.draft import Draft
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import COMPARISONS, StoredNode
from onert_py.runtimes.verdicts import node_issues

_DEEPEST, _MOST_FAILURES = 8, 400
# `check` only warns of these, as they depend on the input or on what the arena held.
_UNRELIABLE = ("DIV", "SPACE_TO_BATCH_ND")


class Applied(NamedTuple):
    summary: str
    is_exact: bool


class _Tried(NamedTuple):
    """A node on the way from the model's own to the one in hand."""

    op: str
    likeness: Hashable


def matters(op: str | None, issue: Issue) -> bool:
    return issue.blocks or issue.kind == "shape" or (issue.kind == "fault" and op in _UNRELIABLE)


@dataclass
class Search:
    """For one node of the model. It gives the rewrites applied, or None and leaves the draft as it was."""

    draft: Draft
    failures: int = 0

    def restructure(self, node: Node, phase: Phase) -> list[Applied] | None:
        for rewrite in rewrites_of(node.op, phase):
            if built := self._built(rewrite, node):
                replacement, results = built
                for each in replacement.nodes:
                    self.draft.keep(each)
                return self._adopt(rewrite, node, replacement, results)
        return None

    def legalize(
        self, node: Node, dearest: Cost = Cost.IN_FLOAT, trail: Sequence[_Tried] = ()
    ) -> list[Applied] | None:
        view = StoredNode(self.draft.graph, node)
        tried = _Tried(node.op, _likeness(view))
        if tried in trail or len(trail) > _DEEPEST or any(x.is_dynamic for x in view.operands):
            return None
        choices = rewrites_of(node.op, Phase.NODES)
        for cost in (cost for cost in Cost if cost <= dearest):
            # A cheaper rewrite has failed by itself, and so comes after those that may need no other.
            for rewrite in sorted((x for x in choices if x.cost <= cost), key=lambda x: -x.cost):
                count = len(self.draft.nodes)
                if (applied := self._attempt(rewrite, node, cost, (*trail, tried))) is not None:
                    return applied
                self.draft.undo(count)
        return None

    def obstacles(self, node: Node) -> set[str]:
        """Faults of the file's format do not count, since it is written anew."""
        issues = node_issues(self.draft.target, StoredNode(self.draft.graph, node))
        # A comparison that a rewrite has touched should not be left to round where it did not.
        is_strict = node.op in COMPARISONS.split()
        return {x.summary for x in issues if (is_strict or matters(node.op, x)) and x.kind != "format"}

    def _attempt(
        self, rewrite: Rewrite, node: Node, cost: Cost, trail: Sequence[_Tried]
    ) -> list[Applied] | None:
        if self.failures > _MOST_FAILURES or not (built := self._built(rewrite, node)):
            return None
        replacement, results = built
        before, applied = self.obstacles(node), []
        for each in replacement.nodes:
            rewired = self.draft.rewired(each)
            if each in replacement.conversions or not (left := self.obstacles(rewired)):
                self.draft.keep(rewired)
                continue
            is_futile = (
                each.op == node.op
                and left >= before
                and StoredNode(self.draft.graph, each).x.dtype == replacement.x.dtype
            )
            if is_futile or (more := self.legalize(rewired, cost, trail)) is None:
                self.failures += not is_futile
                return None
            applied += more
        return self._adopt(rewrite, node, replacement, results) + applied

    def _built(self, rewrite: Rewrite, node: Node) -> tuple[Replacement, list[Tensor]] | None:
        replacement = Replacement(self.draft, node, is_exact=rewrite.cost < Cost.NEAR)
        try:
            need(not any(y.is_variable for y in replacement.outputs))
            given = rewrite.build(replacement)
            pairs = zip([given] if isinstance(given, Tensor) else given, replacement.outputs, strict=True)
            return replacement, [_in_place_of(replacement, new, old) for new, old in pairs]
        except (Declined, OnertError):
            return None

    def _adopt(
        self, rewrite: Rewrite, node: Node, replacement: Replacement, results: Sequence[Tensor]
    ) -> list[Applied]:
        for old, new in zip(node.outputs, results, strict=True):
            self.draft.substitute(old, new)
        return [Applied(rewrite.summary, replacement.is_exact)]


def _in_place_of(replacement: Replacement, new: Tensor, old: Tensor) -> Tensor:
    if new.size == old.size and not (new.is_dynamic or old.is_dynamic):
        new = replacement.reshape(new, old.shape)
    return replacement.convert(new, old)


def _likeness(view: StoredNode) -> Hashable:
    """Two nodes that are alike in this have the same obstacles."""

    def of(x: Tensor) -> Hashable:
        scales = x.quantization and (x.quantization.scales.tobytes(), x.quantization.zero_points.tobytes())
        return x.stored_type, x.shape, scales, None if x.data is None else x.data.flat[:16].tobytes()

    return tuple(map(of, view.operands)), repr(view.options.given)
