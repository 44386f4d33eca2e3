"""The numbers in a file, as they are stored. The file's suffix gives its format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from onert_py.base.arrays import Array, DType
from onert_py.data.numpy_files import StoredArray, npz_members
from onert_py.errors import InputError
from onert_py.limits import DEFAULT_LIMITS, Limits

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
RAW_SUFFIXES = (".bin", ".raw")
SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".w64", ".rf64")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm")
"""The usual ones."""
BLOCK_VALUES = 1 << 16
"""About how much of a long signal is in memory at a time."""

_MEMORY_PER_JSON_BYTE = 8


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file that an error is about."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("it is a folder or a device, not a file")
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def is_picture(path: Path) -> bool:
    """Whatever is not named as anything else is read as one."""
    return path.suffix.lower() not in (
        ".npy",
        ".npz",
        ".json",
        *TABLE_SUFFIXES,
        *RAW_SUFFIXES,
        *SOUND_SUFFIXES,
    )


def check_size(path: Path, limits: Limits) -> None:
    limits.check("file_bytes", path.stat().st_size, f"the size of {path} in bytes")


def read_stored(array: StoredArray, limits: Limits) -> Array:
    limits.check("unpacked_bytes", array.nbytes, f"the size of an array in {array.path} in bytes")
    return array.whole()


def read_named_arrays(path: Path, limits: Limits = DEFAULT_LIMITS) -> dict[str, Array]:
    """The arrays of a .npz or .json file. One that has no name is under ""."""
    check_size(path, limits)
    if path.suffix.lower() == ".npz":
        stored = {member: StoredArray(path, member) for member in npz_members(path)}
        size = sum(array.nbytes for array in stored.values())
        limits.check("unpacked_bytes", size, f"the size of the arrays in {path} in bytes")
        return {name: array.whole() for name, array in stored.items()}
    memory = _MEMORY_PER_JSON_BYTE * path.stat().st_size
    limits.check(
        "unpacked_bytes", memory, f"the memory to parse {path}, {_MEMORY_PER_JSON_BYTE} times its size,"
    )
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not JSON: {error}") from None
    named = content if isinstance(content, dict) else {"": content}
    return {name: _json_array(value, name) for name, value in named.items()}


def raw_count(path: Path, dtype: DType) -> int:
    if (size := path.stat().st_size) % dtype.itemsize:
        raise InputError(f"its {size:,} bytes are not a whole number of {dtype} values")
    return size // dtype.itemsize


def raw_blocks(path: Path, dtype: DType, count: int) -> Iterator[Array]:
    with path.open("rb") as file:
        while content := file.read(count * dtype.itemsize):
            yield np.frombuffer(content, dtype.newbyteorder("<"), len(content) // dtype.itemsize)


def _json_array(value: Any, name: str) -> Array:
    where = f"its entry {name!r}" if name else "it"
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{where} has lists of unequal length") from None
    if array.dtype == object:
        raise InputError(f"{where} holds null, an object or a huge integer where a number should be")
    return array
