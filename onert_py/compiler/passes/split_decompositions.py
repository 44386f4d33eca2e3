"""Splits an operator's decomposition into one stage for each of its steps."""

from collections.abc import Iterator
from dataclasses import replace

from onert_py.graph.program import Program, Stage
from onert_py.ops.decompositions import Decomposition, run_decomposition


def split_decompositions(program: Program) -> Program:
    if not any(step.kernel is run_decomposition for step in program.steps):
        return program
    ids = program.fresh_ids()
    return program.with_stages(link for stage in program.stages for link in _links(stage, ids))


def _links(stage: Stage, ids: Iterator[int]) -> Iterator[Stage]:
    whole = stage.step
    if not isinstance(decomposition := whole.params, Decomposition) or decomposition.stays_whole:
        yield stage
        return
    own = [replace(tensor, index=next(ids)) for tensor in decomposition.own]
    tensors = [*whole.inputs, *whole.outputs, *own]
    for step, inputs, outputs in decomposition.links:
        placed = replace(
            step,
            inputs=tuple(None if place is None else tensors[place] for place in inputs),
            outputs=tuple(filter(None, (tensors[place] for place in outputs))),
        )
        yield from _links(replace(stage, step=placed), ids)
