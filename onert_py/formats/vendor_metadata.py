"""What Ultralytics and Silicon Labs' MLTK say of a model, in formats of their own."""

import ast
import json
import warnings
from collections.abc import Sequence
from dataclasses import replace

from onert_py.formats.quick_tables import QuickTable
from onert_py.graph import Tensor
from onert_py.graph.about import About

# Slots and tags of MLTK's flatbuffer dictionary. An entry's value is a union: its tag, then its table.
_ENTRIES, _KEY, _TAG, _VALUE = 1, 0, 1, 2
_STRING_LIST = 13
_MOST_NAMES = 100_000
_LONGEST_NAME = 1000

_ULTRALYTICS_KEYS = {"stride", "imgsz", "task"}
_TASKS_WITH_BOXES = ("detect", "segment", "pose")


def silicon_labs_classes(parameters: bytes) -> tuple[str, ...]:
    """From SL_PARAMSv1. Damage raises what `QuickTable` raises."""
    for entry in QuickTable.root(parameters).tables(_ENTRIES):
        is_named_so = entry.span(_KEY)[1] == len("classes") and entry.text(_KEY) == "classes"
        if is_named_so and entry.number(_TAG, "Uint8") == _STRING_LIST and (names := entry.table(_VALUE)):
            start, count = names.span(0)
            if count > _MOST_NAMES:
                raise ValueError
            return tuple(_string(names, names.Indirect(start + 4 * place)) for place in range(count))
    return ()


def _string(table: QuickTable, position: int) -> str:
    size = table.Indirect(position) - position
    if size > _LONGEST_NAME:
        raise ValueError
    return bytes(table.Bytes[position + 4 : position + 4 + size]).decode()


def ultralytics_description(
    content: bytes, picture: About, inputs: Sequence[Tensor], outputs: Sequence[Tensor]
) -> tuple[About, About] | None:
    """Of the input and of the outputs, if this zipped file is Ultralytics'."""
    fields = _dictionary(content)
    if not _ULTRALYTICS_KEYS & fields.keys() or not (names := _names(fields.get("names"))):
        return None
    # YOLOv5 states no task.
    task = fields.get("task", "detect" if any(y.rank == 3 for y in outputs) else None)
    # A model that was quantized again may take pixels from 0 to 255.
    if (
        task
        and not picture.mean
        and all(not x.quantization or x.quantization.scales.max() < 0.1 for x in inputs)
    ):
        picture = replace(picture, content="picture", mean=(0.0,), std=(255.0,))
    if task == "classify":
        picture = replace(picture, fit="crop")
    if task not in _TASKS_WITH_BOXES:
        return picture, About(labels=names) if task in (None, "classify") else About()
    picture = replace(picture, fit="letterbox", resize="opencv")
    if fields.get("head") == "RTDETRDecoder" or "RT-DETR" in str(fields.get("description")):
        return replace(picture, fit=None), About(classes=names)
    arguments = fields.get("args")
    selects = fields.get("end2end") or (isinstance(arguments, dict) and arguments.get("nms"))
    return picture, About(detector="yolo-end-to-end" if selects else "yolo", classes=names)


def _dictionary(content: bytes) -> dict[object, object]:
    """Newer exports hold JSON, and older ones a Python literal."""
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                fields = parse(content.decode())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        return fields if isinstance(fields, dict) else {}
    return {}


def _names(names: object) -> tuple[str, ...]:
    if isinstance(names, dict):
        by_number = {str(number): name for number, name in names.items()}
        names = [by_number.get(str(number)) for number in range(len(names))]
    if isinstance(names, list) and all(isinstance(name, str | int) for name in names):
        return tuple(map(str, names))
    return ()
