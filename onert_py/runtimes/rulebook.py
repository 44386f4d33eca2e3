"""What a runtime refuses or gets wrong, as rules on one operator. Each runtime's `rules` declares its own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from onert_py.base.families import import_all
from onert_py.errors import OnertError
from onert_py.runtimes.findings import Issue, Kind
from onert_py.runtimes.stored_node import StoredNode

Test = TypeVar("Test", bound=Callable[[StoredNode], object])
Check: TypeAlias = Callable[[StoredNode], Iterable[Issue]]

EVERY_OPERATOR = "*"

_PACKAGES = {
    "tflm": "onert_py.runtimes.tflm.rules",
    "tflm-cmsis-nn": "onert_py.runtimes.tflm.rules",
    "onert-micro": "onert_py.runtimes.onert_micro.rules",
    "litert": "onert_py.runtimes.litert",
}


@dataclass(frozen=True)
class Rule:
    runtimes: tuple[str, ...]
    check: Check
    issue: Issue | None = None
    """The one issue that it gives, if its words are fixed."""

    def issues(self, view: StoredNode, is_well_formed: bool = True) -> list[Issue]:
        try:
            return list(self.check(view))
        except OnertError:
            # The node lacks a scale that the rule reads, so it is not of the kind that the rule is about.
            return []
        except (ArithmeticError, LookupError, TypeError, ValueError):
            if is_well_formed:
                raise
            return []


_RULES: defaultdict[str, list[Rule]] = defaultdict(list)


class Rulebook:
    """Decorators that declare rules for some runtimes. `ops` are names, with spaces between."""

    def __init__(self, *runtimes: str) -> None:
        self.runtimes = runtimes

    def refuses(self, ops: str, summary: str, remedy: str, kind: Kind = "limit") -> Callable[[Test], Test]:
        """Where the test holds, the runtime returns an error or aborts."""
        return self._declaring(ops, Issue(kind, summary, remedy))

    def is_wrong(
        self, ops: str, summary: str, remedy: str, *, is_minor: bool = False
    ) -> Callable[[Test], Test]:
        """Where the test holds, it gives other values. A minor fault costs a step, or needs a rare input."""
        return self._declaring(ops, Issue("fault", summary, remedy, blocks=not is_minor))

    def checks(self, ops: str) -> Callable[[Check], Check]:
        """For a rule whose words depend on the node: the function yields the issues."""

        def declare(check: Check) -> Check:
            self._add(ops, Rule(self.runtimes, check))
            return check

        return declare

    def _declaring(self, ops: str, issue: Issue) -> Callable[[Test], Test]:
        def declare(test: Test) -> Test:
            self._add(ops, Rule(self.runtimes, lambda view: [issue] if test(view) else [], issue))
            return test

        return declare

    def _add(self, ops: str, rule: Rule) -> None:
        for op in ops.split():
            _RULES[op].append(rule)


def rule_issues(runtime: str, view: StoredNode, is_well_formed: bool = True) -> Iterator[Issue]:
    """A rule may count on the node being well formed. If it may not be, a rule that trips on it is silent."""
    import_all(_PACKAGES[runtime])
    for rule in (*_RULES.get(EVERY_OPERATOR, ()), *_RULES.get(view.op, ())):
        if runtime in rule.runtimes:
            yield from rule.issues(view, is_well_formed)


def all_rules() -> dict[str, list[Rule]]:
    """Of every runtime, by operator."""
    for package in _PACKAGES.values():
        import_all(package)
    return dict(_RULES)
