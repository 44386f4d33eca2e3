"""The model's file with the weights that it has learnt."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.formats.constants import with_main_subgraph
from onert_py.formats.training_files import Rank
from onert_py.graph import Node, Subgraph, Tensor
from onert_py.quantize.scales import Ranges, as_signed, encoded, encoded_bias, recalibrated, scales_to_hold
from onert_py.training.trainable import TrainableLayers
from onert_py.training.weights import operand, real_constant, weight_inputs

_Readers = dict[tuple[Node, int], Tensor]
"""What each layer is to read in one of its places."""


def trained_file(trainable: TrainableLayers, values: Mapping[int, Array], ranges: Ranges) -> bytes:
    """`values` are those of the parameters."""
    graph = trainable.source.subgraph
    requantized = recalibrated(graph.tensors, trainable.nodes, ranges)
    tensors = [requantized.get(tensor.index, tensor) for tensor in graph.tensors]
    wanted: dict[int, _Readers] = defaultdict(dict)
    for node in trainable.nodes:
        for first in weight_inputs(node):
            for position, tensor in _layer_constants(trainable, node, first, values, tensors[node.inputs[0]]):
                wanted[node.inputs[position]][node, position] = tensor
    return with_main_subgraph(
        trainable.loaded.content, trainable.loaded.model, _placed(graph, tensors, wanted)
    )


def _layer_constants(
    trainable: TrainableLayers, node: Node, position: int, values: Mapping[int, Array], x: Tensor
) -> Iterator[tuple[int, Tensor]]:
    """The weights and the bias, where they change. `x` is the input, with its new scale."""
    source, rank = trainable.source, trainable.ranks.get(node)
    weights, bias = source.tensors[node.inputs[position]], operand(source, node, position + 1)
    real_bias, least_scales = None, np.zeros(1)
    if bias is not None:
        real_bias = real_constant(source, node, position + 1) if rank is None else values[bias.index]
        if bias.dtype != FLOAT32:
            least_scales = scales_to_hold(bias.dtype, real_bias, x)
    if rank not in (None, Rank.ONLY_BIAS) and weights.index in values:
        like = as_signed(weights) if node.options.quantizes_hybrid_input else weights
        weights = encoded(like, values[weights.index], least_scales)
        yield position, weights
    if bias is None or real_bias is None:
        return
    if bias.dtype != FLOAT32:
        yield position + 1, encoded_bias(bias, real_bias, x, weights)
    elif rank is not None:
        yield position + 1, encoded(bias, real_bias)


def _placed(graph: Subgraph, tensors: list[Tensor], wanted: Mapping[int, _Readers]) -> Subgraph:
    """A constant is replaced if all its readers agree. Otherwise each gets a new one."""
    nodes = list(graph.nodes)
    reads = Counter([*(index for node in nodes for index in node.inputs), *graph.outputs])
    dequantized = {node.outputs[0]: node.inputs[0] for node in nodes if node.op == "DEQUANTIZE"}
    for index, readers in wanted.items():
        first, *others = readers.values()
        if len(readers) == reads[index] and all(_is_same(first, other) for other in others):
            if tensors[index].data is not None:
                tensors[index] = first
                continue
            stored = dequantized.get(index, index)
            if tensors[stored].data is not None and first.data is not None and reads[stored] == 1:
                tensors[stored] = encoded(tensors[stored], first.data)
                continue
        for (node, position), tensor in readers.items():
            inputs = list(nodes[node.index].inputs)
            inputs[position] = len(tensors)
            nodes[node.index] = replace(node, inputs=tuple(inputs))
            tensors.append(replace(tensor, index=len(tensors), name=f"{tensor.name}/trained_{node.index}"))
    return replace(graph, tensors=tuple(tensors), nodes=tuple(nodes))


def _is_same(a: Tensor, b: Tensor) -> bool:
    if a.quantization and b.quantization and not np.array_equal(a.quantization.scales, b.quantization.scales):
        return False
    return a.data is not None and b.data is not None and np.array_equal(a.data, b.data)
