"""How well a detector finds objects: COCO's mean average precision, or for FOMO the matches of centroids."""

import base64
import contextlib
import heapq
import io
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from onert_py.analysis.evaluation.page import DrawnTable, Table, metric_text
from onert_py.analysis.evaluation.results import ModelFailureError, Prediction, Tally, TaskResult, Watcher
from onert_py.analysis.evaluation.running import Done, outcomes
from onert_py.analysis.markup import add
from onert_py.base.arrays import Array
from onert_py.base.views import result
from onert_py.data.boxed_pictures import BoxedPictures, TrueBox
from onert_py.data.detecting import Detection, Detector, Prepared, stated_kind, suspected_kind
from onert_py.data.drawing import Outline, drawn, encoded, outline_of
from onert_py.data.inputs import InputReader
from onert_py.data.samples import Sample
from onert_py.decoding import Decoding
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.interpreter import Interpreter

_WEAKEST = 0.001
_MATCHING_IOU = 0.5
# Edge Impulse's, in shares of the picture's sides.
_MATCHING_DISTANCE = 0.2
_WORST_SHOWN, _THUMBNAIL_SIDE = 12, 400
_TRUE, _MISSED, _RIGHT, _FALSE = "#ffffff", "#ffd400", "#35d07f", "#ff6b6b"


class _Found(NamedTuple):
    objects: list[Detection]
    size: tuple[int, int]


class _Matches(NamedTuple):
    right: list[Detection]
    false: list[Detection]
    missed: list[TrueBox]


@dataclass(frozen=True)
class WorstPicture:
    sample: str
    missed: int
    false: int
    outlines: list[Outline] = field(repr=False)


@result
@dataclass(frozen=True, kw_only=True)
class DetectionResult(TaskResult):
    task: str = "detection"
    map: float | None
    """COCO's, over IoUs from 0.5 to 0.95. None for FOMO, whose boxes do not outline their objects."""
    map50: float | None
    min_score: float
    """The counts, precision, recall and F1 are of the objects with at least this score."""
    precision: float
    recall: float
    f1: float
    true_positives: int
    false_positives: int
    false_negatives: int
    classes: list[str]
    support: list[int]
    """The true boxes of each class."""
    class_precision: list[float]
    class_recall: list[float]
    class_f1: list[float]
    ap: list[float | None]
    """Of each class. None for one that has no true boxes."""
    ap50: list[float | None]
    worst: list[WorstPicture] = field(repr=False)

    def main_figures(self) -> dict[str, float | None]:
        names = ("map", "map50") * (self.map is not None) + ("precision", "recall", "f1")
        return {name: getattr(self, name) for name in names}

    def _extent(self) -> str:
        return (
            f"over {self.samples:,} pictures; at a score of {self.min_score:g}, {self.true_positives:,} "
            f"objects are right, {self.false_positives:,} false and {self.false_negatives:,} missed"
        )

    def _own_tables(self) -> Iterator[Table]:
        columns: dict[str, Sequence[float | None]] = {"Boxes": self.support}
        columns |= {} if self.map is None else {"AP": self.ap, "AP50": self.ap50}
        columns |= {"Precision": self.class_precision, "Recall": self.class_recall, "F1": self.class_f1}
        rows = zip(self.classes, *columns.values(), strict=True)
        yield Table(
            "Classes", ["Class", *columns], [[name, *map(metric_text, x)] for name, *x in rows if x[0]]
        )
        if self.worst:
            rows_of_worst = [[x.sample, metric_text(x.missed), metric_text(x.false)] for x in self.worst]
            yield DrawnTable("The worst pictures", ["Picture", "Missed", "False"], rows_of_worst)

    def _charts(self) -> Iterator[Element]:
        return iter(())

    def _samples_shown(self) -> Iterator[Element]:
        if not self.worst:
            return
        gallery = Element("div")
        add(gallery, "h2", "The pictures with the most mistakes")
        add(
            gallery,
            "p",
            "Green boxes are right, and red ones false. True boxes are white, or yellow if missed.",
        )
        row = add(gallery, "div", style="display: flex; flex-wrap: wrap; gap: 12px")
        for each in self.worst:
            card = add(
                row, "div", style=f"flex: 0 1 {_THUMBNAIL_SIDE}px; min-width: 0; overflow-wrap: anywhere"
            )
            # A picture may have gone since it was measured.
            with contextlib.suppress(InputError):
                jpeg = encoded(drawn(Path(each.sample), each.outlines, _THUMBNAIL_SIDE), ".jpg")
                source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
                add(card, "img", src=source, alt="The picture with its boxes", style="max-width: 100%")
            add(card, "p", f"{Path(each.sample).name}: {each.missed} missed, {each.false} false")
        yield gallery


def find_objects(
    net: Interpreter,
    data: BoxedPictures,
    *,
    decoding: Decoding,
    names: list[str] | None,
    threads: int,
    executor: Executor | None,
    watch: Watcher,
    skip_failures: bool,
) -> DetectionResult:
    """Unless a least score is given, average precision alone also counts the weak boxes."""
    is_fomo = (decoding.kind or stated_kind(net) or suspected_kind(net)) == "fomo"
    counts_weak = decoding.min_score is None and not is_fomo
    detector = Detector(net, replace(decoding, min_score=_WEAKEST) if counts_weak else decoding, labels=names)
    decoded, tally = detector._decoded, Tally(watch, skip_failures)
    least = decoded.usual_min_score if counts_weak else decoded.min_score
    data.reader.note(decoded.summary)
    numbers, names = data.classes_for(detector.labels, decoded.class_count)
    truths, found, matches = [], [], {}
    for sample, seen in outcomes(
        data, lambda x: _Work(detector, x.reader, threads), tally, executor, threads
    ):
        try:
            boxes = data.pictures[sample.name].boxes_in_pixels(seen.size)
        except InputError as error:
            tally.failed(sample.name, error)
            continue
        truths.append([box._replace(category=numbers[box.category]) for box in boxes])
        found.append(seen.objects)
        strong = [each for each in seen.objects if each.score >= np.float32(least)]
        matches[sample.name] = (
            _match_centroids(strong, truths[-1], seen.size)
            if is_fomo
            else _match_overlaps(strong, truths[-1])
        )
        tally.ran(_prediction(sample.name, truths[-1], strong, matches[sample.name], names))
    fields, classes = tally.fields(), range(len(names))
    right = Counter(x.class_index for each in matches.values() for x in each.right)
    false = Counter(x.class_index for each in matches.values() for x in each.false)
    missed = Counter(x.category for each in matches.values() for x in each.missed)
    support = Counter(box.category for boxes in truths for box in boxes if not box.is_crowd)
    by_class = [_shares(right[number], false[number], missed[number]) for number in classes]
    precision, recall, f1 = _shares(right.total(), false.total(), missed.total())
    curves = np.full((1, 1, len(names)), -1.0) if is_fomo else _coco_precision(truths, found, len(names))
    return DetectionResult(
        map=_mean(curves),
        map50=_mean(curves[0]),
        min_score=least,
        precision=precision,
        recall=recall,
        f1=f1,
        true_positives=right.total(),
        false_positives=false.total(),
        false_negatives=missed.total(),
        classes=names,
        support=[support[number] for number in classes],
        class_precision=[shares[0] for shares in by_class],
        class_recall=[shares[1] for shares in by_class],
        class_f1=[shares[2] for shares in by_class],
        ap=[_mean(curves[..., number]) for number in classes],
        ap50=[_mean(curves[0, :, number]) for number in classes],
        worst=_worst(matches, truths, names),
        **fields,
    )


@dataclass(frozen=True, eq=False)
class _Work:
    detector: Detector
    reader: InputReader
    threads: int

    def __call__(self, samples: Sequence[Sample]) -> Done[_Found]:
        read = list(map(self._read, samples))
        batch = [each.values for each in read if isinstance(each, Prepared)]
        started = time.perf_counter()
        outputs = zip(*self.detector._net.run_batch(batch, self.threads), strict=True) if batch else iter(())
        seconds = time.perf_counter() - started
        results = [
            each if isinstance(each, InputError) else self._found(sample, each, next(outputs))
            for sample, each in zip(samples, read, strict=True)
        ]
        return Done(results, len(batch), seconds)

    def _read(self, sample: Sample) -> Prepared | InputError:
        try:
            return self.detector._prepared(sample.name, self.reader)
        except AmbiguousInputError:
            raise
        except InputError as error:
            return error

    def _found(self, sample: Sample, prepared: Prepared, outputs: Sequence[Array]) -> _Found | InputError:
        if prepared.placement is None:
            return InputError(f"{sample.name}: it is not a picture")
        if any(np.isnan(y).any() for y in self.detector._raw(outputs)):
            return ModelFailureError(f"{sample.name}: the model gives NaN for it")
        return _Found(self.detector._objects(outputs, prepared.placement), prepared.placement.picture)


def _match_overlaps(objects: Sequence[Detection], truths: Sequence[TrueBox]) -> _Matches:
    """As in COCO, each takes the free box that it overlaps most. One in a crowd does not count."""
    matches = _Matches([], [], [box for box in truths if not box.is_crowd])
    for each in objects:
        alike = [box for box in matches.missed if box.category == each.class_index]
        crowds = [box for box in truths if box.is_crowd and box.category == each.class_index]
        best = max(alike, key=partial(_overlap, each), default=None)
        if best and _overlap(each, best) >= _MATCHING_IOU:
            matches.right.append(each)
            matches.missed.remove(best)
        elif all(_overlap(each, crowd) < _MATCHING_IOU for crowd in crowds):
            matches.false.append(each)
    return matches


def _overlap(found: Detection, box: TrueBox) -> float:
    left, top, right, bottom = found.box
    across = min(right, box.left + box.width) - max(left, box.left)
    down = min(bottom, box.top + box.height) - max(top, box.top)
    shared, own = max(across, 0) * max(down, 0), (right - left) * (bottom - top)
    return shared and shared / (own if box.is_crowd else own + box.width * box.height - shared)


def _match_centroids(
    objects: Sequence[Detection], truths: Sequence[TrueBox], size: tuple[int, int]
) -> _Matches:
    """As in Edge Impulse, each takes the nearest centre of its class within reach, even a taken one."""
    matches, taken = _Matches([], [], []), set()
    for each in objects:
        distances = [
            (_distance(each, box, size), place)
            for place, box in enumerate(truths)
            if box.category == each.class_index
        ]
        distance, place = min(distances, default=(math.inf, 0))
        if distance <= _MATCHING_DISTANCE:
            matches.right.append(each)
            taken.add(place)
        else:
            matches.false.append(each)
    matches.missed.extend(box for place, box in enumerate(truths) if place not in taken and not box.is_crowd)
    return matches


def _distance(found: Detection, box: TrueBox, size: tuple[int, int]) -> float:
    left, top, right, bottom = found.box
    across, down = (left + right - box.width) / 2 - box.left, (top + bottom - box.height) / 2 - box.top
    return math.hypot(across / size[0], down / size[1])


def _shares(right: int, false: int, missed: int) -> tuple[float, float, float]:
    """Precision, recall and F1. One that has nothing to count is 0."""
    return (
        right / (right + false or 1),
        right / (right + missed or 1),
        2 * right / (2 * right + false + missed or 1),
    )


def _coco_precision(truths: Sequence[list[TrueBox]], found: Sequence[list[Detection]], classes: int) -> Array:
    """[IoU, recall, class], for boxes of any size. It is -1 for a class with no true boxes."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def indexed(pictures: Sequence[Sequence[dict[str, Any]]]) -> COCO:
        rows = [box | {"image_id": picture} for picture, boxes in enumerate(pictures) for box in boxes]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": picture} for picture in range(len(pictures))],
            "categories": [{"id": number} for number in range(classes)],
            # pycocotools takes an id of 0 for no match.
            "annotations": [row | {"id": number} for number, row in enumerate(rows, 1)],
        }
        coco.createIndex()
        return coco

    # pycocotools prints its progress.
    with contextlib.redirect_stdout(io.StringIO()):
        true = indexed([[_annotation(box) for box in boxes] for boxes in truths])
        ours = indexed([[_annotation(_as_box(x)) | {"score": x.score} for x in objects] for objects in found])
        scoring = COCOeval(true, ours, "bbox")
        scoring.params.areaRng, scoring.params.maxDets = (
            scoring.params.areaRng[:1],
            scoring.params.maxDets[-1:],
        )
        scoring.evaluate()
        scoring.accumulate()
    return np.asarray(scoring.eval["precision"][..., 0, 0])


def _as_box(found: Detection) -> TrueBox:
    left, top, right, bottom = found.box
    return TrueBox(found.class_index, left, top, right - left, bottom - top)


def _annotation(box: TrueBox) -> dict[str, Any]:
    bbox, area = [box.left, box.top, box.width, box.height], box.width * box.height
    return {"category_id": box.category, "bbox": bbox, "area": area, "iscrowd": int(box.is_crowd)}


def _mean(precisions: Array) -> float | None:
    known = precisions[precisions > -1]
    return float(known.mean()) if known.size else None


def _prediction(
    sample: str,
    truths: Sequence[TrueBox],
    objects: Sequence[Detection],
    matches: _Matches,
    names: Sequence[str],
) -> Prediction:
    """A picture's score is its own F1, and 1 if it is rightly empty."""

    def counted(numbers: Sequence[int]) -> str:
        labels = dict(enumerate(names))
        return "; ".join(f"{count} {labels.get(x, x)}" for x, count in sorted(Counter(numbers).items()))

    score = _shares(len(matches.right), len(matches.false), len(matches.missed))[2] if any(matches) else 1.0
    return Prediction(
        sample, counted([x.category for x in truths]), counted([x.class_index for x in objects]), score
    )


def _worst(
    matches: dict[str, _Matches], truths: Sequence[list[TrueBox]], names: Sequence[str]
) -> list[WorstPicture]:
    def outlines(each: _Matches, boxes: Sequence[TrueBox]) -> list[Outline]:
        true = [
            Outline(
                (box.left, box.top, box.left + box.width, box.top + box.height),
                *((_MISSED, names[box.category]) if box in each.missed else (_TRUE, "")),
            )
            for box in boxes
        ]
        pairs = [*((x, _FALSE) for x in each.false), *((x, _RIGHT) for x in each.right)]
        labels = dict(enumerate(names))
        return [
            outline_of(replace(x, label=labels.get(x.class_index, x.label)), colour) for x, colour in pairs
        ] + true

    wrong = [
        (name, x, boxes)
        for (name, x), boxes in zip(matches.items(), truths, strict=True)
        if x.false or x.missed
    ]
    worst = heapq.nlargest(_WORST_SHOWN, wrong, key=lambda row: len(row[1].false) + len(row[1].missed))
    return [WorstPicture(name, len(x.missed), len(x.false), outlines(x, boxes)) for name, x, boxes in worst]
