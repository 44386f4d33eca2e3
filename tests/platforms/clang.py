"""Runs pytest with Clang, which is macOS's compiler, for the core, the emulated kernels and exported C.

python -m tests.platforms.clang tests/native
"""

import sys

from tests.platforms.setting_up import build_package, run_tests
from tests.support.commands import ROOT

if __name__ == "__main__":
    package = build_package(ROOT / "build" / "clang", "clang")
    run_tests([sys.executable], {"PYTHONPATH": f"{package}:{ROOT}", "CC": "clang"}, package, sys.argv[1:])
