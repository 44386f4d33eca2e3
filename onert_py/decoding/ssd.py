"""Single-shot detectors: those that end in TFLite_Detection_PostProcess, and MediaPipe's, which do not."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, Array
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.decoding.candidates import Candidates, Head, corners
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import joined, sliced
from onert_py.ops.number_formats import INDICES, MASK

_MIN_SCORE, _MEDIAPIPE_IOU = 0.5, 0.3
# The anchors of each cell, by stride, in MediaPipe's graphs for faces, palms and poses.
_MEDIAPIPE_ANCHORS = ({8: 2, 16: 6}, {16: 2, 32: 6}, {8: 2, 16: 2, 32: 6}, {4: 1})


def ssd_candidates(graph: ModelBuilder, head: Head) -> Candidates:
    for node in graph.original.nodes:
        if node.op == "TFLite_Detection_PostProcess":
            boxes, classes, scores, count = (graph.tensors[index] for index in node.outputs)
            return _chosen(graph, head, boxes, classes, scores, count, node.options.given["num_classes"])
    match [y.shape for y in head.outputs]:
        # The orders in which TensorFlow 1 and TensorFlow 2 export them.
        case [(1, _, 4), (1, _), (1, _), (1,)]:
            boxes, classes, scores, count = head.outputs
        case [(1, _), (1, _, 4), (1,), (1, _)]:
            scores, boxes, count, classes = head.outputs
        case _:
            return _from_anchors(graph, head)
    return _chosen(graph, head, boxes, classes, scores, count, None)


def _chosen(
    graph: ModelBuilder,
    head: Head,
    boxes: Tensor,
    classes: Tensor,
    scores: Tensor,
    count: Tensor,
    class_count: int | None,
) -> Candidates:
    """The model has suppressed overlaps itself. Its boxes are top, left, bottom and right, as shares."""
    rows = scores.size
    swapped = graph.add("GATHER", graph.real(graph.reshape(boxes, (rows, 4))), [1, 0, 3, 2], axis=1)
    scores, classes = (graph.real(graph.reshape(x, (rows,))) for x in (scores, classes))
    if class_count is None:
        # Only the operator is known to leave zeros past the count.
        is_used = graph.add("LESS", np.arange(rows, dtype=FLOAT32), graph.real(count), like=MASK)
        scores = graph.add("SELECT_V2", is_used, scores, 0.0, like=scores)
    numbers = graph.convert(graph.add("ROUND", classes), INDICES)
    boxes = graph.add("MUL", swapped, head.corner)
    return Candidates(boxes, scores, numbers, class_count, "SSD", _MIN_SCORE, None)


def mediapipe_anchors(head: Head) -> Array | None:
    """The centre of each in pixels, if the outputs are logits, and boxes with keypoints, for a known set."""
    offsets, logits = _offsets_and_logits(head)
    rows = [y.shape[1] for y in logits]
    if len(offsets) + len(logits) < len(head.outputs) or rows != [y.shape[1] for y in offsets]:
        return None
    for counts in _MEDIAPIPE_ANCHORS:
        layers = [np.repeat(_centres(head, stride), count, axis=0) for stride, count in counts.items()]
        if rows in ([sum(map(len, layers))], list(map(len, layers))) and len(set(rows)) == len(rows):
            return np.concatenate(layers).astype(FLOAT32)
    return None


def _offsets_and_logits(head: Head) -> tuple[list[Tensor], list[Tensor]]:
    """Some conversions give each layer its own outputs, in any order. The first layer has the most rows."""
    tables = sorted((y for y in head.outputs if y.rank == 3 and y.shape[0] == 1), key=lambda y: -y.shape[1])
    return [y for y in tables if y.shape[2] > 4], [y for y in tables if y.shape[2] == 1]


def _centres(head: Head, stride: int) -> Array:
    across, down = (
        (np.arange(cells := -(-side // stride)) + 0.5) * side / cells for side in (head.width, head.height)
    )
    return np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)


def _from_anchors(graph: ModelBuilder, head: Head) -> Candidates:
    """A row starts with its centre's offset from its anchor, and its width and height, all in pixels."""
    if (anchors := mediapipe_anchors(head)) is None:
        raise head.mismatch(
            "an SSD's anchors are not in its file unless it ends in TFLite_Detection_PostProcess, so export "
            "it with that operator. Without it, only MediaPipe's face, palm and pose detectors are known"
        )
    offsets, logits = _offsets_and_logits(head)

    def columns(tables: list[Tensor], span: range) -> Tensor:
        parts = [graph.real(sliced(graph, y, {2: span})) for y in tables]
        return graph.reshape(joined(graph, parts, 1), (len(anchors), len(span)))

    boxes = corners(
        graph, graph.add("ADD", columns(offsets, range(2)), anchors), columns(offsets, range(2, 4))
    )
    scores = graph.add("LOGISTIC", graph.reshape(columns(logits, range(1)), (len(anchors),)))
    classes = graph.constant(np.zeros(len(anchors), INT32))
    return Candidates(boxes, scores, classes, 1, "MediaPipe's SSD", _MIN_SCORE, _MEDIAPIPE_IOU)
