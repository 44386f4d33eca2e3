"""Will a model run, and will it fit? Each function here is what one command computes."""

from onert_py.analysis.charts import arena_svg
from onert_py.analysis.checking import check_model
from onert_py.analysis.comparing import compare_layers
from onert_py.analysis.converting import convert_model
from onert_py.analysis.evaluation.evaluating import evaluate_model
from onert_py.analysis.inspection import inspect_model
from onert_py.analysis.planning import plan_memory
from onert_py.analysis.profiling import profile_model
from onert_py.analysis.quantizing import quantize_model
from onert_py.analysis.report import report_model
from onert_py.analysis.tracing import trace_model
from onert_py.runtimes.tflm.embedding import embed_plan

__all__ = [
    "arena_svg",
    "check_model",
    "compare_layers",
    "convert_model",
    "embed_plan",
    "evaluate_model",
    "inspect_model",
    "plan_memory",
    "profile_model",
    "quantize_model",
    "report_model",
    "trace_model",
]
