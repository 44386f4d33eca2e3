"""`--ram` and `--flash` together with the options that change a schedule."""

from unittest import mock

import numpy as np
import pytest

from onert_py.base.arrays import INT8
from onert_py.errors import UnsupportedError
from onert_py.export import export_c
from tests.support.exported import layer_op
from tests.support.layers import Geometry
from tests.support.models import Graph, Op, T, build_model, const


@pytest.mark.parametrize("depth", [130, 517, 1100])
def test_a_budget_never_costs_ram(depth, tmp_path):
    op = layer_op(
        np.random.default_rng(0), Geometry("FULLY_CONNECTED", (1, depth), (3, depth), (1, 3), {}), INT8
    )
    model = build_model(Graph([op], op.inputs[:1], op.outputs))

    def arena(ram):
        return export_c(model, tmp_path, target="cortex-m4", ram=ram).arena_bytes

    default = arena(None)
    assert arena("min") <= default == arena(default)


@pytest.mark.parametrize("ram", [None, "min"])
def test_flash_is_fitted_when_pushed_rows_are_gathered_whole(ram, tmp_path):
    x, y = T(np.float32, (1, 4, 2, 3)), T(np.float32, (1, 2, 4, 3))
    model = build_model(Graph([Op("TRANSPOSE", [x, const([0, 2, 1, 3])], [y])], [x], [y]))

    with (
        mock.patch("onert_py.export.flash.object_bytes", return_value=None),
        pytest.raises(UnsupportedError, match="does not fit 30 bytes of flash"),
    ):
        export_c(model, tmp_path, target="cortex-m4", push_rows=True, ram=ram, flash=30)
