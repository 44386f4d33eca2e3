"""STABLEHLO_COMPOSITE, which stands for the subgraph that decomposes it, and STABLEHLO_CASE."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from onert_py.base.arrays import INT32, Array
from onert_py.graph import Tensor
from onert_py.graph.step import Runtime, Step
from onert_py.ops.decompositions import decomposed
from onert_py.ops.node_view import Callee, NodeView, require
from onert_py.ops.registry import MANY, operator


@operator("STABLEHLO_COMPOSITE", (), inputs=(0, MANY), outputs=(1, MANY), takes_dynamic_inputs=True)
def configure_composite(node: NodeView) -> Step:
    subgraph, arguments = node.options.decomposition_subgraph_index, node.inputs()
    body = node.context.configure_callee(subgraph, arguments, inlined=True)
    has_fixed_sizes = not any(x.is_dynamic for x in arguments)
    if not has_fixed_sizes or any(
        step.returns_outputs or step.state_keys or step.may_end_run for step in body.steps
    ):
        return _call(node, decompose, subgraph, [node.context.configure_callee(subgraph, arguments)])
    step = decomposed(body.steps, body.inputs, body.outputs)
    return replace(step, inputs=arguments, outputs=_outputs(node, [body.outputs]))


def decompose(subgraph: int, runtime: Runtime, *arguments: Array) -> list[Array]:
    return runtime.call(subgraph, arguments)


@operator(
    "STABLEHLO_CASE",
    (INT32,),
    inputs=(1, MANY),
    outputs=(0, MANY),
    quantized="raw",
    takes_dynamic_inputs=True,
)
def configure_case(node: NodeView) -> Step:
    (index, *arguments), branches = node.inputs(), tuple(node.options.branch_subgraph_indices)
    require(
        (index.is_dynamic or index.size == 1) and branches,
        f"it cannot choose among {len(branches)} branches by {index}",
    )
    return _call(
        node, switch, branches, [node.context.configure_callee(branch, arguments) for branch in branches]
    )


def switch(branches: tuple[int, ...], runtime: Runtime, index: Array, *arguments: Array) -> list[Array]:
    """An index that names no branch takes the last."""
    require(index.size == 1, "its index is not one value")
    return runtime.call(branches[index.item() if 0 <= index.item() < len(branches) else -1], arguments)


def _call(node: NodeView, kernel: Callable[..., Any], params: object, callees: Sequence[Callee]) -> Step:
    """A step that runs one of its subgraphs."""
    outputs = _outputs(node, [callee.outputs for callee in callees])
    work = max(sum(step.work for step in callee.steps) for callee in callees)
    return Step(kernel, params, node.inputs(), outputs, returns_outputs=True, other_work=work)


def _outputs(node: NodeView, results: Sequence[Sequence[Tensor]]) -> tuple[Tensor, ...]:
    """The node's outputs, given those of each subgraph that may give them."""
    types = [node.declared_output(position).dtype for position in range(node.output_count)]
    require(
        all([y.dtype for y in each] == types for each in results), "its outputs do not match its subgraph's"
    )
    return tuple(
        node.dynamic_output(position)
        if any(y.is_dynamic or y.shape != values[0].shape for y in values)
        else node.output(position, values[0].shape)
        for position, values in enumerate(zip(*results, strict=True))
    )
