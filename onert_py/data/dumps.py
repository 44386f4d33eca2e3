"""The tensors of one run, by their index in the model: a folder of files, or a device's log."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array, describe
from onert_py.base.files import FilePath
from onert_py.data.numbers import check_size, reading
from onert_py.data.numpy_files import StoredArray
from onert_py.errors import InputError
from onert_py.formats.dialects import has_identifier
from onert_py.graph import Tensor
from onert_py.limits import DEFAULT_LIMITS, Limits

_FILE_NAME = r"(\d{1,9})\.(bin|npy)"
# A serial monitor may put a time before a line, and a colour code after it.
_LOG_LINE = rb"@tensor (\d{1,9}) (\d{1,12}) ([^\x1b\r\n]*)"


def is_dump(path: FilePath, limits: Limits = DEFAULT_LIMITS) -> bool:
    source = Path(path)
    if source.is_dir():
        return any(re.fullmatch(_FILE_NAME, file.name) for file in source.glob("*"))
    with reading(source):
        check_size(source, limits)
        content = source.read_bytes()
    return not has_identifier(content) and bool(re.search(_LOG_LINE, content))


class Dump:
    @explains_types
    def __init__(self, path: FilePath, *, limits: Limits = DEFAULT_LIMITS) -> None:
        self.path = Path(path)
        self._stored: Mapping[int, Array | bytes] = (_read_folder if self.path.is_dir() else _read_log)(
            self.path, limits
        )
        self.indices = self._stored.keys()

    def nbytes(self, index: int) -> int:
        stored = self._stored[index]
        return len(stored) if isinstance(stored, bytes) else stored.nbytes

    def value(self, tensor: Tensor, shape: tuple[int, ...] | None = None) -> Array:
        """With the tensor's type. Its shape is `shape`, else that of a .npy file, else the tensor's."""
        stored = self._stored[tensor.index]
        if shape is None:
            shape = (
                stored.shape
                if isinstance(stored, np.ndarray) and stored.size != tensor.size
                else tensor.shape
            )
        wanted = np.empty(shape, tensor.dtype)
        if isinstance(stored, bytes) and len(stored) == wanted.nbytes:
            return np.frombuffer(stored, tensor.dtype.newbyteorder("<")).reshape(shape)
        if isinstance(stored, np.ndarray) and (stored.size, stored.dtype) == (wanted.size, wanted.dtype):
            return stored.reshape(shape)
        held = f"{len(stored):,} bytes" if isinstance(stored, bytes) else describe(stored.dtype, stored.shape)
        raise InputError(
            f"{self.path} has {held} for tensor {tensor.index} ({tensor.name}), which is "
            f"{describe(tensor.dtype, shape)}, {wanted.nbytes:,} bytes. Is the dump whole, and of this model?"
        )


def _read_folder(folder: Path, limits: Limits) -> dict[int, Array | bytes]:
    stored: dict[int, Array | bytes] = {}
    for file in sorted(folder.glob("*")):
        if match := re.fullmatch(_FILE_NAME, file.name):
            with reading(file):
                if int(match[1]) in stored:
                    raise InputError(f"another file there also holds tensor {int(match[1])}")
                check_size(file, limits)
                stored[int(match[1])] = file.read_bytes() if match[2] == "bin" else StoredArray(file).whole()
    return stored


def _read_log(path: Path, limits: Limits) -> dict[int, Array | bytes]:
    pieces: dict[int, bytearray] = {}
    with reading(path):
        check_size(path, limits)
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            if not (match := re.search(_LOG_LINE, line)):
                continue
            index, offset = int(match[1]), int(match[2])
            content = pieces.setdefault(index, bytearray())
            if offset != len(content):
                cause = "a line was lost" if offset > len(content) else "the log holds more than one run"
                raise InputError(
                    f"line {number}: tensor {index} goes on at byte {offset}, not {len(content)}: {cause}"
                )
            try:
                content += bytes.fromhex(match[3].decode("latin-1"))
            except ValueError:
                raise InputError(f"line {number} is garbled: it should end in pairs of hex digits") from None
    return {index: bytes(content) for index, content in pieces.items()}
