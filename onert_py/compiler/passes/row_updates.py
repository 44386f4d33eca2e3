"""TensorFlow's converter writes `list[i] = item` by joining the item with two slices of the list."""

from dataclasses import replace
from typing import TypeGuard

from onert_py.compiler.passes.dead_code import remove_dead_code
from onert_py.graph import Activation, Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Deferred, Step
from onert_py.ops.control.counters import Term, Terms
from onert_py.ops.movement.slicing import box_update, replace_rows
from onert_py.ops.through_float import share_quantization


def replace_rows_in_place(program: Program) -> Program:
    """The slices' sizes vary, but the joined list's does not: it becomes one write into the list."""
    terms = Terms(program.steps)
    read = {x.index for step in program.steps for x in step.inputs if x}
    stages = []
    for stage in program.stages:
        # An operator that reads the list was configured for a size that varies.
        if not any(y.index in read for y in stage.step.outputs) and (update := _as_update(stage.step, terms)):
            slices = (terms.writers[x.index] for x in _slices(stage.step))
            merged = tuple(each.params.node for each in slices if _is_deferred(each, "SLICE"))
            stage = Stage(stage.node, update, merged=merged)
        stages.append(stage)
    written = {y.index: y for stage in stages for y in stage.step.outputs}
    outputs = tuple(written.get(y.index, y) if y.is_dynamic else y for y in program.outputs)
    return remove_dead_code(
        replace(program, stages=tuple(stages), outputs=outputs, tensors={**program.tensors, **written})
    )


def _slices(joining: Step) -> list[Tensor]:
    return [x for x in joining.inputs[::2] if x]


def _is_deferred(step: Step | None, op: str) -> TypeGuard[Step[Deferred]]:
    return step is not None and isinstance(step.params, Deferred) and step.params.node.op == op


def _as_update(step: Step, terms: Terms) -> Step | None:
    if not _is_deferred(step, "CONCATENATION") or len(step.operands) != 4:
        return None
    options, (before, item, after, y) = step.params.node.options, step.operands
    head, tail = (terms.writers.get(x.index) for x in (before, after))
    if not (
        head
        and tail
        and all(_is_deferred(each, "SLICE") and len(each.operands) == 4 for each in (head, tail))
    ):
        return None
    rows = head.operands[0]
    is_plain = options.axis in (0, -rows.rank) and options.fused_activation_function == Activation.NONE
    fits = rows.rank == item.rank > 0 and item.shape[1:] == rows.shape[1:] and item.shape[0] <= rows.shape[0]
    if not (is_plain and fits and tail.inputs[0] is rows) or rows.is_dynamic or item.is_dynamic:
        return None
    if len({x.dtype for x in (rows, *step.operands)}) > 1 or not share_quantization(rows, *step.operands):
        return None
    count, *_ = terms(head.inputs[2]) or [Term(None, 0)]
    if count.base is None or count.offset:
        return None
    origin = [Term(None, 0)] * rows.rank
    starts = terms(head.inputs[1]), terms(tail.inputs[1])
    sizes = terms(head.inputs[2])[1:], terms(tail.inputs[2])[1:]
    rests = [Term(None, -1)] * (rows.rank - 1), [Term(None, size) for size in rows.shape[1:]]
    takes_the_rest = terms(tail.inputs[2])[:1] == [Term(None, -1)] and all(each in rests for each in sizes)
    if starts != (origin, [Term(count.base, item.shape[0]), *origin[1:]]) or not takes_the_rest:
        return None
    return box_update(replace_rows, rows, item, count.base, replace(y, shape=rows.shape, is_dynamic=False))
