"""Makes a float model one flat graph of operators that have integer kernels."""

from dataclasses import replace

from onert_py.base.arrays import INT32, INT64
from onert_py.base.fixedpoint import saturate
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.graph import Options, Tensor
from onert_py.graph.pruning import NEEDS_ITS_MODEL
from onert_py.ops.number_formats import INDICES, SCHEMA_INT32
from onert_py.quantize.folding import folded
from onert_py.quantize.loops import opened
from onert_py.quantize.rewriting import rewritten
from onert_py.quantize.schemes import Scheme
from onert_py.quantize.simplifying import simplifications
from onert_py.runtimes.legalize.rounds import Legalizer
from onert_py.runtimes.stored_node import StoredNode


def prepared(loaded: LoadedModel, scheme: Scheme) -> LoadedModel:
    """The same function in float32, for the input sizes that it was loaded with. Long loops are open."""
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
    if scheme.has_loops:
        loaded = opened(loaded)
    return folded(rewritten(loaded, simplifications(scheme)))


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
