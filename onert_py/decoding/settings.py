"""What the caller chooses."""

from dataclasses import dataclass

from onert_py.errors import InputError

KINDS = ("fomo", "yolo", "ssd", "yolov5", "yolov8", "yolo-end-to-end")
MOST_OBJECTS = 10_000


@dataclass(frozen=True)
class Decoding:
    """How a detector's outputs become objects. What is None is chosen to suit the model."""

    kind: str | None = None
    """The family, as `--decode` names it."""
    min_score: float | None = None
    """An object has at least this score."""
    iou: float | None = None
    """A box is dropped if its intersection over union with a better one of its class is above this."""
    max_objects: int = 100

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            raise InputError(f"the decoding is one of {', '.join(KINDS)}, not {self.kind!r}")
        for name, value in (("the least score", self.min_score), ("the IoU", self.iou)):
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"{name} must lie from 0 to 1, not {value}")
        if not isinstance(self.max_objects, int) or not 1 <= self.max_objects <= MOST_OBJECTS:
            raise InputError(f"the most objects must be from 1 to {MOST_OBJECTS:,}, not {self.max_objects}")


def as_decoding(choice: Decoding | str | None) -> Decoding:
    return choice if isinstance(choice, Decoding) else Decoding(choice)
