"""The model that `export` would write, for the commands that measure it."""

import os

from onert_py.data.front_end_choice import open_front_end
from onert_py.data.streams import FrontEnd
from onert_py.export.front_end import Streamed, streamed
from onert_py.formats import ModelSource
from onert_py.formats.manifest import read_manifest
from onert_py.graph.specs import InputShapes
from onert_py.limits import Limits
from onert_py.sliding.hop import Hop


def as_exported(
    model: ModelSource,
    front_end: FrontEnd | None,
    hop: Hop | None,
    input_shapes: InputShapes | None,
    limits: Limits,
) -> Streamed:
    """Behind the front end that is given, or else its manifest's."""
    if front_end is None and isinstance(model, str | os.PathLike) and read_manifest(model):
        front_end = open_front_end(model, limits=limits)
    return streamed(model, front_end, hop, input_shapes, limits)
