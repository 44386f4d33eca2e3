"""ESPHome's manifest of a wake word: JSON that names a model, and says how to listen with it."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from onert_py.errors import ModelError

_LARGEST = 1 << 20
# What ESPHome fills in for a manifest of version 1.
_VERSION_1 = {"feature_step_size": 20, "tensor_arena_size": 45672}


class Manifest(NamedTuple):
    wake_word: str
    model: Path
    probability_cutoff: float
    sliding_window_size: int
    step_ms: int
    tensor_arena_size: int | None


def is_json_object(content: bytes) -> bool:
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"[\w $-]*"\s*:', content))


def read_manifest(source: object) -> Manifest | None:
    """None unless `source` is the path of a JSON file."""
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        return None
    path = Path(source)
    try:
        with path.open("rb") as file:
            content = file.read(256)
            if not is_json_object(content) and (path.suffix.lower() != ".json" or b"\0" in content):
                return None
            fields = json.loads(content + file.read(_LARGEST))
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is neither a model nor a wake word's manifest: as JSON, {error}") from None
    match fields:
        case {"micro": dict(micro), "model": str(model)}:
            window = (
                "sliding_window_average_size"
                if "sliding_window_average_size" in micro
                else "sliding_window_size"
            )
            if fields.get("version", 1) == 1:
                micro = _VERSION_1 | micro
            has_arena = "tensor_arena_size" in micro
            return Manifest(
                wake_word=str(fields.get("wake_word", path.stem)),
                model=_model_beside(path, model),
                probability_cutoff=_number(path, micro, "probability_cutoff", 0.0, 1.0),
                sliding_window_size=_number(path, micro, window, 1, 10_000),
                step_ms=_number(path, micro, "feature_step_size", 1, 1000),
                tensor_arena_size=_number(path, micro, "tensor_arena_size", 0, 1 << 31)
                if has_arena
                else None,
            )
    raise ModelError(
        f"{path} is JSON, but not an ESPHome wake word's manifest, which has `model` and `micro`"
    )


def _model_beside(manifest: Path, name: str) -> Path:
    """Nothing is downloaded: a model that is given by its address must lie beside the manifest."""
    model = manifest.parent / (name.rpartition("/")[2].partition("?")[0] if "://" in name else name)
    if not os.path.isfile(model):
        raise ModelError(f"{manifest} names the model {name[:200]!r}, which is not there. Save it beside it.")
    return model


def _number(path: Path, micro: dict[str, Any], key: str, lowest: float, highest: float) -> Any:
    value = micro.get(key)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (int, type(lowest)) or not lowest <= micro[key] <= highest:
        kind = "a whole number" if isinstance(lowest, int) else "a number"
        raise ModelError(f"{path}: micro.{key} must be {kind} from {lowest} to {highest}, not {value!r:.40}")
    return value
