"""Users' files as a model's inputs: one sample, a long signal, or a data set."""

import importlib
from typing import TYPE_CHECKING, Any

from onert_py.data.front_end_choice import open_front_end
from onert_py.data.inputs import InputReader, random_inputs
from onert_py.data.streams import FrontEnd, stream
from onert_py.decoding import Decoding

__all__ = [
    "Decoding",
    "Detection",
    "Detector",
    "FrontEnd",
    "InputReader",
    "listen",
    "open_front_end",
    "random_inputs",
    "stream",
]

# These are imported when first used, so that `onert-py run` does not wait for them.
_LATE = {"Detection": "detecting", "Detector": "detecting", "listen": "wake_words"}

if TYPE_CHECKING:
    from onert_py.data.detecting import Detection, Detector
    from onert_py.data.wake_words import listen
else:

    def __getattr__(name: str) -> Any:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LATE[name]}"), name)
