"""One model, in the other dialect. schema/dialects.md lists the differences that this handles."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from onert_py.errors import UnsupportedError
from onert_py.formats.dialects import CIRCLE, FIRST_TFLITE_VERSIONS, TFLITE, Dialect
from onert_py.formats.editor import (
    MODEL_BUFFERS,
    MODEL_OPERATOR_CODES,
    MODEL_SUBGRAPHS,
    Editor,
    children,
)
from onert_py.formats.fields import vector
from onert_py.formats.reader import operator_code, reading
from onert_py.graph import ABSENT, Model, Subgraph

_TFLITE_VERSION = 3
_SEE_THE_WIDE_VALUE = 127
_SHUFFLED_16X1_FLOAT32 = 127
_HYBRID_ARITHMETIC = {
    "tflite": "LiteRT quantizes its input, where Circle's runtimes do not",
    "circle": "Circle's runtimes keep its input in float, where LiteRT quantizes it",
}

_SUBGRAPH_SHARED_SLOTS = range(5)
_SUBGRAPH_DEBUG_INDEX = {TFLITE: 5, CIRCLE: 6}
_TENSOR_TYPE = 1
_FULLY_CONNECTED_QUANT_SPEC = 5


def to_dialect(content: bytes, model: Model, target: Dialect) -> bytes:
    """The file in the `target` dialect; `model` is what `read_model` made of it."""
    with reading("the model"):
        editor = Editor(content)
        if editor.dialect == target:
            if target == CIRCLE or editor.version:
                return content
            # LiteRT refuses a file whose writer left out the schema's version.
            editor.version = _TFLITE_VERSION
            return editor.finish(target)
        if obstacles := list(_obstacles(editor, model, target)):
            raise UnsupportedError(
                "\n  ".join([f"a .{target.name} file cannot hold this model:", *obstacles])
            )
        _translate_operator_codes(editor, target)
        _translate_subgraphs(editor, target)
        _translate_types(editor, target)
        if target == TFLITE:
            editor.version = _TFLITE_VERSION
            _align_constants(editor, model)
        return editor.finish(target)


def _obstacles(editor: Editor, model: Model, target: Dialect) -> Iterator[str]:
    """Beyond the encodings that `read_model` refuses in either dialect."""
    types = set(target.names("TensorType").values())
    for subgraph, table in zip(model.subgraphs, children(editor.root, "Subgraphs"), strict=True):
        yield from _operator_obstacles(subgraph, table, editor.dialect, target)
        for tensor in subgraph.tensors:
            if tensor.stored_type not in types:
                yield f"tensor {tensor.name!r} has the type {tensor.stored_type}"
            elif tensor.encoding in ("blockwise", "multi-axis", "external"):
                yield f"tensor {tensor.name!r} is stored in the {tensor.encoding} form"


def _operator_obstacles(subgraph: Subgraph, table: Any, source: Dialect, target: Dialect) -> Iterator[str]:
    known = set(target.names("BuiltinOperator").values())
    for node, operator in zip(subgraph.nodes, children(table, "Operators"), strict=True):
        if not node.is_custom and node.op not in known:
            yield f"{subgraph.locate(node)} is not in its schema"
        elif node.options.weights_format == _SHUFFLED_16X1_FLOAT32:
            yield f"{subgraph.locate(node)} has weights shuffled 16x1"
        elif source.names("BuiltinOptions").get(operator.BuiltinOptionsType()) == "FullyConnectedOptions":
            options = operator.BuiltinOptions()
            if options and options.Offset(4 + 2 * _FULLY_CONNECTED_QUANT_SPEC):
                yield f"{subgraph.locate(node)} has a quant_spec"


def _translate_operator_codes(editor: Editor, target: Dialect) -> None:
    """Fill both slots for the code, since readers differ in which they trust."""
    tables = []
    for table in children(editor.root, "OperatorCodes"):
        code, version = operator_code(table), table.Version()
        if target == TFLITE:
            version = max(
                version, FIRST_TFLITE_VERSIONS.get(target.names("BuiltinOperator").get(code, ""), 0)
            )
        # The first slot is one byte wide; a little-endian reader finds it at the start of these four.
        integers = {0: min(code, _SEE_THE_WIDE_VALUE), 2: version, 3: code}
        tables.append(editor.table(editor.references(table, [1]), integers))
    editor.replace(MODEL_OPERATOR_CODES, tables)


def _translate_subgraphs(editor: Editor, target: Dialect) -> None:
    tables = []
    for table in children(editor.root, "Subgraphs"):
        index = table.DebugMetadataIndex()
        moved = {_SUBGRAPH_DEBUG_INDEX[target]: index} if index >= 0 else {}
        tables.append(editor.table(editor.references(table, _SUBGRAPH_SHARED_SLOTS), moved))
    editor.replace(MODEL_SUBGRAPHS, tables)


def _translate_types(editor: Editor, target: Dialect) -> None:
    source = editor.dialect
    codes = {name: code for code, name in target.names("TensorType").items()}
    for subgraph in children(editor.root, "Subgraphs"):
        for tensor in children(subgraph, "Tensors"):
            if (code := codes[source.names("TensorType")[tensor.Type()]]) != tensor.Type():
                editor.patch(tensor, _TENSOR_TYPE, "<b", code)


def _align_constants(editor: Editor, model: Model) -> None:
    """Copy the constants that TICO left unaligned: TFLM reads them in place, which can fault on a chip."""
    widths = {
        entry.Buffer(): tensor.dtype.itemsize
        for subgraph, table in zip(model.subgraphs, children(editor.root, "Subgraphs"), strict=True)
        for tensor, entry in zip(subgraph.tensors, children(table, "Tensors"), strict=True)
        if tensor.data is not None
    }
    start = np.frombuffer(editor.root._tab.Bytes, np.uint8).ctypes.data
    buffers = children(editor.root, "Buffers")
    copies = {
        index: editor.buffer(data.tobytes())
        for index, width in widths.items()
        if (data := vector(buffers[index], "Data")).size and (data.ctypes.data - start) % width
    }
    if copies:
        editor.replace(MODEL_BUFFERS, [copies.get(i) or editor.kept(old) for i, old in enumerate(buffers)])


def changed_meanings(before: Model, after: Model) -> Iterator[str]:
    """Where the same bytes mean other arithmetic in the other dialect."""
    for old_graph, graph in zip(before.subgraphs, after.subgraphs, strict=True):
        for old_node, node in zip(old_graph.nodes, graph.nodes, strict=True):
            if old_node.options.quantizes_hybrid_input != node.options.quantizes_hybrid_input:
                yield (
                    f"{graph.locate(node)} has float activations and integer weights, and its results will "
                    f"change: {_HYBRID_ARITHMETIC[after.format]}"
                )


def unapplied_zero_points(model: Model) -> Iterator[str]:
    """The operands with a zero point for each channel. In TFLite, only a change of type applies those."""
    for graph in model.subgraphs if model.format == "tflite" else ():
        readers = (node for node in graph.nodes if node.op not in ("DEQUANTIZE", "QUANTIZE"))
        for index in sorted({index for node in readers for index in node.inputs} - {ABSENT}):
            tensor = graph.tensors[index]
            if tensor.quantization and np.ptp(tensor.quantization.zero_points):
                yield f"tensor {tensor.name!r} has a zero point per channel, which TFLite does not apply"
