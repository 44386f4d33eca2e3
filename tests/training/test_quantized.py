"""The frozen part runs in its own integers, the trainable layers in float, and TFLM runs what is saved."""

import io
import zipfile
from unittest import mock

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.errors import InputError, UnsupportedError
from onert_py.formats import read_model
from onert_py.graph import real_values
from onert_py.training import Trainer
from onert_py.training.session import Session
from tests.support.commands import MODELS, invoke
from tests.support.models import const
from tests.support.oracles import tflm
from tests.training.nets import RELU, Net, checkpoint_of, outputs_of, written_by

DIGITS = (MODELS / "digits.tflite").read_bytes()


def quantized(net, samples, dtype=np.int8, per_channel=True):
    """As a converter would, from the ranges that the samples reach."""
    computed = [net.x, *(y for op in net.ops for y in op.outputs)]
    values = Interpreter(net.model(*computed)).run_batch(samples)
    for tensor, seen in zip(computed, values, strict=True):
        low, high = min(seen.min(), 0), max(seen.max(), 0)
        tensor.dtype, tensor.scale = (
            dtype,
            (high - low) / 255 if dtype == np.int8 else max(-low, high) / 32767,
        )
        tensor.zero_point = -128 - round(low / tensor.scale) if dtype == np.int8 else 0
    for op in net.ops:
        x, y = op.inputs[0], op.outputs[0]
        if op.name in ("RESHAPE", "MAX_POOL_2D", "AVERAGE_POOL_2D", "PAD"):
            y.scale, y.zero_point = x.scale, x.zero_point
        elif op.name in ("SOFTMAX", "LOGISTIC"):
            y.scale, y.zero_point = (1 / 256, -128) if dtype == np.int8 else (2**-15, 0)
        elif op.inputs[1:] and op.inputs[1] in net.weights:
            _, weights, bias = op.inputs
            weights.axis = 3 * (op.name == "DEPTHWISE_CONV_2D")
            others = tuple(
                axis for axis in range(len(weights.shape)) if axis != weights.axis or not per_channel
            )
            scales = np.abs(weights.data).max(axis=others, keepdims=True) / 127
            weights.dtype, weights.scale, weights.data = (
                np.int8,
                scales.ravel(),
                np.int8(np.rint(weights.data / scales)),
            )
            bias.dtype, bias.scale = np.int32 if dtype == np.int8 else np.int64, x.scale * weights.scale
            bias.data = np.rint(bias.data / bias.scale).astype(bias.dtype)
    model = net.model()
    return model[:4] + b"TFL3" + model[8:]


def residual():
    net = Net(1, 6, 6, 2)
    x = net.conv(net.x, 4, activation=RELU)
    x = net.pool("MAX", net.op("ADD", [x, net.conv(net.depthwise(x, activation=RELU), 4, taps=(1, 1))]))
    x = net.op("PAD", [x, const([[0, 0], [0, 1], [0, 1], [0, 0]])], (1, 4, 4, 4))
    net.dense(net.op("MEAN", [net.conv(x, 8, activation=RELU), const([1, 2])], (1, 8)), 2)
    return net


@pytest.mark.parametrize(
    ("dtype", "per_channel", "settings"),
    [
        (np.int8, True, {"num_of_train_layers": 1}),
        (np.int8, True, {"num_of_train_layers": 8}),
        (np.int8, False, {"ranks": {1: "all", 8: "only_bias"}}),
        (np.int16, True, {}),
    ],
)
def test_the_saved_file_reaches_targets_outside_the_old_range(dtype, per_channel, settings):
    net = residual()
    x = net.samples(12)
    y = 3 * outputs_of(net.model(), x) + [5, -9]
    model = quantized(net, x, dtype, per_channel)
    learner = Trainer(model, learning_rate=0.1, **settings)
    losses = [learner.step(x, y) for _ in range(150)]
    saved = written_by(learner.save)

    ours = Interpreter(saved)
    (given,), (output,) = ours.inputs, ours.outputs
    integers = np.clip(
        np.rint(x / given.scale) + given.zero_point, np.iinfo(dtype).min, np.iinfo(dtype).max
    ).astype(dtype)
    results = np.array([outputs[0] for outputs in tflm(saved, [[sample] for sample in integers])])
    assert given == Interpreter(model).inputs[0]
    assert losses[-1] < losses[0] / 20
    np.testing.assert_array_equal(results, ours.run_batch(integers)[0])
    np.testing.assert_allclose(
        real_values(results, output.quantization), learner.predict(integers)[0], atol=0.35
    )


def test_the_frozen_part_is_exact_runs_once_and_is_saved_as_it_was():
    x = np.random.default_rng(0).integers(-128, 128, (4, 1, 8, 8, 1), np.int8)
    learner, graph = Trainer(DIGITS, num_of_train_layers=2), read_model(DIGITS).subgraphs[0]
    features, weights, bias = (graph.tensors[index] for index in graph.nodes[-2].inputs)
    integers = np.array([Interpreter(DIGITS).trace(sample)[features.name].ravel() for sample in x])
    logits = real_values(integers, features.quantization) @ real_values(weights.data, weights.quantization).T
    exps = np.exp(logits + real_values(bias.data, bias.quantization), dtype=float)

    np.testing.assert_allclose(learner.predict(x)[0][:, 0], exps / exps.sum(axis=1, keepdims=True), atol=1e-5)
    with mock.patch.object(Session, "features", autospec=True, side_effect=Session.features) as frozen:
        for order in ([0, 1], [2, 3], [3, 0], [1, 2]):
            learner.step(x[order], order)
    assert frozen.call_count == 4
    saved = read_model(written_by(learner.save)).subgraphs[0]
    for old, new in zip(graph.tensors, saved.tensors, strict=True):
        if old.index not in (weights.index, bias.index, *graph.nodes[-2].outputs):
            assert np.array_equal(old.data, new.data)
            assert not old.quantization or np.array_equal(old.quantization.scales, new.quantization.scales)


def test_a_checkpoint_from_elsewhere_needs_samples_for_its_ranges():
    x = np.random.default_rng(0).random((4, 8, 8))
    first, second = (Trainer(DIGITS, num_of_train_layers=2, learning_rate=0.1) for _ in range(2))
    first.step(x, [1, 2, 3, 4])
    second.load_checkpoint(checkpoint_of(first))
    assert written_by(lambda path: second.save(path, calibration=x)) == written_by(first.save)
    with pytest.raises(InputError, match="calibration"):
        written_by(second.save)


def test_pixels_are_not_taken_for_quantized_values():
    with pytest.raises(InputError, match="not int8 values"):
        Trainer(DIGITS).step(np.full((1, 8, 8), 200), [1])


def test_zipped_labels_stay():
    model = io.BytesIO(DIGITS)
    with zipfile.ZipFile(model, "a") as archive:
        archive.writestr("labels.txt", "\n".join("abcdefghij"))
    saved = written_by(Trainer(model.getvalue(), num_of_train_layers=2).save)
    assert Interpreter(saved).outputs[0].about.labels == tuple("abcdefghij")


def starting_at_zero(net, x, tensors):
    """Quantized, with the RELU of each of these tensors left to its range."""
    quantized(net, x)
    for op in net.ops:
        if op.outputs[0] in tensors:
            op.options["fused_activation_function"] = 0
    model = net.model()
    return model[:4] + b"TFL3" + model[8:]


def real_outputs(model, x):
    return Interpreter(model).predict_batch(list(x))[0].reshape(len(x), -1)


@pytest.mark.parametrize("place", ["before views", "in an addition", "last", "before softmax"])
def test_a_relu_that_a_range_implies_is_kept(place):
    net = Net(1, 6)
    if place == "in an addition":
        y = clamped = net.op("ADD", [net.dense(net.x, 6), net.x], fused_activation_function=RELU)
    else:
        y = clamped = net.dense(net.x, 6, RELU)
    for shape in ((1, 2, 3), (1, 6)):
        y = net.op("RESHAPE", [y, const(list(shape))], shape)
    if place == "before softmax":
        net.softmax(y)
    elif place != "last":
        net.dense(y, 6)
    model = starting_at_zero(net, x := net.samples(40), [clamped])
    before = real_outputs(model, x)

    learner = Trainer(model, optimizer="sgd", loss="mse", learning_rate=0)
    learner.step(x, np.ones((40, 6)))

    assert np.abs(real_outputs(written_by(learner.save), x) - before).max() < 0.04 * np.abs(before).max()


def test_negative_targets_for_a_final_relu_need_a_decision(tmp_path):
    net = Net(1, 4)
    last = net.dense(net.x, 2, RELU)
    (model := tmp_path / "m.tflite").write_bytes(starting_at_zero(net, x := net.samples(40), [last]))
    np.savez(data := tmp_path / "d.npz", x=x, y=np.full((40, 2), -3.5))
    arguments = (
        "train",
        model,
        data,
        "-o",
        out := tmp_path / "t.tflite",
        "--learning-rate",
        0.1,
        "--epochs",
        30,
    )

    assert "--no-final-relu" in invoke(*arguments, status=1).output
    invoke(*arguments, "--no-final-relu")
    assert real_outputs(out, x).max() < -3
    invoke(*arguments, "--final-relu")
    assert real_outputs(out, x).min() >= 0


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("layer", ["conv", "depthwise"])
def test_a_layer_that_was_dead_in_calibration_learns_or_is_refused(layer, dtype):
    def model(scale):
        net = Net(1, 5, 4, 2)
        y = net.conv(net.x, 2, strides=(2, 1)) if layer == "conv" else net.depthwise(net.x, strides=(2, 1))
        quantized(net, x, dtype)
        y.scale, y.zero_point = scale, 0
        return net.model()

    x, y = Net(1, 5, 4, 2).samples(8), np.full((8, 3, 4, 2), 0.5)
    learner = Trainer(model(4e-43), learning_rate=0.05)
    for _ in range(100):
        learner.step(x, y)

    assert np.abs(real_outputs(written_by(learner.save), x) - 0.5).max() < 0.1
    with pytest.raises(UnsupportedError, match="scale of zero"):
        Trainer(model(0.0))
