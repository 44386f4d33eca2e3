"""From samples to spectra and back: windows, Fourier transforms, and the parts of complex numbers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import COMPLEX64, FLOAT32, FLOAT64, INT16, INT32, INT64, UINT32, Array, Shape
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.limits import WORK_PER_TAP
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.signal import fixed_fft
from onert_py.ops.signal.fixed_fft import FixedFftParams

# A transform holds about this many bytes for each sample while it works.
_WORKING_BYTES = 32


@record(eq=True, kw_only=True)
class WindowParams:
    shift: I32


@operator("SignalWindow", (INT16,), inputs=2, is_custom=True)
def configure_window(node: NodeView) -> Step:
    x, weights = node.input(0), node.input(1, INT16, rank=1)
    require(weights.size and x.size % weights.size == 0, f"a window of {weights} does not fit {x}")
    params = WindowParams(shift=node.integer_option("shift", 0, 31))
    return Step(window, params, (x, weights), (node.output(0, x.shape, INT16),), macs=x.size)


def window(params: WindowParams, x: Array, weights: Array, out: Array) -> None:
    weighted = x.reshape(-1, weights.size).astype(INT32) * weights >> params.shift
    out[...] = fixedpoint.saturate(weighted, INT16).reshape(out.shape)


@operator("SignalFftAutoScale", (INT16,), outputs=2, is_custom=True)
def configure_auto_scale(node: NodeView) -> Step:
    x = node.input(0, rank=1)
    return Step(auto_scale, None, (x,), (node.output(0, x.shape, INT16), node.output(1, (), INT32)))


def auto_scale(params: None, x: Array, out: Array, scale_bits: Array) -> None:
    peak = int(np.abs(x.astype(INT32)).max(initial=0))
    bits = max(15 - peak.bit_length(), 0) if peak else 0
    out[...], scale_bits[...] = x << bits, bits


def _fft_length(node: NodeView, rows: int) -> int:
    length = node.integer_option("fft_length", 2)
    require(length % 2 == 0, f"its fft_length must be even, but is {length}")
    check_working_memory(node, max(rows, 1) * length)
    return length


def transform_work(samples: int, length: int) -> int:
    return WORK_PER_TAP * samples * length.bit_length()


def check_working_memory(node: NodeView, samples: int) -> None:
    node.context.limits.check("scratch_bytes", samples * _WORKING_BYTES, "its working memory in bytes")


@operator("SignalRfft", (FLOAT32, INT16, INT32), is_custom=True)
def configure_rfft(node: NodeView) -> Step:
    x = node.input(0)
    require(x.rank and x.shape[-1], f"its input, {x}, has no samples along a last axis")
    length = _fft_length(node, x.size // x.shape[-1])
    require(x.shape[-1] <= length, f"its input, {x}, is longer than its fft_length, {length}")
    y = node.output(0, (*x.shape[:-1], length + 2), x.dtype)
    work = transform_work(y.size, length)
    if x.dtype == FLOAT32:
        return Step(rfft_float, None, (x,), (y,), other_work=work)
    return Step(rfft_fixed, fixed_fft.plan(length, x.dtype, inverse=False), (x,), (y,), other_work=work)


def rfft_float(params: None, x: Array, out: Array) -> None:
    out.view(COMPLEX64)[...] = np.fft.rfft(x.astype(FLOAT64), out.shape[-1] - 2)


def rfft_fixed(params: FixedFftParams, x: Array, out: Array) -> None:
    rows = x.reshape(-1, x.shape[-1])
    padded = np.zeros((len(rows), 2 * params.points), x.dtype)
    padded[:, : x.shape[-1]] = rows
    out[...] = fixed_fft.real_forward(params, padded).reshape(out.shape)


@operator("SignalIrfft", (FLOAT32, INT16, INT32), is_custom=True)
def configure_irfft(node: NodeView) -> Step:
    x = node.input(0)
    require(x.rank and x.shape[-1], f"its input, {x}, has no bins along a last axis")
    length = _fft_length(node, x.size // x.shape[-1])
    require(x.shape[-1] == length + 2, f"its input, {x}, is not a spectrum of {length} samples")
    y = node.output(0, (*x.shape[:-1], length), x.dtype)
    work = transform_work(y.size, length)
    if x.dtype == FLOAT32:
        return Step(irfft_float, None, (x,), (y,), other_work=work)
    return Step(irfft_fixed, fixed_fft.plan(length, x.dtype, inverse=True), (x,), (y,), other_work=work)


def irfft_float(params: None, x: Array, out: Array) -> None:
    out[...] = np.fft.irfft(x.astype(FLOAT64, order="C").view(np.complex128), out.shape[-1])


def irfft_fixed(params: FixedFftParams, x: Array, out: Array) -> None:
    out[...] = fixed_fft.real_inverse(params, x.reshape(-1, params.points + 1, 2)).reshape(out.shape)


@record(eq=True, kw_only=True)
class EnergyParams:
    start_index: I32
    end_index: I32


@operator("SignalEnergy", (INT16,), is_custom=True)
def configure_energy(node: NodeView) -> Step:
    x = node.input(0, rank=1)
    bins = x.size // 2
    params = EnergyParams(
        start_index=node.integer_option("start_index", 0, bins),
        end_index=node.integer_option("end_index", 0, bins),
    )
    return Step(energy, params, (x,), (node.output(0, (bins,), UINT32),))


def energy(params: EnergyParams, x: Array, out: Array) -> None:
    band = x[2 * params.start_index : 2 * params.end_index].astype(INT64)
    # TFLM leaves the other bins as it finds them.
    out[...] = 0
    out[params.start_index : params.end_index] = band[::2] ** 2 + band[1::2] ** 2


@operator("RFFT2D", (FLOAT32,), inputs=2)
def configure_rfft2d(node: NodeView) -> Step:
    x, lengths = node.input(0), node.integers(1)
    require(x.rank >= 2, f"its input, {x}, needs at least two axes")
    require(len(lengths) == 2 and min(lengths) > 0, f"it cannot have the lengths {list(lengths)}")
    y = node.output(0, (*x.shape[:-2], lengths[0], lengths[1] // 2 + 1), COMPLEX64)
    bins = y.size // lengths[0] * max(lengths[0], x.shape[-2])
    check_working_memory(node, bins)
    return Step(rfft2d, lengths, (x,), (y,), other_work=transform_work(2 * bins, lengths[0] * lengths[1]))


def rfft2d(lengths: Shape, x: Array, out: Array) -> None:
    out[...] = np.fft.rfft2(x.astype(FLOAT64), lengths) if x.size and out.size else 0


def complex_part(part: Callable[[Array], Array], x: Array, out: Array) -> None:
    out[...] = part(x)


def _configure_complex_part(part: Callable[[Array], Array], node: NodeView) -> Step:
    x = node.input(0)
    return Step(complex_part, part, (x,), (node.output(0, x.shape, FLOAT32),))


operator("REAL", (COMPLEX64,))(partial(_configure_complex_part, np.real))
operator("IMAG", (COMPLEX64,))(partial(_configure_complex_part, np.imag))
operator("COMPLEX_ABS", (COMPLEX64,))(partial(_configure_complex_part, np.abs))
