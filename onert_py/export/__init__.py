"""A model as plain C for a microcontroller, and what that C costs on an emulated core."""

from onert_py.cores.table import TARGETS
from onert_py.export.exporting import Export, export_c
from onert_py.export.measuring import Measurement, OperatorCost, measure_on_target

__all__ = ["TARGETS", "Export", "Measurement", "OperatorCost", "export_c", "measure_on_target"]
