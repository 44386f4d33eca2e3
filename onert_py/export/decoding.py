"""A detector that is exported with its decoding."""

from collections.abc import Sequence

from onert_py.compiler.loaded import LoadedModel
from onert_py.decoding.appending import with_decoding
from onert_py.decoding.settings import Decoding, as_decoding
from onert_py.export.sources import Addition, Extra
from onert_py.formats import ModelSource
from onert_py.graph.specs import InputShapes
from onert_py.limits import Limits

_COMMENT = """\
/* The detector's decoding is inside. The output "count" says how many objects there are, and they come best
 * first in "boxes", "classes" and "scores". A box is left, top, right and bottom, in the input's pixels. */
"""


def decoded_source(
    model: ModelSource,
    decode: Decoding | str,
    labels: Sequence[str] | None,
    input_shapes: InputShapes | None,
    limits: Limits,
) -> tuple[bytes, Extra]:
    """The one model to export, which names its classes; and what its header says of it."""
    loaded = LoadedModel(model, limits, input_shapes=input_shapes)
    return with_decoding(loaded, as_decoding(decode), labels).content, lambda writer, name: Addition(_COMMENT)
