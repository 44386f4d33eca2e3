"""A model that is exported to run along a signal, with a front end or a hop, and what its header says."""

from typing import NamedTuple, Protocol

from onert_py.base.files import FilePath
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.export.sources import Addition, Extra
from onert_py.export.statements import Writer
from onert_py.formats import ModelSource
from onert_py.formats.manifest import read_manifest
from onert_py.graph.specs import InputShapes
from onert_py.limits import Limits
from onert_py.sliding.fitting import streaming
from onert_py.sliding.hop import Hop

_COMMENT = (
    "/* The front end is inside, so input 0 is the signal itself. In a stream, each run's input starts\n"
    " * STEP_SAMPLES after the last one's did. Before a clip that stands alone, call _reset. */\n"
)
_HOP_COMMENT = (
    "/* Input 0 is the HOP_ROWS newest rows. Each run gives what the whole model gives on the last\n"
    " * WINDOW_ROWS. After _reset, the earlier rows are real zeros. */\n"
)


class Joinable(Protocol):
    """An `onert_py.data.FrontEnd`."""

    source: FilePath | None
    hop: int

    def _joined(
        self, model: ModelSource, hop: Hop | None, limits: Limits
    ) -> tuple[tuple[bytes, int, int | None], tuple[str, ...]]: ...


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
        return _defined(_COMMENT, name, macros)


class Streamed(NamedTuple):
    """The one model to export, and what its caller must know."""

    source: ModelSource
    input_shapes: InputShapes | None = None
    """Those that are still to be applied to it."""
    stream: Stream | None = None
    """None without a front end."""
    macros: tuple[Extra, ...] = ()
    notes: tuple[str, ...] = ()


def streamed(
    model: ModelSource,
    front_end: Joinable | None,
    hop: Hop | None,
    input_shapes: InputShapes | None,
    limits: Limits,
) -> Streamed:
    if front_end:
        if input_shapes:
            raise InputError("a front end, such as a manifest's, cannot be combined with input shapes")
        (content, step, rate), notes = front_end._joined(model, hop, limits)
        stream = Stream(step, rate or 0)
        if manifest := read_manifest(model):
            stream = Stream(step, rate or 0, float(manifest.probability_cutoff), manifest.sliding_window_size)
        return Streamed(content, None, stream, (stream.extra,), notes)
    if hop is None:
        return Streamed(model, input_shapes)
    loaded = LoadedModel(model, limits, input_shapes=input_shapes, roundings=hop.roundings)
    content, window, notes = streaming(loaded, hop)
    macros = {"HOP_ROWS": str(hop.rows), "WINDOW_ROWS": str(window)}
    return Streamed(content, macros=(lambda writer, name: _defined(_HOP_COMMENT, name, macros),), notes=notes)


def _defined(comment: str, name: str, macros: dict[str, str]) -> Addition:
    return Addition(
        comment + "".join(f"#define {name.upper()}_{key} {value}\n" for key, value in macros.items())
    )
