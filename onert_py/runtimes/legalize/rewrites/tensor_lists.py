"""TensorFlow's tensor lists, as the plain tensors that they are here. The draft has their real shapes."""

import numpy as np

from onert_py.graph import Tensor
from onert_py.ops.building_blocks import joined
from onert_py.runtimes.legalize.catalog import Phase, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need

_PLAIN = "Made its tensor list a plain tensor."


@rewrites("FlexEmptyTensorList FlexTensorListReserve", _PLAIN, phase=Phase.LISTS)
def _reserve(r: Replacement) -> Tensor:
    return _zeros(r, r.y)


@rewrites("FlexTensorListFromTensor FlexTensorListStack", _PLAIN, phase=Phase.LISTS)
def _same_rows(r: Replacement) -> Tensor:
    return _rows(r) if r[0].size else _zeros(r, r.y)


@rewrites("FlexTensorListLength", _PLAIN, phase=Phase.LISTS)
def _length(r: Replacement) -> Tensor:
    return r.constant(_rows(r).shape[0])


@rewrites("FlexTensorListGather FlexTensorListGetItem", _PLAIN, phase=Phase.LISTS)
def _get(r: Replacement) -> Tensor:
    return r.add("GATHER", _rows(r), r[1]) if r[0].size else _zeros(r, r.y)


@rewrites("FlexTensorListSetItem", _PLAIN, phase=Phase.LISTS)
def _set(r: Replacement) -> Tensor:
    need(not r.y.is_dynamic and _rows(r).shape[0] == r.y.shape[0])
    row = r.reshape(r[2], (1, *r[2].shape))
    if r.y.shape[0] == 1:
        return row
    start = r.add("MUL", r.reshape(r[1], (1,)), [1] + [0] * r[2].rank)
    return r.add("DYNAMIC_UPDATE_SLICE", r[0] if r[0].size else _zeros(r, r.y), row, start)


@rewrites("FlexTensorListPushBack", _PLAIN, phase=Phase.LISTS)
def _push_back(r: Replacement) -> Tensor:
    need(not r.y.is_dynamic)
    rows = r[0] if r[0].size else r.filled((r[0].shape[0], *r[1].shape), 0, r.y)
    return joined(r, [rows, r.reshape(r[1], (1, *r[1].shape))], 0)


@rewrites("WHILE", _PLAIN, phase=Phase.LISTS)
def _start_from_zeros(r: Replacement) -> list[Tensor]:
    """A list that gets its first item in the loop must have its full size before it."""
    stored = r.draft.loaded.model.subgraphs[r.draft.graph.index].tensors
    unset = {
        position: _zeros(r, y)
        for position, (x, y) in enumerate(zip(r.inputs, r.outputs, strict=True))
        if stored[y.index].is_list and y.size and not x.size
    }
    need(unset)
    return r.again(unset)


def _rows(r: Replacement) -> Tensor:
    need(not r[0].is_dynamic)
    return r[0]


def _zeros(r: Replacement, like: Tensor) -> Tensor:
    need(not like.is_dynamic)
    r.check_size(like.shape)
    return r.constant(np.zeros(like.shape), like)
