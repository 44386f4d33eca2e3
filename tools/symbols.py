"""Each symbols.json: the kernels that a folder's C files define and call, as the linker sees them."""

import json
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
    return symbols
