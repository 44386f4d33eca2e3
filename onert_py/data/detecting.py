"""From a picture's file to the objects in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array
from onert_py.base.files import FilePath
from onert_py.compiler.loaded import LoadedModel
from onert_py.data.fitting import fit
from onert_py.data.inputs import InputReader
from onert_py.data.numbers import check_size, is_picture, reading
from onert_py.data.resizing import Placement
from onert_py.decoding.appending import likely_kind, with_decoding
from onert_py.decoding.settings import Decoding, as_decoding
from onert_py.formats import ModelSource
from onert_py.interpreter import Interpreter
from onert_py.ops.custom import as_operators

_RESULTS = 4


@dataclass(frozen=True)
class Detection:
    label: str
    """The name of its class, or else the number."""
    class_index: int
    """From 0. The background is no class."""
    score: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in the pixels of the upright picture."""


class Prepared(NamedTuple):
    values: Array
    placement: Placement | None
    """None if the input did not come from a picture's file."""


class _DecodedHere:
    """A board runs the model as it is, since it may have that linked in and lack the decoding's kernels."""

    def __init__(self, raw: Interpreter, decoding: bytes) -> None:
        self._raw = Interpreter(raw._content, **raw._arguments)
        self._decoding = Interpreter(
            decoding, like=raw._arguments.get("like"), limits=raw._arguments["limits"]
        )

    def run(self, *inputs: Array) -> list[Array]:
        return self._decoding.run(*self._raw.run(*inputs))

    def run_batch(self, samples: Iterable[object], threads: int) -> list[Array]:
        return self._decoding.run_batch(zip(*self._raw.run_batch(samples), strict=True), threads)

    def reset(self) -> None:
        self._raw.reset()


class Detector:
    """A model with its decoding appended, which is what `export_c` writes for the same `decode`.

    `decode` is a `Decoding`, or just its kind. `labels` name the classes in place of the model's own.
    """

    @explains_types
    def __init__(
        self,
        model: ModelSource | Interpreter,
        decode: Decoding | str | None = None,
        *,
        labels: Sequence[str] | None = None,
    ) -> None:
        raw = model if isinstance(model, Interpreter) else Interpreter(model)
        is_split = raw.backend == "board"
        decoded = with_decoding(
            _loaded(raw), as_decoding(decode), labels, keeps_outputs=True, is_alone=is_split
        )
        self._net = (
            _DecodedHere(raw, decoded.content) if is_split else Interpreter(decoded.content, **raw._arguments)
        )
        self._input = replace(raw.inputs[0], open_axes=())
        self._decoded = decoded._replace(content=b"")

    @property
    def labels(self) -> list[str]:
        """The names of the classes. It is empty if they have none."""
        return self._decoded.names

    @explains_types
    def detect(self, picture: FilePath | Array, reader: InputReader | None = None) -> list[Detection]:
        """Best first. An array must have the input's size, and `reader` says what its numbers are."""
        prepared = self._prepared(picture, reader or InputReader())
        return self._objects(self._net.run(prepared.values), prepared.placement)

    def _prepared(self, picture: FilePath | Array, reader: InputReader) -> Prepared:
        if isinstance(picture, np.ndarray):
            return Prepared(reader.from_array(picture, self._input), None)
        if not is_picture(path := Path(picture)):
            return Prepared(reader.read(path, self._input), None)
        with reading(path):
            check_size(path, reader.limits)
            values, placement = reader._picture(path, self._input)
            return Prepared(fit(values, self._input), placement)

    def _raw(self, outputs: Sequence[Array]) -> Sequence[Array]:
        return outputs[:-_RESULTS]

    def _objects(self, outputs: Sequence[Array], placement: Placement | None) -> list[Detection]:
        boxes, classes, scores, (count,) = outputs[-_RESULTS:]
        boxes, names = np.nan_to_num(boxes[:count]), dict(enumerate(self.labels))
        boxes = placement.in_picture(boxes) if placement else boxes
        return [
            Detection(names.get(number, str(number)), number, score, tuple(box))
            for number, score, box in zip(classes.tolist(), scores.tolist(), boxes.tolist(), strict=False)
        ]


def stated_kind(net: Interpreter) -> str | None:
    return next((spec.about.detector for spec in net.outputs if spec.about.detector), None)


def suspected_kind(net: Interpreter) -> str | None:
    """The family of detectors that has outputs of these shapes."""
    return likely_kind(_loaded(net))


def _loaded(net: Interpreter) -> LoadedModel:
    given = net._arguments
    operators = as_operators(given["custom_operators"] or {})
    return LoadedModel(
        net._content, given["limits"], input_shapes=given["input_shapes"], custom_operators=operators
    )
