"""Which rows of its inputs each row of a step's output depends on.

A tensor's rows lie along its first axis that is longer than 1, so a band of rows is one run of bytes.
"""

from collections.abc import Callable
from dataclasses import replace

from onert_py.base.records import record
from onert_py.graph.model import Tensor
from onert_py.graph.step import Step
from onert_py.graph.windows import Window, WindowedParams

OUTPUT = -1
"""The output's key, used alongside the positions of a step's inputs."""


def row_axis(x: Tensor) -> int:
    """The rank, if it has no such axis."""
    return next((axis for axis, size in enumerate(x.shape) if size != 1), x.rank)


@record(kw_only=True)
class Rows:
    """Output row r needs the input rows from `r * stride - pad` on, `reach` of them."""

    axes: dict[int, int]
    """The axis of rows, by the position of each operand that is taken in bands. Others are read whole."""
    reach: int = 1
    stride: int = 1
    pad: int = 0
    padded: Callable[[int, int], object] | None = None
    """The step's params for a band that lacks so many rows at each end, if they differ from its own."""


def elementwise_rows(step: Step, axis: int) -> Rows:
    """An input that is broadcast along the rows is read whole."""
    *inputs, y = step.operands
    own = {position: axis - y.rank + x.rank for position, x in enumerate(inputs)}
    axes = {k: each for k, each in own.items() if each >= 0 and inputs[k].shape[each] > 1}
    return Rows(axes=axes | {OUTPUT: axis})


def same_rows(step: Step, axis: int) -> Rows | None:
    """Each output row comes from the same row of the first input, if that has as many."""
    x, y = step.operands[0], step.outputs[0]
    has_as_many = row_axis(x) < x.rank and x.shape[row_axis(x)] == y.shape[axis]
    return Rows(axes={0: row_axis(x), OUTPUT: axis}) if has_as_many else None


def window_rows(step: Step[WindowedParams], axis: int) -> Rows | None:
    """The rows may be a batch's images, an image's lines, or the pixels of its one line."""
    params, x, axes = step.params, step.operands[0], {0: axis, OUTPUT: axis}
    if row_axis(x) != axis or axis == 3:
        return None
    if axis == 0:
        return Rows(axes=axes)

    def padded(before: int, after: int) -> WindowedParams:
        return replace(params, pad_h=before) if axis == 1 else replace(params, pad_w=before)

    path = Window.of(params, x.shape, step.outputs[0].shape).axes[axis - 1]
    return Rows(axes=axes, reach=path.reach, stride=path.stride, pad=path.pad, padded=padded)
