"""Whatever flags a firmware is built with, an export is right, or the compiler says why it is not."""

import shutil
import subprocess

import numpy as np
import pytest

import onert_py
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8
from onert_py.export import TARGETS, emulator, export_c
from tests.cores.sweep import convolution, dense, sweep
from tests.support import exported
from tests.support.exported import CC, call, layer_op, needs_tools, run_exported
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.small_networks import lenet
from tests.support.table import assert_matches

needs_clang = pytest.mark.skipif(not shutil.which("clang"), reason="Clang is missing")

# What a firmware supplies for these flags. newlib's own copies use unaligned accesses.
RUNTIME = r"""
#include <stddef.h>
#define PLAIN __attribute__((used, no_instrument_function, no_stack_protector))
__attribute__((used)) const unsigned __stack_chk_guard = 0x5EED1234;
PLAIN void __stack_chk_fail(void) { __builtin_trap(); }
PLAIN void __cyg_profile_func_enter(void *function, void *caller) { (void)function, (void)caller; }
PLAIN void __cyg_profile_func_exit(void *function, void *caller) { (void)function, (void)caller; }
__asm__(".pushsection .text\n.syntax unified\n.thumb_func\n__gnu_mcount_nc:\n"
        "mov ip, r0\n pop {r0}\n push {lr}\n mov lr, r0\n mov r0, ip\n pop {pc}\n.popsection");
PLAIN void *memmove(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; i++) {
    const size_t at = to < from ? i : size - 1 - i;
    ((volatile char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}
void *memcpy(void *to, const void *from, size_t size) __attribute__((used, alias("memmove")));
"""
FLAGS = {
    "instrumented": "-fstack-protector-all -finstrument-functions",
    "profiled": "-pg -fno-omit-frame-pointer",
    "fast": "-Ofast -std=gnu11 -flto -fshort-enums -fsigned-char",
    "small": "-Os -ffast-math",
    "unoptimized": "-O0 -fstack-protector-strong -fno-short-enums -funsigned-char",
    "aligned": "-Os -mno-unaligned-access",
}


def small_layers():
    rng = np.random.default_rng(0)
    shapes = [dense(2, 9, 5), convolution((1, 3, 3, 3), (3, 3), 3)]
    for depth in (5, 8):
        shapes += [convolution((1, 3, 4, depth), (3, 3), 1, depthwise=True)]
        shapes += [convolution((1, 3, 4, depth), (2, 3), 6)]
    ops = [layer_op(rng, shape, dtype) for shape in shapes for dtype in (INT8, INT16, FLOAT32)]
    window = {"filter_height": 2, "filter_width": 2, "stride_h": 1, "stride_w": 1}
    for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
        ops.append(Op(name, [T(INT8, (1, 3, 3, 7), 0.1, 1)], [T(INT8, (1, 3, 3, 7), 0.1, 1)], window))
    for dtype, scale in ((INT8, 4.0), (INT16, 900.0)):
        left, right, y = T(dtype, (3, 7), 0.1), T(dtype, (7, 5), 0.1), T(dtype, (3, 5), scale)
        ops.append(Op("BATCH_MATMUL", [left, right], [y]))
    ops.append(Op("MEAN", [T(INT8, (3, 11), 0.1, 1), const([1])], [T(INT8, (3,), 0.03, 2)]))
    return [*ops, Op("QUANTIZE", [T(FLOAT32, (9,))], [T(UINT8, (9,), 0.1, 3)])]


def build_cases():
    for core in ("cortex-m0", "cortex-m3", "cortex-m4", "cortex-m55"):
        for name in FLAGS:
            is_quick = core == "cortex-m4" and name in ("instrumented", "aligned")
            yield pytest.param(core, name, marks=() if is_quick else pytest.mark.slow)


@needs_tools
@pytest.mark.parametrize(("core", "name"), list(build_cases()))
def test_the_flags_change_no_result(monkeypatch, tmp_path, core, name):
    (runtime := tmp_path / "runtime.h").write_text(RUNTIME)
    if name == "aligned":
        original, reset = emulator.template, "net_reset(arena);"
        trapping = f"REGISTER(0xE000ED14) |= 8; /* CCR.UNALIGN_TRP */ {reset}"
        monkeypatch.setattr(emulator, "template", lambda file: original(file).replace(reset, trapping))

    sweep(small_layers(), core, [*FLAGS[name].split(), "-Werror", "-include", str(runtime)])


def compile_for(core, model, folder, *flags, compiler=None):
    export_c(model, folder, target=core)
    command = [*(compiler or TARGETS[core or "cortex-m4"].compiler), *flags, "-fsyntax-only", "net.c"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def dense_model(dtype):
    op = layer_op(np.random.default_rng(0), dense(1, 32, 8), dtype)
    return build_model(Graph([op], op.inputs[:1], op.outputs))


@needs_tools
@pytest.mark.parametrize("core", [None, "cortex-m4"])
def test_a_big_endian_build_stops(tmp_path, core):
    built = compile_for(core, dense_model(INT8), tmp_path, "-mbig-endian")

    assert built.returncode and "needs a little-endian processor" in built.stderr


@needs_tools
@pytest.mark.parametrize(
    ("core", "dtype", "words"), [("cortex-m55", INT8, "30 times slower"), ("cortex-m4", FLOAT32, "no FPU")]
)
def test_the_compiler_says_that_soft_floats_are_slow(tmp_path, core, dtype, words):
    built = compile_for(core, dense_model(dtype), tmp_path, "-mfloat-abi=soft")

    assert not built.returncode and words in built.stderr
    assert not compile_for(core, dense_model(dtype), tmp_path, "-mfloat-abi=softfp").stderr


@needs_clang
@pytest.mark.parametrize("dtype", [INT8, FLOAT32])
def test_fast_math_stops_clang_only_if_the_model_has_floats(tmp_path, dtype):
    built = compile_for("cortex-m4", lenet(dtype), tmp_path, "-Ofast", compiler=["clang"])

    assert ("-fno-fast-math" in built.stderr) == bool(built.returncode) == (dtype == FLOAT32)


def near_halves(scale, reach=120):
    """Real values within two roundings of each point where the quantized value changes."""
    halves = np.float32((np.arange(-reach, reach) + 0.5) * np.float32(scale))
    near = (halves.view(np.int32)[:, None] + np.arange(-2, 3, dtype=np.int32)).view(FLOAT32)
    return np.append(near, np.float32([np.nan, -np.nan, np.inf, -np.inf, 3e38, -1e9, -0.0]))


@pytest.mark.parametrize("flags", ["-O2 -ffast-math", "-O3 -freciprocal-math", "-O2 -ffp-contract=fast"])
def test_quantize_rounds_alike_under_fast_math(flags):
    x = near_halves(0.0371)
    model = one_op_model("QUANTIZE", [T(FLOAT32, x.shape)], T(INT8, x.shape, 0.0371, -3))
    if b"clang" in call([CC, "--version"], None) and "-ffast-math" in flags:
        pytest.skip("Clang stops at an #error")

    assert_matches(run_exported(model, [[x]], flags.split())[0], onert_py.Interpreter(model).run(x))


@needs_clang
@pytest.mark.parametrize("target", [None, "cortex-m55"])
@pytest.mark.parametrize("flags", ["-freciprocal-math -ffp-contract=fast", "-funsafe-math-optimizations"])
def test_clangs_hidden_flags_move_no_quantized_value(monkeypatch, target, flags):
    monkeypatch.setattr(exported, "CC", "clang")
    x = near_halves(0.0371)
    model = one_op_model("QUANTIZE", [T(FLOAT32, x.shape)], T(INT8, x.shape, 0.0371, -3))

    (outputs,) = run_exported(model, [[x]], ["-O2", *flags.split()], target=target)

    assert_matches(outputs, onert_py.Interpreter(model).run(x))


@pytest.mark.parametrize("target", [None, "cortex-m55"])
def test_floats_are_guarded_where_a_kernel_takes_integers_through_them(tmp_path, target):
    x, whole = T(INT8, (1, 8), 0.1, 0), T(INT32, (8,))
    models = [
        (True, one_op_model("BUCKETIZE", [whole], T(INT32, (8,)), boundaries=[0.5, 2.5])),
        (False, one_op_model("SOFTMAX", [x], T(INT8, (1, 8), 1 / 256, -128), beta=1.0)),
        (False, one_op_model("ADD", [x, T(INT8, (1, 8), 0.3, 1)], T(INT8, (1, 8), 0.2, 0))),
    ]
    for is_guarded, model in models:
        export_c(model, tmp_path, target=target)
        assert ("FP_CONTRACT" in (tmp_path / "net.c").read_text()) == is_guarded


@needs_tools
@pytest.mark.parametrize("flags", ["-std=gnu11", "-Ofast"])
def test_no_multiply_add_is_fused(tmp_path, flags):
    x, summed = T(FLOAT32, (2, 32)), T(FLOAT32, (2, 8))
    layer = Op("FULLY_CONNECTED", [x, const(np.ones((8, 32), FLOAT32)), None], [summed])
    ops = [layer, Op("QUANTIZE", [summed], [T(INT8, (2, 8), 0.1, 0)])]
    export_c(build_model(Graph(ops, [x], ops[1].outputs)), tmp_path)

    assembly = call([*TARGETS["cortex-m4"].compiler, "-O2", flags, "-S", "net.c", "-o", "-"], tmp_path)

    assert b"vdiv.f32" in assembly and b"vfma" not in assembly


def test_the_headers_quantize_is_right_in_a_fast_math_caller(tmp_path):
    x = near_halves(0.0371, reach=140)
    model = one_op_model("RESHAPE", [T(INT8, x.shape, 0.0371, -3)], T(INT8, x.shape, 0.0371, -3))
    export_c(model, tmp_path)
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "net.h"\n'
        "int main(void) { for (float x; fread(&x, 4, 1, stdin);) putchar(net_input0_quantize(x)); }"
    )
    call([CC, "-Ofast", "main.c", "-o", "main"], tmp_path)
    quantizing = one_op_model("QUANTIZE", [T(FLOAT32, x.shape)], T(INT8, x.shape, 0.0371, -3))
    (expected,) = onert_py.Interpreter(quantizing).run(x)

    assert call([tmp_path / "main"], tmp_path, x.tobytes()) == expected.tobytes()
