"""What every family of detectors shares: scored boxes, and the choice among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, describe
from onert_py.errors import InputError
from onert_py.graph import Tensor
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.ops.number_formats import FLOATS, INDICES, MASK

# Each class's boxes are moved by so many of the input's sides, so that two classes never overlap.
_SIDES_APART = 4
_NEVER_REACHED = 2.0


class Head(NamedTuple):
    """What is known of a detector before it is decoded."""

    outputs: Sequence[Tensor]
    width: int
    """Of the input, in pixels."""
    height: int
    name_count: int
    """How many names its classes have; 0 if none are known."""

    @property
    def corner(self) -> list[float]:
        """Scales a box from shares of the input to pixels."""
        return [float(self.width), float(self.height)] * 2

    def mismatch(self, wanted: str) -> InputError:
        outputs = ", ".join(describe(y.dtype, y.shape) for y in self.outputs[:8])
        return InputError(f"{wanted}, but the model gives {outputs}")


class Candidates(NamedTuple):
    boxes: Tensor
    """float32 [row, 4]: left, top, right and bottom, in the input's pixels."""
    scores: Tensor
    """float32 [row]"""
    classes: Tensor
    """int32 [row]"""
    class_count: int | None
    layout: str
    """In words, for a note."""
    min_score: float
    """With `iou`, the family's default."""
    iou: float | None


def corners(graph: GraphBuilder, centres: Tensor, sizes: Tensor) -> Tensor:
    """Rows of left, top, right and bottom, from rows of x and y and rows of width and height."""
    halves = graph.add("MUL", graph.add("RELU", sizes), 0.5)
    ends = [graph.add(op, centres, halves) for op in ("SUB", "ADD")]
    return graph.add("CONCATENATION", *ends, axis=1)


def best_objects(
    graph: GraphBuilder, found: Candidates, head: Head, min_score: float, iou: float | None, most: int
) -> dict[str, Tensor]:
    """Best first, and of equal scores the earlier row. Rows past the count are zeros."""
    apart, most = found.boxes, min(most, found.scores.size)
    if iou is not None and found.class_count != 1:
        numbers = graph.reshape(graph.convert(found.classes, FLOATS), (found.classes.size, 1))
        gap = float(_SIDES_APART * max(head.width, head.height))
        apart = graph.add("ADD", found.boxes, graph.add("MUL", numbers, gap))
    # The operator's two comparisons are strict, and ours are not.
    below = max(_neighbour(min_score, -1), 0.0)
    above = _NEVER_REACHED if iou is None else max(_neighbour(iou, 2), float(np.finfo(FLOAT32).tiny))
    rows, scores, count = graph.add_node(
        "NON_MAX_SUPPRESSION_V5", [apart, found.scores, most, above, below, 0.0], [INDICES, FLOATS, INDICES]
    )
    is_object = graph.add("GREATER", scores, 0.0, like=MASK)
    boxes = graph.add("RELU", graph.add("GATHER", found.boxes, rows))
    boxes = graph.add("MINIMUM", boxes, head.corner)
    classes = graph.add("GATHER", found.classes, rows)
    return {
        "boxes": graph.add("SELECT_V2", graph.reshape(is_object, (most, 1)), boxes, 0.0, like=FLOATS),
        "classes": graph.add("SELECT_V2", is_object, classes, 0, like=INDICES),
        "scores": scores,
        "count": graph.reshape(count, (1,)),
    }


def _neighbour(value: float, towards: float) -> float:
    return float(np.nextafter(np.float32(value), np.float32(towards)))
