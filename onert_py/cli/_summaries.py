"""An output in a few lines of text."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from onert_py.base.arrays import Array
from onert_py.data.outputs import Output
from onert_py.graph import real_values

if TYPE_CHECKING:
    from onert_py.data.detecting import Detection

_TOP_CLASSES = 5
_VALUES_SHOWN = 16
_SAMPLES_SHOWN = 20


def summary(output: Output) -> Iterator[str]:
    spec, quantized = output.spec, np.concatenate(list(output.blocks()))
    real = real_values(quantized, spec.quantization)
    if _has_classes(output):
        caveat = "" if output.labels or (real.min() >= 0 and real.max() <= 1) else ", if these are scores"
        if output.rows == 1:
            yield f"top classes{caveat}:"
            best = np.argsort(-real[0], kind="stable")[:_TOP_CLASSES]
            yield from (_score(output, place, quantized[0], real[0]) for place in best)
        else:
            yield f"top class of each sample{caveat}:"
            for number, scores in enumerate(real[:_SAMPLES_SHOWN]):
                yield f"sample {number:2}: {_score(output, int(scores.argmax()), quantized[number], scores)}"
            if output.rows > _SAMPLES_SHOWN:
                yield f"and {output.rows - _SAMPLES_SHOWN:,} more, which -o saves"
    if spec.scale:
        yield f"quantized: {_first_values(quantized)}"
    yield f"{'real: ' if spec.scale else 'values:'} {_first_values(real)}"
    if names := dict(enumerate(spec.about.value_labels)):
        named = np.array([names.get(value, "?") for value in real.flat[: _VALUES_SHOWN + 1]])
        yield f"labels: {_first_values(named)}"
    if real.size > _VALUES_SHOWN:
        yield _extent(output)


def folder_summary(output: Output, files: Sequence[str]) -> Iterator[str]:
    """A line for each file."""
    width = max(map(len, files))
    for file, (quantized,) in zip(files, output.blocks(1), strict=True):
        real = real_values(quantized, output.spec.quantization)
        shown = _score(output, int(real.argmax()), quantized, real) if _has_classes(output) else None
        yield f"{file:{width}}  {shown or _first_values(real)}"


def objects_summary(objects: Sequence["Detection"]) -> Iterator[str]:
    width = max((len(found.label) for found in objects), default=0)
    for found in objects:
        edges = "left {:.1f}, top {:.1f}, right {:.1f}, bottom {:.1f}".format(*found.box)
        yield f"{found.label:{width}}  {found.score:.4f}  {edges}"


def stream_summary(output: Output) -> Iterator[str]:
    yield f"{output.rows:,} frames" + (f"; {_extent(output)}" if output.width else "")
    if not _holds_scores(output, skipped_axes=1):
        return
    peaks, frames, start = np.full(output.width, -np.inf), np.zeros(output.width, int), 0
    for real in output.real_blocks():
        is_higher = real.max(axis=0) > peaks
        peaks[is_higher], frames[is_higher] = (
            real.max(axis=0)[is_higher],
            start + real.argmax(axis=0)[is_higher],
        )
        start += len(real)
    yield "highest peaks:"
    for place in islice(np.argsort(-peaks, kind="stable"), _TOP_CLASSES):
        yield f"{_class_name(output, place)}  {peaks[place]:7.4f}  at frame {frames[place]}"


def _has_classes(output: Output) -> bool:
    """A column such as [1, 896, 1] holds a score for each anchor or step, unless it has labels."""
    is_column = len(output.spec.shape) == 3 and output.spec.shape[-1] == 1 and not output.labels
    is_real = bool(output.spec.scale) or output.dtype.kind == "f"
    return _holds_scores(output) and output.width > 1 and is_real and not is_column


def _holds_scores(output: Output, skipped_axes: int = 0) -> bool:
    """Whether each row is one axis of numbers."""
    shape = output.shape[1 if output.rows > 1 else skipped_axes :]
    return output.width > 0 and output.width in shape and output.dtype.kind in "iuf"


def _score(output: Output, place: int, quantized: Array, real: Array) -> str:
    return f"{_class_name(output, place)}  {real[place]:7.4f}" + f"  (quantized {quantized[place]})" * bool(
        output.spec.scale
    )


def _class_name(output: Output, place: int) -> str:
    names = output.labels
    return f"{place:5}" + (f"  {names[place]:{max(map(len, names))}}" if len(names) == output.width else "")


def _first_values(array: Array) -> str:
    shown = [
        f"{value:.5g}" if array.dtype.kind in "fc" else str(value) for value in array.flat[:_VALUES_SHOWN]
    ]
    return f"[{', '.join(shown)}{', ...' if array.size > _VALUES_SHOWN else ''}]"


def _extent(output: Output) -> str:
    with np.errstate(all="ignore"):
        low, total, high = np.array([(x.min(), x.mean() * len(x), x.max()) for x in output.real_blocks()]).T
        return f"min {low.min():.5g}, mean {total.sum() / output.rows:.5g}, max {high.max():.5g}"
