"""Blockwise and four-bit weights that meet floats stay as small in flash as in the file."""

from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT32, UINT8
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.flash import smallest_or_fitting
from onert_py.export.planning import device_image
from tests.cores.sweep import convolution, dense, model_of, sweep
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.hybrid_networks import blockwise_dense_layers, hybrid_dense_layers, in_blocks
from tests.support.layers import random_weights
from tests.support.models import Graph, Op, T, build_model, const

pytestmark = needs_tools


def constants_of(image):
    return constant_bytes(tuple(each for stage in image.compiled.stages for each in stage.lowered))


def layer_op(rng, geometry, weights):
    inputs = [T(FLOAT32, geometry.x), weights, const(rng.normal(size=geometry.y[-1]), FLOAT32)]
    return Op(geometry.op, inputs, [T(FLOAT32, geometry.y)], geometry.options)


def test_layers_in_blocks_give_the_very_floats_of_their_decoded_weights(tmp_path):
    rng = np.random.default_rng(0)
    cases = [
        (dense(1, 96, 7), 32, {}),
        (dense(6, 100, 5), 32, {"with_zero_points": True}),
        (dense(2, 150, 3), 75, {"scale_type": FLOAT32}),
        (dense(4, 70, 3), 7, {"bits": 2}),
        (dense(3, 64, 4), 64, {"bits": 8, "with_zero_points": True}),
        (convolution((2, 3, 3, 16), (3, 3), 5), 16, {}),
        (convolution((1, 3, 3, 32), (1, 2), 3, groups=2), 8, {"with_zero_points": True}),
    ]
    model = model_of(
        [layer_op(rng, each, in_blocks(rng, each.weights, size, **form)) for each, size, form in cases]
    )
    program, target = LoadedModel(model).main(), device_target("rv32imc")
    runs = [[rng.normal(size=x.shape).astype(FLOAT32) for x in program.inputs]]
    images = [device_image(program, replace(target, compactness=level)) for level in (0, 1)]

    wide, narrow = (
        Firmware(each, TARGETS["rv32imc"], tmp_path, ("-Werror",)).run(runs)[0] for each in images
    )

    assert [{call.kernel for call in each.calls()} for each in images] == [
        {"om_dense_f32"},
        {"om_dense_f32_by_blocks"},
    ]
    for got, want in zip(narrow.outputs, wide.outputs, strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55", "esp32"])
def test_blocks_can_stay_as_small_as_in_the_file(core):
    model, target = blockwise_dense_layers(), replace(device_target(core), compactness=2)

    assert constants_of(device_image(LoadedModel(model).main(), target)) < len(model)


def test_a_flash_budget_finds_the_blocks_behind_a_dequantize():
    model = blockwise_dense_layers(behind_dequantize=True)
    target = replace(device_target("cortex-m4"), flash=len(model) + 4000)

    assert smallest_or_fitting(LoadedModel(model).main(), target)[1] <= target.flash


@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4", "cortex-m55", "rv32imc", "esp32s3"])
def test_four_bit_hybrid_layers_stay_as_small_as_in_the_file(core):
    model = hybrid_dense_layers("INT4")

    assert constants_of(device_image(LoadedModel(model).main(), device_target(core))) < len(model)


def test_four_bit_layers_that_leave_their_input_in_float():
    rng = np.random.default_rng(0)
    ops = [
        layer_op(
            rng,
            each,
            random_weights(rng, dtype, each.weights, axis=0, stored=stored, symmetric=dtype == INT8),
        )
        for each in (dense(2, 151, 7), dense(1, 128, 9), convolution((1, 3, 3, 26), (3, 3), 5, groups=2))
        for dtype, stored in ((INT8, "INT4"), (UINT8, "UINT4"))
    ]

    assert sweep(ops, "cortex-m4", dialect="circle") == {"om_dense_f32_by_s4", "om_scale_accumulators"}


def test_embeddings_stay_as_small_as_in_the_file():
    rng, indices = np.random.default_rng(0), T(INT32, (6,))
    tables = [
        in_blocks(rng, (300, 64), 32),
        in_blocks(rng, (300, 21), 8, with_zero_points=True),
        random_weights(rng, INT8, (300, 40), stored="INT4", axis=0),
        random_weights(rng, INT8, (300, 5, 7), stored="INT4"),
    ]
    ops = [Op("EMBEDDING_LOOKUP", [indices, each], [T(FLOAT32, (6, *each.shape[1:]))]) for each in tables]
    outputs = [op.outputs[0] for op in ops]
    for table in (in_blocks(rng, (300, 64), 32), random_weights(rng, INT8, (300, 40), stored="INT4", axis=0)):
        real = T(FLOAT32, table.shape)
        outputs.append(T(FLOAT32, (6, table.shape[1])))
        ops += Op("DEQUANTIZE", [table], [real]), Op("GATHER", [real, indices], outputs[-1:])
    model = build_model(Graph(ops, [indices], outputs))
    x = np.array([0, 299, *rng.integers(0, 300, 4)], INT32)

    assert constants_of(device_image(LoadedModel(model).main())) < len(model)
    for got, want in zip(
        run_exported(model, [[x]], SANITIZERS)[0], Interpreter(model, backend="numpy").run(x), strict=True
    ):
        np.testing.assert_array_equal(got, want)
