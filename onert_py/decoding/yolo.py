"""YOLO's one table of boxes. A row of it is laid out in one of three ways.

v5:         x, y, width, height, objectness, and a score for each class
v8 and on:  x, y, width, height, and a score for each class; usually transposed
end to end: left, top, right, bottom, score, class
"""

import math
from typing import NamedTuple

from onert_py.compiler.model_builder import ModelBuilder
from onert_py.decoding.candidates import Candidates, Head, corners
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import moved_axis, sliced
from onert_py.ops.number_formats import FLOATS, INDICES, MASK, SCHEMA_INT32

_MIN_SCORE, _IOU = 0.25, 0.45
_STRIDES = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))
_V5_ANCHORS = 3
_FIRST_CLASS = {"yolov5": 5, "yolov8": 4}
_END_TO_END, _END_TO_END_FIELDS = "yolo-end-to-end", 6
_ULTRALYTICS_MOST_OBJECTS = 300
_SELECTING = ("TOPK_V2", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
# Boxes are spread over the whole input, so in pixels some coordinate is far above this.
_LARGEST_SHARE = 3.0


class _Table(NamedTuple):
    values: Tensor
    axis: int
    """The one that runs over a row's fields."""

    @property
    def fields(self) -> int:
        return self.values.shape[self.axis]

    @property
    def rows(self) -> int:
        return self.values.shape[1 - self.axis]


def has_a_row_for_each_cell(head: Head) -> bool:
    return any(set(y.shape[1:]) & set(_row_counts(head)) for y in _tables(head))


def yolo_candidates(graph: ModelBuilder, head: Head, kind: str, has_extras: bool) -> Candidates:
    """`has_extras` says that masks or keypoints follow the named classes in a row."""
    if len(tables := _tables(head)) != 1:
        raise head.mismatch("YOLO gives one table of boxes, such as [1, 84, 8400] or [1, 6300, 85]")
    values = graph.reshape(tables[0], tables[0].shape[-2:])
    table = _Table(values, 1 if kind in ("yolov5", _END_TO_END) else _axis_of_fields(values, head))
    kind = _layout(graph, table, head) if kind == "yolo" else kind

    def fields(start: int, stop: int) -> Tensor:
        return sliced(graph, values, {table.axis: range(start, stop)})

    def columns(start: int, stop: int) -> Tensor:
        return graph.real(moved_axis(graph, fields(start, stop), table.axis, 1))

    def column(place: int) -> Tensor:
        return graph.real(graph.reshape(fields(place, place + 1), (table.rows,)))

    if table.fields <= _FIRST_CLASS.get(kind, _END_TO_END_FIELDS - 1):
        raise head.mismatch(f"a row of {kind} holds a box and then scores")
    if kind == _END_TO_END:
        boxes = graph.add("MUL", ends := columns(0, 4), _to_pixels(graph, ends, head))
        classes = graph.convert(graph.add("ROUND", column(5)), INDICES)
        return Candidates(boxes, column(4), classes, None, "end-to-end YOLO", _MIN_SCORE, None)
    first = _FIRST_CLASS[kind]
    count = min(head.name_count, table.fields - first) if has_extras else table.fields - first
    # Quantized scores are ranked as they are. As floats they could be the largest tensor of the model.
    by_class = fields(first, first + count)
    scores = graph.real(graph.add("REDUCE_MAX", by_class, [table.axis]))
    classes = graph.add("ARG_MAX", by_class, table.axis, like=INDICES, output_type=SCHEMA_INT32)
    if kind == "yolov5":
        scores = graph.add("MUL", scores, column(4))
    centres = columns(0, 2)
    boxes = graph.add("MUL", corners(graph, centres, columns(2, 4)), _to_pixels(graph, centres, head))
    layout = "YOLOv5" if kind == "yolov5" else "YOLOv8 and later"
    return Candidates(boxes, scores, classes, count, layout, _MIN_SCORE, _IOU)


def _tables(head: Head) -> list[Tensor]:
    return [y for y in head.outputs if y.rank > 1 and math.prod(y.shape[:-2]) == 1 and max(y.shape) > 4]


def _row_counts(head: Head) -> dict[int, str]:
    """The layout that each number of rows shows, for an input of this size."""
    cells = [sum(-(-head.width // s) * -(-head.height // s) for s in strides) for strides in _STRIDES]
    return {_V5_ANCHORS * n: "yolov5" for n in cells} | dict.fromkeys(cells, "yolov8")


def _axis_of_fields(values: Tensor, head: Head) -> int:
    """A small input has fewer rows than fields, so the shorter axis is only the last resort."""

    def doubt(axis: int) -> tuple[bool, bool, bool, int]:
        fields, rows = values.shape[axis], values.shape[1 - axis]
        fits_names = bool(head.name_count) and fields - head.name_count in _FIRST_CLASS.values()
        return fields <= 4, not fits_names, rows not in _row_counts(head), fields

    return min((1, 0), key=doubt)


def _layout(graph: ModelBuilder, table: _Table, head: Head) -> str:
    selects = any(node.op in _SELECTING for node in graph.original.nodes)
    if not table.axis or table.fields == _FIRST_CLASS["yolov5"]:
        return "yolov8"
    if table.fields == _END_TO_END_FIELDS and (selects or table.rows == _ULTRALYTICS_MOST_OBJECTS):
        return _END_TO_END
    by_names = {first + head.name_count: kind for kind, first in _FIRST_CLASS.items()}
    return _row_counts(head).get(table.rows) or by_names.get(table.fields, "yolov5")


def _to_pixels(graph: ModelBuilder, coordinates: Tensor, head: Head) -> Tensor:
    """The factors for a box. No file says whether its boxes are in pixels already, but their values do."""
    largest = graph.add("REDUCE_MAX", coordinates, [0, 1])
    are_pixels = graph.add("GREATER", largest, _LARGEST_SHARE, like=MASK)
    return graph.add("SELECT_V2", are_pixels, [1.0] * 4, head.corner, like=FLOATS)
