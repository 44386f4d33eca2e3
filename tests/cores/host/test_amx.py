"""The products on the matrix unit, around the edges of its squares, against NumPy."""

from itertools import product

import numpy as np
import pytest

from onert_py.base.arrays import UINT8
from onert_py.compiler.configurer import Configurer
from onert_py.cores.host import amx_gemm, convolution, gemm, transposed
from onert_py.formats import read_model
from onert_py.graph import Padding
from tests.cores.host.test_vector_floats import hybrid, lopsided
from tests.cores.host.test_vector_kernels import FORMATS, dense
from tests.support.layers import CLAMPS, Geometry, pick, random_geometry, random_layer
from tests.support.models import T, const, one_op_model
from tests.support.table import SEEDS, random_values

INT8_FORM = FORMATS["int8"]


def kernels(tester, model):
    (step,) = Configurer(read_model(model)).program().steps
    return [call.kernel for call in tester.lower(step).calls]


@pytest.fixture
def check(amx_tester, monkeypatch):
    """Sends every product to the matrix unit, however small, and checks a model that has one."""
    for module in (convolution, transposed):
        monkeypatch.setattr(module, "suits_amx", lambda *_: True)

    def checked(model, *draws):
        assert any("amx" in kernel for kernel in kernels(amx_tester, model))
        amx_tester.check(model, *draws)

    return checked


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_around_the_edges_of_squares(check, rng):
    for rows, channels in product((4, 5, 16, 17, 31, 32, 33, 49, 65), (1, 16, 17, 32, 33, 49, 64)):
        geometry = dense(rows, pick(rng, 1, 63, 64, 65, 128, 130), channels, pick(rng, *CLAMPS))
        check(random_layer(rng, geometry, **INT8_FORM).model())


@pytest.mark.parametrize("groups", [1, 3])
def test_random_convolutions(check, rng, groups):
    for _ in range(5 * SEEDS):
        check(random_layer(rng, random_geometry(rng, "CONV_2D", groups), **INT8_FORM).model())


def test_a_transposed_convolution(check, rng):
    options = {"padding": Padding.SAME, "stride_h": 2, "stride_w": 2}
    geometry = Geometry("TRANSPOSE_CONV", (2, 5, 7, 35), (20, 3, 3, 35), (2, 10, 14, 20), options)
    check(random_layer(rng, geometry, **INT8_FORM).model())


def test_unsigned_values(check, rng):
    weights = const(rng.integers(0, 256, (40, 70)), UINT8, scale=0.01, zero_point=128)
    x, y = T(UINT8, (21, 70), 0.1, 9), T(UINT8, (21, 40), 1.5, 200)
    check(one_op_model("FULLY_CONNECTED", [x, weights, None], y))


def test_hybrid_layers(check, rng):
    options = {"padding": Padding.SAME, "stride_h": 1, "stride_w": 1}
    for model in (
        hybrid(rng, "FULLY_CONNECTED", (37, 70), (50, 70), (37, 50), asymmetric_quantize_inputs=True),
        hybrid(rng, "FULLY_CONNECTED", (37, 70), (50, 70), (37, 50)),
        hybrid(rng, "CONV_2D", (3, 5, 7, 30), (19, 3, 3, 30), (3, 5, 7, 19), **options),
    ):
        check(model, lopsided, random_values)


def test_large_blocks_and_several_calls(check, rng, monkeypatch):
    monkeypatch.setattr(amx_gemm, "_CACHED_BYTES", 0)
    monkeypatch.setattr(amx_gemm, "_LARGE_BLOCK_BYTES", 192 * 70)
    monkeypatch.setattr(gemm, "LONGEST_CALL", 150 * 70 * 40)
    check(random_layer(rng, dense(301, 70, 40), **INT8_FORM).model())


@pytest.mark.parametrize(
    ("rows", "depth", "form", "suits"),
    [(64, 256, "int8", True), (1, 256, "int8", False), (64, 8, "int8", False), (64, 256, "16x8", False)],
)
def test_only_deep_products_of_many_rows_of_bytes_take_it(amx_tester, rng, rows, depth, form, suits):
    model = random_layer(rng, dense(rows, depth, 64), **FORMATS[form]).model()
    assert ("amx" in kernels(amx_tester, model)[-1]) == suits
    amx_tester.check(model)
