"""IF and WHILE."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, Array
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Runtime, Step
from onert_py.ops.control.counters import trip_count
from onert_py.ops.node_view import Callee, NodeView, require
from onert_py.ops.registry import MANY, operator


@record(eq=True, kw_only=True)
class IfParams:
    then_subgraph: int
    else_subgraph: int


@record(eq=True, kw_only=True)
class WhileParams:
    condition_subgraph: int
    body_subgraph: int
    results: tuple[int, ...]
    """The variables whose last values are its outputs. A pass leaves out those that nothing needs."""


@operator("IF", (BOOL,), inputs=(1, MANY), outputs=(0, MANY), takes_dynamic_inputs=True)
def configure_if(node: NodeView) -> Step:
    condition, *arguments = node.inputs()
    _require_one_bool([condition])
    branches = [node.options.then_subgraph_index, node.options.else_subgraph_index]
    if condition.data is not None:
        # It may be a test of shapes that the other branch cannot take.
        branches = [branches[0] if condition.data else branches[1]]
    callees = [_callee(node, branch, arguments) for branch in branches]
    outputs = _outputs(node, list(map(_either, callees[0].outputs, callees[-1].outputs)))
    params = IfParams(then_subgraph=branches[0], else_subgraph=branches[-1])
    step = Step(choose, params, (condition, *arguments), outputs, returns_outputs=True)
    return max((_charged(step, 1, callee) for callee in callees), key=lambda each: each.work)


def choose(params: IfParams, runtime: Runtime, condition: Array, *arguments: Array) -> list[Array]:
    return runtime.call(params.then_subgraph if _holds(condition) else params.else_subgraph, arguments)


@operator("WHILE", (), inputs=(0, MANY), outputs=(0, MANY), takes_dynamic_inputs=True)
def configure_while(node: NodeView) -> Step:
    params = WhileParams(
        condition_subgraph=node.options.cond_subgraph_index,
        body_subgraph=node.options.body_subgraph_index,
        results=tuple(range(node.output_count)),
    )
    _require_output_types(node, node.inputs(), "its inputs")
    # A constant that the body only hands on, as weights are, stays a constant inside.
    unchanged = _unchanged_variables(node, params.body_subgraph)

    def variables(values: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return tuple(x if k in unchanged else replace(x, data=None) for k, x in enumerate(values))

    initial = _with_sized_lists(node, params.body_subgraph, variables(node.inputs()))
    carried = variables(initial)
    condition = node.context.configure_callee(params.condition_subgraph, carried)
    _require_one_bool(condition.outputs)
    # A value that changes shape may change another's on the next iteration, so go on until no more do.
    while True:
        body = _callee(node, params.body_subgraph, carried)
        before, carried = carried, tuple(map(_either, carried, body.outputs))
        if [x.is_dynamic for x in carried] == [x.is_dynamic for x in before]:
            break
    iterations = trip_count(initial, condition, body)
    step = Step(repeat, params, initial, _outputs(node, carried), returns_outputs=True, iterations=iterations)
    # A loop that passes the limit is stopped there.
    charged = 1 if iterations is None else min(iterations, node.context.limits.while_iterations)
    return _charged(_charged(step, charged, body), charged + 1, condition)


def _with_sized_lists(node: NodeView, body: int, carried: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """The inputs. A tensor list that gets its first item in the body starts as zeros of its full size."""
    initial = list(node.inputs())
    if unset := [k for k, x in enumerate(initial) if x.is_list and not x.is_dynamic and not x.size]:
        results = node.context.configure_callee(body, carried, inlined=True).outputs
        _require_output_types(node, results, f"those of subgraph {body}")
        for position in unset:
            x, y = initial[position], results[position]
            if y.size and not y.is_dynamic and y.shape[:1] == x.shape[:1]:
                initial[position] = invented(y.dtype, y.shape, np.zeros(y.shape, y.dtype))
    return tuple(initial)


def _unchanged_variables(node: NodeView, body: int) -> set[int]:
    subgraphs = node.context.model.subgraphs
    if body not in range(len(subgraphs)):
        return set()
    pairs = zip(subgraphs[body].inputs, subgraphs[body].outputs, strict=False)
    return {position for position, (before, after) in enumerate(pairs) if before == after}


def _charged(step: Step, times: int, callee: Callee) -> Step:
    macs, work = sum(each.macs for each in callee.steps), sum(each.work for each in callee.steps)
    return replace(step, macs=step.macs + times * macs, other_work=step.other_work + times * (work - macs))


def repeat(params: WhileParams, runtime: Runtime, *values: Array) -> Sequence[Array]:
    carried: Sequence[Array] = values
    with runtime.loop() as iterations:
        while _holds(*runtime.call(params.condition_subgraph, carried)):
            runtime.limits.check("while_iterations", next(iterations), "the number of iterations")
            carried = runtime.call(params.body_subgraph, carried)
    return [carried[position] for position in params.results]


def _holds(condition: Array) -> bool:
    require(condition.size == 1, "its condition is not one value")
    return bool(condition.item())


def _require_one_bool(tensors: Sequence[Tensor]) -> None:
    is_one_bool = [x.dtype == BOOL and (x.is_dynamic or x.size == 1) for x in tensors] == [True]
    require(is_one_bool, f"its condition must be one bool, but is {', '.join(map(str, tensors)) or 'empty'}")


def _callee(node: NodeView, subgraph: int, arguments: Sequence[Tensor]) -> Callee:
    callee = node.context.configure_callee(subgraph, arguments)
    _require_output_types(node, callee.outputs, f"those of subgraph {subgraph}")
    return callee


def _require_output_types(node: NodeView, tensors: Sequence[Tensor], which: str) -> None:
    declared = [node.declared_output(position).dtype for position in range(node.output_count)]
    require(declared == [x.dtype for x in tensors], f"its outputs do not match {which}")


def _either(first: Tensor, second: Tensor) -> Tensor:
    """What is known of a value that may be either."""
    return replace(first, is_dynamic=True) if second.is_dynamic or first.shape != second.shape else first


def _outputs(node: NodeView, values: Sequence[Tensor]) -> tuple[Tensor, ...]:
    return tuple(
        node.dynamic_output(position) if value.is_dynamic else node.output(position, value.shape)
        for position, value in enumerate(values)
    )
