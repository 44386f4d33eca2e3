"""Makes a float model one flat graph of operators that have integer kernels."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import FLOAT16, FLOAT32, INT8, INT32, INT64
from onert_py.base.fixedpoint import saturate
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.errors import OnertError
from onert_py.graph import Activation, Options, Padding, Tensor
from onert_py.graph.pruning import NEEDS_ITS_MODEL, callees
from onert_py.ops.building_blocks import activated, joined
from onert_py.ops.number_formats import INDICES, SCHEMA_INT32
from onert_py.ops.registry import operator_traits
from onert_py.quantize.folding import fold_into_layers
from onert_py.quantize.rewriting import rewritten
from onert_py.quantize.scales import as_signed
from onert_py.quantize.schemes import Scheme, has_floats
from onert_py.quantize.transposes import cancel_transposes
from onert_py.runtimes.legalize.catalog import Build, Cost, Phase, Rewrite, rewrites_of
from onert_py.runtimes.legalize.replacement import Declined, Replacement, in_float32, need
from onert_py.runtimes.legalize.rounds import Legalizer
from onert_py.runtimes.rulebook import EVERY_OPERATOR
from onert_py.runtimes.stored_node import StoredNode


def prepared(loaded: LoadedModel, scheme: Scheme) -> LoadedModel:
    """The same function in float32, for the input sizes that the model was loaded with."""
    builder = ModelBuilder(loaded)
    ends = [builder.tensors[index] for index in (*builder.original.inputs, *builder.original.outputs)]
    has_calls = any(node.op in NEEDS_ITS_MODEL for node in builder.original.nodes)
    if scheme.runtime != "export" and any(x.dtype == INT64 for x in ends) and not has_calls:
        _rebuild_on_int32(builder)
    else:
        for node in builder.original.nodes:
            builder.keep(node)
    loaded = LoadedModel(builder.to_bytes(), loaded.limits)
    if any(x.is_list for graph in loaded.model.subgraphs for x in graph.tensors):
        legalizer = Legalizer(loaded, "tflm")
        legalizer.legalize()
        loaded = legalizer.loaded
    simplifying = [
        _fold_constants,
        _float_weights,
        _unroll,
        _drop_empty_parts,
        _separate_activation,
        _product_as_dense,
    ]
    decomposing: list[Build] = [_as_product, partial(_decompose, scheme), _global_pool_as_mean]
    return fold_into_layers(cancel_transposes(rewritten(loaded, [*simplifying, *decomposing])))


def _rebuild_on_int32(builder: ModelBuilder) -> None:
    """PyTorch's indices are int64, which the interpreters for microcontrollers cannot even cast."""

    def narrowed(x: Tensor) -> Tensor:
        if x.dtype != INT64 or x.data is None:
            return INDICES if x.dtype == INT64 else x
        return builder.constant(saturate(x.data, INT32), INDICES)

    for position, index in enumerate(builder.original.inputs):
        if builder.tensors[index].dtype == INT64:
            builder.replace_input(position, INDICES)
    for node in builder.original.nodes:
        inputs = [x and narrowed(x) for x in builder.inputs_of(node)]
        outputs = [narrowed(builder.tensors[index]) for index in node.outputs]
        if any(x.dtype == INT64 for x in StoredNode(builder.original, node).operands):
            types = {
                "output_type": SCHEMA_INT32,
                "out_type": SCHEMA_INT32,
                "in_data_type": 0,
                "out_data_type": 0,
            }
            builder.rebuild(replace(node, options=Options({**node.options.given, **types})), inputs, outputs)
        else:
            builder.keep(node)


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


def _product_as_dense(r: Replacement) -> Tensor:
    need(r.op == "BATCH_MATMUL" and not r.options.adj_x)
    right = r.data(1)
    need(right.size == right.shape[-1] * right.shape[-2])
    matrix = right.reshape(right.shape[-2:])
    weights = r.constant(matrix if r.options.adj_y else np.ascontiguousarray(matrix.T))
    return r.add("FULLY_CONNECTED", in_float32(r), weights, None, keep_num_dims=True)


def _as_product(r: Replacement) -> Tensor:
    need(r.op in ("DIV", "NEG", "SQUARE"))
    x = in_float32(r)
    if r.op == "DIV":
        need(r.data(1).dtype == FLOAT32 and (np.abs(r.data(1)) >= np.finfo(FLOAT32).tiny).all())
        return r.again({1: np.asarray(1 / r.data(1))}, op="MUL")[0]
    return r.add("MUL", x, x if r.op == "SQUARE" else -1.0)


def _global_pool_as_mean(r: Replacement) -> Tensor:
    """A pool must keep its input's scale, which is far too coarse for averages. A MEAN has its own."""
    need(r.op == "AVERAGE_POOL_2D" and not r.options.fused_activation_function)
    need(
        r.options.padding == Padding.VALID
        and (r.options.filter_height, r.options.filter_width) == r.x.shape[1:3]
    )
    return r.add("MEAN", in_float32(r), [1, 2], keep_dims=True)


def _decompose(scheme: Scheme, r: Replacement) -> Tensor | Sequence[Tensor]:
    """One of the legalizer's rewrites, if the node has no kernel for the scheme and its parts come closer."""
    need(has_floats(r) and r.op not in NEEDS_ITS_MODEL and scheme.type_of(r) != scheme.activations)
    allowed = {scheme.activations} if scheme.type_of(r) != FLOAT32 else {scheme.activations, INT8}
    for rewrite in (each for each in _own_rewrites(r.op, Phase.NODES) if each.cost != Cost.LARGE):
        r.nodes.clear()
        with suppress(Declined, OnertError):
            results = rewrite.build(r)
            parts = [StoredNode(r.subgraph, node) for node in r.nodes]
            is_unrolled = len(operator_traits(r.op).weights) > 1 and all(x.op != r.op for x in parts)
            if is_unrolled or all(
                scheme.type_of(x) in allowed or _becomes_product(x) for x in parts if has_floats(x)
            ):
                return results
    raise Declined


def _becomes_product(view: StoredNode) -> bool:
    return view.op in ("NEG", "SQUARE") or (view.op == "DIV" and view[1].data is not None)


def _own_rewrites(op: str, phase: Phase) -> Iterable[Rewrite]:
    general = rewrites_of(EVERY_OPERATOR, phase)
    return [rewrite for rewrite in rewrites_of(op, phase) if rewrite not in general]
