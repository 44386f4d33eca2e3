"""What a caller asks of the rewrite."""

from typing import NamedTuple

from onert_py.base.roundings import DEFAULT_ROUNDINGS, Roundings
from onert_py.errors import InputError
from onert_py.kernels.target import Target


class Hop(NamedTuple):
    """How a window moves, and what is to run it."""

    rows: int
    time_axis: int | None = None
    device: Target | None = None
    """Only as many layers stream as fit its `ram`."""
    roundings: Roundings = DEFAULT_ROUNDINGS
    """The kept rows start as what this arithmetic gives for zeros."""
    rings: bool = True
    """They pay only where a variable is updated in place. TFLM copies it on each read and each write."""


def hop_of(
    rows: int | None,
    time_axis: int | None,
    device: Target | None = None,
    roundings: Roundings = DEFAULT_ROUNDINGS,
    rings: bool = True,
) -> Hop | None:
    """From a user's options."""
    if rows is None and time_axis is not None:
        raise InputError("a time axis needs a hop")
    if rows is not None and rows < 1:
        raise InputError(f"the hop must be at least 1, not {rows}")
    return None if rows is None else Hop(rows, time_axis, device, roundings, rings)
