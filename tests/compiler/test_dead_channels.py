"""Drawn chains of layers whose weights pass over some channels, against outside runtimes."""

from dataclasses import replace

import numpy as np
import pytest

import onert_py
from onert_py.analysis.profiling import profile
from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.cores.host.core import host_target
from onert_py.cores.table import device_target
from onert_py.graph import Padding
from tests.support.exported import run_exported
from tests.support.layers import Geometry, pick, random_layer
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.oracles import litert, tflm
from tests.support.table import ENGINES, SEEDS, assert_matches, load, random_inputs

WINDOW = {"padding": Padding.SAME, "stride_h": 1, "stride_w": 1}


def layer(rng, op, x, weights, live=None, dead_weight=0.0):
    """Only the input channels in `live` get weights that count."""
    y = (*x.shape[:-1], weights[3 if op == "DEPTHWISE_CONV_2D" else 0])
    options = {"keep_num_dims": True} if op == "FULLY_CONNECTED" else WINDOW
    options = options | ({"depth_multiplier": y[-1] // x.shape[-1]} if op == "DEPTHWISE_CONV_2D" else {})
    form = {"weight_type": INT8 if x.dtype == INT16 else x.dtype}
    form |= {"symmetric": False, "per_channel": False} if x.dtype == UINT8 else {}
    form |= {"per_channel": False} if op == "FULLY_CONNECTED" else {}
    drawn = random_layer(rng, Geometry(op, x.shape, weights, y, options), x.dtype, **form)
    if x.dtype == FLOAT32:
        np.clip(drawn.weights.data, -1, 1, out=drawn.weights.data)
    if live is not None:
        nothing = dead_weight if x.dtype == FLOAT32 else drawn.weights.zero_point
        drawn.weights.data[..., np.setdiff1d(np.arange(weights[-1]), live)] = nothing
    if x.scale:
        drawn.bias.scale = np.float32(x.scale) * drawn.weights.scale
    return Op(op, [x, drawn.weights, drawn.bias], [drawn.y], options)


def between(rng, x):
    """A step that keeps channels apart."""
    kind = pick(rng, "DEPTHWISE_CONV_2D", "MAX_POOL_2D", "AVERAGE_POOL_2D", "RELU", "RESHAPE")
    if kind == "DEPTHWISE_CONV_2D":
        return layer(rng, kind, x, (1, 3, 3, x.shape[-1]))
    if kind == "RESHAPE":
        shape = (1, x.shape[2], x.shape[1], x.shape[3])
        return Op(kind, [x, const(shape)], [replace(x, shape=shape)])
    window = {"filter_height": 2, "filter_width": 2} | WINDOW
    return Op(kind, [x], [replace(x)], window if "POOL" in kind else None)


def source(dtype, depth=5):
    return T(dtype, (1, 4, 6, depth), *(() if dtype == FLOAT32 else (2.0 ** (2 - 8 * dtype.itemsize), 0)))


def clamped(x):
    """A float input may be infinite, and then no channel of the first layer is dead."""
    return Op("RELU6", [x], [replace(x)])


def model_of(ops, *more_outputs):
    return build_model(Graph(ops, ops[0].inputs[:1], [*ops[-1].outputs, *more_outputs]))


def depths(model, target=None):
    stages = compile(LoadedModel(model).main(), target or host_target(None)).program.stages
    found = {node.index: stage.step.outputs[0].shape[-1] for stage in stages for node in stage.nodes}
    return [found[index] for index in sorted(found)]


@pytest.mark.parametrize("dtype", [INT8, UINT8, INT16, FLOAT32])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_only_the_channels_that_count_are_computed(dtype, seed):
    rng, live, wanted = np.random.default_rng(seed), None, []
    ops = [clamped(source(dtype)) if dtype == FLOAT32 else Op("", [], [source(dtype)])]
    for channels in (*rng.integers(25, 50, 2).tolist(), 6):
        (x,), op = ops[-1].outputs, pick(rng, "CONV_2D", "FULLY_CONNECTED")
        taps = (pick(rng, 1, 3), pick(rng, 1, 2)) if op == "CONV_2D" else ()
        ops.append(layer(rng, op, x, (channels, *taps, x.shape[-1]), live))
        live = rng.permutation(channels)[: rng.integers(1, 20)]
        for _ in range(rng.integers(3)):
            following = between(rng, *ops[-1].outputs)
            # Another pass would make one view of two.
            if not following.name == ops[-1].name == "RESHAPE":
                ops.append(following)
        wanted += [min(-(-len(live) // 8) * 8, channels)] * (len(ops) - 1 - len(wanted))
    model, wanted = (model_of(ops), [5, *wanted]) if dtype == FLOAT32 else (model_of(ops[1:]), wanted)
    runs = [random_inputs(rng, model)]
    (expected,) = (tflm if dtype in (INT8, INT16) else litert)(model, runs)

    assert depths(model) == depths(model, device_target()) == wanted
    for engine in ENGINES:
        assert_matches(load(model, engine).run(*runs[0]), expected, label=engine)
    if not seed:
        assert_matches(run_exported(model, runs)[0], expected, label="the export")


def pair(rng, dtype=INT8, first=(32, 1, 1, 4), op="CONV_2D", **reader):
    producer = layer(rng, op, source(dtype, 4), first)
    return [producer, layer(rng, "CONV_2D", *producer.outputs, (3, 1, 1, 32), live=[3, 17], **reader)]


def test_a_filter_that_is_itself_dead_keeps_no_channel_alive():
    rng = np.random.default_rng(0)
    first = layer(rng, "CONV_2D", source(INT8), (32, 1, 1, 5))
    second = layer(rng, "CONV_2D", *first.outputs, (32, 1, 1, 32))
    second.inputs[1].data[:8, ..., 8:] = 0
    third = layer(rng, "CONV_2D", *second.outputs, (3, 1, 1, 32), live=range(8))

    assert depths(model_of([first, second, third])) == [8, 8, 3]


def test_channels_stay_that_are_an_output_or_belong_to_a_group():
    rng = np.random.default_rng(0)
    ops = pair(rng)

    assert depths(model_of(ops)) == [8, 3]
    assert depths(model_of(ops, *ops[0].outputs)) == [32, 3]
    assert depths(model_of(pair(rng, first=(32, 1, 1, 2)))) == [32, 3]
    assert depths(model_of(pair(rng, first=(1, 3, 3, 32), op="DEPTHWISE_CONV_2D"))) == [32, 3]


def float_pair(dead_weight, is_clamped=True):
    ops = pair(np.random.default_rng(0), FLOAT32, dead_weight=dead_weight)
    first = clamped(source(FLOAT32, 4))
    ops[0].inputs[0] = first.outputs[0]
    return [first, *ops] if is_clamped else ops


@pytest.mark.parametrize(("weight", "kept"), [(0, 8), (1e-30, 8), (1e-9, 32), (np.nan, 32), (np.inf, 32)])
def test_a_float_weight_counts_unless_it_is_negligible(weight, kept):
    assert depths(model_of(float_pair(weight))) == [4, kept, 3]


def test_small_weights_count_in_a_filter_that_has_no_larger_number():
    ops = float_pair(1e-30)
    ops[2].inputs[1].data[1], ops[2].inputs[2].data[1] = 1e-30, 0

    assert depths(model_of(ops)) == [4, 32, 3]


@pytest.mark.parametrize("dead_weight", [0, 1e-30, 1e-20])
@pytest.mark.parametrize("huge", ["input", "weights", "bias"])
@pytest.mark.parametrize("value", [1e20, 1e30, 3e38, np.inf, np.nan])
def test_a_tiny_weight_counts_where_its_channel_can_be_huge(dead_weight, huge, value):
    ops = float_pair(dead_weight, is_clamped=huge != "input")
    x, (_, weights, bias) = np.ones((1, 4, 6, 4), FLOAT32), ops[-2].inputs
    # Only a channel that looks dead meets the last input.
    weights.data[..., 3], weights.data[30] = 0, 0.25
    {"input": x[..., 3], "weights": weights.data[30, ..., 3], "bias": bias.data[30:31]}[huge][...] = value
    model = model_of(ops)

    ((expected,),) = tflm(model, [[x]])

    for engine in ENGINES:
        np.testing.assert_allclose(load(model, engine).run(x)[0], expected, 1e-4, 1e-4, err_msg=engine)


def test_a_profile_and_a_trace_show_the_model_as_it_is():
    model = model_of(pair(np.random.default_rng(0), INT8))
    traced = onert_py.Interpreter(model).trace(*random_inputs(np.random.default_rng(0), model))

    assert profile(model, seconds=0.01).macs == 24 * (4 * 32 + 32 * 3)
    assert (1, 4, 6, 32) in [value.shape for value in traced.values()]
