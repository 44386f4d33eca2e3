"""What the cores without vectors have for the operators between layers, in the emulator."""

import re
from itertools import product

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from onert_py.graph import Padding
from tests.cores.sweep import model_of, sweep
from tests.support.exported import needs_tools
from tests.support.layers import CLAMPS, pick
from tests.support.models import Op, T, const
from tests.support.table import SEEDS, activation, random_values
from tests.support.transformers import Encoder, transformer

pytestmark = needs_tools


QUANTIZED_TYPES = INT8, UINT8, INT16


def broadcasting(rng, dtype):
    shape = (int(rng.integers(1, 30)), int(rng.integers(1, 40)))
    shapes = [shape, pick(rng, shape, shape, shape[1:], (), (shape[0], 1), (shape[0], 1))]
    a, b = (activation(rng, dtype, x, rng.uniform(2, 8)) for x in shapes[:: pick(rng, 1, -1)])
    return a, b, activation(rng, dtype, shape, rng.uniform(4, 30))


def arithmetic(rng, name, dtype, finer=1):
    """The output's steps are so many times `finer` than is usual."""
    a, b, y = broadcasting(rng, dtype)
    if rng.random() < 0.3:
        # Round factors put many results exactly on a half.
        b.scale, y.scale = a.scale, 2 * a.scale
    y.scale /= finer
    return Op(name, [a, b], [y], {"fused_activation_function": pick(rng, *CLAMPS, *CLAMPS[:1] * 4)})


def squared_difference(rng, dtype):
    a, b, y = broadcasting(rng, dtype)
    smaller = min(a, b, key=lambda x: np.prod(x.shape))
    smaller.scale = pick(rng, a.scale, b.scale, smaller.scale / 9, smaller.scale / 300)
    y.scale *= pick(rng, 1, 1, 8, 1 / 50)
    return Op("SQUARED_DIFFERENCE", [a, b], [y])


def prelu(rng, dtype):
    x, alpha, y = broadcasting(rng, dtype)
    x.shape, alpha.scale = y.shape, alpha.scale * pick(rng, 0.02, 0.1, 1)
    y.scale = x.scale * pick(rng, 1, 1, 0.6, 2, 0.05)
    return Op("PRELU", [x, alpha], [y])


def row_sums(rng, dtype):
    x = activation(rng, dtype, (2, 5, int(pick(rng, 1, 3, 7, 8, 9, 16, 50))))
    y = activation(rng, dtype, (2, 5, 1))
    y.scale = x.scale * pick(rng, 1, 0.3, 4, 1 / 16, 1e-3, 1e-7)
    return Op(pick(rng, "MEAN", "SUM"), [x, const([2])], [y], {"keep_dims": True})


def softmax(rng, dtype, scale):
    rows, size = pick(rng, (70, 1), (40, 2), (30, 3), (9, 12), (9, 49), (3, 511), (3, 512))
    x = activation(rng, dtype, (rows, size), pick(rng, 0.1, 3, 10, 60))
    return Op("SOFTMAX", [x], [T(dtype, x.shape, scale, np.iinfo(dtype).min)], {"beta": 1.0})


def matmul(rng, dtype):
    rows, depth, columns = (int(pick(rng, 1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 35)) for _ in range(3))
    adj_x, adj_y = (bool(rng.random() < chance) for chance in (0.2, 0.4))
    a = activation(rng, dtype, (2, *((depth, rows) if adj_x else (rows, depth))))
    b = activation(rng, dtype, (pick(rng, 1, 2), *((columns, depth) if adj_y else (depth, columns))))
    y = activation(rng, dtype, (2, rows, columns))
    y.scale = a.scale * b.scale * pick(rng, 256, 300 * depth, 111 * depth**0.5, 2.1, 1, 0.3, 2.0**24)
    y.scale *= 256 ** (dtype.itemsize - 1)
    return Op("BATCH_MATMUL", [a, b], [y], {"adjoint_lhs": adj_x, "adjoint_rhs": adj_y})


def conversions(rng):
    for dtype in QUANTIZED_TYPES:
        x, y = (activation(rng, each, (int(rng.integers(200, 300)),)) for each in (INT16, dtype))
        y.shape, y.scale = x.shape, pick(rng, y.scale, y.scale, 2 * x.scale, x.scale / 1.5, 256 * x.scale)
        yield Op("QUANTIZE", [x], [y])
        yield Op("QUANTIZE", [T(FLOAT32, x.shape)], [activation(rng, dtype, x.shape)])
    x = activation(rng, INT16, (99,))
    yield Op("RELU6", [x], [activation(rng, INT16, x.shape)])


def between_layers(rng, count):
    for _ in range(count):
        yield from conversions(rng)
        for dtype in QUANTIZED_TYPES:
            for name in ("ADD", "SUB", "MUL"):
                yield arithmetic(rng, name, dtype)
                yield arithmetic(rng, name, dtype, finer=2 ** rng.uniform(2, 12 if name == "MUL" else 20))
            yield arithmetic(rng, pick(rng, "ADD", "SUB"), dtype, finer=2**24)
            yield squared_difference(rng, dtype)
            yield row_sums(rng, dtype)
            yield prelu(rng, dtype)
            yield pool(rng, pick(rng, "MAX_POOL_2D", "AVERAGE_POOL_2D"), dtype)
        for dtype in (INT8, INT8, INT8, UINT8):
            yield matmul(rng, dtype)
            yield softmax(rng, dtype, 1 / 256)
        for dtype in (INT8, UINT8):
            yield matmul(rng, INT16)
            yield softmax(rng, dtype, pick(rng, 1 / 255, 1 / 255, 0.01))


def pool(rng, name, dtype):
    height, width, taps_h, taps_w, stride = rng.integers([4, 4, 1, 1, 1], [9, 9, 5, 5, 4]).tolist()
    channels, padding = int(pick(rng, 3, 4, 5, 7, 8, 13, 16, 30)), pick(rng, *Padding)
    spans = (1, 1) if padding == Padding.SAME else (taps_h, taps_w)
    positions = [(size - span) // stride + 1 for size, span in zip((height, width), spans, strict=True)]
    x = activation(rng, dtype, (2, height, width, channels))
    options = {"padding": padding, "filter_height": taps_h, "filter_width": taps_w}
    options |= {"stride_h": stride, "stride_w": stride, "fused_activation_function": pick(rng, *CLAMPS)}
    return Op(name, [x], [T(dtype, (2, *positions, channels), x.scale, x.zero_point)], options)


def whole_image(rng, name, dtype, height, width):
    x = activation(rng, dtype, (1, height, width, 6))
    y = T(dtype, (1, 1, 1, 6), x.scale, x.zero_point)
    if name == "AVERAGE_POOL_2D":
        window = {"filter_height": height, "filter_width": width, "stride_h": 1, "stride_w": 1}
        return Op(name, [x], [y], window | {"padding": Padding.VALID})
    return Op(name, [x, const([1, 2])], [y], {"keep_dims": True})


@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m4"])
def test_the_operators_between_layers_are_exact(core):
    kernels = sweep(list(between_layers(np.random.default_rng(SEEDS), 1)), core)

    stems = "sum product rows fine_sum prelu quantize softmax any_scale requantize squared_difference"
    stems += " row_sums matmul"
    assert not [
        stem for stem in stems.split() if not re.search(f"(estimated|folded|scalar)_{stem}", str(kernels))
    ]


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m3", "rv32imc", "esp32", "cortex-m55"])
def test_they_are_exact_on_the_other_cores(core):
    assert sweep(list(between_layers(np.random.default_rng(SEEDS), 2)), core)


@pytest.mark.parametrize("core", ["cortex-m4", "rv32imc"])
def test_conversions_give_the_bits_of_floats_at_every_half_step(core, tmp_path):
    rng, size = np.random.default_rng(SEEDS), 4000
    ops, inputs = [], []
    for dtype, scale in product(QUANTIZED_TYPES, (2.0**-5, rng.uniform(1e-3, 1), 8e-9)):
        y = T(dtype, (size,), scale, int(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max)))
        steps = rng.integers(np.iinfo(dtype).min - 3, np.iinfo(dtype).max + 3, size) - y.zero_point
        halves = ((steps + 0.5) * scale).astype(FLOAT32)
        near = rng.integers(-3, 4, size) * rng.choice([1, 1, 30, 1000], size)
        x = (halves.view(INT32) + near.astype(INT32)).view(FLOAT32)
        x[:500] = rng.integers(1 << 32, size=500, dtype=np.uint32).view(FLOAT32)
        x[:7] = 0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1e-45
        ops.append(Op("QUANTIZE", [T(FLOAT32, y.shape)], [y]))
        inputs.append(x)
        if dtype == INT16:
            ops.append(Op("DEQUANTIZE", [T(INT16, y.shape, scale, y.zero_point)], [T(FLOAT32, y.shape)]))
            inputs.append(((steps >> rng.integers(17, size=size)) + y.zero_point).astype(INT16))

    assert_same_bits(model_of(ops), inputs, core, tmp_path)


@pytest.mark.parametrize("core", ["cortex-m4", "rv32imc"])
def test_sums_that_nearly_cancel_are_exact_at_a_tiny_output_scale(core, tmp_path):
    rng, size = np.random.default_rng(SEEDS), 1000
    ops, inputs = [], []
    for dtype, bits in product(QUANTIZED_TYPES, (3, 7, 10, 13, 15, 18, 21)):
        a = activation(rng, dtype, (size,))
        b = T(dtype, a.shape, a.scale * pick(rng, 1, 1.001, 1 + 2**-20), a.zero_point)
        ops.append(Op("SUB", [a, b], [T(dtype, a.shape, a.scale * 0.9 / 2**bits, a.zero_point)]))
        x = random_values(rng, dtype, a.shape)
        equal = (x.astype(INT32) - a.zero_point) * a.scale / b.scale + a.zero_point
        inputs += [x, (np.rint(equal).astype(INT32) + rng.integers(-2, 3, size)).astype(dtype)]

    assert_same_bits(model_of(ops), inputs, core, tmp_path)


@pytest.mark.parametrize("norm", [Encoder.keras_norm, Encoder.pytorch_norm])
def test_a_transformer_needs_no_float_and_no_slow_arithmetic(norm, tmp_path):
    model = transformer(norm, tokens=13, features=24, blocks=1)
    x = random_values(np.random.default_rng(SEEDS), INT8, (1, 13, 40))

    kernels = assert_same_bits(model, [x], "cortex-m4", tmp_path)

    assert not re.findall(r"f32|quantize|om_(?:add|sub|mul|squared|sum|matmul)", " ".join(kernels))


def assert_same_bits(model, inputs, core, folder):
    image = device_image(LoadedModel(model).main(), device_target(core))
    (result,) = Firmware(image, TARGETS[core], folder).run([inputs])
    for got, want in zip(result.outputs, Interpreter(model, backend="numpy").run(*inputs), strict=True):
        assert got.tobytes() == want.tobytes()
    return {call.kernel for call in image.calls()}


def test_pools_are_exact_round_a_word_of_channels_and_the_most_terms_of_a_halfword():
    rng = np.random.default_rng(SEEDS)
    ops = [
        pool(rng, name, dtype)
        for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D")
        for dtype in [INT8, UINT8, INT16, FLOAT32] * 5
    ]
    ops += [
        whole_image(rng, name, dtype, *image)
        for name in ("AVERAGE_POOL_2D", "MEAN", "REDUCE_MAX")
        for dtype in (INT8, UINT8)
        for image in ((16, 16), (1, 257), (20, 13))
    ]

    kernels = sweep(ops, "cortex-m4")

    assert {
        "om_dsp_sum_pool_s8",
        "om_dsp_average_pool_u8",
        "om_dsp_max_pool_s8",
        "om_dsp_max_pool_s16",
    } <= kernels
