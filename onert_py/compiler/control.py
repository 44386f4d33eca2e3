"""Lowers WHILE, IF, CALL_ONCE and their StableHLO forms to loops and branches around subgraphs."""

from collections.abc import Sequence

import numpy as np

from onert_py.base.arrays import BOOL
from onert_py.compiler.compiled import LoweredProgram
from onert_py.compiler.inlining import inlined
from onert_py.compiler.passes.rewriting import reader_counts
from onert_py.graph import Tensor, invented
from onert_py.graph.program import Stage
from onert_py.graph.step import Aliasing, State, Step, runs
from onert_py.kernels.form import Branch, Code, Lowered, Part, While
from onert_py.kernels.lowerings import in_sequence, lower
from onert_py.kernels.portable.movement.copies import copied
from onert_py.kernels.target import Target
from onert_py.ops.control.composite import decompose, switch
from onert_py.ops.control.control_flow import repeat
from onert_py.ops.control.variables import call_once
from onert_py.ops.copies import broadcast, constant
from onert_py.ops.elementwise.comparisons import Predicate, apply_predicate


def lower_control(stage: Stage, callees: Sequence[LoweredProgram], target: Target) -> Lowered | None:
    """None unless C can run all of its subgraphs, and every size is fixed."""
    step = stage.step
    if any(x.is_dynamic for x in step.operands) or not all(each.is_all_c for each in callees):
        return None
    if step.kernel is repeat:
        return _loop(stage, *callees, target=target)
    # A composite has one branch, and no condition.
    flag, *arguments = [invented(BOOL, ())] * (step.kernel is decompose) + [x for x in step.inputs if x]
    # A subgraph may assign to a variable that it was also given the value of.
    values = [invented(x.dtype, x.shape) if isinstance(x, State) else x for x in arguments]
    saving = [copied(x, value, target) for x, value in zip(arguments, values, strict=True) if value is not x]
    saved = [value for value in values if value not in arguments]
    branches = [inlined(callee, stage.node, values, step.outputs, target) for callee in callees]
    if step.kernel is call_once:
        # Set every byte, so it does not matter which one a Branch tests.
        has_run = copied(constant(np.array(-1, flag.dtype)), flag, target)
        calls: Code = (Branch(flag, (), branches[0].calls + has_run.calls),)
    elif step.kernel is switch:
        return in_sequence([*saving, _switch(flag, branches, target)], saved, target)
    else:
        calls = (Branch(flag, branches[0].calls, branches[1].calls),) if branches[1:] else branches[0].calls
    code = Lowered(calls, max(each.scratch_bytes for each in branches))
    return in_sequence([*saving, code], saved, target)


def _switch(index: Tensor, branches: Sequence[Lowered], target: Target) -> Lowered | None:
    """The last branch runs unless the index is that of another."""
    numbers = constant(np.arange(len(branches), dtype=index.dtype))
    matches, calls = invented(BOOL, np.broadcast_shapes(index.shape, numbers.shape)), branches[-1].calls
    test = lower(Step(apply_predicate, Predicate(np.equal, None), (numbers, index), (matches,)), target)
    for number in reversed(range(len(branches) - 1)):
        calls = (Branch(Part(matches, number), branches[number].calls, calls),)
    return in_sequence(
        [test, Lowered(calls, max(each.scratch_bytes for each in branches))], [matches], target
    )


def _loop(stage: Stage, condition: LoweredProgram, body: LoweredProgram, *, target: Target) -> Lowered | None:
    step, flag = stage.step, invented(BOOL, ())
    assert runs(step, repeat)
    results = dict(zip(step.params.results, step.outputs, strict=True))
    twins = _last_values(condition, body) if step.iterations else {}
    before: list[Lowered | None] = []
    temporaries, variables = [flag], []
    for position, x in enumerate(step.operands[: len(step.inputs)]):
        is_unchanged = body.program.outputs[position] is body.program.inputs[position]
        if (is_unchanged and not isinstance(x, State)) or position in twins:
            variables.append(x)
            continue
        if position not in results:
            temporaries.append(invented(x.dtype, x.shape))
        variables.append(results.get(position) or temporaries[-1])
        before.append(_initialized(x, variables[-1], target))
    destinations = [
        None if destination is x else destination
        for destination, x in zip(variables, step.inputs, strict=True)
    ]
    test = inlined(condition, stage.node, variables, [flag], target)
    iteration = inlined(body, stage.node, variables, destinations, target)
    loop = Lowered(
        (While(test.calls, flag, iteration.calls),), max(test.scratch_bytes, iteration.scratch_bytes)
    )
    after = [
        copied(variables[twins.get(k, k)], y, target) for k, y in results.items() if variables[k] is not y
    ]
    return in_sequence([*before, loop, *after], temporaries, target)


def _last_values(condition: LoweredProgram, body: LoweredProgram) -> dict[int, int]:
    """Loop variables that are never read and only copy another, as an LSTM's output copies its state."""
    unread = set(range(len(body.program.inputs)))
    for program in (condition.program, body.program):
        readers = reader_counts(program)
        unread -= {position for position, x in enumerate(program.inputs) if readers[x.index]}
    sources = {
        y: step.operands[0]
        for step in body.program.steps
        if step.aliasing is Aliasing.VIEW
        for y in step.outputs
    }
    values = [sources.get(y, y).index for y in body.program.outputs]
    holders = {value: position for position, value in enumerate(values) if position not in unread}
    return {position: holders[values[position]] for position in unread if values[position] in holders}


def _initialized(x: Tensor, variable: Tensor, target: Target) -> Lowered | None:
    """A list starts as zeros, which need not take its whole size in flash."""
    if x.data is not None and x.size > 1 and x.data.tobytes() == x.data.flat[0].tobytes() * x.size:
        return lower(Step(broadcast, None, (constant(np.array(x.data.flat[0])),), (variable,)), target)
    return copied(x, variable, target)
