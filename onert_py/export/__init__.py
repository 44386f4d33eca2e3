"""A model on a microcontroller, as plain C or as an image for an interpreter, and what it costs there."""

from onert_py.cores.table import TARGETS
from onert_py.decoding.events import EventRule
from onert_py.export.exporting import Export, export_c
from onert_py.export.interpreter.compiling import CompiledImage, compile_image
from onert_py.export.interpreter.writing import WrittenRuntime, write_runtime
from onert_py.export.measuring import Measurement, OperatorCost, measure_on_target

__all__ = [
    "TARGETS",
    "CompiledImage",
    "EventRule",
    "Export",
    "Measurement",
    "OperatorCost",
    "WrittenRuntime",
    "compile_image",
    "export_c",
    "measure_on_target",
    "write_runtime",
]
