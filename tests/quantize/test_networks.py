"""Whole networks, and the traps that converters fall into."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.analysis import quantize_model
from onert_py.base.arrays import FLOAT32
from onert_py.base.fidelity import fidelity
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import Activation, Padding
from onert_py.quantize.folding import folded
from tests.quantize.support import STEPS, Floats, drawn, operators, quantized, require_same_on_tflm
from tests.support import small_networks
from tests.support.models import Op, T, const
from tests.support.oracles import tflm

POOL = {"filter_height": 3, "filter_width": 3, "stride_h": 2, "stride_w": 2, "padding": Padding.VALID}


def residual_block():
    net = Floats((1, 6, 6, 3))
    skipped = net.conv(*net.inputs, 3, 16, fused_activation_function=Activation.RELU)
    x = net.add("ADD", skipped, net.conv(skipped, 16, 16))
    return net.model(net.dense(x, 576, 16))


def from_pytorch():
    """Each channels-last operator stands between transposes, with its batch norm outside them."""
    net = Floats((1, 3, 9, 7))
    to_last, to_first = [0, 2, 3, 1], [0, 3, 1, 2]

    def block(x, depth):
        x = net.add("TRANSPOSE", net.conv(net.add("TRANSPOSE", x, to_last), depth, 5), to_first)
        return net.add("RELU", net.add("ADD", net.add("MUL", x, net.weights(5, 1, 1)), net.weights(5, 1, 1)))

    x = block(*net.inputs, 3)
    x = net.add("CONCATENATION", x, net.add("ADD", x, block(x, 5)), axis=1)
    x = net.add("PAD", x, [[0, 0], [0, 0], [1, 0], [0, 2]])
    return net.model(net.dense(net.add("MEAN", x, [2, -1]), 10, 4))


def upsampling():
    net = Floats((1, 5, 4, 6))
    weights, steps = net.weights(7, 3, 4, 6), {"stride_h": 2, "stride_w": 3, "padding": Padding.SAME}
    return net.model(net.add("TRANSPOSE_CONV", [1, 10, 12, 7], weights, *net.inputs, net.weights(7), **steps))


def recurrent(activation, time_major=False):
    net = Floats((1, 2, 5))
    matrices = [const(net.weights(6, depth)) for depth in (5, 6) for _ in range(4)]
    biases, states = (
        [const(net.weights(6)) for _ in range(4)],
        [T(FLOAT32, (1 + time_major, 6), is_variable=True) for _ in "hc"],
    )
    inputs = [*net.inputs, *matrices, *[None] * 3, *biases, None, None, *states, *[None] * 4]
    options, y = {"fused_activation_function": activation, "time_major": time_major}, T(FLOAT32, (1, 2, 6))
    net.ops.append(Op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [y], options))
    return net.model(y)


@pytest.mark.parametrize(("scheme", "least"), [("int8", 34), ("16x8", 42), ("int4", 17)])
def test_each_scheme_runs_on_tflm_with_our_integers(scheme, least, tmp_path):
    model = residual_block()
    result = quantized(model, tmp_path, scheme=scheme)

    assert result.snr(model, drawn(model, seed=1)) > least
    assert result.report.float_operators == ()
    assert not {"QUANTIZE", "DEQUANTIZE"} & set(result.ops)
    assert len(result.content) < len(model) * (0.2 if scheme == "int4" else 0.32)
    require_same_on_tflm(result, drawn(model, seed=1))


@pytest.mark.parametrize(
    "make",
    [
        from_pytorch,
        upsampling,
        lambda: small_networks.along_time(FLOAT32),
        lambda: recurrent(Activation.TANH),
        lambda: recurrent(Activation.RELU),
    ],
    ids=["pytorch", "transposed", "depthwise, dilated and grouped", "lstm", "unrolled lstm"],
)
def test_a_network_quantizes_wholly(make, tmp_path):
    model = make()
    result = quantized(model, tmp_path, drawn(model, 200))

    assert result.report.float_operators == ()
    assert result.snr(model, drawn(model, seed=1)) > 28
    require_same_on_tflm(result, drawn(model, seed=1))


def test_transposes_cancel_and_batch_norms_fold():
    model = from_pytorch()
    content = folded(LoadedModel(model)).content

    kept = [op for op in operators(content) if op != "RESHAPE"]
    assert kept == [
        "TRANSPOSE",
        "CONV_2D",
        "CONV_2D",
        "ADD",
        "CONCATENATION",
        "PAD",
        "MEAN",
        "FULLY_CONNECTED",
    ]
    ours, theirs = (Interpreter(x).run_batch(drawn(model))[0] for x in (content, model))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_a_result_that_others_read_too_is_not_folded():
    net = Floats((1, 4))
    x = net.dense(*net.inputs, 4, 3)
    model = net.model(net.add("MUL", x, [1.0, 2, 3]), x)

    assert operators(folded(LoadedModel(model)).content) == ["FULLY_CONNECTED", "MUL"]


@pytest.mark.parametrize("lowest", [np.finfo(np.float32).min, -np.inf])
def test_padding_with_the_lowest_float_costs_nothing(lowest, tmp_path):
    net = Floats((1, 8, 8, 3))
    x = net.add("PADV2", net.conv(*net.inputs, 3, 4), [[0, 0], [1, 1], [1, 1], [0, 0]], np.float32([lowest]))
    model = net.model(net.add("MAX_POOL_2D", x, **POOL))

    assert quantized(model, tmp_path).snr(model, drawn(model, seed=1)) > 40


@pytest.mark.parametrize("scheme", ["int8", "16x8"])
@pytest.mark.parametrize("masked", [-1e4, -1e9, -np.inf])
def test_an_attention_mask_costs_nothing(masked, scheme, tmp_path):
    net = Floats((1, 6, 8))
    queries, keys, values = (net.dense(*net.inputs, 8, 8, keep_num_dims=True) for _ in range(3))
    mask = np.triu(np.full((6, 6), masked, np.float32), 1)
    scores = net.add("ADD", net.add("BATCH_MATMUL", queries, keys, adjoint_rhs=True), mask)
    model = net.model(net.add("BATCH_MATMUL", net.add("SOFTMAX", scores, beta=1.0), values))
    result = quantized(model, tmp_path, scheme=scheme)

    assert result.report.float_operators == ()
    assert result.snr(model, drawn(model, seed=1)) > 30
    require_same_on_tflm(result, drawn(model, seed=1))


def test_a_mask_that_is_computed_from_an_input_costs_nothing(tmp_path):
    net = Floats((1, 8), (1, 8))
    mask = net.add("MUL", net.add("SUB", np.float32(1), net.inputs[1]), np.float32(-1e9))
    model = net.model(net.add("SOFTMAX", net.add("ADD", net.dense(net.inputs[0], 8, 8), mask), beta=1.0))
    x = drawn(model)
    is_kept = (np.arange(8) <= np.arange(len(x))[:, None, None] % 8).astype(np.float32)
    result = quantized(model, tmp_path, [x, is_kept])

    assert result.report.float_operators == ()
    assert result.snr(model, list(zip(drawn(model, seed=1), is_kept, strict=True))) > 30


def test_a_layer_that_the_samples_leave_at_zero_still_works_for_others(tmp_path):
    net = Floats((1, 4))
    weights, bias = -np.abs(net.weights(5, 4)), np.zeros(5, np.float32)
    dead = net.add("FULLY_CONNECTED", *net.inputs, weights, bias, fused_activation_function=Activation.RELU6)
    model = net.model(net.add("ADD", net.dense(dead, 5, 3), net.dense(*net.inputs, 4, 3)))
    result = quantized(model, tmp_path, np.abs(drawn(model)))

    assert any("at zero" in warning for warning in result.report.warnings)
    assert result.snr(model, np.abs(drawn(model, seed=1))) > 35
    require_same_on_tflm(result, drawn(model))


@pytest.mark.parametrize("op", ["GELU", "EXP", "SIN"])
def test_a_curve_that_tflm_has_only_in_float_is_looked_up(op, tmp_path):
    net = Floats((1, 3, 8))
    model = net.model(net.add(op, net.dense(*net.inputs, 8, 5)))
    result = quantized(model, tmp_path)

    assert result.ops == ["FULLY_CONNECTED", "CAST", "ADD", "GATHER"]
    assert result.snr(model, drawn(model, seed=1)) > 33
    require_same_on_tflm(result, drawn(model))


def softplus(net, x):
    return net.add("LOG", net.add("ADD", net.add("EXP", x), np.float32(1)))


def softsign(net, x):
    return net.add("DIV", x, net.add("ADD", net.add("ABS", x), np.float32(1)))


def mish(net, x):
    return net.add("MUL", x, net.add("TANH", softplus(net, x)))


def reshaped_between(net, x):
    return net.add("LOG", net.add("ADD", net.add("RESHAPE", net.add("EXP", x), [1, 15]), np.float32(1)))


def root(net, x):
    return net.add("POW", net.add("RELU", x), np.float32(0.7))


@pytest.mark.parametrize("runtime", ["tflm", "export"])
@pytest.mark.parametrize("function", [softplus, softsign, mish, reshaped_between, root])
def test_a_function_of_several_operators_is_one_table(function, runtime, tmp_path):
    net = Floats((1, 3, 8))
    model = net.model(function(net, net.add("FULLY_CONNECTED", *net.inputs, 8 * net.weights(5, 8))))
    result = quantized(model, tmp_path, runtime=runtime)

    assert [op for op in result.ops if op != "RESHAPE"] == ["FULLY_CONNECTED", "CAST", "ADD", "GATHER"]
    assert result.snr(model, drawn(model, seed=1)) > 28
    require_same_on_tflm(result, drawn(model))


def test_a_table_leaves_its_precision_to_the_inputs_that_change_it(tmp_path):
    net = Floats((1, 8))
    mask = np.float32([0, 0, 0, -1e9, -1e9])
    model = net.model(net.add("EXP", net.add("ADD", net.dense(*net.inputs, 8, 5), mask)))

    assert quantized(model, tmp_path).snr(model, drawn(model, seed=1)) > 30


@pytest.mark.parametrize(("least", "floats"), [(0.5, ()), (0.001, ("DIV",))])
def test_a_division_is_a_product_unless_its_divisor_spans_too_much(least, floats, tmp_path):
    net = Floats((1, 8))
    divisor = net.add("ADD", net.add("RELU", net.dense(*net.inputs, 8, 5)), np.float32(least))
    model = net.model(net.add("DIV", net.add("MUL", net.dense(*net.inputs, 8, 5), divisor), divisor))
    result = quantized(model, tmp_path, min_snr=-99)

    assert result.report.float_operators == floats
    assert floats or result.snr(model, drawn(model, seed=1)) > 30


def keras_layer_norm():
    """It subtracts the square of a mean that is zero but for rounding."""
    net = Floats((1, 4, 16))

    def mean(x):
        return net.add("MEAN", x, [2], keep_dims=True)

    centred = net.add("SUB", *net.inputs, mean(*net.inputs))
    variance = net.add("SUB", mean(net.add("SQUARE", centred)), net.add("SQUARE", mean(centred)))
    return net.model(net.add("MUL", centred, net.add("RSQRT", net.add("ADD", variance, np.float32(1e-3)))))


def similarities():
    net = Floats((5, 8))
    rows = net.dense(*net.inputs, 8, 6)
    return net.model(net.dense(net.add("FULLY_CONNECTED", rows, rows, net.weights(5)), 5, 3))


def counting():
    net = Floats((1, 40))
    mask, ones, count = T(bool, (1, 40)), T(np.int32, (1, 40)), T(np.int32, (1,))
    net.ops += [Op("GREATER", [*net.inputs, const(np.float32(0))], [mask]), Op("CAST", [mask], [ones])]
    net.ops.append(Op("SUM", [ones, const([1])], [count]))
    return net.model(net.add("ADD", net.add("CAST", count), net.weights(1, 6)))


def svdf():
    net = Floats((1, 6))
    weights = [net.weights(8, 6), net.weights(8, 5), net.weights(4)]
    options = {"rank": 2, "fused_activation_function": Activation.RELU}
    return net.model(net.add("SVDF", *net.inputs, *weights, T(FLOAT32, (1, 40), is_variable=True), **options))


@pytest.mark.parametrize("scheme", ["int8", "16x8"])
@pytest.mark.parametrize("make", [keras_layer_norm, similarities, counting, svdf])
def test_what_has_no_integer_kernel_as_written_still_quantizes(make, scheme, tmp_path):
    model = make()
    result = quantized(model, tmp_path, scheme=scheme)

    assert result.report.float_operators == ()
    assert result.snr(model, drawn(model, seed=1)) > 28
    require_same_on_tflm(result, drawn(model, seed=1))


def test_integers_that_are_cast_to_float_saturate(tmp_path):
    net = Floats()
    net.inputs.append(T(np.int32, (1, 4)))
    model = net.model(net.add("RELU", net.add("CAST", *net.inputs)))
    result = quantized(model, tmp_path, np.random.default_rng(0).integers(-900, 900, (60, 1, 4)))
    (y,), x = Interpreter(result.content).outputs, np.int32([[-70_000, 5, 800, 70_000]])

    assert result.report.float_operators == ()
    reals = (tflm(result.content, [[x]])[0][0].astype(int) - y.zero_point) * y.scale
    np.testing.assert_allclose(reals, [[0, 5, 800, 255 * y.scale]], atol=8)


@pytest.mark.parametrize("scheme", ["int8", "16x8"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16])
def test_an_input_of_raw_pixels_or_sound_keeps_its_values(dtype, scheme, tmp_path):
    net, bounds = Floats(), np.iinfo(dtype)
    net.inputs.append(T(dtype, (1, 12)))
    model = net.model(
        net.dense(net.add("MUL", net.add("CAST", *net.inputs), np.float32(1 / bounds.max)), 12, 4)
    )
    samples, fresh = np.random.default_rng(0).integers(bounds.min, bounds.max, (2, 60, 1, 12), dtype)
    result = quantized(model, tmp_path, samples, scheme=scheme)
    (y,) = Interpreter(result.content).outputs
    reals = (np.array(tflm(result.content, [[x] for x in fresh]), int)[:, 0] - y.zero_point) * y.scale

    assert result.report.float_operators == ()
    assert fidelity([(reals, Interpreter(model).run_batch(fresh)[0])]).snr_db > 30


def test_a_tanh_of_small_values_keeps_their_precision(tmp_path):
    net = Floats((1, 8))
    model = net.model(net.add("TANH", net.add("FULLY_CONNECTED", *net.inputs, net.weights(6, 8) / 50)))

    assert quantized(model, tmp_path).snr(model, drawn(model, seed=1)) > 33


def test_16x8_picks_a_loops_steps_without_leaving_int16(tmp_path):
    net = Floats((3, 1, 8))
    model = net.model(net.add("ADD", *(net.add("GATHER", *net.inputs, step) for step in (0, -1))))

    assert quantized(model, tmp_path, scheme="16x8").snr(model, drawn(model, seed=1)) > 70


def test_a_spectrum_stays_in_float_until_its_logarithm(tmp_path):
    net = Floats((1, 1, 64))
    spectrum = T(np.complex64, (1, 1, 33))
    net.ops.append(Op("RFFT2D", [*net.inputs, const([1, 64])], [spectrum]))
    bands = net.add("FULLY_CONNECTED", net.add("COMPLEX_ABS", spectrum), np.abs(net.weights(8, 33)))
    model = net.model(net.dense(net.add("LOG", net.add("ADD", bands, np.float32(1e-6))), 8, 3))
    loudness = np.logspace(-3, 0, 60, dtype=np.float32)[:, None, None, None]
    result = quantized(model, tmp_path, drawn(model) * loudness)

    assert Interpreter(result.content).inputs[0].dtype == np.int16
    assert result.snr(model, drawn(model, seed=1) * loudness) > 35


def test_int64_ends_become_int32(tmp_path):
    net = Floats()
    net.inputs.append(T(np.int64, (1, 3)))
    scores, answer = net.dense(net.add("GATHER", net.weights(9, 4), *net.inputs), 12, 5), T(np.int64, (1,))
    net.ops.append(Op("ARG_MAX", [scores, const(1)], [answer], {"output_type": 4}))
    model, tokens = net.model(answer), np.random.default_rng(0).integers(0, 9, (60, 1, 3))
    result = quantized(model, tmp_path, tokens)

    answers = [y for (y,) in tflm(result.content, [[x] for x in tokens.astype(np.int32)])]
    assert np.mean(answers == Interpreter(model).run_batch(tokens)[0]) > 0.9


def test_an_embedding_keeps_the_rows_that_no_sample_picks(tmp_path):
    net = Floats()
    net.inputs.append(T(np.int32, (3,)))
    table = net.weights(9, 4) * np.float32([1] * 8 + [6])[:, None]
    result = quantized(
        net.model(net.add("GATHER", table, *net.inputs)), tmp_path, np.arange(60).reshape(20, 3) % 8
    )

    np.testing.assert_allclose(Interpreter(result.content).predict([8, 0, 1])[0], table[[8, 0, 1]], atol=0.03)


def test_scores_survive_beside_boxes(tmp_path):
    net = Floats((1, 8))
    boxes = net.add("MUL", net.add("LOGISTIC", net.dense(*net.inputs, 8, 4)), np.float32(320))
    joined = net.add("CONCATENATION", boxes, net.add("LOGISTIC", net.dense(*net.inputs, 8, 3)), axis=1)
    model = net.model(net.add("RESHAPE", joined, [7]))
    result = quantized(model, tmp_path)

    assert result.report.outputs[0].type == "int16"
    assert result.snr(model, drawn(model, seed=1), np.s_[:, 4:]) > 35
    require_same_on_tflm(result, drawn(model))


def test_scores_beside_boxes_are_float_where_there_is_no_int16(tmp_path):
    net = Floats((1, 8))
    boxes = net.add("FULLY_CONNECTED", *net.inputs, 100 * net.weights(4, 8))
    model = net.model(net.add("CONCATENATION", boxes, net.dense(*net.inputs, 8, 3), axis=1))
    report = quantize_model(model, drawn(model), tmp_path / "out.circle", runtime="onert-micro")

    assert report.outputs[0].type == "float32"


@pytest.mark.parametrize("time_major", [False, True])
def test_a_fused_lstm_is_rounded_for_its_inputs(time_major, tmp_path):
    """They are far from zero and move together, so plain rounding's errors would add up."""
    model = recurrent(Activation.TANH, time_major)
    samples, fresh = (1 + drawn(model, seed=seed)[..., :1].repeat(5, axis=-1) / 4 for seed in (0, 1))
    result = quantized(model, tmp_path, samples, scheme="16x8")

    assert result.snr(model, fresh) > 50
    require_same_on_tflm(result, fresh)


@pytest.mark.slow
def test_int4_does_not_make_an_unrolled_loop_larger(tmp_path):
    model = recurrent(Activation.RELU)
    narrow, wide = (len(quantized(model, tmp_path, scheme=x).content) for x in ("int4", "int8"))

    assert narrow <= wide


def test_small_channels_keep_their_precision_before_a_depthwise_layer(tmp_path):
    net, sizes = Floats((1, 6, 6, 4)), np.float32([1, 0.1, 0.05, 0.08])
    steps = {"padding": Padding.SAME, **STEPS}
    x = net.add(
        "CONV_2D", *net.inputs, net.weights(4, 1, 1, 4) * sizes[:, None, None, None], 0 * sizes, **steps
    )
    model = net.model(
        net.add(
            "DEPTHWISE_CONV_2D", x, net.weights(1, 3, 3, 4) / sizes, 0 * sizes, depth_multiplier=1, **steps
        )
    )

    assert quantized(model, tmp_path).snr(model, drawn(model, seed=1)) > 33


def test_a_stream_keeps_its_state_in_integers(tmp_path):
    net = Floats((1, 4))
    handle = T(np.int32, (), stored="RESOURCE")
    past = T(FLOAT32, (1, 4))
    net.ops += [
        Op("VAR_HANDLE", [], [handle], {"shared_name": "past"}),
        Op("READ_VARIABLE", [handle], [past]),
    ]
    total = net.add("ADD", net.add("MUL", past, np.float32(0.8)), *net.inputs)
    net.ops.append(Op("ASSIGN_VARIABLE", [handle, total], []))
    model = net.model(net.dense(total, 4, 3))
    result = quantized(model, tmp_path, drawn(model, 200))

    ours, theirs = (
        np.array([x.predict(each) for each in drawn(model, seed=1)])
        for x in map(Interpreter, (result.content, model))
    )
    assert result.report.float_operators == ()
    assert np.abs(ours - theirs).max() < 0.03 * np.abs(theirs).max()
    require_same_on_tflm(result, drawn(model))
