"""The kernels that spend spare RAM and flash, in the emulator, and the budgets that they must keep."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.common import winograd
from onert_py.cores.table import device_target
from onert_py.export import measure_on_target
from onert_py.export.flash import smallest_or_fitting
from onert_py.export.planning import device_image
from tests.cores.sweep import convolution, dense, edge_layers, hard_inputs, hard_layer, model_of, sweep
from tests.cores.test_planes import sliding_layers
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.layers import pick
from tests.support.small_networks import Network, inverted_residuals
from tests.support.table import SEEDS, assert_matches

pytestmark = needs_tools

ROOMY = {"ram": 1 << 22, "flash": 1 << 22, "wait_states": 1000}


@pytest.fixture
def even_where_it_is_slower(monkeypatch):
    monkeypatch.setattr(winograd, "_pays", lambda layer, wait_states: True)


def eligible_layers(count):
    rng = np.random.default_rng(SEEDS)
    for _ in range(count):
        same = pick(rng, True, True, False)
        height, width = rng.integers(1, 8, 2) + 2 * (not same)
        depth, channels = pick(rng, 4, 5, 6, 7, 8, 15, 16, 17, 20, 36), pick(rng, 1, 2, 3, 4, 5, 8, 9, 18)
        image = (pick(rng, 1, 1, 2, 3), int(height), int(width), int(depth))
        yield hard_layer(rng, convolution(image, (3, 3), int(channels), same=same), INT8)


def test_depthwise_layers_slide_exactly_along_rows_and_columns():
    kernels = sweep(list(sliding_layers(30)), "cortex-m4", ram=1 << 22, spare_flash=1 << 22)
    assert {"om_dsp_sliding_relu", "om_dsp_sliding_signed"} <= kernels


@pytest.mark.slow
def test_a_sliding_layer_takes_spare_flash_and_ram_although_its_kernel_stays():
    net = Network(INT8, 25, 5, 16)
    net.conv((3, 3), 1, depthwise=True)
    model = net.classify(2)
    usual, by_columns, ready = (
        measure_on_target(model, "cortex-m4", **room).instructions
        for room in ({}, {"ram": "64K"}, {"ram": "64K", "flash": "512K"})
    )
    assert usual > by_columns > ready


def test_large_dense_layers_are_exact_with_wait_states():
    rng = np.random.default_rng(SEEDS)
    sizes = [
        (depth, 16_384 // depth + int(rng.integers(1, 5))) for depth in (8, 16, 24, 32, 40, 56, 136, 640)
    ]
    layers = [hard_layer(rng, dense(1, *size), INT8) for size in sizes * 2]
    assert "om_dsp_one_row_s8_pipelined" in sweep(layers, "cortex-m4", wait_states=5)


@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4", "cortex-m55", "rv32imc"])
def test_weights_staged_in_ram_give_the_same_values(core):
    counts = {INT8: 15, UINT8: 5, INT16: 5, FLOAT32: 5}
    layers = [op for dtype, count in counts.items() for op in edge_layers(dtype, count, SEEDS)]
    kernels = sweep([*layers, *eligible_layers(6)], core, ram=1 << 22, spare_flash=1 << 22, wait_states=1000)
    assert any(kernel.endswith("copy_run") for kernel in kernels)


def test_small_images_are_exact_on_a_padded_copy_and_several_pixels_at_a_time():
    rng, layers = np.random.default_rng(SEEDS), []
    for dtype in [INT8] * 21 + [UINT8, INT16, FLOAT32] * 3:
        taps, stride = pick(rng, (3, 3), (3, 3), (5, 5), (4, 6), (1, 7)), pick(rng, 1, 1, 2)
        image = (1, int(rng.integers(5, 9)) * stride, pick(rng, 8, 9, 12) * stride, pick(rng, 1, 1, 2, 3, 8))
        form = {"stride": stride, "dilation": pick(rng, 1, 1, 1, 2), "depthwise": rng.random() < 0.25}
        layers.append(hard_layer(rng, convolution(image, taps, pick(rng, 1, 2, 3, 6, 8), **form), dtype))
    assert "om_pad" in sweep(layers, "cortex-m4", ram=1 << 22, spare_flash=1 << 22, wait_states=5)


def test_pixels_are_joined_by_default_only_if_that_takes_no_more_ram():
    def pixels(depth, **room):
        layer = hard_layer(np.random.default_rng(1), convolution((1, 12, 12, depth), (3, 3), 6), INT8)
        image = device_image(
            LoadedModel(model_of([layer])).main(), replace(device_target("cortex-m4"), **room)
        )
        return image.compiled.stages[0].lowered.calls[-1].params.windows.pixels

    assert (pixels(1), pixels(3), pixels(3, ram=1 << 16, spare_flash=1 << 16)) == (72, 144, 72)


def test_weights_that_ram_cannot_hold_whole_are_copied_in_slices():
    rng = np.random.default_rng(SEEDS)
    layers = [hard_layer(rng, convolution((1, 6, 6, 24), (3, 3), 101, stride=1), INT8)]
    assert "om_dsp_copy_run" in sweep(layers, "cortex-m4", ram=20_000, wait_states=5)


def test_layers_that_run_by_rows_read_their_weights_from_ram():
    net = Network(INT8, 32, 32, 3)
    for channels in (16, 16):
        net.conv((3, 3), channels)
    net.pool("MAX_POOL_2D", 4, 4)
    model = net.classify(3)
    found = measure_on_target(model, "cortex-m4", ram=14_000, wait_states=5)
    assert found.matches_host and found.arena_bytes <= 14_000
    image = device_image(LoadedModel(model).main(), device_target("cortex-m4", ram=14_000, wait_states=5))
    layers = [call for call in image.calls() if call.kernel.endswith("_windows")]
    assert len(layers) > 2
    assert all("weights" in dict(call.params.operand_pointers()) for call in layers)


@pytest.mark.parametrize("core", ["cortex-m4", "esp32"])
def test_a_budget_shrinks_only_the_scratch_that_it_must(core):
    net = Network(INT8, 24, 24, 8)
    net.conv((3, 3), 16)
    net.pool("MAX_POOL_2D", 6, 6)
    net.conv((1, 1), 128)
    net.conv((3, 3), 8)
    program = LoadedModel(net.classify(3)).main()

    def scratch(ram):
        image = device_image(program, device_target(core, ram=ram))
        return [each.scratch_bytes for each in image.compiled.stages], image.arena_bytes

    usual, arena_bytes = scratch(None)
    assert all(ample >= each for ample, each in zip(scratch(1 << 20)[0], usual, strict=True))
    assert scratch(arena_bytes - 16)[0][-3] >= usual[-3]


def test_the_arena_grows_only_as_far_as_ram_allows():
    program = LoadedModel(inverted_residuals(INT8)).main()
    usual = device_image(program, device_target("cortex-m4")).arena_bytes
    copies = []
    for ram in (None, usual, usual + 300, usual + 2000, usual + 50_000):
        image = device_image(
            program, replace(device_target("cortex-m4", ram=ram, wait_states=5), spare_flash=1 << 20)
        )
        assert image.arena_bytes <= (ram or usual)
        copies.append(sum(call.kernel == "om_dsp_copy_run" for call in image.calls()))
    assert 0 < copies[0] < copies[-1]


def test_flash_is_spent_up_to_its_limit_and_only_if_there_is_one():
    rng = np.random.default_rng(0)
    shapes = [convolution((1, size, size, 16), (3, 3), 16) for size in (8, 16)]
    program = LoadedModel(model_of([hard_layer(rng, each, INT8) for each in shapes])).main()

    def transformed(flash):
        image, size = smallest_or_fitting(program, device_target("cortex-m4", ram="1M", flash=flash))
        assert flash is None or size <= flash
        return [calls[-1].kernel == "om_dsp_winograd" for calls in image.code], size

    both, most = transformed(1 << 20)
    assert (both, transformed(most - 1)[0]) == ([True, True], [False, True])
    assert transformed(None)[0] == [False, False]


@pytest.mark.usefixtures("even_where_it_is_slower")
@pytest.mark.parametrize(
    ("core", "flags"),
    [("cortex-m0", ""), ("cortex-m4", ""), ("cortex-m4", "-O0 -mno-unaligned-access"), ("rv32imc", "")],
)
def test_winograd_is_exact_at_odd_edges_and_extreme_values(core, flags):
    room = {"ram": 1 << 22, "spare_flash": 1 << 22}
    kernels = sweep(list(eligible_layers(40)), core, ["-Werror", *flags.split()], **room)
    assert any("winograd" in kernel for kernel in kernels)


@pytest.mark.usefixtures("even_where_it_is_slower")
@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4", "rv32imc"])
@pytest.mark.slow
def test_the_plain_forms_are_exact_and_stay_in_bounds(core):
    model = model_of([*eligible_layers(10), *sliding_layers(5), *edge_layers(INT8, 5, SEEDS)])
    runs = hard_inputs(np.random.default_rng(0), LoadedModel(model).main().inputs)
    reference = Interpreter(model, backend="numpy")
    for inputs, got in zip(runs, run_exported(model, runs, SANITIZERS, target=core, **ROOMY), strict=True):
        assert_matches(got, reference.run(*inputs))
