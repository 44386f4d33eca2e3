"""What the signal kernels allocate beyond their structs: their state, and the tables of their transforms."""

import math

from onert_py.base.arrays import round_up
from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm.needs.plain import WORD, Amendment, Needs, count_option, size_along

_RING_HEADER, _FFT_HEADERS = 24, 12 + 264


def _ring(samples: int) -> int:
    """It holds each int16 sample twice."""
    return _RING_HEADER + 4 * samples


def _each(rows: int, size: int) -> int:
    """Many blocks of one size, as one: each begins at a multiple of 16."""
    return rows * round_up(size, 16)


def _rings(view: StoredNode, samples: int) -> list[int]:
    rows = math.prod(view.x.shape[:-1])
    return [WORD * rows, WORD * rows, _each(rows, _ring(samples))]


def _delay(view: StoredNode, needs: Needs) -> None:
    needs.prepared = _rings(view, size_along(view.x, -1) + count_option(view, "delay_length"))


def _framer(view: StoredNode, needs: Needs) -> None:
    step = count_option(view, "frame_step") or 1
    needs.prepared = _rings(view, round_up(count_option(view, "frame_size"), step))


def _stacker(view: StoredNode, needs: Needs) -> None:
    frames = count_option(view, "stacker_left_context") + count_option(view, "stacker_right_context") + 1
    needs.initial.append(_ring(count_option(view, "num_channels") * frames))


def _overlap_add(view: StoredNode, needs: Needs) -> None:
    rows = math.prod(view.x.shape[:-2])
    needs.prepared = [WORD * rows, _each(rows, size_along(view.x, -1) * view.x.dtype.itemsize)]


def _filter_bank(view: StoredNode, needs: Needs) -> None:
    needs.initial.append(8 * (count_option(view, "num_channels") + 1))


def _spectral_subtraction(view: StoredNode, needs: Needs) -> None:
    needs.initial.append(WORD * count_option(view, "num_channels"))


def _fft_tables(view: StoredNode) -> int:
    half = count_option(view, "fft_length") // 2
    return _FFT_HEADERS + 2 * view.x.dtype.itemsize * (half + half * 3 // 2)


def _rfft(view: StoredNode, needs: Needs) -> None:
    needs.initial.append(_fft_tables(view))
    needs.scratch = [count_option(view, "fft_length") * view.x.dtype.itemsize]


def _irfft(view: StoredNode, needs: Needs) -> None:
    needs.initial.append(_fft_tables(view) + (8 if view.takes("FLOAT32") else 0))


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
