"""Merges neighbouring transposes and views, and starts the passes that only a model with transposes needs."""

from onert_py.compiler.passes.rewriting import fuse_pairs
from onert_py.graph.program import Program
from onert_py.graph.step import Step
from onert_py.ops.movement.reorderings import as_reordering, composed, moves_elements, reordering_step


def merge_transposes(program: Program) -> Program:
    """A run of them becomes one transpose, or one view if they cancel."""
    return fuse_pairs(program, _merged)


def _merged(first: Step, second: Step) -> Step | None:
    if (before := as_reordering(first)) is None or (after := as_reordering(second)) is None:
        return None
    both = composed(before, after)
    return reordering_step(both, first.operands[0], second.outputs[0]) if both else None


def cancel_transposes(program: Program) -> Program:
    """The steps between transposes get the order of axes that leaves the least to move."""
    if not _may_transpose(program):
        return program
    # Importing these would slow the start-up of every other model.
    from onert_py.compiler.passes.layouts import with_best_layouts
    from onert_py.compiler.passes.shuffles import with_gathers_as_transposes

    return with_best_layouts(with_gathers_as_transposes(program))


def fold_shuffles(program: Program) -> Program:
    """A change in the order of channels goes into the weights of the layers before or after it."""
    if not _may_transpose(program):
        return program
    from onert_py.compiler.passes.shuffles import without_shuffles

    return without_shuffles(program)


def _may_transpose(program: Program) -> bool:
    return any(moves_elements(stage.step) or stage.node.op == "GATHER" for stage in program.stages)
