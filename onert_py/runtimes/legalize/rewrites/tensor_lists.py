"""TensorFlow's tensor lists, as the plain tensors that they are here. The draft has their real shapes."""

import numpy as np

from onert_py.graph import Tensor
from onert_py.runtimes.legalize.building import joined
from onert_py.runtimes.legalize.catalog import Phase, rewrites
from onert_py.runtimes.legalize.patch import Patch, need

_PLAIN = "Made its tensor list a plain tensor."


@rewrites("FlexEmptyTensorList FlexTensorListReserve", _PLAIN, phase=Phase.LISTS)
def _reserve(p: Patch) -> Tensor:
    return _zeros(p, p.y)


@rewrites("FlexTensorListFromTensor FlexTensorListStack", _PLAIN, phase=Phase.LISTS)
def _same_rows(p: Patch) -> Tensor:
    return _rows(p) if p[0].size else _zeros(p, p.y)


@rewrites("FlexTensorListLength", _PLAIN, phase=Phase.LISTS)
def _length(p: Patch) -> Tensor:
    return p.constant(_rows(p).shape[0])


@rewrites("FlexTensorListGather FlexTensorListGetItem", _PLAIN, phase=Phase.LISTS)
def _get(p: Patch) -> Tensor:
    return p.add("GATHER", _rows(p), p[1]) if p[0].size else _zeros(p, p.y)


@rewrites("FlexTensorListSetItem", _PLAIN, phase=Phase.LISTS)
def _set(p: Patch) -> Tensor:
    need(not p.y.is_dynamic and _rows(p).shape[0] == p.y.shape[0])
    row = p.reshape(p[2], (1, *p[2].shape))
    if p.y.shape[0] == 1:
        return row
    start = p.add("MUL", p.reshape(p[1], (1,)), [1] + [0] * p[2].rank)
    return p.add("DYNAMIC_UPDATE_SLICE", p[0] if p[0].size else _zeros(p, p.y), row, start)


@rewrites("FlexTensorListPushBack", _PLAIN, phase=Phase.LISTS)
def _push_back(p: Patch) -> Tensor:
    need(not p.y.is_dynamic)
    rows = p[0] if p[0].size else p.filled((p[0].shape[0], *p[1].shape), 0, p.y)
    return joined(p, [rows, p.reshape(p[1], (1, *p[1].shape))], 0)


@rewrites("WHILE", _PLAIN, phase=Phase.LISTS)
def _start_from_zeros(p: Patch) -> list[Tensor]:
    """A list that gets its first item in the loop must have its full size before it."""
    stored = p.draft.loaded.model.subgraphs[p.draft.graph.index].tensors
    unset = {
        position: _zeros(p, y)
        for position, (x, y) in enumerate(zip(p.inputs, p.outputs, strict=True))
        if stored[y.index].is_list and y.size and not x.size
    }
    need(unset)
    return p.again(unset)


def _rows(p: Patch) -> Tensor:
    need(not p[0].is_dynamic)
    return p[0]


def _zeros(p: Patch, like: Tensor) -> Tensor:
    need(not like.is_dynamic)
    p.check_size(like.shape)
    return p.constant(np.zeros(like.shape), like)
