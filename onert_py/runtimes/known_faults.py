"""The rules that say where another runtime is plainly wrong, or rounds differently."""

from dataclasses import dataclass

from onert_py.graph import Node, Subgraph
from onert_py.runtimes.rulebook import EVERY_OPERATOR, all_rules
from onert_py.runtimes.stored_node import StoredNode


@dataclass(frozen=True)
class KnownFault:
    runtimes: tuple[str, ...]
    op: str
    summary: str
    remedy: str

    @property
    def runtime(self) -> str:
        return self.runtimes[0]


def all_faults() -> list[KnownFault]:
    return [
        KnownFault(rule.runtimes, op, rule.issue.summary, rule.issue.remedy)
        for op, rules in all_rules().items()
        for rule in rules
        if rule.issue and rule.issue.kind == "fault"
    ]


def faults_of(subgraph: Subgraph, node: Node) -> list[KnownFault]:
    rules = all_rules()
    return [
        KnownFault(rule.runtimes, node.op, issue.summary, issue.remedy)
        for rule in (*rules.get(EVERY_OPERATOR, ()), *rules.get(node.op, ()))
        for issue in rule.issues(StoredNode(subgraph, node))
        if issue.kind == "fault"
    ]
