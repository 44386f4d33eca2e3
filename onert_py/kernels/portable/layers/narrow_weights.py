"""Keeps weights of few bits that narrow in flash, and unpacks them into scratch: unpack.c."""

from dataclasses import dataclass, replace
from functools import partial, wraps

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, UINT32, Array
from onert_py.base.c_fields import I32
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.portable.layers.indexed_weights import fit_float16, in_indices, indexed_weights
from onert_py.kernels.staging import TILE, LayerLowering, Loader, Store, staged
from onert_py.kernels.target import Target

# The flash of two calls, which fewer weights would not repay.
_LEAST_BYTES = 512
# Each slice gathers the im2col rows again, which costs about as much as one more channel.
_SLICE_CHANNELS, _SLICE_CHANNELS_IF_RAM_IS_SCARCE = 16, 8
_SLICE_BYTES, _ROW_SLICE_BYTES = 1024, 2048
_SHORTEST_RUN, _LONGEST_RUN = 4, 0xFFFF
# Each (addend, flip) makes nibbles into words of weights, as some core reads them.
_NIBBLE_FORMS = (
    (0, 0),  # Unsigned bytes.
    (0x78787878, 0x80808080),  # Signed bytes.
    (0x78787878, 0x80008000),  # The same, but each low byte is 128 more.
    (0x77F877F8, 0x80008000),  # Halfwords that are 256 times one signed weight, plus another.
)


@dataclass(frozen=True, kw_only=True)
class UnpackParams:
    words: I32
    """Those that it writes."""
    addend: I32 = 0
    flip: I32 = 0


def keeps_weights_narrow(lowering: LayerLowering) -> LayerLowering:
    """Lets a lowering that suits `staged` unpack its weights, where the target asks for that."""

    @wraps(lowering)
    def narrow_or_wide(layer: Layer, target: Target) -> Lowered | None:
        wide = lowering(layer, target)
        if wide is None or not (target.unpacks_weights or target.compactness):
            return wide
        narrow = _narrow(layer, target, lowering, wide)
        return narrow if narrow and target.can_run(narrow.calls) else wide

    return narrow_or_wide


def _narrow(layer: Layer, target: Target, lowering: LayerLowering, wide: Lowered) -> Lowered | None:
    if layer.weights.nbytes < _LEAST_BYTES or layer.saturates:
        return None
    # If only some of the layers that share weights had room to unpack them, both forms would be stored.
    if layer.shares_weights and not target.compactness:
        return None
    store: Store
    if _looks_up_for_a_core(layer, target):
        # The kernels for shared weights have no constants among them.
        layer, store = replace(layer, shares_weights=True), partial(in_indices, layer, of_a_core=True)
    elif layer.weights.dtype == INT8 and layer.has_int4_weights:
        store = _in_nibbles
    elif layer.weights.dtype == FLOAT32 and target.compactness and fit_float16(layer.weights).all():
        store = _in_float16
    else:
        return None
    return staged(layer, target, lowering, _staged_channels(layer, target, wide), store)


def _looks_up_for_a_core(layer: Layer, target: Target) -> bool:
    """Looking a weight up takes so long that one pixel gains nothing from a core's own kernel."""
    is_ordinary = layer.weights.dtype == INT8 and layer.groups == 1 and layer.pixels > 1
    return target.compactness == 1 and is_ordinary and indexed_weights(layer) is not None


def slice_channels(layer: Layer, target: Target) -> int:
    """How many channels' weights are worth their scratch."""
    channel_bytes, is_scarce = layer.weights[0].nbytes, target.ram is not None
    if layer.pixels == 1:
        return max((_SLICE_BYTES if is_scarce else _ROW_SLICE_BYTES) // channel_bytes // TILE, 1) * TILE
    least = _SLICE_CHANNELS_IF_RAM_IS_SCARCE if is_scarce else _SLICE_CHANNELS
    return max(least, _SLICE_BYTES // channel_bytes // TILE * TILE)


def _staged_channels(layer: Layer, target: Target, wide: Lowered) -> int:
    """All of them, if that costs less than it spares: the output of a single slice may overlap the input."""
    channels = slice_channels(layer, target)
    if layer.pixels == 1 or wide.overlap_offset is None or target.unpacks_weights == "in slices":
        return channels
    # All bands of a layer must be sliced alike, or its weights would be stored for each.
    if layer.is_part:
        return channels
    is_whole = (layer.channels - channels) * layer.weights[0].nbytes <= layer.y.nbytes - wide.overlap_offset
    return layer.channels if is_whole else channels


def _in_nibbles(weights: Array) -> Loader | None:
    def nibbles(form: tuple[int, int]) -> Array:
        addend, flip = np.array(form, UINT32)
        return np.asarray((weights ^ flip) - addend)

    form = max(_NIBBLE_FORMS, key=lambda form: np.count_nonzero(nibbles(form) & 0xF0F0F0F0 == 0))
    addend, flip = np.array(form, UINT32).view(np.int32).tolist()
    params, narrow = UnpackParams(words=weights.shape[1], addend=addend, flip=flip), nibbles(form)
    return _loader("om_unpack_4bit", params, weights, narrow, narrow & 0xF0F0F0F0 == 0, 4)


def _in_float16(weights: Array) -> Loader | None:
    fits = fit_float16(values := weights.view(FLOAT32))
    halves = np.where(fits, values, 0).astype(np.float16).view(np.uint16).astype(UINT32)
    return _loader("om_unpack_f16_to_f32", UnpackParams(words=weights.shape[1]), weights, halves, fits, 16)


def _loader(
    kernel: str, params: UnpackParams, weights: Array, narrow: Array, fits: Array, shift: int
) -> Loader | None:
    """Two words of `narrow` share one, `shift` bits apart, where they fit. None if that saves too little."""
    if weights.shape[1] > _LONGEST_RUN:
        return None
    rows = [_runs(*row, shift) for row in zip(weights, narrow, fits, strict=True)]
    words = max(map(len, rows))
    stored = np.stack([np.pad(row, (0, words - len(row))) for row in rows])
    return Loader(kernel, params, stored) if stored.size < 0.9 * weights.size else None


def _runs(weights: Array, narrow: Array, fits: Array, shift: int) -> Array:
    """Over and over: a word with two counts, so many words that each hold two, and so many as they are."""
    starts, ends = np.flatnonzero(np.diff(fits, prepend=False, append=False)).reshape(-1, 2).T
    is_long = ends - starts >= _SHORTEST_RUN
    runs = list(zip(starts[is_long], (ends - starts)[is_long] // 2, strict=True))
    if not runs or runs[0][0]:
        runs.insert(0, (0, 0))
    parts: list[Array] = []
    for (start, pairs), following in zip(
        runs, [*(start for start, _ in runs[1:]), len(weights)], strict=True
    ):
        end = start + 2 * pairs
        head = np.array([pairs | following - end << 16], UINT32)
        parts += head, narrow[start:end:2] | narrow[start + 1 : end : 2] << shift, weights[end:following]
    return np.concatenate(parts)
