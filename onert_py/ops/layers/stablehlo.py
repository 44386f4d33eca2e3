"""The StableHLO operators that LiteRT runs and that have a plain twin, or that reduce over windows."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from onert_py.base.arrays import BOOL, Array, Shape
from onert_py.base.records import record
from onert_py.errors import UnsupportedError
from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.graph.windows import windows
from onert_py.limits import WORK_PER_ELEMENT
from onert_py.ops.copies import single_input
from onert_py.ops.decompositions import Decomposer, Variant
from onert_py.ops.elementwise.arithmetic import NUMBER_TYPES
from onert_py.ops.movement.spreading import spread, spread_of
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import is_quantized

TWINS = {"STABLEHLO_ADD": "ADD", "STABLEHLO_MULTIPLY": "MUL"}
TWINS |= {"STABLEHLO_MAXIMUM": "MAXIMUM", "STABLEHLO_MINIMUM": "MINIMUM"}
_FUNCTIONS: dict[str, np.ufunc] = {
    "ADD": np.add,
    "MUL": np.multiply,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_OR": np.logical_or,
    "STABLEHLO_AND": np.bitwise_and,
}


def configure_twin(twin: str, node: NodeView) -> Step:
    return node.context.configure(Variant(node, node.inputs(), [node.declared_output(0)], twin))


for _name, _twin in TWINS.items():
    operator(_name, NUMBER_TYPES, inputs=2)(partial(configure_twin, _twin))


def combining_function(node: NodeView, subgraph: int) -> np.ufunc | None:
    """What a subgraph does with two values. None if it has no operator, and so keeps the new one."""
    subgraphs = node.context.model.subgraphs
    require(
        0 <= subgraph < len(subgraphs), f"it calls subgraph {subgraph}, but the model has {len(subgraphs)}"
    )
    ops = [TWINS.get(each.op, each.op) for each in subgraphs[subgraph].nodes[:2]]
    if len(ops) > 1 or not set(ops) <= set(_FUNCTIONS):
        raise UnsupportedError(
            "it combines values by more than one sum, product, extreme or logical operator"
        )
    return _checked(node, _FUNCTIONS[ops[0]]) if ops else None


def _checked(node: NodeView, function: np.ufunc) -> np.ufunc:
    x = node.input(0)
    if is_quantized(x) or (x.dtype.kind == "f" and function is np.bitwise_and):
        raise UnsupportedError(f"it cannot combine the values of {x} in that way")
    return function


@record(eq=True, kw_only=True)
class ReduceWindowParams:
    function: np.ufunc
    taps: Shape
    strides: Shape
    dilations: Shape


@operator("REDUCE_WINDOW", (*NUMBER_TYPES, BOOL), inputs=5)
def configure_reduce_window(node: NodeView) -> Step:
    choice, functions = node.options.reduce_function, list(_FUNCTIONS.values())[:6]
    require(1 <= choice <= len(functions), f"its function, {choice}, is unknown")
    taps, strides, dilations = map(node.integers, (2, 3, 4))
    function = _checked(node, functions[choice - 1])
    return _window_step(
        node, ReduceWindowParams(function=function, taps=taps, strides=strides, dilations=dilations)
    )


@operator("STABLEHLO_REDUCE_WINDOW", (*NUMBER_TYPES, BOOL), inputs=2)
def configure_padded_reduce_window(node: NodeView) -> Step:
    """The input is first spread out and padded with the initial value."""
    x, options = node.input(0), node.options
    initial, ones = single_input(node, 1, x.dtype), (1,) * x.rank
    function, margins = (
        combining_function(node, options.body_subgraph_index),
        options.given.get("padding") or (0, 0) * x.rank,
    )
    if function is None:
        raise UnsupportedError("its subgraph combines nothing")
    spreading, shape = spread_of(x, margins[::2], margins[1::2], options.base_dilations or ones)
    require(min(shape, default=0) >= 0, f"its padding crops more than all of {x}")
    node.context.limits.check(
        "tensor_elements", math.prod(filter(None, shape)), "the size of its padded input"
    )
    graph = Decomposer(node)
    padded = graph.append(Step(spread, spreading, (x, initial), (invented(x.dtype, shape),)))
    params = ReduceWindowParams(
        function=function,
        taps=options.window_dimensions,
        strides=options.window_strides or ones,
        dilations=options.window_dilations or ones,
    )
    return graph.finish(
        graph.append(_window_step(Variant(node, [*padded, initial], [node.declared_output(0)]), params))
    )


def _window_step(node: NodeView, params: ReduceWindowParams) -> Step:
    x, lists = node.input(0), (params.taps, params.strides, params.dilations)
    require(all(_suits(each, x.rank) for each in lists), f"it needs a positive window for each axis of {x}")
    axes = zip(x.shape, *lists, strict=True)
    y = node.output(
        0, (max((size - (n - 1) * gap - 1) // stride + 1, 0) for size, n, stride, gap in axes), x.dtype
    )
    work = WORK_PER_ELEMENT * y.size * math.prod(params.taps)
    return Step(reduce_window, params, (x, single_input(node, 1, x.dtype)), (y,), other_work=work)


def _suits(sizes: Sequence[int], rank: int) -> bool:
    return len(sizes) == rank and all(0 < size < 2**31 for size in sizes)


def reduce_window(params: ReduceWindowParams, x: Array, initial: Array, out: Array) -> None:
    image, pads = x[None, ..., None], (0,) * x.ndim
    patches = windows(image, out.shape, params.taps, params.strides, params.dilations, pads, 0)[0, ..., 0]
    axes = tuple(range(x.ndim, 2 * x.ndim))
    out[...] = params.function.reduce(patches, axes, initial=initial.item())
