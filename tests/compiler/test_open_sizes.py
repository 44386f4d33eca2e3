"""The converter stores an open size as 1, at which a model need not work."""

import copy

import numpy as np
import pytest

from onert_py import InputError, Interpreter, ModelError, UnsupportedError
from onert_py.base.arrays import FLOAT32, INT32, INT64
from tests.support.models import Graph, Op, T, build_model, const, one_op_model


def framing(last="NEG", is_open=True, signature=None):
    """Cuts its input into rows of 160."""
    x, rows, y = T(FLOAT32, (1,), signature=(-1,) if is_open else None), *(T(FLOAT32, (1, 160)) for _ in "ab")
    return Graph([Op("RESHAPE", [x, const([-1, 160])], [rows]), Op(last, [rows], [y])], [x], [y], signature)


@pytest.mark.parametrize("backend", ["numpy", "auto"])
def test_each_entry_point_runs_at_the_size_that_it_is_given(backend):
    net = Interpreter(build_model(framing(signature="a"), framing(signature="b")), backend=backend)
    x = np.arange(320, dtype=FLOAT32)

    for entry in (net, net.signature("b"), copy.deepcopy(net)):
        assert (entry.inputs[0].shape, entry.inputs[0].open_axes) == ((1,), (0,))
        with pytest.raises(InputError, match=r"cannot take inputs of shape \[1\].*RESHAPE"):
            entry.run(x[:1])
        np.testing.assert_array_equal(entry.run_batch([x])[0], -x.reshape(1, 2, 160))
        np.testing.assert_array_equal(entry.run(x)[0], -x.reshape(2, 160))


def test_a_size_that_the_file_or_the_caller_has_fixed_must_work_at_load():
    with pytest.raises(ModelError, match="RESHAPE"):
        Interpreter(build_model(framing(is_open=False)))
    with pytest.raises(ModelError, match="RESHAPE"):
        Interpreter(build_model(framing()), input_shapes=[(100,)])


def test_arithmetic_on_the_stored_size_may_fail_too():
    x, y = T(FLOAT32, (1,), signature=(-1,)), T(INT32, (1,))
    size, pairs = T(INT32, (1,)), T(INT32, (1,))
    ops = [
        Op("SHAPE", [x], [size]),
        Op("FLOOR_DIV", [size, const(2)], [pairs]),
        Op("FLOOR_DIV", [const(12), pairs], [y]),
    ]

    assert Interpreter(build_model(Graph(ops, [x], [y]))).run(np.zeros(8, FLOAT32))[0].tolist() == [3]


def test_a_missing_operator_is_still_reported_at_load():
    with pytest.raises(UnsupportedError, match="Mystery"):
        Interpreter(build_model(framing("Mystery")))


def test_a_size_from_data_may_follow_a_tensor_that_outgrows_the_cache():
    x, places = np.zeros(1 << 21, FLOAT32), T(INT64, (1, 1))
    x[7] = 1

    assert Interpreter(one_op_model("WHERE", [T(FLOAT32, x.shape)], places)).run(x)[0].tolist() == [[7]]
