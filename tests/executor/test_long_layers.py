"""A long layer takes many calls, so that Ctrl-C can stop it."""

import time

import numpy as np
import pytest

from onert_py import Interpreter, Limits
from onert_py.base.arrays import FLOAT32, INT8
from onert_py.cores.host import core, gemm, matmul
from onert_py.graph import Padding
from onert_py.kernels.form import all_calls
from onert_py.kernels.portable.layers import batch_matmul
from tests.executor.test_embedding import interrupted
from tests.support.layers import Geometry, random_layer
from tests.support.models import T, const, one_op_model
from tests.support.table import assert_matches, load, random_values

WINDOW = {"padding": Padding.SAME, "stride_h": 1, "stride_w": 1}
STRIDED = WINDOW | {"stride_h": 2, "stride_w": 2}


def layer(dtype, *geometry):
    return random_layer(np.random.default_rng(0), Geometry(*geometry), dtype=dtype, weight_type=dtype).model()


def like(dtype, shape):
    return T(dtype, shape) if dtype == FLOAT32 else T(dtype, shape, 0.5, 3)


MODELS = {
    "convolution": lambda t: layer(t, "CONV_2D", (2, 21, 20, 5), (9, 5, 3, 5), (2, 11, 10, 9), STRIDED),
    "one row": lambda t: layer(t, "CONV_2D", (1, 1, 300, 5), (9, 1, 7, 5), (1, 1, 300, 9), WINDOW),
    "transposed": lambda t: layer(t, "TRANSPOSE_CONV", (1, 12, 12, 5), (9, 3, 3, 5), (1, 24, 24, 9), STRIDED),
    "dense": lambda t: layer(t, "FULLY_CONNECTED", (70, 33), (20, 33), (70, 20), {}),
    "pool": lambda t: one_op_model(
        "AVERAGE_POOL_2D",
        [like(t, (1, 20, 9, 4))],
        like(t, (1, 20, 9, 4)),
        filter_height=7,
        filter_width=3,
        **WINDOW,
    ),
    "sum": lambda t: one_op_model("ADD", [like(t, (3, 40, 20)), like(t, (40, 1))], like(t, (3, 40, 20))),
    "tall product": lambda t: one_op_model(
        "BATCH_MATMUL", [like(t, (2, 50, 20)), like(t, (20, 30))], like(t, (2, 50, 30))
    ),
    "many products": lambda t: one_op_model(
        "BATCH_MATMUL",
        [like(t, (99, 6, 5)), like(t, (99, 7, 6))],
        like(t, (99, 5, 7)),
        adjoint_lhs=True,
        adjoint_rhs=True,
    ),
}


@pytest.mark.parametrize("dtype", [INT8, FLOAT32], ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_the_pieces_give_what_the_whole_does(engine, name, dtype, monkeypatch):
    model = MODELS[name](dtype)
    whole = load(model, engine)
    for module in (core, batch_matmul, gemm):
        monkeypatch.setattr(module, "LONGEST_CALL", 4000)
    monkeypatch.setattr(matmul, "LONGEST_CALL", 0)
    split = load(model, engine)
    inputs = [random_values(np.random.default_rng(0), x.dtype, x.shape) for x in whole.inputs]
    assert_matches(split.run(*inputs), whole.run(*inputs))
    if whole.backend == "native":
        few, many = (len(list(all_calls(net._frame.build.stages[0].lowered))) for net in (whole, split))
        assert many > few + 1


def test_ctrl_c_stops_one_huge_layer():
    """It would take many seconds. The bound is on processor time, which other load does not stretch."""
    image = (1, 512, 512, 32)
    weights = const(np.ones((32, 31, 31, 32)), FLOAT32)
    model = one_op_model("CONV_2D", [T(FLOAT32, image), weights, None], T(FLOAT32, image), **WINDOW)
    net = Interpreter(model, limits=Limits(work=1 << 50, scratch_bytes=1 << 40))
    if net.backend != "native":
        pytest.skip("needs the C core")
    x, started = np.zeros(image, FLOAT32), time.process_time()
    with interrupted():
        net.run(x)
    assert time.process_time() - started < 1
