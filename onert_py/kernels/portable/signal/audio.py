"""The operators of TFLM's audio front end, from a frame of samples to its features."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from onert_py.base.arrays import INT16, INT32
from onert_py.base.c_fields import I32, AnyArray, I32Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.signal import filter_bank, spectra
from onert_py.ops.signal.filter_bank import (
    FilterBankLogParams,
    FilterBankParams,
    PcanParams,
    SpectralSubtractionParams,
)
from onert_py.ops.signal.fixed_fft import FixedFftParams
from onert_py.ops.signal.spectra import EnergyParams, WindowParams


@record(eq=True)
class SignalLength:
    size: I32


@record(eq=True)
class WindowCall:
    size: I32
    window: WindowParams
    window_size: I32


@record(eq=True)
class RfftCall:
    rows: I32
    row_size: I32
    fft: FixedFftParams


@record(eq=True)
class EnergyCall:
    size: I32
    band: EnergyParams


@record(eq=True)
class FilterBankCall:
    size: I32
    runs: I32Array
    """For each channel, how many runs of neighbouring bins it sums; then each one's first bin, its length,
    and whether its weights are negative."""
    magnitudes: AnyArray
    """Of the runs' weights, as uint16."""


@record(eq=True)
class SpectralSubtractionCall:
    size: I32
    settings: SpectralSubtractionParams


@record(eq=True)
class PcanCall:
    size: I32
    settings: PcanParams


@record(eq=True)
class FilterBankLogCall:
    size: I32
    settings: FilterBankLogParams


_SIZED_KERNELS: dict[Callable[..., None], tuple[str, type]] = {
    spectra.energy: ("om_energy", EnergyCall),
    filter_bank.spectral_subtraction: ("om_spectral_subtraction", SpectralSubtractionCall),
    filter_bank.pcan: ("om_pcan", PcanCall),
    filter_bank.filter_bank_log: ("om_filter_bank_log", FilterBankLogCall),
}


@lowers(*_SIZED_KERNELS)
def lower_with_size(step: Step, target: Target) -> Lowered:
    """C needs only the step's own params and the size of its output."""
    kernel, call = _SIZED_KERNELS[step.kernel]
    return one_call(kernel, call(step.outputs[0].size, step.params), *step.operands)


@lowers(filter_bank.filter_bank)
def lower_filter_bank(step: Step[FilterBankParams], target: Target) -> Lowered:
    filters, runs = step.params, list[int]()
    for start, end in pairwise(filters.bounds.tolist()):
        bins, is_negative = filters.bins[start:end], filters.weights[start:end] < 0
        (firsts,) = np.nonzero((np.diff(bins, prepend=-2) != 1) | np.diff(is_negative, prepend=False))
        fields = bins[firsts], np.diff(firsts, append=end - start), is_negative[firsts]
        runs += [len(firsts), *np.stack(fields, axis=1).ravel().tolist()]
    magnitudes = np.abs(filters.weights.astype(INT32)).astype(np.uint16)
    call = FilterBankCall(step.outputs[0].size, np.array(runs, INT32), magnitudes)
    return one_call("om_filter_bank", call, *step.operands)


@lowers(spectra.window)
def lower_window(step: Step[WindowParams], target: Target) -> Lowered:
    x, weights, y = step.operands
    return one_call("om_window", WindowCall(x.size, step.params, weights.size), x, weights, y)


@lowers(spectra.auto_scale)
def lower_auto_scale(step: Step, target: Target) -> Lowered:
    return one_call("om_auto_scale", SignalLength(step.outputs[0].size), *step.operands)


@lowers(spectra.rfft_fixed, spectra.irfft_fixed)
def lower_fixed_fft(step: Step[FixedFftParams], target: Target) -> Lowered:
    (x, y), fft = step.operands, step.params
    kernel = f"om_fixed_{'irfft' if fft.inverse else 'rfft'}_s{8 * x.dtype.itemsize}"
    # A front end's transform has a faster kernel of its own.
    if x.dtype == INT16 and not fft.inverse and fft.points.bit_count() == 1 and fft.points >= 4:
        kernel = "om_rfft_s16"
    return one_call(kernel, RfftCall(x.size // x.shape[-1], x.shape[-1], fft), x, y)


@lowers(filter_bank.square_root)
def lower_square_root(step: Step, target: Target) -> Lowered:
    return one_call("om_filter_bank_square_root", SignalLength(step.outputs[0].size), *step.operands)
