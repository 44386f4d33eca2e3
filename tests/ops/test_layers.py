"""Layers and recurrent operators beyond the table of cases: other runtimes' faults, and malformed nodes."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter, LimitError, ModelError, UnsupportedError
from onert_py.base.arrays import FLOAT32, INT8, INT16
from onert_py.formats import read_model
from onert_py.graph import Activation, Padding
from onert_py.runtimes.known_faults import faults_of
from tests.cases.layers import CONV, DEPTHWISE, LAYERS, TRANSPOSED, tflite_layer
from tests.cases.recurrent import SEQUENCE_LSTM, lstm_model
from tests.support.exported import CC, SANITIZERS, run_exported
from tests.support.layers import Geometry, random_geometry, random_layer, random_weights
from tests.support.lstm import Features, random_lstm
from tests.support.models import T, const, one_op_model
from tests.support.oracles import litert, tflm
from tests.support.table import ENTRIES, assert_matches, load, random_inputs


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def faulty_runtimes(model):
    graph = read_model(model).subgraphs[0]
    return {fault.runtime for fault in faults_of(graph, graph.nodes[0])}


def cases_named(*names):
    return [entry for entry in ENTRIES if entry.make.__name__ in names]


@pytest.mark.parametrize(
    "entry",
    cases_named(
        "int32_bias_that_tflm_misreads", "weights_with_zero_points", "lstm_in_a_form_that_tflm_misreads"
    ),
    ids=str,
)
def test_tflm_is_wrong_where_a_fault_says_so(entry):
    drawn = next(drawn for drawn in map(entry.draw, range(20)) if "tflm" in faulty_runtimes(drawn.model))
    [[theirs], _], [[right], _] = tflm(drawn.model, drawn.runs), drawn.oracle(drawn.model, drawn.runs)

    assert np.abs(theirs.astype(int) - right).max() > 1


@pytest.mark.parametrize("entry", cases_named("layer", "int32_bias", "plain_lstm"), ids=str)
def test_no_fault_is_claimed_where_tflm_is_the_oracle(entry):
    assert "tflm" not in faulty_runtimes(entry.draw(0).model)


def test_hybrid_product_with_two_batch_axes_scales_each_row_by_itself(rng):
    weights = random_weights(rng, INT8, (16, 5))
    model = one_op_model(
        "BATCH_MATMUL", [T(FLOAT32, (2, 3, 4, 16)), weights], T(FLOAT32, (2, 3, 4, 5)), adjoint_lhs=False
    )
    flat = one_op_model(
        "BATCH_MATMUL", [T(FLOAT32, (24, 16)), weights], T(FLOAT32, (24, 5)), adjoint_lhs=False
    )
    (x,) = random_inputs(rng, model)
    right = litert(flat, [[x.reshape(24, 16)]])[0][0].reshape(2, 3, 4, 5)

    assert_matches(Interpreter(model).run(x), [right])
    assert "litert" in faulty_runtimes(model)
    assert np.abs(litert(model, [[x]])[0][0] - right).max() > 0.1


def test_merged_batch_major_lstm_is_flagged_for_litert():
    (entry,) = cases_named("merged_bidirectional_lstm")
    for seed in range(8):
        model = entry.draw(seed).model
        graph = read_model(model).subgraphs[0]
        has_batch_first = not graph.nodes[0].options.time_major and graph.tensors[0].shape[0] > 1
        assert faulty_runtimes(model) == ({"litert"} if has_batch_first else set())


@pytest.mark.parametrize("op", LAYERS)
def test_int16_weights_meet_the_whole_multiplier(rng, engine, op):
    """Cut to 16 bits, as for int8 weights, it would move many large quantized values by a step."""
    geometry = random_geometry(rng, op)
    geometry.options["fused_activation_function"] = Activation.NONE
    geometry.x, geometry.y = (20 * geometry.x[0], *geometry.x[1:]), (20 * geometry.y[0], *geometry.y[1:])
    layer = random_layer(rng, geometry, INT16, INT16)
    model = layer.model(dialect="circle")
    run = random_inputs(rng, model)

    (ours,), [[right]] = load(model, engine).run(*run), layer.in_float(model, [run])

    assert np.mean(ours != right) < 0.005


def test_gru_steps_along_the_first_axis_when_only_that_suits_its_state(rng):
    weights = [random_weights(rng, FLOAT32, (6, depth)) for depth in (3, 2)]
    inputs = [T(FLOAT32, (5, 1, 3)), weights[0], None, weights[1], None, const(np.ones((1, 2), FLOAT32))]
    unset, declared = (
        one_op_model("GRU", inputs, T(FLOAT32, (1, 1, 2)), dialect="circle", time_major=time_major)
        for time_major in (False, True)
    )
    run = random_inputs(rng, unset)

    assert_matches(Interpreter(unset).run(*run), Interpreter(declared).run(*run))
    assert not faulty_runtimes(unset)


@pytest.mark.parametrize("op", LAYERS)
def test_an_empty_batch_gives_an_empty_output(rng, engine, op):
    geometry = random_geometry(rng, op)
    geometry.x, geometry.y = (0, *geometry.x[1:]), (0, *geometry.y[1:])

    (y,) = load(tflite_layer(rng, geometry, INT8).model(), engine).run(np.zeros(geometry.x, INT8))

    assert y.shape == geometry.y


@pytest.mark.skipif(not shutil.which(CC), reason="there is no C compiler")
@pytest.mark.parametrize(
    "entry",
    [
        *cases_named("plain_lstm", "gru", "float_svdf", "svdf_with_int16_state", "batch_matmul"),
        *(entry for entry in cases_named("layer") if entry.op == TRANSPOSED),
    ],
    ids=str,
)
@pytest.mark.slow
def test_exported_code_matches_its_oracle_under_sanitizers(entry):
    drawn = entry.draw(0)

    results = run_exported(drawn.model, drawn.runs, SANITIZERS)

    for got, want in zip(results, drawn.oracle(drawn.model, drawn.runs), strict=True):
        assert_matches(got, want)


WINDOW = {"padding": Padding.SAME, "stride_h": 1, "stride_w": 1}


@pytest.mark.parametrize(
    ("op", "weights", "options", "error", "message"),
    [
        (CONV, (4, 3, 3, 3), {}, ModelError, "does not suit"),
        (CONV, (4, 3, 3, 4), {"stride_h": 0}, ModelError, "stride must be positive"),
        (CONV, (4, 3, 3, 4), {"dilation_h_factor": 1 << 28}, LimitError, "its windows"),
        (DEPTHWISE, (1, 3, 3, 4), {"dilation_w_factor": 1 << 28}, LimitError, "its windows"),
        (CONV, (4, 9, 9, 4), {"padding": Padding.VALID}, ModelError, "does not fit"),
        (CONV, (5, 3, 3, 4), {}, ModelError, "its bias"),
        (TRANSPOSED, (4, 3, 3, 2), {}, ModelError, "does not suit"),
        (CONV, (4, 3, 3, 4), {"fused_activation_function": 9}, UnsupportedError, "activation 9"),
    ],
)
def test_malformed_convolution_is_refused(rng, op, weights, options, error, message):
    geometry = Geometry(op, (1, 6, 6, 4), weights, (1, 6, 6, 4), WINDOW | options)

    with pytest.raises(error, match=message):
        Interpreter(tflite_layer(rng, geometry, FLOAT32).model())


@pytest.mark.parametrize(
    ("position", "change", "message"),
    [
        (2, lambda weights: None, "input 2 is missing"),
        (7, lambda weights: const(weights.data[1:], scale=1), "input 7 .* must have the shape"),
        (18, lambda state: replace(state, is_variable=False), "must be a variable"),
        (19, lambda state: replace(state, shape=(1, 3)), "must hold 8 values"),
        (19, lambda state: replace(state, scale=4), "cannot have the scale 4"),
    ],
)
def test_malformed_lstm_is_refused(rng, position, change, message):
    x = T(INT8, (1, 3, 5), scale=0.1)
    lstm = random_lstm(rng, x, 1, INT8, Features(), cells=8)
    inputs = lstm.operands(x)
    inputs[position] = change(inputs[position])

    with pytest.raises(ModelError, match=message):
        Interpreter(
            one_op_model(SEQUENCE_LSTM, inputs, lstm.output(x), fused_activation_function=Activation.TANH)
        )


def test_gates_too_large_for_memory_are_refused(rng):
    x = T(FLOAT32, (1, 1 << 24, 1))
    lstm = random_lstm(rng, x, 1, FLOAT32, Features(projection=True), cells=64, projected=1)

    with pytest.raises(LimitError, match="its gates"):
        Interpreter(lstm_model(SEQUENCE_LSTM, x, lstm))


def test_a_variable_tensor_as_lstm_weights_is_refused(rng):
    x = T(FLOAT32, (1, 3, 5))
    lstm = random_lstm(rng, x, 1, FLOAT32, Features())
    lstm.weights[1] = replace(lstm.weights[1], data=None, is_variable=True)

    with pytest.raises(UnsupportedError, match="where it has a variable tensor"):
        Interpreter(lstm_model(SEQUENCE_LSTM, x, lstm)).run(np.zeros(x.shape, FLOAT32))
