"""The options of the commands that turn a detector's outputs into objects."""

import functools
from collections.abc import Callable
from typing import Any

import click

from onert_py.decoding.settings import KINDS, MOST_OBJECTS, Decoding

_SHARE = click.FloatRange(0, 1)


def decoding_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a `decode`, which is None unless one of these options is given."""

    @click.option(
        "--decode",
        type=click.Choice(KINDS),
        metavar="fomo|yolo|ssd",
        help="Turn a detector's outputs into objects. yolov5, yolov8 or yolo-end-to-end fixes the layout.",
    )
    @click.option("--min-score", type=_SHARE, help="The least score of an object: 0.25 for YOLO, else 0.5.")
    @click.option("--iou", type=_SHARE, help="Drop a box that overlaps a better one of its class by more.")
    @click.option(
        "--max-objects", type=click.IntRange(1, MOST_OBJECTS), help="Keep so many objects; by default, 100."
    )
    @functools.wraps(command)
    def with_decoding(
        decode: str | None, min_score: float | None, iou: float | None, max_objects: int | None, **others: Any
    ) -> None:
        is_asked = any(value is not None for value in (decode, min_score, iou, max_objects))
        decoding = Decoding(decode, min_score, iou, max_objects or Decoding.max_objects)
        command(decode=decoding if is_asked else None, **others)

    return with_decoding
