"""Each instruction set's layers in the emulator: at tile edges, at extremes, at the overlap offset."""

import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from tests.cores.sweep import edge_layers, sweep
from tests.support.exported import needs_tools
from tests.support.table import SEEDS

pytestmark = needs_tools

CORES = ["cortex-m0", "cortex-m3", "cortex-m4", "cortex-m55", "rv32imc", "esp32", "esp32s3"]


@pytest.mark.parametrize("core", CORES)
def test_layers_of_every_type_are_exact(core):
    counts = {INT8: 60, UINT8: 15, INT16: 15, FLOAT32: 15}
    sweep([op for dtype, count in counts.items() for op in edge_layers(dtype, count, SEEDS)], core)
