"""Samsung's nnpackage: a folder or a zip file whose metadata/MANIFEST names its models."""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Any

from onert_py.errors import ModelError, UnsupportedError
from onert_py.formats.dialects import has_identifier
from onert_py.formats.foreign import refuse_foreign_file, refuse_foreign_package
from onert_py.formats.reader import read_model, reading
from onert_py.graph import Model
from onert_py.limits import Limits

_MANIFEST = "metadata/MANIFEST"
# What zipfile raises for an archive that is damaged, encrypted or packed by a method that it lacks.
_ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, OverflowError, RuntimeError, ValueError),
)


def model_in_folder(folder: Path, limits: Limits) -> bytes:
    def read(member: str) -> bytes:
        path = folder / member
        if not path.is_file():
            raise KeyError(member)
        limits.check("unpacked_bytes", path.stat().st_size, f"the size of {path} in bytes")
        return path.read_bytes()

    patterns = ("*", _MANIFEST, f"*/{_MANIFEST}", "tflite-model/*", "src/tflite-model/*")
    found = (path for pattern in patterns for path in folder.glob(pattern))
    return _model([path.relative_to(folder).as_posix() for path in found], read, str(folder), limits)


def model_in_zip(content: bytes, name: str, limits: Limits) -> bytes:
    def read(member: str) -> bytes:
        size = archive.getinfo(member).file_size
        limits.check("unpacked_bytes", size, f"the unpacked size of {member} in bytes")
        with archive.open(member) as file:
            return file.read(size)

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _model(archive.namelist(), read, name, limits)
    except _ZIP_ERRORS as error:
        raise ModelError(f"{name} is a zip file that cannot be unpacked: {error}") from error


def _model(members: Collection[str], read: Callable[[str], bytes], name: str, limits: Limits) -> bytes:
    """`read` raises KeyError for a member that is not there."""
    manifests = [member for member in members if f"/{member}".endswith(f"/{_MANIFEST}")]
    if not manifests:
        refuse_foreign_package(members, name)
        raise ModelError(f"{name} is neither a model nor an nnpackage: it has no {_MANIFEST}")
    if len(manifests) > 1:
        raise UnsupportedError(f"{name} holds {len(manifests)} nnpackages. Pass one of them.")
    try:
        fields = _manifest(read(manifests[0]), name)
        paths = _model_paths(fields, name)
        contents = []
        for path in paths:
            contents.append(read(member := manifests[0].removesuffix(_MANIFEST) + path))
            limits.check(
                "unpacked_bytes", sum(map(len, contents)), f"the size of the models in {name} in bytes"
            )
            if not has_identifier(contents[-1]):
                refuse_foreign_file(contents[-1], f"{member} in {name}")
    except KeyError as error:
        raise ModelError(f"{name} lacks a file that an nnpackage must have: {error.args[0]}") from None
    if len(contents) == 1:
        return contents[0]
    return _joined(contents, paths, fields, name, limits)


def _joined(contents: list[bytes], paths: list[str], fields: Any, name: str, limits: Limits) -> bytes:
    from onert_py.formats.connected import connected
    from onert_py.formats.writer import serialize

    models: list[Model] = []
    for content, path in zip(contents, paths, strict=True):
        with reading(f"{path} in {name}"):
            models.append(read_model(content, limits))
        tensors = sum(len(graph.tensors) for model in models for graph in model.subgraphs)
        limits.check("tensors", tensors, f"the number of tensors in {name}")
    with reading(f"the MANIFEST of {name}"):
        return serialize(connected(models, [PurePosixPath(path).stem for path in paths], fields))


def _manifest(content: bytes, name: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"the MANIFEST of {name} is not JSON: {error}") from None


def _model_paths(fields: Any, name: str) -> list[str]:
    match fields:
        case {"model-types": [*types]} if "tvn" in types:
            raise UnsupportedError(f"{name} was compiled for a Samsung NPU. Use the model from before that.")
        case {"models": [_, _, *_] as models} if "pkg-outputs" not in fields:
            raise UnsupportedError(
                f"{name} holds {len(models)} models. Pass the file of one, since its MANIFEST does not "
                f"connect them with pkg-inputs, pkg-outputs and model-connect: {models}"
            )
        case {"models": [_, *_] as models} if all(isinstance(model, str) for model in models):
            return [_inside(model, name) for model in models]
    raise ModelError(f"the MANIFEST of {name} names no model")


def _inside(model: str, name: str) -> str:
    path = PurePosixPath(model)
    if path.is_absolute() or ".." in path.parts or not {"\\", ":", "\0"}.isdisjoint(model):
        raise ModelError(f"the MANIFEST of {name} names {model!r}, which is outside the package")
    return str(path)
