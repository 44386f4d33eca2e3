"""TFLM's micro front end library, bit for bit.

The library fills its tables in single precision, and those roundings are what set it apart from TFLM's
front-end model. So every step here is in float32, with each function of libm rounded once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, INT16, INT32, UINT32, UINT64, Array
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.data.front_ends.settings import Settings
from onert_py.errors import InputError
from onert_py.graph import Tensor
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.ops.number_formats import FLOATS, PCM, plain

_f32 = np.float32
_WEIGHT_BITS, _NOISE_BITS, _SNR_BITS = 12, 14, 12
_REAL_PER_UNIT = 1 / 25.6


@dataclass(frozen=True, kw_only=True)
class Micro(Settings):
    """The defaults are micro_speech's."""

    low_hz: float = 125
    high_hz: float = 7500
    smoothing_bits: int = 10
    even_smoothing: float = 0.025
    odd_smoothing: float = 0.06
    min_signal_remaining: float = 0.05
    pcan: Literal["on", "off"] = "on"
    pcan_strength: float = 0.95
    pcan_offset: float = 80
    gain_bits: int = 21
    scale_shift: int = 6
    output: Literal["auto", "codes", "real", "raw"] = "auto"
    """`auto` gives quantized values to an int8 input at the firmware's scale, and real values to
    any other.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("window_ms", 33_000 / self.rate, self.window_ms + 33_000 / self.rate)
        for key in ("even_smoothing", "odd_smoothing", "min_signal_remaining", "pcan_strength"):
            self.require(key, 0, 1)
        self.require("smoothing_bits", self._correction_bits * (self.pcan == "on"), 16)
        self.require("gain_bits", self._correction_bits + _SNR_BITS, 31)
        self.require("pcan_offset", 1e-3, 1e6)
        self.require("scale_shift", 0, 10)

    @property
    def _correction_bits(self) -> int:
        """The transform divides by its length, and the square root halves the filters' fraction bits."""
        return self.fft_length.bit_length() - 1 - _WEIGHT_BITS // 2

    def model(self) -> bytes:
        graph = ModelBuilder()
        samples = graph.tensor(PCM, (self.window,))
        x = graph.add("SignalWindow", samples, self._window(), like=plain(INT16), shift=_WEIGHT_BITS)
        scaled, bits = graph.add_node("MicroFrontEndScale", [x], [x, plain(INT32)])
        x = graph.add("SignalRfft", scaled, fft_length=self.fft_length)
        *filters, starts, widths = self._filters()
        band: dict[str, Any] = {"start_index": int(starts[0]), "end_index": int(starts[-1] + widths[-1])}
        x = graph.add("SignalEnergy", x, like=plain(UINT32), **band)
        tables = [table.astype(INT16) for table in (*filters, starts, starts - starts[0], widths)]
        x = graph.add("SignalFilterBank", x, *tables, like=plain(UINT64), num_channels=self.bands)
        x = graph.add("SignalFilterBankSquareRoot", x, bits, like=plain(UINT32))
        cleaned, noise = graph.add_node(
            "SignalFilterBankSpectralSubtraction", [x], [x, x], **self._noise_options()
        )
        if self.pcan == "on":
            shift = self.gain_bits - self._correction_bits - _SNR_BITS
            cleaned = graph.add("SignalPCAN", cleaned, noise, self._gains(), snr_shift=shift)
        bits_in, scale = self._correction_bits, 1 << self.scale_shift
        x = graph.add(
            "SignalFilterBankLog",
            cleaned,
            like=plain(INT16),
            input_correction_bits=bits_in,
            output_scale=scale,
        )
        graph.set_inputs({"samples": samples})
        graph.set_outputs({"features": self._finished(graph, x)})
        return graph.to_bytes()

    def _finished(self, graph: GraphBuilder, x: Tensor) -> Tensor:
        if self.output == "raw":
            return x
        if self.output != "codes":
            return graph.add("MUL", graph.add("CAST", x, like=FLOATS), _f32(_REAL_PER_UNIT))
        return graph.add("MicroFrontEndQuantize", x, like=plain(INT8))

    def _window(self) -> Array:
        angles = _f32(2 * np.pi) / _f32(self.window) * (np.arange(self.window, dtype=FLOAT32) + 0.5)
        return _fixed(0.5 - 0.5 * _rounded_once(np.cos, angles))

    def _filters(self) -> tuple[Array, Array, Array, Array]:
        """Each bin's two weights; and the first bin and the width of each stretch between two centres."""
        low, high = _mel(_f32(self.low_hz)), _mel(_f32(self.high_hz))
        edges = low + (high - low) / _f32(self.bands + 1) * np.arange(self.bands + 2, dtype=FLOAT32)
        bins = self.fft_length // 2
        spacing = _f32(self.rate / 2) / _f32(bins)
        mels = _mel(np.arange(bins + 1, dtype=FLOAT32) * spacing)
        first = int(1.5 + _f32(self.low_hz) / spacing)
        bounds = np.maximum([first, *np.searchsorted(mels, edges[1:], "right")], first)
        if bounds[-1] > bins or bounds[-1] == first:
            raise InputError("the micro front end's bands must hold a bin, and end below half of its rate")
        stretch = np.repeat(np.arange(self.bands + 1), np.diff(bounds))
        weights = (edges[stretch + 1] - mels[first : bounds[-1]]) / (edges[stretch + 1] - edges[stretch])
        return _fixed(weights), _fixed(1 - weights), bounds[:-1], np.diff(bounds)

    def _noise_options(self) -> dict[str, int]:
        one = 1 << _NOISE_BITS
        even, odd = (int(_f32(share) * one) for share in (self.even_smoothing, self.odd_smoothing))
        return {
            "num_channels": self.bands,
            "smoothing": even,
            "one_minus_smoothing": one - even,
            "alternate_smoothing": odd,
            "alternate_one_minus_smoothing": one - odd,
            "min_signal_remaining": int(_f32(self.min_signal_remaining) * one),
            "smoothing_bits": self.smoothing_bits,
            "spectral_subtraction_bits": _NOISE_BITS,
        }

    def _gains(self) -> Array:
        """The gains for a noise of 0 and of 1, then a parabola through three gains for each bit length."""

        def gain(noise: Array) -> Array:
            level = noise.astype(FLOAT32) / _f32(1 << (self.smoothing_bits - self._correction_bits))
            power = _rounded_once(np.power, level + _f32(self.pcan_offset), -_f32(self.pcan_strength))
            gains: Array = (np.minimum(_f32(1 << self.gain_bits) * power, 32767) + 0.5).astype(INT32)
            return gains

        starts = 2.0 ** np.arange(1, 32)
        first, middle, last = (gain(starts * factor) for factor in (1, 1.5, 2))
        linear = 4 * (middle - first) - (last - first)
        parabolas = np.stack([first, linear, last - first - linear, 0 * first], axis=1)
        return np.append(gain(np.arange(2)), parabolas).astype(INT16)[:-1]


def _rounded_once(function: Callable[..., Any], *arguments: Any) -> Array:
    return np.asarray(function(*(np.asarray(x, FLOAT64) for x in arguments)), FLOAT32)


def _mel(hertz: Any) -> Array:
    return 1127 * _rounded_once(np.log1p, hertz / _f32(700))


def _fixed(weights: Array) -> Array:
    rounded: Array = np.floor(weights * (1 << _WEIGHT_BITS) + 0.5)
    return rounded.astype(INT16)
