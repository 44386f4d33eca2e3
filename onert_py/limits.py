"""The bounds that keep a damaged or hostile model from exhausting the process."""

from dataclasses import dataclass

from onert_py.base.units import byte_count
from onert_py.errors import LimitError

# About what these cost the NumPy backend, in multiply-adds.
WORK_PER_ELEMENT = 32
WORK_PER_READ = 2
WORK_PER_TAP = 8
"""A value that a window or a reduction reads, with no matrix product to speed it."""
WORK_PER_SCATTERED = 128
"""An element that is added or written at an index from data."""
WORK_PER_CALL = 1 << 15
"""An iteration of a Python loop that makes a few small NumPy calls."""
WORK_PER_TIME_STEP = 1 << 18


def search_work(searches: int, among: int) -> int:
    """What it costs to find, or to sort, so many values among so many."""
    return WORK_PER_TAP * searches * among.bit_length()


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Upper bounds, far above what a microcontroller model needs.

    `tensor_elements` and `work` hold at the file's own input shapes, and grow with the caller's batch.
    """

    file_bytes: int = 1 << 30
    tensors: int = 200_000
    operators: int = 100_000
    rank: int = 16
    tensor_elements: int = 1 << 24
    """Of one input or computed tensor. NumPy kernels need some tens of bytes for each."""
    work: int = 1 << 33
    """The multiply-adds of one run, with charges for what else it does: see docs/limits.md."""
    arena_bytes: int = 1 << 30
    scratch_bytes: int = 1 << 30
    subgraph_depth: int = 16
    while_iterations: int = 100_000
    unpacked_bytes: int = 1 << 30

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float):
                object.__setattr__(self, name, byte_count(value))

    def check(self, limit: str, amount: int, what: str) -> None:
        """Refuse an `amount` of `what` that passes the field named `limit`."""
        allowed = getattr(self, limit)
        if amount > allowed:
            raise LimitError(
                f"{what} is {amount:,}, over the limit of {allowed:,}. "
                f"If that is intended, raise the limit `{limit}`."
            )


DEFAULT_LIMITS = Limits()
