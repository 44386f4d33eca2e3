"""From a detector's raw outputs to objects, by operators that are appended to its graph.

The host and a chip run the same operators. Each family of detectors has a module that makes candidates.
`events.py` turns the scores of a stream into events.
"""

from onert_py.decoding.settings import Decoding

__all__ = ["Decoding"]
