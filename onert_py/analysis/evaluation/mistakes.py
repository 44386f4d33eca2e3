"""The samples that a classifier got wrong, each with a small picture of its input."""

import base64
import io
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from onert_py.analysis.evaluation.results import Prediction
from onert_py.analysis.markup import add
from onert_py.base.arrays import Array
from onert_py.base.text import shortened
from onert_py.data.datasets import Sample
from onert_py.errors import InputError

_KEPT, _SMALLEST_SIDE, _LARGEST_SIDE = 24, 4, 160


@dataclass(frozen=True)
class Mistake(Prediction):
    picture: bytes | None
    """A PNG file, if the input is a picture or a plane of features."""


class WorstMistakes:
    """Keeps those of which the model was surest."""

    def __init__(self) -> None:
        self._kept: list[tuple[float, Prediction, Sample]] = []

    def add(self, confidence: float, prediction: Prediction, sample: Sample) -> None:
        self._kept.append((confidence, prediction, sample))
        self._kept.sort(key=lambda entry: -entry[0])
        del self._kept[_KEPT:]

    def listed(self) -> list[Mistake]:
        return [Mistake(**vars(prediction), picture=_picture(sample)) for _, prediction, sample in self._kept]


def gallery(mistakes: list[Mistake], count: int) -> Element:
    """`count` is of all the wrong samples."""
    section = Element("section")
    add(section, "h2", "Samples that it got wrong")
    if count > len(mistakes):
        note = f"The {len(mistakes)} of {count:,} with the highest scores. `eval -o` lists all."
        add(section, "p", note, class_="note")
    cards = add(section, "div", class_="samples")
    for mistake in mistakes:
        card = add(cards, "div")
        if mistake.picture:
            add(
                card, "img", src=f"data:image/png;base64,{base64.b64encode(mistake.picture).decode()}", alt=""
            )
        add(add(card, "p"), "b", f"{mistake.label}, taken for {mistake.predicted}")
        add(card, "p", f"score {mistake.score:.3g}")
        add(card, "p", shortened("/".join(mistake.sample.split("/")[-2:]), 60), class_="note")
    return section


def _picture(sample: Sample) -> bytes | None:
    try:
        values = np.squeeze(sample.read()[0])
    except InputError:
        return None
    if values.ndim == 3 and values.shape[0] == 3 != values.shape[2]:
        values = np.moveaxis(values, 0, 2)
    is_plane = values.ndim >= 2 and values.shape[2:] in ((), (3,)) and min(values.shape[:2]) >= _SMALLEST_SIDE
    return _png(values.astype(float)) if is_plane and values.dtype.kind != "c" else None


def _png(values: Array) -> bytes:
    """From the lowest value as black to the highest as white."""
    from PIL import Image

    picture = Image.fromarray(np.rint(255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))
    picture.thumbnail((_LARGEST_SIDE, _LARGEST_SIDE))
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
