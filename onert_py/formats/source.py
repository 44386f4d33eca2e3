"""From what the caller names as a model to the bytes of its flatbuffer."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from onert_py.errors import InputError, ModelError
from onert_py.formats.c_source import model_in_c_source
from onert_py.formats.dialects import has_identifier
from onert_py.formats.external import external_files, with_external_buffers
from onert_py.formats.foreign import refuse_foreign_file
from onert_py.formats.manifest import is_json_object, read_manifest
from onert_py.formats.unmarked import with_identifier
from onert_py.limits import DEFAULT_LIMITS, Limits

ModelSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview

_WEIGHTS_OR_CHECKPOINT = b"\xad\x01\x01"


class WithWeights(str):
    """A model's path, and that of the weights-only file to read with it."""

    weights: Path


def model_bytes(source: ModelSource, limits: Limits = DEFAULT_LIMITS) -> bytes:
    """A private copy of the model, so that later changes to the source do no harm.

    The source is a flatbuffer, C source that holds one as an array, an nnpackage, or the path of an
    ESPHome wake word's manifest. A model that lacks its weights takes them from a .wof beside it.
    """
    content = _stored_bytes(source, limits)
    if (weights := _weights_file(source)) is None:
        return content
    from onert_py.formats.weights_only import joined

    return joined(content, weights, limits, only_if_lacking=not isinstance(source, WithWeights))


def with_weights(
    source: ModelSource, weights: str | os.PathLike[str] | bytes | None, limits: Limits
) -> ModelSource:
    """A source that has the data of this weights-only file, if there is one."""
    if weights is None:
        return source
    from onert_py.formats.weights_only import joined

    return joined(_stored_bytes(source, limits), weights, limits)


def has_weights_file(source: ModelSource, limits: Limits) -> bool:
    return _weights_file(source) is not None and model_bytes(source, limits) != _stored_bytes(source, limits)


def _weights_file(source: ModelSource) -> Path | None:
    """The one that is named, or else one of the model's own name beside it."""
    if isinstance(source, WithWeights):
        return source.weights
    if isinstance(source, bytes | bytearray | memoryview):
        return None
    names = (f"{os.path.splitext(source)[0]}.wof", f"{os.fspath(source)}.wof")
    return next((Path(name) for name in names if os.path.isfile(name) and name != os.fspath(source)), None)


def _stored_bytes(source: ModelSource, limits: Limits) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        limits.check("file_bytes", memoryview(source).nbytes, "the model's size in bytes")
        return _unwrapped(bytes(source), "the model", limits)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a model is a path or the bytes of its file, not this {type(source).__name__}")
    path = manifest.model if (manifest := read_manifest(source)) else Path(source)
    try:
        if path.is_dir():
            from onert_py.formats.nnpackage import model_in_folder

            return model_in_folder(path, limits)
        if path.is_char_device():
            raise ModelError(f"{path} is a device, not a model")
        limits.check("file_bytes", path.stat().st_size, f"the size of {path} in bytes")
        content = with_external_buffers(path.read_bytes(), path, limits)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    return _unwrapped(content, str(path), limits)


def files_of(source: ModelSource) -> list[Path]:
    """The files that no output may replace."""
    if isinstance(source, bytes | bytearray | memoryview):
        return []
    model = Path(source)
    files = [model, *filter(None, [_weights_file(source)])]
    if os.path.isdir(model):
        return [*files, *model.rglob("*")]
    # Loading says what is wrong with a model.
    with suppress(ModelError, OSError):
        if manifest := read_manifest(source):
            files.append(model := manifest.model)
        files += external_files(model)
    return files


def _unwrapped(content: bytes, name: str, limits: Limits) -> bytes:
    if has_identifier(content):
        return content
    if marked := with_identifier(content, limits):
        return marked
    if content.startswith(b"PK"):
        from onert_py.formats.nnpackage import model_in_zip

        return model_in_zip(content, name, limits)
    if content.startswith(_WEIGHTS_OR_CHECKPOINT):
        raise ModelError(
            f"{name} is a weights-only file or a checkpoint, not a model. Name the model that it goes with."
        )
    if is_json_object(content):
        raise ModelError(f"{name} is JSON, not a model. A wake word's manifest must be given by its path.")
    refuse_foreign_file(content, name)
    return model_in_c_source(content, name) or content
