"""A lowered step as one block of memory with guard bytes, which an emulated CPU can run as well."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from onert_py.base.arrays import CACHE_LINE, aligned_copy
from onert_py.executor import extension, packing
from onert_py.export.kernels import PACKAGE
from onert_py.kernels.form import Scratch
from onert_py.kernels.structs import c_fields

SOURCES = PACKAGE / "cores/host"
_KERNEL = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_CC = os.environ.get("CC", "")
X86_COMPILER = [_CC if "clang" in _CC else "gcc"]
ARM_COMPILER = [_CC, "--target=aarch64-linux-gnu"] if "clang" in _CC else ["aarch64-linux-gnu-gcc"]


class Image:
    def __init__(self, lowered, values, guard):
        """`values` has an array for each operand that is not constant."""
        self.guard = guard
        self.content = bytearray()
        self.pointers = []
        self.places = {tensor: self.add(value.tobytes()) for tensor, value in values.items()}
        self.scratch = self.add(bytes([guard]) * lowered.scratch_bytes)
        self.calls = [
            (self.add(f"{call.kernel}\0".encode()), self.add_struct(call.params), self.add_io(call.operands))
            for call in lowered.calls
        ]
        self.add(b"")

    def add(self, content):
        self.content += bytes([self.guard]) * (2 * CACHE_LINE - len(self.content) % CACHE_LINE) + content
        return len(self.content) - len(content)

    def add_io(self, operands):
        offsets = [self.scratch + x.offset if isinstance(x, Scratch) else self.places[x] for x in operands]
        start = self.add(np.uint64(offsets).tobytes())
        self.pointers += range(start, len(self.content), 8)
        return start

    def add_struct(self, params):
        pointers = []
        start = self.add(bytes(self.struct(params, 0, pointers)))
        self.pointers += [start + offset for offset in pointers]
        return start

    def struct(self, params, offset, pointers):
        layout, values = packing.c_structure(type(params)), []
        for field in c_fields(type(params)):
            value, place = getattr(params, field.name), offset + getattr(layout, field.name).offset
            if field.struct:
                value = self.struct(value, place, pointers)
            elif field.is_pointer:
                value = self.add(field.array(value).tobytes())
                pointers.append(place)
            values.append(value)
        return layout(*values)


def call_kernel(name, params, io):
    return _KERNEL(extension.kernel_address(name))(params, io)


def run_here(image):
    memory = aligned_copy(np.frombuffer(image.content, np.uint8))
    base = memory.ctypes.data
    memory.view(np.uint64)[np.array(image.pointers) // 8] += base
    for name, params, io in image.calls:
        assert call_kernel(ctypes.string_at(base + name).decode(), base + params, base + io) == 0
    return memory


def emulated_arm(folder):
    """The NEON kernels, cross-compiled and run under qemu-user."""
    sources = _quick_to_compile(folder).glob("neon*.c")
    return built_for_arm(folder, *sources)


def emulated_x86(folder):
    """The VNNI and AMX kernels, with their intrinsics and their assembly done in plain C, for any CPU."""
    if not Path("/usr/include/simde").is_dir():
        pytest.skip("needs libsimde-dev")
    copy = _quick_to_compile(folder)
    (copy / "cpu.h").write_text("#define OM_HAS_X86\n#define OM_HAS_AVXVNNI\n#define OM_HAS_AMX\n")
    for path in copy.iterdir():
        text = re.sub(r'__asm__\("(?:%{vex%} )?(\w+) %2, %1, %0".*', r"\1(acc, x, w);", path.read_text())
        path.write_text(re.sub(r'__asm__( volatile)?\(""[^;\n]*|#pragma (.*\\\n)*.*', "", text))
    headers, sources = Path(__file__).with_name("emulated_x86"), folder.glob("vector/avx*vnni.c")
    shutil.copy(headers / "amx.h", folder / "vector")
    return built_for_x86(folder, f"-I{headers}", *sources)


def built_for_arm(folder, *arguments):
    # Clang too links with the libraries of this GCC.
    if not (shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc")):
        pytest.skip("needs qemu-user and gcc-aarch64-linux-gnu")
    program = _built(folder, ARM_COMPILER, "-Werror", *arguments)
    return Emulator(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program])


def built_for_x86(folder, *arguments):
    if os.name == "nt" or not shutil.which(X86_COMPILER[0]):
        pytest.skip("needs a C compiler, dlsym and POSIX's binary streams")
    return Emulator([_built(folder, X86_COMPILER, "-Wno-psabi", *arguments)])


def _quick_to_compile(folder):
    """A copy of the vector sources with no unrolling or inlining, which takes the same paths."""
    copy = shutil.copytree(SOURCES, folder / "vector", ignore=shutil.ignore_patterns("__pycache__", "params"))
    for path in copy.iterdir():
        path.write_text(re.sub(r'_Pragma\(".*?"\)|__attribute__\(\(always_inline\)\)', "", path.read_text()))
    return copy


def _built(folder, compiler, *arguments):
    flags = ["-O1", "-Wall", "-Wextra", "-fno-strict-aliasing", "-ffp-contract=off", "-rdynamic"]
    flags += [f"-I{PACKAGE}", Path(__file__).with_name("run_image.c")]
    subprocess.run([*compiler, *flags, *arguments, "-lm", "-o", folder / "run_image"], check=True)
    return folder / "run_image"


class Emulator:
    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __call__(self, image):
        tables = [len(image.pointers), *image.pointers, len(image.calls), *np.ravel(image.calls)]
        self.process.stdin.write(
            np.uint64(len(image.content)).tobytes() + image.content + np.uint64(tables).tobytes()
        )
        self.process.stdin.flush()
        memory = np.frombuffer(self.process.stdout.read(len(image.content)), np.uint8)
        assert memory.size, "the emulated kernel crashed"
        return memory


def run_guarded(run, lowered, inputs, output, guard):
    """The step's output. It must have written nowhere else but in its scratch."""
    image = Image(lowered, inputs | {output: np.full(output.nbytes, guard, np.uint8)}, guard)
    memory = run(image)
    changed = memory != np.frombuffer(image.content, np.uint8)
    written = slice(image.places[output], image.places[output] + output.nbytes)
    changed[written] = changed[image.scratch : image.scratch + lowered.scratch_bytes] = False
    changed.reshape(-1, 8)[np.array(image.pointers) // 8] = False
    assert not changed.any(), f"bytes {np.flatnonzero(changed)[:8]} lie outside the output at {written}"
    return memory[written].view(output.dtype).reshape(output.shape)
