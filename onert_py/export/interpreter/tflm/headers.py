"""The files with which a program that was written for TFLM builds against a runtime."""

from pathlib import Path

from onert_py.export.interpreter.runtime import MARK
from onert_py.export.packages import Layout

PORT = "onert_tflm.cpp"
"""The one file to compile. It has the defaults for what a port of TFLM defines."""

_TEMPLATES = Path(__file__).with_name("templates")

# Each of our headers, and the paths under tensorflow/lite/ that lead to it.
_INCLUDE_PATHS = {
    "types.h": (
        "c/c_api_types",
        "c/common",
        "core/c/c_api_types",
        "core/c/common",
        "kernels/internal/compatibility",
        "kernels/internal/tensor_ctypes",
        "kernels/op_macros",
        "micro/compatibility",
        "micro/micro_common",
        "micro/micro_utils",
        "portable_type_to_tflitetype",
        "version",
    ),
    "port.h": (
        "micro/cortex_m_generic/debug_log_callback",
        "micro/debug_log",
        "micro/micro_time",
        "micro/system_setup",
    ),
    "log.h": (
        "core/api/error_reporter",
        "micro/micro_error_reporter",
        "micro/micro_log",
        "micro/tflite_bridge/micro_error_reporter",
    ),
    "profiler.h": ("micro/micro_profiler", "micro/micro_profiler_interface"),
    "resolver.h": (
        "micro/all_ops_resolver",
        "micro/kernels/add",
        "micro/kernels/conv",
        "micro/kernels/depthwise_conv",
        "micro/kernels/fully_connected",
        "micro/kernels/micro_ops",
        "micro/kernels/pooling",
        "micro/kernels/softmax",
        "micro/micro_mutable_op_resolver",
        "micro/micro_op_resolver",
    ),
    "memory.h": (
        "micro/micro_allocator",
        "micro/micro_resource_variable",
        "micro/recording_micro_allocator",
    ),
    "interpreter.h": (
        "micro/micro_interpreter",
        "micro/recording_micro_interpreter",
        "schema/schema_generated",
    ),
}

# Arduino finds a library by a header at its top, so a sketch starts with one of these.
_ARDUINO_LIBRARIES = ("TensorFlowLite", "TensorFlowLite_ESP32", "Chirale_TensorFlowLite")


def tflm_files(layout: Layout) -> dict[str, str]:
    """Each file's text, by its path in the runtime's folder."""
    headers = {f"{name}.h": _leading_to("port.h") for name in _ARDUINO_LIBRARIES}
    for header, paths in _INCLUDE_PATHS.items():
        headers[f"onert_tflm/{header}"] = (_TEMPLATES / header).read_text("utf-8")
        headers |= {f"tensorflow/lite/{path}.h": _leading_to(header) for path in paths}
    files = {layout.header + path: text for path, text in headers.items()}
    return files | {layout.sources + PORT: (_TEMPLATES / PORT).read_text("utf-8")}


def _leading_to(header: str) -> str:
    return f'/* {MARK}, under an include path of TFLM. */\n#include "onert_tflm/{header}"\n'
