"""Non-maximum suppression, and TFLite_Detection_PostProcess."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.base.c_fields import F32, I32, F32Array
from onert_py.base.fixedpoint import INT32_MAX, dequantize
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.layers.ranking import RANK_BYTES, RANKED_TYPES
from onert_py.kernels.target import Target
from onert_py.ops.layers.detection import DetectionParams, detect, suppress, suppress_softly

_BOX_BYTES = 16
_CANDIDATE_BYTES = 8


@record(eq=True, kw_only=True)
class SuppressionParams:
    boxes: I32
    most_kept: I32


@lowers(suppress, suppress_softly)
def lower_suppression(step: Step[None], target: Target) -> Lowered:
    scores, indices, count = step.operands[1], step.outputs[0], step.outputs[-1]
    operands = step.operands if step.kernel is suppress_softly else (*step.inputs, None, indices, None, count)
    params = SuppressionParams(boxes=scores.size, most_kept=indices.size)
    return one_call("om_suppress", params, *operands, scratch_bytes=max(scores.size, 1) * _CANDIDATE_BYTES)


@record(eq=True, kw_only=True)
class DetectorInput:
    type: I32
    scale: F32
    zero_point: I32


@record(eq=True, kw_only=True)
class DetectorParams:
    encodings: DetectorInput
    scores: DetectorInput
    anchors: DetectorInput
    anchor_count: I32
    encoding_size: I32
    score_columns: I32
    classes: I32
    box_scales: F32Array
    min_score: F32
    min_key: I32
    """The same, as ranks.h compares the stored scores."""
    max_overlap: F32
    most_kept: I32
    """By one suppression: of all boxes, or of one class's."""
    max_detections: I32
    slots: I32


@lowers(detect)
def lower_detection(step: Step[DetectionParams], target: Target) -> Lowered | None:
    options, (encodings, scores, anchors, _, classes, *_) = step.params, step.operands
    formats = [
        DetectorInput(type=RANKED_TYPES.index(x.dtype), scale=scale, zero_point=zero_point)
        for x, (scale, zero_point) in zip(
            step.operands, (each or (1, 0) for each in options.input_formats), strict=False
        )
    ]
    if (min_key := _least_key(scores, options.min_score)) is None:
        return None
    most_kept = min(options.max_detections, options.detections_per_class or INT32_MAX, anchors.shape[0])
    params = DetectorParams(
        encodings=formats[0],
        scores=formats[1],
        anchors=formats[2],
        anchor_count=anchors.shape[0],
        encoding_size=encodings.shape[2],
        score_columns=scores.shape[2],
        classes=options.class_count,
        box_scales=np.array(options.box_scales),
        min_score=options.min_score,
        min_key=min_key,
        max_overlap=options.max_overlap,
        most_kept=most_kept,
        max_detections=options.max_detections,
        slots=classes.size,
    )
    kernel = "om_detect_by_best_class" if options.detections_per_class is None else "om_detect_each_class"
    scratch_bytes = max(anchors.shape[0], 1) * RANK_BYTES + most_kept * _BOX_BYTES
    return one_call(kernel, params, *step.operands, scratch_bytes=scratch_bytes)


def _least_key(scores: Tensor, min_score: float) -> int | None:
    """None where the stored scores do not sort as their real values do."""
    if not abs(min_score) < np.finfo(FLOAT32).max:
        return None
    least = np.float32(min_score)
    if scores.dtype == FLOAT32:
        return int(np.sign(least)) * int(np.abs(least).view(INT32))
    quantized = np.arange(np.iinfo(scores.dtype).min, np.iinfo(scores.dtype).max + 1)
    with np.errstate(all="ignore"):
        real = dequantize(quantized, scores.scale, scores.zero_point)
        return int(quantized[0] + (real < least).sum()) if (np.diff(real) > 0).all() else None
