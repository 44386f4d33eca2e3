"""Pieces of models with variables and control flow."""

from dataclasses import replace

from onert_py.base.arrays import BOOL, INT32
from tests.support.models import Graph, Op, T, const


def resource():
    return T(INT32, (), stored="RESOURCE")


def tensor_list():
    return T(INT32, (), stored="VARIANT")


def handle(name, container=""):
    """The operator that declares a variable, and its output."""
    variable = resource()
    return Op("VAR_HANDLE", [], [variable], {"container": container, "shared_name": name}), variable


def read(variable, value):
    return Op("READ_VARIABLE", [variable], [value])


def assign(variable, value):
    return Op("ASSIGN_VARIABLE", [variable, value], [])


def call_once(subgraph):
    return Op("CALL_ONCE", [], [], {"init_subgraph_index": subgraph})


def if_op(inputs, outputs, then=1, otherwise=2):
    return Op("IF", inputs, outputs, {"then_subgraph_index": then, "else_subgraph_index": otherwise})


def counted_loop(carried, body, first=0):
    """Three subgraphs, numbered from `first`, that take a number of iterations and tensors like `carried`.

    `body(*tensors)` gives its operators and its results. The condition reads only the count.
    """
    inputs, outputs, tested, taken = ([T(INT32, (1,)), *map(replace, carried)] for _ in range(4))
    options = {"cond_subgraph_index": first + 1, "body_subgraph_index": first + 2}
    goes_on, remaining = T(BOOL, (1,)), T(INT32, (1,))
    ops, results = body(*taken[1:])
    return [
        Graph([Op("WHILE", inputs, outputs, options)], inputs, outputs[1:]),
        Graph([Op("GREATER", [tested[0], const([0])], [goes_on])], tested, [goes_on]),
        Graph([Op("ADD", [taken[0], const([-1])], [remaining]), *ops], taken, [remaining, *results]),
    ]
