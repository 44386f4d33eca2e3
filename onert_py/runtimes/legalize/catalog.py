"""The table of rewrites, filled by the `rewrites` decorator."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias, TypeVar

from onert_py.base.families import import_all
from onert_py.graph import Tensor
from onert_py.runtimes.legalize.replacement import Replacement
from onert_py.runtimes.rulebook import EVERY_OPERATOR

Build: TypeAlias = Callable[[Replacement], Tensor | Sequence[Tensor]]
"""Adds nodes to the replacement, and gives what stands for the node's outputs. It may raise `Declined`."""
_Build = TypeVar("_Build", bound=Build)


class Cost(IntEnum):
    """The search takes the lowest cost at which a node can be legalized. The first three are exact."""

    FREE = 0
    SMALL = 1
    LARGE = 2
    """It adds a table to the file, or many operators."""
    NEAR = 3
    """It rounds otherwise."""
    IN_FLOAT = 4


class Phase(IntEnum):
    """A round applies the first phase that changes anything. All but `NODES` replace more than their node."""

    LISTS = 0
    PATTERNS = 1
    WITHIN_LOOPS = 2
    NODES = 3
    LAST_RESORT = 4


@dataclass(frozen=True)
class Rewrite:
    summary: str
    cost: Cost
    build: Build
    phase: Phase


_REWRITES: defaultdict[str, list[Rewrite]] = defaultdict(list)


def rewrites(
    ops: str, summary: str, cost: Cost = Cost.SMALL, *, phase: Phase = Phase.NODES
) -> Callable[[_Build], _Build]:
    """`ops` are names, with spaces between. A rewrite need not ask whether it helps: the search does."""

    def register(build: _Build) -> _Build:
        for op in ops.split():
            _REWRITES[op].append(Rewrite(summary, cost, build, phase))
        return build

    return register


def rewrites_of(op: str, phase: Phase) -> list[Rewrite]:
    import_all("onert_py.runtimes.legalize.rewrites")
    found = (*_REWRITES.get(op, ()), *_REWRITES[EVERY_OPERATOR])
    return [rewrite for rewrite in found if rewrite.phase == phase]
