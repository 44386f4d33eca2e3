"""Which steps can run on a band of rows, and what such a band is as an ordinary step.

A tensor's rows lie along its first axis that is longer than 1, so a band is one run of bytes.
"""

from collections.abc import Callable
from dataclasses import field, replace
from typing import Any

from onert_py.base.records import record
from onert_py.graph import UNNUMBERED, Tensor
from onert_py.graph.program import Stage
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lower
from onert_py.kernels.portable.layers.accumulators import can_accumulate
from onert_py.kernels.target import Lowering, Target
from onert_py.ops.layers import convolution
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_quantized
from onert_py.ops.layers.reductions import ReduceParams
from onert_py.ops.layers.windowed import AVERAGE_POOLS, CONVOLUTIONS, MAX_POOLS, reach_of
from onert_py.ops.movement.joining import join
from onert_py.ops.movement.padding import pad
from onert_py.ops.movement.slicing import slice_box, strided_slice

# A hybrid convolution rounds its input by the range of the whole image.
_WINDOWS = {*CONVOLUTIONS, *MAX_POOLS, *AVERAGE_POOLS} - {
    convolution.conv_2d_hybrid,
    convolution.depthwise_hybrid,
}
OUTPUT = -1
"""The output's key, used alongside the positions of a step's inputs."""


def row_axis(x: Tensor) -> int:
    """The rank, if it has no such axis."""
    return next((axis for axis, size in enumerate(x.shape) if size != 1), x.rank)


def band_id(position: int) -> int:
    """The id of the tensor that stands for a band of this operand."""
    return UNNUMBERED - 2 - position


@record(kw_only=True)
class RowRule:
    """Output row r needs the input rows from `r * stride - pad` on, `reach` of them."""

    stage: Stage
    target: Target
    lowering: Lowering
    axes: dict[int, int]
    """The axis of rows, by the position of each operand that is taken in bands. Others are read whole."""
    reach: int = 1
    stride: int = 1
    pad: int = 0
    waits: int = 0
    """How many extra input rows it waits for before it runs."""
    padded: Callable[[Any, int, int], Any] = lambda params, before, after: params
    """The step's params, for a band that lacks so many rows at each end."""
    _lowered: dict[tuple[int, int, int], Lowered | None] = field(default_factory=dict)

    @property
    def accumulates(self) -> bool:
        """Its output is ready only after the last row. It takes rows of any size."""
        return not self.axes

    @property
    def streamed(self) -> list[int]:
        return [position for position in self.axes if position != OUTPUT] or [0]

    def operand(self, position: int) -> Tensor:
        tensor = self.stage.step.outputs[0] if position == OUTPUT else self.stage.step.inputs[position]
        assert tensor is not None
        return tensor

    def rows(self, position: int) -> int:
        return self.operand(position).shape[self.axes[position]]

    def window(self, band: range) -> range:
        """The input rows of these output rows, padding included."""
        return range(
            band.start * self.stride - self.pad, (band.stop - 1) * self.stride - self.pad + self.reach
        )

    def lowered(self, band: range) -> Lowered | None:
        """The target's own calls for these output rows. Bands of one shape share theirs."""
        window = self.window(band)
        held = len(inside(window, self.rows(self.streamed[0])))
        before = min(max(-window.start, 0), len(window) - held)
        if (key := (len(band), held, before)) not in self._lowered:
            step = self.stage.step
            inputs = tuple(self._band(k, held) if k in self.axes else x for k, x in enumerate(step.inputs))
            params = self.padded(step.params, before, len(window) - held - before)
            part = replace(step, params=params, inputs=inputs, outputs=(self._band(OUTPUT, len(band)),))
            macs, other_work = (n * len(band) // self.rows(OUTPUT) for n in (step.macs, step.other_work))
            calls = self.lowering(
                replace(part, macs=macs, other_work=other_work), self.target.for_node(self.stage.node)
            )
            # A loop of its own would move the band's operands by the wrong count.
            self._lowered[key] = calls if calls and all(isinstance(x, Call) for x in calls.calls) else None
        return self._lowered[key]

    def _band(self, position: int, rows: int) -> Tensor:
        x, axis = self.operand(position), self.axes[position]
        return replace(
            x, index=band_id(position), shape=(*x.shape[:axis], rows, *x.shape[axis + 1 :]), data=None
        )


def inside(window: range, rows: int) -> range:
    return range(min(max(window.start, 0), rows), max(min(window.stop, rows), 0))


def row_rule(stage: Stage, target: Target, lowering: Lowering = lower) -> RowRule | None:
    step = stage.step
    if len(step.outputs) != 1 or step.state_keys or not all(x.size for x in step.operands):
        return None
    if (fields := _banded(step)) is not None:
        rule = RowRule(stage=stage, target=target, lowering=lowering, **fields)
        by_rows = (rule.operand(position).quantization for position in rule.axes)
        return None if any(each and each.is_per_channel for each in by_rows) else rule
    return RowRule(stage=stage, target=target, lowering=lowering, axes={}) if can_accumulate(step) else None


def _keeps_rows(step: Step, axis: int) -> bool:
    """It reduces or slices only later axes. A slice of all the rows takes all those of a band, too."""
    params = step.params
    if isinstance(params, ReduceParams):
        return axis < min(params.axes, default=0)
    if step.kernel is strided_slice:
        reshapes = params.ellipsis_mask or params.new_axis_mask or params.shrink_axis_mask or params.offset
        return (
            not reshapes
            and axis == row_axis(step.outputs[0])
            and params.strides[axis : axis + 1] in ((), (1,))
        )
    return step.kernel is slice_box and axis == row_axis(step.outputs[0])


def _banded(step: Step) -> dict[str, Any] | None:
    x, y = step.operands[0], step.outputs[0]
    axis = row_axis(y)
    if axis == y.rank:
        return None
    if step.is_elementwise:
        own = {k: axis - y.rank + each.rank for k, each in enumerate(step.operands[:-1])}
        axes = {k: each for k, each in own.items() if each >= 0 and step.operands[k].shape[each] > 1}
        return {"axes": axes | {OUTPUT: axis}}
    if step.kernel is join and axis < step.params.axis and x.rank == y.rank:
        return {"axes": dict.fromkeys([*range(len(step.inputs)), OUTPUT], axis)}
    if _keeps_rows(step, row_axis(x)) and x.shape[row_axis(x)] == y.shape[axis]:
        return {"axes": {0: row_axis(x), OUTPUT: axis}}
    if step.kernel in (fully_connected_float, fully_connected_quantized):
        has_rows = axis < y.rank - 1 and row_axis(x) < x.rank and x.shape[row_axis(x)] == y.shape[axis]
        return {"axes": {0: row_axis(x), OUTPUT: axis}} if has_rows else None
    if step.kernel is pad and row_axis(x) == axis:

        def with_margins(params: Any, before: int, after: int) -> Any:
            left, right = list(params.left_padding), list(params.right_padding)
            left[axis], right[axis] = before, after
            return replace(params, left_padding=tuple(left), right_padding=tuple(right))

        return {
            "axes": {0: axis, OUTPUT: axis},
            "pad": step.params.left_padding[axis],
            "padded": with_margins,
        }
    if step.kernel not in _WINDOWS or row_axis(x) != axis or axis == 3:
        return None
    if axis == 0:
        return {"axes": {0: 0, OUTPUT: 0}}
    pad_name, stride_name = (("pad_h", "stride_h"), ("pad_w", "stride_w"))[axis - 1]
    return {
        "axes": {0: axis, OUTPUT: axis},
        "reach": reach_of(step)[axis - 1],
        "stride": getattr(step.params, stride_name),
        "pad": getattr(step.params, pad_name),
        "padded": lambda params, before, after: replace(params, **{pad_name: before}),
    }
