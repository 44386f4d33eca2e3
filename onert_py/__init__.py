"""An exact, fast interpreter for microcontroller-class Circle and TFLite models."""

from onert_py.errors import BoardError, InputError, LimitError, ModelError, OnertError, UnsupportedError
from onert_py.graph.specs import TensorSpec
from onert_py.interpreter import Interpreter
from onert_py.limits import Limits
from onert_py.ops.custom import CustomNode

__all__ = [
    "BoardError",
    "CustomNode",
    "InputError",
    "Interpreter",
    "LimitError",
    "Limits",
    "ModelError",
    "OnertError",
    "TensorSpec",
    "UnsupportedError",
]
