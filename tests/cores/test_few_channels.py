"""Layers of few channels: the DSP cores' own loop for them, and several pixels computed as one."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import device_target
from onert_py.export import measure_on_target
from onert_py.export.planning import device_image
from tests.cores.sweep import convolution, dense, hard_inputs, hard_layer, model_of, sweep
from tests.cores.test_layers import CORES
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.layers import pick
from tests.support.small_networks import thin_decoder
from tests.support.table import SEEDS, assert_matches

pytestmark = needs_tools


def thin_layers(count, seed=SEEDS):
    """With odd and even counts of pixels, channels and words."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        depth, channels = pick(rng, 1, 1, 2, 3, 3, 4, 5, 6, 9, 16), pick(rng, 1, 1, 2, 3, 3, 4, 5, 6, 7)
        taps, stride = pick(rng, (1, 1), (1, 1), (3, 3), (3, 3), (2, 2), (1, 5), (4, 1)), pick(rng, 1, 1, 2)
        height, width = int(rng.integers(5, 10)), pick(rng, 5, 12, 15, 16, 20)
        form = {"stride": stride, "dilation": pick(rng, 1, 1, 1, 2), "same": min(taps) == 2 or number % 4 > 0}
        image = (pick(rng, 1, 1, 2), (height + 2) * stride, (width + 4) * stride, depth)
        if number % 7 == 0:
            geometry = dense(pick(rng, 3, 64, 105), depth, channels)
        else:
            geometry = convolution(image, taps, channels, **form)
        yield hard_layer(rng, geometry, (INT8, UINT8, INT16)[number % 3])


def test_the_dsp_loop_for_few_channels_is_exact():
    kernels = sweep(list(thin_layers(60)), "cortex-m4")
    stems = "s8_signed", "u8_signed", "s16_relu", "s16_signed"
    assert {f"om_dsp_few_{stem}_windows" for stem in stems} | {"om_dsp_few_u8_signed_rows"} <= kernels


@pytest.mark.slow
def test_its_plain_form_is_exact_and_stays_in_bounds():
    model = model_of(list(thin_layers(24)))
    runs = hard_inputs(np.random.default_rng(0), LoadedModel(model).main().inputs)
    reference = Interpreter(model, backend="numpy")

    for inputs, got in zip(runs, run_exported(model, runs, SANITIZERS, target="cortex-m4"), strict=True):
        assert_matches(got, reference.run(*inputs))


def pixels_computed(op, core, **room):
    image = device_image(LoadedModel(model_of([op])).main(), replace(device_target(core), **room))
    params = image.compiled.stages[0].lowered.calls[-1].params
    return getattr(params, "layer", params).windows.pixels


@pytest.mark.parametrize("core", CORES)
def test_every_core_joins_the_pixels_of_a_thin_layer_if_they_divide(core):
    def pixels(height, width):
        layer = hard_layer(np.random.default_rng(1), convolution((1, height, width, 1), (1, 1), 1), INT8)
        return pixels_computed(layer, core)

    assert pixels(12, 20) <= 120
    assert pixels(13, 19) == 13 * 19


@pytest.mark.slow
@pytest.mark.parametrize("core", CORES)
def test_joined_pixels_are_exact(core):
    room, layers = {"ram": 1 << 22, "spare_flash": 1 << 22}, list(thin_layers(21))
    assert any(pixels_computed(op, core, **room) < np.prod(op.outputs[0].shape[:-1]) for op in layers)
    sweep(layers, core, **room)


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m7", "esp32s3"])
def test_a_thin_network_is_exact_by_rows(core):
    whole, by_rows = (measure_on_target(thin_decoder(INT8), core, ram=ram) for ram in (None, "min"))
    assert whole.matches_host and by_rows.matches_host
    assert by_rows.arena_bytes < whole.arena_bytes


@pytest.mark.slow
def test_the_usual_dsp_loops_are_exact_where_weights_must_stay_small():
    kernels = sweep(list(thin_layers(30)), "cortex-m4", compactness=1)
    assert any(kernel.startswith("om_dsp_u8_") and "_finished_" in kernel for kernel in kernels)
    assert not any("_few_" in kernel for kernel in kernels)
