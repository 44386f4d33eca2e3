"""Edits to a model's inputs and outputs that change no value which it computes."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from onert_py.base.text import short_name
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.errors import InputError
from onert_py.graph import Node, Subgraph, Tensor
from onert_py.ops.number_formats import have_one_format

_TO_NHWC, _TO_NCHW = [0, 2, 3, 1], [0, 3, 1, 2]
_ELEMENTWISE = ("QUANTIZE", "DEQUANTIZE", "CAST", "ADD", "SUB", "MUL", "DIV")


class Edited(NamedTuple):
    content: bytes
    edits: list[str]
    """A sentence for each change."""
    warnings: list[str]


def with_edited_ends(
    loaded: LoadedModel, *, cut: Sequence[str], nhwc: bool, quantized_inputs: bool, quantized_outputs: bool
) -> Edited:
    """A cut comes first, since the other edits concern the ends that it leaves."""
    graph, edits, warnings = loaded.model.subgraphs[0], list[str](), list[str]()
    if any(graph.tensors[index].open_axes for index in graph.inputs):
        warnings.append("the sizes that the file left open, such as the batch, are now fixed.")

    def finish(builder: ModelBuilder) -> LoadedModel:
        return LoadedModel(builder.to_bytes(), loaded.limits)

    loaded.main()
    if cut:
        loaded = finish(_cut(loaded, cut, edits))
    if nhwc:
        count = len(edits)
        for position in range(len(graph.inputs)):
            if builder := _nhwc_input(loaded, position, edits):
                loaded = finish(builder)
        if len(edits) == count:
            raise InputError("no input is NCHW: the model transposes none of them to NHWC at its start")
    if quantized_inputs:
        loaded = finish(_quantized_inputs(loaded, edits))
    if quantized_outputs:
        loaded = finish(_quantized_outputs(loaded, edits))
    return Edited(loaded.content, edits, warnings)


def _cut(loaded: LoadedModel, names: Sequence[str], edits: list[str]) -> ModelBuilder:
    builder = ModelBuilder(loaded)
    for node in builder.original.nodes:
        builder.keep(node)
    outputs = {name: builder.tensors[index] for name, index in (_find(builder.original, x) for x in names)}
    builder.set_outputs(outputs)
    edits += [
        f"Output {i} is now {short_name(name)}: {_format(y)}" for i, (name, y) in enumerate(outputs.items())
    ]
    return builder


def _find(graph: Subgraph, wanted: str) -> tuple[str, int]:
    """A computed tensor, by its name as `trace` gives it, or by a part of only its name."""
    names = graph.unique_names()
    computed = {names[index]: index for node in graph.nodes for index in node.outputs}
    found = [wanted] if wanted in computed else [name for name in computed if wanted in name]
    if len(found) == 1:
        return found[0], computed[found[0]]
    problem = "several computed tensors have" if found else "no computed tensor has"
    nearest = found[:5] or get_close_matches(wanted, computed)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    raise InputError(f"{problem} {wanted!r} in the name.{hint} `onert-py trace` lists them all.")


def _nhwc_input(loaded: LoadedModel, position: int, edits: list[str]) -> ModelBuilder | None:
    """None unless the model itself transposes this input, perhaps after scaling, quantizing or padding it."""
    builder = ModelBuilder(loaded)
    old = builder.tensors[builder.original.inputs[position]]
    if old.rank != 4 or _is_per_channel(old):
        return None
    new = builder.replace_input(position, old, [old.shape[axis] for axis in _TO_NHWC])
    # Whatever still needs NCHW reads this. If nothing does, it is pruned.
    builder.substitute(old.index, builder.add("TRANSPOSE", new, _TO_NCHW))
    twins, is_transposed = {old.index: new}, False
    for node in builder.original.nodes:
        twin = twins.get(node.inputs[0]) if node.inputs else None
        if twin and _gives_nhwc(builder, node, twin):
            builder.substitute(node.outputs[0], twin)
            is_transposed = True
            continue
        builder.keep(node)
        if result := _in_nhwc(builder, node, twins):
            twins[node.outputs[0]] = result
    if not is_transposed:
        return None
    edits.append(f"Input {position} is now NHWC: {_format(new)}")
    return builder


def _gives_nhwc(builder: ModelBuilder, node: Node, twin: Tensor) -> bool:
    if node.op not in ("TRANSPOSE", "RESHAPE"):
        return False
    x, y = builder.tensors[node.inputs[0]], builder.tensors[node.outputs[0]]
    if y.shape != twin.shape or not have_one_format(y, twin):
        return False
    if node.op == "RESHAPE":
        # Converters write the transposition of a single channel so.
        return x.shape[1] == 1 and x.shape != y.shape
    order = builder.inputs_of(node)[1]
    return order is not None and order.data is not None and (order.data % 4).tolist() == _TO_NHWC


def _in_nhwc(builder: ModelBuilder, node: Node, twins: dict[int, Tensor]) -> Tensor | None:
    """The node once more, on NHWC operands, if the layout means nothing to it."""
    if node.op not in (*_ELEMENTWISE, "PAD", "PADV2") or twins.keys().isdisjoint(node.inputs):
        return None
    y, operands = builder.tensors[node.outputs[0]], list[Tensor]()
    if y.rank != 4 or _is_per_channel(y):
        return None
    for position, (index, x) in enumerate(zip(node.inputs, builder.inputs_of(node), strict=True)):
        if index in twins:
            operands.append(twins[index])
        elif x is None or x.data is None or _is_per_channel(x):
            return None
        elif node.op in _ELEMENTWISE:
            whole = np.expand_dims(x.data, tuple(range(4 - x.rank)))
            operands.append(builder.constant(np.ascontiguousarray(whole.transpose(_TO_NHWC)), x))
        else:
            operands.append(builder.constant(x.data[_TO_NHWC], x) if position == 1 else x)
    return builder.copy(node, operands, [y])[0]


def _quantized_inputs(loaded: LoadedModel, edits: list[str]) -> ModelBuilder:
    builder = ModelBuilder(loaded)
    graph, removed = builder.original, list[Node]()
    for position, index in enumerate(graph.inputs):
        readers = [node for node in graph.nodes if index in node.inputs]
        if index in graph.outputs or {node.op for node in readers} != {"QUANTIZE"}:
            continue
        first, *others = (builder.tensors[node.outputs[0]] for node in readers)
        if all(have_one_format(first, other) for other in others):
            new = builder.replace_input(position, first)
            for y in (first, *others):
                builder.substitute(y.index, new)
            removed += readers
            edits.append(f"Input {position} is now {_format(new)}")
    if not removed:
        raise InputError(
            "no input goes only to a QUANTIZE, so there is none to take off. If a TRANSPOSE comes first, "
            "add --nhwc."
        )
    for node in graph.nodes:
        if node not in removed:
            builder.keep(node)
    return builder


def _quantized_outputs(loaded: LoadedModel, edits: list[str]) -> ModelBuilder:
    builder = ModelBuilder(loaded)
    graph, count = builder.original, len(edits)
    for node in graph.nodes:
        builder.keep(node)
    sources = {
        node.outputs[0]: builder.tensors[node.inputs[0]] for node in graph.nodes if node.op == "DEQUANTIZE"
    }
    for position, index in enumerate(graph.outputs):
        if (x := sources.get(index)) and x.quantization and x.data is None:
            builder.substitute(index, x)
            edits.append(f"Output {position} is now {_format(x)}")
    if len(edits) == count:
        raise InputError("no output comes from a DEQUANTIZE, so there is none to take off")
    return builder


def _is_per_channel(tensor: Tensor) -> bool:
    return bool(tensor.quantization and tensor.quantization.is_per_channel)


def _format(tensor: Tensor) -> str:
    if not tensor.quantization or _is_per_channel(tensor):
        return str(tensor)
    return f"{tensor}, with scale {tensor.scale:.9g} and zero point {tensor.zero_point}"
