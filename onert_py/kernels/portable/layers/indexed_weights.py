"""A layer's weights as indices into tables, which unpack.c looks up into scratch.

Each channel may have its own table, so this must know where a kernel wants a channel's weights. It tries the
layouts that kernels have, and keeps the one that stores the least. Any of them gives back the same bytes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, UINT8, UINT32, Array, round_up
from onert_py.base.c_fields import I32
from onert_py.kernels.layer import Layer
from onert_py.kernels.portable.indexed_values import Indexed, ValueTables, indexed
from onert_py.kernels.staging import TILE, Loader

# Each (addend, flip) makes bytes into words of weights: as they are; with each low byte 128 more; and as
# halfwords that are 256 times one signed weight, plus another.
_BYTE_FORMS = ((0, 0), (0, 0x00800080), (-0x00800080, -0x7FFF8000))
# Kernels pad a channel's weights to a multiple of one of these.
_DEPTH_MULTIPLES = (1, 2, 4, 16)


@dataclass(frozen=True, kw_only=True)
class WeightLayout:
    """Where each weight lies. A channel has `runs` of `count` each. Steps are in weights."""

    channels: I32
    runs: I32 = 1
    count: I32
    odd_step: I32
    pair_step: I32
    tile_step: I32
    """From a channel to the next, to the next but one, and to the same in the next tile of four."""
    run_step: I32 = 0
    value_step: I32

    def places(self) -> Array:
        """[channel, weight]."""
        channel, run, value = np.ogrid[: self.channels, : self.runs, : self.count]
        start = (
            channel % 2 * self.odd_step + channel // 2 % 2 * self.pair_step + channel // TILE * self.tile_step
        )
        return np.reshape(start + run * self.run_step + value * self.value_step, (self.channels, -1))


@dataclass(frozen=True, kw_only=True)
class UnpackIndexedParams:
    tables: ValueTables
    table_words: I32
    layout: WeightLayout
    words: I32
    """Those that it writes. Any after the weights are 0."""
    addend: I32
    flip: I32


class _Arrangement(NamedTuple):
    layout: WeightLayout
    addend: int = 0
    flip: int = 0


def indexed_weights(layer: Layer) -> Indexed | None:
    """With a row for each channel. None unless they are smaller so than in any other form."""
    weights = layer.weights
    if layer.saturates or (form := indexed(weights.reshape(layer.channels, -1))) is None:
        return None
    is_float16 = weights.dtype == FLOAT32 and fit_float16(weights).all()
    is_halved = is_float16 or (weights.dtype == INT8 and layer.has_int4_weights)
    return form if form.saves_flash(weights.nbytes // 2 if is_halved else weights.nbytes) else None


def fit_float16(values: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.isfinite(values) & (values.astype(np.float16) == values))


def in_indices(layer: Layer, weights: Array, *, of_a_core: bool = False) -> Loader | None:
    """The `Store` for a layer's slices. Portable kernels read the weights in the layer's own type."""

    def encoded(slices: Array, way: _Arrangement) -> Indexed | None:
        addend, flip = np.array([way.addend, way.flip], np.int32).view(UINT32)
        values, places = ((slices ^ flip) - addend).view(layer.weights.dtype), way.layout.places()
        # Words are transformed whole, and those after the weights are not stored.
        if slices.view(values.dtype)[:, places.size :].any():
            return None
        return indexed(values[:, places].reshape(-1, places.shape[1]))

    ways = _arrangements(weights[0].nbytes // layer.weights.itemsize, layer.weights[0].size, of_a_core)
    sizes = {way: form.nbytes for way in ways if (form := encoded(weights[:1], way))}
    if not sizes or (form := encoded(weights, way := min(sizes, key=sizes.__getitem__))) is None:
        return None
    tables, own = form.tables, np.zeros((len(weights), 0), UINT8)
    if tables.row_entries:
        tables, own = replace(tables, entries=np.zeros(0)), tables.entries.reshape(len(own), -1).view(UINT8)
    own = np.pad(own, [(0, 0), (0, -own.shape[1] % 4)]).view(UINT32)
    params = UnpackIndexedParams(
        tables=tables, table_words=own.shape[1], words=weights.shape[1], **way._asdict()
    )
    stored = np.hstack([own, form.in_words(form.indices.reshape(len(weights), -1))])
    return Loader("om_unpack_indexed", params, stored)


def _arrangements(values: int, depth: int, of_a_core: bool) -> Iterator[_Arrangement]:
    """For a slice of so many values, with what pads it."""
    if channels := values // depth:
        yield from (_Arrangement(_in_rows(channels, depth, is_transposed)) for is_transposed in (False, True))
    for padded in dict.fromkeys(round_up(depth, multiple) for multiple in _DEPTH_MULTIPLES if of_a_core):
        for layout, form in product(_layouts_of_cores(values // padded, padded), _BYTE_FORMS):
            if layout.channels and layout.channels * padded % 4 == 0:
                yield _Arrangement(layout, *form)


def _in_rows(channels: int, depth: int, is_transposed: bool = False) -> WeightLayout:
    step, value_step = (1, channels) if is_transposed else (depth, 1)
    steps = {"odd_step": step, "pair_step": 2 * step, "tile_step": TILE * step}
    return WeightLayout(channels=channels, count=depth, value_step=value_step, **steps)


def _layouts_of_cores(channels: int, depth: int) -> Iterator[WeightLayout]:
    """Channel by channel, and in tiles whose channels take turns by the byte, the pair or the vector."""
    yield _in_rows(channels, depth)
    for runs, odd_step, pair_step, run_step in ((1, 1, 2, 0), (2, 1, 4, 2), (16, 16, 32, 1)):
        if depth % runs == 0:
            yield WeightLayout(
                channels=channels // TILE * TILE,
                runs=runs,
                count=depth // runs,
                odd_step=odd_step,
                pair_step=pair_step,
                tile_step=TILE * depth,
                run_step=run_step,
                value_step=TILE * runs,
            )
