"""The layers that can compute some rows of their output from some rows of their inputs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onert_py.base.arrays import INT64, Shape
from onert_py.compiler.passes.rewriting import is_pure
from onert_py.graph import ABSENT, Node, Options, Padding, Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.rows import OUTPUT
from onert_py.graph.step import Aliasing, Step
from onert_py.graph.traits import Computes, has_window, rows_needed, traits_of, window_of
from onert_py.graph.windows import Axis
from onert_py.kernel_data import ConcatenationParams, PadParams, TransposeParams
from onert_py.ops.building_blocks import padded, sliced
from onert_py.ops.copies import Copies
from onert_py.ops.graph_builder import GraphBuilder, Operand
from onert_py.ops.number_formats import have_one_format
from onert_py.sliding.timeline import RowNumbers, Timeline, progressions


@dataclass(frozen=True)
class Layer:
    """One output of a node. In this plain form, each row comes from the same row of each source."""

    stage: Stage
    sources: tuple[Tensor, ...]
    """The node's inputs that are not constant."""
    output: Tensor
    timeline: Timeline

    only_selects = False
    """It computes nothing, so its source keeps the rows, for all of its readers at once."""

    def parts(self, rows: RowNumbers) -> list[RowNumbers]:
        """Groups that cover these rows, each of which one node can compute."""
        return [rows]

    def needs(self, part: RowNumbers) -> RowNumbers:
        """The rows of each source that a part is computed from."""
        return part

    def add(self, graph: GraphBuilder, part: RowNumbers, x: Tensor, inputs: Sequence[Operand]) -> Tensor:
        """Compute a part. In the node's `inputs`, each source has only the needed rows; `x` is the first."""
        return self._copy(graph, self.stage.node, inputs)

    def _copy(self, graph: GraphBuilder, node: Node, inputs: Sequence[Operand]) -> Tensor:
        return graph.copy(node, inputs, [self.output])[0]

    def _shape(self, part: RowNumbers) -> Shape:
        shape, axis = self.output.shape, self.timeline.axis
        return shape if len(part) == self.timeline.rows else (*shape[:axis], len(part), *shape[axis + 1 :])


@dataclass(frozen=True)
class View(Layer):
    """A reshape. It may split each row into several, or merge several into one."""

    split: int
    merged: int

    only_selects = True

    def parts(self, rows: RowNumbers) -> list[RowNumbers]:
        return [_spread(sorted({row // self.split for row in rows}), self.split)]

    def needs(self, part: RowNumbers) -> RowNumbers:
        return _spread([row // self.split for row in part[:: self.split]], self.merged)

    def add(self, graph: GraphBuilder, part: RowNumbers, x: Tensor, inputs: Sequence[Operand]) -> Tensor:
        return graph.reshape(x, self._shape(part))


@dataclass(frozen=True)
class Slice(Layer):
    box: tuple[range, ...]
    """What it takes of each axis of its source."""
    source_axis: int

    only_selects = True

    def needs(self, part: RowNumbers) -> RowNumbers:
        return tuple(self.box[self.source_axis][row] for row in part)

    def add(self, graph: GraphBuilder, part: RowNumbers, x: Tensor, inputs: Sequence[Operand]) -> Tensor:
        others = {axis: span for axis, span in enumerate(self.box) if axis != self.source_axis}
        return graph.reshape(sliced(graph, x, others), self._shape(part))


@dataclass(frozen=True)
class Pad(Layer):
    margins: tuple[tuple[int, int], ...]

    only_selects = True

    @property
    def _inside(self) -> range:
        before, after = self.margins[self.timeline.axis]
        return range(before, self.timeline.rows - after)

    def parts(self, rows: RowNumbers) -> list[RowNumbers]:
        # A PAD needs something to pad.
        return [rows if self.needs(rows) else tuple(sorted({*rows, self._inside[-1]}))]

    def needs(self, part: RowNumbers) -> RowNumbers:
        inside = self._inside
        return tuple(row - inside.start for row in part if row in inside)

    def add(self, graph: GraphBuilder, part: RowNumbers, x: Tensor, inputs: Sequence[Operand]) -> Tensor:
        margins = list(self.margins)
        margins[self.timeline.axis] = _outside(part, self._inside)
        is_idle = not np.any(margins) and have_one_format(x, self.output)
        return x if is_idle else self._copy(graph, self.stage.node, [x, margins, *inputs[2:]])


@dataclass(frozen=True)
class Convolution(Layer):
    """A part is a VALID convolution, after a PAD. Rows that its dilation skips are left out."""

    path: Axis
    across: Axis

    def parts(self, rows: RowNumbers) -> list[RowNumbers]:
        return [tuple(span) for span in progressions(rows, self.path.reach // self.path.stride)]

    def needs(self, part: RowNumbers) -> RowNumbers:
        if len(part) == self.timeline.rows:
            return tuple(range(self.path.size))
        return tuple(row for row in self._reading(part)[0] if 0 <= row < self.path.size)

    def _reading(self, part: RowNumbers) -> tuple[Sequence[int], int, int]:
        """The rows to read, padding included, and the stride and dilation among those."""
        path = self.path
        start = part[0] * path.stride - path.pad
        stride = (part[1] - part[0]) * path.stride if len(part) > 1 else 0
        dilation = path.dilation if path.taps > 1 else 0
        span = (len(part) - 1) * stride + 1
        if stride and span < dilation:
            taps = range(start, start + path.reach, dilation)
            return [row for tap in taps for row in range(tap, tap + span, stride)], 1, len(part)
        step = math.gcd(stride, dilation) or 1
        return range(start, start + span - 1 + path.reach, step), stride // step or 1, dilation // step or 1

    def add(self, graph: GraphBuilder, part: RowNumbers, x: Tensor, inputs: Sequence[Operand]) -> Tensor:
        node, axis, across = self.stage.node, self.timeline.axis, self.across
        rows, stride, dilation = self._reading(part)
        margins = {
            axis: _outside(rows, range(self.path.size)),
            3 - axis: (across.pad, across.extent - across.size - across.pad),
        }
        side = "h" if axis == 1 else "w"
        changes = {"padding": Padding.VALID, f"stride_{side}": stride, f"dilation_{side}_factor": dilation}
        valid = replace(node, options=Options({**node.options.given, **changes}))
        return self._copy(graph, valid, [padded(graph, x, margins), *inputs[1:]])


@dataclass(frozen=True)
class Pool(Layer):
    """No value can stand for an average's padding, so a part is cut from the same pool of fewer rows."""

    path: Axis

    def parts(self, rows: RowNumbers) -> list[RowNumbers]:
        return [tuple(span) for span in progressions(rows, 1)]

    def needs(self, part: RowNumbers) -> RowNumbers:
        size, stride = self.path.size, self.path.stride
        if len(part) == self.timeline.rows:
            return tuple(range(size))
        start = max(part[0] * stride - self.path.pad, 0)
        stop = min(part[-1] * stride - self.path.pad + self.path.reach, size)
        if self.stage.node.options.padding == Padding.SAME:
            # SAME pads alike all sizes that differ by whole strides.
            start, stop = start - start % stride, stop + (size - stop) % stride
        return tuple(range(start, stop))

    def add(self, graph: GraphBuilder, part: RowNumbers, x: Tensor, inputs: Sequence[Operand]) -> Tensor:
        first = part[0] - self.needs(part)[0] // self.path.stride
        pooled = self._copy(graph, self.stage.node, inputs)
        return sliced(graph, pooled, {self.timeline.axis: range(first, first + len(part))})


def find_layers(program: Program, start: Timeline) -> dict[int, Layer]:
    """By output, those that the input reaches through such layers alone. `start` is the input's timeline."""
    timelines, layers = {program.inputs[0].index: start}, dict[int, Layer]()
    for stage in () if program.may_end_early else program.stages:
        inputs = [program.tensors[index] for index in stage.node.inputs if index != ABSENT]
        sources = tuple(x for x in inputs if x.data is None)
        if not (sources and all(x.index in timelines for x in sources) and _is_plain(stage.step)):
            continue
        found = _layers_of(stage, inputs, sources, timelines)
        layers |= {layer.output.index: layer for layer in found}
        timelines |= {layer.output.index: layer.timeline for layer in found if layer.timeline.rows > 1}
    return layers


def _is_plain(step: Step) -> bool:
    scales_by_channel = any(y.quantization and y.quantization.is_per_channel for y in step.outputs)
    has_sizes = all(x.size and not x.is_dynamic for x in step.operands)
    return is_pure(step) and bool(step.outputs) and has_sizes and not scales_by_channel


def _layers_of(
    stage: Stage, inputs: Sequence[Tensor], sources: tuple[Tensor, ...], timelines: Mapping[int, Timeline]
) -> Sequence[Layer]:
    step, x, y = stage.step, sources[0], stage.step.outputs[0]
    line, lines = timelines[x.index], [timelines[each.index] for each in sources]
    if len(sources) == 1 and x.index == step.operands[0].index:
        if step.aliasing is Aliasing.VIEW and have_one_format(x, y):
            return _view(stage, x, line)
        if isinstance(step.params, PadParams):
            margins = tuple(zip(step.params.left_padding, step.params.right_padding, strict=True))
            after = line.through(line.axis, y.shape[line.axis], pad=margins[line.axis][0])
            return [Pad(stage, sources, y, after, margins)]
        if isinstance(step.params, TransposeParams):
            return [Layer(stage, sources, y, line._replace(axis=step.params.perm.index(line.axis)))]
        if has_window(step) and traits_of(step).rows and line.axis in (1, 2):
            return _windowed(stage, x, line, window_of(step).axes)
        if isinstance(step.kernel, Copies) and len(step.inputs) == 1:
            return _slices(stage, x, line)
    axis = _shared_axis(step, inputs, timelines)
    if axis is None or any((each.rows, each.speed) != (y.shape[axis], line.speed) for each in lines):
        return []
    interior = range(max(each.interior.start for each in lines), min(each.interior.stop for each in lines))
    return [Layer(stage, sources, y, line._replace(axis=axis, interior=interior))]


def _shared_axis(step: Step, inputs: Sequence[Tensor], timelines: Mapping[int, Timeline]) -> int | None:
    """The output's time axis, if each of its rows reads only that row of the sources, and in one way."""
    y, *other_outputs = step.outputs
    axes = {x.index: timelines[x.index].axis for x in inputs if x.data is None}
    if other_outputs:
        return None
    if step.is_elementwise or isinstance(step.params, ConcatenationParams):
        from_the_end, *others = {axes[x.index] - x.rank for x in inputs if x.index in axes}
        constants = (x for x in inputs if x.index not in axes and x.rank >= -from_the_end)
        if others or any(x.shape[from_the_end] > 1 for x in constants):
            return None
        if isinstance(step.params, ConcatenationParams):
            return None if inputs[0].rank != y.rank or len(axes) < len({*inputs}) else y.rank + from_the_end
        return y.rank + from_the_end
    if (rows := rows_needed(step)) is None or rows.padded or isinstance(step.kernel, Copies):
        return None
    banded = {step.operands[place].index: axis for place, axis in rows.axes.items() if place != OUTPUT}
    return rows.axes[OUTPUT] if banded == axes else None


def _view(stage: Stage, x: Tensor, line: Timeline) -> list[Layer]:
    y = stage.step.outputs[0]
    axis = _long_axis_after(y.shape, math.prod(x.shape[: line.axis]))
    if axis is None:
        return []
    rows = y.shape[axis]
    if line.rows % rows == 0:
        merged = line.rows // rows
        return [View(stage, (x,), y, line.through(axis, rows, stride=merged, reach=merged), 1, merged)]
    if rows % line.rows == 0:
        split = rows // line.rows
        interior = range(line.interior.start * split, line.interior.stop * split)
        return [View(stage, (x,), y, Timeline(axis, rows, line.speed * split, interior), split, 1)]
    return []


def _windowed(stage: Stage, x: Tensor, line: Timeline, axes: tuple[Axis, Axis]) -> list[Layer]:
    y, path, across = stage.step.outputs[0], axes[line.axis - 1], axes[2 - line.axis]
    after = line.through(line.axis, path.positions, stride=path.stride, reach=path.reach, pad=path.pad)
    if traits_of(stage.step).computes is not Computes.WEIGHTED_SUM:
        return [Pool(stage, (x,), y, after, path)]
    if path.taps == path.stride == 1:
        return [Layer(stage, (x,), y, after)]
    taps = path.starts()[:, None] + np.arange(path.taps) * path.dilation
    always_meets_the_input = ((taps >= 0) & (taps < path.size)).any(axis=1).all()
    return [Convolution(stage, (x,), y, after, path, across)] if always_meets_the_input else []


def _slices(stage: Stage, x: Tensor, line: Timeline) -> list[Layer]:
    """Runs a step that only moves elements on their own indices, to see if each output is a box of them."""
    step, layers = stage.step, list[Layer]()
    places = np.arange(x.size, dtype=INT64).reshape(x.shape)
    results = [np.zeros(y.shape, INT64) for y in step.outputs]
    step.run([places], results)
    for y, result in zip(step.outputs, results, strict=True):
        taken = [np.unique(each).tolist() for each in np.unravel_index(result.ravel(), x.shape)]
        box = tuple(range(each[0], each[-1] + 1, each[1] - each[0] if each[1:] else 1) for each in taken)
        if not (have_one_format(x, y) and np.array_equal(places[np.ix_(*box)].ravel(), result.ravel())):
            return []
        span = box[line.axis]
        axis = _long_axis_after(y.shape, math.prod(map(len, box[: line.axis]))) if len(span) > 1 else 0
        if axis is None or (len(span) > 1 and y.shape[axis] != len(span)):
            return []
        after = line.through(axis, len(span), stride=span.step, pad=-span.start)
        after = after._replace(interior=range(max(after.interior.start, 0), after.interior.stop))
        layers.append(Slice(stage, (x,), y, after, box, line.axis))
    return layers


def _long_axis_after(shape: Shape, outer: int) -> int | None:
    """The axis longer than 1 that comes after axes of this product."""
    return next((k for k, size in enumerate(shape) if size > 1 and math.prod(shape[:k]) == outer), None)


def _spread(rows: Sequence[int], times: int) -> RowNumbers:
    return tuple(row * times + k for row in rows for k in range(times))


def _outside(rows: Sequence[int], inside: range) -> tuple[int, int]:
    """How many of the rows lie before a range, and how many after it."""
    return sum(row < inside.start for row in rows), sum(row >= inside.stop for row in rows)
