"""Helium's overrides of portable kernels, in the emulator: round a vector's edges, and at extremes."""

import re
from dataclasses import replace

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.helium.signal import SIGNAL_OVERRIDES
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from onert_py.graph import Activation, Padding
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from tests.cores.sweep import convolution, dense, hard_inputs, overrides, sweep
from tests.support.exported import needs_tools
from tests.support.layers import CLAMPS, pick, random_bias, random_layer, random_weights
from tests.support.lstm import Features, random_lstm
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.table import SEEDS, activation, assert_matches

pytestmark = needs_tools

TYPES = (INT8, UINT8, INT16, FLOAT32)
BY_ROWS = {name for name in overrides("cortex-m55") if re.match("om_helium_add_(sums|maxima|products)", name)}


def size(rng):
    return pick(rng, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70)


def like(x, shape):
    return T(x.dtype, shape, x.scale, x.zero_point)


def binary_ops(rng, dtype):
    for name in ("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "PRELU", "MAXIMUM", "MINIMUM"):
        shape = (int(rng.integers(1, 4)), size(rng))
        other = pick(rng, shape, shape, shape[1:], (shape[0], 1), (1,))
        a, b, y = (activation(rng, dtype, each) for each in (shape, other, shape))
        if name.endswith("IMUM"):
            b, y = like(a, other), like(a, shape)
        options = {"fused_activation_function": pick(rng, *CLAMPS)} if len(name) == 3 else {}
        yield Op(name, [a, b], [y], options)


def pool_ops(rng, dtype):
    for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
        height, width, stride, rows, columns = rng.integers(1, [7, 7, 3, 5, 5]).tolist()
        x = activation(rng, dtype, (pick(rng, 1, 2), height, width, size(rng)))
        y = like(x, (x.shape[0], -(-height // stride), -(-width // stride), x.shape[3]))
        options = {"padding": Padding.SAME, "stride_h": stride, "stride_w": stride}
        options |= {"filter_height": rows, "filter_width": columns}
        yield Op(name, [x], [y], options | {"fused_activation_function": pick(rng, *CLAMPS)})
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
        x, axes = activation(rng, dtype, (2, size(rng), 3, size(rng))), pick(rng, [1, 2], [3], [1, 3], [0])
        shape = tuple(1 if axis in axes else each for axis, each in enumerate(x.shape))
        y = like(x, shape) if name.startswith("REDUCE") else activation(rng, dtype, shape)
        yield Op(name, [x, const(axes)], [y], {"keep_dims": True})


def map_ops(rng, dtype):
    def op(name, x_type, y_type, **options):
        shape = (2, size(rng) + pick(rng, 0, 1))
        x, y = (activation(rng, each, (shape[0] * shape[1] - 1,)) for each in (x_type, y_type))
        return Op(name, [x], [y], options)

    yield op("LEAKY_RELU", dtype, dtype, alpha=pick(rng, 0.1, -0.5, 2.0))
    yield op("RELU6", dtype, dtype)
    yield op("HARD_SWISH", FLOAT32, FLOAT32)
    if dtype != FLOAT32:
        yield from (op("QUANTIZE", FLOAT32, dtype), op("DEQUANTIZE", dtype, FLOAT32))
    if dtype == INT16:
        yield from (op("QUANTIZE", *pair) for pair in ((INT16, INT8), (INT16, INT16), (INT8, INT16)))
        yield op("EXP", INT16, INT16)


def softmax_op(rng):
    x = activation(rng, INT8, (3, size(rng) * pick(rng, 1, 1, 40)))
    return Op("SOFTMAX", [x], [T(INT8, x.shape, 1 / 256, -128)], {"beta": 1.0})


def long_sum_op(rng):
    """Its sums pass 2**31."""
    layer = random_layer(rng, dense(2, 600 + size(rng), 3), INT16, INT8)
    layer.weights.data[:] = pick(rng, -127, 127)
    layer.y.scale *= 16
    return Op("FULLY_CONNECTED", [layer.x, layer.weights, layer.bias], [layer.y], {})


def overridden_ops(seed, rounds):
    rng, ops = np.random.default_rng(seed), []
    for _ in range(rounds):
        ops += [op for dtype in TYPES for make in (binary_ops, pool_ops, map_ops) for op in make(rng, dtype)]
        ops += [softmax_op(rng), softmax_op(rng), long_sum_op(rng)]
    return ops


def gate_ops(rng):
    for name in ("LOGISTIC", "TANH"):
        x = activation(rng, INT16, (40 * size(rng) + 1,))
        yield Op(name, [x], [T(INT16, x.shape, 2.0**-15)], {})


def lstm_op(rng, dtype):
    x = activation(rng, dtype, (2, 3, size(rng)), span=pick(rng, 4, 40))
    lstm = random_lstm(rng, x, 2, INT8, Features(coupled=pick(rng, False, True)), cells=size(rng))
    options = {"fused_activation_function": Activation.TANH, "cell_clip": pick(rng, 0.0, 0.7)}
    return Op("UNIDIRECTIONAL_SEQUENCE_LSTM", lstm.operands(x), [lstm.output(x)], options, lstm.intermediates)


def svdf_op(rng, state_type):
    rank, units, memory = pick(rng, 1, 2), size(rng), size(rng)
    x, y = activation(rng, INT8, (2, 5), 4), activation(rng, INT8, (2, units), 8)
    state = replace(activation(rng, state_type, (2, rank * units * memory), 16), is_variable=True)
    features = random_weights(rng, INT8, (rank * units, 5))
    time = random_weights(rng, state_type, (rank * units, memory), 0.2)
    inputs = [x, features, time, random_bias(rng, INT32, units, state.scale * time.scale), state]
    return Op("SVDF", inputs, [y], {"rank": rank, "fused_activation_function": Activation.RELU})


def hybrid_op(rng, weight_type):
    """A TFLite file has its input rounded, and a Circle file does not."""
    geometry, is_signed = dense(2, size(rng), size(rng)), weight_type == INT8
    weights = random_weights(rng, weight_type, geometry.weights, symmetric=is_signed)
    return Op("FULLY_CONNECTED", [T(FLOAT32, geometry.x), weights, None], [T(FLOAT32, geometry.y)], {})


def matmul_op(rng, dtype):
    depth, columns = size(rng), size(rng)
    left, right = activation(rng, dtype, (2, 3, depth), 4), activation(rng, dtype, (2, depth, columns), 4)
    return Op("BATCH_MATMUL", [left, right], [activation(rng, dtype, (2, 3, columns), 10 * depth)], {})


def join_op(rng):
    parts = [T(INT8, (size(rng),), 1.0), T(INT8, (size(rng),), 1.0)]
    return Op("CONCATENATION", parts, [T(INT8, (sum(x.shape[0] for x in parts),), 1.0)], {"axis": 0})


def composite_ops(seed, rounds):
    """Those with state or temporaries."""
    rng, ops = np.random.default_rng(seed), []
    for _ in range(rounds):
        ops += [make(rng, dtype) for make in (lstm_op, svdf_op, matmul_op) for dtype in (INT8, INT16)]
        ops += [hybrid_op(rng, INT8), join_op(rng), *gate_ops(rng)]
    return ops


def test_every_override_is_exact():
    simple = sweep(overridden_ops(SEEDS, SEEDS // 4 + 1), "cortex-m55")
    composite = sweep(composite_ops(SEEDS, SEEDS // 4 + 1), "cortex-m55", layout=lambda planned: planned)
    rng = np.random.default_rng(SEEDS)
    unrounded = sweep([hybrid_op(rng, dtype) for dtype in (INT8, UINT8) * 2], "cortex-m55", dialect="circle")
    signal = {each.kernel for each in SIGNAL_OVERRIDES.values()}

    assert simple | composite | unrounded | signal | BY_ROWS | {"om_helium_unpack_4bit"} >= overrides(
        "cortex-m55"
    )


def test_a_softmax_whose_sum_would_pass_32_bits_stays_portable():
    ops = [
        Op("SOFTMAX", [T(INT8, (n,), 0.1)], [T(INT8, (n,), 1 / 256, -128)], {"beta": 1.0})
        for n in (8191, 8192)
    ]

    assert sweep(ops, "cortex-m55") == {"om_helium_softmax_s8", "om_softmax_s8"}


@pytest.mark.parametrize("dtype", [INT8, INT16])
def test_accumulators_take_rows_exactly(dtype, tmp_path):
    rng = np.random.default_rng(SEEDS)
    first = random_layer(rng, convolution((1, 200, 7, 1), (1, 1), 13), dtype, INT8)
    x, head = first.y, random_layer(rng, dense(1, 200 * 7 * 13, 3), dtype, INT8)
    ends = [
        Op("MEAN", [x, const([1, 2])], [activation(rng, dtype, (1, 13), 8)], {}),
        Op("REDUCE_MAX", [x, const([1, 2])], [like(x, (1, 13))], {}),
        Op("FULLY_CONNECTED", [x, head.weights, None], [head.y], {}),
    ]
    start = Op("CONV_2D", [first.x, first.weights, first.bias], [x], first.geometry.options)
    model = build_model(Graph([start, *ends], [first.x], [op.outputs[0] for op in ends]))
    exported = device_image(LoadedModel(model).main(), replace(device_target("cortex-m55"), ram="min"))
    runs = hard_inputs(rng, exported.program.inputs)

    results = Firmware(exported, TARGETS["cortex-m55"], tmp_path).run(runs)

    for inputs, result in zip(runs, results, strict=True):
        assert_matches(result.outputs, Interpreter(model, backend="numpy").run(*inputs))
    kernels = {call.kernel for call in exported.calls()}
    assert kernels >= {name for name in BY_ROWS if name.endswith(SUFFIXES[dtype])}
