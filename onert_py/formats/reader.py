"""A flatbuffer, as a `Model` whose every index is in range."""

import struct
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from flatbuffers.number_types import Int32Flags

from onert_py.base.arrays import FLOAT32, UINT8, Array
from onert_py.base.processor import rounding_to_nearest
from onert_py.errors import ModelError, OnertError
from onert_py.formats import lookup_tables, unsupported
from onert_py.formats.block_scales import has_details, with_real_values
from onert_py.formats.dialects import TFLITE, dialect_of
from onert_py.formats.external import external_buffers
from onert_py.formats.fields import KNOWN_FIELDS, appended_bytes, text, vector
from onert_py.formats.options import builtin_options, custom_options
from onert_py.formats.quick_tables import QuickTable
from onert_py.formats.tensor_lists import with_typed_lists
from onert_py.formats.tensors import (
    BUFFER,
    QUANTIZATION,
    count_quantized,
    decompressed,
    read_stream,
    read_tensor,
)
from onert_py.graph import ABSENT, Model, Node, Options, Signature, Subgraph, Tensor
from onert_py.limits import DEFAULT_LIMITS, Limits

_Items = TypeVar("_Items", bound=Sized)
_LONG = str, tuple

_UNNAMED = "BUILTIN_"
_BUILTIN_CODE_SLOT = 10
# The fields of the tables that a model has many of, in both schemas. The others are read through bindings.
_LISTS = {"OperatorCodes": 1, "Subgraphs": 2, "Buffers": 4, "Metadata": 6, "SignatureDefs": 7}
_LISTS |= {"Tensors": 0, "Operators": 3, "Inputs": 0, "Outputs": 1}
_ELEMENTS = {"Subgraphs": "SubGraph", "Inputs": "TensorMap", "Outputs": "TensorMap"}
_TENSOR_LISTS = {"inputs": 1, "outputs": 2, "intermediates": 8}
_QUANTIZATION_FIELDS = KNOWN_FIELDS["QuantizationParameters"]
_DATA, _DATA_OFFSET, _DATA_SIZE = range(3)
_OPCODE_INDEX, _DESCRIPTION, _SUBGRAPH_NAME, _EXTERNAL_BUFFER = 0, 3, 4, 10
# Looking a value up holds about this many bytes.
_DECODING_BYTES = 24
# Tables may point at the same name or list, so a small file could describe a vast model.
_ITEMS_PER_BYTE, _ITEMS_ALLOWANCE = 4, 1 << 20


@rounding_to_nearest
def read_model(content: bytes, limits: Limits = DEFAULT_LIMITS) -> Model:
    with reading("the model"):
        return _Reader(content, limits).model()


@contextmanager
def reading(part: str, done: Sized | None = None) -> Iterator[None]:
    """Name the part of the file that an error is about, and its number if it comes after those `done`.

    The bindings check no offset themselves.
    """
    try:
        yield
    except (OnertError, struct.error, IndexError, OverflowError, TypeError, ValueError) as error:
        part = part if done is None else f"{part} {len(done)}"
        if not isinstance(error, OnertError):
            raise ModelError(f"{part} points outside the file, which is damaged or cut short") from error
        if part == "the model":
            raise
        raise type(error)(f"{part}: {error}") from None


class _Reader:
    def __init__(self, content: bytes, limits: Limits) -> None:
        self.content = content
        self.limits = limits
        self.dialect = dialect_of(content)
        self.root = QuickTable.root(content, KNOWN_FIELDS["Model"])
        self.tensor_count = self.node_count = self.item_count = self.unpacked_bytes = 0
        self.compressed: dict[tuple[int, int], lookup_tables.Compressed] = {}
        self.appended: set[int] = set()
        self.buffers = [self.buffer(*entry) for entry in enumerate(self.tables(self.root, "Buffers"))]
        codes = self.bound_tables(self.root, "OperatorCodes", "OperatorCode")
        self.codes = [(*self.operator_name(code), code.Version()) for code in codes]

    def tables(self, parent: QuickTable, name: str) -> Iterator[QuickTable]:
        count = parent.span(_LISTS[name])[1]
        if 4 * count > len(self.content):
            raise ModelError(f"the file is damaged: it is too short for its {count:,} {name}")
        self.count_items(count)
        return parent.tables(_LISTS[name], KNOWN_FIELDS[_ELEMENTS.get(name, name.removesuffix("s"))])

    def bound_tables(self, parent: QuickTable, name: str, binding: str) -> Iterator[Any]:
        return (table.bound(self.dialect.binding(binding)) for table in self.tables(parent, name))

    def count_items(self, count: int) -> None:
        self.item_count += count
        if self.item_count > _ITEMS_PER_BYTE * len(self.content) + _ITEMS_ALLOWANCE:
            raise ModelError("the file is damaged: its tables hold far more than its size allows")

    def counted(self, items: _Items) -> _Items:
        self.count_items(len(items))
        return items

    def name(self, table: Any) -> str:
        return self.counted(text(table.Name()))

    def model(self) -> Model:
        metadata = {
            self.name(entry): self.counted(self.buffers[entry.Buffer()].tobytes())
            for entry in self.bound_tables(self.root, "Metadata", "Metadata")
            if entry.Buffer() < len(self.buffers)
        }
        if lookup_tables.METADATA_NAME in metadata:
            with reading(f"its {lookup_tables.METADATA_NAME}"):
                self.compressed = lookup_tables.compressed_tensors(metadata[lookup_tables.METADATA_NAME])
        subgraphs = tuple(self.subgraph(*entry) for entry in enumerate(self.tables(self.root, "Subgraphs")))
        if not subgraphs:
            raise ModelError("the model has no subgraph")
        signatures = self.bound_tables(self.root, "SignatureDefs", "SignatureDef")
        return Model(
            format=self.dialect.name,
            description=self.root.text(_DESCRIPTION),
            subgraphs=with_typed_lists(subgraphs),
            signatures=tuple(self.signature(table, subgraphs) for table in signatures),
            metadata=metadata,
        )

    def buffer(self, index: int, table: QuickTable) -> Array:
        # An offset of 1 is the converter's placeholder.
        if (offset := table.number(_DATA_OFFSET, "Uint64")) > 1:
            self.appended.add(index)
            return appended_bytes(self.content, offset, table.number(_DATA_SIZE, "Uint64"))
        return table.array(_DATA, UINT8)

    def operator_name(self, table: Any) -> tuple[str, bool]:
        """The name, and whether it is a custom operator's."""
        code = operator_code(table)
        name = self.dialect.names("BuiltinOperator").get(code, f"{_UNNAMED}{code}")
        return (self.counted(text(table.CustomCode())), True) if name == "CUSTOM" else (name, False)

    def subgraph(self, index: int, table: QuickTable) -> Subgraph:
        self.tensor_count += table.span(_LISTS["Tensors"])[1]
        self.node_count += table.span(_LISTS["Operators"])[1]
        tensor_tables, node_tables = self.tables(table, "Tensors"), self.tables(table, "Operators")
        self.limits.check("tensors", self.tensor_count, "the number of tensors")
        self.limits.check("operators", self.node_count, "the number of operators")
        prefix = f"subgraph {index}, " if index else ""
        tensors: list[Tensor] = []
        nodes: list[Node] = []
        detailed, streams = {}, self.encoded_streams(table)
        with reading(f"{prefix}tensor", tensors):
            for position, entry in enumerate(tensor_tables):
                if (quantization := entry.table(QUANTIZATION, _QUANTIZATION_FIELDS)) and has_details(
                    quantization
                ):
                    detailed[position] = quantization
                tensors.append(self.tensor((index, position), entry, quantization, position in streams))
        for position, quantization in detailed.items():
            with reading(f"{prefix}tensor {position}"):
                self.count_unpacked(tensors[position].extent * FLOAT32.itemsize)
                tensors[position] = with_real_values(tensors[position], quantization, tensors, self.dialect)
        with reading(f"{prefix}operator", nodes):
            for position, entry in enumerate(node_tables):
                nodes.append(self.node(position, entry, tensors))
        with reading(f"subgraph {index}"):
            unsupported.check_subgraph(table, self.dialect)
            return Subgraph(
                index=index,
                name=self.counted(table.text(_SUBGRAPH_NAME)),
                tensors=tuple(tensors),
                nodes=tuple(nodes),
                inputs=self.tensor_indices(table, "inputs", tensors),
                outputs=self.tensor_indices(table, "outputs", tensors),
            )

    def encoded_streams(self, subgraph: QuickTable) -> set[int]:
        """The tensors that TFLM_DECODE reads."""
        codes = {position for position, code in enumerate(self.codes) if code[:2] == ("TFLM_DECODE", True)}
        nodes = self.tables(subgraph, "Operators") if codes else ()
        decoders = (node for node in nodes if node.number(_OPCODE_INDEX, "Uint32") in codes)
        return {index for node in decoders for index in self.counted(node.integers(_TENSOR_LISTS["inputs"]))}

    def tensor(
        self, place: tuple[int, int], table: QuickTable, quantization: QuickTable | None, is_stream: bool
    ) -> Tensor:
        """`place` is its subgraph's index and its own."""
        external = self.dialect is TFLITE and table.number(_EXTERNAL_BUFFER, "Uint32")
        if external and external not in self.external:
            raise ModelError(f"it names external buffer {external}, which the model does not list")
        buffer = table.number(BUFFER, "Uint32")
        raw = self.external[external] if external else self.buffer_at(buffer)
        if is_stream and raw.size:
            tensor = read_stream(table, place[1], raw)
        elif compressed := self.compressed.get(place):
            tensor = read_tensor(table, quantization, place[1], raw[:0], self.dialect, self.limits)
            self.limits.check("unpacked_bytes", tensor.extent * _DECODING_BYTES, "the memory to decode it")
            tensor = decompressed(tensor, raw, compressed.index_bits, self.buffer_at(compressed.value_buffer))
        else:
            tensor = read_tensor(table, quantization, place[1], raw, self.dialect, self.limits)
        self.count_items(len(tensor.name) + (count_quantized(quantization) if quantization else 0))
        if tensor.data is not None and not np.may_share_memory(tensor.data, raw):
            self.count_unpacked(tensor.nbytes)
        if external:
            return replace(tensor, encoding="external")
        is_appended = buffer in self.appended and raw.size and tensor.data is not None and not tensor.encoding
        return replace(tensor, encoding="appended") if is_appended else tensor

    def count_unpacked(self, size: int) -> None:
        self.unpacked_bytes += size
        self.limits.check("unpacked_bytes", self.unpacked_bytes, "the size of the unpacked constants")

    def buffer_at(self, index: int) -> Array:
        if index and index >= len(self.buffers):
            raise ModelError(f"it names buffer {index}, but the model has {len(self.buffers)}")
        return self.buffers[index] if self.buffers else np.zeros(0, np.uint8)

    @cached_property
    def external(self) -> dict[int, Array]:
        return external_buffers(self.content)

    def tensor_indices(
        self, table: QuickTable, name: str, tensors: Sequence[Tensor], lowest: int = 0
    ) -> tuple[int, ...]:
        if indices := table.integers(_TENSOR_LISTS[name]):
            self.count_items(len(indices))
        for index in indices:
            if not lowest <= index < len(tensors):
                raise ModelError(f"its {name} name tensor {index}, but the subgraph has {len(tensors)}")
        return indices

    def node(self, index: int, table: QuickTable, tensors: Sequence[Tensor]) -> Node:
        if (code := table.number(_OPCODE_INDEX, "Uint32")) >= len(self.codes):
            raise ModelError(f"it names operator code {code}, but the model has {len(self.codes)}")
        op, is_custom, version = self.codes[code]
        inputs = self.tensor_indices(table, "inputs", tensors, lowest=ABSENT)
        raw_options = self.custom_bytes(table.bound(self.dialect.binding("Operator"))) if is_custom else b""
        if is_custom or op.startswith(_UNNAMED):
            options = custom_options(raw_options) if is_custom else {}
        else:
            options = builtin_options(table, self.dialect)
        self.count_items(len(raw_options) + sum(len(x) for x in options.values() if isinstance(x, _LONG)))
        if self.dialect.quantizes_hybrid_input and _is_hybrid([tensors[i] for i in inputs if i != ABSENT]):
            options["quantizes_hybrid_input"] = True
        if op in self.dialect.computed_in_float:
            options["computes_in_float"] = True
        return Node(
            index=index,
            op=op,
            inputs=inputs,
            outputs=self.tensor_indices(table, "outputs", tensors),
            intermediates=self.tensor_indices(table, "intermediates", tensors),
            options=Options(options),
            is_custom=is_custom,
            custom_options=raw_options,
            version=version,
        )

    def custom_bytes(self, table: Any) -> bytes:
        if (offset := table.LargeCustomOptionsOffset()) > 1:
            return appended_bytes(self.content, offset, table.LargeCustomOptionsSize()).tobytes()
        return vector(table, "CustomOptions").tobytes()

    def signature(self, table: Any, subgraphs: Sequence[Subgraph]) -> Signature:
        key, index = self.counted(text(table.SignatureKey())), table.SubgraphIndex()
        if index >= len(subgraphs):
            raise ModelError(f"signature {key!r} names subgraph {index}, but the model has {len(subgraphs)}")
        inputs, outputs = (
            {
                self.name(entry): entry.TensorIndex()
                for entry in self.bound_tables(table._tab, side, "TensorMap")
            }
            for side in ("Inputs", "Outputs")
        )
        return Signature(key, index, inputs, outputs)


def operator_code(table: Any) -> int:
    # Each package's BuiltinCode() misreads files that fill one of the two slots, so read the slot.
    old, new = table.DeprecatedBuiltinCode(), table._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, Int32Flags)
    return int(old if old < 0 else new if new < 0 else max(old, new))


def _is_hybrid(inputs: Sequence[Tensor]) -> bool:
    has_floats = FLOAT32 in [tensor.dtype for tensor in inputs]
    return has_floats and any(tensor.quantization and tensor.dtype.itemsize == 1 for tensor in inputs[1:])
