"""Cancels the transposes that PyTorch's converters put round each channels-last operator.

Each transpose sinks past the operators that do not mind the order of the axes, until it meets its inverse.
"""

from collections.abc import Sequence

import numpy as np

from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import REDUCTIONS
from onert_py.quantize.rewriting import rewritten, writer_of
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import BROADCASTING


def cancel_transposes(loaded: LoadedModel) -> LoadedModel:
    """The same function with fewer transposed values, or else the model as it is."""
    if not _transposed_values(loaded):
        return loaded
    sunk = rewritten(loaded, [_merge_transposes, _merge_reshapes, _sink])
    return min(loaded, sunk, key=_transposed_values)


def _transposed_values(loaded: LoadedModel) -> int:
    return sum(stage.step.outputs[0].size for stage in loaded.main().stages if stage.node.op == "TRANSPOSE")


def _merge_transposes(r: Replacement) -> Tensor:
    need(r.op == "TRANSPOSE")
    order = (r.data(1) % r.x.rank).tolist()
    if _moves_nothing(r.x.shape, order):
        return r.x
    source, first = _source(r, r.x)
    return _transposed(r, source, [first[axis] for axis in order])


def _merge_reshapes(r: Replacement) -> Tensor:
    need(r.op == "RESHAPE" and not r.y.is_dynamic)
    writer = writer_of(r, 0)
    need(writer.op == "RESHAPE")
    return writer.x


def _sink(r: Replacement) -> Tensor:
    need(not any(x.is_dynamic or (x.quantization and x.quantization.is_per_channel) for x in r.operands))
    writers = (r.draft.writer(r[position]) for position in r.value_positions)
    first = next((writer.y for writer in writers if writer and writer.op == "TRANSPOSE"), None)
    if first is None:
        raise Declined
    _, order = _source(r, first)
    back = np.argsort(order).tolist()
    if r.op in REDUCTIONS.split():
        axes = sorted({order[axis] for axis in r.data(1).ravel().tolist()})
        (y,) = r.again({0: _untransposed(r, r.x, order), 1: axes}, keep_dims=True)
    elif r.op in ("MIRROR_PAD", "PAD", "PADV2"):
        (y,) = r.again({0: _untransposed(r, r.x, order), 1: r.data(1)[back]})
    elif r.op == "CONCATENATION":
        inputs = {i: _untransposed(r, x, order) for i, x in enumerate(r.inputs)}
        (y,) = r.again(inputs, axis=order[r.options.axis])
    else:
        need(r.op in BROADCASTING.split() or (len(r.inputs) == len(r.outputs) == 1 and _is_elementwise(r)))
        (y,) = r.again({i: _untransposed(r, x, order) for i, x in enumerate(r.inputs)})
    return _transposed(r, y, order)


def _is_elementwise(r: Replacement) -> bool:
    return r.x.shape == r.y.shape and r.step(r.node, r.inputs).is_elementwise


def _source(r: Replacement, x: Tensor) -> tuple[Tensor, list[int]]:
    """What `x` is the transpose of, and in which order."""
    if (writer := r.draft.writer(x)) is None or writer.op != "TRANSPOSE" or not writer.values(1):
        raise Declined
    return writer.x, [axis % x.rank for axis in writer.values(1)]


def _untransposed(r: Replacement, x: Tensor, order: Sequence[int]) -> Tensor:
    """What gives `x` when it is transposed in this order, if that costs nothing."""
    need(x.rank <= len(order))
    shape, back = (1,) * (len(order) - x.rank) + x.shape, np.argsort(order).tolist()
    if x.size == 1:
        return x
    if x.data is not None:
        return r.constant(x.data.reshape(shape).transpose(back), x)
    if _moves_nothing(shape, back):
        return r.reshape(x, [shape[axis] for axis in back])
    source, its_order = _source(r, x)
    need(its_order == order)
    return source


def _transposed(r: Replacement, x: Tensor, order: Sequence[int]) -> Tensor:
    if _moves_nothing(x.shape, order):
        return r.reshape(x, [x.shape[axis] for axis in order])
    return r.add("TRANSPOSE", x, list(order))


def _moves_nothing(shape: Sequence[int], order: Sequence[int]) -> bool:
    long_axes = [axis for axis in order if shape[axis] != 1]
    return long_axes == sorted(long_axes)
