"""Sound files, decoded by libsndfile and resampled by libsoxr, a block at a time."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from onert_py.base.arrays import Array
from onert_py.data.numbers import BLOCK_VALUES
from onert_py.errors import InputError, UnsupportedError

# A recorder that writes to a pipe cannot go back to fill in the size.
_UNKNOWN_SIZES = (0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
_HEADER_BYTES = 1 << 16
_LOWEST_RATE = 10


class Recording:
    rate: int
    channels: int
    length: int

    def __init__(self, path: Path) -> None:
        self._path, self._header = path, _repaired_header(path)
        with self._open() as file:
            self.rate, self.channels, self.length = file.samplerate, file.channels, file.frames
            self._is_float = file.subtype in ("FLOAT", "DOUBLE")
        if not self.length:
            raise InputError("it holds no sound")

    def length_at(self, rate: int) -> int:
        return int(self.length * rate / self.rate + 0.5)

    def float_peak(self) -> float:
        """The largest magnitude in a file of floats, which alone can pass full scale; else 0."""
        blocks = self._stored() if self._is_float else ()
        if not np.isfinite(peak := np.max([0, *(np.abs(block).max() for block in blocks)])):
            raise InputError("it holds NaN or infinity, which is not sound")
        return float(peak)

    def blocks(self, rate: int, mix: bool) -> Iterator[Array]:
        """[time, channel], with full scale at -1 and 1."""
        blocks = (
            x.mean(axis=1, keepdims=True) if mix else x for x in self._stored(max(rate // self.rate, 1))
        )
        if rate == self.rate:
            yield from blocks
            return
        if self.rate < _LOWEST_RATE or not 1 / 1024 <= rate / self.rate <= 1024:
            raise InputError(f"its rate, {self.rate} Hz, is too far from {rate} Hz to resample")
        import soxr

        channels = 1 if mix else self.channels
        resampler = soxr.ResampleStream(self.rate, rate, channels, dtype="float64")
        yield from (resampled for block in blocks if len(resampled := resampler.resample_chunk(block)))
        if len(rest := resampler.resample_chunk(np.zeros((0, channels)), last=True)):
            yield rest

    def _stored(self, growth: int = 1) -> Iterator[Array]:
        with self._open() as file:
            while len(block := file.read(max(BLOCK_VALUES // self.channels // growth, 2), always_2d=True)):
                yield block

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            import soundfile
        except (ImportError, OSError) as error:
            raise UnsupportedError(f"sound files need `soundfile` and its libsndfile: {error}") from error
        with ExitStack() as stack:
            # As bytes, a name need not be in any encoding.
            source: Any = os.fsencode(self._path) if os.name == "posix" else self._path
            if self._header:
                source = stack.enter_context(_WithHeader(self._path, self._header))
            try:
                yield stack.enter_context(soundfile.SoundFile(source))
            except soundfile.LibsndfileError as error:
                raise InputError(
                    f"it is damaged, or not a sound file (libsndfile: {error.error_string})"
                ) from None


def _repaired_header(path: Path) -> bytes:
    """For a WAV file whose recorder never filled in its size, a header that says so; else nothing.

    libsndfile would find no sound in such a file, and would say nothing of one that is cut short.
    """
    with path.open("rb") as file:
        head = file.read(_HEADER_BYTES)
    if head[:4] not in (b"RIFF", b"RF64") or head[12:16] == b"ds64":
        return b""
    start = 20
    while start <= len(head):
        kind, size = struct.unpack_from("<4sI", head, start - 8)
        if kind == b"data":
            is_empty = head[start : start + 4].replace(b" ", b"").isalnum()
            if (not size and not is_empty) or head[:4] == b"RF64":
                return b"RIFF" + head[4 : start - 4] + struct.pack("<I", size or _UNKNOWN_SIZES[-1])
            if size not in _UNKNOWN_SIZES and size > (rest := path.stat().st_size - start):
                raise InputError(f"it is cut short: {rest:,} of {size:,} bytes of sound are there")
            break
        start += 8 + size + size % 2
    return b""


class _WithHeader(io.FileIO):
    """A file, seen with other bytes at its start."""

    def __init__(self, path: Path, header: bytes) -> None:
        super().__init__(path)
        self._header = header

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer) or 0
        repaired = self._header[start : start + count]
        buffer[: len(repaired)] = repaired
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        # libsndfile may seek before the start of a damaged file, and cannot be handed an exception.
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1
