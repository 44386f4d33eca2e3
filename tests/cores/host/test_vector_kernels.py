"""One tester for every instruction set: tile edges, extreme values and guard bytes, against NumPy."""

from dataclasses import replace
from itertools import cycle, product

import numpy as np
import pytest

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8
from onert_py.compiler.configurer import Configurer
from onert_py.formats import read_model
from onert_py.graph import Activation, Padding
from tests.support.layers import CLAMPS, Geometry, pick, random_geometry
from tests.support.models import T, const, one_op_model
from tests.support.table import SEEDS, activation, random_values
from tests.support.vectors import extremes

FORMATS = {
    "int8": {"dtype": INT8, "weight_type": INT8},
    "uint8": {"dtype": UINT8, "weight_type": UINT8, "symmetric": False},
    "16x8": {"dtype": INT16, "weight_type": INT8, "bias_type": INT64},
    "16x8, 32-bit sums": {"dtype": INT16, "weight_type": INT8, "bias_type": INT32},
    "float": {"dtype": FLOAT32, "weight_type": FLOAT32},
}
each_format = pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)


def lowest(rng, dtype, shape):
    return np.full(shape, np.iinfo(dtype).min, dtype)


def every_value(rng, dtype, shape):
    return np.resize(np.arange(256), shape).astype(dtype)


def dense(rows, depth, channels, clamp=Activation.NONE):
    options = {"fused_activation_function": clamp}
    return Geometry("FULLY_CONNECTED", (rows, depth), (channels, depth), (rows, channels), options)


@each_format
def test_matrix_product_around_tile_edges(tester, form):
    for channels, rows in product(tester.channel_counts, (1, 2, 7, 10, 11)):
        tester.check_layer(
            dense(rows, int(tester.rng.integers(1, 12)), channels, pick(tester.rng, *CLAMPS)), form
        )


@each_format
def test_depthwise_around_vector_edges(tester, form):
    lanes = tester.isa.lanes
    depths = (2, lanes // 2, lanes - 1, lanes, lanes + 1, 4 * lanes + 1)
    for depth, taps, stride in product(depths, ((3, 3), (5, 1), (2, 4)), (1, 2)):
        height, width = tester.rng.integers(1, 12, 2).tolist()
        options = {"padding": Padding.SAME, "stride_h": stride, "stride_w": stride, "depth_multiplier": 1}
        y = (2, -(-height // stride), -(-width // stride), depth)
        tester.check_layer(
            Geometry("DEPTHWISE_CONV_2D", (2, height, width, depth), (1, *taps, depth), y, options), form
        )


@each_format
@pytest.mark.parametrize(
    ("op", "groups"), [("CONV_2D", 1), ("CONV_2D", 3), ("DEPTHWISE_CONV_2D", 1), ("TRANSPOSE_CONV", 1)]
)
def test_random_geometry(tester, form, op, groups):
    for _ in range(3 * SEEDS):
        geometry = random_geometry(tester.rng, op, groups)
        if op == "TRANSPOSE_CONV":
            # A stride beyond the filter leaves outputs with no tap, which is the portable kernel's affair.
            channels, height, width, depth = geometry.weights
            taps = max(height, geometry.options["stride_h"]), max(width, geometry.options["stride_w"])
            geometry = replace(
                geometry, weights=(channels, *taps, depth), options=geometry.options | {"padding": 0}
            )
            rows, columns = (
                -(-geometry.y[1 + i] // geometry.options[f"stride_{a}"]) for i, a in enumerate("hw")
            )
            geometry.x = (geometry.x[0], rows, columns, depth)
        tester.check_layer(geometry, form)


def test_every_shift_and_both_kinds_of_tie(tester):
    """Powers of two make exact halves common; the biases move the sums to where each shift matters."""
    for first_shift in (-36, -20, -4):
        shifts = np.repeat(np.arange(first_shift, first_shift + 17), 4)
        scales = 2.0**shifts * np.resize([1, 1, 0.75, 1 - 2**-24], len(shifts))
        bias = np.minimum(2.0 ** (-1 - shifts), 2**28) * np.resize([1, -1, 3, -3, -1], len(shifts))
        weights = const(np.ones((len(shifts), 1)), INT8, scale=scales)
        x, y = T(INT8, (256, 1), 1.0, 3), T(INT8, (256, len(shifts)), 1.0, -5)
        tester.check(one_op_model("FULLY_CONNECTED", [x, weights, const(bias, INT32)], y), every_value)


@pytest.mark.parametrize("zero_point", [-128, 0, 127])
def test_the_sums_on_both_sides_of_a_step_of_the_output(tester, zero_point):
    """A rounding that is off in its 25th bit shows only there, in one channel of some hundreds."""
    shifts = np.repeat([-17, -16, -15, -15, -15, -14, -14, -13, -9, -4, -1, 0, 1], 256)
    scales = np.float32(2.0**shifts * tester.rng.uniform(0.5, 1, len(shifts)))
    x, y = T(INT8, (4, 1), 0.7, 0), T(INT8, (4, len(shifts)), 0.7001, zero_point)
    steps = tester.rng.integers(-128, 128, len(shifts)) - zero_point + 0.5
    edges = (
        (steps - np.sign(steps) * 2.0 ** (shifts - 1))
        / scales
        * (np.float32(0.7001) / np.float64(np.float32(0.7)))
    )
    weights = const(np.ones((len(shifts), 1)), INT8, scale=scales)
    model = one_op_model("FULLY_CONNECTED", [x, weights, const(np.floor(edges), INT32)], y)

    np.testing.assert_array_equal(*tester.outputs(model, np.int8([[-1], [0], [1], [2]])))
    assert float(np.float32(1) / np.float32(3)) > 1 / 3, "floats still round to the nearest"


@pytest.mark.parametrize("dtype", [INT8, INT16], ids=str)
def test_the_largest_sums_neither_saturate_nor_overflow(tester, dtype):
    depth = 3000
    weights = const(np.repeat([[-128], [127]], depth, 1), INT8, scale=[1.0, 1.0])
    x, y = T(dtype, (2, depth), 1.0), T(dtype, (2, 2), 200.0 * depth)
    bias = const([0, 0], INT64 if dtype == INT16 else INT32)
    tester.check(one_op_model("FULLY_CONNECTED", [x, weights, bias], y), lowest, extremes)


@pytest.mark.parametrize("dtype", [INT8, UINT8], ids=str)
@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "SQUARED_DIFFERENCE"])
def test_arithmetic_around_vector_edges(tester, op, dtype):
    for size in (count for count in tester.channel_counts if count >= tester.isa.lanes):
        shapes = pick(
            tester.rng, [(3, size)] * 2, [(9, size), (size,)], [(1, size), (2, size)], [(2, size), ()]
        )
        a, b, y = (activation(tester.rng, dtype, shape) for shape in (*shapes, np.broadcast_shapes(*shapes)))
        short = min(a, b, key=lambda x: np.prod(x.shape))
        if np.prod(short.shape) < tester.isa.lanes:
            short.data = random_values(tester.rng, dtype, short.shape)
        options = (
            {} if op == "SQUARED_DIFFERENCE" else {"fused_activation_function": pick(tester.rng, *CLAMPS)}
        )
        tester.check(one_op_model(op, [a, b], y, **options))


@pytest.mark.parametrize("dtype", [INT8, UINT8], ids=str)
@pytest.mark.parametrize("op", ["ADD", "SUB", "MUL", "SQUARED_DIFFERENCE"])
def test_arithmetic_with_one_value_for_each_row(tester, op, dtype):
    for size, order in product((16, 17, 75), (1, -1)):
        for shapes in [((3, size), (3, 1)), ((3, 1), (size,)), ((size,), ())]:
            a, b = (
                activation(tester.rng, dtype, shape, tester.rng.uniform(4, 8)) for shape in shapes[::order]
            )
            y = activation(tester.rng, dtype, np.broadcast_shapes(*shapes), 20)
            tester.check(one_op_model(op, [a, b], y))


@pytest.mark.parametrize("dtype", [INT8, UINT8], ids=str)
@pytest.mark.parametrize("is_transposed", [False, True])
def test_products_of_two_inputs(tester, is_transposed, dtype):
    for columns, depth in zip(tester.channel_counts, cycle((1, 2, 7, 16))):
        right = (2, 1, columns, depth) if is_transposed else (2, 1, depth, columns)
        inputs = [activation(tester.rng, dtype, shape, 2) for shape in ((3, 9, depth), right)]
        y = activation(tester.rng, dtype, (2, 3, 9, columns), 2 * depth)
        tester.check(one_op_model("BATCH_MATMUL", inputs, y, adjoint_rhs=is_transposed))


@pytest.mark.parametrize("form", ["int8", "uint8", "float"])
def test_deep_layers_of_few_channels(tester, form):
    step = 4 * tester.isa.vector_bytes
    for depth, channels in product((step, step + 1, 3 * step - 1, 3 * step), (1, 3, tester.isa.lanes)):
        tester.check_layer(dense(2, depth, channels), FORMATS[form])


@pytest.mark.parametrize("dtype", [INT8, UINT8], ids=str)
def test_tables_around_vector_edges(tester, dtype):
    for size in (tester.isa.vector_bytes, 255, 256, 257):
        x, y = (activation(tester.rng, dtype, (size,)) for _ in range(2))
        tester.check(one_op_model("SIN", [x], y), every_value, random_values)


@pytest.mark.parametrize("dtype", [INT8, UINT8, FLOAT32], ids=str)
def test_max_pool_around_vector_edges(tester, dtype):
    size = tester.isa.vector_bytes
    for depth, stride, padding in product((1, size - 1, size, size + 1), (1, 2), Padding):
        x = activation(tester.rng, dtype, (2, 5, 6, depth))
        covered = (5, 6) if padding == Padding.SAME else (3, 5)
        y = replace(x, shape=(2, *(-(-n // stride) for n in covered), depth))
        options = {"stride_h": stride, "stride_w": stride, "filter_height": 3, "filter_width": 2}
        clamp = pick(tester.rng, *CLAMPS)
        tester.check(
            one_op_model("MAX_POOL_2D", [x], y, padding=padding, fused_activation_function=clamp, **options)
        )


def test_each_layer_of_the_public_models(tester, shared):
    checked = 0
    for pattern in ("headline/*.tflite", "seanet/*conv?.tflite", "deployed/mobilenet_uint8.tflite"):
        for path in sorted((shared / "conformance" / "cases").glob(pattern)):
            for step in (
                Configurer(read_model(path.read_bytes())).program().steps if "logits" not in path.name else ()
            ):
                lowered = tester.lower(step)
                assert lowered or not step.macs, f"a layer of {path.name} has no vector kernel"
                if lowered:
                    tester.check_step(step, lowered, [random_values])
                    checked += 1
    assert checked > 100


@each_format
def test_single_rows_around_panel_edges(tester, form):
    for vectors in range(1, 11):
        channels = vectors * tester.isa.lanes - int(tester.rng.integers(2))
        tester.check_layer(
            dense(1, int(tester.rng.integers(1, 40)), channels, pick(tester.rng, *CLAMPS)), form
        )


@pytest.mark.parametrize("weight", [-128, -127, 127])
def test_a_single_row_of_extreme_bytes(tester, weight):
    weights = const(np.full((40, 64), weight), INT8, scale=[1.0] * 40)
    x, y = T(INT8, (1, 64), 1.0), T(INT8, (1, 40), 10_000.0)
    tester.check(one_op_model("FULLY_CONNECTED", [x, weights, None], y), lowest, extremes)


@pytest.mark.parametrize("channels", [2, 70])
def test_a_single_row_with_a_few_weights_of_minus_128(tester, channels):
    quantized = np.zeros((channels, 259))
    quantized[[0, 0, 1, 1], [0, 258, 5, 6]] = -128
    x, y = T(INT8, (1, 259), 1.0, 9), T(INT8, (1, channels), 150.0)
    model = one_op_model("FULLY_CONNECTED", [x, const(quantized, INT8, scale=1.0), None], y)
    tester.check(model, lowest, random_values, random_values)


@pytest.mark.parametrize(("taps", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2), (7, 1)])
def test_float_depthwise_in_tiles_of_every_width(tester, taps, stride):
    for positions, padding in product((*range(2, 10), 19), Padding):
        depth = tester.isa.lanes + pick(tester.rng, 0, 1, 21)
        rows, row_stride, dilation, spare = tester.rng.integers([1, 1, 1, 0], [6, 4, 3, stride]).tolist()
        options = {"padding": padding, "stride_h": row_stride, "stride_w": stride, "depth_multiplier": 1}
        options |= {"dilation_h_factor": dilation, "dilation_w_factor": 1}
        options["fused_activation_function"] = pick(tester.rng, *CLAMPS)
        height = 2 * row_stride + 1 + padding * (rows - 1) * dilation
        width = (positions - 1) * stride + 1 + spare + padding * (taps - 1)
        shapes = (2, height, width, depth), (1, rows, taps, depth), (2, 3, positions, depth)
        tester.check_layer(Geometry("DEPTHWISE_CONV_2D", *shapes, options), FORMATS["float"])


@pytest.mark.parametrize("form", ["int8", "float"])
def test_depthwise_in_several_bands_and_in_a_ring(tester, form):
    for width, taps, stride, dilation in [
        (9, 3, 1, 1),
        (9, 5, 2, 1),
        (40, 3, 1, 2),
        (40, 5, 1, 1),
        (40, 3, 2, 1),
    ]:
        options = {"padding": Padding.SAME, "stride_h": stride, "stride_w": stride, "depth_multiplier": 1}
        # A dilated row keeps floats too from the kernels that need no interleaving.
        options |= {"dilation_h_factor": dilation, "dilation_w_factor": 1 + (form == "float")}
        x, y = (2, 19, width, 48), (2, -(-19 // stride), -(-width // stride), 48)
        tester.check_layer(Geometry("DEPTHWISE_CONV_2D", x, (1, taps, 3, 48), y, options), FORMATS[form])


@pytest.mark.parametrize("dtype", [INT8, UINT8], ids=str)
def test_prelu_around_vector_edges(tester, dtype):
    for size in tester.channel_counts:
        x, alpha, y = (activation(tester.rng, dtype, shape) for shape in ((32, size), (size,), (32, size)))
        alpha.data = random_values(tester.rng, dtype, alpha.shape)
        tester.check(one_op_model("PRELU", [x, alpha], y), every_value, random_values)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["int8", "uint8", "float"])
def test_3x3_convolutions_of_many_channels(tester, form):
    for (height, width), depth, channels, padding in [
        ((7, 7), 32, 16, Padding.VALID),
        ((2, 25), 34, 17, Padding.SAME),
    ]:
        y = (2, height - 2 * padding, width - 2 * padding, channels)
        options = {"padding": padding, "stride_h": 1, "stride_w": 1}
        options["fused_activation_function"] = pick(tester.rng, *CLAMPS)
        geometry = Geometry("CONV_2D", (2, height, width, depth), (channels, 3, 3, depth), y, options)
        tester.check_layer(geometry, FORMATS[form])


@pytest.mark.slow
@pytest.mark.parametrize("depth", [916, 918])
def test_the_largest_sums_of_a_3x3_convolution(tester, depth):
    weights = const(np.zeros((16, 3, 3, depth)), UINT8, scale=1.0, zero_point=255)
    x, y = T(UINT8, (1, 6, 6, depth), 1.0, 255), T(UINT8, (1, 6, 6, 16), 2500.0 * depth)
    model = one_op_model("CONV_2D", [x, weights, None], y, padding=Padding.SAME, stride_h=1, stride_w=1)
    tester.check(model, lowest)


@pytest.mark.parametrize("dtype", [INT8, UINT8, FLOAT32], ids=str)
def test_bilinear_resizing(tester, dtype):
    for depth, size in product((1, 3, tester.isa.lanes, 21), ((1, 2), (10, 14), (11, 23))):
        x = activation(tester.rng, dtype, (2, 5, 7, depth))
        options = pick(tester.rng, {}, {"align_corners": True}, {"half_pixel_centers": True})
        y = replace(x, shape=(2, *size, depth))
        tester.check(one_op_model("RESIZE_BILINEAR", [x, const(size, INT32)], y, **options))
