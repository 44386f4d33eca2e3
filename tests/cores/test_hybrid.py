"""Hybrid layers in the emulator give NumPy's very floats: at tile edges, on ties, at the overlap offset."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from tests.cores.sweep import convolution, crowded, dense, edge_geometries, model_of
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.hybrid_networks import hybrid_convolutions
from tests.support.layers import CLAMPS, pick, random_layer
from tests.support.models import Op
from tests.support.table import SEEDS

pytestmark = needs_tools

# Several blocks of channels, several pieces of four-bit weights, and channels that are in no tile.
LARGE = [
    dense(3, 301, 42),
    dense(1, 300, 2),
    convolution((1, 3, 3, 30), (3, 3), 10, groups=2),
    convolution((1, 3, 2, 70), (3, 3), 1, depthwise=True),
    convolution((2, 3, 2, 5), (3, 2), 7, same=False),
]


def hybrid_op(rng, geometry, stored):
    bias = pick(rng, FLOAT32, FLOAT32, None)
    layer = random_layer(rng, geometry, FLOAT32, INT8, bias, pick(rng, True, False), stored=stored)
    if rng.random() < 0.3:
        layer.weights.data = rng.choice(np.array((-8, 7) if stored else (-128, 127), INT8), geometry.weights)
    options = geometry.options | {"fused_activation_function": pick(rng, *CLAMPS)}
    if geometry.op == "FULLY_CONNECTED":
        options["asymmetric_quantize_inputs"] = pick(rng, True, False)
    return Op(geometry.op, [layer.x, layer.weights, layer.bias], [layer.y], options)


def hybrid_ops(count):
    rng = np.random.default_rng(SEEDS)
    small = [hybrid_op(rng, each, pick(rng, None, "INT4")) for each in edge_geometries(rng, count)]
    return small + [hybrid_op(rng, each, stored) for each in LARGE for stored in (None, "INT4")]


def hard_runs(tensors):
    """Any values; a ReLU's; ties for each kind of rounding; zeros; and very large and very small ones."""
    rng = np.random.default_rng(0)

    def ties(shape, low, high):
        values = rng.integers(2 * low, 2 * high, shape) / 2
        values[..., 0], values[..., -1] = low, high
        return values

    kinds = [
        lambda shape: rng.normal(size=shape),
        lambda shape: np.maximum(rng.normal(size=shape), 0),
        lambda shape: ties(shape, -127, 127),
        lambda shape: ties(shape, -100, 155),
        np.zeros,
        lambda shape: rng.uniform(-1, 0, shape) * 10.0 ** pick(rng, -25, 25),
    ]
    return [[kind(x.shape).astype(FLOAT32) for x in tensors] for kind in kinds]


def check(ops, core, folder, flags=()):
    model = model_of(ops)
    program = LoadedModel(model).main()
    # Compactness keeps even the smallest layers at four bits.
    image = crowded(device_image(program, replace(device_target(core), compactness=1)))
    runs, reference = hard_runs(program.inputs), Interpreter(model, backend="numpy")
    results = Firmware(image, TARGETS[core], folder, ("-Werror", *flags)).run(runs)

    for inputs, result in zip(runs, results, strict=True):
        for op, got, want in zip(ops, result.outputs, reference.run(*inputs), strict=True):
            np.testing.assert_array_equal(
                got, want, f"{op.name} {[x.shape for x in op.inputs[:2]]} {op.options}"
            )
    return {call.kernel for call in image.calls()}


@pytest.mark.parametrize(
    ("core", "stem"),
    [
        ("cortex-m4", "om_dsp_hybrid"),
        ("cortex-m55", "om_helium_hybrid"),
        ("cortex-m0", "om_thumb1_hybrid"),
        ("rv32imc", "om_hybrid"),
        ("esp32", "om_mac16_hybrid"),
    ],
)
def test_hybrid_layers_are_exact(core, stem, tmp_path):
    assert check(hybrid_ops(20), core, tmp_path) == {
        f"{stem}_{each}" for each in ("rows", "windows", "depthwise")
    }


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("flag", ["-O0", "-mno-unaligned-access"])
def test_hybrid_layers_are_exact_under_other_flags(core, flag, tmp_path):
    check(hybrid_ops(30), core, tmp_path, [flag])


def test_each_range_gives_the_zero_point_and_the_steps_that_floats_and_doubles_do(tmp_path):
    rng, rows = np.random.default_rng(SEEDS), 20000
    op = hybrid_op(rng, dense(rows, 4, 4), None)
    op.inputs[2], op.options = None, {"asymmetric_quantize_inputs": True}
    model, step = model_of([op]), np.ldexp(rng.uniform(1, 2, rows), rng.integers(-100, 100, rows))
    # Half of the steps have so few bits that the zero point and the inner values are exactly on ties.
    step[::2] = np.ldexp(rng.integers(1, 1000, rows // 2), rng.integers(-100, 100, rows // 2))
    below = np.where(rng.random(rows) < 0.8, rng.integers(0, 511, rows) / 2, 2.0 ** rng.uniform(-40, 7, rows))
    inner = (
        rng.integers(0, 510, (2, rows)) + rng.normal(size=(2, rows)) * 10.0 ** rng.integers(-9, 0, rows)
    ) / 2
    x = ((np.stack([0 * below, 0 * below + 255, *inner]) - below) * step).T.astype(FLOAT32, order="C")
    image = device_image(LoadedModel(model).main(), device_target("cortex-m3"))

    (result,) = Firmware(image, TARGETS["cortex-m3"], tmp_path, ()).run([[x]])

    np.testing.assert_array_equal(result.outputs[0], Interpreter(model, backend="numpy").run(x)[0])


def test_a_value_that_is_not_finite_spoils_only_its_own_sample():
    rng = np.random.default_rng(0)
    model = model_of([hybrid_op(rng, dense(6, 9, 5), None)])
    x = rng.normal(size=(6, 9)).astype(FLOAT32)
    x[:4, 3] = np.nan, -np.nan, np.inf, -np.inf

    ((got,),) = run_exported(model, [[x]], SANITIZERS)

    assert np.isnan(got[:4]).all()
    np.testing.assert_array_equal(got[4:], Interpreter(model, backend="numpy").run(x)[0][4:])


def test_a_hybrid_layers_output_overlaps_its_input():
    program = LoadedModel(hybrid_convolutions()).main()
    largest = max(step.outputs[0].nbytes for step in program.steps)

    assert device_image(program).arena_bytes < 1.7 * largest
