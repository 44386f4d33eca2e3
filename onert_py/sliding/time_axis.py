"""Finds which axis of a model's input is time."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from onert_py.errors import InputError
from onert_py.graph.program import Program
from onert_py.graph.rows import row_axis
from onert_py.graph.traits import has_window, window_of
from onert_py.sliding.layers import Layer, View, find_layers
from onert_py.sliding.timeline import Timeline


class TimeAxis(NamedTuple):
    axis: int
    rows: int
    """The steps of time in the window. In a flat input, each takes several places along the axis."""


def find_time_axis(program: Program, axis: int | None = None) -> TimeAxis:
    """Unless told, the axis that the first convolution or pool has outermost, or else the first long one."""
    (x,) = program.inputs
    long_axes = [each for each, size in enumerate(x.shape) if size > 1]
    if axis is not None:
        if not -x.rank <= axis < x.rank or axis % x.rank not in long_axes:
            raise InputError(f"axis {axis} of the input, {x}, cannot be time: choose from {long_axes}")
        long_axes = [axis % x.rank]
    if not long_axes:
        raise InputError(f"a hop needs a window of time, but the input is {x}")
    layers = {k: find_layers(program, Timeline(k, x.shape[k], Fraction(1), range(0))) for k in long_axes}
    windowed = next((step for step in program.steps if has_window(step) and window_of(step).taps > 1), None)
    outermost = (
        k
        for k in long_axes
        if windowed
        and (layer := layers[k].get(windowed.outputs[0].index))
        and layer.timeline.axis == row_axis(windowed.operands[0])
    )
    axis = next(outermost, long_axes[0])
    is_flat = x.size == x.shape[axis]
    return TimeAxis(axis, next(_unflattened(layers[axis], x.size), x.size) if is_flat else x.shape[axis])


def _unflattened(layers: Mapping[int, Layer], size: int) -> Iterator[int]:
    """The rows that a flat input is reshaped to, before any layer combines its values."""
    for layer in layers.values():
        if layer.stage.macs or layer.output.size != size:
            return
        if isinstance(layer, View) and layer.merged > 1:
            yield layer.timeline.rows
