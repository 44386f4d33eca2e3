"""Builds the C core. It is optional: without a compiler the package installs with NumPy kernels alone."""

import os
import shutil
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("onert_py")
# Fusing a * b + c would make float results depend on the compiler and the CPU.
GNU_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-Wall", "-Wextra"]
# On Windows, GCC spills vectors with aligned moves to a stack that it aligns to 16 bytes only.
MINGW_FLAGS = ["-Wa,-muse-unaligned-vector-move"]
# These come last, so unlike CFLAGS they can override ours.
USER_FLAGS = os.environ.get("ONERT_PY_CFLAGS", "").split()

# Free-threaded Python has no stable ABI, so its core is built for the one version.
IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
ABI_MACRO = ("Py_GIL_DISABLED", "1") if IS_FREE_THREADED else ("Py_LIMITED_API", "0x030B0000")

# The kernels for chips are only ever exported.
HOST_FILES = sorted(
    path
    for folder in ("kernels", "cores/host", "compiler", "executor")
    for path in (PACKAGE / folder).rglob("*")
)


def has_mingw():
    """Other programs bring a gcc of their own, for Cygwin or for 32 bits, which lacks this name."""
    return sysconfig.get_platform() == "win-amd64" and shutil.which("x86_64-w64-mingw32-gcc")


class BuildCore(build_ext):
    """Prefers MinGW on Windows, because MSVC cannot compile the vector kernels."""

    def finalize_options(self):
        super().finalize_options()
        if self.compiler is None and has_mingw():
            self.compiler = "mingw32"
            os.environ.setdefault("CC", "x86_64-w64-mingw32-gcc")

    def build_extension(self, extension):
        if self.compiler.compiler_type == "mingw32":
            extension.extra_compile_args = GNU_FLAGS + MINGW_FLAGS + USER_FLAGS
            # Users have none of MinGW's DLLs.
            extension.extra_link_args = ["-static"]
        elif self.compiler.compiler_type != "msvc":
            extension.extra_compile_args = GNU_FLAGS + USER_FLAGS
        super().build_extension(extension)

    def get_libraries(self, extension):
        # setuptools would name python311.dll, and so tie the wheel to one version.
        if self.compiler.compiler_type == "mingw32" and not IS_FREE_THREADED:
            return ["python3"]
        return super().get_libraries(extension)


core = Extension(
    "onert_py.executor._core",
    sources=[path.as_posix() for path in HOST_FILES if path.suffix == ".c"],
    depends=[path.as_posix() for path in HOST_FILES if path.suffix in (".h", ".inc")],
    include_dirs=[str(PACKAGE)],
    define_macros=[("OM_HOST", "1"), ABI_MACRO],
    py_limited_api=not IS_FREE_THREADED,
    optional=not os.environ.get("ONERT_PY_REQUIRE_CORE"),
)

setup(
    ext_modules=[core],
    cmdclass={"build_ext": BuildCore},
    options={} if IS_FREE_THREADED else {"bdist_wheel": {"py_limited_api": "cp311"}},
)
