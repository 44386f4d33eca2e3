"""Weights in a chip's flash: shared ones are stored once, and narrow ones stay narrow."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.passes import shared_weights
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.flash import fitted_export
from onert_py.export.planning import device_image
from onert_py.export.sources import model_sources
from tests.cores.sweep import convolution, dense, edge_layers, hard_inputs, hard_layer, model_of, sweep
from tests.cores.test_layers import CORES
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.layers import pick, random_layer
from tests.support.models import Graph, Op, build_model
from tests.support.narrow_networks import in_four_bits
from tests.support.table import SEEDS, assert_matches


@pytest.fixture(autouse=True)
def small_layers_count_too(monkeypatch):
    monkeypatch.setattr(shared_weights, "LEAST_SAVED_BYTES", 1)


def constant_bytes(ops, core, **target):
    image = device_image(LoadedModel(model_of(ops)).main(), replace(device_target(core), **target))
    return model_sources(image, "net").constants.nbytes


def plain_layer(rng, geometry, dtype=INT8, **form):
    layer = random_layer(rng, geometry, dtype, INT8, **form)
    return Op(geometry.op, [layer.x, layer.weights, layer.bias], [layer.y], geometry.options)


def twin(op, factor=1.25):
    """A layer with the same weights, and another requantization."""
    (x, weights, bias), (y,) = op.inputs, op.outputs
    return Op(op.name, [replace(x), weights, bias], [replace(y, scale=y.scale * factor)], op.options)


def one_row_layers(count):
    rng = np.random.default_rng(SEEDS)
    depths, channels = (*range(1, 20), 31, 32, 33, 255, 256, 258, 513, 1030), (*range(1, 10), 31, 32, 33, 70)
    return [hard_layer(rng, dense(1, pick(rng, *depths), pick(rng, *channels)), INT8) for _ in range(count)]


@pytest.mark.parametrize("core", [*CORES, None])
@pytest.mark.parametrize("dtype", [INT8, INT16])
@pytest.mark.parametrize("geometry", [dense(1, 288, 32), convolution((1, 4, 4, 32), (3, 3), 32)])
def test_layers_that_share_weights_store_them_once(geometry, dtype, core):
    first = plain_layer(np.random.default_rng(0), geometry, dtype)
    ops = [first, twin(first), twin(first, 1.5)]
    assert constant_bytes(ops, core) < 1.3 * first.inputs[1].data.size


@needs_tools
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55", "cortex-m0", "rv32imc"])
def test_the_kernels_for_shared_weights_are_exact(core):
    counts = {INT8: 30, UINT8: 5, INT16: 10}
    layers = [op for dtype, count in counts.items() for op in edge_layers(dtype, count, SEEDS)]
    if core in ("cortex-m0", "rv32imc"):
        layers = [*layers[:8], *one_row_layers(12), *map(in_four_bits, one_row_layers(4))]
    assert any("_shared" in kernel for kernel in sweep([*layers, *map(twin, layers)], core))


@needs_tools
def test_the_dsp_cores_loops_for_one_row_are_exact():
    shared, narrow = one_row_layers(40), map(in_four_bits, one_row_layers(80))
    kernels = sweep([*shared, *map(twin, shared), *narrow], "cortex-m4")
    assert kernels >= {"om_dsp_one_row_s8", "om_dsp_one_row_s4", "om_dsp_one_row_s4_pieces"}


def in_float16(op):
    (x, weights, bias), halves = op.inputs, op.inputs[1].data.astype(np.float16)
    halves.flat[:4] = 0, -0.0, 2**-24, -(2**-15)
    return Op(op.name, [x, replace(weights, data=halves.astype(FLOAT32)), bias], op.outputs, op.options)


def sliced_layers(dtype, count):
    """With channels on both sides of the slices' edges, and weights enough to be worth unpacking."""
    rng = np.random.default_rng(SEEDS)

    def geometry():
        channels, depth = pick(rng, 5, 8, 16, 17, 19, 20, 32, 35, 37, 48), pick(rng, 13, 16, 30)
        return pick(
            rng,
            convolution((1, 3, 3, depth), (3, 3), channels, stride=pick(rng, 1, 2)),
            convolution((1, 2, 3, 2 * depth), (2, 2), channels, groups=pick(rng, 1, 2)),
            convolution((1, 2, 2, 4 * depth), (3, 3), 1, depthwise=True),
            dense(pick(rng, 1, 1, 3), 9 * depth, channels),
        )

    return [hard_layer(rng, geometry(), dtype) for _ in range(count)]


@needs_tools
@pytest.mark.parametrize(("core", "compactness"), [*((core, 1) for core in CORES), ("cortex-m4", 2)])
def test_unpacked_weights_give_the_same_values(core, compactness):
    narrow = map(in_four_bits, [*sliced_layers(INT8, 24), *sliced_layers(INT16, 5)])
    layers = [*narrow, *map(in_float16, sliced_layers(FLOAT32, 6))]
    unpack = "om_helium_unpack_4bit" if core == "cortex-m55" else "om_unpack_4bit"
    assert sweep(layers, core, compactness=compactness) >= {unpack, "om_unpack_f16_to_f32"}


@needs_tools
@pytest.mark.parametrize(
    ("core", "kernel"),
    [
        ("rv32imc", "om_one_row_s4"),
        ("cortex-m55", "om_helium_tiles_s4"),
        ("cortex-m0", "om_thumb1_tiles_s4"),
        ("esp32", "om_mac16_rows_s4"),
        ("esp32s3", "om_pie_tiles_s4"),
    ],
)
def test_other_loops_for_four_bits_are_exact(core, kernel):
    assert kernel in sweep([*map(in_four_bits, one_row_layers(60) + edge_layers(INT8, 20, SEEDS))], core)


@needs_tools
def test_the_s3_runs_pairs_of_channels_in_slices():
    rng = np.random.default_rng(SEEDS)
    shapes = [convolution((1, 4, 4, depth), (3, 3), count) for depth in (15, 32) for count in (9, 16, 17, 35)]
    layers = [in_four_bits(hard_layer(rng, geometry, INT8)) for geometry in shapes]
    assert "om_pie_tiles_s4" in sweep(layers, "esp32s3", compactness=1, ram=1 << 20)


@needs_tools
def test_the_portable_loop_for_four_bits_is_exact_with_dual_multiplies():
    assert "om_one_row_s4" in sweep([*map(in_four_bits, one_row_layers(40))], "cortex-m4", compactness=2)


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55", "cortex-m0", "esp32", "esp32s3", None])
def test_the_plain_forms_are_exact_and_stay_in_bounds(core):
    shared = [*one_row_layers(8), *edge_layers(INT8, 6, SEEDS), *edge_layers(INT16, 3, SEEDS)]
    narrow = map(in_four_bits, [*one_row_layers(24)[8:], *sliced_layers(INT8, 6)])
    model = model_of([*shared, *map(twin, shared), *narrow])
    runs = hard_inputs(np.random.default_rng(0), LoadedModel(model).main().inputs)
    reference = Interpreter(model, backend="numpy")

    for inputs, got in zip(runs, run_exported(model, runs, SANITIZERS, target=core), strict=True):
        assert_matches(got, reference.run(*inputs))


@pytest.mark.parametrize("core", [*CORES, None])
@pytest.mark.parametrize("geometry", [dense(1, 512, 256), convolution((1, 5, 5, 64), (3, 3), 512)])
def test_four_bit_weights_take_half_the_flash(geometry, core):
    layer = in_four_bits(plain_layer(np.random.default_rng(0), geometry))
    assert constant_bytes([layer], core) < 0.58 * layer.inputs[1].data.size


def test_float16_weights_stay_halves_where_flash_is_scarce():
    layer = in_float16(hard_layer(np.random.default_rng(0), dense(1, 256, 64), FLOAT32))
    program, size = LoadedModel(model_of([layer])).main(), layer.inputs[1].data.nbytes
    image = fitted_export(program, replace(device_target(None), flash=size * 2 // 3))
    assert "om_unpack_f16_to_f32" in {call.kernel for call in image.calls()}


@pytest.mark.parametrize("core", ["rv32imc", None])
def test_unpacking_does_not_take_much_ram_unless_flash_is_scarce(core):
    layer = in_four_bits(plain_layer(np.random.default_rng(0), convolution((1, 32, 32, 16), (3, 3), 16)))
    size = layer.inputs[1].data.size
    assert constant_bytes([layer], core, compactness=1) < size < constant_bytes([layer], core)


@needs_tools
@pytest.mark.parametrize("core", ["cortex-m4", "rv32imc"])
@pytest.mark.parametrize("limits", [{"ram": "min"}, {"step_work": 50_000}])
def test_narrow_weights_in_row_schedules_and_short_steps(core, limits, tmp_path):
    rng = np.random.default_rng(0)
    shapes = (
        convolution((1, 24, 6, 4), (3, 3), 32),
        convolution((1, 24, 6, 32), (3, 3), 24),
        dense(1, 3456, 8),
    )
    ops = [in_four_bits(plain_layer(rng, geometry)) for geometry in shapes]
    for before, op in pairwise(ops):
        (x, weights, bias), y = op.inputs, before.outputs[0]
        op.inputs[0], weights.scale = y, weights.scale * np.float32(x.scale / y.scale)
        bias.scale = np.float32(y.scale) * weights.scale
    model = build_model(Graph(ops, ops[0].inputs[:1], ops[-1].outputs))
    program = LoadedModel(model).main()
    image = device_image(program, replace(device_target(core), compactness=1, **limits))
    runs = hard_inputs(rng, program.inputs)

    results = Firmware(image, TARGETS[core], tmp_path, ["-Werror"]).run(runs)

    kernels = {call.kernel for call in image.calls()}
    assert "om_unpack_4bit" in kernels and ("om_finish_products" in kernels) == ("ram" in limits)
    for inputs, result in zip(runs, results, strict=True):
        assert_matches(result.outputs, Interpreter(model, backend="numpy").run(*inputs))
