"""A hybrid model's export keeps its weights as bytes, and gives the host's outputs."""

from dataclasses import fields, is_dataclass

import numpy as np
import pytest

import tests.cases  # noqa: F401
from onert_py.base.arrays import FLOAT32, INT8, INT32
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import blockers
from onert_py.cores.table import device_target
from onert_py.export.planning import device_image
from onert_py.kernels.form import all_calls
from tests.support.exported import SANITIZERS, run_exported
from tests.support.layers import random_geometry, random_layer, random_weights
from tests.support.models import Graph, Op, T, build_model
from tests.support.oracles import litert
from tests.support.table import ENTRIES, assert_matches, load


def float_arrays(params):
    for value in (getattr(params, field.name) for field in fields(params)):
        if is_dataclass(value):
            yield from float_arrays(value)
        elif isinstance(value, np.ndarray) and value.dtype == FLOAT32:
            yield value


def largest_float_constant(model):
    calls = [
        call
        for each in device_image(LoadedModel(model).main()).compiled.stages
        for call in all_calls(each.lowered)
    ]
    operands = [x.data for call in calls for x in call.operands if getattr(x, "data", None) is not None]
    arrays = [*(array for call in calls for array in float_arrays(call.params)), *operands]
    return max(array.size for array in arrays if array.dtype == FLOAT32)


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"])
def test_a_layer_keeps_no_more_floats_than_it_has_channels(op):
    rng = np.random.default_rng(0)
    geometry = random_geometry(rng, op)
    for dialect in ("tflite", "circle"):
        model = random_layer(rng, geometry, FLOAT32, INT8).model(dialect=dialect)

        assert largest_float_constant(model) <= geometry.y[-1]


def test_weights_behind_a_dequantize_and_an_embedding_stay_bytes():
    rng = np.random.default_rng(0)
    table, quantized = (random_weights(rng, INT8, shape, axis=0) for shape in ((200, 40), (30, 40)))
    indices, rows, weights, y = T(INT32, (6,)), T(FLOAT32, (6, 40)), T(FLOAT32, (30, 40)), T(FLOAT32, (6, 30))
    ops = [
        Op("EMBEDDING_LOOKUP", [indices, table], [rows]),
        Op("DEQUANTIZE", [quantized], [weights]),
        Op("FULLY_CONNECTED", [rows, weights, None], [y]),
    ]
    model, runs = build_model(Graph(ops, [indices], [y])), [[rng.integers(0, 200, 6, INT32)]]

    assert largest_float_constant(model) <= 256
    assert_matches(run_exported(model, runs, SANITIZERS)[0], litert(model, runs)[0])


@pytest.mark.parametrize("name", ["hybrid_svdf", "hybrid_batch_matmul", "hybrid_lstm", "rnn"])
def test_recurrent_layers_and_products_give_the_hosts_outputs(name):
    cases = (entry.draw(seed) for seed in range(40) for entry in ENTRIES if entry.make.__name__ == name)
    drawn = next(case for case in cases if not blockers(LoadedModel(case.model).main(), device_target()))
    net = load(drawn.model, "numpy")

    for inputs, got in zip(drawn.runs, run_exported(drawn.model, drawn.runs, SANITIZERS), strict=True):
        assert_matches(got, net.run(*inputs))
