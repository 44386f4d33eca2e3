"""How closely one model's outputs follow another's."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT64, Array

MOST_SNR_DB = 200.0
"""What equal outputs get, since JSON has no infinity."""


class Fidelity(NamedTuple):
    snr_db: float | None
    """The reference's power over that of the difference. None if the reference is all zeros, or infinite."""
    agreement: float | None
    """The share of samples whose largest value is at the same place. None if a sample has one value."""


def fidelity(samples: Iterable[tuple[Array, Array]]) -> Fidelity:
    """From each sample's real values: a model's, then the reference's. No sample is kept."""
    signal = noise = 0.0
    ranked = agreeing = 0
    for values, reference in samples:
        ours, theirs = (np.ravel(x).astype(FLOAT64) for x in (values, reference))
        with np.errstate(all="ignore"):
            signal += float(np.square(theirs).sum())
            noise += float(np.square(ours - theirs).sum())
        if theirs.size > 1:
            ranked += 1
            agreeing += int(ours.argmax() == theirs.argmax())
    snr_db = None
    if signal and math.isfinite(signal + noise):
        snr_db = min(10 * (math.log10(signal) - math.log10(noise)), MOST_SNR_DB) if noise else MOST_SNR_DB
    return Fidelity(snr_db, agreeing / ranked if ranked else None)
