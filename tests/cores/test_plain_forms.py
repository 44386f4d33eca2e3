"""The chips' kernels on this computer, through the plain C of their primitives."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from tests.cores.sweep import edge_layers, hard_inputs, model_of
from tests.cores.test_between_layers import between_layers
from tests.cores.test_helium import composite_ops, overridden_ops
from tests.cores.test_wide_sums import wide_layers
from tests.support.exported import SANITIZERS, run_exported
from tests.support.table import SEEDS, assert_matches

CORES = ["cortex-m0", "cortex-m55", "rv32imc", "esp32", "esp32s3"]


@pytest.mark.parametrize("core", CORES)
@pytest.mark.slow
def test_the_plain_forms_are_exact_and_stay_in_bounds(core):
    counts = {INT8: 15, UINT8: 5, INT16: 5, FLOAT32: 5}
    layers = [op for dtype, count in counts.items() for op in edge_layers(dtype, count, SEEDS)]
    layers += wide_layers(3)
    others = [*overridden_ops(SEEDS, 1), *composite_ops(SEEDS, 1)] if core == "cortex-m55" else []
    others += between_layers(np.random.default_rng(SEEDS), 1) if core in ("rv32imc", "esp32") else []
    model = model_of([*layers, *others])
    runs = hard_inputs(np.random.default_rng(0), LoadedModel(model).main().inputs)
    reference = Interpreter(model, backend="numpy")

    for inputs, got in zip(runs, run_exported(model, runs, SANITIZERS, target=core), strict=True):
        assert_matches(got, reference.run(*inputs))
