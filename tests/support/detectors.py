"""SSD detectors with random weights: a backbone, two heads and TFLite_Detection_PostProcess."""

import numpy as np

from onert_py.base.arrays import FLOAT32
from onert_py.graph import Activation, Padding
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.reals import from_reals

OPTIONS = {
    "max_detections": 10,
    "max_classes_per_detection": 1,
    "detections_per_class": 100,
    "use_regular_nms": False,
    "nms_score_threshold": 1e-8,
    "nms_iou_threshold": 0.6,
    **dict(zip(["y_scale", "x_scale", "h_scale", "w_scale"], [10.0, 10.0, 5.0, 5.0], strict=True)),
}


def post_process(rng, encodings, scores, **options):
    """Its options default to those of the Object Detection API's exporter."""
    options = OPTIONS | {"num_classes": scores.shape[2] - 1} | options
    anchors = T(encodings.dtype, (scores.shape[1], 4), None if encodings.dtype == FLOAT32 else 1 / 128)
    anchors.data = from_reals(anchors, rng.uniform(0.1, 0.9, anchors.shape))
    slots = options["max_detections"] * options["max_classes_per_detection"]
    outputs = [T(FLOAT32, shape) for shape in [(1, slots, 4), (1, slots), (1, slots), (1,)]]
    return Op("TFLite_Detection_PostProcess", [encodings, scores, anchors], outputs, options)


def last_step(rng, dtype, anchors, classes, **options):
    """A model of the last step alone."""
    scales = (None, None) if dtype == FLOAT32 else (0.05, 1 / 256)
    low = 0 if dtype == FLOAT32 else np.iinfo(dtype).min
    encodings = T(dtype, (1, anchors, 4), scales[0], 0 if dtype == FLOAT32 else low + 128)
    op = post_process(rng, encodings, T(dtype, (1, anchors, classes + 1), scales[1], low), **options)
    return build_model(Graph([op], op.inputs[:2], op.outputs))


def detector(rng, size, classes, **options):
    """In int8, with the last step in float, as the converter writes it."""
    ops = []

    def add(name, inputs, y, **settings):
        ops.append(Op(name, inputs, [y], settings))
        return y

    def convolution(x, channels, stride, activation=Activation.NONE):
        shape, side = (channels, 3, 3, x.shape[3]), -(-x.shape[1] // stride)
        weights = T(np.int8, shape, 0.02 / np.sqrt(9 * x.shape[3]))
        weights.data = rng.integers(-127, 128, shape, np.int8)
        bias = T(np.int32, (channels,), x.scale * weights.scale)
        bias.data = np.zeros(channels, np.int32)
        settings = {"stride_h": stride, "stride_w": stride, "dilation_h_factor": 1, "dilation_w_factor": 1}
        settings |= {"padding": Padding.SAME, "fused_activation_function": activation}
        return add("CONV_2D", [x, weights, bias], T(np.int8, (1, side, side, channels), 0.03), **settings)

    def head(width):
        y = convolution(features, 3 * width, 1)
        shape = (1, 3 * y.shape[1] ** 2, width)
        return add("RESHAPE", [y, const(shape)], T(np.int8, shape, y.scale))

    features = image = T(np.int8, (1, size, size, 3), 1 / 128)
    for channels in (8, 16, 16):
        features = convolution(features, channels, 2, Activation.RELU)
    logits = head(classes + 1)
    quantized = head(4), add("LOGISTIC", [logits], T(np.int8, logits.shape, 1 / 256, -128))
    ops.append(
        post_process(rng, *(add("DEQUANTIZE", [x], T(FLOAT32, x.shape)) for x in quantized), **options)
    )
    return build_model(Graph(ops, [image], ops[-1].outputs))
