"""Which model and which samples a checkpoint is of.

onert-micro's format has no room for that, so it stands in a file beside the checkpoint.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.files import FilePath, check_writable, opening, require_ours, write_folder, write_whole
from onert_py.errors import InputError
from onert_py.graph import Model

_FORMAT = "onert-py checkpoint provenance 1"


class Provenance(NamedTuple):
    """Each is a SHA-256 digest."""

    model: str
    """Of the model that the run began with."""
    samples: str | None = None
    """Of those that the command learnt from."""


def digest(arrays: Iterable[Array]) -> str:
    total = hashlib.sha256()
    for array in arrays:
        total.update(array.tobytes())
    return total.hexdigest()


def model_digest(model: Model) -> str:
    """Of its operators and constants, so the dialect, the names and the metadata do not count."""
    tensors = [tensor for graph in model.subgraphs for tensor in graph.tensors]
    nodes = [(node.op, node.inputs, node.outputs) for graph in model.subgraphs for node in graph.nodes]
    constants = (tensor.data for tensor in tensors if tensor.data is not None)
    scales = (np.asarray(tensor.quantization.scales, "<f4") for tensor in tensors if tensor.quantization)
    return digest([np.frombuffer(json.dumps(nodes, default=int).encode(), np.uint8), *constants, *scales])


def provenance_path(checkpoint: FilePath) -> Path:
    return Path(f"{Path(checkpoint)}.json")


def read_provenance(checkpoint: FilePath, content: bytes) -> Provenance | None:
    """None for a checkpoint from a device or an earlier release, even one that has replaced ours."""
    path = provenance_path(checkpoint)
    if _FORMAT not in (text := opening(path)):
        return None
    try:
        fields = json.loads(text)
        is_current = fields["checkpoint"] == hashlib.sha256(content).hexdigest()
        return Provenance(fields["model"], fields["samples"]) if is_current else None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path}, which says what model it is of, is damaged") from None


def check_provenance_writable(checkpoint: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    check_writable(path := provenance_path(checkpoint), inputs=inputs)
    require_ours(path, _FORMAT in opening(path), "Give the checkpoint another name.")


def write_checkpoint(
    path: FilePath, content: bytes, provenance: Provenance, inputs: Iterable[FilePath] = ()
) -> None:
    target, inputs = Path(path), list(inputs)
    if target.exists() and not target.is_file():
        # Nothing lies beside a pipe.
        write_whole(target, content)
        return
    check_provenance_writable(target, inputs)
    fields = {"format": _FORMAT, "checkpoint": hashlib.sha256(content).hexdigest(), **provenance._asdict()}
    files = {target.name: content, provenance_path(target).name: json.dumps(fields, indent=2).encode()}
    write_folder(target.parent, files, inputs=inputs)
