"""The files that make a runtime the MicroPython module `onert`."""

from string import Template

import numpy as np

from onert_py.export.interpreter.layout import TYPES
from onert_py.export.interpreter.runtime import MARK, interpreter_template
from onert_py.graph.ranges import CLIPPING_MARGIN, FEW_SHARE

MICROPYTHON = "micropython"

_TEMPLATES = {
    "modonert.c": "micropython_module.c",
    "modonert_values.h": "micropython_values.h",
    "modonert_libc.c": "micropython_libc.c",
    "modonert_libm.h": "micropython_libm.h",
    "Makefile": "micropython_native.mk",
    "micropython.mk": "micropython_user.mk",
    "micropython.cmake": "micropython_user.cmake",
}
_QUANTIZED_TYPECODES = {"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i"}
_TYPECODES = _QUANTIZED_TYPECODES | {
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}


def micropython_files() -> dict[str, str]:
    """Each file's text, by its name. They build both a user C module and a native .mpy."""
    values = {
        "mark": MARK,
        "element_types": "\n".join(map(_element_type, ["other_type", *TYPES])),
        "clipping_margin": CLIPPING_MARGIN,
        "few_share": FEW_SHARE,
    }
    return {
        file: Template(interpreter_template(name)).substitute(values) for file, name in _TEMPLATES.items()
    }


def _element_type(name: str) -> str:
    low, high = (np.iinfo(name).min, np.iinfo(name).max) if name in _QUANTIZED_TYPECODES else (0, 0)
    return f"""      [ONERT_{name.upper()}] = {{"{name}", '{_TYPECODES.get(name, "B")}', {low}, {high}}},"""
