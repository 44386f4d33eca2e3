"""What a board says of itself."""

import re
import struct
from importlib.metadata import version
from typing import NamedTuple

from onert_py.cores.table import TARGETS
from onert_py.errors import BoardError
from onert_py.export.interpreter.runtime import Machine, Runtime
from onert_py.export.kernels import kernel_files
from onert_py.kernels.target import ANY_CORE

NOT_LOADED = -3
"""The status of onert.h that stands for no linked image."""


class Firmware(NamedTuple):
    runtime: Runtime
    memory_bytes: int
    linked_status: int
    """What `onert_load` said of the image that is linked in. The next two are that image's."""
    linked_checksum: int
    linked_arena_bytes: int


def described_firmware(runtime: Runtime, description: bytes) -> Firmware:
    return Firmware(runtime, *struct.unpack("<Ii2I", description))


def identified_runtime(identity: bytes, port: str) -> Runtime:
    """The inverse of `serving.identity`."""
    text, installed = identity.decode("ascii", "replace"), version("onert-py")
    if (other := re.match(r"[\w.+!]{1,40}(?= )", text)) and other[0] != installed:
        raise BoardError(
            f"the firmware on {port} is from onert-py {other[0]}, and this is {installed}. "
            f"Write the runtime again and flash it, or pip install onert-py=={other[0]}"
        )
    if found := re.fullmatch(r"\S+ (\S+) ([48]) (\S+) ([0-9a-f]+)", text):
        name, pointer_bytes, digest, bits = found.groups()
        kernels = tuple(each for bit, each in enumerate(sorted(kernel_files())) if int(bits, 16) >> bit & 1)
        runtime = Runtime(Machine(name, TARGETS.get(name, ANY_CORE), int(pointer_bytes)), kernels)
        if runtime.digest.hex() == digest:
            return runtime
    raise BoardError(
        f"the firmware on {port} is from another build of onert-py {installed}. "
        "Write the runtime again and flash it."
    )
