"""What a header says of a front end that is exported with its model."""

from typing import NamedTuple, Protocol

from onert_py.base.files import FilePath
from onert_py.errors import InputError
from onert_py.export.sources import Addition
from onert_py.export.statements import Writer
from onert_py.formats import ModelSource
from onert_py.formats.manifest import read_manifest
from onert_py.limits import Limits

_COMMENT = (
    "/* The front end is inside, so input 0 is the signal itself. In a stream, each run's input starts\n"
    " * STEP_SAMPLES after the last one's did. Before a clip that stands alone, call _reset. */\n"
)


class Joinable(Protocol):
    """An `onert_py.data.FrontEnd`."""

    source: FilePath | None
    hop: int

    def joined_to(
        self, model: ModelSource, hop: int | None = None, *, limits: Limits = ...
    ) -> tuple[bytes, int, int | None]: ...


def require_own_front_end(model: ModelSource, front_end: Joinable | None) -> None:
    if not front_end and (manifest := read_manifest(model)):
        raise InputError(
            "a manifest names a front end: pass front_end=onert_py.data.open_front_end(manifest), "
            f"or export {manifest.model} for C that takes features"
        )


class Stream(NamedTuple):
    """How a model with its front end is fed, and how a wake word's manifest reads it. 0 is unknown."""

    step_samples: int
    sample_rate: int = 0
    probability_cutoff: float = 0
    sliding_window_size: int = 0

    def extra(self, writer: Writer, name: str) -> Addition:
        macros = {"STEP_SAMPLES": str(self.step_samples)}
        if self.sample_rate:
            macros["SAMPLE_RATE"] = str(self.sample_rate)
        if self.sliding_window_size:
            macros["PROBABILITY_CUTOFF"] = f"{self.probability_cutoff!r}f"
            macros["SLIDING_WINDOW_SIZE"] = str(self.sliding_window_size)
        return Addition(
            _COMMENT + "".join(f"#define {name.upper()}_{key} {value}\n" for key, value in macros.items())
        )


def with_front_end(
    model: ModelSource, front_end: Joinable, hop: int | None, limits: Limits
) -> tuple[bytes, Stream]:
    """The one model to export, and what its caller must know."""
    content, step, rate = front_end.joined_to(model, hop, limits=limits)
    if manifest := read_manifest(model):
        return content, Stream(
            step, rate or 0, float(manifest.probability_cutoff), manifest.sliding_window_size
        )
    return content, Stream(step, rate or 0)
