"""Rewrites of single float nodes, into forms that have integer kernels or that quantize better."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT16, FLOAT32, INT8, INT16, INT32, DType
from onert_py.errors import OnertError
from onert_py.graph import Activation, Padding, Tensor
from onert_py.graph.pruning import NEEDS_ITS_MODEL, callees
from onert_py.ops.building_blocks import activated, joined, sliced
from onert_py.ops.registry import operator_traits
from onert_py.quantize.rewriting import writer_of
from onert_py.quantize.scales import as_signed
from onert_py.quantize.schemes import Scheme, has_floats
from onert_py.runtimes.legalize.catalog import Build, Cost, Phase, Rewrite, rewrites_of
from onert_py.runtimes.legalize.replacement import Declined, Replacement, in_float32, need
from onert_py.runtimes.rulebook import EVERY_OPERATOR
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import TFLM_TARGETS


def simplifications(scheme: Scheme) -> list[Build]:
    """In the order in which they are tried."""
    return [
        _fold_constants,
        _float_weights,
        _unroll,
        _drop_empty_parts,
        _separate_activation,
        _matmul_as_dense,
        _dense_as_matmul,
        _drop_zeros,
        _mean_of_centred,
        _cast_before_counting,
        partial(_gather_as_slice, scheme),
        partial(_any_as_all, scheme),
        _as_mul,
        partial(_decompose, scheme),
        _global_pool_as_mean,
    ]


def _fold_constants(r: Replacement) -> list[Tensor]:
    need(r.outputs and r.op not in NEEDS_ITS_MODEL)
    if all(y.index in r.draft.known for y in r.outputs):
        return [r.constant(r.draft.known[y.index], y) for y in r.outputs]
    is_constant = bool(r.inputs) and all(x.data is not None for x in r.inputs)
    need(r.has_known_inputs or is_constant)
    results = r.again()
    need(r.has_known_inputs or not r.nodes)
    return results


def _float_weights(r: Replacement) -> list[Tensor]:
    need(r.y.dtype == FLOAT32 and not operator_traits(r.op).converts)
    narrow = {
        position: r.constant(x.data.view(INT8), as_signed(x))
        if r.options.quantizes_hybrid_input and x.dtype.itemsize == 1
        else x
        for position, x in enumerate(map(r.__getitem__, range(len(r.node.inputs))))
        if x.data is not None and (x.dtype == FLOAT16 or (x.quantization and x.dtype.itemsize <= 2))
    }
    need(narrow)
    weights = {position: r.real(x) for position, x in narrow.items()}
    return r.again(weights, quantizes_hybrid_input=False, asymmetric_quantize_inputs=False)


def _unroll(r: Replacement) -> Tensor | Sequence[Tensor]:
    need(list(callees(r.node)))
    for rewrite in (*_own_rewrites(r.op, Phase.LAST_RESORT), *_own_rewrites(r.op, Phase.PATTERNS)):
        return rewrite.build(r)
    raise Declined


def _drop_empty_parts(r: Replacement) -> Tensor:
    need(r.op == "CONCATENATION" and not all(x.size or x.is_dynamic for x in r.inputs))
    need(not r.y.is_dynamic and not r.options.fused_activation_function)
    return joined(r, r.inputs, r.options.axis)


def _separate_activation(r: Replacement) -> Tensor:
    activation = r.options.fused_activation_function
    need(operator_traits(r.op).fuses_activation and r.y.dtype == FLOAT32 and activation == Activation.TANH)
    return activated(r, r.again(fused_activation_function=0)[0], activation)


def _matmul_as_dense(r: Replacement) -> Tensor:
    need(r.op == "BATCH_MATMUL" and not r.options.adj_x)
    right = r.data(1)
    need(right.size == right.shape[-1] * right.shape[-2])
    matrix = right.reshape(right.shape[-2:])
    weights = r.constant(matrix if r.options.adj_y else np.ascontiguousarray(matrix.T))
    return r.add("FULLY_CONNECTED", in_float32(r), weights, None, keep_num_dims=True)


def _dense_as_matmul(r: Replacement) -> Tensor:
    """A dense layer's integer kernel needs constant weights."""
    need(r.op == "FULLY_CONNECTED" and r[1].data is None and r[1].dtype == FLOAT32 and not r.y.is_dynamic)
    need((writer := r.draft.writer(r[1])) is None or writer.op != "DEQUANTIZE")
    y = r.add("BATCH_MATMUL", r.reshape(in_float32(r), (-1, r[1].shape[-1])), r[1], adj_y=True)
    return activated(r, r.add("ADD", y, r[2]) if r.has(2) else y, r.options.fused_activation_function)


def _drop_zeros(r: Replacement) -> Tensor:
    """An unrolled loop starts from a state of zeros."""
    need(r.op in ("ADD", "MUL", "SUB") and not r.options.fused_activation_function and not r.y.is_dynamic)
    in_float32(r)
    position = int(r[0].data is None or r.op == "SUB")
    need(not r.data(position).any() and r[1 - position].size == r.y.size)
    return r.filled(r.y.shape, 0, r.y) if r.op == "MUL" else r[1 - position]


def _mean_of_centred(r: Replacement) -> Tensor:
    """Keras corrects a variance with the mean of x - mean(x), which is only the rounding error of floats."""
    need(r.op == "MEAN" and in_float32(r))
    difference = writer_of(r, 0)
    need(difference.op == "SUB" and not difference.options.fused_activation_function)
    mean = r.draft.writer(difference[1])
    need(mean and mean.op == "MEAN" and mean.x.index == difference.x.index and mean.options.keep_dims)
    need(mean and mean.values(1) == r.data(1).ravel().tolist())
    return r.filled(r.y.shape, 0, r.y)


def _cast_before_counting(r: Replacement) -> Tensor:
    """PyTorch counts a mask's ones in integers, which TFLM can sum only as real values."""
    need(r.op == "CAST" and r.y.dtype == FLOAT32)
    total = writer_of(r, 0)
    need(total.op == "SUM" and total.x.dtype.kind == "i")
    if (ones := r.draft.writer(total.x)) is None or ones.op != "CAST" or ones.x.dtype != BOOL:
        raise Declined
    return r.copy(total.node, [r.real(ones.x), total[1]], [r.y])[0]


def _gather_as_slice(scheme: Scheme, r: Replacement) -> Tensor:
    """A loop picks each step's input with a GATHER, for which TFLM takes no int16 and no mask."""
    need(r.op == "GATHER" and r[1].size == 1 and not (r.options.batch_dims or r.x.is_dynamic))
    need(r.x.dtype == BOOL or (r.x.dtype == FLOAT32 and scheme.activations == INT16))
    axis = r.options.axis % r.x.rank
    if r[1].data is None:
        need(r.x.data is None and r[1].dtype == INT32)
        is_picked = np.arange(r.x.rank) == axis
        begin = r.add("MUL", r[1] if r[1].rank < 2 else r.reshape(r[1], (1,)), is_picked.astype(INT32))
        return r.add("SLICE", r.x, begin, np.where(is_picked, 1, r.x.shape).astype(INT32))
    place = int(r.data(1).item()) % r.x.shape[axis]
    return sliced(r, r.x, {axis: range(place, place + 1)})


def _any_as_all(scheme: Scheme, r: Replacement) -> Tensor:
    """Keras masks a step unless any feature is set. TFLM lacks REDUCE_ANY, which is legalized in floats."""
    need(r.op == "REDUCE_ANY" and scheme.runtime in TFLM_TARGETS)
    return r.add("LOGICAL_NOT", *r.again({0: r.add("LOGICAL_NOT", r.x)}, op="REDUCE_ALL"))


def _as_mul(r: Replacement) -> Tensor:
    need(r.op in ("DIV", "NEG", "SQUARE"))
    x = in_float32(r)
    if r.op == "DIV":
        need(r.data(1).dtype == FLOAT32 and (np.abs(r.data(1)) >= np.finfo(FLOAT32).tiny).all())
        return r.again({1: np.asarray(1 / r.data(1))}, op="MUL")[0]
    return r.add("MUL", x, x if r.op == "SQUARE" else -1.0)


def _decompose(scheme: Scheme, r: Replacement) -> Tensor | Sequence[Tensor]:
    """One of the legalizer's rewrites, if the node has no kernel for the scheme and its parts come closer."""
    need(has_floats(r) and r.op not in NEEDS_ITS_MODEL)
    need((own_type := _final_type(scheme, r, r)) != scheme.activations)
    allowed = {scheme.activations, INT8} if own_type == FLOAT32 else {scheme.activations}
    for rewrite in (each for each in _own_rewrites(r.op, Phase.NODES) if each.cost != Cost.LARGE):
        r.nodes.clear()
        with suppress(Declined, OnertError):
            results = rewrite.build(r)
            parts = [StoredNode(r.subgraph, node) for node in r.nodes]
            is_unrolled = len(operator_traits(r.op).weights) > 1 and all(x.op != r.op for x in parts)
            if is_unrolled or all(_final_type(scheme, r, x) in allowed for x in parts if has_floats(x)):
                return results
    raise Declined


def _final_type(scheme: Scheme, r: Replacement, view: StoredNode) -> DType:
    """The type in which a node will compute, once it has become a product or a table if it can."""
    if view.op in ("NEG", "SQUARE") or (view.op == "DIV" and view[1].data is not None):
        return scheme.activations
    dtype, is_unary = scheme.type_of(view), [x.dtype for x in view.operands] == [FLOAT32, FLOAT32]
    if dtype == FLOAT32 and scheme.has_tables and is_unary and r.step(view.node, view.inputs).is_elementwise:
        return INT8
    return dtype


def _global_pool_as_mean(r: Replacement) -> Tensor:
    """A pool must keep its input's scale, which is far too coarse for averages. A MEAN has its own."""
    need(r.op == "AVERAGE_POOL_2D" and not r.options.fused_activation_function)
    need(
        r.options.padding == Padding.VALID
        and (r.options.filter_height, r.options.filter_width) == r.x.shape[1:3]
    )
    return r.add("MEAN", in_float32(r), [1, 2], keep_dims=True)


def _own_rewrites(op: str, phase: Phase) -> Iterable[Rewrite]:
    general = rewrites_of(EVERY_OPERATOR, phase)
    return [rewrite for rewrite in rewrites_of(op, phase) if rewrite not in general]
