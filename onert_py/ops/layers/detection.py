"""Non-maximum suppression, alone and as the last step of an SSD detector.

A box is (top, left, bottom, right). Among equal scores the first box wins. Unused outputs are zero.
"""

from typing import Any

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, INT32, UINT8, Array
from onert_py.base.fixedpoint import dequantize
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.limits import WORK_PER_CALL, WORK_PER_SCATTERED, search_work
from onert_py.ops.layers.ranking import descending_order
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@operator("NON_MAX_SUPPRESSION_V4", (FLOAT32,), inputs=5, outputs=2)
def configure_suppression(node: NodeView) -> Step:
    inputs, most = _suppression_operands(node)
    outputs = (node.output(0, (most,), INT32), node.output(1, (), INT32))
    return Step(suppress, None, inputs, outputs, other_work=_suppression_work(inputs[1].size, most))


@operator("NON_MAX_SUPPRESSION_V5", (FLOAT32,), inputs=6, outputs=3)
def configure_soft_suppression(node: NodeView) -> Step:
    inputs, most = _suppression_operands(node)
    outputs = (node.output(0, (most,), INT32), node.output(1, (most,), FLOAT32), node.output(2, (), INT32))
    return Step(suppress_softly, None, inputs, outputs, other_work=_suppression_work(inputs[1].size, most))


def _suppression_work(boxes: int, most: int) -> int:
    """Each box that is chosen is compared with all that are left."""
    return (1 + min(most, boxes)) * (4 * WORK_PER_CALL + WORK_PER_SCATTERED * boxes)


def _suppression_operands(node: NodeView) -> tuple[tuple[Tensor, ...], int]:
    boxes, scores = node.input(0, rank=2), node.input(1, FLOAT32, rank=1)
    require(boxes.shape == (scores.size, 4), f"its boxes, {boxes}, do not suit its scores, {scores}")
    settings = [node.input(position, FLOAT32) for position in range(3, node.input_count)]
    require(all(setting.size == 1 for setting in settings), "each of its thresholds must be one number")
    return (boxes, scores, *settings), node.integer(2)


def suppress(
    params: None,
    boxes: Array,
    scores: Array,
    max_overlap: Array,
    min_score: Array,
    indices: Array,
    count: Array,
) -> None:
    no_sigma, kept_scores = np.zeros((), FLOAT32), np.empty(indices.shape, FLOAT32)
    suppress_softly(params, boxes, scores, max_overlap, min_score, no_sigma, indices, kept_scores, count)


def suppress_softly(
    params: None,
    boxes: Array,
    scores: Array,
    max_overlap: Array,
    min_score: Array,
    sigma: Array,
    indices: Array,
    kept_scores: Array,
    count: Array,
) -> None:
    """With a positive sigma, each chosen box also lowers the scores of those that it overlaps."""
    boxes = np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    decay = -0.5 / sigma.item() if sigma.item() > 0 else 0.0
    scores = scores.copy()
    candidates = np.flatnonzero(scores > min_score.item())
    indices[...] = kept_scores[...] = chosen = 0
    while candidates.size and chosen < indices.size:
        best = candidates[scores[candidates].argmax()]
        indices[chosen], kept_scores[chosen] = best, scores[best]
        chosen += 1
        overlaps = _overlaps(boxes[best], boxes[candidates])
        scores[candidates] *= np.exp(decay * overlaps**2)
        survives = (overlaps < max_overlap.item()) & (scores[candidates] > min_score.item())
        candidates = candidates[survives & (candidates != best)]
    count[...] = chosen


def _overlaps(box: Array, others: Array) -> Array:
    """Intersection over union. An empty box overlaps nothing."""
    area, areas = (box[2:] - box[:2]).prod(), (others[:, 2:] - others[:, :2]).prod(axis=1)
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = np.maximum(sides, 0).prod(axis=1)
    return np.where((area > 0) & (areas > 0), shared / (area + areas - shared), 0)


@record(eq=True, kw_only=True)
class DetectionParams:
    max_detections: int
    classes_per_detection: int
    detections_per_class: int | None
    """None for the fast method, which suppresses boxes by their best class alone."""
    min_score: float
    max_overlap: float
    class_count: int
    box_scales: tuple[float, ...]
    """What y, x, height and width are divided by."""
    input_formats: tuple[tuple[float, int] | None, ...]
    """The scale and zero point of each input that is quantized."""


@operator("TFLite_Detection_PostProcess", (FLOAT32, INT8, UINT8), inputs=3, outputs=4, is_custom=True)
def configure_detection(node: NodeView) -> Step:
    inputs = encodings, scores, anchors = node.inputs(FLOAT32, INT8, UINT8)
    require(anchors.rank == 2 and anchors.shape[1] == 4, f"its anchors, {anchors}, are not rows of 4")
    for tensor in (encodings, scores):
        require(
            tensor.rank == 3 and tensor.shape[:2] == (1, anchors.shape[0]),
            f"{tensor} does not suit {anchors}",
        )
    require(encodings.shape[2] >= 4, f"its boxes, {encodings}, have fewer than 4 coordinates")
    class_count, most = _count(node, "num_classes"), _count(node, "max_detections")
    require(
        scores.shape[2] - class_count in (0, 1), f"its scores, {scores}, do not suit {class_count} classes"
    )
    classes_per_detection = _count(node, "max_classes_per_detection")
    is_regular = _number(node, "use_regular_nms")
    params = DetectionParams(
        max_detections=most,
        classes_per_detection=classes_per_detection,
        detections_per_class=_count(node, "detections_per_class", 100) if is_regular else None,
        min_score=_number(node, "nms_score_threshold"),
        max_overlap=_number(node, "nms_iou_threshold"),
        class_count=class_count,
        box_scales=tuple(_number(node, f"{name}_scale") for name in "yxhw"),
        input_formats=tuple(None if x.dtype == FLOAT32 else (x.scale, x.zero_point) for x in inputs),
    )
    require(0 < params.max_overlap <= 1, f"its overlap threshold is {params.max_overlap:g}, outside (0, 1]")
    rows = most * classes_per_detection
    shapes = ((1, rows, 4), (1, rows), (1, rows), (1,))
    outputs = tuple(node.output(i, shape, FLOAT32) for i, shape in enumerate(shapes))
    rounds = class_count if is_regular else 1
    work = rounds * _suppression_work(anchors.shape[0], min(most, params.detections_per_class or most))
    return Step(detect, params, inputs, outputs, other_work=work + search_work(scores.size, class_count))


def _number(node: NodeView, name: str, default: int = 0) -> Any:
    value = node.options.given.get(name, default)
    require(isinstance(value, int | float), f"its option {name} is not a number")
    return value


def _count(node: NodeView, name: str, default: int = 0) -> int:
    value = _number(node, name, default)
    require(1 <= value < 2**31, f"its option {name} must be a positive count, but is {value}")
    return int(value)


def detect(params: DetectionParams, *operands: Array) -> None:
    encodings, scores, anchors = (
        x if quantization is None else dequantize(x, *quantization)
        for x, quantization in zip(operands, params.input_formats, strict=False)
    )
    out_boxes, out_classes, out_scores, out_count = operands[3:]
    boxes = _decode_boxes(encodings[0, :, :4], anchors, params.box_scales)
    # An extra first column scores the background.
    scores = scores[0, :, -params.class_count :]
    out_boxes[...] = out_classes[...] = out_scores[...] = 0
    if params.detections_per_class is None:
        rows = _best_boxes(params, boxes, scores.max(axis=1), params.max_detections)[:, None]
        classes = descending_order(scores[rows[:, 0]])[:, : params.classes_per_detection]
    else:
        rows, classes = _best_of_each_class(params, boxes, scores, params.detections_per_class)
    # In the fast method each box has its own group of slots, even if there are too few classes to fill it.
    group = params.classes_per_detection if params.detections_per_class is None else 1
    slots = np.arange(len(rows))[:, None] * group + np.arange(classes.shape[1])
    out_boxes[0, slots], out_classes[0, slots], out_scores[0, slots] = (
        boxes[rows],
        classes,
        scores[rows, classes],
    )
    out_count[...] = len(rows)


def _decode_boxes(encodings: Array, anchors: Array, scales: tuple[float, ...]) -> Array:
    """Both encodings and anchors are (y, x, height, width) of a box's centre and size."""
    offsets = encodings.astype(FLOAT64) / scales
    centres = (offsets[:, :2] * anchors[:, 2:] + anchors[:, :2]).astype(FLOAT32)
    half_sizes = (0.5 * np.exp(offsets[:, 2:]) * anchors[:, 2:]).astype(FLOAT32)
    return np.hstack([centres - half_sizes, centres + half_sizes])


def _best_boxes(params: DetectionParams, boxes: Array, scores: Array, most: int) -> Array:
    """Unlike `suppress`, it keeps a box whose score or overlap is exactly at the threshold."""
    min_score = np.nextafter(np.asarray(params.min_score, FLOAT32), -np.inf)
    max_overlap = np.nextafter(np.asarray(params.max_overlap, FLOAT32), np.inf)
    indices, count = np.empty(min(most, len(boxes)), INT32), np.empty((), INT32)
    suppress(None, boxes, scores, max_overlap, min_score, indices, count)
    return indices[: count.item()]


def _best_of_each_class(
    params: DetectionParams, boxes: Array, scores: Array, most: int
) -> tuple[Array, Array]:
    """The row and the class of each detection, best first, as two columns."""
    chosen = [_best_boxes(params, boxes, column, min(most, params.max_detections)) for column in scores.T]
    rows, classes = np.concatenate(chosen), np.repeat(np.arange(len(chosen)), [len(part) for part in chosen])
    best = descending_order(scores[rows, classes])[: params.max_detections, None]
    return rows[best], classes[best]
