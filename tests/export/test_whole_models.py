"""Detectors, models with their own spectrogram and runs that end early, in C on the host and exported."""

import shutil

import numpy as np
import pytest

from onert_py import InputError, Interpreter
from onert_py.base.arrays import COMPLEX64, FLOAT32, INT8, INT16, INT32, INT64, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.executor.extension import instruction_sets
from onert_py.export import measure_on_target
from onert_py.export.planning import device_image
from tests.support.detectors import detector, last_step
from tests.support.exported import CC, SANITIZERS, needs_tools, run_exported
from tests.support.layers import random_geometry, random_layer
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.oracles import litert, tflm
from tests.support.table import SEEDS, assert_matches, random_inputs

needs_compiler = pytest.mark.skipif(not shutil.which(CC), reason="there is no C compiler")
needs_core = pytest.mark.skipif(not instruction_sets(), reason="the C core is not built")


def assert_c_matches_numpy(model, inputs):
    got, want = (Interpreter(model, backend=backend).run(*inputs) for backend in ("native", "numpy"))
    for ours, theirs in zip(got, want, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6 if ours.dtype.kind == "f" else 0, strict=True)


@needs_compiler
@pytest.mark.parametrize("is_regular", [False, True])
def test_an_exported_detector_finds_what_tflm_finds(is_regular):
    rng = np.random.default_rng(0)
    model = detector(rng, 32, 3, use_regular_nms=is_regular)
    runs = [random_inputs(rng, model) for _ in range(2)]

    for got, want in zip(run_exported(model, runs, SANITIZERS), tflm(model, runs), strict=True):
        assert want[3] == 10
        assert_matches(got, want)


def test_a_detectors_scores_are_never_held_as_floats():
    program = LoadedModel(detector(np.random.default_rng(0), 32, 90)).main()

    scores = program.steps[-1].inputs[1]
    assert scores.dtype == FLOAT32
    assert device_image(program).arena_bytes < scores.nbytes / 2


@needs_core
@pytest.mark.parametrize("seed", range(12 * SEEDS))
def test_detection_in_c_breaks_ties_and_meets_thresholds_as_numpy_does(seed):
    rng = np.random.default_rng(seed)
    dtype, anchors, classes = [FLOAT32, INT8, UINT8][seed % 3], rng.integers(1, 200), rng.integers(1, 40)
    options = {
        "use_regular_nms": bool(rng.integers(2)),
        "max_detections": rng.integers(1, 30),
        "max_classes_per_detection": rng.integers(1, 4),
        "detections_per_class": rng.integers(1, 8),
        "nms_score_threshold": rng.choice([-1, 0, 0.5, 0.75, 2]),
        "nms_iou_threshold": rng.uniform(0.05, 1),
    }
    model = last_step(rng, dtype, anchors, classes, **options)
    scores = rng.integers(0, 8, (1, anchors, classes + 1)) * 32
    if dtype == FLOAT32:
        scores = np.where(rng.random(scores.shape) < 0.002, np.nan, scores / 256 * rng.choice([1, -1]))
    else:
        scores += np.iinfo(dtype).min

    assert_c_matches_numpy(model, [random_inputs(rng, model)[0], scores.astype(dtype)])


@needs_core
def test_top_k_in_c_orders_zeros_infinities_and_nans_as_numpy_does():
    x = np.random.default_rng(0).choice(np.float32([0, -0.0, 1, -1, np.inf, -np.inf, np.nan]), (20, 9))
    outputs = [T(FLOAT32, (20, 8)), T(INT32, (20, 8))]

    assert_c_matches_numpy(one_op_model("TOPK_V2", [T(FLOAT32, x.shape), const(8, INT32)], outputs), [x])


@needs_core
@pytest.mark.parametrize("op", ["DIV", "FLOOR_DIV", "FLOOR_MOD"])
@pytest.mark.parametrize("dtype", [INT32, INT64])
def test_integer_division_in_c_neither_traps_nor_takes_a_zero(op, dtype):
    values = np.array([np.iinfo(dtype).min, -7, -1, 1, 2, 7, np.iinfo(dtype).max], dtype)
    model = one_op_model(op, [T(dtype, (7, 1)), T(dtype, (7,))], T(dtype, (7, 7)))
    inputs = values[:, None], values

    got, want = (Interpreter(model, backend=backend).run(*inputs)[0] for backend in ("native", "numpy"))

    np.testing.assert_array_equal(got, want)
    with pytest.raises(InputError, match="divisor"):
        Interpreter(model, backend="native").run(values[:, None], values - 1)


@needs_core
@pytest.mark.parametrize("dtype", [INT8, UINT8, INT16])
@pytest.mark.parametrize("scale", [1e-7, 1e-3, 0.11, 3, 5e3])
def test_quantized_division_in_c_gives_numpys_quantized_values_for_every_pair(dtype, scale):
    quantized = np.linspace(np.iinfo(dtype).min, np.iinfo(dtype).max, 256).astype(dtype)
    zero = 0 if dtype == INT16 else int(quantized[100])
    quantized[100] = zero
    operands = [T(dtype, (256, 1), 0.3, zero), T(dtype, (256,), 0.7, zero)]

    assert_c_matches_numpy(
        one_op_model("DIV", operands, T(dtype, (256, 256), scale, zero)), [quantized[:, None], quantized]
    )


def spectrogram():
    frames, bins = T(FLOAT32, (6, 1, 200)), T(COMPLEX64, (6, 1, 129))
    sizes, best, places = T(FLOAT32, bins.shape), T(FLOAT32, (6, 1, 3)), T(INT32, (6, 1, 3))
    ops = [Op("RFFT2D", [frames, const([1, 256], INT32)], [bins]), Op("COMPLEX_ABS", [bins], [sizes])]
    return build_model(
        Graph([*ops, Op("TOPK_V2", [sizes, const(3, INT32)], [best, places])], [frames], [sizes, places])
    )


@needs_compiler
def test_an_exported_spectrogram_matches_litert():
    runs = [random_inputs(np.random.default_rng(0), spectrogram())]

    assert_matches(run_exported(spectrogram(), runs, SANITIZERS)[0], litert(spectrogram(), runs)[0])


@needs_tools
def test_a_detector_and_a_spectrogram_run_on_an_emulated_core():
    assert measure_on_target(detector(np.random.default_rng(1), 16, 2), "cortex-m0").matches_host
    assert measure_on_target(spectrogram(), "cortex-m4").matches_host


@needs_compiler
def test_outputs_that_a_run_does_not_reach_keep_their_last_values():
    def quantized(*shape, **more):
        return T(INT8, shape, 0.5, 3, **more)

    x, first, flat = quantized(1, 1, 1, 2), quantized(1, 2, 1, 2, is_variable=True), quantized(1, 1, 1, 4)
    second, y = quantized(1, 3, 1, 4, is_variable=True), quantized(1, 3, 1, 4)
    ops = [
        Op("CIRCULAR_BUFFER", [x], [first], {"cycles_max": 2}),
        Op("RESHAPE", [first, const(flat.shape)], [flat]),
        Op("CIRCULAR_BUFFER", [flat], [second], {"cycles_max": 3}),
        Op("RELU", [second], [y]),
    ]
    model, rng = build_model(Graph(ops, [x], [y, flat, first, second])), np.random.default_rng(0)
    runs, net = [random_inputs(rng, model) for _ in range(14)], Interpreter(model)

    results = run_exported(model, runs, SANITIZERS)

    for got, inputs in zip(results, runs, strict=True):
        assert_matches(got, net.run(*inputs))
    assert len({got[0].tobytes() for got in results}) == 3


@needs_core
@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"])
def test_int16_weights_with_a_zero_point_have_c(op):
    rng = np.random.default_rng(2)
    layer = random_layer(rng, random_geometry(rng, op), INT16, INT16, symmetric=False)
    operands = [layer.x, layer.weights, layer.bias]
    model = one_op_model(op, operands, layer.y, dialect="circle", **layer.geometry.options)

    kernels = [call.kernel for call in device_image(LoadedModel(model).main()).calls()]

    assert kernels in (["om_dense_wide"], ["om_depthwise_wide"])
    assert_c_matches_numpy(model, random_inputs(rng, model))
