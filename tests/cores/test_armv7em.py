"""The DSP cores' loops at the bounds that their tricks need, and their overrides of portable kernels."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, UINT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.armv7em.signal import SIGNAL_OVERRIDES
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from tests.cores.sweep import (
    WEIGHT_TYPES,
    convolution,
    dense,
    edge_geometries,
    edge_layers,
    hard_inputs,
    model_of,
    overrides,
    sweep,
)
from tests.cores.test_between_layers import arithmetic, pool
from tests.cores.test_helium import composite_ops, pool_ops, size
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.layers import CLAMPS, pick, random_layer
from tests.support.models import Op, T, const
from tests.support.small_networks import Network
from tests.support.table import SEEDS, activation, assert_matches

pytestmark = needs_tools

CORE = "cortex-m4"
BY_ROWS = "om_dsp_add_products_s8_s8"


def op_of(layer, **options):
    return Op(
        layer.geometry.op, [layer.x, layer.weights, layer.bias], [layer.y], layer.geometry.options | options
    )


def heaviest(geometry, dtype):
    """Each channel has all its weights at one end, and an output that tells its sums apart."""
    rng, is_signed = np.random.default_rng(0), dtype != UINT8
    layer = random_layer(
        rng, geometry, dtype, WEIGHT_TYPES[dtype], per_channel=is_signed, symmetric=is_signed
    )
    ends = np.array([-127, 127, 127, -127] if is_signed else [1, 255, 255, 1], layer.weights.dtype)
    if not is_signed:
        layer.weights.zero_point = 128
    shape = layer.weights.shape
    layer.weights.data[:] = np.resize(ends, shape[0]).reshape(-1, *[1] * (len(shape) - 1))
    layer.y.scale *= 16
    return op_of(layer)


def deep_ops(rng):
    geometries = [dense(1, 1101, 5), dense(1, 2052, 35), dense(3, 900, 34)]
    geometries += [convolution((1, 3, 3, 70), (3, 3), 6), convolution((1, 3, 2, 160), (3, 3), 3, groups=2)]
    ops = [heaviest(geometry, dtype) for geometry in geometries for dtype in (INT8, UINT8, INT16)]
    return ops + [
        op_of(random_layer(rng, each, UINT8, UINT8, per_channel=False, symmetric=False))
        for each in geometries
    ]


@pytest.mark.parametrize(("dtype", "most"), [(INT8, 516), (UINT8, 259), (INT16, 516)])
def test_sums_stay_in_registers_just_as_long_as_they_fit(dtype, most):
    # 516 * 127 * 128 and 259 * 127 * 255 are the last such products below 2**23.
    ops = [heaviest(dense(3, depth, 4), dtype) for depth in (most, most + 1)]

    assert sorted("pieces" in kernel for kernel in sweep(ops, CORE)) == [False, True]


def test_deep_layers_are_summed_in_pieces():
    kernels = sweep(deep_ops(np.random.default_rng(SEEDS)), CORE)

    assert {
        f"om_dsp_{kind}_pieces_{driver}"
        for kind in ("s8", "s16")
        for driver in ("long_row", "rows", "windows")
    } <= kernels


def test_long_im2col_rows_take_half_the_scratch_in_a_tight_arena():
    rng, geometries = np.random.default_rng(0), [convolution((1, 3, 3, 121), (3, 3), 5), dense(3, 1100, 4)]
    ops = [
        op_of(random_layer(rng, each, dtype, WEIGHT_TYPES[dtype]))
        for each in geometries
        for dtype in (INT8, FLOAT32)
    ]
    roomy, tight = (
        device_image(LoadedModel(model_of(ops)).main(), device_target(CORE, ram=ram)) for ram in (None, "min")
    )

    sweep(ops, CORE, ram="min")
    assert max(tight.plan.scratch_bytes) < 0.6 * max(roomy.plan.scratch_bytes)


def narrow_ops(rng):
    """16x8 with int32 biases. Factors that are powers of two put many sums exactly on a half."""
    layers = [random_layer(rng, geometry, INT16, INT8, INT32) for geometry in edge_geometries(rng, 20)]
    for layer in layers[::2]:
        layer.x.scale, layer.y.scale = 1.0, 2.0 ** int(rng.integers(2, 5))
        layer.weights.scale = layer.bias.scale = np.ones_like(layer.weights.scale)
        layer.weights.data, layer.bias.data = np.sign(layer.weights.data), layer.bias.data % 100
    return [op_of(layer, fused_activation_function=pick(rng, *CLAMPS[:2], CLAMPS[0])) for layer in layers]


def test_a_32_bit_accumulator_rounds_twice():
    kernels = sweep(narrow_ops(np.random.default_rng(SEEDS)), CORE)

    assert any("s16_twice" in kernel for kernel in kernels)
    assert not any("pieces" in kernel for kernel in kernels)


def test_a_pruned_channel_steps_at_exactly_its_sum():
    """Its factor is 2**-28, so half a step is a sum of 2**27, which the input's quantized values straddle."""
    x, y = T(INT8, (256, 1), 1.0), T(INT8, (256, 4), 1.0, 100)
    weights = const(np.ones((4, 1), INT8), scale=np.full(4, 2.0**-28, FLOAT32))
    bias = const(np.array([1, -1, 3, -3]) * 2**27 + [5, -7, 0, 100], INT32, scale=weights.scale)
    model, quantized = (
        model_of([Op("FULLY_CONNECTED", [x, weights, bias], [y], {})]),
        np.arange(-128, 128, dtype=INT8)[:, None],
    )
    (want,) = Interpreter(model, backend="numpy").run(quantized)
    (stage,) = device_image(LoadedModel(model).main(), device_target(CORE)).compiled.stages
    lowered = stage.lowered

    assert lowered.calls[0].kernel == "om_dsp_s8_signed_rows"
    assert [len(set(channel)) for channel in want.T] == [2] * 4
    assert_matches(run_exported(model, [[quantized]], target=CORE)[0], [want])


def test_floats_that_are_not_finite_pass_as_they_do_on_the_host(tmp_path):
    rng = np.random.default_rng(0)
    geometries = [dense(7, 1, 7), convolution((1, 1, 7, 13), (1, 1), 1, depthwise=True)]
    ops = [
        op_of(random_layer(rng, each, FLOAT32, FLOAT32), fused_activation_function=clamp)
        for each in geometries
        for clamp in CLAMPS
    ]
    model = model_of(ops)
    values = np.array([np.nan, 1, -np.nan, np.inf, -np.inf, 1e30, -9], FLOAT32)
    inputs = [np.broadcast_to(values[:, None], op.inputs[0].shape).copy() for op in ops]

    (result,) = Firmware(
        device_image(LoadedModel(model).main(), device_target(CORE)), TARGETS[CORE], tmp_path
    ).run([inputs])

    for got, want in zip(result.outputs, Interpreter(model, backend="numpy").run(*inputs), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5)


def product_op(rng):
    rows, depth, columns, adjoint = size(rng), size(rng), size(rng), pick(rng, False, True)
    left = activation(rng, INT8, (2, rows, depth), 4)
    right = activation(rng, INT8, (2, columns, depth) if adjoint else (2, depth, columns), 4)
    return Op(
        "BATCH_MATMUL",
        [left, right],
        [activation(rng, INT8, (2, rows, columns), 60)],
        {"adjoint_rhs": adjoint},
    )


def overridden_ops(seed):
    rng = np.random.default_rng(seed)
    floats = [
        Op(name, [T(FLOAT32, (3, 37)), T(FLOAT32, (37,))], [T(FLOAT32, (3, 37))])
        for name in ("ADD", "SUB", "MUL", "DIV")
    ]
    return [*composite_ops(seed, 2), *(product_op(rng) for _ in range(6)), *floats, *pool_ops(rng, INT16)]


def test_every_override_is_exact():
    kernels = sweep(overridden_ops(SEEDS), CORE, layout=lambda planned: planned)

    assert kernels >= {*overrides(CORE), "om_dsp_s8_to_s16_row"} - {
        BY_ROWS,
        *(each.kernel for each in SIGNAL_OVERRIDES.values()),
    }


@pytest.mark.parametrize("dtype", [INT8, FLOAT32])
def test_a_schedule_by_rows_changes_no_bit(dtype, tmp_path):
    net = Network(dtype, 21, 5, 3)
    net.conv((3, 3), 21)
    net.conv((3, 3), 1, depthwise=True)
    program = LoadedModel(net.classify(7)).main()
    runs = hard_inputs(np.random.default_rng(0), program.inputs)
    plans = [device_image(program, device_target(CORE, ram=ram)) for ram in (None, "min")]

    whole, by_rows = (
        [run.outputs[0].tobytes() for run in Firmware(plan, TARGETS[CORE], tmp_path).run(runs)]
        for plan in plans
    )

    kernels = {call.kernel for call in plans[1].calls()}
    assert (BY_ROWS if dtype == INT8 else "om_add_products_f32_f32") in kernels
    assert whole == by_rows


def some_of_everything(seed):
    rng, types = np.random.default_rng(seed), (INT8, UINT8, INT16, FLOAT32)
    ops = (
        [op for dtype in types for op in edge_layers(dtype, 10, seed)]
        + deep_ops(rng)[:9]
        + overridden_ops(seed)
    )
    ops += narrow_ops(rng)[:10]
    ops += [pool(rng, name, dtype) for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D") for dtype in types]
    return ops + [arithmetic(rng, name, dtype) for name in ("ADD", "MUL") for dtype in types[:3]]


@pytest.mark.slow
def test_the_plain_forms_give_the_same_on_this_computer():
    model = model_of(some_of_everything(SEEDS))
    runs = hard_inputs(np.random.default_rng(0), LoadedModel(model).main().inputs)
    reference = Interpreter(model, backend="numpy")

    for got, inputs in zip(run_exported(model, runs, SANITIZERS, target=CORE), runs, strict=True):
        assert_matches(got, reference.run(*inputs))


@pytest.mark.slow
def test_the_loops_need_no_optimizer():
    sweep(some_of_everything(SEEDS + 1), CORE, ("-O0", "-Werror"), layout=lambda planned: planned)
