"""Constants that a TFLite model keeps in files beside it.

They are read with the model and appended to its bytes, in the order of its list, so that those stand alone.
"""

import mmap
import struct
from pathlib import Path
from typing import NamedTuple, cast

from onert_py.base.arrays import Array
from onert_py.errors import ModelError, UnsupportedError
from onert_py.formats.dialects import TFLITE
from onert_py.formats.fields import KNOWN_FIELDS, appended_bytes
from onert_py.formats.quick_tables import QuickTable
from onert_py.limits import Limits

_GROUPS_FIELD, _BUFFERS_FIELD = 8, 9
_GATHERED = b"external buffers"
"""Ends the bytes of a model to which they have been appended."""


class _Slice(NamedTuple):
    id: int
    group: int
    offset: int
    size: int
    is_plain: bool


def _slices(content: bytes) -> list[_Slice]:
    known = KNOWN_FIELDS["ExternalBuffer"]
    tables = (
        QuickTable.root(content).tables(_BUFFERS_FIELD, known) if content[4:8] == TFLITE.identifier else ()
    )
    return [
        _Slice(
            id=table.number(0, "Uint32"),
            group=table.number(1, "Uint32"),
            offset=table.number(2, "Uint64"),
            size=table.number(3, "Uint64"),
            is_plain=table.text(4) in ("", "unpacked"),
        )
        for table in tables
    ]


def _named_slices(content: bytes) -> list[tuple[str, _Slice]]:
    """Each with the name of its file."""
    try:
        slices = [] if content[-len(_GATHERED) :] == _GATHERED else _slices(content)
        known = KNOWN_FIELDS["ExternalBufferGroup"]
        groups = list(QuickTable.root(content).tables(_GROUPS_FIELD, known)) if slices else []
        return [(groups[each.group].text(0), each) for each in slices]
    except (struct.error, IndexError, TypeError):
        # The reader says what is damaged.
        return []


def external_files(path: Path) -> list[Path]:
    """Where the model at `path` keeps weights. It is mapped, not read, so it may be of any size."""
    # A pipe can be read only once.
    if not path.is_file() or not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        names = {name for name, _ in _named_slices(cast(bytes, content))}
    return [_file_beside(path, name) for name in names]


def with_external_buffers(content: bytes, path: Path, limits: Limits) -> bytes:
    """The bytes of the model at `path`, and after them those of its external buffers, if it has any."""
    if not (slices := _named_slices(content)):
        return content
    total = len(content) + sum(each.size for _, each in slices)
    limits.check("file_bytes", total, f"the size of {path} with its external buffers, in bytes,")
    parts = [_read(path, name, each) for name, each in slices]
    return b"".join([content, *parts, _GATHERED])


def _file_beside(model: Path, name: str) -> Path:
    folder = model.parent.resolve()
    # A model from a stranger must not name any file that it likes.
    # On Windows, merely resolving a name on another drive may log in to a server.
    is_elsewhere = (folder / name).drive != folder.drive
    if "\0" in name or is_elsewhere or not (file := (folder / name).resolve()).is_relative_to(folder):
        raise ModelError(
            f"{model} keeps weights in {name!r}, outside its own folder. Move that file beside it."
        )
    if not file.is_file():
        raise ModelError(f"{model} keeps weights in {name!r}, but there is no such file beside it")
    return file


def _read(model: Path, name: str, part: _Slice) -> bytes:
    file = _file_beside(model, name)
    if part.offset + part.size > file.stat().st_size:
        raise ModelError(f"{file} is cut short: {part.size:,} bytes are expected at offset {part.offset:,}")
    with file.open("rb") as stream:
        stream.seek(part.offset)
        return stream.read(part.size)


def external_buffers(content: bytes) -> dict[int, Array]:
    """By id."""
    if not content.endswith(_GATHERED):
        raise UnsupportedError(
            "its data is in an external buffer. Name the model by its path, with its weights beside it."
        )
    buffers, end = {}, len(content) - len(_GATHERED)
    for each in reversed(_slices(content)):
        if not each.is_plain:
            raise UnsupportedError(f"external buffer {each.id} is packed for one accelerator")
        end -= each.size
        buffers[each.id] = appended_bytes(content, end, each.size)
    return buffers
