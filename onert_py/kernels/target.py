"""What a program is compiled for. The host and a chip differ in nothing else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from onert_py.base.records import record
from onert_py.graph import Node
from onert_py.graph.step import Step
from onert_py.kernels.form import Code, Lowered, all_calls
from onert_py.memory.placement import ALIGNMENT

Lowering: TypeAlias = Callable[[Step, "Target"], Lowered | None]
"""Gives the C calls that run a step. It returns None for a step that is not its kind, or raises Declined."""


class Declined(Exception):
    """A core's lowering leaves a step of its kind to the next lowering. `profile` shows the message."""


MOST_COMPACT = 2
"""The compactness at which a core's own kernels give way to the portable ones."""


def accepts_all(params: object) -> bool:
    return True


class Override(NamedTuple):
    """A core's faster version of a portable kernel, with the same params, operands and overlap offset."""

    kernel: str
    accepts: Callable[[object], bool] = accepts_all
    needs: str = ""
    """What `accepts` asks for, in words."""


class Costs(NamedTuple):
    """Estimates of instructions, good enough to rank schedules."""

    per_mac: float
    per_value: float
    """For each element that is written, or that is read by a step with no products."""
    tile_pixels: int
    """The pixels that share one pass over the weights."""
    per_moved_byte: float
    per_accumulated_mac: float
    """In a dense layer that takes rows as they come."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Core:
    """A processor, as the compiler sees it. Each is defined in its own folder of `onert_py/cores/`."""

    name: str
    is_device: bool
    """Its calls leave this process, so every step needs C, and RAM and flash count beside speed."""
    lowerings: tuple[Lowering, ...]
    """They are tried in order, before the portable ones."""
    overrides: Mapping[str, Override]
    """By the name of the portable kernel that each replaces."""
    costs: Costs
    alignment: int
    """Of every tensor in the arena."""

    def __repr__(self) -> str:
        return f"<core {self.name}>"


ANY_CORE = Core(
    name="any",
    is_device=True,
    lowerings=(),
    overrides={},
    costs=Costs(per_mac=2.5, per_value=20, tile_pixels=2, per_moved_byte=0.7, per_accumulated_mac=3.0),
    alignment=ALIGNMENT,
)
"""For C that suits every C99 compiler."""


@record(eq=True, kw_only=True)
class Target:
    """A core, and what is scarce on it."""

    core: Core
    ram: int | Literal["min"] | None = None
    """The most bytes that the arena may take, even at a cost in speed."""
    flash: int | None = None
    """The same for code and constants."""
    compactness: int = 0
    """How much speed lowerings give up for flash. At 1 they add no table and widen no weights."""
    compact_nodes: frozenset[tuple[Node, int]] = frozenset()
    """The nodes whose compactness is higher than that, and what it is."""
    unpacks_weights: Literal[False, "whole or in slices", "in slices"] = False
    """Four-bit weights are unpacked into scratch, as with any compactness. compiler/narrowing.py sets it."""
    unpacked_nodes: frozenset[Node] = frozenset()
    """The nodes inside a loop or a branch for which that is "in slices"."""
    wait_states: int = 0
    """The cycles that a read of flash waits if it misses the cache."""
    spare_ram: int = 0
    """The scratch that a lowering may take to go faster. compiler/spending.py sets it for each step."""
    spare_flash: int = 0
    """The bytes of constants that may be added to go faster."""
    saves_code: bool = False
    """All depthwise layers share one kernel, since the model is small. compiler/fitting.py sets it."""
    pushes_rows: bool = False
    """The caller hands over the first input a row at a time."""
    step_work: int | None = None
    """The most work in one call of a kernel, in multiply-adds or the like. Longer layers are split."""
    keeps_every_tensor: bool = False
    """Someone looks at each operator's outputs, so no pass may merge or remove one."""
    kernels: frozenset[str] | None = None
    """Those that the chip's interpreter has. None is all of them."""

    @property
    def is_device(self) -> bool:
        return self.core.is_device

    @property
    def alignment(self) -> int:
        return self.core.alignment

    def has(self, kernel: str) -> bool:
        return self.kernels is None or kernel in self.kernels

    def can_run(self, code: Code) -> bool:
        return self.kernels is None or all(call.kernel in self.kernels for call in all_calls(code))

    def for_node(self, node: Node) -> "Target":
        """The target to lower the node's step for."""
        levels = [level for each, level in self.compact_nodes if each is node]
        own = replace(self, unpacks_weights="in slices") if node in self.unpacked_nodes else self
        return replace(own, compactness=max(self.compactness, *levels)) if levels else own
