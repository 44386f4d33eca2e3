"""onert-micro's checkpoints, config files and weights-only files, as docs/training-reference.md has them.

They store no sizes and no names. A tensor's size is the distance to the next offset, which is all that
there is to tell another model's file by.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from pathlib import Path

import numpy as np

from onert_py.base.files import FilePath
from onert_py.errors import InputError
from onert_py.limits import Limits

WEIGHTS_MAGIC, _CONFIG_MAGIC, VERSION = 429, 29, 1
_START = struct.Struct("<HBx")
_COUNTED = struct.Struct("<HBxI")
_CHECKPOINT = struct.Struct("<HBxIIII")
_TAIL = struct.Struct("<II")


class Rank(IntEnum):
    """How much of a layer learns. The halves are of its output channels, and still train the whole bias."""

    ALL = 0
    ONLY_BIAS = 1
    UP_1_2_PART = 2
    LOWER_1_2_PART = 3


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    tensor_count: int
    weights: Mapping[int, bytes]
    """By tensor index."""
    moments: tuple[Mapping[int, bytes], ...] = ()
    """Adam's m and v, or neither."""
    num_step: int = 0
    num_epoch: int = 0


@contextmanager
def opened(source: bytes | FilePath, kind: str, limits: Limits) -> Iterator[bytes]:
    """A file's content. An error in the block is given the file's name."""
    name = kind if isinstance(source, bytes) else f"{kind} {source}"
    try:
        if not isinstance(source, bytes):
            path = Path(source)
            if path.is_char_device():
                raise InputError("it is a device")
            limits.check("unpacked_bytes", path.stat().st_size, f"the size of {path} in bytes")
            source = path.read_bytes()
        yield source
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"cannot use {name}: {error}") from None


def checkpoint_bytes(checkpoint: Checkpoint, order: Iterable[int]) -> bytes:
    """`order` is that of the data. onert-micro stores a tensor again for each layer that shares it."""
    order, starts, body = list(order), [], b""
    for section in (checkpoint.weights, *checkpoint.moments):
        starts.append(_CHECKPOINT.size + len(body))
        body += _section(starts[-1], checkpoint.tensor_count, [(index, section[index]) for index in order])
    m, v = starts[1:] or (0, 0)
    head = _CHECKPOINT.pack(
        WEIGHTS_MAGIC, VERSION, m, v, _CHECKPOINT.size + len(body), checkpoint.tensor_count
    )
    return head + body + _TAIL.pack(checkpoint.num_step, checkpoint.num_epoch)


def read_checkpoint(content: bytes) -> Checkpoint:
    _check_start(content, WEIGHTS_MAGIC, "a checkpoint", _CHECKPOINT.size)
    _, _, m, v, tail, count = _CHECKPOINT.unpack_from(content)
    if len(content) != tail + _TAIL.size:
        if _reads_as_weights_only(content):
            raise InputError("it is a weights-only file, not a checkpoint")
        cause = "cut short" if len(content) < tail + _TAIL.size else "damaged"
        raise InputError(f"it is {cause}: it has {len(content):,} bytes, and says {tail + _TAIL.size:,}")
    bounds = [_CHECKPOINT.size, *((m, v) if m or v else ()), tail]
    weights, *moments = (_read_section(content, start, end, count) for start, end in pairwise(bounds))
    if any(_sizes(section) != _sizes(weights) for section in moments):
        raise InputError("it is damaged: its moments are not those of its weights")
    step, epoch = _TAIL.unpack_from(content, tail)
    return Checkpoint(
        tensor_count=count, weights=weights, moments=tuple(moments), num_step=step, num_epoch=epoch
    )


def weights_only_bytes(tensor_count: int, weights: Mapping[int, bytes]) -> bytes:
    return _COUNTED.pack(WEIGHTS_MAGIC, VERSION, tensor_count) + _section(
        _COUNTED.size, tensor_count, weights.items()
    )


def read_weights_only(content: bytes) -> tuple[int, dict[int, bytes]]:
    """The number of tensors, and the data of those that it holds."""
    _check_start(content, WEIGHTS_MAGIC, "a weights-only file", _COUNTED.size)
    if len(content) >= _CHECKPOINT.size and _CHECKPOINT.unpack_from(content)[4] + _TAIL.size == len(content):
        try:
            read_checkpoint(content)
        except InputError:
            pass
        else:
            raise InputError("it is a checkpoint, not a weights-only file")
    count = _COUNTED.unpack_from(content)[2]
    return count, _read_section(content, _COUNTED.size, len(content), count)


def config_bytes(ranks: Mapping[int, Rank]) -> bytes:
    return _COUNTED.pack(_CONFIG_MAGIC, VERSION, len(ranks)) + struct.pack(
        f"<{len(ranks)}H{len(ranks)}B", *ranks, *ranks.values()
    )


def read_config(content: bytes) -> dict[int, Rank]:
    """Each listed operator's rank."""
    _check_start(content, _CONFIG_MAGIC, "a training config file", _COUNTED.size)
    count = _COUNTED.unpack_from(content)[2]
    if not count or len(content) != _COUNTED.size + 3 * count:
        raise InputError(f"it is damaged: it lists {count:,} operators in {len(content):,} bytes")
    fields = struct.unpack_from(f"<{count}H{count}B", content, _COUNTED.size)
    if len(set(fields[:count])) < count:
        raise InputError("it lists an operator twice")
    if (highest := max(fields[count:])) > max(Rank):
        raise InputError(f"it has the rank {highest}, but ranks go from 0 to {max(Rank):d}")
    return dict(zip(fields[:count], map(Rank, fields[count:]), strict=True))


def _check_start(content: bytes, magic: int, kind: str, least_bytes: int) -> None:
    if not content:
        raise InputError("it is empty")
    if not content.startswith(magic.to_bytes(2, "little")):
        raise InputError(f"it is not {kind}: it does not start with the magic number {magic}")
    if len(content) < least_bytes:
        raise InputError(f"it is cut short: it has {len(content)} bytes")
    if (version := _START.unpack_from(content)[1]) != VERSION:
        raise InputError(f"it has version {version} of the format, and only version {VERSION} is known")


def _reads_as_weights_only(content: bytes) -> bool:
    try:
        return bool(_read_section(content, _COUNTED.size, len(content), _COUNTED.unpack_from(content)[2]))
    except InputError:
        return False


def _section(start: int, tensor_count: int, tensors: Iterable[tuple[int, bytes]]) -> bytes:
    """A table of offsets, then the data."""
    table, pieces = np.zeros(tensor_count, "<u4"), []
    position = start + table.nbytes
    for index, data in tensors:
        table[index] = position
        position += len(data)
        pieces.append(data)
    return b"".join([table.tobytes(), *pieces])


def _read_section(content: bytes, start: int, end: int, tensor_count: int) -> dict[int, bytes]:
    data_start = start + 4 * tensor_count
    if not data_start <= end <= len(content):
        raise InputError(
            f"it is damaged or cut short: it has no room for a table of {tensor_count:,} tensors"
        )
    table = np.frombuffer(content, "<u4", tensor_count, start)
    offsets = {int(index): int(table[index]) for index in np.flatnonzero(table)}
    for index, offset in offsets.items():
        if not data_start <= offset < end:
            raise InputError(f"it is damaged or cut short: the offset of tensor {index} is outside its data")
    pieces = {first: content[first:stop] for first, stop in pairwise(sorted({*offsets.values(), end}))}
    return {index: pieces[offset] for index, offset in offsets.items()}


def _sizes(section: Mapping[int, bytes]) -> dict[int, int]:
    return {index: len(data) for index, data in section.items()}
