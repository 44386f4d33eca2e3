"""TensorFlow's tensor lists, each held as one tensor whose first axis counts the items.

A list is often made before the shape of its items is known, as [-1, 16] for an open batch. Until it gets
an item, it has the shape [length, 0]. Items that are never set are zeros.
"""

import numpy as np

from onert_py.base.arrays import INT32, INT64, Shape
from onert_py.errors import UnsupportedError
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step, constant_step
from onert_py.ops.copies import constant, single_input, view_step
from onert_py.ops.decompositions import Decomposer, decomposed, reformatted
from onert_py.ops.movement.shapes import fill
from onert_py.ops.movement.slicing import box_update, replace_rows
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import given_inputs, operator

# A Flex operator's options hold its NodeDef. This is how a protocol buffer spells the attribute, set to true.
_GROWS_TO_FIT = b"\x1dresize_if_index_out_of_bounds\x12\x02(\x01"


@operator("FlexTensorListReserve", (), inputs=2, is_custom=True)
def configure_reserve(node: NodeView) -> Step:
    item_shape = _item_shape(node, 0)
    return _zeros(node.output(0, (node.integer(1), *((0,) if item_shape is None else item_shape))))


@operator("FlexEmptyTensorList", (), inputs=2, is_custom=True)
def configure_empty(node: NodeView) -> Step:
    return _zeros(node.output(0, (0, *(_item_shape(node, 0) or ()))))


@operator("FlexTensorListFromTensor", (), inputs=2, is_custom=True)
def configure_from_tensor(node: NodeView) -> Step:
    x = _rows(node)
    return view_step(x, node.output(0, x.shape, x.dtype))


@operator("FlexTensorListLength", (), is_custom=True)
def configure_length(node: NodeView) -> Step:
    return constant_step([node.output(0, (), INT32)], [np.array(_rows(node).shape[0])])


@operator("FlexTensorListStack", (), inputs=2, is_custom=True)
def configure_stack(node: NodeView) -> Step:
    rows = _rows(node)
    if not rows.size:
        return _unset_items(node, rows.shape[:1], 1)
    return view_step(rows, node.output(0, rows.shape, rows.dtype))


@operator("FlexTensorListGather", (), inputs=3, is_custom=True)
def configure_gather(node: NodeView) -> Step:
    return _items_at(node, node.input(1, INT32, rank=1))


@operator("FlexTensorListGetItem", (), inputs=3, is_custom=True)
def configure_get_item(node: NodeView) -> Step:
    return _items_at(node, node.input(1, INT32, rank=0))


def _items_at(node: NodeView, indices: Tensor) -> Step:
    rows, graph = _rows(node), Decomposer(node)
    if not rows.size:
        return _unset_items(node, indices.shape, 2)
    return graph.finish([graph.add("GATHER", rows, indices, like=node.declared_output(0, rows.dtype))])


@operator("FlexTensorListSetItem", (), inputs=3, is_custom=True)
def configure_set_item(node: NodeView) -> Step:
    graph, index = Decomposer(node), single_input(node, 1, INT32)
    rows, row = _rows_and_row(graph, 2)
    if _GROWS_TO_FIT in node.node.custom_options and (lacking := node.integer(1) + 1 - rows.shape[0]) > 0:
        (tail,) = graph.append(_zeros(node.output(0, (lacking, *row.shape[1:]))))
        rows = graph.add("CONCATENATION", rows, tail, like=reformatted(row, row.dtype))
    require(rows.shape[0], "it sets an item of an empty list")
    y = node.output(0, rows.shape, row.dtype)
    return decomposed([*graph.steps, box_update(replace_rows, rows, row, index, y)], given_inputs(node), [y])


@operator("FlexTensorListPushBack", (), inputs=2, is_custom=True)
def configure_push_back(node: NodeView) -> Step:
    graph = Decomposer(node)
    rows, row = _rows_and_row(graph, 1)
    return graph.finish([graph.add("CONCATENATION", rows, row, like=node.declared_output(0, row.dtype))])


def _rows(node: NodeView) -> Tensor:
    rows = node.input(0)
    require(rows.rank, f"its input, {rows}, has no axis that counts items")
    return rows


def _rows_and_row(graph: Decomposer, position: int) -> tuple[Tensor, Tensor]:
    """The list, shaped for the item at this input, and that item as a list of one."""
    node = graph.node
    rows = _rows(node)
    item = node.input(position, rows.dtype)
    if not rows.size:
        (rows,) = graph.append(_zeros(node.output(0, (rows.shape[0], *item.shape))))
    elif rows.shape[1:] != item.shape:
        raise UnsupportedError(
            f"its list would hold both {list(rows.shape[1:])} and {list(item.shape)} items"
        )
    (row,) = graph.append(view_step(item, invented(item.dtype, (1, *item.shape))))
    return rows, row


def _item_shape(node: NodeView, position: int) -> Shape | None:
    """None unless the input gives every size. A scalar leaves even the rank open."""
    sizes = node.integers(position)
    return sizes if node.input(position, INT32, INT64).rank and min(sizes, default=0) >= 0 else None


def _unset_items(node: NodeView, counts: Shape, position: int) -> Step:
    """Zeros, read from a list that holds no element. The input at `position` may give their shape."""
    shape = _item_shape(node, position)
    if shape is None:
        shape = _rows(node).shape[1:]
        require(shape != (0,) or 0 in counts, "it reads a list that has no item yet, nor a shape for one")
    return _zeros(node.output(0, (*counts, *shape)))


def _zeros(y: Tensor) -> Step:
    return Step(fill, None, (constant(np.zeros((), y.dtype)),), (y,))
