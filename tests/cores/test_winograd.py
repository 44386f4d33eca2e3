"""Winograd's kernels in the emulator, and how the room within `ram` and `flash` is spent."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import INT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.common import winograd
from tests.cores.sweep import convolution, hard_inputs, hard_layer, model_of, sweep
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.layers import pick
from tests.support.table import SEEDS, assert_matches

pytestmark = needs_tools

ROOMY = {"ram": 1 << 22, "flash": 1 << 22}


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


@pytest.mark.usefixtures("even_where_it_is_slower")
@pytest.mark.parametrize(
    ("core", "flags"),
    [("cortex-m0", ""), ("cortex-m4", ""), ("cortex-m4", "-O0 -mno-unaligned-access"), ("rv32imc", "")],
)
def test_it_is_exact_at_odd_edges_and_extreme_values(core, flags):
    room = {"ram": 1 << 22, "spare_flash": 1 << 22}
    kernels = sweep(list(eligible_layers(40)), core, ["-Werror", *flags.split()], **room)
    assert any("winograd" in kernel for kernel in kernels)


@pytest.mark.usefixtures("even_where_it_is_slower")
@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4", "rv32imc"])
@pytest.mark.slow
def test_the_plain_forms_are_exact_and_stay_in_bounds(core):
    model = model_of(list(eligible_layers(12)))
    runs = hard_inputs(np.random.default_rng(0), LoadedModel(model).main().inputs)
    reference = Interpreter(model, backend="numpy")
    for inputs, got in zip(runs, run_exported(model, runs, SANITIZERS, target=core, **ROOMY), strict=True):
        assert_matches(got, reference.run(*inputs))
