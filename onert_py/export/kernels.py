"""The C files that hold a model's kernels, joined into one text.

csrc/homes.json has the linker's view of each file: the kernels that it defines and those that it calls.
A file's headers are those that it includes. Everything is static, so the compiler drops what is not called.
"""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath

from onert_py.base.families import HOMES
from onert_py.graph import Tensor
from onert_py.kernels.form import Call, Part

FOLDERS = ("params", "portable", "chips")
"""Those of csrc/ that an export draws on. No two files in them share a name."""

_CSRC = files("onert_py") / "native" / "csrc"
_INCLUDE = '#include "'
# Parts of the names of the kernels that take integers through floats.
_THROUGH_FLOATS = ("_in_float", "softmax_any_scale", "resize_bilinear_u8", "bucketize", "om_detect_")


def computes_in_float(call: Call) -> bool:
    wholes = (x.whole if isinstance(x, Part) else x for x in call.operands)
    has_floats = any(isinstance(x, Tensor) and x.dtype.kind in "fc" for x in wholes)
    return has_floats or any(part in call.kernel for part in _THROUGH_FLOATS)


def kernel_source(kernels: Iterable[str]) -> str:
    """C that defines `kernels` and their param structs."""
    homes, pasted = kernel_homes(), set()

    def paste(name: str) -> Iterator[str]:
        # An .inc is a loop body, which its includer instantiates as often as it likes.
        if name in pasted and not name.endswith(".inc"):
            return
        pasted.add(name)
        for callee in _symbols().get(name, {}).get("calls", ()):
            yield from paste(homes[callee])
        for line in _files()[name].read_text("utf-8").splitlines():
            if line.startswith(_INCLUDE):
                yield from paste(PurePosixPath(line.split('"')[1]).name)
            else:
                yield line
        yield ""

    kernels = sorted(set(kernels))
    assert set(kernels) <= set(homes), f"run `make generated` to find {set(kernels) - set(homes)}"
    return "\n".join(line for kernel in kernels for line in paste(homes[kernel]))


@cache
def kernel_homes() -> dict[str, str]:
    """The file of each kernel."""
    return {kernel: name for name, symbols in _symbols().items() for kernel in symbols["defines"]}


@cache
def _symbols() -> dict[str, dict[str, list[str]]]:
    return dict(json.loads((_CSRC / HOMES).read_text("utf-8")))


@cache
def _files() -> dict[str, Traversable]:
    folders = (folder for folder in _CSRC.iterdir() if folder.name in FOLDERS)
    return {path.name: path for folder in folders for path in folder.iterdir()}
