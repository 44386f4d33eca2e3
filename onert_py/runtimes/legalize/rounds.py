"""Legalizes a model in rounds: check it, rewrite what the check names, and write it anew."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from onert_py.compiler.loaded import LoadedModel
from onert_py.formats.constants import with_zipped_files_of
from onert_py.formats.metadata import OFFLINE_PLAN
from onert_py.formats.writer import serialize
from onert_py.graph import Node, Signature, Subgraph, Tensor
from onert_py.graph.pruning import callees, needed_nodes, reachable, renumbered
from onert_py.runtimes.findings import Finding, Findings, Issue, Place
from onert_py.runtimes.legalize.catalog import Phase
from onert_py.runtimes.legalize.draft import Draft
from onert_py.runtimes.legalize.replacement import Replacement
from onert_py.runtimes.legalize.search import Applied, Search, matters
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import TFLM_TARGETS
from onert_py.runtimes.verdicts import check_runtime

LEGALIZE_TARGETS = (*TFLM_TARGETS, "onert-micro")

_MOST_ROUNDS = 12
_DECODED = {
    "appended": "Moved its constants from behind the flatbuffer into it.",
    "external": "Moved its constants from their own file into the model.",
    "sparse": "Stored its sparse constants dense.",
    "lookup table": "Stored its compressed constants plain.",
    "blockwise": "Stored its weights in float32, in place of quantized values with a scale per block.",
    "multi-axis": "Stored its weights in float32, in place of integers with scales along several axes.",
}
_RESHAPED = Applied("Wrote the shape that its output really has into the file.", True)
_COMPLETED = Applied("Wrote the options or zero points that the file left out.", True)
_COPIED = Applied("Copied a constant output with an operator.", True)
_UNPLANNED = Applied("Dropped the embedded plan of the arena. `plan --embed` makes another.", True)


class Origin(NamedTuple):
    """A node of the model as it was given."""

    place: Place
    op: str


@dataclass(frozen=True, kw_only=True)
class Change:
    op: str | None
    summary: str
    is_exact: bool
    """The runtime's arithmetic stays what the model meant, bit for bit."""
    places: tuple[Place, ...]
    """In the model as it was given."""


class Legalizer:
    """`loaded` is the model so far. It is the one given until there is something to change."""

    def __init__(self, loaded: LoadedModel, target: str) -> None:
        self.loaded, self.target = loaded, target
        self._origins = [
            [Origin(Place(graph.index, node.index), node.op) for node in graph.nodes]
            for graph in loaded.model.subgraphs
        ]
        self._applied: dict[tuple[str | None, Applied], dict[Place, None]] = {}
        self._first_blockers: tuple[Finding, ...] = ()

    def legalize(self) -> None:
        for round_number in range(_MOST_ROUNDS):
            findings = self._findings()
            if self.loaded.errors or not findings:
                return
            is_changed = (not round_number and self._write_plainly(findings)) or any(
                self._rewrite(findings, phase) for phase in Phase
            )
            if not is_changed:
                return

    def changes(self) -> tuple[Change, ...]:
        return tuple(
            Change(op=op, summary=applied.summary, is_exact=applied.is_exact, places=tuple(places))
            for (op, applied), places in self._applied.items()
        )

    def traced_back(self, blockers: Sequence[Finding]) -> tuple[Finding, ...]:
        """The blockers of the model so far, in terms of the one given.

        Where a rewrite has left a change of format that the runtime lacks, the node's first blockers stand.
        """
        left = {self._origins[at.subgraph][at.operator].place for x in blockers for at in x.places}
        first = [replace(x, places=tuple(at for at in x.places if at in left)) for x in self._first_blockers]
        named = {at for x in first for at in x.places}
        found = [x for x in first if x.places]
        for finding in blockers:
            origins = (self._origins[at.subgraph][at.operator].place for at in finding.places)
            places = tuple(at for at in dict.fromkeys(origins) if at not in named)
            if places or not finding.places:
                found.append(replace(finding, places=places))
        return tuple(found)

    def _findings(self) -> list[Finding]:
        check_runtime(self.loaded, self.target, findings := Findings())
        warnings = [
            x
            for x in findings.listed(blocks=False)
            if matters(x.op, Issue(x.kind, "", "", blocks=False)) or (x.kind == "format" and x.places)
        ]
        blockers = findings.listed(blocks=True)
        if not self._applied:
            self._first_blockers = blockers
        return [*blockers, *warnings]

    def _record(self, origin: Origin | None, applied: Applied) -> None:
        places = self._applied.setdefault((origin and origin.op, applied), {})
        places.update({origin.place: None} if origin else {})

    def _write_plainly(self, findings: list[Finding]) -> bool:
        """The writer knows one way to store things, which every runtime reads."""
        lacks_options = {at for x in findings if x.kind == "format" for at in x.places}
        for graph in self.loaded.model.subgraphs:
            for node, origin in zip(graph.nodes, self._origins[graph.index], strict=True):
                operands = StoredNode(graph, node).operands
                encodings = dict.fromkeys(x.encoding for x in operands if x.encoding)
                for encoding in encodings:
                    self._record(origin, Applied(_DECODED[encoding], True))
                lacks_zeros = any(x.quantization and not x.quantization.states_zero_points for x in operands)
                if lacks_zeros or (origin.place in lacks_options and not encodings):
                    self._record(origin, _COMPLETED)
        if self._applied:
            self._adopt(self.loaded.model.subgraphs, self._origins, self.loaded.model.signatures)
        return bool(self._applied)

    def _rewrite(self, findings: list[Finding], phase: Phase) -> bool:
        model = self.loaded.model
        places = {at for x in findings for at in x.places}
        # What cannot be legalized within a loop may vanish when it is unrolled.
        with_callers, structural = phase == Phase.LAST_RESORT, phase != Phase.NODES
        troubled = {at.subgraph for x in findings for at in x.places if with_callers or x.kind == "shape"}
        graphs, origins, signatures = [], [], list(model.signatures)
        is_changed = False
        for graph in model.subgraphs:
            flagged = {node for node in graph.nodes if Place(graph.index, node.index) in places}
            if structural:
                flagged |= {node for node in graph.nodes if troubled.intersection(callees(node))}
            draft = Draft(self.loaded, graph, self.target)
            if phase == Phase.LISTS:
                flagged = {
                    node for node in graph.nodes if any(x.is_list for x in StoredNode(graph, node).operands)
                }
                # The lists get the sizes that the file's inputs give them, so no others will do.
                for index in graph.inputs if flagged and graph.index in self.loaded.entries else ():
                    draft.tensors[index] = replace(draft.tensors[index], open_axes=())
            sources, has_changes = self._walk(draft, flagged, phase)
            outputs = self._outputs(draft, sources, copies_constants=not structural)
            nodes = needed_nodes(draft.nodes, draft.tensors, list(map(outputs.__getitem__, graph.outputs)))
            ends = tuple(outputs[index] for index in graph.outputs)
            is_changed |= has_changes or ends != graph.outputs
            graphs.append(replace(draft.graph, nodes=tuple(nodes), outputs=ends))
            origins.append([sources[node] for node in nodes])
            for position, old in enumerate(signatures):
                if old.subgraph == graph.index:
                    moved = {name: outputs.get(index, index) for name, index in old.outputs.items()}
                    signatures[position] = replace(old, outputs=moved)
        if is_changed:
            self._adopt(tuple(graphs), origins, tuple(signatures))
        return is_changed

    def _walk(self, draft: Draft, flagged: set[Node], phase: Phase) -> tuple[dict[Node, Origin], bool]:
        """Keep or replace each node. Gives where each node came from, and whether anything changed."""
        stored = self.loaded.model.subgraphs[draft.graph.index]
        sources: dict[Node, Origin] = {}
        is_changed, is_tainted = False, set[int]()
        for old, origin in zip(stored.nodes, self._origins[stored.index], strict=True):
            node, count, search = draft.rewired(old), len(draft.nodes), Search(draft)
            applied = None
            if old in self.loaded.unsupported and not list(callees(old)):
                # What it means is not known, so no rewrite can be vouched for.
                pass
            elif phase != Phase.NODES:
                # A pattern is replaced at its last node, while the check may name its first.
                if old in flagged or (old.op != "WHILE" and is_tainted.intersection(old.inputs)):
                    is_tainted.update(old.outputs)
                    applied = search.restructure(node, phase)
            elif old in flagged or node.inputs != old.inputs:
                reshaped = any(draft.tensors[i].shape != stored.tensors[i].shape for i in old.outputs)
                if search.obstacles(node) or (old in flagged and not reshaped):
                    applied = search.legalize(node)
                if applied is None and reshaped:
                    is_changed = True
                    self._record(origin, _RESHAPED)
            if applied is None:
                draft.keep(node)
            for each in applied or ():
                is_changed = True
                self._record(origin, each)
            sources.update(dict.fromkeys(draft.nodes[count:], origin))
        return sources, is_changed

    def _outputs(self, draft: Draft, sources: dict[Node, Origin], copies_constants: bool) -> dict[int, int]:
        """What stands for each output, under that output's name."""
        graph, outputs = draft.graph, dict[int, int]()
        count = len(self.loaded.model.subgraphs[graph.index].tensors)
        for index in dict.fromkeys(graph.outputs):
            old, new = draft.tensors[index], draft.current(index)
            needs_copy = copies_constants and new.data is not None and self.target not in TFLM_TARGETS
            if needs_copy or (new is not old and (new.index < count or new.index in outputs.values())):
                new = self._copied(draft, new, sources)
            if needs_copy:
                self._record(None, _COPIED)
            draft.tensors[new.index] = replace(new, name=old.name, open_axes=old.open_axes)
            outputs[index] = new.index
        return outputs

    def _copied(self, draft: Draft, x: Tensor, sources: dict[Node, Origin]) -> Tensor:
        replacement = Replacement(draft, Node(index=0, op="output", inputs=(), outputs=()), is_exact=True)
        y = draft.adopt(replace(x, data=None, is_variable=False))
        if x.data is None:
            op, inputs = "RESHAPE", (x, replacement.constant(list(x.shape)))
        elif x.rank:
            op, inputs = "GATHER", (x, replacement.constant(range(x.shape[0])))
        else:
            op, inputs = "GATHER", (replacement.reshape(x, (1,)), replacement.constant(0))
        node = Node(index=0, op=op, inputs=tuple(each.index for each in inputs), outputs=(y.index,))
        draft.keep(node)
        sources[draft.nodes[-1]] = next(reversed(sources.values()), Origin(Place(draft.graph.index, 0), op))
        return y

    def _adopt(
        self, graphs: tuple[Subgraph, ...], origins: list[list[Origin]], signatures: tuple[Signature, ...]
    ) -> None:
        old = self.loaded.model
        metadata = {name: content for name, content in old.metadata.items() if name != OFFLINE_PLAN}
        if len(metadata) < len(old.metadata):
            self._record(None, _UNPLANNED)
        model = replace(old, subgraphs=graphs, signatures=signatures, metadata=metadata)
        self._origins = [origins[index] for index in reachable(model)]
        tidy = renumbered(model, [len(graph.tensors) for graph in old.subgraphs])
        self.loaded = LoadedModel(
            with_zipped_files_of(self.loaded.content, serialize(tidy)), self.loaded.limits
        )
