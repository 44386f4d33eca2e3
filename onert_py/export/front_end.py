"""What a header says of a front end that is exported with its model."""

from typing import Protocol

from onert_py.base.files import FilePath
from onert_py.errors import InputError
from onert_py.export.sources import Addition, Extra
from onert_py.formats import ModelSource
from onert_py.formats.manifest import read_manifest
from onert_py.limits import Limits


class Joinable(Protocol):
    """An `onert_py.data.FrontEnd`."""

    source: FilePath | None

    def joined_to(
        self, model: ModelSource, hop: int | None = None, *, limits: Limits = ...
    ) -> tuple[bytes, int, int | None]: ...


def require_own_front_end(model: ModelSource, front_end: Joinable | None) -> None:
    if not front_end and (manifest := read_manifest(model)):
        raise InputError(
            "a manifest names a front end: pass front_end=onert_py.data.open_front_end(manifest), "
            f"or export {manifest.model} for C that takes features"
        )


def with_front_end(
    model: ModelSource, front_end: Joinable, hop: int | None, limits: Limits
) -> tuple[bytes, Extra]:
    """The one model to export, and its macros."""
    content, step, rate = front_end.joined_to(model, hop, limits=limits)
    macros = {"STEP_SAMPLES": str(step)} | ({"SAMPLE_RATE": str(rate)} if rate else {})
    if manifest := read_manifest(model):
        macros["PROBABILITY_CUTOFF"] = f"{float(manifest.probability_cutoff)!r}f"
        macros["SLIDING_WINDOW_SIZE"] = str(manifest.sliding_window_size)
    comment = (
        "/* The front end is inside, so input 0 is the signal itself. In a stream, each run's input starts\n"
        " * STEP_SAMPLES after the last one's did. Before a clip that stands alone, call _reset. */\n"
    )
    return content, lambda writer, name: Addition(
        comment + "".join(f"#define {name.upper()}_{key} {value}\n" for key, value in macros.items())
    )
