"""A linked model as the bytes that the chip's interpreter runs. templates/onert_image.h has the layout."""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import round_up
from onert_py.compiler.bytecode import Assembler, Opcode, Scope
from onert_py.compiler.compiled import PushedRows
from onert_py.compiler.constants import Constant, Struct
from onert_py.compiler.link import Address, Image, Memory
from onert_py.errors import UnsupportedError
from onert_py.export.front_end import Stream
from onert_py.export.interpreter import layout
from onert_py.export.interpreter.layout import Region
from onert_py.export.interpreter.runtime import Runtime
from onert_py.graph import Tensor
from onert_py.graph.specs import TensorSpec
from onert_py.graph.step import State
from onert_py.kernels.form import Repeat
from onert_py.kernels.structs import OperandPointer, c_fields
from onert_py.memory.placement import ALIGNMENT

_HEADER_BYTES = 120
_ROWS_WORDS = 10
_WORD = 4


def image_bytes(
    image: Image, runtime: Runtime, specs: Sequence[Sequence[TensorSpec]], stream: Stream | None
) -> bytes:
    """`specs` describes the inputs, then the outputs."""
    writer, program = _Writer(image, runtime), image.program
    writer.add_program()
    lists = [
        writer.table([_words(word) for word in writer.words]),
        writer.table([writer.tensor(*each) for each in zip(program.inputs, specs[0], strict=True)]),
        writer.table([writer.tensor(*each) for each in zip(program.outputs, specs[1], strict=True)]),
        writer.table([writer.state(state) for state in image.states if state.nbytes]),
    ]
    stream = stream or Stream(0, next((x.about.sample_rate for x in specs[0] if x.about.sample_rate), 0))
    content = writer.content
    # The last struct is read in whole blocks, and strings need a zero after them.
    content += bytes(layout.BLOCK_BYTES)
    _pad(content, ALIGNMENT)
    if max(len(content), image.arena_bytes) >> 32:
        raise UnsupportedError("an image and its arena must each be under 4 GiB")
    sizes = _words(image.arena_bytes - image.state_bytes, image.state_bytes)
    identity = _words(len(content), runtime.core_number) + runtime.digest
    content[8:_HEADER_BYTES] = b"".join([identity, sizes, *lists, writer.rows, struct.pack("<2IfI", *stream)])
    content[:8] = layout.MAGIC + _words(zlib.crc32(content[8:]))
    return bytes(content)


class CallSite(NamedTuple):
    start: int
    """Its position in the image's code."""
    stage: int
    operator: int
    """Its index in the entry point's subgraph. A loop over rows is one stage with several operators."""


def call_sites(image: Image, runtime: Runtime) -> list[CallSite]:
    writer, sites = _Writer(image, runtime), []
    writer.add_program()
    for start, scope in writer.scopes.items():
        *_, node = (node for subgraph, node in scope.nodes if subgraph is image.program.subgraph)
        sites.append(CallSite(start, bisect_right(writer.stage_starts, start) - 1, node.index))
    return sites


def _words(*values: int) -> bytes:
    return b"".join((int(value) & 0xFFFFFFFF).to_bytes(_WORD, "little") for value in values)


class _Writer(Assembler):
    """Constants go into `content` as the code first names them."""

    def __init__(self, image: Image, runtime: Runtime) -> None:
        super().__init__()
        self.content = bytearray(_HEADER_BYTES)
        self.rows = bytes(_ROWS_WORDS * _WORD)
        self.stage_starts: list[int] = []
        self._image, self._pointer_bytes = image, runtime.machine.pointer_bytes
        self._kernels = {name: number for number, name in enumerate(runtime.kernels)}
        self._offsets: dict[Constant | Struct, int] = {}

    def add_program(self) -> None:
        for position, each in enumerate(self._image.compiled.stages):
            self.stage_starts.append(len(self.words))
            if each.pushed:
                self._add_pushed(each.pushed)
            else:
                self.add_stage(self._image, position)
            if each.lowered and each.lowered.ends_run is not None:
                flag = self._image.address(each.lowered.ends_run, position)
                going_on = self.jump_unless(flag, Scope((), 0))
                self.emit(Opcode.END)
                self.land(going_on)
        self.emit(Opcode.END)
        if self.counter_count > layout.MOST_COUNTERS:
            raise UnsupportedError(
                f"the model's loops nest {self.counter_count - 1} deep, and the chip's interpreter takes "
                f"{layout.MOST_COUNTERS - 1}. `export` has no such limit."
            )

    def _add_pushed(self, pushed: PushedRows) -> None:
        """Each band of rows runs the loop's body up to an END. A run starts at the NEXT after that."""
        image, code = self._image, self._image.code[0]
        if code:
            (loop,) = code
            assert isinstance(loop, Repeat) and not self.words
            with self.repeating(loop.times, self.stage_scope(image, 0)) as inside:
                self.add(loop.body, inside)
                self.emit(Opcode.END, inside.counter)
        place = *self.locate(image.address(pushed.place)), pushed.band * pushed.row_bytes
        counter = self._span(pushed.counter)
        self.rows = _words(pushed.rows, pushed.row_bytes, pushed.band, len(code), *place) + counter

    def add_call(self, kernel: str, params: int, operands: list[tuple[int, int, int]], scope: Scope) -> None:
        (subgraph, node), start = scope.nodes[0], len(self.words)
        if len(operands) > layout.MOST_OPERANDS:
            raise UnsupportedError(
                f"{subgraph.locate(node)} has {len(operands)} operands, and the chip's interpreter takes "
                f"{layout.MOST_OPERANDS}. `export` has no such limit."
            )
        super().add_call(kernel, params, operands, scope)
        self.words[start + 1] |= (node.index + 1) << layout.KERNEL_BITS

    def kernel(self, name: str) -> int:
        return self._kernels[name]

    def params(self, struct: Struct) -> int:
        if struct not in self._offsets:
            members, pointers = bytearray(), dict[int, bool]()
            self._pack(struct, members, pointers)
            blocks = max(1, -(-len(members) // layout.BLOCK_BYTES))
            assert len(members) <= layout.most_params_bytes(self._pointer_bytes), struct.layout
            # The struct itself, two words after its list of pointers, must lie at a multiple of 8.
            listed = bytes(len(pointers) % 2 * _WORD) + _words(*pointers)
            of_operands = sum(is_operand << k for k, is_operand in enumerate(pointers.values()))
            assert not of_operands >> 16, struct.layout
            start = self._put(listed + _words(blocks | of_operands << 16, len(pointers)) + members, 8)
            self._offsets[struct] = start + len(listed)
        return self._offsets[struct]

    def _pack(self, struct: Struct, members: bytearray, pointers: dict[int, bool]) -> None:
        """As C lays it out: each member at a multiple of its size, and a struct at one of its widest's.

        `pointers` gets each pointer's offset, and whether it names an operand.
        """
        alignment = _alignment(struct.layout, self._pointer_bytes)
        _pad(members, alignment)
        for field, value in struct.items():
            if isinstance(value, Struct):
                self._pack(value, members, pointers)
            elif isinstance(value, OperandPointer):
                _pad(members, self._pointer_bytes)
                pointers[len(members)] = True
                members += value.position.to_bytes(self._pointer_bytes, "little")
            elif isinstance(value, Constant | None):
                _pad(members, self._pointer_bytes)
                pointers |= {len(members): False} if value else {}
                members += (self._constant(value) if value else 0).to_bytes(self._pointer_bytes, "little")
            else:
                number = np.asarray(value).astype(field.dtype)
                _pad(members, number.itemsize)
                members += number.tobytes()
        _pad(members, alignment)

    def locate(self, operand: Address) -> tuple[int, int]:
        region, offset, _ = operand
        if isinstance(region, Constant):
            return Region.IMAGE, self._constant(region) + offset
        if isinstance(region, State):
            first = self._image.arena_bytes - self._image.state_bytes
            return Region.STATE, self._image.state_offsets[region.key] - first + offset
        return (Region.ARENA, offset) if region is Memory.ARENA else (Region.NOWHERE, 0)

    def tensor(self, tensor: Tensor, spec: TensorSpec) -> bytes:
        about, rank = spec.about, len(spec.shape)
        # With the rank before them, the sizes are also a TfLiteIntArray.
        shape = self._put(_words(rank, *spec.shape)) + _WORD
        # An empty one makes both empty.
        normalization = np.broadcast_arrays(about.std and about.mean, about.mean and about.std)
        return b"".join(
            [
                self._span(tensor),
                _words(self._text(spec.name), layout.TYPES.get(spec.dtype.name, 0), shape, rank),
                np.float32(spec.scale or 0).tobytes() + _words(spec.zero_point),
                *(self.table([np.float32(value).tobytes() for value in each]) for each in normalization),
                self.table([_words(self._text(label)) for label in about.labels or about.value_labels]),
                _words(bool(about.value_labels and not about.labels)),
            ]
        )

    def state(self, state: State) -> bytes:
        initial = np.full(state.shape, state.initial, state.dtype).tobytes()
        is_filled = len(set(initial)) == 1
        return self._span(state) + (_words(0, initial[0]) if is_filled else _words(self._put(initial), 0))

    def table(self, items: Sequence[bytes]) -> bytes:
        """Stores the items, and gives their offset and count."""
        return _words(self._put(b"".join(items)), len(items))

    def _span(self, tensor: Tensor) -> bytes:
        return _words(*self.locate(self._image.address(tensor)), tensor.nbytes)

    def _text(self, text: str) -> int:
        return self._put(text.encode(errors="replace") + b"\0", 1)

    def _constant(self, constant: Constant) -> int:
        if constant not in self._offsets:
            values = constant.values
            self._offsets[constant] = self._put(values.tobytes(), max(values.itemsize, _WORD))
        return self._offsets[constant]

    def _put(self, data: Iterable[int], alignment: int = _WORD) -> int:
        _pad(self.content, alignment)
        offset = len(self.content)
        self.content.extend(data)
        return offset


def _pad(content: bytearray, alignment: int) -> None:
    content += bytes(round_up(len(content), alignment) - len(content))


@cache
def _alignment(struct: type, pointer_bytes: int) -> int:
    return max(
        _alignment(field.struct, pointer_bytes)
        if field.struct
        else pointer_bytes
        if field.is_pointer
        else np.dtype(field.dtype).itemsize
        for field in c_fields(struct)
    )
