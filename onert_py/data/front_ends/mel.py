"""Log-mel spectra and MFCCs, as `tf.signal` defines them. The defaults are those of MLPerf Tiny's kws."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.data.front_ends.settings import Settings
from onert_py.errors import InputError
from onert_py.graph import Tensor
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.ops.number_formats import COMPLEX, FLOATS

_LONGEST_FFT = 1 << 15
_BAND_GROUPS = 4
"""Each is a dense layer over its own bins, which leaves out most of the filters' zeros."""


@dataclass(frozen=True, kw_only=True)
class LogMel(Settings):
    low_hz: float = 20
    high_hz: float = 4000
    fft: int = 0
    """The transform's length; 0 for the least power of two that holds a window."""
    power: int = 1
    """1 for magnitudes, 2 for their squares."""
    offset: float = 1e-6
    """Added before the logarithm."""
    normalize: Literal["peak", "none"] = "peak"
    """Whether a clip is first divided by its largest sample."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fft:
            self.require("fft", self.window, _LONGEST_FFT)
        self.require("power", 1, 2)
        self.require("offset", 1e-30, 1e6)

    def model(self) -> bytes:
        graph = ModelBuilder()
        samples = graph.tensor(FLOATS, (1, self.window))
        features = self._features(graph, samples)
        graph.set_inputs({"samples": samples})
        graph.set_outputs({"features": graph.reshape(features, (features.size,))})
        return graph.to_bytes()

    def _features(self, graph: GraphBuilder, samples: Tensor) -> Tensor:
        length = self.fft or self.fft_length
        filters = self._filters(length // 2 + 1)
        # The bins that no band uses would only take flash.
        if not (used := np.flatnonzero(filters.any(axis=0))).size:
            raise InputError(f"the front end's bands hold no bin of a transform of {length} samples")
        filters = filters[:, used[0] : used[-1] + 1]
        x = graph.add("MUL", samples, self._hann())
        x = graph.add("RFFT2D", x, [1, length], like=COMPLEX)
        x = graph.add("SLICE", x, [0, used[0]], [1, filters.shape[1]])
        x = graph.add("COMPLEX_ABS", x, like=FLOATS)
        if self.power == 2:
            x = graph.add("SQUARE", x)
        groups = np.array_split(filters, min(_BAND_GROUPS, self.bands))
        return graph.add(
            "LOG", graph.add("CONCATENATION", *(self._bands(graph, x, y) for y in groups), axis=1)
        )

    def _bands(self, graph: GraphBuilder, spectrum: Tensor, filters: Array) -> Tensor:
        used = np.flatnonzero(filters.any(axis=0)).tolist() or [0]
        filters = filters[:, used[0] : used[-1] + 1]
        x = graph.add("SLICE", spectrum, [0, used[0]], [1, filters.shape[1]])
        return graph.add("FULLY_CONNECTED", x, filters, np.full(len(filters), self.offset, FLOAT32))

    def _hann(self) -> Array:
        # TensorFlow's window is periodic only if its length is even.
        period = self.window - self.window % 2
        return (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(self.window) / period)).astype(FLOAT32)

    def _filters(self, bins: int) -> Array:
        """[band, bin]: triangles on the mel scale."""
        mels = np.log1p(np.linspace(0, self.rate / 2, bins) / 700)
        edges = np.linspace(np.log1p(self.low_hz / 700), np.log1p(self.high_hz / 700), self.bands + 2)
        heights = 1 - np.abs(mels - edges[1:-1, None]) / (edges[1] - edges[0])
        heights[:, 0] = 0
        return np.asarray(np.maximum(heights, 0), FLOAT32)


@dataclass(frozen=True, kw_only=True)
class Mfcc(LogMel):
    coefficients: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("coefficients", 1, self.bands)

    def _features(self, graph: GraphBuilder, samples: Tensor) -> Tensor:
        angles = np.outer(np.arange(self.coefficients), np.arange(self.bands) + 0.5) * np.pi / self.bands
        cosines = (np.cos(angles) * np.sqrt(2 / self.bands)).astype(FLOAT32)
        logarithms = super()._features(graph, samples)
        return graph.add("FULLY_CONNECTED", logarithms, cosines, None)
