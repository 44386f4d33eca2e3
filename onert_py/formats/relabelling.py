"""Giving the classes of a model with one output other names."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Sequence

from onert_py.errors import ModelError
from onert_py.formats.metadata import output_label_files, self_description
from onert_py.graph import Model
from onert_py.limits import Limits


def with_class_names(content: bytes, model: Model, names: Sequence[str], limits: Limits) -> bytes:
    """Every label file that is zipped on its end gets these names. If it has none, one is added."""
    if not names or self_description(content, model)[1][0].labels == tuple(names):
        return content
    start, files = _zipped_files(content, limits)
    label_files = output_label_files(model) or [name for name in files if "label" in name.lower()]
    files |= dict.fromkeys(label_files or ["labels.txt"], "".join(f"{name}\n" for name in names).encode())
    with zipfile.ZipFile(tail := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return content[:start] + tail.getvalue()


def _zipped_files(content: bytes, limits: Limits) -> tuple[int, dict[str, bytes]]:
    """Where they start, and each by its name."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, OSError, RuntimeError, ValueError, OverflowError):
        return len(content), {}
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    limits.check("unpacked_bytes", size, "the unpacked size of the files on the model's end in bytes")
    try:
        files = {member.filename: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError):
        raise ModelError("the files that are zipped on the model's end cannot be unpacked") from None
    return min((member.header_offset for member in members), default=len(content)), files
