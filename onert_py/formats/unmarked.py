"""Models whose writer left out the file identifier. TFLM runs them, as it never looks at it."""

import struct

from onert_py.errors import OnertError
from onert_py.formats.dialects import TFLITE
from onert_py.formats.reader import read_model
from onert_py.limits import Limits

# Offsets in a flatbuffer are relative, so a new header may go in front. This one keeps constants aligned.
_HEADER = struct.Struct("<I4s8x")


def with_identifier(content: bytes, limits: Limits) -> bytes | None:
    """The same model as a TFLite file, if all its tables read as one that computes something."""
    root = int.from_bytes(content[:4], "little")
    has_other_identifier = root >= 8 and content[4:8].isalnum()
    if has_other_identifier or not 4 <= root < len(content):
        return None
    marked = _HEADER.pack(root + _HEADER.size, TFLITE.identifier) + content
    try:
        subgraphs = read_model(marked, limits).subgraphs
    except OnertError:
        return None
    # Data behind the flatbuffer is found from the start of the file, which has moved.
    has_appended_data = any(x.encoding == "appended" for graph in subgraphs for x in graph.tensors)
    return marked if subgraphs[0].nodes and subgraphs[0].outputs and not has_appended_data else None
