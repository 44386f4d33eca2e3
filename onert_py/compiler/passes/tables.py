"""Chains of 8-bit tables."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import UINT8
from onert_py.compiler.passes.rewriting import fuse_pairs, is_pure, reader_counts
from onert_py.graph.program import Program, Stage, evaluate
from onert_py.graph.step import Step, elementwise, runs
from onert_py.graph.traits import (
    traits_of,
)
from onert_py.ops.elementwise.lookup import LookupParams, lookup


def merge_tables(program: Program) -> Program:
    """Fuses consecutive lookup tables into one."""
    return fuse_pairs(program, _composed)


def _composed(first: Step, second: Step) -> Step | None:
    if not (runs(first, lookup) and runs(second, lookup)):
        return None
    table = second.params.table.take(first.params.table.view(UINT8))
    return elementwise(lookup, LookupParams(table), first.operands[:1], second.outputs[0])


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
