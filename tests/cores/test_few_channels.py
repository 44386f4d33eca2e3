"""Layers of few channels: the DSP cores' own loop for them, and several pixels computed as one."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from tests.cores.sweep import convolution, dense, hard_inputs, hard_layer, model_of, sweep
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.layers import pick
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
