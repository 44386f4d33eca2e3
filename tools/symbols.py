"""Each symbols.json: the kernels that a folder's C files define and call, as the linker sees them."""

import json
import re
import tempfile
from pathlib import Path

from onert_py.export.kernels import PACKAGE, SYMBOLS
from tests.support.exported import CC, call


def symbol_tables():
    """The text of each table, by its path. The host's vector kernels are never exported, and have none."""
    chips = {path.parent for path in PACKAGE.glob("cores/*/*.c")} - {PACKAGE / "cores/host"}
    return {folder / SYMBOLS: _table(folder) for folder in (PACKAGE / "kernels/portable", *chips)}


def _table(folder):
    sources = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.c"))
    return (
        "{\n" + ",\n".join(f'  "{name}": {json.dumps(_symbols(folder / name))}' for name in sources) + "\n}\n"
    )


def _symbols(source):
    with tempfile.TemporaryDirectory() as folder:
        call([CC, "-w", "-I.", "-c", source.relative_to(PACKAGE), "-o", Path(folder, "source.o")], PACKAGE)
        listing = call(["nm", "-P", "-g", "source.o"], folder).decode()
    symbols = {"defines": [], "calls": []}
    for name, kind, *_ in sorted(map(str.split, listing.splitlines())):
        # Mach-O starts each name with an underscore.
        if (name := name.removeprefix("_")).startswith("om_"):
            symbols["calls" if kind == "U" else "defines"].append(name)
    return symbols | {"floats": _computing_in_float(source, symbols["defines"])}


def _computing_in_float(source, kernels):
    """The kernels whose code names a float type, or a function of their file that does."""
    text = call([CC, "-w", "-I.", "-E", "-P", source.relative_to(PACKAGE)], PACKAGE).decode()
    words = {name: set(re.findall(r"\w+", body)) for name, body in _functions(text)}
    floating = {"float", "double"}
    while more := {name for name, used in words.items() if used & floating} - floating:
        floating |= more
    return [kernel for kernel in kernels if kernel in floating]


def _functions(text):
    """The name and the text of each function that preprocessed C defines."""
    depth = start = 0
    for mark in re.finditer("[{};]", text):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if not depth:
            code, start = text[start : mark.end()], mark.end()
            head = re.search(r"(\w+)\s*\([^()]*\)\s*\{", code)
            if head and head.end() == code.index("{") + 1:
                yield head[1], code
