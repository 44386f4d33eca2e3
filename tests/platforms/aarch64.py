"""Runs pytest on an AArch64 Python under qemu-user, with a cross-compiled core.

python -m tests.platforms.aarch64 tests/ops/test_operators.py

With CC=clang the core is Clang's.
"""

import os
import shlex
import sys
from pathlib import Path

from tests.platforms.setting_up import (
    build_package,
    dependencies,
    install_packages,
    install_python,
    run_tests,
)
from tests.support.commands import ROOT
from tests.support.images import ARM_COMPILER

BUILD = ROOT / "build" / "aarch64"
PYTHON, PACKAGES, SYSTEM = BUILD / "python", BUILD / "packages", BUILD / "system"
# This processor has the dot products, and no SVE, which is slow to emulate.
QEMU = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", str(SYSTEM)]
PROCESSOR = """processor\t: {}
Features\t: fp asimd asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x4
CPU part\t: 0xd0c
CPU revision\t: 1

"""


def set_up_system():
    """The files that QEMU shows in place of this machine's. LiteRT crashes on an x86's /proc/cpuinfo."""
    (SYSTEM / "proc").mkdir(parents=True, exist_ok=True)
    (SYSTEM / "proc/cpuinfo").write_text("".join(map(PROCESSOR.format, range(os.cpu_count()))))
    if not (SYSTEM / "lib").is_symlink():
        (SYSTEM / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")


def emulated_python():
    """A script that stands for this Python in `sys.executable` too, so that a test can start another."""
    script = PYTHON / "bin" / "emulated"
    python = shlex.quote(str(PYTHON / "bin" / "python"))
    script.write_text(f'#!/bin/sh\nexec {shlex.join(QEMU)} -0 "$0" {python} "$@"\n', encoding="utf-8")
    script.chmod(0o755)
    return script


def main():
    set_up_system()
    install_python(PYTHON, "linux-aarch64")
    wheels = ["manylinux_2_28_aarch64", "manylinux_2_27_aarch64", "manylinux2014_aarch64"]
    install_packages(PACKAGES, dependencies("linux", "aarch64"), *wheels)
    headers = f"--include-dirs={PYTHON / 'include/python3.11'}"
    package = build_package(BUILD / Path(ARM_COMPILER[0]).name, shlex.join(ARM_COMPILER), headers)
    environment = {"PYTHONPATH": f"{package}:{ROOT}:{PACKAGES}"}
    # That test bounds processor time, which emulation stretches.
    untimed = ["-k", "not test_ctrl_c_stops_one_huge_layer"]
    run_tests([emulated_python()], environment, package, [*untimed, *sys.argv[1:]])


if __name__ == "__main__":
    main()
