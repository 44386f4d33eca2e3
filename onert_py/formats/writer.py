"""A `Model` as the bytes of a new file. Circle's object API builds both dialects, which share its tables.

Constants are written dense, aligned and inside the flatbuffer, however they were stored. To change a file
and keep what a `Model` does not hold, use the editor.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import flatbuffers
import numpy as np
from circle_schema.v0_10 import circle
from flatbuffers import flexbuffers

from onert_py.base.arrays import OPAQUE, UINT8, Array
from onert_py.errors import UnsupportedError
from onert_py.formats.dialects import CIRCLE, FIRST_TFLITE_VERSIONS, TFLITE, Dialect
from onert_py.formats.editor import DATA_ALIGNMENT
from onert_py.formats.options import option_fields
from onert_py.formats.tensors import PACKED_BITS
from onert_py.graph import Model, Node, Quantization, Signature, Subgraph, Tensor

_SCHEMA_VERSION = 3
_SEE_THE_WIDE_VALUE = 127
# It describes how the buffers were stored, and they are not stored so any more.
_STALE_METADATA = ("COMPRESSION_METADATA",)
# The operators whose options table is not named after them.
_TABLES = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"], "Pool2D"),
    **dict.fromkeys(["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"], "Reducer"),
    **dict.fromkeys(["REDUCE_ANY", "REDUCE_ALL"], "Reducer"),
    **dict.fromkeys(["MAXIMUM", "MINIMUM"], "MaximumMinimum"),
    **dict.fromkeys(["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL"], "Random"),
    "CONV_3D_TRANSPOSE": "Conv3D",
    "L2_NORMALIZATION": "L2Norm",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
}


def serialize(model: Model) -> bytes:
    """The file, in the dialect that `model.format` names. Tensors and nodes are numbered by their places."""
    return _Writer(CIRCLE if model.format == CIRCLE.name else TFLITE).model(model)


def _table(table_name: str, /, **fields: Any) -> Any:
    table = getattr(getattr(circle, table_name), f"{table_name}T")()
    vars(table).update(fields)
    return table


class _Buffer:
    def __init__(self, data: bytes) -> None:
        self.data = data

    def Pack(self, builder: Any) -> Any:
        if self.data:
            builder.Prep(DATA_ALIGNMENT, len(self.data))
        vector = builder.CreateByteVector(self.data) if self.data else 0
        builder.StartObject(1)
        builder.PrependUOffsetTRelativeSlot(0, vector, 0)
        return builder.EndObject()


class _Quantization:
    """Equal zero points are written once: each takes eight bytes, and weights have one for each channel."""

    def __init__(self, quantization: Quantization, written: dict[bytes, int]) -> None:
        self.quantization, self.written = quantization, written

    def Pack(self, builder: Any) -> Any:
        schema: Any = circle.QuantizationParameters
        zero_points = self.quantization.zero_points.astype("<i8")
        if (key := zero_points.tobytes()) not in self.written:
            self.written[key] = builder.CreateNumpyVector(zero_points)
        scales = builder.CreateNumpyVector(self.quantization.scales.astype("<f4"))
        schema.Start(builder)
        schema.AddScale(builder, scales)
        schema.AddZeroPoint(builder, self.written[key])
        schema.AddQuantizedDimension(builder, self.quantization.axis)
        return schema.End(builder)


class _Writer:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.types = {name: code for code, name in dialect.names("TensorType").items()}
        self.builtins = {name: code for code, name in dialect.names("BuiltinOperator").items()}
        self.buffers = [_Buffer(b"")]
        self.shared: dict[tuple[object, ...], int] = {}
        self.zero_points: dict[bytes, int] = {}
        self.codes: dict[tuple[str, bool, int], int] = {}

    def model(self, model: Model) -> bytes:
        subgraphs = [self.subgraph(graph) for graph in model.subgraphs]
        metadata = [
            _table("Metadata", name=name, buffer=self.buffer(content))
            for name, content in model.metadata.items()
            if name not in _STALE_METADATA
        ]
        root = _table(
            "Model",
            version=_SCHEMA_VERSION,
            description=model.description,
            operatorCodes=[self.operator_code(*key) for key in self.codes],
            subgraphs=subgraphs,
            buffers=self.buffers,
            metadata=metadata or None,
            signatureDefs=[_signature(signature) for signature in model.signatures] or None,
        )
        builder = flatbuffers.Builder(sum(len(buffer.data) for buffer in self.buffers) + (1 << 16))
        builder.Finish(root.Pack(builder), self.dialect.identifier)
        return bytes(builder.Output())

    def buffer(self, content: bytes) -> int:
        self.buffers.append(_Buffer(content))
        return len(self.buffers) - 1

    def subgraph(self, graph: Subgraph) -> Any:
        written = {*graph.inputs, *(index for node in graph.nodes for index in node.outputs)}
        for index in {index for node in graph.nodes for index in node.inputs if index >= 0} - written:
            if (tensor := graph.tensors[index]).dtype == OPAQUE:
                raise UnsupportedError(f"the constant {tensor.name!r} is {tensor}, which cannot be written")
        return _table(
            "SubGraph",
            name=graph.name,
            tensors=[self.tensor(tensor) for tensor in graph.tensors],
            inputs=list(graph.inputs),
            outputs=list(graph.outputs),
            operators=[self.operator(graph, node) for node in graph.nodes],
        )

    def tensor(self, tensor: Tensor) -> Any:
        if tensor.stored_type not in self.types:
            raise UnsupportedError(f"a .{self.dialect.name} file cannot hold {tensor.name!r}, a {tensor}")
        signature = [-1 if axis in tensor.open_axes else size for axis, size in enumerate(tensor.shape)]
        table = _table(
            "Tensor",
            name=tensor.name,
            shape=list(tensor.shape),
            shapeSignature=signature if tensor.open_axes else None,
            type=self.types[tensor.stored_type],
            isVariable=tensor.is_variable,
        )
        if tensor.data is not None and tensor.size:
            table.buffer = self.constant(tensor.data, tensor.stored_type)
        if tensor.has_zero_scale:
            table.quantization = _table("QuantizationParameters", scale=[0.0], zeroPoint=[0])
        elif quantization := tensor.quantization:
            table.quantization = _Quantization(quantization, self.zero_points)
        return table

    def constant(self, data: Array, stored_type: str) -> int:
        """Tensors share a buffer if they share memory. Equal values are no reason: training parts them."""
        layout = data.nbytes if data.flags.c_contiguous else (data.shape, data.strides)
        key = (data.ctypes.data, layout, stored_type)
        if key not in self.shared:
            bits = PACKED_BITS.get(stored_type)
            self.shared[key] = self.buffer((_packed(data, bits) if bits else data).tobytes())
        return self.shared[key]

    def operator(self, graph: Subgraph, node: Node) -> Any:
        if not node.is_custom and node.op not in self.builtins:
            raise UnsupportedError(f"a .{self.dialect.name} file cannot hold {graph.locate(node)}")
        table = _table(
            "Operator",
            opcodeIndex=self.codes.setdefault((node.op, node.is_custom, node.version), len(self.codes)),
            inputs=list(node.inputs),
            outputs=list(node.outputs),
            intermediates=list(node.intermediates) or None,
        )
        if node.is_custom:
            # A node that no file held has only named options. The reader adds this one itself.
            given = {name: x for name, x in node.options.given.items() if name != "quantizes_hybrid_input"}
            raw = node.custom_options or (flexbuffers.Dumps(given) if given else b"")
            table.customOptions = np.frombuffer(bytes(raw), UINT8) if raw else None
        elif found := _options_table(node.op):
            field, tag, name = found
            vars(table).update({field: _options(name, node), f"{field}Type": tag})
        return table

    def operator_code(self, op: str, is_custom: bool, version: int) -> Any:
        code = self.builtins["CUSTOM" if is_custom else op]
        return _table(
            "OperatorCode",
            deprecatedBuiltinCode=min(code, _SEE_THE_WIDE_VALUE),
            builtinCode=code,
            customCode=op if is_custom else None,
            version=max(version, FIRST_TFLITE_VERSIONS.get(op, 0)) if self.dialect is TFLITE else version,
        )


@cache
def _options_table(op: str) -> tuple[str, int, str] | None:
    """The operator's field that holds its options, their tag there, and their table's name."""
    wanted = f"{_TABLES.get(op, op)}Options".replace("_", "").lower()
    for union, field in (("BuiltinOptions", "builtinOptions"), ("BuiltinOptions2", "builtinOptions2")):
        for tag, name in CIRCLE.names(union).items():
            if name.lower() == wanted:
                return field, tag, name
    return None


def _options(table_name: str, node: Node) -> Any:
    """Every number is given, since one that a node lacks is 0 whatever the schema's default."""
    fields = {}
    for name, accessor, is_vector in option_fields(CIRCLE.binding(table_name)):
        fields[accessor[0].lower() + accessor[1:]] = node.options.given.get(name), is_vector
    table = _table(table_name)
    for field, (value, is_vector) in fields.items():
        if value is not None:
            setattr(table, field, list(value) or None if is_vector else value)
        elif getattr(table, field) is not None:
            setattr(table, field, 0)
    return table


def _signature(signature: Signature) -> Any:
    def side(tensors: Mapping[str, int]) -> list[Any]:
        return [_table("TensorMap", name=name, tensorIndex=index) for name, index in tensors.items()]

    return _table(
        "SignatureDef",
        signatureKey=signature.key,
        subgraphIndex=signature.subgraph,
        inputs=side(signature.inputs),
        outputs=side(signature.outputs),
    )


def _packed(values: Array, bits: int) -> Array:
    """Fields of a few bits, lowest first."""
    fields = np.unpackbits(values.ravel().view(UINT8)[:, None], axis=1, count=bits, bitorder="little")
    return np.packbits(fields, bitorder="little")
