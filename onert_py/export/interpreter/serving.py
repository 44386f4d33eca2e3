"""The serving loop's C and examples, and the numbers on which it agrees with `onert_py.board`."""

from enum import IntEnum
from importlib.metadata import version
from string import Template

from onert_py.export.interpreter.runtime import MARK, Runtime, interpreter_template
from onert_py.export.kernels import kernel_files
from onert_py.export.packages import layout_of

DEFAULT_BAUD = 115_200
FLAG, ESCAPE, FLIP = 0x7E, 0x7D, 0x20
ESCAPED = bytes([ESCAPE, FLAG]) + b"\n\r\x11\x13"
"""Each is sent as ESCAPE and itself ^ FLIP. A console may change line ends, and swallow XON and XOFF."""
HEAD_BYTES = 9
CHUNK_BYTES = 256
MOST_STEPS = 16

_CMAKE_TARGET = """
if(TARGET onert_example)
  add_executable(onert_serve examples/onert_serve.c)
  target_link_libraries(onert_serve PRIVATE onert)
endif()
"""


class Command(IntEnum):
    OPEN = 0
    """Starts a session, and gives `identity`. Every version keeps this, so that it can name another."""
    DESCRIBE = 1
    """Gives the memory's size, and the linked image's status, checksum and arena size."""
    WRITE = 2
    """Takes an offset in the memory, and bytes."""
    READ = 3
    """Takes an offset and a count."""
    LOAD = 4
    """Takes the size of the image at the memory's start, or 0 for the linked one. The arena follows it."""
    RESET = 5
    RUN = 6
    """Gives a status and cycles."""
    STEP = 7
    """Takes a count. Gives a status, then for each call of a kernel the position after it and its cycles."""


class Outcome(IntEnum):
    DONE = 0x80
    RESTARTED = 0x81
    REFUSED = 0x82


def identity(runtime: Runtime) -> str:
    """All that the host needs to compile for it. The last word has a bit for each kernel that there is."""
    kernels = sum(1 << bit for bit, name in enumerate(sorted(kernel_files())) if name in runtime.kernels)
    machine = runtime.machine
    return f"{version('onert-py')} {machine.name} {machine.pointer_bytes} {runtime.digest.hex()} {kernels:x}"


def with_serving(files: dict[str, str], runtime: Runtime, package: str | None) -> dict[str, str]:
    """A runtime's files by path, with the loop's header and the package's example of it."""
    files = files | {f"{layout_of(package).header}onert_serve.h": _header(runtime)}
    if package == "arduino":
        files["examples/onert_serve/onert_serve.ino"] = _example("onert_serve_sketch.cpp")
    if package == "cmake":
        files["examples/onert_serve.c"] = _example("onert_serve_example.c")
        files["CMakeLists.txt"] += _CMAKE_TARGET
    return files


def _header(runtime: Runtime) -> str:
    framing = {"FLAG": FLAG, "ESCAPE": ESCAPE, "FLIP": FLIP}
    sizes = {"HEAD_BYTES": HEAD_BYTES, "CHUNK_BYTES": CHUNK_BYTES, "MOST_STEPS": MOST_STEPS}
    numbers = {**framing, **sizes, **Command.__members__, **Outcome.__members__}
    text = identity(runtime)
    return Template(interpreter_template("onert_serve.h")).substitute(
        constants=",\n".join(f"  ONERT_SERVE_{name} = {number:d}" for name, number in numbers.items()),
        is_special=" || ".join(f"byte == 0x{byte:02X}" for byte in ESCAPED),
        identity=text,
        identity_bytes=len(text),
    )


def _example(name: str) -> str:
    memory = interpreter_template("onert_serve_memory.h").rstrip()
    return Template(interpreter_template(name)).substitute(mark=MARK, memory=memory, baud=DEFAULT_BAUD)
