"""Which steps can run on a band of rows, and what such a band is as an ordinary step."""

from dataclasses import field, replace

from onert_py.base.records import record
from onert_py.graph import UNNUMBERED, Node, Tensor
from onert_py.graph.program import Stage
from onert_py.graph.rows import OUTPUT, Rows
from onert_py.graph.traits import rows_needed
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lower
from onert_py.kernels.portable.layers.accumulators import can_accumulate
from onert_py.kernels.target import Lowering, Target


def band_id(position: int) -> int:
    """The id of the tensor that stands for a band of this operand."""
    return UNNUMBERED - 2 - position


@record(kw_only=True)
class RowRule(Rows):
    """How a stage runs on bands of rows, for one target."""

    stage: Stage
    target: Target
    lowering: Lowering
    waits: int = 0
    """How many extra input rows it waits for before it runs."""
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
            params = self.padded(before, len(window) - held - before) if self.padded else step.params
            part = replace(step, params=params, inputs=inputs, outputs=(self._band(OUTPUT, len(band)),))
            macs, other_work = (n * len(band) // self.rows(OUTPUT) for n in (step.macs, step.other_work))
            calls = self.lowering(
                replace(part, macs=macs, other_work=other_work), self.target.for_node(self.stage.node)
            )
            # A loop of its own would move the band's operands by the wrong count.
            is_usable = calls and all(isinstance(x, Call) and self.target.has(x.kernel) for x in calls.calls)
            self._lowered[key] = calls if is_usable else None
        return self._lowered[key]

    def unpacking(self, nodes: frozenset[Node]) -> "RowRule":
        """The same rule, with these as its target's `unpacked_nodes`."""
        if self.stage.node not in nodes:
            return self
        return replace(self, target=replace(self.target, unpacked_nodes=nodes), _lowered={})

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
    if rows := rows_needed(step):
        rule = RowRule(stage=stage, target=target, lowering=lowering, **vars(rows))
        by_rows = (rule.operand(position).quantization for position in rule.axes)
        return None if any(each and each.is_per_channel for each in by_rows) else rule
    # A layer that takes its input in bands has float weights.
    if target.for_node(stage.node).compactness and any(x.blocks for x in step.operands):
        return None
    return RowRule(stage=stage, target=target, lowering=lowering, axes={}) if can_accumulate(step) else None
