"""Element-wise steps whose outputs depend on one 8-bit tensor alone become one table."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, UINT8, Array
from onert_py.compiler.passes.rewriting import is_pure, reader_counts
from onert_py.graph import Tensor
from onert_py.graph.program import Program, Stage, evaluate
from onert_py.graph.step import State, Step, elementwise, runs
from onert_py.graph.traits import traits_of
from onert_py.ops.elementwise.lookup import LookupParams, lookup
from onert_py.ops.elementwise.real_functions import EXACT_FUNCTIONS, apply_function
from onert_py.ops.movement.gather import gather

_ENTRIES = 256


def merge_tables(program: Program) -> Program:
    """A step joins the tables that it alone reads, if its other inputs are their input or scalar constants.

    That covers two tables in a row, x * sigmoid(x), and floats between a DEQUANTIZE and a QUANTIZE. Where
    there is no table to join, a step makes one only for a tensor that is larger than the table.
    """
    readers = reader_counts(program)
    stages: dict[Stage, None] = {}
    tables: dict[int, Stage] = {}
    for stage in program.stages:
        if _can_be_tabulated(step := stage.step) or step.kernel is gather:
            inputs = [x.index for x in step.operands[:-1]]
            joined = {x: tables[x] for x in inputs if x in tables and readers[x] == inputs.count(x)}
            merge = _gathered if step.kernel is gather else _tabulated
            if merged := merge(step, {index: each.step for index, each in joined.items()}):
                for each in joined.values():
                    del stages[each]
                nodes = (node for each in joined.values() for node in each.nodes)
                stage = replace(stage, step=merged, merged=(*nodes, *stage.merged))
        stages[stage] = None
        if stage.step.kernel is lookup and is_pure(stage.step):
            tables[stage.step.outputs[0].index] = stage
    return program if list(stages) == list(program.stages) else program.with_stages(stages)


def _can_be_tabulated(step: Step) -> bool:
    if not (step.is_elementwise and is_pure(step)) or len(step.inputs) != len(step.operands) - 1:
        return False
    if any(x.is_dynamic or (x.quantization and x.quantization.is_per_channel) for x in step.operands):
        return False
    if runs(step, apply_function):
        return step.params.function in EXACT_FUNCTIONS and step.outputs[0].dtype == FLOAT32
    return step.kernel is lookup or traits_of(step).can_be_tabulated


def _tabulated(step: Step, tables: dict[int, Step]) -> Step | None:
    """`tables` has the steps that write some of the inputs."""
    *inputs, y = step.operands
    sources = [tables[x.index].operands[0] if x.index in tables else x for x in inputs if not _is_scalar(x)]
    if len({x.index for x in sources}) != 1:
        return None
    source = sources[0]
    if source.dtype.itemsize > 1 or source.shape != y.shape or isinstance(source, State):
        return None
    if not tables and (step.kernel is lookup or y.size < _ENTRIES):
        return None

    def values(x: Tensor) -> Array:
        if x.data is not None and _is_scalar(x):
            return x.data.reshape(1)
        every = np.arange(_ENTRIES, dtype=UINT8).view(source.dtype)
        return _on_every_value(tables[x.index], [every]) if x.index in tables else every

    return elementwise(lookup, LookupParams(_on_every_value(step, list(map(values, inputs)))), (source,), y)


def _gathered(step: Step, tables: dict[int, Step]) -> Step | None:
    """TFLM has no lookup, so a file spells one as CAST, ADD and GATHER."""
    indices, source, y = step.operands
    first, values = tables.get(indices.index), source.data
    if not (first and runs(first, lookup) and runs(step, gather)) or step.params.recoding or values is None:
        return None
    places = first.params.table
    if not values.ndim == values.itemsize == 1 or places.min() < 0 or places.max() >= values.size:
        return None
    table = LookupParams(values[places])
    return elementwise(lookup, table, first.operands[:1], y) if y.shape == indices.shape else None


def _is_scalar(x: Tensor) -> bool:
    return x.data is not None and x.size == 1


def _on_every_value(step: Step, inputs: list[Array]) -> Array:
    (table,) = evaluate(replace(step, outputs=(replace(step.outputs[0], shape=(_ENTRIES,)),)), inputs)
    return table
