"""Train the digit classifier, quantize it, and write its three files and the samples beside this script.

Needs scikit-learn, for its copy of the data. Run from the repository's root: python -m models.train_digits
"""

from importlib import import_module
from pathlib import Path

import flatbuffers
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from sklearn.datasets import load_digits

import onert_py
from onert_py.formats.editor import Editor
from tests.support.metadata import metadata, tensor

HERE = Path(__file__).parent
HELD_OUT = 360
EPOCHS = 40
BATCH = 32
SAMPLES_PER_DIGIT = 2
WEIGHT_SHAPES = {"conv1": (8, 3, 3, 1), "conv2": (16, 3, 3, 8), "dense": (10, 256)}


def patches(x):
    """The 3x3 neighbourhood of each pixel, flat, in the order of a filter's weights."""
    windows = sliding_window_view(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), axis=(1, 2))
    return windows.transpose(0, 1, 2, 4, 5, 3).reshape(*x.shape[:3], -1)


def convolve(x, filters):
    return patches(x) @ filters.reshape(len(filters), -1).T


def forward(params, image):
    conv1 = np.maximum(convolve(image, params["conv1"]) + params["conv1_bias"], 0)
    conv2 = np.maximum(convolve(conv1, params["conv2"]) + params["conv2_bias"], 0)
    flat = conv2.reshape(-1, 4, 2, 4, 2, 16).mean(axis=(2, 4)).reshape(-1, 256)
    dense = flat @ params["dense"].T + params["dense_bias"]
    return {"conv1": conv1, "conv2": conv2, "flat": flat, "dense": dense}


def gradients(params, image, labels):
    """Of the mean cross-entropy."""
    seen = forward(params, image)
    exps = np.exp(seen["dense"] - seen["dense"].max(axis=1, keepdims=True))
    dense = (exps / exps.sum(axis=1, keepdims=True) - np.eye(10)[labels]) / len(labels)
    pool = (dense @ params["dense"]).reshape(-1, 4, 4, 16)
    conv2 = pool.repeat(2, axis=1).repeat(2, axis=2) / 4 * (seen["conv2"] > 0)
    conv1 = convolve(conv2, params["conv2"][:, ::-1, ::-1].transpose(3, 1, 2, 0)) * (seen["conv1"] > 0)
    found = {}
    for name, error, x in [
        ("conv1", conv1, patches(image)),
        ("conv2", conv2, patches(seen["conv1"])),
        ("dense", dense, seen["flat"]),
    ]:
        rows = error.reshape(-1, error.shape[-1])
        found[name] = (rows.T @ x.reshape(len(rows), -1)).reshape(WEIGHT_SHAPES[name])
        found[f"{name}_bias"] = rows.sum(axis=0)
    return found


def train(images, labels, rng):
    """Gradient descent with momentum and a falling rate."""
    params = {}
    for name, shape in WEIGHT_SHAPES.items():
        params[name] = rng.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape)
        params[f"{name}_bias"] = np.zeros(shape[0])
    velocity = dict.fromkeys(params, 0)
    for rate in np.linspace(0.05, 0.002, EPOCHS):
        for batch in np.array_split(rng.permutation(len(images)), len(images) // BATCH):
            for name, gradient in gradients(params, images[batch], labels[batch]).items():
                velocity[name] = 0.9 * velocity[name] + gradient + 1e-4 * params[name]
                params[name] -= rate * velocity[name]
    return params


def schema(name):
    return import_module(f"circle_schema.v0_10.circle.{name}")


def table(kind, /, **fields):
    made = getattr(schema(kind), f"{kind}T")()
    vars(made).update(fields)
    return made


class Graph:
    """A chain of operators. It uses only tables that Circle and TFLite lay out alike."""

    def __init__(self, is_quantized):
        self.is_quantized = is_quantized
        self.tensors, self.operators, self.codes, self.buffers = [], [], [], [table("Buffer")]

    def tensor(self, name, shape, dtype, scales=(), zero_point=0, data=None):
        tensor = table("Tensor", name=name, shape=[abs(size) for size in shape])
        tensor.type = getattr(schema("TensorType").TensorType, dtype.upper())
        if -1 in shape:
            tensor.shapeSignature = shape
        if len(scales):
            zero_points = [zero_point] * len(scales)
            tensor.quantization = table("QuantizationParameters", scale=list(scales), zeroPoint=zero_points)
        if data is not None:
            tensor.buffer = len(self.buffers)
            self.buffers.append(Buffer(np.asarray(data, dtype).tobytes()))
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def activation(self, name, shape, low, high):
        if not self.is_quantized:
            return self.tensor(name, [-1, *shape], "float32")
        scale = (high - low) / 255
        return self.tensor(name, [-1, *shape], "int8", [scale], round(-128 - low / scale))

    def weights_and_bias(self, name, params, x):
        weights, bias = params[name], params[f"{name}_bias"]
        if not self.is_quantized:
            return (
                self.tensor(f"{name}/weights", weights.shape, "float32", data=weights),
                self.tensor(f"{name}/bias", bias.shape, "float32", data=bias),
            )
        # onert-micro takes a scale per channel for convolutions only.
        scales = np.abs(weights).max(axis=(1, 2, 3) if weights.ndim == 4 else None, keepdims=True) / 127
        bias_scales = scales.ravel() * self.tensors[x].quantization.scale[0]
        return (
            self.tensor(
                f"{name}/weights", weights.shape, "int8", scales.flat, data=np.rint(weights / scales)
            ),
            self.tensor(f"{name}/bias", bias.shape, "int32", bias_scales, data=np.rint(bias / bias_scales)),
        )

    def operator(self, op, inputs, output, options, **fields):
        code = getattr(schema("BuiltinOperator").BuiltinOperator, op)
        if code not in self.codes:
            self.codes.append(code)
        node = table("Operator", opcodeIndex=self.codes.index(code), inputs=inputs, outputs=[output])
        node.builtinOptionsType = getattr(schema("BuiltinOptions").BuiltinOptions, options)
        node.builtinOptions = table(options, **fields)
        self.operators.append(node)
        return output

    def serialized(self, x, y, identifier):
        ends = {"inputs": [x], "outputs": [y]}
        named_ends = {
            side: [table("TensorMap", name=self.tensors[index].name, tensorIndex=index)]
            for side, (index,) in ends.items()
        }
        model = table(
            "Model",
            version=3,
            description="Handwritten digits, 8x8",
            operatorCodes=[table("OperatorCode", deprecatedBuiltinCode=c, builtinCode=c) for c in self.codes],
            subgraphs=[
                table("SubGraph", name="main", tensors=self.tensors, operators=self.operators, **ends)
            ],
            buffers=self.buffers,
            signatureDefs=[table("SignatureDef", signatureKey="serving_default", **named_ends)],
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), identifier)
        return builder.Output()


class Buffer:
    """A buffer whose data is aligned to 16 bytes, as the schema asks. The generated class aligns to 4."""

    def __init__(self, data):
        self.data = data

    def Pack(self, builder):
        builder.Prep(16, len(self.data))
        data = builder.CreateByteVector(self.data)
        schema("Buffer").BufferStart(builder)
        schema("Buffer").BufferAddData(builder, data)
        return schema("Buffer").BufferEnd(builder)


def model_file(params, calibration, identifier, is_quantized):
    seen = forward(params, calibration)
    graph = Graph(is_quantized)
    relu = schema("ActivationFunctionType").ActivationFunctionType.RELU
    x = image = graph.activation("image", [8, 8, 1], 0, 1)
    for name in ("conv1", "conv2"):
        inputs = [x, *graph.weights_and_bias(name, params, x)]
        y = graph.activation(name, seen[name].shape[1:], 0, seen[name].max())
        x = graph.operator(
            "CONV_2D", inputs, y, "Conv2DOptions", strideH=1, strideW=1, fusedActivationFunction=relu
        )
    # Pooling and reshaping keep their input's scale.
    y = graph.activation("pool", [4, 4, 16], 0, seen["conv2"].max())
    x = graph.operator(
        "AVERAGE_POOL_2D", [x], y, "Pool2DOptions", strideH=2, strideW=2, filterHeight=2, filterWidth=2
    )
    shape = graph.tensor("flat/shape", [2], "int32", data=[-1, 256])
    y = graph.activation("flat", [256], 0, seen["conv2"].max())
    x = graph.operator("RESHAPE", [x, shape], y, "ReshapeOptions", newShape=[-1, 256])
    inputs = [x, *graph.weights_and_bias("dense", params, x)]
    y = graph.activation("dense", [10], seen["dense"].min(), seen["dense"].max())
    x = graph.operator("FULLY_CONNECTED", inputs, y, "FullyConnectedOptions")
    scores = graph.operator(
        "SOFTMAX", [x], graph.activation("scores", [10], 0, 255 / 256), "SoftmaxOptions", beta=1
    )
    content = graph.serialized(image, scores, identifier)
    return content if is_quantized else with_pixel_range(content)


def with_pixel_range(content):
    """A float input has no scale to show that pixels become 0 to 1, so its metadata says so."""
    editor = Editor(bytes(content))
    ((name, data),) = metadata([tensor("picture", mean=[0], std=[255])], [tensor()]).items()
    editor.set_metadata(name, data)
    return editor.finish(editor.dialect)


def write_samples(pixels, labels):
    for digit in range(10):
        folder = HERE / "samples" / str(digit)
        folder.mkdir(parents=True, exist_ok=True)
        for number, picture in enumerate(pixels[labels == digit][:SAMPLES_PER_DIGIT]):
            Image.fromarray(picture).save(folder / f"{number}.png")
    seven = pixels[labels == 7][0].reshape(1, 8, 8, 1)
    np.save(HERE / "seven.npy", (seven.astype(int) - 128).astype(np.int8))


def main():
    rng = np.random.default_rng(0)
    digits = load_digits()
    pixels = np.rint(digits.images * 255 / 16).astype(np.uint8)
    images, labels = pixels[..., None] / 255, digits.target
    held_out, training = np.split(rng.permutation(len(images)), [HELD_OUT])
    params = train(images[training], labels[training], rng)
    write_samples(pixels[held_out], labels[held_out])
    for name, identifier, is_quantized in [
        ("digits.circle", b"CIR0", True),
        ("digits.tflite", b"TFL3", True),
        ("digits_float.tflite", b"TFL3", False),
    ]:
        (HERE / name).write_bytes(model_file(params, images[training], identifier, is_quantized))
        (scores,) = onert_py.Interpreter(HERE / name).predict(images[held_out])
        print(f"{name}: {(scores.argmax(axis=1) == labels[held_out]).sum()} of {HELD_OUT} held-out digits")


if __name__ == "__main__":
    main()
