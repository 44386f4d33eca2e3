"""Runs pytest on Windows' Python under Wine, with a core built by MinGW.

python -m tests.platforms.wine tests/cli
"""

import os
import shutil
import subprocess
import sys

from tests.platforms.setting_up import (
    build_package,
    dependencies,
    install_packages,
    install_python,
    run_tests,
)
from tests.support.commands import ROOT

BUILD = ROOT / "build" / "wine"
PYTHON, PACKAGES, PREFIX = BUILD / "python", BUILD / "packages", BUILD / "prefix"
# Later releases are built with a Rust that needs bcryptprimitives.dll, which Wine 8 lacks.
PINS = ["hypothesis<6.140", "rpds-py==0.18.0"]


def windows_path(*folders):
    return ";".join(f"Z:{folder}".replace("/", "\\") for folder in folders)


def set_up_wine():
    environment = {"WINEPREFIX": str(PREFIX), "WINEDEBUG": "-all"}
    if not PREFIX.exists():
        for command in (["wineboot", "--init"], ["winecfg", "-v", "win10"]):
            subprocess.run(command, env=os.environ | environment, check=True)
    # NumPy needs Microsoft's C library, which comes with this Python. A prefix cannot be made with it.
    return environment | {"WINEDLLOVERRIDES": "ucrtbase=n"}


def main():
    install_python(PYTHON, "win-64")
    # On Windows, Dask waits for two readings of the clock to be equal. Wine's is too fine for that.
    wanted = [name for name in dependencies("win32", "AMD64") if not name.startswith("distributed")]
    install_packages(PACKAGES, [*wanted, "colorama", *PINS], "win_amd64")
    folders = [f"--include-dirs={PYTHON / 'include'}", f"--library-dirs={PYTHON / 'libs'}"]
    package = build_package(BUILD, "x86_64-w64-mingw32-gcc", "--compiler=mingw32", *folders)
    native = package / "onert_py" / "executor"
    shutil.copy(native / "_core.abi3.so", native / "_core.pyd")
    environment = set_up_wine() | {
        "WINEPATH": windows_path(PYTHON, PYTHON / "Library" / "bin"),
        "PYTHONPATH": windows_path(package, ROOT, PACKAGES),
    }
    run_tests(["wine", PYTHON / "python.exe"], environment, package, sys.argv[1:])


if __name__ == "__main__":
    main()
