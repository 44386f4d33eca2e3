"""csrc/homes.json: the kernels that each C file defines and calls, as the linker sees them."""

import json
import tempfile
from pathlib import Path

from onert_py.export.kernels import FOLDERS
from tests.support.commands import ROOT
from tests.support.exported import CC, call

CSRC = ROOT / "onert_py" / "native" / "csrc"


def kernel_symbols():
    sources = sorted(path for folder in FOLDERS for path in (CSRC / folder).glob("*.c"))
    includes, symbols = [f"-I{folder}" for folder in FOLDERS], {}
    with tempfile.TemporaryDirectory() as folder:
        for source in sources:
            call([CC, "-w", *includes, "-c", source.relative_to(CSRC), "-o", Path(folder, source.name)], CSRC)
            symbols[source.name] = {"defines": [], "calls": []}
        for line in call(["nm", "-A", "-P", "-g", *symbols], folder).decode().splitlines():
            file, name, kind, *_ = line.split()
            # Mach-O starts each name with an underscore.
            if (name := name.removeprefix("_")).startswith("om_"):
                symbols[file.removesuffix(":")]["calls" if kind == "U" else "defines"].append(name)
    rows = (
        f'  "{file}": {json.dumps({key: sorted(each[key]) for key in each})}'
        for file, each in symbols.items()
    )
    return "{\n" + ",\n".join(rows) + "\n}\n"
