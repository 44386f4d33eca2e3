"""The host's bands of rows. Small sizes stand in for the caches', so that small networks get them."""

import numpy as np
import pytest

from onert_py.analysis import plan_memory
from onert_py.base.arrays import INT8
from onert_py.compiler import pipeline
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.schedule import caching
from onert_py.compiler.schedule.loop import RowLoop
from onert_py.cores.host.core import host_target
from onert_py.executor.extension import instruction_sets
from tests.support.models import Graph, build_model
from tests.support.row_networks import Network, random_network
from tests.support.table import SEEDS, assert_matches, load, random_inputs

pytestmark = pytest.mark.skipif(not instruction_sets(), reason="needs the C core")


def loops(model, isa):
    steps = pipeline.compile(LoadedModel(model).main(), host_target(isa)).program.steps
    return sum(isinstance(step.params, RowLoop) for step in steps)


@pytest.mark.parametrize("band_bytes", [1, 2000, 100_000])
def test_random_networks_give_the_numpy_kernels_outputs(monkeypatch, band_bytes):
    monkeypatch.setattr(pipeline, "_LARGE_BYTES", 600)
    monkeypatch.setattr(caching, "_BAND_BYTES", band_bytes)
    found = 0
    for seed in range(3 * SEEDS):
        model = random_network(seed)
        inputs = random_inputs(np.random.default_rng(seed), model)
        expected = load(model, "numpy").run(*inputs)
        for isa in instruction_sets():
            found += loops(model, isa)
            net = load(model, isa)
            assert_matches(net.run(*inputs), expected, label=f"seed {seed} on {isa}")
            assert_matches([y[3] for y in net.run_batch([inputs] * 5)], expected)
    assert found or band_bytes > 2000


def test_a_tensor_that_outgrows_the_cache_is_never_whole_unless_it_is_traced():
    net = Network(np.random.default_rng(0), INT8)
    x = net.tensor((1, 512, 256, 2))
    wide = net.window(x, "CONV_2D", 1, 64)
    model = build_model(Graph(net.ops, [x], [net.window(wide, "CONV_2D", 1, 2)]))
    inputs, interpreter = random_inputs(np.random.default_rng(0), model), load(model, instruction_sets()[-1])
    *_, between, last = interpreter.trace(*inputs).values()

    assert plan_memory(model, "host").total_bytes < between.nbytes / 2
    assert_matches(interpreter.run(*inputs), [last])
