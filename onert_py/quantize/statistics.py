"""What the samples show of each float tensor's values, and the range that holds them with the least error."""

import math
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.quantize.samples import Progress, Samples, float_probe, output_chunks

# Clipping pays only for the few largest values, so those are all that is kept.
_TAIL, _TOP_SAMPLES, _CANDIDATES = 1024, 8, 48
_LARGEST = float(np.finfo(FLOAT32).max)
# Attention masks add -10,000 or less.
_MASKED = -9e3


class Range(NamedTuple):
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def __or__(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high))

    def within(self, limit: "Range") -> "Range":
        return Range(*(min(max(end, limit.low), limit.high) for end in self))


ZERO, UNLIMITED = Range(0, 0), Range(-math.inf, math.inf)


def union(*ranges: Range) -> Range:
    return reduce(or_, ranges)


def extremes_of(constant: Array) -> Range:
    """With zero. An infinity counts as a huge value."""
    values = np.clip(np.nan_to_num(constant), -_LARGEST / 2, _LARGEST / 2)
    return Range(float(values.min(initial=0)), float(values.max(initial=0)))


class _Tail:
    """The largest values, and the largest of each sample."""

    def __init__(self) -> None:
        self.values = np.zeros(_TAIL, FLOAT32)
        self.peaks = np.zeros(_TOP_SAMPLES + 1, FLOAT32)

    def add(self, rows: Array) -> None:
        self.values = _largest(self.values, rows[rows > self.values.min()])
        self.peaks = _largest(self.peaks, rows.max(axis=1))

    def best_end(self, limit: float, other_end: float, noise: float, may_clip: bool) -> float:
        """Where clipping and rounding cost least. Rounding costs `noise` times the width squared."""
        values = np.minimum(self.values.astype(FLOAT64), limit)
        peaks = np.sort(np.minimum(self.peaks[self.peaks > 0].astype(FLOAT64), limit))
        if (top := values.max()) <= 0:
            return 0
        # New samples will pass the largest value seen, by about as much as the top few pass one another.
        excess = max(peaks[1:].mean() - peaks[0] if len(peaks) > 1 else 0, 1e-9 * top)
        beyond = np.minimum(top + excess * np.linspace(0, 12, _CANDIDATES), min(limit, 4 * top))
        ends = np.hstack([beyond, np.linspace(top, max(values.min(), top / 4), _CANDIDATES * may_clip)])
        clipped = np.square(np.maximum(values - ends[:, None], 0)).sum(axis=1)
        unseen = 2 * excess**2 * np.exp(-np.maximum(ends - top, 0) / excess)
        return float(ends[np.argmin(clipped + unseen + noise * (ends + other_end) ** 2)])


def _largest(kept: Array, new: Array) -> Array:
    return np.partition(np.hstack([kept, new]), len(new))[len(new) :] if len(new) else kept


class Statistics:
    def __init__(self) -> None:
        self._upper, self._lower = _Tail(), _Tail()
        self._nonzeros = 0
        self.channel_peaks = np.zeros(1, FLOAT32)
        """The largest magnitude at each index of the last axis."""
        self.least_row_peak = math.inf
        """Over the rows along the last axis that are not wholly masked, the least of their largest values."""
        self.least_magnitude = math.inf
        """Of the values that are not zero."""

    def add(self, values: Array, in_detail: bool) -> None:
        """`values` are stacked over samples. `least_row_peak` and `least_magnitude` need `in_detail`."""
        values = np.clip(values, -_LARGEST, _LARGEST)
        samples, rows = values.reshape(len(values), -1), values.reshape(-1, (1, *values.shape[1:])[-1])
        self._upper.add(samples)
        self._lower.add(-samples)
        self._nonzeros += int(np.count_nonzero(samples != 0))
        magnitudes = np.abs(values).max(axis=0).reshape(-1, rows.shape[1])
        self.channel_peaks = np.maximum(self.channel_peaks, magnitudes.max(axis=0))
        if in_detail:
            peaks = rows.max(axis=1)
            self.least_row_peak = float(
                peaks[peaks > _MASKED].min(initial=min(self.least_row_peak, _LARGEST))
            )
            self.least_magnitude = float(
                np.abs(rows[rows != 0]).min(initial=min(self.least_magnitude, _LARGEST))
            )

    @property
    def extremes(self) -> Range:
        """With zero, as every quantized range has it."""
        return Range(-float(self._lower.values.max()), float(self._upper.values.max()))

    def best_range(self, steps: int, limit: Range = UNLIMITED, may_clip: bool = False) -> Range:
        """For a type of so many steps. Values beyond `limit` are as good as the limit."""
        limit |= ZERO
        seen, noise = self.extremes.within(limit), self._nonzeros / (12 * steps**2)
        high = self._upper.best_end(limit.high, -seen.low, noise, may_clip)
        return Range(-self._lower.best_end(-limit.low, high, noise, may_clip), high)


def observe(loaded: LoadedModel, samples: Samples, progress: Progress) -> dict[int, Statistics]:
    """Of each float tensor that is no constant, by index. State is seen both reset and carried over."""
    graph = loaded.model.subgraphs[0]
    used = [*graph.inputs, *(i for node in graph.nodes for i in (*node.inputs, *node.outputs) if i >= 0)]
    tensors = [loaded.inferred(graph, index) for index in dict.fromkeys(used)]
    floats = [x for x in tensors if x.dtype == FLOAT32 and x.size and graph.tensors[x.index].data is None]
    found = {x.index: Statistics() for x in floats if not x.is_dynamic}
    detailed = {i for node in graph.nodes if node.op in ("DIV", "MUL", "SOFTMAX") for i in node.inputs}
    net = float_probe(loaded, found)
    modes, done = (False, True) if loaded.states else (False,), 0
    for is_stream in modes:
        for chunk in output_chunks(net, replace(samples, is_stream=is_stream)):
            for (index, statistics), values in zip(found.items(), chunk, strict=False):
                if np.isnan(values).any():
                    raise InputError(
                        f"the float model computes NaN in {graph.tensors[index].name!r} for some of the "
                        "samples. Check that they are scaled as in training."
                    )
                statistics.add(values, index in detailed)
            done += len(chunk[0]) if chunk else 0
            progress("Finding the ranges", done, len(modes) * len(samples))
    return found
