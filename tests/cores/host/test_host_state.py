"""Results do not depend on the state of the caller's process, and we leave that state alone."""

import ctypes
import platform
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.executor.extension import instruction_sets
from onert_py.export import export_c
from tests.cores.sweep import convolution, dense, model_of
from tests.support.exported import layer_op
from tests.support.models import Op, T
from tests.support.table import ENGINES, load, random_inputs

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="the constants are x86-64 Linux's"
)
MODES = {"down": 0x400, "up": 0x800, "toward zero": 0xC00}


@contextmanager
def rounding(mode):
    library = ctypes.CDLL(None)
    library.fesetround(MODES[mode])
    try:
        yield
        assert library.fegetround() == MODES[mode] and 1.0 + sys.float_info.min != 1.0 - sys.float_info.min
    finally:
        library.fesetround(0)


def mixed_model():
    rng, size = np.random.default_rng(0), (4000,)
    return model_of(
        [
            Op("QUANTIZE", [T(FLOAT32, size)], [T(INT16, size, 0.0371, 0)]),
            Op("DEQUANTIZE", [T(INT16, size, 0.0371, 0)], [T(FLOAT32, size)]),
            Op("LOGISTIC", [T(INT8, size, 0.0371, 3)], [T(INT8, size, 1 / 256, -128)]),
            Op("MUL", [T(INT8, size, 0.03, 3), T(INT8, size, 0.07, 1)], [T(INT8, size, 0.11, 0)]),
            Op("SOFTMAX", [T(INT16, (40, 9), 0.0003, 0)], [T(INT16, (40, 9), 2.0**-15, 0)], {"beta": 1.0}),
            layer_op(rng, convolution((1, 9, 9, 8), (3, 3), 16), INT8),
            layer_op(rng, dense(9, 30, 20), INT16),
        ]
    )


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("engine", ENGINES)
def test_the_callers_rounding_mode_changes_nothing(engine, mode):
    model = mixed_model()
    inputs = random_inputs(np.random.default_rng(0), model)
    inputs[0] = np.float32((np.arange(4000) - 1999.5) * np.float32(0.0371))
    reals = [inputs[0].astype(np.float64) * (1 + 1e-9), *(x * 0.00015 for x in inputs[1:])]

    def results():
        loaded = load(model, engine)
        batch = loaded.run_batch([tuple(inputs)] * 3, threads=2)
        return [*loaded.run(*inputs), *loaded.predict(*reals), *batch, *loaded.trace(*inputs).values()]

    with rounding(mode):
        got = results()

    for ours, expected in zip(got, results(), strict=True):
        np.testing.assert_array_equal(ours, expected)


def test_an_export_is_the_same_in_any_rounding_mode(tmp_path):
    model = mixed_model()
    with rounding("up"):
        export_c(model, tmp_path / "up")
    export_c(model, tmp_path / "nearest")

    for path in (tmp_path / "nearest").iterdir():
        assert path.read_bytes() == (tmp_path / "up" / path.name).read_bytes()


def run_python(code, *arguments, under=()):
    command = [*under, sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("valgrind") or "avx2" not in instruction_sets(), reason="needs valgrind")
def test_valgrind_changes_no_integer(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(mixed_model())
    code = """
import sys, numpy as np, onert_py
ours, reference = (onert_py.Interpreter(sys.argv[1], backend=name) for name in ("native", "numpy"))
inputs = [np.random.default_rng(0).integers(-128, 128, x.shape).astype(x.dtype) for x in ours.inputs]
print(ours.isa, all(map(np.array_equal, ours.run(*inputs), reference.run(*inputs))))
"""

    assert run_python(code, path, under=["valgrind", "-q", "--tool=none"]) == ["avx2", "True"]


@pytest.mark.skipif("amx" not in instruction_sets(), reason="this CPU lacks AMX")
@pytest.mark.parametrize(("rows", "asks"), [(1, "0"), (256, "1")])
def test_only_a_model_that_uses_amx_asks_linux_for_it(tmp_path, rows, asks):
    op = layer_op(np.random.default_rng(0), dense(rows, 512, 64), INT8)
    (path := tmp_path / "m.tflite").write_bytes(model_of([op]))
    code = """
import ctypes, sys, onert_py
onert_py.Interpreter(sys.argv[1])
ARCH_PRCTL, GET_XCOMP_PERM, XTILEDATA, permitted = 158, 0x1022, 18, ctypes.c_uint64()
ctypes.CDLL(None).syscall(ARCH_PRCTL, GET_XCOMP_PERM, ctypes.byref(permitted))
print(permitted.value >> XTILEDATA & 1)
"""

    assert run_python(code, path) == [asks]
