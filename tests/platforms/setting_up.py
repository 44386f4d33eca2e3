"""What the runs on other platforms share: a Python, its packages, and a core built for it."""

import os
import shutil
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from tests.support.commands import ROOT


def install_python(folder, platform):
    # Python 3.12 needs calls that Wine 8 lacks.
    if not (folder / "conda-meta").exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--platform", platform]
        subprocess.run([*create, "--channel", "conda-forge", "python=3.11"], check=True)


def dependencies(system, machine):
    """Of the product and the tests. pip would apply their conditions to this machine."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    there = {"sys_platform": system, "platform_machine": machine}
    listed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["test"])
    return [
        f"{each.name}{each.specifier}" for each in listed if not each.marker or each.marker.evaluate(there)
    ]


def install_packages(folder, wanted, *platforms):
    stamp = folder / "installed.txt"
    if not stamp.exists() or stamp.read_text().splitlines() != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        pip += ["--python-version=3.11", "--only-binary=:all:", *(f"--platform={name}" for name in platforms)]
        subprocess.run([*pip, "--target", folder, *wanted], check=True)
        stamp.write_text("\n".join(wanted))


def build_package(folder, compiler, *options):
    """A copy of the package with a core of its own, built by setup.py. Returns the folder to import from."""
    build = ["build", "--build-base", folder, "--build-lib", folder / "lib", "build_ext", *options]
    environment = os.environ | {
        "CC": compiler,
        "LDSHARED": f"{compiler} -shared",
        "ONERT_PY_REQUIRE_CORE": "1",
    }
    subprocess.run([sys.executable, "setup.py", "--quiet", *build], cwd=ROOT, env=environment, check=True)
    return folder / "lib"


def run_tests(python, environment, package, arguments):
    """Exits with the status of pytest. Without the core there would only be fewer tests, so look first."""
    environment = os.environ | environment | {"PYTHONSAFEPATH": "1"}
    look = (
        "import os, sys, onert_py.executor._core as core;"
        "print(*core.instruction_sets(), 'in', core.__file__);"
        "assert os.path.samefile(os.path.dirname(core.__file__), sys.argv[1])"
    )
    native = (package / "onert_py" / "executor").relative_to(ROOT)
    pytest = ["-m", "pytest", "--import-mode=append", "-p", "no:cacheprovider", *arguments]
    sys.exit(_piped([*python, "-c", look, native], environment) or _piped([*python, *pytest], environment))


def _piped(command, environment):
    """Under Wine, Python does not start if one of its standard streams is a file."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=environment, bufsize=0, **streams) as process:
        process.stdin.close()
        while printed := process.stdout.read(4096):
            os.write(sys.stdout.fileno(), printed)
    return process.returncode
