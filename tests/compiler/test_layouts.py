"""Transposes cancel, shuffles and batch norms fold, and the outputs stay those of the model as written."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.cores.table import device_target
from onert_py.graph import Activation
from onert_py.ops.movement.gather import gather
from onert_py.ops.movement.reorderings import moves_elements
from onert_py.quantize.folding import folded
from tests.support.control import assign, read, resource
from tests.support.models import Op, T, const
from tests.support.oracles import tflm
from tests.support.table import ENGINES, SEEDS, assert_matches, load, random_inputs
from tests.support.torch_networks import (
    TorchNetwork,
    residual,
    shufflenet_v1,
    shufflenet_v2,
)


def compiled_stages(model, values=None):
    """For a device, so every step has C. `trace` runs the model as it was written, and is the reference."""
    values = values or random_inputs(np.random.default_rng(0), model)
    traced = load(model, "numpy").trace(*values)
    for engine in ENGINES:
        net = load(model, engine)
        assert_matches(net.run(*values), [traced[spec.name] for spec in net.outputs], label=engine)
    return compile(LoadedModel(model).main(), device_target(None)).program.stages


def transposed_values(stages):
    moving = [each.step for each in stages if moves_elements(each.step) or each.step.kernel is gather]
    return sum(step.outputs[0].size for step in moving)


def operators(stages):
    return [stage.node.op for stage in stages]


@pytest.mark.parametrize("dtype", [FLOAT32, INT8, INT16])
def test_only_the_input_of_a_residual_network_is_transposed(dtype):
    model = residual(dtype)
    stages = compiled_stages(model)

    assert transposed_values(stages) == 3 * 12 * 10
    assert {node.index for stage in stages for node in stage.nodes} == set(
        range(len(LoadedModel(model).main().stages))
    )
    if dtype == FLOAT32:
        assert operators(stages) == [
            "TRANSPOSE",
            "CONV_2D",
            "CONV_2D",
            "CONV_2D",
            "ADD",
            "CONV_2D",
            "MEAN",
            "FULLY_CONNECTED",
            "SOFTMAX",
        ]


def add_random_operator(net, values):
    """On an earlier image, whose axes are in PyTorch's order."""
    rng = net.rng
    x = net.last = values[-1 - min(int(rng.geometric(0.7)) - 1, len(values) - 1)]
    shape, axis = np.array(x.shape), int(rng.integers(1, 4))
    along, margins = (
        np.arange(4) == axis,
        rng.integers(0, 2, (4, 2), np.int32) * (np.array(x.shape) > 1)[:, None],
    )
    match rng.integers(14):
        case 0 | 1 | 2:
            return net.channels_last(1, int(rng.choice([1, 4, 6])))
        case 3:
            return net.by_channel(rng.choice(["MUL", "ADD", "SUB"]))
        case 4:
            return net.moved(rng.choice(["RELU", "RELU6", "RELU_N1_TO_1"]), [x], shape)
        case 5:
            fits = [
                y for y in values if all(size in (1, own) for size, own in zip(y.shape, shape, strict=True))
            ]
            return net._add("ADD", [x, fits[rng.integers(len(fits))]], net._tensor(x.shape))
        case 6:
            name = rng.choice(["PAD", "MIRROR_PAD"])
            return net.moved(name, [x, margins.astype(np.int32)], shape + margins.sum(axis=1))
        case 7:
            return net.moved("CONCATENATION", [x, x], shape * (1 + along), axis=axis)
        case 8:
            axes = sorted({axis, min(axis + int(rng.integers(2)), 3)})
            kept = [1 if each in axes else size for each, size in enumerate(shape)]
            if rng.integers(2):
                return net.moved("MEAN", [x, axes], kept, keep_dims=True)
            net.moved("REDUCE_MAX", [x, axes], np.delete(shape, axes))
            return net.reshape(*map(int, kept))
        case 9:
            sizes = shape - margins[:, 0]
            return net.moved("SLICE", [x, margins[:, 0].tolist(), sizes.tolist()], sizes)
        case 10:
            strides = np.where(along, rng.choice([-1, 2]), 1).tolist()
            sizes = [-(-size // abs(stride)) for size, stride in zip(x.shape, strides, strict=True)]
            masks = {"begin_mask": 1 << axis, "end_mask": 1 << axis}
            return net.moved("STRIDED_SLICE", [x, [0] * 4, list(x.shape), strides], sizes, **masks)
        case 11 if shape[axis] % 2 == 0:
            halves = [replace(x, shape=tuple((shape // (1 + along)).tolist())) for _ in range(2)]
            net.ops.append(Op("SPLIT", [const(axis), x], halves, {"num_splits": 2}))
            values.append(halves[0])
            return halves[1]
        case 12 if shape[1] % 2 == 0:
            return net.shuffle(2, as_gather=bool(rng.integers(2)))
    return net.transpose((0, *(1 + rng.permutation(3)).tolist()))


def random_model(seed, dtype):
    net = TorchNetwork(dtype, 4, 3, 6)
    net.rng, values = np.random.default_rng(seed), [net.input]
    for _ in range(10):
        values.append(add_random_operator(net, values))
    return net.model(*dict.fromkeys([values[-1], values[net.rng.integers(5, len(values))]]))


@pytest.mark.parametrize("dtype", [FLOAT32, INT8])
def test_drawn_graphs_keep_their_outputs_and_transpose_less(dtype):
    before = after = 0
    for seed in range(6 * SEEDS):
        model = random_model(seed, dtype)
        before += transposed_values(LoadedModel(model).main().stages)
        after += transposed_values(compiled_stages(model))
    assert after < 0.6 * before


def test_the_quantizer_writes_drawn_graphs_back_as_they_compute():
    for seed in range(6 * SEEDS):
        model = random_model(seed, FLOAT32)
        values, simpler = random_inputs(np.random.default_rng(0), model), folded(LoadedModel(model)).content
        net = load(simpler, "numpy")
        traced = net.trace(*values)
        assert_matches([traced[spec.name] for spec in net.outputs], load(model, "numpy").run(*values))


def test_the_conditions_of_a_select_of_rows_stay_with_their_rows():
    net = TorchNetwork(FLOAT32, 3, 3)
    net.reshape(3, 3)
    x = net.transpose((1, 0))
    net._add("SELECT", [const([True, False, False], BOOL), x, const(np.zeros((3, 3)), FLOAT32)], replace(x))
    net.transpose((1, 0))

    assert "SELECT" in operators(compiled_stages(net.model()))


def test_the_value_of_a_pad_may_have_more_axes_than_what_it_pads():
    net = TorchNetwork(FLOAT32, 3, 4)
    net.transpose((0, 2, 1))
    net.moved("PADV2", [net.last, [[0, 0], [1, 0], [0, 2]], np.float32([[[[7]]]])], (1, 5, 5))
    net.transpose((0, 2, 1))

    assert transposed_values(compiled_stages(net.model())) == 0


def test_a_thousand_transposes_that_cannot_merge_still_load():
    net = TorchNetwork(FLOAT32, 2, 3)
    for _ in range(1000):
        net.transpose((0, 2, 1))
        net.reshape(1, 2, 3)
    for _ in range(2):
        net.moved("NEG", [net.last], net.last.shape)
        net.transpose((0, 2, 1))
    x = np.arange(6, dtype=FLOAT32).reshape(1, 2, 3)

    # Four of them put the six values back in order.
    np.testing.assert_array_equal(load(net.model(), "numpy").run(x)[0], x)


def test_a_shuffle_does_not_turn_a_bitcast_into_a_cast():
    net = TorchNetwork(FLOAT32, 4)
    net.moved("GATHER", [net.last, [2, 0, 3, 1]], (1, 4), axis=1)
    net._add("BITCAST", [net.last], T(INT32, (1, 4)))
    net._add("CAST", [net.last], T(FLOAT32, (1, 4)))
    net.dense(3)

    assert "GATHER" in operators(compiled_stages(net.model()))


@pytest.mark.parametrize("as_gather", [False, True])
@pytest.mark.parametrize("dtype", [FLOAT32, INT8])
def test_shuffles_between_splits_and_joins_go_into_the_weights(dtype, as_gather):
    stages = compiled_stages(shufflenet_v2(dtype, as_gather, half=6))

    assert transposed_values(stages) == 3 * 16 * 16
    assert operators(stages).count("CONCATENATION") == 1


def test_shuffles_between_grouped_convolutions_stay():
    assert transposed_values(compiled_stages(shufflenet_v1(INT8))) == 3 * 16 * 16 + 3 * 60 * 8 * 8


@pytest.mark.parametrize(("first_groups", "second_groups", "left"), [(1, 2, 0), (2, 1, 0), (2, 2, 1)])
def test_any_order_of_channels_folds_into_a_whole_layer_on_either_side(first_groups, second_groups, left):
    net = TorchNetwork(INT8, 4, 4, 6)
    net.conv((1, 1), 12 // first_groups, groups=first_groups)
    net.pool("MAX_POOL_2D", 2, 2)
    net.moved("GATHER", [net.last, net.rng.permutation(12) - 5], net.last.shape, axis=3)
    net.conv((3, 3), 1, depthwise=True)
    net.conv((1, 1), 4, groups=second_groups)

    assert operators(compiled_stages(net.model())).count("GATHER") == left


def test_a_dense_layer_takes_a_flattened_image_in_any_order():
    net = TorchNetwork(INT8, 1, 5, 4)
    net.channels_last(3, 6)
    net.flatten()
    net.dense(7)

    assert transposed_values(compiled_stages(net.model())) == 0


def scaled_layer(factors, clamp=None, before=None):
    net = TorchNetwork(FLOAT32, 2, 1, 3)
    if before:
        net.moved(before, [net.last], net.last.shape)
    net.channels_last(1, 2)
    net.by_channel("MUL", factors)
    net.by_channel("ADD")
    if clamp:
        net.moved(clamp, [net.last], net.last.shape)
    return net.model()


@pytest.mark.parametrize(
    ("factors", "clamp", "before", "folds"),
    [
        ([0.5, 3], None, None, False),
        ([0.5, 3], "RELU", None, False),
        ([0.5, -3], "RELU6", None, True),
        ([2, -3], None, None, True),
        ([0, 1], "RELU6", None, False),
        ([0, 0.5], None, "RELU6", True),
        ([np.inf, 1], None, "RELU6", False),
        ([np.nan, 1], None, "RELU6", False),
    ],
)
def test_a_factor_folds_only_where_infinities_and_nan_come_out_the_same(factors, clamp, before, folds):
    model = scaled_layer(factors, clamp, before)
    values = [np.float32([[np.inf, -np.inf, np.nan], [1, 2, 3]]).reshape(1, 2, 1, 3)]
    with np.errstate(all="ignore"):
        traced = load(model, "numpy").trace(*values)
    for net in (load(model, engine) for engine in ENGINES):
        np.testing.assert_allclose(net.run(*values)[0], traced[net.outputs[0].name], rtol=1e-5)

    assert (
        "MUL" not in operators(compile(LoadedModel(model).main(), device_target(None)).program.stages)
    ) == folds


def test_a_logarithm_can_bring_an_infinity_to_a_layer():
    net = TorchNetwork(FLOAT32, 2, 1, 3)
    for name in ("RELU6", "LOG"):
        net.moved(name, [net.last], net.last.shape)
    net.channels_last(1, 2)
    net.by_channel("MUL", [0.25, 0.5])

    assert "MUL" in operators(
        compiled_stages(net.model(), [np.float32([0, 1, 2, 3, 4, 5]).reshape(1, 2, 1, 3)])
    )


def test_a_factor_that_would_make_a_weight_overflow_stays():
    net = TorchNetwork(FLOAT32, 2)
    net.moved("RELU6", [net.last], (1, 2))
    net.moved("FULLY_CONNECTED", [net.last, np.float32([[1e20, 1]])], (1, 1))
    net.by_channel("MUL", [1e20])

    assert "MUL" in operators(compiled_stages(net.model(), [np.float32([[1e-20, 1]])]))


def test_nothing_folds_past_a_clamp_or_along_another_axis():
    net = TorchNetwork(FLOAT32, 4, 4, 4)
    net.conv((1, 1), 4, Activation.RELU6)
    net.by_channel("ADD", [2])
    net.conv((1, 1), 4, Activation.NONE)
    net.by_channel("MUL")

    assert operators(compiled_stages(net.model())) == ["CONV_2D", "ADD", "CONV_2D", "MUL"]


@pytest.mark.parametrize("make", [residual, shufflenet_v2])
def test_integers_stay_those_of_tflm(make):
    model = make(INT8)
    values = random_inputs(np.random.default_rng(0), model)

    np.testing.assert_array_equal(load(model, ENGINES[-1]).run(*values)[0], tflm(model, [values])[0][0])


@pytest.mark.parametrize("name", ["ADD", "MUL"])
def test_a_constant_for_each_channel_stays_with_it_in_an_image_of_as_many_pixels(name):
    net = TorchNetwork(INT8, 16, 4, 4)
    net.by_channel(name)

    assert operators(compiled_stages(net.model())) == [name]


def test_a_transpose_that_would_meet_nothing_stays_where_it_is():
    net = TorchNetwork(INT8, 1, 5, 4)
    net.channels_last(3, 6)
    net.by_channel("MUL")

    assert operators(compiled_stages(net.model()))[-2:] == ["TRANSPOSE", "MUL"]


def test_a_last_transpose_makes_way_for_a_batch_norm_to_fold():
    net = TorchNetwork(FLOAT32, 1, 5, 4)
    net.block(3, 6, "RELU6")

    assert operators(compiled_stages(net.model()))[-2:] == ["CONV_2D", "TRANSPOSE"]


@pytest.mark.parametrize("writer", ["TRANSPOSE", "RELU6", "ASSIGN_VARIABLE"])
def test_the_quantizer_keeps_what_is_stored_between_runs(writer):
    net = TorchNetwork(FLOAT32, 3, 3, 3)
    stored, variable = T(FLOAT32, net.input.shape, is_variable=writer != "ASSIGN_VARIABLE"), resource()
    if writer == "ASSIGN_VARIABLE":
        net.ops += [Op("VAR_HANDLE", [], [variable], {"shared_name": "v"}), read(variable, stored)]
    earlier = net.moved("RESHAPE", [stored, list(stored.shape)], stored.shape)
    net.join("ADD", net.input)
    result = net.block(1, 3, None)
    if writer == "ASSIGN_VARIABLE":
        net.ops.append(assign(variable, result))
    else:
        net.ops.append(Op(writer, [result, const([0, 1, 3, 2])][: 1 + (writer == "TRANSPOSE")], [stored]))
    net.last = earlier
    model = net.model(net.join("SUB", net.input))
    simpler = folded(LoadedModel(model))
    nets = [load(each, "numpy") for each in (simpler.content, model)]

    assert "MUL" not in operators(simpler.main().stages)
    outputs = [
        [each.run(*random_inputs(np.random.default_rng(0), model))[0] for _ in range(3)] for each in nets
    ]
    assert_matches(*outputs)
    assert not np.allclose(*outputs[0][:2])
