"""A program whose first input is handed over a row at a time."""

from collections.abc import Sequence
from dataclasses import replace

from onert_py.base.arrays import UINT32
from onert_py.compiler.compiled import Compiled, CompiledStage, PushedRows
from onert_py.compiler.passes.rewriting import is_pure
from onert_py.compiler.schedule.loop import RowLoop
from onert_py.errors import InputError
from onert_py.graph import Node, invented
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import State, Step
from onert_py.kernels.form import Lowered, Scratch
from onert_py.memory.lifetimes import in_arena
from onert_py.ops.copies import view


def fed_first(whole: Compiled) -> list[CompiledStage]:
    """Its stages, starting with those that need nothing but the first input."""
    if not whole.program.inputs or not whole.program.inputs[0].size:
        raise InputError("the model has no first input whose rows could be pushed")
    ready, early, late = {whole.program.inputs[0].index}, [], []
    for each in whole.stages:
        step = each.stage.step
        if is_pure(step) and all(x.index in ready for x in step.inputs if x and in_arena(x)):
            ready.update(y.index for y in step.outputs)
            early.append(each)
        else:
            late.append(each)
    return early + late


def with_pushed_input(
    program: Program, stages: Sequence[CompiledStage], rows: int, band: int | None
) -> tuple[Program, list[CompiledStage]]:
    """The first stage takes the rows: a loop, in bands of `band`. With None, they are only gathered whole."""
    x, *others = program.inputs
    counter = State(
        **vars(invented(UINT32, (), index=next(program.fresh_ids()))), key="rows pushed", initial=0
    )
    if band is None:
        node = Node(index=0, op="pushed rows", inputs=(), outputs=(x.index,))
        stages = [CompiledStage(Stage(node, Step(view, None, (), (x,))), Lowered(())), *stages]
        pushed = PushedRows(rows, x.nbytes // rows, rows, x, counter)
    else:
        loop = stages[0].stage.step.params
        assert isinstance(loop, RowLoop)
        ring = next(ring for ring in loop.rings if ring.stage is None)
        newest = Scratch(ring.offset + ring.nbytes - band * x.nbytes // rows)
        pushed = PushedRows(rows, x.nbytes // rows, band, newest, counter)
    # The other inputs may be written at any time, so their bytes are theirs throughout.
    first = stages[0].stage
    first = replace(first, step=replace(first.step, inputs=(*first.step.inputs, counter, *others)))
    program = replace(program, inputs=(replace(x, is_dynamic=True), *others))
    return program, [replace(stages[0], stage=first, pushed=pushed), *stages[1:]]
