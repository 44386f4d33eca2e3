"""One file as the value of one input."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import FLOAT32, UINT8, Array, DType, describe
from onert_py.base.files import FilePath
from onert_py.data.columns import require_only_inputs
from onert_py.data.encoding import Encoder, warn_of_nan
from onert_py.data.fitting import fit, fitted_shape, without_ones
from onert_py.data.meanings import Meaning, meaning_of
from onert_py.data.numbers import (
    BLOCK_VALUES,
    RAW_SUFFIXES,
    SOUND_SUFFIXES,
    TABLE_SUFFIXES,
    check_size,
    raw_blocks,
    raw_count,
    read_named_arrays,
    read_stored,
    reading,
)
from onert_py.data.numpy_files import StoredArray, npz_members
from onert_py.data.picture_options import PictureOptions
from onert_py.data.streams import FEW_ROWS, FrontEnd, frames, require_settings, windows
from onert_py.data.table_values import table_blocks, table_sample
from onert_py.data.tables import Table, TableOptions
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.graph import real_values
from onert_py.graph.specs import TensorSpec
from onert_py.limits import DEFAULT_LIMITS, Limits

if TYPE_CHECKING:
    from onert_py.data.resizing import Placement
    from onert_py.data.sound import Sound

_NAMING_SUFFIXES = (".npz", ".json")
_Named = TypeVar("_Named")


@dataclass(frozen=True, kw_only=True)
class InputReader(TableOptions, PictureOptions, Encoder):
    """Reads arrays, tables, recordings and pictures, and gives them in an input's own type."""

    columns: Sequence[str] = ()
    """The columns to take from a table, by heading or by number from 1; all if there are none."""
    front_end: FrontEnd | None = None
    """A model that turns a file's signal into the features that the input takes."""
    rate: int | None = None
    """The sample rate to bring recordings to, where neither the front end nor the model says it."""
    limits: Limits = DEFAULT_LIMITS

    def __post_init__(self) -> None:
        self._check_picture_options()
        self._check_normalization()

    @explains_types
    def read(self, path: FilePath, spec: TensorSpec) -> Array:
        """One sample, ready for `run`."""
        with reading(Path(path)):
            return self.from_steps(self._sample(Path(path), spec), spec)

    @explains_types
    def read_signal(self, path: FilePath, spec: TensorSpec) -> Array:
        """A signal of any length, ready for `stream`."""
        with reading(Path(path)):
            blocks = list(self._blocks(Path(path), self._signal_spec(spec)))
            return self._features(np.concatenate(blocks) if len(blocks) > 1 else blocks[0], spec)

    def read_frames(self, path: FilePath, spec: TensorSpec, hop: int | None = None) -> Iterator[Array]:
        """Each frame of a signal, as `stream` cuts it. Only a little of the file is in memory at a time."""
        with reading(Path(path)):
            signal = (
                warn_of_nan(x, spec, self.note) for x in self._blocks(Path(path), self._signal_spec(spec))
            )
            if self.front_end and Path(path).suffix.lower() in SOUND_SUFFIXES:
                _check_hop(hop, self.front_end.rows_for(spec), self.note)
            if self.front_end is None:
                yield from frames(signal, spec, hop)
            elif (front_end := self._front_end(spec)).scales_by_peak:
                # Each frame is then a clip of its own, as it was in training.
                length = front_end.signal_size(math.prod(spec.shape))
                stride = hop * front_end.hop if hop else length - front_end.window + front_end.hop
                steps = (block.ravel() for block in signal)
                for clip in windows(steps, length, stride, f"one frame of {spec._title}"):
                    yield self.from_steps(clip, spec)
            else:
                rows = front_end.feature_blocks(signal)
                yield from frames((self._encoded(x, front_end, spec) for x in rows), spec, hop)

    def read_steps(self, path: FilePath, spec: TensorSpec) -> Iterator[Array]:
        """A signal in blocks of steps, before any front end."""
        with reading(Path(path)):
            yield from self._blocks(Path(path), self._signal_spec(spec))

    @explains_types
    def read_all(self, path: FilePath, specs: Sequence[TensorSpec]) -> list[Array]:
        """Every input from one file. If there are several, it is a .npz or .json file that names them."""
        if len(specs) == 1:
            return [self.read(path, specs[0])]
        file = Path(path)
        with reading(file):
            if file.suffix.lower() not in _NAMING_SUFFIXES:
                raise InputError(f"it is one input, but the model takes {[spec.name for spec in specs]}")
            arrays = read_named_arrays(file, self.limits)
            # np.savez numbers the arrays that it is given in order.
            found = [_named(arrays, spec.name, f"arr_{position}") for position, spec in enumerate(specs)]
            return [fit(self.encode(array, spec), spec) for array, spec in zip(found, specs, strict=True)]

    @explains_types
    def from_array(self, array: Array, spec: TensorSpec) -> Array:
        """One sample that is already in memory."""
        array = np.asarray(array)
        takes_pcm = (
            self.front_end and self.front_end.input.dtype == np.int16 and not self.front_end.input.scale
        )
        if (
            takes_pcm
            and array.dtype.kind == "f"
            and self.values != "codes"
            and (array != np.rint(array)).any()
        ):
            return self.from_steps(array, spec)
        return self.from_steps(self.encode(array, self._signal_spec(spec)), spec)

    def from_steps(self, signal: Array, spec: TensorSpec) -> Array:
        """One sample from steps as `read_steps` gives them."""
        values = self._features(signal, spec)
        if self.front_end and fitted_shape(values.shape, spec) is None:
            raise InputError(
                f"the front end makes {len(values):,} rows of {values[0].size:,} features of it, but "
                f"{spec._title} takes {describe(spec.dtype, spec.shape)}. For a long signal, pass --stream; "
                "else check the front end's settings."
            )
        return fit(values, spec)

    def rate_for(self, spec: TensorSpec) -> int | None:
        """The sample rate that recordings are brought to for this input, if one is known."""
        return (self.front_end.rate if self.front_end else None) or self.rate or spec.about.sample_rate

    def _signal_spec(self, spec: TensorSpec) -> TensorSpec:
        return self.front_end.input if self.front_end else spec

    def _front_end(self, spec: TensorSpec) -> FrontEnd:
        assert self.front_end is not None
        require_settings(self.front_end, spec)
        return self.front_end.suited_to(spec)

    def _features(self, signal: Array, spec: TensorSpec) -> Array:
        if self.front_end is None:
            return signal
        front_end = self._front_end(spec)
        return self._encoded(front_end.features(signal), front_end, spec)

    def _encoded(self, features: Array, front_end: FrontEnd, spec: TensorSpec) -> Array:
        values = real_values(features, front_end.output.quantization)
        are_quantized = values.dtype.kind != "f" and spec.scale is not None
        return Encoder(values="codes" if are_quantized else "features", note=self.note).encode(values, spec)

    def _sample(self, path: Path, model_spec: TensorSpec) -> Array:
        """One sample's signal. A file that is far too large is refused before it is read."""
        check_size(path, self.limits)
        spec, size, suffix = self._signal_spec(model_spec), math.prod(model_spec.shape), path.suffix.lower()
        most = size
        if self.front_end:
            size = self.front_end.signal_size(size)
            most = size + self.front_end.hop - 1
        if suffix in TABLE_SUFFIXES:
            most = self.limits.tensor_elements if model_spec.open_axes else 16 * most + BLOCK_VALUES
            return self.encode(table_sample(self._table(path, spec), self.columns, size, most), spec)
        if suffix in RAW_SUFFIXES:
            meaning, dtype = self._raw_type(spec)
            count = raw_count(path, dtype)
            # Bytes of another type would pass for a larger batch.
            if not count or (count != size and not _has_open_length(spec) and not self.front_end):
                raise InputError(
                    f"it holds {count:,} {dtype} values, but {spec._title} takes {size:,}. "
                    "For float32, pass --values real; for a long signal, --stream."
                )
            self._check_count(path, count)
            return replace(self, values=meaning).encode(next(raw_blocks(path, dtype, count)), spec)
        if suffix in SOUND_SUFFIXES:
            sound = self._sound(path, spec)
            has_room = model_spec.open_axes if self.front_end else _has_open_length(spec)
            if sound.size > most and not has_room:
                raise InputError(
                    f"it has {sound.size:,} samples at {sound.rate} Hz, but {model_spec._title} takes "
                    f"{size:,}. Pass --stream to feed it frame by frame"
                    + ("." if self.front_end else ", or --front-end if the model takes features.")
                )
            self._check_count(path, sound.size)
            return sound.padded_to(0 if _has_open_length(spec) else size)
        if suffix == ".npy":
            return self.encode(read_stored(StoredArray(path), self.limits), spec)
        if suffix in _NAMING_SUFFIXES:
            return self.encode(_only_or_named(read_named_arrays(path, self.limits), spec), spec)
        return self._picture(path, spec)[0]

    def _blocks(self, path: Path, spec: TensorSpec) -> Iterator[Array]:
        check_size(path, self.limits)
        suffix = path.suffix.lower()
        if suffix in SOUND_SUFFIXES:
            yield from self._sound(path, spec).blocks()
        elif suffix in RAW_SUFFIXES:
            meaning, dtype = self._raw_type(spec)
            if not raw_count(path, dtype):
                raise InputError("it is empty")
            yield from (
                replace(self, values=meaning).encode(x, spec) for x in raw_blocks(path, dtype, BLOCK_VALUES)
            )
        elif suffix in TABLE_SUFFIXES:
            table = self._table(path, spec)
            table.require_every_step()
            if table.may_split_decimals and not self.columns and without_ones(spec.shape)[-1:] != (2,):
                raise table.commas_in_doubt()
            yield from self._all_encoded(lambda: table_blocks(table, self.columns), spec)
        elif suffix in (".npy", ".npz"):
            member = _only_or_named({x: x for x in npz_members(path)}, spec) if suffix == ".npz" else None
            self.limits.check(
                "unpacked_bytes", (array := StoredArray(path, member)).nbytes, f"the size of {path}"
            )
            yield from self._all_encoded(lambda: array.blocks(BLOCK_VALUES), spec)
        elif suffix == ".json":
            yield self.encode(_only_or_named(read_named_arrays(path, self.limits), spec), spec)
        else:
            yield self._picture(path, spec)[0]

    def _all_encoded(self, blocks: Callable[[], Iterable[Array]], spec: TensorSpec) -> Iterator[Array]:
        """A first pass settles what the numbers mean, so that it is the same in every block."""
        is_said = self.values or self._scales_pixels
        encoder = self if is_said else replace(self, values=meaning_of(blocks(), spec))
        return (encoder.encode(block, spec) for block in blocks())

    def _check_count(self, path: Path, count: int) -> None:
        self.limits.check("unpacked_bytes", 8 * count, f"the size of the values in {path}, as doubles,")

    def _table(self, path: Path, spec: TensorSpec) -> Table:
        table = Table(path, self.note, self)
        if not self.columns:
            require_only_inputs(table, range(table.width), spec, is_log=True)
        return table

    def _raw_type(self, spec: TensorSpec) -> tuple[Meaning, DType]:
        meaning = self.values or ("pixels" if self._scales_pixels else "codes")
        dtype = {"codes": spec.dtype, "pixels": UINT8}.get(meaning, FLOAT32)
        self.note(f"raw bytes are taken as little-endian {dtype}")
        return meaning, dtype

    def _sound(self, path: Path, spec: TensorSpec) -> "Sound":
        from onert_py.data.sound import Sound

        return Sound(path, spec, self, self.rate_for(spec), is_front_end=self.front_end is not None)

    def _picture(self, path: Path, spec: TensorSpec) -> tuple[Array, "Placement"]:
        from onert_py.data.pictures import read_picture

        pixels, placement = read_picture(path, spec, self, self.note)
        return self.encode_pixels(pixels, spec, is_resized=True), placement


@explains_types
def random_inputs(specs: Sequence[TensorSpec], seed: int = 0) -> list[Array]:
    """Floats from 0 to 1, integers over their whole range. Wide integers may be indices: 0 or 1."""
    rng = np.random.default_rng(seed)

    def one(spec: TensorSpec) -> Array:
        if spec.dtype.kind in "iu" and (spec.scale or spec.dtype.itemsize <= 2):
            quantized = np.iinfo(spec.dtype)
            return rng.integers(quantized.min, quantized.max, spec.shape, spec.dtype, endpoint=True)
        values = rng.random(spec.shape) if spec.dtype.kind in "fc" else rng.integers(0, 2, spec.shape)
        return np.asarray(values, spec.dtype)

    return [one(spec) for spec in specs]


def _check_hop(hop: int | None, rows: int, note: Callable[[str], None]) -> None:
    if rows >= FEW_ROWS and not hop:
        raise AmbiguousInputError(
            f"the model takes clips of {rows} rows of features, and a word that straddles two clips is "
            f"missed. Pass --hop, the rows from one clip to the next: a few, or {rows} for no overlap."
        )
    if rows < FEW_ROWS and hop not in (None, rows):
        note(
            f"warning: a model that takes {rows} rows of features usually keeps the earlier ones itself, and "
            "must see each once. If so, leave out --hop."
        )


def _has_open_length(spec: TensorSpec) -> bool:
    return any(axis > 0 for axis in spec.open_axes)


def _only_or_named(arrays: Mapping[str, _Named], spec: TensorSpec) -> _Named:
    return _named(arrays, spec.name, *(arrays if len(arrays) == 1 else ()))


def _named(arrays: Mapping[str, _Named], *names: str) -> _Named:
    for name in names:
        if name in arrays:
            return arrays[name]
    raise InputError(f"it has no array named {names[0]!r}; it has {list(arrays)}")
