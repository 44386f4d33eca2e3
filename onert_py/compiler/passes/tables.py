"""Chains of 8-bit tables."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT32, UINT8, Array
from onert_py.compiler.passes.rewriting import fuse_pairs, is_pure, reader_counts
from onert_py.graph.program import Program, Stage, evaluate
from onert_py.graph.step import Step, elementwise, runs
from onert_py.graph.traits import traits_of
from onert_py.ops.elementwise.arithmetic import add_integer
from onert_py.ops.elementwise.lookup import LookupParams, lookup
from onert_py.ops.movement.gather import gather


def merge_tables(program: Program) -> Program:
    """Fuses consecutive lookup tables into one."""
    return fuse_pairs(program, _composed)


def _composed(first: Step, second: Step) -> Step | None:
    if not runs(first, lookup) or (table := _results_for(second, first.params.table)) is None:
        return None
    return elementwise(lookup, LookupParams(table), first.operands[:1], second.outputs[0])


def _results_for(step: Step, values: Array) -> Array | None:
    """What a step makes of each value. TFLM has no lookup, so a file spells one as CAST, ADD and GATHER."""
    if runs(step, lookup):
        return step.params.table.take(values.view(UINT8))
    if len(step.operands) != 3 or (constant := step.operands[1].data) is None:
        return None
    y = step.operands[2]
    if runs(step, add_integer) and y.dtype == INT32 and not constant.ndim:
        return evaluate(replace(step, outputs=(replace(y, shape=values.shape),)), [values, constant])[0]
    if runs(step, gather) and not step.params.recoding and constant.ndim == constant.itemsize == 1:
        is_inside = values.min() >= 0 and values.max() < constant.size
        return constant[values] if is_inside and y.shape == step.operands[0].shape else None
    return None


def tabulate_pairs(program: Program) -> Program:
    """An element-wise step on a tensor and a table of it, as in x * sigmoid(x), becomes one table."""
    readers = reader_counts(program)
    stages: dict[Stage, None] = {}
    tables: dict[int, Stage] = {}
    for stage in program.stages:
        step = stage.step
        if step.is_elementwise and is_pure(step) and len(step.inputs) == len(step.operands) - 1 == 2:
            for looked_up, other in (step.operands[:2], step.operands[1::-1]):
                first = tables.get(looked_up.index) if readers[looked_up.index] == 1 else None
                if (
                    first
                    and first.step.operands[0].index == other.index
                    and (both := _tabulated(first.step, step))
                ):
                    del stages[first]
                    stage = replace(stage, step=both, merged=(*first.nodes, *stage.merged))
        stages[stage] = None
        if stage.step.kernel is lookup and is_pure(stage.step):
            tables[stage.step.outputs[0].index] = stage
    return program.with_stages(stages) if len(stages) < len(program.stages) else program


def _tabulated(first: Step, second: Step) -> Step | None:
    (x, looked_up), y = first.operands, second.outputs[0]
    if any(each.quantization is None or each.quantization.is_per_channel for each in second.operands):
        return None
    if y.dtype.itemsize != 1 or not (runs(first, lookup) and traits_of(second).can_be_tabulated):
        return None
    values = {x.index: np.arange(256, dtype=UINT8).view(x.dtype), looked_up.index: first.params.table}
    on_quantized = replace(second, outputs=(replace(y, shape=(256,)),))
    (table,) = evaluate(on_quantized, [values[each.index] for each in second.operands[:2]])
    return elementwise(lookup, LookupParams(table), (x,), y)
