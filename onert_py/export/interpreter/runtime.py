"""A runtime: one build of the chip's interpreter, its C, and the manifest from which `compile` knows it."""

import ctypes
import hashlib
import json
import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import NamedTuple

from onert_py.base.files import FilePath
from onert_py.cores.table import TARGETS
from onert_py.errors import InputError
from onert_py.export.interpreter import layout
from onert_py.export.interpreter.kernel_sets import rarely_hot
from onert_py.export.kernels import PACKAGE, kernel_files, kernel_source, kernel_sources
from onert_py.export.sources import fill, template
from onert_py.kernels.target import ANY_CORE, Core

NAME = "onert"
MARK = "The interpreter of onert-py"
"""Every file of a runtime has this near its start, which tells it from a file of the user's."""
MANIFEST = "onert_runtime.json"
HOST = "host"
"""The target for the user's own computer."""

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_MANIFEST_BYTES = 1 << 20


class Machine(NamedTuple):
    """What an image's kernels and structs are made for."""

    name: str
    core: Core
    pointer_bytes: int


def machine_named(target: str | None) -> Machine:
    """With no name, it is any 32-bit core."""
    if target == HOST:
        return Machine(HOST, ANY_CORE, ctypes.sizeof(ctypes.c_void_p))
    if target is not None and target not in TARGETS:
        raise InputError(f"there is no target {target!r}; choose from {', '.join([*TARGETS, HOST])}")
    core = ANY_CORE if target is None else TARGETS[target]
    return Machine(core.name, core, 4)


@dataclass(frozen=True)
class Runtime:
    machine: Machine
    kernels: tuple[str, ...]
    """An image names a kernel by its place here."""
    is_compact: bool = False
    """Its C gives up a little speed for flash. Its images are the same."""

    @cached_property
    def digest(self) -> bytes:
        """It covers the C too, so a kernel's name never means two layouts of its struct."""
        own = [interpreter_template(name) for name in ("onert.c", "onert_image.h")]
        facts = [version("onert-py"), self.machine.name, self.machine.pointer_bytes, self.kernels]
        sources = [*own, _loop(), kernel_source(self.kernels)]
        return hashlib.sha256(json.dumps([facts, sources]).encode()).digest()[:8]

    @property
    def core_number(self) -> int:
        return zlib.crc32(self.machine.name.encode())

    def _kernels_text(self) -> str:
        if not self.is_compact:
            return kernel_source(self.kernels)
        rare = rarely_hot(self.kernels, self.machine.core)
        texts = kernel_sources([set(self.kernels) - rare, rare])
        return Template(interpreter_template("onert_compact.h")).substitute(common=texts[0], rare=texts[1])

    def sources(self) -> dict[str, str]:
        """Each C file's text, by its name."""
        values = {
            "version": version("onert-py"),
            "target": self.machine.name,
            "pointer_bits": 8 * self.machine.pointer_bytes,
            "core": hex(self.core_number),
            "digest": self.digest.hex(),
            "digest_low": hex(int.from_bytes(self.digest[:4], "little")),
            "digest_high": hex(int.from_bytes(self.digest[4:], "little")),
            "kernel_table": "".join(f"  KERNEL({kernel})\n" for kernel in self.kernels),
            "strict_floats": template("net_strict_floats.h"),
            **layout.c_values(self.machine.pointer_bytes),
        }
        own = ("onert.h", "onert.c", "onert_image.h")
        return {name: Template(interpreter_template(name)).substitute(values) for name in own} | {
            "onert_bytecode.h": f"/* {MARK}. */\n{_loop()}",
            "onert_kernels.h": f"/* {MARK}. */\n" + fill("net_kernels.h", NAME, kernels=self._kernels_text()),
        }

    def manifest(self) -> str:
        facts = {
            "about": f"{MARK}. `onert-py compile` reads this file, so keep it with your firmware's source.",
            "version": version("onert-py"),
            "target": self.machine.name,
            "pointer_bytes": self.machine.pointer_bytes,
            "id": self.digest.hex(),
            "kernels": self.kernels,
        }
        return json.dumps(facts, indent=1) + "\n"


def interpreter_template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _loop() -> str:
    return (PACKAGE / "compiler/bytecode.h").read_text("utf-8")


def read_runtime(folder: FilePath) -> Runtime:
    path, installed = Path(folder, MANIFEST), version("onert-py")
    if not path.is_file():
        raise InputError(f"{folder} has no {MANIFEST}. Name the folder that `onert-py runtime` wrote.")
    try:
        with path.open("rb") as file:
            facts = json.loads(file.read(_MOST_MANIFEST_BYTES))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError):
        facts = None
    match facts:
        case {"version": str(other)} if other != installed and re.fullmatch(r"[\w.+!]{1,40}", other):
            raise InputError(
                f"the runtime in {folder} is from onert-py {other}, and this is {installed}. "
                f"To compile for it: pip install onert-py=={other}"
            )
        case {"target": str(name), "pointer_bytes": 4 | 8, "id": str(digest), "kernels": [*kernels]}:
            if all(isinstance(kernel, str) and kernel in kernel_files() for kernel in kernels):
                core = TARGETS.get(name, ANY_CORE)
                runtime = Runtime(Machine(name, core, facts["pointer_bytes"]), tuple(kernels))
                if runtime.digest.hex() == digest:
                    return runtime
            raise InputError(
                f"{path} was edited, or comes from another build of onert-py {installed}. "
                "Compile with the build that wrote it, or write the runtime again."
            )
    raise InputError(f"{path} is damaged. Restore it, or write the runtime again.")
