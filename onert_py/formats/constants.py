"""A model's file with other constants, keeping as much of it as the change allows."""

import io
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import UINT8
from onert_py.formats.editor import Editor, children
from onert_py.formats.fields import appended_bytes, vector
from onert_py.formats.metadata import OFFLINE_PLAN
from onert_py.formats.reader import reading
from onert_py.graph import Model, Subgraph


def with_main_subgraph(content: bytes, model: Model, changed: Subgraph) -> bytes:
    """`model` was read from `content`. If only values have changed, only their bytes differ."""
    if (patched := _patched(content, model.subgraphs[0], changed)) is not None:
        return patched
    from onert_py.formats.writer import serialize

    has_more_tensors = len(changed.tensors) != len(model.subgraphs[0].tensors)
    metadata = {
        name: data for name, data in model.metadata.items() if name != OFFLINE_PLAN or not has_more_tensors
    }
    written = serialize(replace(model, subgraphs=(changed, *model.subgraphs[1:]), metadata=metadata))
    return with_zipped_files_of(content, written)


@reading("the model")
def _patched(content: bytes, before: Subgraph, after: Subgraph) -> bytes | None:
    if after.nodes != before.nodes or len(after.tensors) != len(before.tensors):
        return None
    root, patched = Editor(content).root, bytearray(content)
    tables = [children(graph, "Tensors") for graph in children(root, "Subgraphs")]
    users = Counter(table.Buffer() for graph in tables for table in graph)
    start = np.frombuffer(content, UINT8).ctypes.data
    for old, new, table in zip(before.tensors, after.tensors, tables[0], strict=True):
        if new is old:
            continue
        if old.data is None or new.data is None or new.quantization is not old.quantization:
            return None
        buffer = root.Buffers(table.Buffer())
        stored = (
            appended_bytes(content, buffer.Offset(), buffer.Size())
            if buffer.Offset() > 1
            else vector(buffer, "Data")
        )
        # A sparse, packed or compressed tensor's bytes are not its values.
        if (
            users[table.Buffer()] > 1
            or stored[: old.nbytes].tobytes() != old.data.tobytes()
            or table.Sparsity()
        ):
            return None
        position = stored.ctypes.data - start
        patched[position : position + old.nbytes] = new.data.tobytes()
    return bytes(patched)


def with_zipped_files_of(original: bytes, written: bytes) -> bytes:
    """Label files are zipped on a model's end."""
    try:
        with zipfile.ZipFile(io.BytesIO(original)) as archive:
            start = min(member.header_offset for member in archive.infolist())
    except (zipfile.BadZipFile, OSError, RuntimeError, ValueError, OverflowError):
        return written
    with zipfile.ZipFile(file := io.BytesIO(written + original[start:]), "a") as archive:
        # Setting the comment has the directory written anew, with the members' new offsets.
        archive.comment = archive.comment
    return file.getvalue()
