"""The compiler's pipeline, for host and chip alike: passes, lowering, scheduling and planning."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from onert_py.base.processor import rounding_to_nearest
from onert_py.compiler.blockers import all_blockers, why_not_lowered
from onert_py.compiler.compiled import Compiled, CompiledStage, LoweredProgram
from onert_py.compiler.passes.common_subexpressions import eliminate_common_subexpressions
from onert_py.compiler.passes.copy_chains import shorten_copy_chains
from onert_py.compiler.passes.dead_channels import remove_dead_channels
from onert_py.compiler.passes.dead_code import remove_dead_code
from onert_py.compiler.passes.detector_inputs import detect_from_quantized
from onert_py.compiler.passes.folding import fold_into_layers
from onert_py.compiler.passes.loop_results import trim_loop_results
from onert_py.compiler.passes.padding import fold_padding
from onert_py.compiler.passes.split_decompositions import split_decompositions
from onert_py.compiler.passes.tables import merge_tables
from onert_py.compiler.passes.transposes import cancel_transposes, fold_shuffles, merge_transposes
from onert_py.compiler.passes.variables import use_variables_in_place
from onert_py.compiler.planning import best_planned, planned
from onert_py.cores.host.core import NUMPY
from onert_py.graph import Node
from onert_py.graph.program import Problem, Program, Stage, raise_problems
from onert_py.graph.step import Aliasing
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lower
from onert_py.kernels.target import Target
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.memory.lifetimes import in_arena

# A common subexpression is known by its node, so that pass goes before those that change a node's step.
PASSES = (
    remove_dead_code,
    eliminate_common_subexpressions,
    split_decompositions,
    trim_loop_results,
    cancel_transposes,
    merge_transposes,
    detect_from_quantized,
    merge_tables,
    fold_padding,
    fold_into_layers,
    fold_shuffles,
    remove_dead_channels,
    shorten_copy_chains,
    use_variables_in_place,
)
# Smaller tensors stay in the host's last cache, where bands of rows were measured to gain nothing.
_LARGE_BYTES = 6 << 20


@rounding_to_nearest
def compile(program: Program, target: Target, limits: Limits = DEFAULT_LIMITS) -> Compiled:
    """For a device, one UnsupportedError lists every step that has no C."""
    if not target.is_device:
        return _kept_in_cache(_on_whole_tensors(program, target, limits))
    # Importing the scheduler would slow every start-up on the host.
    from onert_py.compiler.fitting import fitted_to_device

    return fitted_to_device(partial(_on_whole_tensors, program, limits=limits), target)


def _kept_in_cache(whole: Compiled) -> Compiled:
    program, target = whole.program, whole.target
    if (
        whole.plan.arena_bytes < _LARGE_BYTES
        or target.keeps_every_tensor
        or program.may_end_early
        or program.problems
    ):
        return whole
    from onert_py.compiler.schedule.caching import in_cached_bands

    stages = list(in_cached_bands(whole, _LARGE_BYTES))
    if len(stages) == len(whole.stages):
        return whole
    return min(planned(program, stages, target), whole, key=lambda choice: choice.plan.arena_bytes)


def _on_whole_tensors(program: Program, target: Target, limits: Limits) -> Compiled:
    lowered = _lowered(program, target, limits)
    if target.is_device:
        raise_problems("the model cannot be exported", all_blockers(lowered))
        if program.may_end_early:
            from onert_py.compiler.early_end import keep_last_outputs

            lowered = keep_last_outputs(lowered, target)
    return best_planned(lowered, target, limits)


def blockers(program: Program, target: Target, limits: Limits = DEFAULT_LIMITS) -> list[Problem]:
    """Every node that keeps a program from running wholly in C, with the reason."""
    return all_blockers(_lowered(program, target, limits))


def _lowered(program: Program, target: Target, limits: Limits) -> LoweredProgram:
    if target.is_device and not program.problems:
        from onert_py.compiler.passes.stored_weights import keep_stored_weights

        program = keep_stored_weights(program)
    # A skipped step keeps its previous outputs, so every step is treated as observed.
    if not (target.keeps_every_tensor or program.may_end_early or program.problems):
        for each_pass in PASSES:
            program = each_pass(program)
    if target.is_device:
        from onert_py.compiler.passes.shared_weights import mark_shared_weights

        program = mark_shared_weights(program)
    if program.may_end_early:
        from onert_py.compiler.early_end import without_views

        program = without_views(program)
    stages, problems = [], []
    for stage in program.stages:
        callees = [_lowered(callee, target, limits) for callee in stage.callees]
        if lowered := _calls(stage, callees, target):
            what = f"the scratch of operator {stage.node.index} in bytes"
            limits.check("scratch_bytes", lowered.scratch_bytes, what)
            unpacking = partial(_unpacking, stage, target, limits) if callees and target.is_device else None
            stages.append(CompiledStage(stage, lowered, unpacking=unpacking))
            continue
        inner = [problem for callee in callees for problem in callee.blockers]
        problems += inner or [Problem(program.subgraph, stage.node, why_not_lowered(stage.step))]
        called = () if target.is_device else tuple(best_planned(each, target, limits) for each in callees)
        stages.append(CompiledStage(stage, None, called))
    return LoweredProgram(program, stages, problems)


def _unpacking(stage: Stage, target: Target, limits: Limits, nodes: frozenset[Node]) -> CompiledStage:
    target = replace(target, unpacked_nodes=nodes)
    callees = [_lowered(callee, target, limits) for callee in stage.callees]
    return CompiledStage(stage, _calls(stage, callees, target))


def _calls(stage: Stage, callees: Sequence[LoweredProgram], target: Target) -> Lowered | None:
    step = stage.step
    if target.core is NUMPY:
        return None
    if any(callee.program.may_end_early for callee in callees):
        return None
    if callees:
        from onert_py.compiler.control import lower_control

        return lower_control(stage, callees, target)
    # The plan puts a view on top of its source.
    if target.is_device and step.aliasing is Aliasing.VIEW and in_arena(step.operands[0]):
        return Lowered(())
    if target.step_work:
        from onert_py.kernels.long_steps import lower_bounded

        return lower_bounded(step, target.for_node(stage.node), may_loop=True)
    return lower(step, target.for_node(stage.node))
