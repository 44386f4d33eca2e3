"""A cross compiler, and running it and its kin."""

import shlex
import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from onert_py.errors import OnertError, UnsupportedError

MEMORY_BYTES = 4 << 20
"""Of flash, and of RAM, on every emulated board."""
SECONDS_ALLOWED = 600
FLAGS = ("-std=c99", "-O2", "-Wall", "-Wextra")


class Toolchain(NamedTuple):
    prefix: str
    """Of `gcc` and the binary utilities."""
    flags: str
    library_file: str
    """The compiler finds this only if its C library is installed."""
    packages: tuple[str, str]
    """Debian's, for the compiler and the C library."""

    @property
    def compiler(self) -> list[str]:
        return [f"{self.prefix}gcc", *shlex.split(self.flags)]

    def missing_packages(self) -> list[str]:
        compiler = shutil.which(self.compiler[0])
        # The compiler answers with the bare name when it finds no such file.
        library = run_tool([compiler, f"-print-file-name={self.library_file}"]).strip() if compiler else ""
        found = compiler, Path(library).is_absolute()
        return [package for package, is_there in zip(self.packages, found, strict=True) if not is_there]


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
