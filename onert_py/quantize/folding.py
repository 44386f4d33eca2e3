"""Folds a batch norm's MUL and ADD, and a clamp, into the float layer before them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Activation, Options, Tensor
from onert_py.graph.traits import Scale
from onert_py.ops.registry import operator_traits
from onert_py.quantize.layers import layer_of
from onert_py.quantize.rewriting import is_only_reader, rewritten, writer_of
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import StoredNode

_CLAMPS = (Activation.RELU, Activation.RELU_N1_TO_1, Activation.RELU6)


def fold_into_layers(loaded: LoadedModel) -> LoadedModel:
    """The same function, up to the rounding of floats, with fewer operators."""
    return rewritten(loaded, [_fold_arithmetic, _fuse_clamp])


def _fold_arithmetic(r: Replacement) -> Tensor:
    need(r.op in ("ADD", "MUL", "SUB"))
    position = int(r[0].data is not None and r.op != "SUB")
    writer = _unclamped_writer(r, position)
    if (layer := layer_of(writer)) is None:
        raise Declined
    values = _by_channel(r.data(1 - position), writer.y)
    # Weights that several layers read stay shared.
    need(r.op != "MUL" or sum(layer.weights.index in node.inputs for node in r.subgraph.nodes) <= 1)
    bias = {"ADD": np.add, "MUL": np.multiply, "SUB": np.subtract}[r.op](layer.bias, values)
    constants = {layer.bias_position: bias}
    if r.op == "MUL":
        constants[layer.weights_position] = layer.as_stored(layer.matrix * values[:, None])
    return _again(r, writer, constants, r.options.fused_activation_function)


def _fuse_clamp(r: Replacement) -> Tensor:
    need(r.op in [clamp.name for clamp in _CLAMPS])
    writer = _unclamped_writer(r, 0)
    traits = operator_traits(writer.op)
    # CMSIS-NN ignores the fused activation of a transposed convolution.
    need(traits.fuses_activation and traits.scale is Scale.OWN and writer.op != "TRANSPOSE_CONV")
    return _again(r, writer, {}, Activation[r.op])


def _unclamped_writer(r: Replacement, position: int) -> StoredNode:
    writer = writer_of(r, position)
    need(writer.y.dtype == FLOAT32 and writer.y.size == r.y.size)
    need(not writer.options.fused_activation_function and is_only_reader(r, position))
    return writer


def _by_channel(values: Array, y: Tensor) -> Array:
    need(values.size == 1 or values.size == values.shape[-1] == y.shape[-1])
    need(values.dtype == FLOAT32 and np.isfinite(values).all())
    return np.broadcast_to(values.ravel(), y.shape[-1:])


def _again(r: Replacement, writer: StoredNode, constants: Mapping[int, Array], activation: int) -> Tensor:
    count = max([len(writer.node.inputs), *(position + 1 for position in constants)])
    inputs = [constants[i].astype(FLOAT32) if i in constants else writer[i] for i in range(count)]
    options = Options({**writer.options.given, "fused_activation_function": int(activation)})
    return r.copy(replace(writer.node, options=options), inputs, [writer.y])[0]
