"""A run's outputs, as JSON and as files. They are written piece by piece, however long a stream was."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.files import FilePath, writing
from onert_py.base.text import inert
from onert_py.data.frame_times import FrameTimes
from onert_py.data.numbers import BLOCK_VALUES
from onert_py.errors import InputError
from onert_py.graph import real_values
from onert_py.graph.specs import TensorSpec

_KEPT_IN_MEMORY = 1 << 20


class Output:
    """An output's value, as `rows` rows: one for each frame of a stream, or each sample of a batch."""

    def __init__(self, spec: TensorSpec, quantized: Array, rows: int, file: IO[bytes] | None = None) -> None:
        self.spec, self.dtype, self.shape, self.rows = spec, quantized.dtype, quantized.shape, rows
        self.labels: Sequence[str] = ()
        self.width = quantized.size // rows
        self._file = file or io.BytesIO()
        self._file.write(quantized.tobytes())

    def extend(self, frames: Array) -> None:
        self._file.write(frames.tobytes())
        self.rows += len(frames)
        self.shape = (self.rows, *self.shape[1:])

    def blocks(self, rows: int | None = None) -> Iterator[Array]:
        """[row, value]"""
        step, row_bytes = rows or max(BLOCK_VALUES // (self.width or 1), 1), self.width * self.dtype.itemsize
        for start in range(0, self.rows, step):
            taken = min(step, self.rows - start)
            self._file.seek(start * row_bytes)
            yield np.frombuffer(self._file.read(taken * row_bytes), self.dtype).reshape(taken, self.width)

    def real_blocks(self) -> Iterator[Array]:
        return (real_values(block, self.spec.quantization) for block in self.blocks())


@contextmanager
def gathered(specs: Sequence[TensorSpec], blocks: Iterable[Sequence[Array]]) -> Iterator[list[Output]]:
    """The outputs of a stream. Long ones wait in temporary files."""
    from tempfile import SpooledTemporaryFile

    with ExitStack() as stack:
        rest = iter(blocks)
        outputs = [
            Output(spec, frames, len(frames), stack.enter_context(SpooledTemporaryFile(_KEPT_IN_MEMORY)))
            for spec, frames in zip(specs, next(rest), strict=True)
        ]
        for block in rest:
            for output, frames in zip(outputs, block, strict=True):
                output.extend(frames)
        yield outputs


def json_pieces(outputs: Sequence[Output], others: Mapping[str, Any] | None = None) -> Iterator[str]:
    """The text of one JSON object, with the keys of `others` first."""
    yield json.dumps({**(others or {}), "outputs": []}).removesuffix("]}")
    for position, output in enumerate(outputs):
        fields = {"name": output.spec.name, "dtype": str(output.dtype), "shape": output.shape}
        labels = {"labels": output.labels} if output.labels else {}
        yield ", " * bool(position) + json.dumps(fields | labels).removesuffix("}")
        for key, blocks in (("values", output.blocks()), ("real_values", output.real_blocks())):
            yield f', "{key}": ['
            for number, block in enumerate(blocks if output.width else ()):
                yield ", " * bool(number) + json.dumps(_flat(block))[1:-1]
            yield "]"
        yield "}"
    yield "]}\n"


def save_outputs(
    path: FilePath,
    outputs: Sequence[Output],
    inputs: Iterable[FilePath] = (),
    others: Mapping[str, Any] | None = None,
    times: FrameTimes | None = None,
) -> None:
    """As .npy, .csv or .json if the name ends so; else as .npz. JSON has `others`, and CSV their `files`.

    With a stream's `times`, a CSV has those and real values.
    """
    suffix, files = Path(path).suffix.lower(), (others or {}).get("files", ())
    if suffix == ".npy" and len(outputs) != 1:
        raise InputError(f"a .npy file holds one array, but there are {len(outputs)} outputs. Use .npz.")
    with writing(path, inputs=inputs) as file:
        if suffix == ".npy":
            _write_npy(file, outputs[0])
        elif suffix in (".csv", ".json"):
            pieces = _csv_pieces(outputs, files, times) if suffix == ".csv" else json_pieces(outputs, others)
            file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)
        else:
            _write_npz(file.write, outputs)


def _write_npy(file: IO[bytes], output: Output) -> None:
    header = {"descr": output.dtype.str, "fortran_order": False, "shape": output.shape}
    np.lib.format.write_array_header_1_0(file, header)
    for block in output.blocks():
        file.write(block.tobytes())


def _write_npz(write: Callable[[bytes], object], outputs: Sequence[Output]) -> None:
    import zipfile
    from tempfile import SpooledTemporaryFile

    # zipfile goes back to fill in sizes, which a pipe or a file that is being appended to cannot do.
    with SpooledTemporaryFile(_KEPT_IN_MEMORY) as draft:
        with zipfile.ZipFile(draft, "w") as archive:
            for name, output in zip(_member_names([x.spec for x in outputs]), outputs, strict=True):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    _write_npy(member, output)
        draft.seek(0)
        while piece := draft.read(_KEPT_IN_MEMORY):
            write(piece)


def _csv_pieces(outputs: Sequence[Output], files: Sequence[str], times: FrameTimes | None) -> Iterator[str]:
    """A row for each frame or sample, under a header if there are labels or several outputs to tell apart."""
    import csv

    def lines(rows: Iterable[Iterable[object]]) -> str:
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
        return text.getvalue()

    first_heading = ["file"] * bool(files)
    names: Iterator[object] = map(inert, files)
    if times:
        first_heading = ["seconds" if times.rate else "step"]
        names = map(times.seconds if times.rate else times.end, count())
    if first_heading or len(outputs) > 1 or any(output.labels for output in outputs):
        yield lines([first_heading + [inert(x) for output in outputs for x in _headings(output)]])
    step = max(BLOCK_VALUES // (sum(output.width for output in outputs) or 1), 1)
    for blocks in zip(*(output.blocks(step) for output in outputs), strict=True):
        if times:
            blocks = tuple(real_values(x, y.spec.quantization) for x, y in zip(blocks, outputs, strict=True))
        rows = np.hstack([(x.astype(int) if x.dtype == bool else x).astype(str) for x in blocks])
        yield lines(([next(names), *row] for row in rows) if first_heading else rows)


def _headings(output: Output) -> Sequence[str]:
    if len(output.labels) == output.width:
        return output.labels
    return [f"{output.spec.name}[{place}]" for place in range(output.width)]


def _member_names(specs: Sequence[TensorSpec]) -> list[str]:
    """The outputs' own names, unless one is repeated or would unzip outside its folder."""
    names = [spec.name for spec in specs]
    are_safe = all(re.fullmatch(r"(?!/|.:|.*\.\.)[^\\\0\n]{1,1000}", name) for name in names)
    return names if are_safe and len(set(names)) == len(names) else [f"output_{i}" for i in range(len(names))]


def _flat(array: Array) -> list[Any]:
    flat = array.ravel()
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    # JSON has no NaN or infinity.
    return list(np.where(np.isfinite(flat), flat.astype(object), np.array(None)))
