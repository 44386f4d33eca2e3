"""A model that takes a hop's rows gives what the whole model gives on each window."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.cores.table import device_target
from onert_py.errors import InputError
from onert_py.sliding import rewrite
from onert_py.sliding.fitting import streaming
from onert_py.sliding.hop import Hop
from onert_py.sliding.schedule import schedule_rows, smaller_schedules
from onert_py.sliding.time_axis import find_time_axis
from tests.support.models import Graph, T, build_model, one_op_model
from tests.support.row_networks import random_network
from tests.support.sliding_networks import (
    SignalNetwork,
    assert_same,
    hops_and_answers,
    signal_network,
    wavenet,
)

HOPS = (1, 2, 3, 4, 7)


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, slow))]


def check(model, rows, hop, axis=1, backend="native"):
    net = Interpreter(streaming(LoadedModel(model), hop).content, backend=backend)
    hops, answers = hops_and_answers(model, rows, hop.rows, axis)
    assert_same([net.run(*inputs) for inputs in hops], answers)


@pytest.fixture
def rings_on_odd_seeds(seed, monkeypatch):
    """These networks are too small for a ring to pay."""
    monkeypatch.setattr(rewrite, "suits_a_ring", lambda kept: seed % 2)


@pytest.mark.parametrize("seed", seeds(20, 80))
def test_random_networks_over_images(seed, rings_on_odd_seeds):
    model = random_network(seed)
    check(model, Interpreter(model).inputs[0].shape[1], Hop(HOPS[seed % 5], time_axis=1))


@pytest.mark.parametrize("seed", seeds(30, 120))
def test_random_networks_over_signals_whose_time_axis_is_found(seed, rings_on_odd_seeds):
    model, rows, axis = signal_network(seed)
    check(model, rows, Hop(HOPS[seed % 5]), axis, "native" if seed % 7 else "numpy")


@pytest.mark.parametrize("seed", seeds(4, 30))
def test_time_along_the_columns(seed, rings_on_odd_seeds):
    model = random_network(seed)
    shape = Interpreter(model).inputs[0].shape
    axis = len(shape) - 2
    check(model, shape[axis], Hop(1, time_axis=axis), axis)


@pytest.mark.parametrize("seed", seeds(4, 30))
def test_schedules_that_keep_less(seed, rings_on_odd_seeds):
    model, hop = random_network(seed), HOPS[seed % 2]
    loaded = LoadedModel(model)
    time = find_time_axis(loaded.main(), 1)
    hops, answers = hops_and_answers(model, time.rows, hop)
    smaller = smaller_schedules(schedule_rows(loaded.main(), time, hop))
    for schedule in list({each.kept_bytes: each for each in smaller}.values())[::2]:
        net = Interpreter(rewrite.rewritten(loaded, schedule, rings=True))
        assert_same([net.run(*inputs) for inputs in hops], answers)


@pytest.mark.parametrize("hop", [19, 20, 27])
def test_a_hop_about_as_long_as_the_window(hop):
    check(wavenet([1, 2], 20), 20, Hop(hop))


def test_a_run_computes_one_row_of_each_causal_layer():
    program = LoadedModel(streaming(LoadedModel(wavenet([1, 2, 4], 40)), Hop(1)).content).main()

    assert [step.macs for step in program.steps if step.macs] == [3 * 4 * 32, 3 * 32 * 32, 3 * 32 * 32]


@pytest.mark.parametrize("dtype", [INT8, FLOAT32])
def test_a_dilation_that_was_spread_over_the_batch_streams(dtype):
    net = SignalNetwork(np.random.default_rng(0), dtype)
    x = net.tensor((1, 50, 4))
    y = net.cropped(net.spread_over_the_batch(x, 4), range(30, 31))
    model = build_model(Graph(net.ops, [x], [y]))
    program = LoadedModel(streaming(LoadedModel(model), Hop(1)).content).main()

    assert sum(step.macs for step in program.steps) == 3 * 4 * 8
    check(model, 50, Hop(1))


def test_a_long_history_is_not_moved():
    model = wavenet([1, 128, 256], 800)
    program = LoadedModel(streaming(LoadedModel(model), Hop(1)).content).main()
    compiled = compile(program, device_target())

    assert sum(state.nbytes for state in program.states.values()) > 24_000
    assert max(y.nbytes for step in compiled.program.steps for y in step.outputs) < 200
    check(model, 800, Hop(1))


def test_a_hop_that_keeps_several_phases_is_told_of_a_better_one():
    model = next(x for x, *_ in map(signal_network, range(99)) if has_advice(x, 1))

    assert not has_advice(model, 12)


def has_advice(model, hop):
    return any("total stride" in note for note in streaming(LoadedModel(model), Hop(hop)).notes)


@pytest.mark.parametrize(
    ("shapes", "axis", "message"),
    [([(1, 1)], None, "window of time"), ([(1, 8)] * 2, None, "one input"), ([(1, 8)], 0, "cannot be time")],
)
def test_what_cannot_slide(shapes, axis, message):
    inputs = [T(np.float32, shape) for shape in shapes]
    model = one_op_model("ADD", (inputs * 2)[:2], T(np.float32, shapes[0]))

    with pytest.raises(InputError, match=message):
        streaming(LoadedModel(model), Hop(1, axis))


def test_a_queue_moves_within_its_variable():
    program = LoadedModel(streaming(LoadedModel(wavenet([1, 8], 40)), Hop(1)).content).main()
    compiled = compile(program, device_target())

    assert max(state.nbytes for state in program.states.values()) == 16 * 32
    assert max(y.nbytes for step in compiled.program.steps for y in step.outputs) <= 17 * 32
    assert not any(stage.node.op == "READ_VARIABLE" for stage in compiled.program.stages)
