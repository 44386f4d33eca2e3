"""Runs Python on a second copy of the package, whose C core is built with AddressSanitizer and UBSan.

python -m tests.fuzzing.sanitized -m pytest --import-mode=append tests/ops
"""

import os
import subprocess
import sys

from tests.support.commands import ROOT

BUILD = ROOT / "build" / "sanitize"
SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"


def sanitized_environment():
    # Python's own -fwrapv would hide signed overflow, so it is undone.
    flags = {"ONERT_PY_CFLAGS": f"-O1 -g1 -fstrict-overflow -fno-wrapv {SANITIZERS}", "LDFLAGS": SANITIZERS}
    build = [
        sys.executable,
        "setup.py",
        "--quiet",
        "build",
        "--build-base",
        BUILD,
        "--build-lib",
        BUILD / "lib",
    ]
    subprocess.run(build, cwd=ROOT, env=os.environ | flags | {"ONERT_PY_REQUIRE_CORE": "1"}, check=True)
    libraries = (
        subprocess.check_output([os.environ.get("CC", "cc"), f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    )
    environment = os.environ | {
        "PYTHONPATH": f"{BUILD / 'lib'}:{ROOT}",
        "PYTHONSAFEPATH": "1",
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
        "LD_PRELOAD": " ".join(libraries),
    }
    is_the_copy = f"import onert_py.executor._core as core; assert core.__file__.startswith({str(BUILD)!r})"
    subprocess.run([sys.executable, "-c", is_the_copy], env=environment, check=True)
    return environment


if __name__ == "__main__":
    os.execve(sys.executable, [sys.executable, *sys.argv[1:]], sanitized_environment())
