"""Weights of few bits stay so in flash: in look-up tables, by rows, in loops and inside other operators."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.flash import smallest_or_fitting
from onert_py.export.planning import device_image
from onert_py.export.sources import model_sources
from onert_py.graph import Padding
from onert_py.kernels.target import MOST_COMPACT
from tests.cases.recurrent import SEQUENCE_LSTM, lstm_model
from tests.cores.sweep import WEIGHT_TYPES, convolution, dense, hard_inputs
from tests.support.control import counted_loop
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.layers import Geometry, activation, pick, random_layer, random_weights
from tests.support.lstm import Features, random_lstm
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.narrow_networks import (
    compressed,
    embedding,
    four_bits,
    from_tables,
    in_four_bits,
    keyword_network,
    side_by_side,
    stored_bytes,
)
from tests.support.table import SEEDS, assert_matches

pytestmark = needs_tools
OTHER_CORES = "cortex-m0", "cortex-m3", "cortex-m55", "rv32imc", "esp32", "esp32s3"


def image_of(model, core="cortex-m4", **target):
    return device_image(LoadedModel(model).main(), replace(device_target(core), **target))


def constant_bytes(image):
    return model_sources(image, "net").constants.nbytes


def kernels(image):
    return {call.kernel for call in image.calls()}


def assert_exact(model, image, folder, runs=None):
    runs = runs or hard_inputs(np.random.default_rng(0), image.program.inputs)
    core, reference = TARGETS[image.compiled.target.core.name], Interpreter(model, backend="numpy")
    for inputs, result in zip(runs, Firmware(image, core, folder, ["-Werror"]).run(runs), strict=True):
        assert result.status == 0
        assert_matches(result.outputs, reference.run(*inputs))


def layer_op(rng, geometry, dtype=INT8):
    is_signed = dtype != UINT8
    layer = random_layer(
        rng, geometry, dtype, WEIGHT_TYPES[dtype], per_channel=is_signed, symmetric=is_signed
    )
    return Op(geometry.op, [layer.x, layer.weights, layer.bias], [layer.y], geometry.options)


@pytest.mark.parametrize("core", ["cortex-m0", "esp32"])
def test_weights_from_tables_give_the_same_values(core, tmp_path):
    rng, ops = np.random.default_rng(SEEDS), []
    for number in range(21):
        channels, depth = pick(rng, 9, 16, 17, 21, 35), pick(rng, 13, 16, 31)
        geometry = (
            convolution((1, 2, 3, depth), (3, 3), channels),
            convolution((1, 2, 2, 2 * depth), (2, 2), channels, groups=2),
            convolution((1, 2, 2, 3 * depth), (5, 5), 1, depthwise=True),
            dense(3, 9 * depth, channels),
            dense(1, 9 * depth, channels),
            dense(1, 23 * depth, channels),
        )[number % 6]
        op = layer_op(rng, geometry, pick(rng, INT8, INT8, INT16, FLOAT32))
        ops += compressed(rng, op, 1 + number % 7, per_channel=pick(rng, False, True))
    image = image_of(model := side_by_side(ops), core, compactness=MOST_COMPACT)
    assert kernels(image) >= {"om_unpack_indexed", "om_add_indexed_bytes_s8"}
    assert_exact(model, image, tmp_path)


@pytest.mark.parametrize("core", [*OTHER_CORES, "cortex-m4"])
def test_a_cores_own_kernels_read_weights_from_tables(core, tmp_path):
    rng, ops = np.random.default_rng(SEEDS), []
    for bits, channels, depth in zip(
        range(1, 7), (16, 18, 35, 32, 21, 20), (13, 16, 30, 32, 48, 64), strict=True
    ):
        op = layer_op(rng, convolution((1, 2, 3, depth), (3, 3), channels))
        ops += compressed(rng, op, bits, per_channel=bits != 3)
    image = image_of(model := side_by_side(ops), core, compactness=1)
    assert "om_dense_s8" not in kernels(image) and constant_bytes(image) < 1.25 * stored_bytes(ops)
    assert_exact(model, image, tmp_path)


def test_each_row_of_a_loop_reads_the_same_indices(tmp_path):
    rng = np.random.default_rng(0)
    model = side_by_side(compressed(rng, layer_op(rng, dense(3, 256, 16)), 2, per_channel=False))
    image = image_of(model, compactness=MOST_COMPACT, step_work=256 * 16 + 1000)
    assert "om_add_indexed_bytes_s8" in kernels(image)
    assert_exact(model, image, tmp_path)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("bits", range(1, 8))
@pytest.mark.parametrize("geometry", [dense(1, 2048, 16), convolution((1, 3, 3, 256), (3, 3), 32)])
def test_weights_from_tables_are_as_small_as_in_the_file(geometry, bits, per_channel):
    rng = np.random.default_rng(0)
    ops = compressed(rng, layer_op(rng, geometry), bits, per_channel)
    image = image_of(side_by_side(ops), compactness=MOST_COMPACT)
    # Each channel has a bias, a multiplier and a shift too.
    assert constant_bytes(image) < stored_bytes(ops) + 9 * geometry.y[-1] + 300


@pytest.mark.parametrize(
    ("dtype", "ram"),
    [(INT8, "min"), *(pytest.param(*x, marks=pytest.mark.slow) for x in [(INT8, None), (FLOAT32, "min")])],
)
def test_a_limit_on_flash_keeps_tables(dtype, ram, tmp_path):
    rng = np.random.default_rng(0)
    ops, model = keyword_network(lambda op: compressed(rng, op, 3, per_channel=True), dtype)
    target = replace(device_target("cortex-m4"), ram=ram, flash=stored_bytes(ops) + 3000)
    image, _ = smallest_or_fitting(LoadedModel(model).main(), target, size_of=constant_bytes)
    assert constant_bytes(image) <= target.flash
    assert_exact(model, image, tmp_path)


@pytest.mark.parametrize("core", ["cortex-m4", "rv32imc"])
def test_four_bit_weights_stay_so_by_rows(core, tmp_path):
    ops, model = keyword_network(lambda op: [in_four_bits(op)])
    weights = sum(op.inputs[1].data.size for op in ops)
    least = image_of(model, core, ram="min", compactness=1)
    assert "om_add_products_s8_s4" in kernels(least) and constant_bytes(least) < 0.6 * weights
    assert_exact(model, least, tmp_path)


def test_layers_that_run_by_rows_unpack_where_the_arena_has_room(tmp_path):
    rng = np.random.default_rng(0)
    shapes = convolution((1, 32, 8, 16), (3, 3), 192), convolution((1, 32, 8, 192), (1, 1), 8)
    first, second = (in_four_bits(layer_op(rng, geometry)) for geometry in shapes)
    first.outputs = second.inputs[:1]
    model = build_model(Graph([first, second], first.inputs[:1], second.outputs))
    tight = image_of(model, "rv32imc", ram="min")
    roomy = image_of(model, "rv32imc", ram=tight.arena_bytes + 9000)
    assert len(roomy.compiled.stages) == 1 and roomy.arena_bytes <= tight.arena_bytes + 9000
    assert constant_bytes(roomy) < constant_bytes(tight) - 12000
    assert_exact(model, roomy, tmp_path)


def test_under_both_limits_the_layers_that_have_room_unpack():
    rng = np.random.default_rng(0)
    shapes = dense(4, 64, 64), convolution((1, 2, 2, 256), (3, 3), 8)
    ops = [each for geometry in shapes for each in compressed(rng, layer_op(rng, geometry), 2, False)]
    plain = image_of(model := side_by_side(ops), ram="min")
    target = replace(device_target("cortex-m4"), ram=plain.arena_bytes + 1500, flash=1)
    image, least = smallest_or_fitting(LoadedModel(model).main(), target, size_of=constant_bytes)
    assert image.arena_bytes <= target.ram and least < constant_bytes(plain) - 2500


@pytest.mark.slow
def test_looking_weights_up_stays_in_bounds():
    rng = np.random.default_rng(0)
    ops, model = keyword_network(lambda op: compressed(rng, op, 5, per_channel=True))
    runs = hard_inputs(rng, LoadedModel(model).main().inputs)
    results = run_exported(model, runs, SANITIZERS, flash=stored_bytes(ops) + 8000)
    for inputs, got in zip(runs, results, strict=True):
        assert_matches(got, Interpreter(model, backend="numpy").run(*inputs))


def four_bit_lstm(rng):
    x = activation(rng, INT8, (1, 3, 96), span=4)
    lstm = random_lstm(rng, x, 1, INT8, Features(), cells=64)
    lstm.weights[:8] = map(four_bits, lstm.weights[:8])
    for bias in lstm.weights[11:15]:
        bias.data, bias.scale = bias.data >> 4, bias.scale * 16
    return lstm_model(SEQUENCE_LSTM, x, lstm), 4 * 64 * (96 + 64)


def four_bit_loop(rng):
    op = in_four_bits(layer_op(rng, convolution((1, 3, 3, 192), (1, 1), 192)))

    def body(x):
        y = replace(x)
        return [Op(op.name, [x, *op.inputs[1:]], [y], op.options)], [y]

    return build_model(*counted_loop(op.inputs[:1], body)), op.inputs[1].data.size


def four_bit_product(rng):
    x, y = activation(rng, INT8, (1, 8, 128), span=4), activation(rng, INT8, (1, 8, 256), span=16)
    weights = four_bits(random_weights(rng, INT8, (128, 256), 0.1))
    return side_by_side([Op("BATCH_MATMUL", [x, weights], [y])]), weights.data.size


def four_bit_transposed_convolution(rng):
    options = {"padding": Padding.SAME, "stride_h": 2, "stride_w": 2}
    geometry = Geometry("TRANSPOSE_CONV", (1, 3, 3, 32), (64, 4, 4, 32), (1, 6, 6, 64), options)
    op = in_four_bits(layer_op(rng, geometry))
    x, weights, bias = op.inputs
    return side_by_side([replace(op, inputs=[const(geometry.y), weights, x, bias])]), weights.data.size


@pytest.mark.parametrize("core", ["rv32imc", "cortex-m4"])
@pytest.mark.parametrize(
    "build", [four_bit_lstm, four_bit_loop, four_bit_product, four_bit_transposed_convolution]
)
def test_four_bit_weights_stay_so_inside_other_operators(build, core, tmp_path):
    model, weights = build(rng := np.random.default_rng(0))
    image = image_of(model, core)
    assert constant_bytes(image) < 0.7 * weights
    runs = hard_inputs(rng, image.program.inputs)
    if build is four_bit_loop:
        runs = [[np.array([2], np.int32), x] for _, x in runs]
    assert_exact(model, image, tmp_path, runs)


def with_zero_points(rng, shape, scale):
    """As Circle's quantizer gives them: uint4, with a scale and a zero point for each row."""
    scales, zero_points = rng.uniform(scale, 2 * scale, shape[0]), rng.integers(0, 16, shape[0])
    return T(UINT8, shape, scales, zero_points, data=rng.integers(0, 16, shape).astype(UINT8), stored="UINT4")


def test_uint4_weights_with_zero_points_take_four_bits(tmp_path):
    rng, ops = np.random.default_rng(0), []
    for rows in (1, 3):
        x, y = T(INT16, (rows, 301), 1e-4), T(INT16, (rows, 37), 1e-3)
        ops.append(Op("FULLY_CONNECTED", [x, with_zero_points(rng, (37, 301), 0.02), None], [y]))
    image = image_of(model := side_by_side(ops, "circle"), compactness=MOST_COMPACT)
    assert constant_bytes(image) < 0.6 * 2 * 37 * 301
    assert_exact(model, image, tmp_path)


@pytest.mark.parametrize("compactness", [0, 1])
def test_embeddings_stay_narrow(compactness, tmp_path):
    rng, shape = np.random.default_rng(0), (60, 259)
    tables = [random_weights(rng, dtype, shape, 1) for dtype in (INT8, INT8, FLOAT32)]
    decodes = [from_tables(rng, tables[1], 3, axis=0), from_tables(rng, tables[2], 5, axis=None)]
    narrow = [
        embedding(four_bits(tables[0])),
        embedding(with_zero_points(rng, shape, 0.1), y=T(INT16, (5, shape[1]), 1e-4)),
        embedding(with_zero_points(rng, shape, 0.1), "EMBEDDING_LOOKUP", T(FLOAT32, (5, shape[1]))),
    ]
    ops = [*narrow, *decodes, *(embedding(*op.outputs) for op in decodes)] if compactness else narrow
    image = image_of(model := side_by_side(ops, "circle"), "cortex-m0", compactness=compactness)
    assert constant_bytes(image) < stored_bytes(ops) + 0.6 * len(narrow) * tables[0].data.size
    indices = [np.array([0, 59, *rng.integers(0, 60, 3)], np.int32) for _ in image.program.inputs]
    assert_exact(model, image, tmp_path, [indices])
