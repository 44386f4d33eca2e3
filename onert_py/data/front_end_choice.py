"""From what a user calls a front end to the front end itself."""

import os
from dataclasses import replace

from onert_py.base.arguments import explains_types
from onert_py.base.files import FilePath
from onert_py.data.inputs import InputReader
from onert_py.data.streams import FrontEnd
from onert_py.errors import InputError
from onert_py.formats import ModelSource
from onert_py.formats.manifest import read_manifest
from onert_py.interpreter import Interpreter
from onert_py.limits import DEFAULT_LIMITS, Limits

_MANIFEST_RATE = 16_000


@explains_types
def open_front_end(
    name: FilePath,
    *,
    hop: int | None = None,
    rate: int | None = None,
    backend: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
) -> FrontEnd:
    """`micro`, `mfcc` or `log-mel`, with any settings after a colon; a wake word's manifest; or a model."""
    if manifest := read_manifest(name):
        if rate not in (None, _MANIFEST_RATE):
            raise InputError(
                f"an ESPHome wake word takes {_MANIFEST_RATE} Hz, to which recordings are resampled"
            )
        name = f"micro:step_ms={manifest.step_ms}"
    if isinstance(name, str) and not os.path.isfile(name):
        # Most runs have no front end, and need not wait for these.
        from onert_py.data.front_ends import KINDS, built_in
        from onert_py.runtimes import esphome

        if name.partition(":")[0] in KINDS:
            built = built_in(name, hop, rate, backend)
            if manifest:
                built.scale_tolerance = esphome.SCALE_TOLERANCE
            return built
        if not os.path.exists(name):
            raise InputError(f"the front end {name!r} is no file, nor one of {', '.join(KINDS)}")
    front_end = FrontEnd(Interpreter(name, backend=backend, limits=limits), hop, rate=rate)
    front_end.source = name
    return front_end


def reader_for(model: ModelSource, reader: InputReader | None, backend: str, limits: Limits) -> InputReader:
    """With a wake word's own front end, if the model is a manifest and the reader has none."""
    reader = reader or InputReader(limits=limits)
    if reader.front_end is None and isinstance(model, str | os.PathLike) and read_manifest(model):
        return replace(reader, front_end=open_front_end(model, backend=backend))
    return reader
