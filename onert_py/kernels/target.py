"""What a program is compiled for. The host and the export differ in nothing else."""

from dataclasses import dataclass, replace
from typing import Literal

from onert_py.base.arrays import CACHE_LINE
from onert_py.errors import InputError
from onert_py.graph import Node
from onert_py.memory.placement import ALIGNMENT

# Each core's instruction set names its file in csrc/chips/.
CORES = {
    "cortex-m0": "thumb1",
    "cortex-m3": "thumb2",
    "cortex-m4": "dsp",
    "cortex-m7": "dsp",
    "cortex-m33": "dsp",
    "cortex-m55": "helium",
    "cortex-m85": "helium",
    "rv32imc": "rv32",
}
MOST_COMPACT = 2
"""The compactness at which a core's own kernels give way to the portable ones."""


@dataclass(frozen=True, kw_only=True)
class Target:
    core: str
    """`host`, one of `CORES`, or `any` for an export that suits every C99 compiler."""
    isa: str
    """`numpy`, `portable`, or the instruction set whose own kernels may be used."""
    alignment: int = ALIGNMENT
    ram: int | Literal["min"] | None = None
    """The most bytes that the arena may take, even at a cost in speed."""
    flash: int | None = None
    """The same for code and constants."""
    compactness: int = 0
    """How much speed lowerings give up for flash. At 1 they add no table and widen no weights."""
    compact_nodes: frozenset[tuple[Node, int]] = frozenset()
    """The nodes whose compactness is higher than that, and what it is."""
    pushes_rows: bool = False
    """The caller hands over the first input a row at a time."""
    keeps_every_tensor: bool = False
    """Someone looks at each operator's outputs, so no pass may merge or remove one."""

    @property
    def is_device(self) -> bool:
        """The calls are exported, so every step needs C, and RAM and flash count beside speed."""
        return self.core != "host"

    def for_node(self, node: Node) -> "Target":
        """The target to lower the node's step for."""
        levels = [level for each, level in self.compact_nodes if each is node]
        return replace(self, compactness=max(self.compactness, *levels)) if levels else self


def host_target(isa: str | None) -> Target:
    """`isa` is None for the NumPy backend."""
    # A vector that straddles two cache lines costs two accesses.
    return Target(
        core="host", isa=isa or "numpy", alignment=ALIGNMENT if isa in (None, "portable") else CACHE_LINE
    )


def device_target(
    core: str | None = None,
    *,
    ram: int | Literal["min"] | None = None,
    flash: int | None = None,
    push_rows: bool = False,
) -> Target:
    if core is not None and core not in CORES:
        raise InputError(f"there is no target {core!r}; choose from {', '.join(CORES)}")
    if ram not in (None, "min") and not (isinstance(ram, int) and ram >= 0):
        raise InputError(f'ram must be a number of bytes or "min", not {ram!r}')
    isa = CORES[core] if core else "portable"
    return Target(core=core or "any", isa=isa, ram=ram, flash=flash, pushes_rows=push_rows)
