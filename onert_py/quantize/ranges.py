"""Chooses each tensor's range, from the outputs backwards: what a tensor must hold depends on its readers.

A softmax cannot tell a masked score from a very low one, nor a max pool the lowest float from the least of
its input. So such values saturate, and cost the others no precision.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, DType
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.graph import Tensor
from onert_py.graph.traits import Scale
from onert_py.ops.fused_activation import float_range
from onert_py.ops.registry import operator_traits
from onert_py.quantize.scales import NARROWEST_RANGE
from onert_py.quantize.schemes import Scheme, has_floats
from onert_py.quantize.statistics import UNLIMITED, ZERO, Range, Statistics
from onert_py.quantize.variables import resource_variables
from onert_py.runtimes.stored_node import StoredNode

# Beyond these, an input changes the result by under half a step of int8, or of int16.
_SATURATION = {"LOGISTIC": (6.25, 11.1), "TANH": (3.2, 5.9), "SOFTMAX": (12, 17)}
# These keep their input's scale, but mix its values. Any other that keeps it picks among them.
_BLENDING = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR")
_PIXEL_RANGES = (Range(0, 1), Range(-1, 1), Range(0, 255), Range(-128, 127))
# How many times narrower than the whole a part of a joined output may be, in each type.
_MOST_UNEQUAL = {INT8: 16, INT16: 2048}
_WIDEST = 1e30


class Need(NamedTuple):
    """What a reader asks of one of its inputs."""

    limit: Range = UNLIMITED
    """Values beyond it may as well be at its ends."""
    shared: Range | None = None
    """The range that would spare a QUANTIZE before the reader."""
    allows_clipping: bool = True


@dataclass
class Calibration:
    ranges: dict[int, Range] = field(default_factory=dict)
    """By tensor."""
    limits: dict[tuple[int, int], Range] = field(default_factory=dict)
    """Of constants, by node and position."""
    types: dict[int, DType] = field(default_factory=dict)
    """In which each node with float operands is to compute."""
    tables: set[int] = field(default_factory=set)
    """The nodes that look their results up."""
    wide_inputs: set[int] = field(default_factory=set)
    """The model's inputs that need int16, whatever the scheme."""
    warnings: list[str] = field(default_factory=list)


def calibrate(
    loaded: LoadedModel, statistics: Mapping[int, Statistics], scheme: Scheme, may_clip: bool
) -> Calibration:
    chooser = _Chooser(loaded, statistics, scheme, may_clip)
    return chooser.choose()


def keeps_scale(view: StoredNode) -> bool:
    return operator_traits(view.op).scale is Scale.KEPT


class _Chooser:
    def __init__(
        self, loaded: LoadedModel, statistics: Mapping[int, Statistics], scheme: Scheme, may_clip: bool
    ) -> None:
        self.graph, self.statistics, self.may_clip = loaded.model.subgraphs[0], statistics, may_clip
        self.is_wide = scheme.activations == INT16
        self.views = [StoredNode(self.graph, node) for node in self.graph.nodes]
        self.result = Calibration()
        self.needs: defaultdict[int, list[Need]] = defaultdict(list)
        for view in filter(has_floats, self.views):
            is_seen = all(x.index in statistics or x.data is not None for x in _floats(view.operands))
            self.result.types[view.node.index] = scheme.type_of(view) if is_seen else FLOAT32
        self.result.tables = {view.node.index for view in self.views if scheme.needs_table(view)}
        self.variables = [x for x in resource_variables(loaded) if x.initial.dtype == FLOAT32]
        for variable in self.variables:
            self.result.types |= dict.fromkeys(
                (view.node.index for view in variable.users), scheme.activations
            )

    def choose(self) -> Calibration:
        self._keep_spectrograms_in_float()
        self._widen_joined_outputs()
        held = [
            reduce(or_, (self._extremes(x) for view in each.users for x in _floats(view.operands)), ZERO)
            for each in self.variables
        ]
        # A variable is read before it is assigned, so the first walk only finds what its readers need.
        for _ in range(2 if self.variables else 1):
            self.needs.clear()
            self._walk(
                {
                    x.node.index: span
                    for each, span in zip(self.variables, held, strict=True)
                    for x in each.users
                }
            )
            held = [
                reduce(or_, (self.result.ranges.get(view.y.index, ZERO) for view in each.users), span)
                for each, span in zip(self.variables, held, strict=True)
            ]
        self._widen_dead_tensors()
        return self.result

    def _walk(self, held: Mapping[int, Range]) -> None:
        ranges = self.result.ranges
        for index in self.graph.outputs:
            self.needs[index].append(Need(allows_clipping=False))
        for view in reversed(self.views):
            for y in view.outputs:
                if y.index in self.statistics:
                    ranges[y.index] = self._range(y.index, _clamp(view))
                    if keeps_scale(view) and _floats(view.inputs) == [view.x] and view.x.data is not None:
                        # Other indices will pick rows of an embedding that the samples did not.
                        ranges[y.index] |= self._extremes(view.x)
            if view.node.index in held:
                self.needs[view[1].index].append(Need(shared=held[view.node.index], allows_clipping=False))
                continue
            for position, need in self._needs_of(view):
                self.needs[view[position].index].append(need)
                self.result.limits[view.node.index, position] = need.limit
        for index in self.statistics.keys() - ranges.keys() - set(self.graph.inputs):
            ranges[index] = self.statistics[index].extremes
        for index in self.statistics.keys() & self.graph.inputs:
            ranges[index] = self._input_range(index)

    def _range(self, index: int, clamp: Range) -> Range:
        needs = self.needs[index] or [Need()]
        limit = reduce(or_, (need.limit for need in needs)).within(clamp)
        may_clip = self.may_clip and all(need.allows_clipping for need in needs)
        own = self.statistics[index].best_range(self._steps, limit, may_clip)
        shared = [need.shared for need in needs if need.shared]
        if shared and all(need.shared == need.limit for need in needs):
            own = min(shared, key=lambda each: each.width)
            if len(set(shared)) > 1:
                own = self.statistics[index].best_range(self._steps, limit, may_clip) | own
        for each in shared:
            # A QUANTIZE costs less than halving the precision that the other readers get.
            if len(needs) == 1 or (own | each).width <= 2 * own.width:
                own |= each
        return self._checked(index, own)

    def _input_range(self, index: int) -> Range:
        """Nothing that was seen is clipped, but for a mask. Pixels get one step each."""
        statistics = self.statistics[index]
        seen = statistics.extremes
        for usual in _PIXEL_RANGES if self.graph.tensors[index].rank >= 3 else ():
            if seen | usual == usual and seen.width > 0.9 * usual.width:
                return usual
        needed = seen.within(reduce(or_, (need.limit for need in self.needs[index] or [Need()])) | ZERO)
        is_mask = seen.width > 100 * needed.width > 0
        return self._checked(index, needed if is_mask else statistics.best_range(self._steps))

    def _checked(self, index: int, span: Range) -> Range:
        if span.width > _WIDEST:
            raise InputError(
                f"the float model computes infinite or huge values in {self.graph.tensors[index].name!r}, "
                "which no scale can hold. Check that the samples are scaled as in training."
            )
        return span

    @property
    def _steps(self) -> int:
        return 32767 if self.is_wide else 255

    def _needs_of(self, view: StoredNode) -> Iterator[tuple[int, Need]]:
        positions = [i for i in range(len(view.node.inputs)) if view[i].dtype == FLOAT32]
        results = [self.result.ranges[y.index] for y in view.outputs if y.index in self.statistics]
        for position in positions:
            need = self._need(view, position, reduce(or_, results)) if results else None
            yield position, need or Need(allows_clipping=False)

    def _need(self, view: StoredNode, position: int, result: Range) -> Need:
        if view.op in _BLENDING:
            return Need(shared=result)
        if keeps_scale(view) or view.op.startswith("RELU"):
            is_alike = self.result.types[view.node.index] == (INT16 if self.is_wide else INT8)
            return Need(result, result if is_alike else None, allows_clipping=False)
        if view.op == "SOFTMAX" and view.options.beta > 0 and view.x.index in self.statistics:
            depth = _SATURATION[view.op][self.is_wide] / view.options.beta
            return Need(
                Range(self.statistics[view.x.index].least_row_peak - depth, np.inf), allows_clipping=False
            )
        if view.op in ("LOGISTIC", "TANH"):
            end = _SATURATION[view.op][self.is_wide]
            return Need(Range(-end, end))
        if view.op == "HARD_SWISH":
            return Need(Range(-3, np.inf))
        if view.op in ("ADD", "MUL", "SUB") and result.width:
            return Need(self._operand_limit(view, position, result))
        return Need()

    def _operand_limit(self, view: StoredNode, position: int, result: Range) -> Range:
        """Past it, the result is outside its own range whatever the other operand holds."""
        other = view[1 - position]
        if view.op == "MUL":
            if view[position].data is None or other.index not in self.statistics:
                return UNLIMITED
            end = max(-result.low, result.high) / self.statistics[other.index].least_magnitude
            # Only a mask's factor is so far out.
            return Range(-end, end) if self._extremes(view[position]).width > 100 * end > 1e-20 else UNLIMITED
        low, high = self._extremes(other)
        # New samples may bring the other operand a little further than these have.
        if other.data is None:
            low, high = 1.25 * low, 1.25 * high
        if view.op == "ADD":
            return Range(result.low - high, result.high - low)
        return (
            Range(low - result.high, high - result.low)
            if position
            else Range(result.low + low, result.high + high)
        )

    def _extremes(self, x: Tensor) -> Range:
        if x.data is not None:
            return Range(float(x.data.min(initial=0)), float(x.data.max(initial=0)))
        return self.statistics[x.index].extremes if x.index in self.statistics else UNLIMITED

    def _keep_spectrograms_in_float(self) -> None:
        """A spectrum spans more than any one scale can hold, until its logarithm is taken."""
        spectral: set[int] = set()
        for view in self.views:
            if any(x.dtype.kind == "c" or x.index in spectral for x in view.inputs) and view.op != "LOG":
                spectral.update(view.node.outputs)
        exact = {view.y.index for view in self.views if view.op == "LOG" and view.x.index in spectral}
        for view in reversed(self.views):
            if exact.intersection(view.node.outputs):
                exact.update(view.node.inputs)
                if view.node.index in self.result.types:
                    self.result.types[view.node.index] = FLOAT32
        self.result.wide_inputs = exact.intersection(self.graph.inputs)

    def _widen_joined_outputs(self) -> None:
        """Scores from 0 to 1 would vanish beside boxes in pixels, so such an output gets a wider type."""
        types = self.result.types
        copies: dict[int, list[StoredNode]] = {index: [] for index in self.graph.outputs}
        for view in reversed(self.views):
            if (
                not keeps_scale(view)
                or view.y.index not in copies
                or types.get(view.node.index, FLOAT32) == FLOAT32
            ):
                continue
            chain = [view, *copies[view.y.index]]
            copies |= dict.fromkeys(view.node.inputs, chain)
            parts = [self._extremes(x).width for x in view.inputs if x.index in self.statistics]
            if view.op not in ("CONCATENATION", "PACK") or not any(parts):
                continue
            ratio = self._extremes(view.y).width / min(filter(None, parts))
            if ratio > _MOST_UNEQUAL[types[view.node.index]]:
                dtype = INT16 if ratio <= _MOST_UNEQUAL[INT16] else FLOAT32
                types |= {each.node.index: dtype for each in chain if types[each.node.index] != FLOAT32}
                self.result.warnings.append(
                    f"The output {chain[-1].y.name!r} is {dtype}, because it joins parts whose ranges differ "
                    f"{ratio:,.0f} times. To keep the narrower type, give the model an output for each part."
                )

    def _widen_dead_tensors(self) -> None:
        """Other samples may wake a tensor that these leave at zero, so it gets a range like its inputs'."""
        ranges, dead = self.result.ranges, []
        for index in ranges.keys() & self.graph.inputs:
            if ranges[index].width <= NARROWEST_RANGE:
                ranges[index] = Range(-1, 1)
                dead.append(self.graph.tensors[index].name)
        for view in self.views:
            for y in view.outputs:
                if y.index in ranges and ranges[y.index].width <= NARROWEST_RANGE:
                    end = max((ranges.get(x.index, ZERO).width for x in view.inputs), default=0) or 1
                    ranges[y.index] = Range(-end, end).within(_clamp(view))
                    # A recurrent layer's first step multiplies a state of zeros, as it should.
                    if operator_traits(view.op).weights and self._extremes(view.x).width:
                        dead.append(y.name)
        if dead:
            others = f", and {len(dead) - 1} more" * (len(dead) > 1)
            self.result.warnings.append(
                f"Every sample leaves {dead[0]!r} at zero{others}, so its range is a guess. If other inputs "
                "reach it, add some to the samples."
            )


def _floats(tensors: list[Tensor]) -> list[Tensor]:
    return [x for x in tensors if x.dtype == FLOAT32]


def _clamp(view: StoredNode) -> Range:
    fuses = operator_traits(view.op).fuses_activation and view.options.fused_activation_function <= 3
    return Range(*map(float, float_range(view.options.fused_activation_function))) if fuses else UNLIMITED
