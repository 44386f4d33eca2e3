"""The C files that hold a model's kernels, joined into one text.

Each folder's symbols.json has the linker's view of its files: the kernels that each defines and calls.
A file's headers are those that it includes. Everything is static, so the compiler drops what is not called.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from onert_py.graph import Tensor
from onert_py.kernels.form import Call, Part
from onert_py.kernels.structs import Field, OperandPointer, c_fields

PACKAGE = Path(__file__).parents[1]
SYMBOLS = "symbols.json"

_INCLUDE = '#include "'
# GCC has no pragma for a section, so each function takes an attribute. Even an inline one may be outlined.
# Kernels have no mutable globals, so whatever is static is a function, unless it is a table.
_FUNCTION = re.compile(r"^\s*(#define \w+(\([^)]*\))? +)?static (?!const [^(]*[=\[])")
_NO_SECTION = "#ifndef OM_PLACED_CODE\n#define OM_PLACED_CODE\n#endif\n\n"


def computes_in_float(call: Call) -> bool:
    wholes = (x.whole if isinstance(x, Part) else x for x in call.operands)
    has_floats = any(isinstance(x, Tensor) and x.dtype.kind in "fc" for x in wholes)
    # Integers go through floats only if the kernel has code for that, and its params bring the scales.
    can_use_floats = call.kernel in _symbols()[kernel_files()[call.kernel]].floats
    return has_floats or (can_use_floats and _holds_floats(call.params))


def _holds_floats(params: object) -> bool:
    def is_float(field: Field) -> bool:
        value = getattr(params, field.name)
        if field.struct:
            return _holds_floats(value)
        if isinstance(value, OperandPointer):
            return False
        values = field.array(value)
        return values.dtype.kind == "f" and bool(values.any())

    layout: type = type(params)
    return any(map(is_float, c_fields(layout)))


class _Symbols(NamedTuple):
    defines: list[str]
    calls: list[str]
    floats: list[str]
    """The kernels whose code names a float type."""


def kernel_source(kernels: Iterable[str]) -> str:
    """C that defines `kernels` and their param structs."""
    return _NO_SECTION + kernel_sources([kernels])[0]


def kernel_sources(groups: Iterable[Iterable[str]]) -> list[str]:
    """C for each group of kernels, without what an earlier group's has defined."""
    files, pasted = kernel_files(), set()

    def paste(path: Path) -> Iterator[str]:
        # An .inc is a loop body, which its includer instantiates as often as it likes.
        if path in pasted and path.suffix != ".inc":
            return
        pasted.add(path)
        for callee in _symbols()[path].calls if path.suffix == ".c" else ():
            yield from paste(files[callee])
        for line in path.read_text("utf-8").splitlines():
            if line.startswith(_INCLUDE):
                # A header in another folder is named from the package's root.
                name = line.split('"')[1]
                yield from paste(PACKAGE / name if "/" in name else path.with_name(name))
            else:
                yield _FUNCTION.sub(r"\g<0>OM_PLACED_CODE ", line)
        yield ""

    def text(kernels: Iterable[str]) -> str:
        kernels = sorted(set(kernels))
        assert set(kernels) <= set(files), f"run `make generated` to find {set(kernels) - set(files)}"
        return "\n".join(line for kernel in kernels for line in paste(files[kernel]))

    return list(map(text, groups))


def is_portable(kernel: str) -> bool:
    return kernel_files()[kernel].is_relative_to(PACKAGE / "kernels/portable")


@cache
def kernel_files() -> dict[str, Path]:
    """The file of each kernel that can be exported."""
    return {kernel: path for path, symbols in _symbols().items() for kernel in symbols.defines}


@cache
def _symbols() -> dict[Path, _Symbols]:
    return {
        table.parent / name: _Symbols(**symbols)
        for table in (PACKAGE / "kernels/portable" / SYMBOLS, *PACKAGE.glob(f"cores/*/{SYMBOLS}"))
        for name, symbols in json.loads(table.read_bytes()).items()
    }
