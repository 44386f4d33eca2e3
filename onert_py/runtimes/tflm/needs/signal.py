"""What the signal kernels allocate beyond their structs: their state, and the tables of their transforms."""

import math

from onert_py.base.arrays import round_up
from onert_py.runtimes.node_view import Site
from onert_py.runtimes.tflm.needs.plain import WORD, Amendment, Needs, count_option, size_along

_RING_HEADER, _FFT_HEADERS = 24, 12 + 264


def _ring(samples: int) -> int:
    """It holds each int16 sample twice."""
    return _RING_HEADER + 4 * samples


def _each(rows: int, size: int) -> int:
    """Many blocks of one size, as one: each begins at a multiple of 16."""
    return rows * round_up(size, 16)


def _rings(site: Site, samples: int) -> list[int]:
    rows = math.prod(site.x.shape[:-1])
    return [WORD * rows, WORD * rows, _each(rows, _ring(samples))]


def _delay(site: Site, needs: Needs) -> None:
    needs.prepared = _rings(site, size_along(site.x, -1) + count_option(site, "delay_length"))


def _framer(site: Site, needs: Needs) -> None:
    step = count_option(site, "frame_step") or 1
    needs.prepared = _rings(site, round_up(count_option(site, "frame_size"), step))


def _stacker(site: Site, needs: Needs) -> None:
    frames = count_option(site, "stacker_left_context") + count_option(site, "stacker_right_context") + 1
    needs.initial.append(_ring(count_option(site, "num_channels") * frames))


def _overlap_add(site: Site, needs: Needs) -> None:
    rows = math.prod(site.x.shape[:-2])
    needs.prepared = [WORD * rows, _each(rows, size_along(site.x, -1) * site.x.dtype.itemsize)]


def _filter_bank(site: Site, needs: Needs) -> None:
    needs.initial.append(8 * (count_option(site, "num_channels") + 1))


def _spectral_subtraction(site: Site, needs: Needs) -> None:
    needs.initial.append(WORD * count_option(site, "num_channels"))


def _fft_tables(site: Site) -> int:
    half = count_option(site, "fft_length") // 2
    return _FFT_HEADERS + 2 * site.x.dtype.itemsize * (half + half * 3 // 2)


def _rfft(site: Site, needs: Needs) -> None:
    needs.initial.append(_fft_tables(site))
    needs.scratch = [count_option(site, "fft_length") * site.x.dtype.itemsize]


def _irfft(site: Site, needs: Needs) -> None:
    needs.initial.append(_fft_tables(site) + (8 if site.takes("FLOAT32") else 0))


KERNELS: dict[str, Amendment] = {
    "SignalDelay": _delay,
    "SignalFilterBank": _filter_bank,
    "SignalFilterBankSpectralSubtraction": _spectral_subtraction,
    "SignalFramer": _framer,
    "SignalIrfft": _irfft,
    "SignalOverlapAdd": _overlap_add,
    "SignalRfft": _rfft,
    "SignalStacker": _stacker,
}
