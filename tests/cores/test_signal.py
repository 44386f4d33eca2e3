"""The front ends' kernels against NumPy: in the emulator, and through their plain C on this computer."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.arrays import COMPLEX64, FLOAT32, INT16, INT32, UINT32, UINT64
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.armv7em.signal import SIGNAL_OVERRIDES as DSP_OVERRIDES
from onert_py.cores.helium.signal import SIGNAL_OVERRIDES as HELIUM_OVERRIDES
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from tests.cases.signal import between, of_any_magnitude
from tests.cores.sweep import crowded, hard_inputs, model_of, sweep
from tests.support.exported import SANITIZERS, needs_tools, run_exported
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.table import SEEDS, assert_matches, random_values

OVERRIDES = {"cortex-m4": DSP_OVERRIDES, "cortex-m55": HELIUM_OVERRIDES, "cortex-m0": {}}
FLOAT_KERNELS = {"om_dsp_mul_f32", "om_dsp_div_f32", "om_dsp_dequantize_s16"}


def transform_ops(rng):
    for length in (8, 16, 32, 64, 128, 256, 512, 1024):
        for size in (length, between(rng, 1, length), length - 2 * between(rng, 1, length // 4)):
            rows = between(rng, 1, 2)
            yield Op(
                "SignalRfft", [T(INT16, (rows, size))], [T(INT16, (rows, length + 2))], {"fft_length": length}
            )


def channel_ops(rng, size):
    def words():
        return T(UINT32, (size,))

    for shift in (12, between(rng, 0, 18)):
        weights = const(random_values(rng, INT16, size))
        yield Op("SignalWindow", [T(INT16, (2, size)), weights], [T(INT16, (2, size))], {"shift": shift})
    yield Op("MicroFrontEndScale", [T(INT16, (size,))], [T(INT16, (size,)), T(INT32, ())], {})
    band = dict(zip(("start_index", "end_index"), sorted(rng.integers(0, size + 1, 2).tolist()), strict=True))
    yield Op("SignalEnergy", [T(INT16, (2 * size,))], [words()], band)
    tables = [random_values(rng, INT16, 60) >> 8 * between(rng, 0, 1) for _ in range(2)]
    tables = [np.abs(table >> 1) if size % 2 else table for table in tables]
    tables += [rng.integers(0, most, size + 1) for most in (20, 40, 20)]
    inputs = [T(UINT32, (40,)), *(const(table, INT16) for table in tables)]
    yield Op("SignalFilterBank", inputs, [T(UINT64, (size,))], {"num_channels": size})
    yield Op("SignalFilterBankSquareRoot", [T(UINT64, (size,)), const(size % 3, INT32)], [words()], {})
    shares = ["smoothing", "one_minus_smoothing", "alternate_smoothing", "alternate_one_minus_smoothing"]
    options = {name: between(rng, 0, 1 << between(rng, 10, 30)) for name in [*shares, "min_signal_remaining"]}
    options |= {"num_channels": size, "clamping": size % 3 == 0, "smoothing_bits": between(rng, 0, 12)}
    options |= {"spectral_subtraction_bits": int(rng.choice([0, 14, 14, 32, 40]))}
    yield Op("SignalFilterBankSpectralSubtraction", [words()], [words(), words()], options)
    gains = const(of_any_magnitude(rng, INT16, 125))
    yield Op(
        "SignalPCAN", [words(), words(), gains], [words()], {"snr_shift": int(rng.choice([0, 6, 6, 32, 45]))}
    )
    options = {"input_correction_bits": between(rng, 0, 4), "output_scale": int(2 ** rng.uniform(4, 14))}
    yield Op("SignalFilterBankLog", [words()], [T(INT16, (size,))], options)


def float_ops(size):
    for name in ("MUL", "DIV"):
        for other in (size, 1):
            yield Op(name, [T(FLOAT32, (size,)), T(FLOAT32, (other,))], [T(FLOAT32, (size,))], {})
    yield Op("DEQUANTIZE", [T(INT16, (size,), 0.003)], [T(FLOAT32, (size,))])


def model_and_runs():
    rng = np.random.default_rng(SEEDS)
    ops = [
        *transform_ops(rng),
        *(op for size in (1, 4, 7, 18, 40) for op in channel_ops(rng, size)),
    ]
    fed = [x for op in ops for x in op.inputs if x.data is None]
    model = build_model(Graph(ops, fed, [y for op in ops for y in op.outputs]))
    inputs = LoadedModel(model).main().inputs
    runs = hard_inputs(rng, inputs)
    runs += [[of_any_magnitude(rng, x.dtype, x.shape) for x in inputs] for _ in range(12)]
    runs += [[random_values(rng, x.dtype, x.shape) >> bits for x in inputs] for bits in (3, 9, 14, 15)]
    # Square waves at full scale make a transform's sums wrap.
    for period in (2, 3, 4, 6, 8, 16, 32):
        runs.append([np.where((np.arange(x.size) + 1) % period < period / 2, *ends(x)) for x in inputs])
    return model, [[y.reshape(x.shape) for x, y in zip(inputs, run, strict=True)] for run in runs]


def ends(x):
    return np.array([np.iinfo(x.dtype).min, np.iinfo(x.dtype).max], x.dtype)


def assert_like_numpy(model, runs, results):
    reference = Interpreter(model, backend="numpy")
    for inputs, got in zip(runs, results, strict=True):
        assert_matches(got, reference.run(*inputs))


def emulated(model, runs, core, folder, flags=()):
    """The outputs, and the kernels that ran."""
    image = device_image(LoadedModel(model).main(), device_target(core))
    results = Firmware(image, TARGETS[core], folder, ["-Werror", *flags]).run(runs)
    assert not any(result.status for result in results)
    return [result.outputs for result in results], {call.kernel for call in image.calls()}


@needs_tools
@pytest.mark.parametrize("core", OVERRIDES)
def test_the_integer_kernels_are_exact(core, tmp_path):
    model, runs = model_and_runs()

    outputs, kernels = emulated(model, runs, core, tmp_path)

    assert_like_numpy(model, runs, outputs)
    assert kernels >= {each.kernel for each in OVERRIDES[core].values()} - FLOAT_KERNELS


@needs_tools
@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("flags", ["-O0", "-Os -mno-unaligned-access", "-O3 -fno-omit-frame-pointer"])
def test_they_are_exact_under_a_firmwares_flags(core, flags, tmp_path):
    model, runs = model_and_runs()
    assert_like_numpy(model, runs, emulated(model, runs, core, tmp_path, flags.split())[0])


@needs_tools
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55"])
def test_a_transform_needs_no_more_alignment_than_its_samples_have(core):
    sweep(list(transform_ops(np.random.default_rng(SEEDS)))[6:12], core, layout=crowded)


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55"])
def test_the_plain_forms_are_exact_and_stay_in_bounds(core):
    model, runs = model_and_runs()
    assert_like_numpy(model, runs, run_exported(model, runs, SANITIZERS, target=core))


@needs_tools
def test_the_float_kernels_saturate_infinities_and_keep_nan(tmp_path):
    model = model_of([op for size in (3, 4, 9, 70) for op in float_ops(size)])
    rng, inputs = np.random.default_rng(0), LoadedModel(model).main().inputs
    odd = np.float32([0, 1, -2, 3e38, -3e38, np.inf, np.nan])
    runs = hard_inputs(rng, inputs)
    runs += [[rng.choice(odd if x.dtype == FLOAT32 else ends(x), x.shape) for x in inputs] for _ in range(8)]

    outputs, kernels = emulated(model, runs, "cortex-m4", tmp_path)

    reference = Interpreter(model, backend="numpy")
    for run, got in zip(runs, outputs, strict=True):
        for y, expected in zip(got, reference.run(*run), strict=True):
            np.testing.assert_array_equal(y, expected)
    assert kernels >= FLOAT_KERNELS


@needs_tools
def test_a_chips_float_transform_at_every_power_of_two():
    def transform(height, width):
        y = T(COMPLEX64, (2, height, width // 2 + 1))
        return Op("RFFT2D", [T(FLOAT32, (2, min(height, 5), max(width - 3, 1))), const([height, width])], [y])

    sizes = [*((1, 2**bits) for bits in range(11)), (2, 8), (4, 4), (8, 2), (16, 1), (32, 16)]
    assert "om_fourier_f32" in sweep([transform(*size) for size in sizes], "cortex-m4")


def test_the_square_root_at_every_turn_of_its_high_word():
    roots = (np.arange(1 << 15, 1 << 16, dtype=UINT64) << 16)[:, None] + np.array([0, 0xFFFF], UINT64)
    roots = np.r_[roots.ravel(), np.arange(1 << 17, dtype=UINT64)]
    x = np.r_[roots * roots - 1, roots * roots, roots * roots + roots, roots * roots + roots + 1]
    op = Op("SignalFilterBankSquareRoot", [T(UINT64, x.shape), const(0, INT32)], [T(UINT32, x.shape)], {})
    model = model_of([op])
    assert_like_numpy(model, [[x]], [Interpreter(model, backend="native").run(x)])
