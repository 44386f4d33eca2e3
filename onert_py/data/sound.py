"""A recording as the signal that an input takes: its rate, its channels and its range."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from onert_py.base.arrays import INT16, Array, describe
from onert_py.data.audio import Recording
from onert_py.data.encoding import PCM_FULL_SCALE, Encoder
from onert_py.data.fitting import without_ones
from onert_py.errors import AmbiguousInputError
from onert_py.graph.specs import TensorSpec, real_range

_USUAL_RATE = 16_000
# Mixing programs let floats run somewhat over full scale. Far beyond that, they are PCM samples.
_HEADROOM = 8
_FRONT_ENDS = "Pass --front-end with micro, mfcc, log-mel or a model, or run its ESPHome manifest."


class Sound:
    """`rate` is the one that the input takes, if that is known. A front end takes sound by definition."""

    def __init__(
        self, path: Path, spec: TensorSpec, encoder: Encoder, rate: int | None, *, is_front_end: bool
    ) -> None:
        self._recording = recording = Recording(path)
        self._spec, self._encoder = spec, encoder
        self.rate = rate or recording.rate
        self._is_mixed = recording.channels > 1 and without_ones(spec.shape)[1:] != (recording.channels,)
        self.channels = 1 if self._is_mixed else recording.channels
        self.size = recording.length_at(self.rate) * self.channels
        if encoder.values is None and not is_front_end:
            _require_that_it_takes_sound(spec, self.channels)
        if self.rate != recording.rate:
            encoder.note(f"sound is resampled from {recording.rate} Hz to {self.rate} Hz")
        elif rate or self.rate == _USUAL_RATE:
            encoder.note(f"sound is used at its own rate, {self.rate} Hz")
        else:
            raise AmbiguousInputError(
                f"it is sound at {self.rate} Hz, and the model does not say which rate it takes. "
                f"Pass --rate, such as {_USUAL_RATE}, or {self.rate} to use it as it is."
            )
        if self._is_mixed:
            encoder.note(f"{recording.channels} channels are mixed to one")

    def blocks(self) -> Iterator[Array]:
        """[time, channel], in the input's own type."""
        full_scale = self._full_scale()
        for block in self._recording.blocks(self.rate, self._is_mixed):
            yield self._encoder.encode_sound(block / full_scale, self._spec)

    def padded_to(self, size: int) -> Array:
        blocks = list(self.blocks())
        if (missing := size - sum(block.size for block in blocks)) > 0 or not blocks:
            self._encoder.note("a recording that is too short is padded with silence")
            silence = np.zeros((max(missing, 0) // self.channels, self.channels))
            blocks.append(self._encoder.encode_sound(silence, self._spec))
        return np.concatenate(blocks)

    def _full_scale(self) -> int:
        peak, values = self._recording.float_peak(), self._encoder.values
        if peak > _HEADROOM and values == "codes":
            return PCM_FULL_SCALE
        if peak > _HEADROOM and values is None:
            raise AmbiguousInputError(
                f"its floats reach {peak:.5g}, where full scale is 1. If they are 16-bit PCM values, pass "
                "--values codes; to use them as they are, --values real."
            )
        if peak > 1 and self._spec.dtype.kind != "f":
            self._encoder.note("warning: a recording's floats pass full scale, -1 to 1, and may be clipped")
        return 1


def _require_that_it_takes_sound(spec: TensorSpec, channels: int) -> None:
    """Raw sound in a model that takes features gives calm answers that mean nothing."""
    if spec.about.content == "sound":
        return
    span = real_range(spec)
    if math.prod(without_ones(spec.shape)[1:]) != channels:
        warning = "which looks like rows of features"
    elif span and not span.sound_full_scale():
        warning = f"with values from {span}, which look like features"
    elif not (span or spec.dtype == INT16 or spec.about.has_fft):
        warning = "which may be sound or features"
    else:
        return
    raise AmbiguousInputError(
        f"it is raw sound, but {spec._title} takes {describe(spec.dtype, spec.shape)}, {warning}. "
        f"{_FRONT_ENDS} "
        "If it does take sound, pass --values real for -1 to 1, or --values codes for 16-bit PCM."
    )
