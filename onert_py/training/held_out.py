"""Parting a data set, so that the samples which measure a model tell it nothing while it learns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from onert_py.base.arrays import Array
from onert_py.data.samples import Span
from onert_py.errors import InputError
from onert_py.training.data_set import TrainingSet


def parted(data_set: TrainingSet, share: float, seed: int) -> tuple[TrainingSet, TrainingSet]:
    """Those to learn from, and a random share to hold out. Each class gives its share."""
    classes = data_set.targets if data_set.has_classes else np.zeros(len(data_set), int)
    rng = np.random.default_rng(seed)
    if data_set.spans:
        is_held = _stretches(data_set.spans, classes, share, rng)
        is_learnt = ~_overlapping(data_set.spans, is_held)
    else:
        is_held = _scattered(classes, share, rng)
        is_learnt = ~is_held
    if is_held.all() or not is_held.any():
        raise InputError(
            f"{share:g} of {len(data_set):,} samples cannot be held out: one part would be empty"
        )
    if data_set.spans and set(classes[is_learnt]) != set(classes):
        raise InputError(
            "every window of a class overlaps one that is held out, so it has none to learn from. "
            "Hold out a smaller share, or give --held-out a log of its own."
        )
    return data_set.taken(np.flatnonzero(is_learnt)), data_set.taken(np.flatnonzero(is_held))


def _scattered(classes: Array, share: float, rng: np.random.Generator) -> Array:
    size, count = len(classes), round(share * len(classes))
    order = rng.permutation(size)
    order = order[np.argsort(classes[order], kind="stable")]
    is_held = np.zeros(size, bool)
    is_held[order[(2 * np.arange(count) + 1) * size // max(2 * count, 1)]] = True
    return is_held


def _stretches(spans: Sequence[Span], classes: Array, share: float, rng: np.random.Generator) -> Array:
    """Neighbouring windows are alike, so a class gives whole logs if it can, and else one stretch of time."""
    logs = np.unique([span.log for span in spans], return_inverse=True)[1]
    # All classes take their stretch at the same place, so that few windows border on one.
    place, is_held = rng.random(), np.zeros(len(spans), bool)
    for each in np.unique(classes):
        members = np.flatnonzero(classes == each)
        count = round(share * len(members))
        members = members[np.argsort(rng.permutation(logs.max() + 1)[logs[members]], kind="stable")]
        ends_of_logs = (np.flatnonzero(np.diff(logs[members])) + 1).tolist()
        whole = min(ends_of_logs, key=lambda end: abs(end - count), default=0)
        if abs(whole - count) <= min(count, len(members) - count) / 2:
            is_held[members[:whole]] = True
        else:
            start = round(place * (len(members) - count))
            is_held[members[start : start + count]] = True
    return is_held


def _overlapping(spans: Sequence[Span], is_held: Array) -> Array:
    """The windows that share a step with a held-out one. All are as long, and each log's are in order."""
    starts: dict[str, list[int]] = defaultdict(list)
    for span in compress(spans, is_held):
        starts[span.log].append(span.start)

    def overlaps(span: Span) -> bool:
        held = starts[span.log]
        return bisect_right(held, span.start - span.steps) < bisect_right(held, span.start + span.steps - 1)

    return np.array([overlaps(span) for span in spans])
