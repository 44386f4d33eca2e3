"""Chooses each tensor's range, from the outputs backwards: what a tensor must hold depends on its readers.

A softmax cannot tell a masked score from a very low one, nor a max pool the lowest float from the least of
its input. So such values saturate, and cost the others no precision.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, DType
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.graph import Activation, Tensor
from onert_py.ops.fused_activation import float_range
from onert_py.ops.registry import operator_traits
from onert_py.quantize.loops import OpenModel, float_values
from onert_py.quantize.node_types import NodeTypes, choose_types
from onert_py.quantize.scales import NARROWEST_RANGE
from onert_py.quantize.schemes import Scheme, float_tensors, keeps_scale
from onert_py.quantize.statistics import UNLIMITED, ZERO, Range, Statistics, extremes_of, union
from onert_py.quantize.variables import ResourceVariable, resource_variables
from onert_py.runtimes.stored_node import StoredNode

# Beyond these, an input changes the result by under half a step of the type.
_SATURATION: dict[str, dict[DType, float]] = {
    "LOGISTIC": {INT8: 6.25, INT16: 11.1},
    "TANH": {INT8: 3.2, INT16: 5.9},
    "SOFTMAX": {INT8: 12, INT16: 17},
}
_BOUNDED = {"LOGISTIC": Range(0, 1), "SOFTMAX": Range(0, 1), "TANH": Range(-1, 1)}
# These keep their input's scale, but mix its values. Any other that keeps it picks among them.
_BLENDING = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR")
_PIXEL_RANGES = (Range(0, 1), Range(-1, 1), Range(0, 255), Range(-128, 127))
_WIDEST = 1e30


class Need(NamedTuple):
    """What a reader asks of one of its inputs."""

    limit: Range = UNLIMITED
    """Values beyond it may as well be at its ends."""
    shared: Range | None = None
    """The range that would spare a QUANTIZE before the reader."""
    allows_clipping: bool = True


@dataclass(frozen=True)
class Calibration:
    types: NodeTypes
    ranges: dict[int, Range]
    """By tensor."""
    limits: dict[tuple[int, int], Range]
    """Of constants, by node and position."""
    warnings: list[str]


def calibrate(
    loaded: LoadedModel, statistics: Mapping[int, Statistics], scheme: Scheme, may_clip: bool
) -> Calibration:
    types = choose_types(loaded, statistics, scheme)
    chooser = _RangeChooser(loaded, statistics, types, scheme.activations, may_clip)
    chooser.choose([x for x in resource_variables(loaded) if x.initial.dtype == FLOAT32])
    warnings = list(types.warnings)
    if dead := chooser.widen_dead_tensors():
        others = f", and {len(dead) - 1} more" * (len(dead) > 1)
        warnings.append(
            f"Every sample leaves {dead[0]!r} at zero{others}, so its range is a guess. If other inputs "
            "reach it, add some to the samples."
        )
    return Calibration(types, chooser.ranges, chooser.limits, warnings)


class _RangeChooser:
    def __init__(
        self,
        loaded: LoadedModel,
        statistics: Mapping[int, Statistics],
        types: NodeTypes,
        activations: DType,
        may_clip: bool,
    ) -> None:
        self.graph, self.statistics, self.types = loaded.model.subgraphs[0], statistics, types
        self.activations, self.may_clip = activations, may_clip
        self.views = [
            StoredNode(self.graph, x) for x in self.graph.nodes if x.index not in types.within_tables
        ]
        self.in_int8 = {table.source.index for table in types.tables.values()} | {
            x.index
            for view in self.views
            if types.by_node.get(view.node.index) == INT8
            for x in view.operands
        }
        self.ends, self.loop_values = OpenModel(loaded.model), list(float_values(loaded.model))
        self.bounds = _bounds(self.views)
        self.ranges: dict[int, Range] = {}
        self.limits: dict[tuple[int, int], Range] = {}
        self.needs: defaultdict[int, list[Need]] = defaultdict(list)

    def choose(self, variables: Sequence[ResourceVariable]) -> None:
        held: dict[int, Range] = {}
        # A variable is read before it is assigned, so the first walk only finds what its readers need.
        for _ in range(2 if variables else 1):
            for _, users in variables:
                values = [x for view in users for x in float_tensors(view.operands)]
                reads = (self.ranges.get(view.y.index, ZERO) for view in users)
                span = union(*map(self._extremes, values), *reads)
                held |= {view.node.index: span for view in users if not view.outputs}
            self._walk(held)

    def _walk(self, held: Mapping[int, Range]) -> None:
        """`held` has the range of the variable that each ASSIGN_VARIABLE writes."""
        ranges = self.ranges
        self.needs.clear()
        for loop in self.ends.loops:
            # What reads a loop's result reads the value that its body computes.
            self.needs |= {x.result: self.needs[x.row] for x in loop.collected}
            for carried in loop.carried:
                self.needs[carried.result] = self.needs[carried.following]
                self.needs[carried.initial].append(Need())
                self.needs[carried.following].append(Need())
        for index in self.ends.outputs:
            self.needs[index].append(Need(allows_clipping=False))
        for view in reversed(self.views):
            for y in view.outputs:
                if y.index in self.statistics:
                    ranges[y.index] = self._range(y.index, self.bounds.get(y.index, UNLIMITED))
                    if (
                        keeps_scale(view)
                        and float_tensors(view.inputs) == [view.x]
                        and view.x.data is not None
                    ):
                        # Other indices will pick rows of an embedding that the samples did not.
                        ranges[y.index] |= self._extremes(view.x)
            if view.node.index in held:
                self.needs[view[1].index].append(Need(shared=held[view.node.index], allows_clipping=False))
            elif table := self.types.tables.get(view.node.index):
                limit = table.saturation(self._extremes(table.source), ranges[view.y.index])
                self.needs[table.source.index].append(Need(limit))
            else:
                for position, need in self._needs_of(view):
                    self.needs[view[position].index].append(need)
                    self.limits[view.node.index, position] = need.limit
        for index in self.statistics.keys() - ranges.keys() - set(self.graph.inputs):
            ranges[index] = self.statistics[index].extremes
        for index in self.statistics.keys() & self.ends.inputs:
            ranges[index] = self._input_range(index)
        for source, holders, initial in self.loop_values:
            seen = (self._extremes(self.graph.tensors[index]) for index in holders)
            span = ranges[source] if source in ranges else union(*seen)
            span |= self._extremes(initial) if initial else ZERO
            ranges |= dict.fromkeys(self.statistics.keys() & (source, *holders), span)

    def _range(self, index: int, clamp: Range) -> Range:
        needs = self.needs[index] or [Need()]
        limit = union(*(need.limit for need in needs)).within(clamp)
        may_clip = self.may_clip and all(need.allows_clipping for need in needs)
        own = self.statistics[index].best_range(self._steps(index), limit, may_clip)
        shared = [need.shared for need in needs if need.shared]
        if shared and all(need.shared == need.limit for need in needs):
            own = min(shared, key=lambda each: each.width)
            if len(set(shared)) > 1:
                own = self.statistics[index].best_range(self._steps(index), limit, may_clip) | own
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
        needed = seen.within(union(ZERO, *(need.limit for need in self.needs[index] or [Need()])))
        is_mask = seen.width > 100 * needed.width > 0
        return self._checked(index, needed if is_mask else statistics.best_range(self._steps(index)))

    def _checked(self, index: int, span: Range) -> Range:
        if span.width > _WIDEST:
            raise InputError(
                f"the float model computes infinite or huge values in {self.graph.tensors[index].name!r}, "
                "which no scale can hold. Check that the samples are scaled as in training."
            )
        return span

    def _steps(self, index: int) -> int:
        """Sixteen bits can afford much room for unseen values, unless an int8 node has to share the range."""
        return 255 if self.activations == INT8 or index in self.in_int8 else 32767

    def _needs_of(self, view: StoredNode) -> Iterator[tuple[int, Need]]:
        positions = [i for i in range(len(view.node.inputs)) if view[i].dtype == FLOAT32]
        results = [self.ranges[y.index] for y in view.outputs if y.index in self.statistics]
        for position in positions:
            need = self._need(view, position, union(*results)) if results else None
            yield position, need or Need(allows_clipping=False)

    def _need(self, view: StoredNode, position: int, result: Range) -> Need:
        if view.op in _BLENDING:
            return Need(shared=result)
        if keeps_scale(view) or view.op.startswith("RELU"):
            is_alike = self.types.by_node[view.node.index] == self.activations
            return Need(result, result if is_alike else None, allows_clipping=False)
        if view.op == "SOFTMAX" and view.options.beta > 0 and view.x.index in self.statistics:
            depth = _SATURATION[view.op][self.activations] / view.options.beta
            return Need(
                Range(self.statistics[view.x.index].least_row_peak - depth, np.inf), allows_clipping=False
            )
        if view.op in ("LOGISTIC", "TANH"):
            end = _SATURATION[view.op][self.activations]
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
            return extremes_of(x.data)
        return self.statistics[x.index].extremes if x.index in self.statistics else UNLIMITED

    def widen_dead_tensors(self) -> list[str]:
        """Other samples may wake a tensor that these leave at zero, so it gets a range like its inputs'.

        Gives the names of those that the user should hear of.
        """
        ranges, dead = self.ranges, []
        for index in ranges.keys() & self.ends.inputs:
            if ranges[index].width <= NARROWEST_RANGE:
                ranges[index] = Range(-1, 1)
                dead.append(self.graph.tensors[index].name)
        for view in self.views:
            for y in view.outputs:
                if y.index in ranges and ranges[y.index].width <= NARROWEST_RANGE:
                    end = max((ranges.get(x.index, ZERO).width for x in view.inputs), default=0) or 1
                    ranges[y.index] = Range(-end, end).within(self.bounds.get(y.index, UNLIMITED))
                    # A recurrent layer's first step multiplies a state of zeros, as it should.
                    if operator_traits(view.op).weights and self._extremes(view.x).width:
                        dead.append(y.name)
        return dead


def _bounds(views: Iterable[StoredNode]) -> dict[int, Range]:
    """What each node's result cannot pass, whatever the samples. A gate times a TANH stays within one."""
    bounds: dict[int, Range] = {}
    for view in views:
        bound = _BOUNDED.get(view.op, UNLIMITED)
        factors = [bounds.get(x.index, UNLIMITED) for x in view.inputs]
        if view.op == "MUL" and all(math.isfinite(each.width) for each in factors):
            corners = [a * b for a in factors[0] for b in factors[1]]
            bound = Range(min(corners), max(corners)) | ZERO
        bounds[view.y.index] = bound.within(_clamp(view))
    return bounds


def _clamp(view: StoredNode) -> Range:
    activation = view.options.fused_activation_function
    is_clamped = operator_traits(view.op).fuses_activation and activation <= Activation.RELU6
    return Range(*map(float, float_range(activation))) if is_clamped else UNLIMITED
