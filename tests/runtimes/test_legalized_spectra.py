"""RFFT2D and the parts of its result, rewritten in real numbers and run by the TFLM wheel."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.analysis.legalizing import legalized
from onert_py.base.arrays import COMPLEX64, FLOAT32
from onert_py.compiler.loaded import LoadedModel
from onert_py.formats import read_model
from onert_py.formats.dialects import CIRCLE, TFLITE
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.table import assert_matches, random_inputs
from tests.support.tflm_probe import probe

PARTS = {"COMPLEX_ABS": np.abs, "REAL": np.real, "IMAG": np.imag}


def spectrum_parts(shape, lengths):
    """A model of every part, behind a reshape and a transpose, with its input and what it must give."""
    x = T(FLOAT32, shape)
    bins = T(COMPLEX64, (*shape[:-2], lengths[0], lengths[1] // 2 + 1))
    rows = T(COMPLEX64, (int(np.prod(bins.shape[:-1])), bins.shape[-1]))
    columns = T(COMPLEX64, rows.shape[::-1])
    outputs = [T(FLOAT32, columns.shape) for _ in PARTS]
    ops = [
        Op("RFFT2D", [x, const(lengths)], [bins]),
        Op("RESHAPE", [bins, const(rows.shape)], [rows]),
        Op("TRANSPOSE", [rows, const([1, 0])], [columns]),
        *(Op(op, [columns], [y]) for op, y in zip(PARTS, outputs, strict=True)),
    ]
    model = build_model(Graph(ops, [x], outputs))
    inputs = random_inputs(np.random.default_rng(0), model)
    wanted = np.fft.rfft2(inputs[0].astype(float), lengths).reshape(rows.shape).T
    return model, inputs, [part(wanted) for part in PARTS.values()]


@pytest.mark.parametrize(
    ("shape", "lengths", "is_fast"),
    [
        ((1, 64), (1, 64), True),
        ((2, 3, 1, 400), (1, 512), True),
        ((3, 2, 130), (1, 120), True),
        ((2, 1, 28), (1, 28), False),
        ((2, 1, 12), (1, 15), False),
        ((2, 5, 8), (6, 8), True),
    ],
)
def test_tflm_gives_the_parts_of_a_spectrum(shape, lengths, is_fast):
    model, inputs, wanted = spectrum_parts(shape, lengths)

    content, mending, _ = legalized(LoadedModel(model), "tflm", TFLITE)

    assert not mending.blockers
    assert is_fast == any(node.op == "SignalRfft" for node in read_model(content).subgraphs[0].nodes)
    assert_matches(probe(content, [inputs]).outputs[0], wanted)


def test_onert_micro_gets_dense_layers():
    model, inputs, wanted = spectrum_parts((2, 1, 16), (1, 16))

    content, mending, _ = legalized(LoadedModel(model), "onert-micro", CIRCLE)

    assert not mending.blockers
    assert_matches(Interpreter(content, like="onert-micro").run(*inputs), wanted)


def test_a_filtered_and_masked_spectrum_is_legalized():
    rng = np.random.default_rng(1)
    response = rng.normal(size=(9, 2)).astype(FLOAT32).view(COMPLEX64)[:, 0]
    x, mask, y = T(FLOAT32, (3, 1, 16)), T(FLOAT32, (3, 1, 9)), T(FLOAT32, (3, 1, 9))
    bins, filtered, widened, masked = (T(COMPLEX64, y.shape) for _ in range(4))
    ops = [
        Op("RFFT2D", [x, const([1, 16])], [bins]),
        Op("MUL", [bins, const(response, COMPLEX64)], [filtered]),
        Op("CAST", [mask], [widened]),
        Op("MUL", [filtered, widened], [masked]),
        Op("IMAG", [masked], [y]),
    ]
    model = build_model(Graph(ops, [x, mask], [y]))
    inputs = random_inputs(rng, model)

    content, _, _ = legalized(LoadedModel(model), "tflm", TFLITE)

    wanted = np.fft.rfft(inputs[0]) * response * inputs[1]
    assert_matches(probe(content, [inputs]).outputs[0], [wanted.imag])
