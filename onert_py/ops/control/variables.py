"""Resource variables. A handle is a constant number, and reading or assigning is a copy."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT32, Array
from onert_py.errors import UnsupportedError
from onert_py.graph import UNNUMBERED, Model, Subgraph, Tensor
from onert_py.graph.step import Runtime, State, Step, constant_step
from onert_py.graph.traits import Scale
from onert_py.ops.copies import Copies, Pairs, view
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import Callee, NodeView, require
from onert_py.ops.registry import operator

_MAY_USE_VARIABLES = ("READ_VARIABLE", "ASSIGN_VARIABLE", "CALL_ONCE", "IF", "WHILE")


@operator("VAR_HANDLE", (), inputs=0)
def configure_var_handle(node: NodeView) -> Step:
    handles = node.context.handles
    number = handles.setdefault((node.options.container, node.options.shared_name), len(handles))
    return constant_step([node.output(0, (), INT32)], [np.array(number)])


@operator("READ_VARIABLE", MOVABLE_TYPES, typed_by="output", quantized="raw", scale=Scale.KEPT)
def configure_read_variable(node: NodeView) -> Step:
    variable = _variable(node, node.declared_output(0))
    return Step(view, None, (variable,), (node.output(0, variable.shape),))


@operator("ASSIGN_VARIABLE", MOVABLE_TYPES, inputs=2, outputs=0, typed_by=1, quantized="raw")
def configure_assign_variable(node: NodeView) -> Step:
    value = node.input(1)
    return assignment(value, _variable(node, value))


@Copies
def assign(params: None, value: Array, variable: Array) -> Pairs:
    yield variable, value.reshape(variable.shape)


def assignment(value: Tensor, variable: State) -> Step:
    if value.is_dynamic:
        raise UnsupportedError(f"the variable {variable} is given a value whose size depends on data")
    if value.size != variable.size:
        raise UnsupportedError(f"it would resize a variable from {variable} to {value}")
    return Step(assign, None, (value, variable), ())


def _variable(node: NodeView, like: Tensor) -> State:
    """The variable that input 0 names. Its first use fixes its type and shape."""
    key = f"variable {node.integer(0)}"
    if (variable := node.context.states.get(key)) is None:
        node.context.limits.check("arena_bytes", like.nbytes, "the size of its variable in bytes")
        return zeroed_state(replace(like, name=node.input(0).name), key)
    require(variable.dtype == like.dtype, f"it takes {variable}, a variable, for {like}")
    return variable


def zeroed_state(like: Tensor, key: str) -> State:
    """A state with the type and shape of `like` that starts as real zeros."""
    zero = like.zero_point if like.quantization else 0
    return State(**vars(replace(like, index=UNNUMBERED, data=None)), key=key, initial=zero)


@operator("CALL_ONCE", (), inputs=0, outputs=0)
def configure_call_once(node: NodeView) -> Step:
    subgraph = node.options.init_subgraph_index
    initialized = _with_initial_values(node.context.configure_callee(subgraph, ()))
    if initialized is not None and _precedes_every_use(node.context.model, subgraph):
        node.context.states.update({variable.key: variable for variable in initialized})
        return constant_step((), ())
    # Every signature calls the same subgraph, and only the first call counts.
    has_run = replace(node.private_state("flag", (), INT32), key=f"subgraph {subgraph} has run")
    return Step(call_once, subgraph, (has_run,), (), returns_outputs=True)


def call_once(subgraph: int, runtime: Runtime, has_run: Array) -> list[Array]:
    if not has_run:
        runtime.call(subgraph, ())
        has_run[...] = 1
    return []


def _with_initial_values(initializer: Callee) -> list[State] | None:
    """The variables as a subgraph leaves them, if all that it does is to assign constants."""
    variables = []
    for step in initializer.steps:
        match step.inputs:
            case (Tensor(data=np.ndarray() as value), State() as variable) if step.kernel is assign:
                # Its id in the initializer could be that of another tensor where it is used.
                variables.append(replace(variable, index=UNNUMBERED, initial=value.reshape(variable.shape)))
            case _:
                return None
    return variables


def _precedes_every_use(model: Model, initializer: int) -> bool:
    def starts_with_it(entry: Subgraph) -> bool:
        first = next((node for node in entry.nodes if node.op in _MAY_USE_VARIABLES), None)
        return first is None or (first.op, first.options.init_subgraph_index) == ("CALL_ONCE", initializer)

    entries = {0, *(signature.subgraph for signature in model.signatures)}
    return all(starts_with_it(model.subgraphs[index]) for index in entries)
