"""The arena plan of one program."""

from collections.abc import Mapping

from onert_py.base.records import record
from onert_py.base.views import result
from onert_py.memory.placement import ALIGNMENT


@result
@record(eq=True, kw_only=True)
class Plan:
    arena_bytes: int
    """Activations and scratch. State lives apart."""
    lower_bound: int
    """The most bytes alive at once: no placement of these blocks needs less."""
    offsets: Mapping[int, int]
    """Each activation's offset, by tensor index."""
    scratch_offsets: tuple[int, ...]
    """For each step."""
    scratch_bytes: tuple[int, ...]
    dynamic_tensors: tuple[int, ...]
    """The tensors whose size depends on data. They live outside the arena."""
    alignment: int = ALIGNMENT
