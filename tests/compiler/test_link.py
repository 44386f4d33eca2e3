"""Linking: what it pools, where it puts state, and that loops stay loops."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.c_fields import F32, I32Array
from onert_py.compiler.constants import ConstantPool
from onert_py.executor.extension import instruction_sets
from onert_py.export import export_c
from tests.support.models import Graph, Op, T, build_model, const


@dataclass(frozen=True)
class Params:
    table: I32Array
    bound: F32


@pytest.mark.parametrize("size", [3, 5000])
def test_arrays_are_pooled_only_if_every_value_is_equal(size):
    pool, values = ConstantPool(), np.arange(size, dtype=np.int32)
    nearly = values.copy()
    nearly[1] += 1

    assert pool.array(values) is pool.array(values.copy())
    assert pool.array(values) is not pool.array(nearly)
    assert pool.array(values) is not pool.array(values.view(np.float32))


def test_structs_are_pooled_by_their_bits():
    pool = ConstantPool()
    zero, again, negative = (pool.struct(Params(np.arange(4), bound)) for bound in (0.0, 0.0, -0.0))

    assert zero is again
    assert zero is not negative
    assert zero.values[0] is negative.values[0]


def test_an_export_stores_equal_weights_of_different_tensors_once(tmp_path):
    weights = np.random.default_rng(0).normal(size=(32, 32)).astype(np.float32)
    values = [T(np.float32, (1, 32)) for _ in range(5)]
    ops = [Op("FULLY_CONNECTED", [x, const(weights.copy())], [y]) for x, y in pairwise(values)]

    exported = export_c(build_model(Graph(ops, values[:1], values[-1:])), tmp_path)

    assert weights.nbytes < exported.flash.constants < 1.2 * weights.nbytes


@pytest.mark.skipif(not instruction_sets(), reason="the C core is not built")
def test_the_call_table_does_not_grow_with_the_count_of_a_loop():
    def table_bytes(steps):
        x, y = T(np.float32, (1, steps, 4)), T(np.float32, (1, steps, 4))
        state = T(np.float32, (1, 4), is_variable=True)
        weights, bias = const(np.eye(4, dtype=np.float32)), const(np.zeros(4, np.float32))
        op = Op("UNIDIRECTIONAL_SEQUENCE_RNN", [x, weights, weights, bias, state], [y])
        return len(Interpreter(build_model(Graph([op], [x], [y])))._frame.table.content)

    assert table_bytes(2000) == table_bytes(4000) < 2000
