"""For each core: the compiler that builds for it, and the board that QEMU emulates it on."""

import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from onert_py.errors import OnertError, UnsupportedError

MEMORY_BYTES = 4 << 20
"""Of flash, and of RAM, on every board."""
SECONDS_ALLOWED = 600
FLAGS = ("-std=c99", "-O2", "-Wall", "-Wextra")


class Toolchain(NamedTuple):
    prefix: str
    """Of `gcc` and the binary utilities."""
    flags: str
    emulator: str
    library_file: str
    """The compiler finds this only if its C library is installed."""
    packages: tuple[str, str, str]
    """Debian's, for the compiler, the C library and the emulator."""
    start_up: str
    """The template with the firmware's vectors, clock and calls to the host."""

    def missing_packages(self, *, to_run: bool = True) -> list[str]:
        compiler = shutil.which(f"{self.prefix}gcc")
        # The compiler answers with the bare name when it finds no such file.
        library = run_tool([compiler, f"-print-file-name={self.library_file}"]).strip() if compiler else ""
        found = compiler, Path(library).is_absolute(), not to_run or shutil.which(self.emulator)
        return [package for package, is_there in zip(self.packages, found, strict=True) if not is_there]


ARM = Toolchain(
    "arm-none-eabi-",
    "-mthumb",
    "qemu-system-arm",
    "libc.a",
    ("gcc-arm-none-eabi", "libnewlib-arm-none-eabi", "qemu-system-arm"),
    "firmware_arm.h",
)
RISCV = Toolchain(
    "riscv64-unknown-elf-",
    "--specs=picolibc.specs",
    "qemu-system-riscv32",
    "picolibc.specs",
    ("gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf", "qemu-system-misc"),
    "firmware_riscv.h",
)


class Board(NamedTuple):
    compiler_flags: str
    emulator_flags: str
    tick_nanoseconds: float
    """The period of the clock that the firmware reads."""
    vectors: int = 0
    flash: int = 0
    ram: int = 0x20000000
    toolchain: Toolchain = ARM

    @property
    def compiler(self) -> list[str]:
        return f"{self.toolchain.prefix}gcc {self.toolchain.flags} {self.compiler_flags}".split()


_M55 = Board("-mcpu=cortex-m55 -mfloat-abi=hard", "-M mps3-an547", 31.25, flash=0x28000000, ram=0x21000000)

TARGETS = {
    "cortex-m0": Board(
        "-mcpu=cortex-m0",
        f"-M microbit -global nrf51-soc.flash-size={MEMORY_BYTES} -global nrf51-soc.sram-size={MEMORY_BYTES}",
        62.5,
    ),
    "cortex-m3": Board("-mcpu=cortex-m3", "-M mps2-an385", 40),
    "cortex-m4": Board("-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", "-M mps2-an386", 40),
    "cortex-m7": Board("-mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16", "-M mps2-an500", 40),
    "cortex-m33": Board(
        "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
        "-M mps2-an505",
        50,
        vectors=0x10000000,
        flash=0x10000000,
        ram=0x38000000,
    ),
    "cortex-m55": _M55,
    "cortex-m85": _M55,
    "rv32imc": Board(
        "-march=rv32imc -mabi=ilp32",
        "-M virt -bios none",
        1,
        vectors=0x80000000,
        flash=0x80000000,
        ram=0x81000000,
        toolchain=RISCV,
    ),
}
STAND_INS = {"cortex-m85": "cortex-m55"}
"""QEMU has no Cortex-M85. The M55 has the same instructions, but for the M85's pointer authentication."""


def require_tools(core: str, purpose: str, *, to_run: bool = True) -> Board:
    if missing := TARGETS[core].toolchain.missing_packages(to_run=to_run):
        raise UnsupportedError(f"{purpose} needs more tools. On Debian: apt install {' '.join(missing)}")
    return TARGETS[core]


def run_tool(command: Sequence[str], folder: Path | None = None) -> str:
    """What the command prints. Its failure is an OnertError."""
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS_ALLOWED,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise OnertError(f"{command[0]} did not finish: {error}") from error
    if "will not fit in region" in result.stderr:
        raise UnsupportedError(
            f"the model needs more than the emulated board's {MEMORY_BYTES >> 20} MiB of flash or RAM"
        )
    if result.returncode:
        raise OnertError(
            f"{command[0]} failed with status {result.returncode}\n{result.stderr[-2000:]}".strip()
        )
    return result.stdout


@contextmanager
def tool_log(command: Sequence[str], folder: Path) -> Iterator[Iterable[bytes]]:
    """The lines of the command's standard error as it runs, for a log too long to keep."""
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        assert process.stderr
        deadline = threading.Timer(SECONDS_ALLOWED, process.kill)
        deadline.start()
        try:
            yield process.stderr
            process.wait()
        finally:
            deadline.cancel()
            process.kill()
    if process.returncode:
        raise OnertError(f"{command[0]} did not finish, and ended with status {process.returncode}")
