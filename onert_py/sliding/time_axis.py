"""Finds which axis of a model's input is time."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from onert_py.errors import InputError
from onert_py.graph.program import Program
from onert_py.graph.rows import row_axis
from onert_py.graph.traits import has_window
from onert_py.sliding.layers import Layer, View, find_layers
from onert_py.sliding.timeline import Timeline


class TimeAxis(NamedTuple):
    axis: int
    rows: int
    """The steps of time in the window. In a flat input, each takes several places along the axis."""


def find_time_axis(program: Program, axis: int | None = None) -> TimeAxis:
    """Unless told, the axis that the first layer with weights or a window has outermost."""
    (x,) = program.inputs
    long_axes = [each for each, size in enumerate(x.shape) if size > 1]
    if axis is not None:
        if not -x.rank <= axis < x.rank or axis % x.rank not in long_axes:
            raise InputError(f"axis {axis} of the input, {x}, cannot be time: choose from {long_axes}")
        long_axes = [axis % x.rank]
    if not long_axes:
        raise InputError(f"a hop needs a window of time, but the input is {x}")
    layers = {k: find_layers(program, Timeline(k, x.shape[k], Fraction(1), range(0))) for k in long_axes}
    first = next((step.operands[0] for step in program.steps if step.macs or has_window(step)), x)
    timelines = {k: layers[k][first.index].timeline for k in long_axes if first.index in layers[k]}
    axis = next((k for k, line in timelines.items() if line.axis == row_axis(first)), long_axes[0])
    is_flat = x.size == x.shape[axis]
    return TimeAxis(axis, next(_unflattened(layers[axis], x.size), x.size) if is_flat else x.shape[axis])


def _unflattened(layers: Mapping[int, Layer], size: int) -> Iterator[int]:
    """The rows that a flat input is reshaped to, before any layer combines its values."""
    for layer in layers.values():
        if layer.stage.macs or layer.output.size != size:
            return
        if isinstance(layer, View) and layer.merged > 1:
            yield layer.timeline.rows
