import struct

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.cli._training import LOSSES
from onert_py.errors import InputError, OnertError, UnsupportedError
from onert_py.formats import read_model
from onert_py.training import Trainer
from onert_py.training import settings as training_settings
from tests.fuzzing.files import damaged
from tests.support.models import T, const
from tests.training.nets import Net, checkpoint_of, classifier, outputs_of, trainer, written_by

CLASSES = np.array([0, 1, 2, 1])


def line():
    net = Net(1, 3)
    net.dense(net.x, 2)
    return net


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_the_optimizers_follow_onert_micros_formulas(optimizer, engine):
    net, settings = line(), {"learning_rate": 0.05, "beta": 0.8, "beta_squares": 0.7, "epsilon": 0.3}
    learner = trainer(net.model(), engine, optimizer=optimizer, **settings)
    w = np.hstack([net.weights[0].data, net.weights[1].data[:, None]]).astype(float)
    m = v = 0
    for t in range(1, 6):
        x, z = net.random(t, 3), net.random(t, 2)
        error = (ones := np.hstack([x, np.ones((t, 1))])) @ w.T - z
        assert learner.step(x, z) == pytest.approx(np.square(error).mean(), rel=1e-5)
        total = error.T @ ones
        m, v = 0.8 * m + 0.2 * total, 0.7 * v + 0.3 * total**2
        w -= 0.05 * (total / t if optimizer == "sgd" else m / (1 - 0.8**t) / np.sqrt(v / (1 - 0.7**t) + 0.3))
    np.testing.assert_allclose(np.column_stack(list(learner.weights.values())), w, atol=1e-6)
    assert (learner.context.num_step, learner.context.loss) == (5, "mse")


def test_metrics():
    net = classifier()
    x, z = net.samples(4), np.eye(3)[CLASSES]
    y = outputs_of(net.model(), x)
    entropy, accuracy = -np.log(y[range(4), CLASSES]).mean(), (y.argmax(axis=1) == CLASSES).mean()
    expected = {
        "loss": entropy,
        "cross_entropy": entropy,
        "mse": np.square(y - z).mean(),
        "mae": np.abs(y - z).mean(),
    }
    expected |= {"accuracy": accuracy, "sparse_cross_entropy_accuracy": accuracy}
    for loss, targets in (("cross_entropy", z), (None, CLASSES), ("sparse_cross_entropy", CLASSES)):
        assert Trainer(net.model(), loss=loss).evaluate(x, targets) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "moving"),
    [
        ({"num_of_train_layers": 2}, {4: 3, 5: 3}),
        ({"num_of_train_layers": 4}, {2: 1, 3: 5, 4: 3, 5: 3}),
        ({"ranks": {0: "only_bias"}}, {1: 5}),
        ({"ranks": {0: "up_1_2_part", 4: "all"}}, {0: [0, 1], 1: 5}),
        ({"ranks": struct.pack("<HBBI2H2B", 29, 1, 0, 2, 0, 3, 3, 3)}, {0: [2, 3], 1: 5, 4: [1], 5: 3}),
    ],
)
def test_only_what_is_chosen_moves_and_only_its_bytes(settings, moving, engine):
    net = classifier()
    model, x = net.model(), net.samples(4)
    learner, whole = (trainer(model, engine, learning_rate=0.1, **chosen) for chosen in (settings, {}))
    for each in (learner, whole):
        each.step(x, CLASSES)

    for number, (tensor, after) in enumerate(zip(net.weights, whole.weights.values(), strict=True)):
        rows = moving.get(number, [])
        rows = rows if isinstance(rows, list) else list(range(rows))
        tensor.data = tensor.data.copy()
        tensor.data[rows] = after[rows]
    saved, expected = written_by(learner.save), net.model()
    moved = np.frombuffer(expected, np.uint32) != np.frombuffer(model, np.uint32)
    assert (np.frombuffer(saved, np.uint32) == np.frombuffer(model, np.uint32))[~moved].all()
    np.testing.assert_allclose(
        *(np.frombuffer(file, np.float32)[moved] for file in (saved, expected)), atol=1e-4
    )


def test_layers_that_share_a_tensor_train_it_together_and_a_frozen_one_keeps_its_own():
    net = Net(1, 2)
    net.dense(net.op("TANH", [net.dense(net.x, 2)]), 2)
    net.ops[2].inputs[1] = net.ops[0].inputs[1]
    x, y = net.samples(3), net.random(3, 2)
    for layers, parameters in ((0, 3), (1, 2)):
        learner = Trainer(net.model(), num_of_train_layers=layers, learning_rate=0.1)
        learner.step(x, y)
        learner.load_checkpoint(checkpoint_of(learner))
        assert len(learner.weights) == parameters
        np.testing.assert_allclose(
            outputs_of(written_by(learner.save), x), learner.predict(x)[0][:, 0], atol=1e-6
        )


def test_each_sample_starts_from_reset_state(engine):
    net = Net(1, 3)
    state = T(np.float32, (1, 4), is_variable=True)
    cell = net.op(
        "RNN",
        [net.x, *map(const, (net.random(4, 3), net.random(4, 4), net.random(4))), state],
        (1, 4),
        fused_activation_function=4,
    )
    net.dense(cell, 2)
    x, y = net.samples(3), net.random(3, 2)
    loss = trainer(net.model(), engine, num_of_train_layers=1).step(x, y)
    assert loss == pytest.approx(np.square(outputs_of(net.model(), x) - y).mean(), rel=1e-5)
    with pytest.raises(
        UnsupportedError, match=r"RNN: its weights cannot be trained \(operator 0\)\n.*--layers 1 "
    ):
        Trainer(net.model())


def test_an_operator_with_no_gradient_is_named_with_the_most_layers_that_work():
    net = Net(1, 4)
    x = net.op("FLOOR", [net.dense(net.op("CEIL", [net.x]), 3)])
    net.softmax(net.dense(net.op("L2_NORMALIZATION", [x]), 3))
    with pytest.raises(
        UnsupportedError, match=r"(?s)FLOOR: no gradient.*L2_NORM.*--layers 4 .*smallest 2"
    ) as error:
        Trainer(net.model())
    assert "CEIL" not in str(error.value)
    assert len(Trainer(net.model(), num_of_train_layers=4).weights) == 2
    with pytest.raises(InputError, match=r"no weights.*smallest 2"):
        Trainer(net.model(), num_of_train_layers=1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"optimizer": "rmsprop"}, "one of sgd, adam"),
        ({"loss": 3}, "one of mse"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"learning_rate": "0.1"}, "learning_rate"),
        ({"beta": 1}, "less than 1"),
        ({"beta_squares": 1 - 1e-10}, "less than 1"),
        ({"epsilon": 0}, "above 0"),
        ({"num_of_train_layers": -1}, "whole number"),
        ({"ranks": {9: "all"}}, "operator 9"),
        ({"ranks": {0: "half"}}, "a rank must be"),
        ({"ranks": {2: "all"}}, "no weights"),
        ({"ranks": "absent.config"}, "cannot read the config file absent.config"),
        ({"ranks": struct.pack("<HBBIHB", 29, 1, 0, 1, 0, 4)}, "the rank 4"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        Trainer(classifier().model(), **settings)


def test_the_command_offers_the_trainers_losses():
    assert LOSSES == training_settings.LOSSES


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        (np.zeros((2, 2, 6, 5)), [0, 1], "each of its rows must be a sample"),
        (np.zeros((2, 60)), [0, 1, 2], "number of samples: 2, 3"),
        (np.zeros((0, 60)), [], "no samples"),
        (np.zeros((2, 60)), [0, 3], "a target is 3, but the classes are 0 to 2"),
        (np.zeros((2, 60)), [0, 0.5], "a target is 0.5"),
        (np.zeros((2, 60)), [[0, 1], [1, 0]], "each sample gives"),
        (np.zeros((2, 60)), [[0, 2, 0]] * 2, "from 0 to 1"),
        (np.zeros((2, 60)), ["a", "b"], "must hold numbers"),
        (np.array([[0] * 60, [1e300] * 60]), [0, 1], "infinity, first in sample 1"),
    ],
)
def test_a_bad_batch_changes_nothing(x, y, cause):
    learner = Trainer(classifier().model())
    before = checkpoint_of(learner)
    with pytest.raises(InputError, match=cause):
        learner.step(x, y)
    assert checkpoint_of(learner) == before


def test_diverged_weights_are_not_saved(tmp_path):
    net = line()
    learner = Trainer(net.model(), optimizer="sgd", learning_rate=1e30)
    for _ in range(3):
        learner.step(net.samples(2), np.ones((2, 2)))
    for save in (learner.save, learner.save_checkpoint):
        with pytest.raises(InputError, match="diverged"):
            save(tmp_path / "file")
    assert not list(tmp_path.iterdir())


def test_saving_follows_the_suffix_and_spares_the_source(tmp_path):
    (source := tmp_path / "m.circle").write_bytes(line().model())
    Trainer(source).save(tmp_path / "m.tflite")
    assert read_model((tmp_path / "m.tflite").read_bytes()).format == "tflite"
    with pytest.raises(OnertError, match="one of the inputs"):
        Trainer(source).save(source)


def test_a_checkpoint_has_onert_micros_layout():
    net = line()
    learner, (weights, bias) = Trainer(net.model()), (x.data.tobytes() for x in net.weights)
    head = struct.pack("<HBB4I4I", 429, 1, 0, 0, 0, 68, 4, 0, 36, 60, 0)
    assert checkpoint_of(learner) == head + weights + bias + bytes(8)
    learner.step(net.samples(1), [[1, 2]])
    learner.end_epoch()
    stepped = checkpoint_of(learner)
    assert struct.unpack("<3I", stepped[4:16]) == (68, 116, 164)
    assert struct.unpack("<4I", stepped[116:132]) == (0, 132, 156, 0)
    assert stepped[164:] == struct.pack("<2I", 1, 1)
    learner.reset()
    assert len(checkpoint_of(learner)) == 76


@pytest.mark.parametrize(
    "settings", [{}, {"optimizer": "sgd"}, {"ranks": {1: "up_1_2_part"}, "num_of_train_layers": 2}]
)
def test_a_resumed_run_gives_the_same_bytes(settings, engine):
    net = classifier()
    x = net.samples(4)
    unbroken, resumed = (trainer(net.model(), engine, learning_rate=0.01, **settings) for _ in range(2))
    unbroken.step(x, CLASSES)
    resumed.step(x, 2 - CLASSES)
    resumed.load_checkpoint(checkpoint_of(unbroken))
    assert resumed.step(x[1:], CLASSES[1:]) == unbroken.step(x[1:], CLASSES[1:])
    assert (checkpoint_of(resumed), written_by(resumed.save)) == (
        checkpoint_of(unbroken),
        written_by(unbroken.save),
    )


def test_a_checkpoint_brings_its_frozen_weights():
    net, other = classifier(), classifier(seed=1)
    x, learner = net.samples(4), Trainer(net.model(), ranks={3: "all"})
    learner.step(x, CLASSES)
    for mine, theirs in zip(net.weights[2:4], other.weights[2:4], strict=True):
        theirs.data = mine.data
    learner.load_checkpoint(checkpoint_of(Trainer(other.model())))
    np.testing.assert_allclose(learner.predict(x)[0][:, 0], outputs_of(other.model(), x), atol=1e-6)
    assert written_by(learner.save) == other.model()


def test_a_checkpoint_is_refused_by_cause():
    net = classifier()
    learner = Trainer(net.model())
    learner.step(net.samples(4), CLASSES)
    good, wider = checkpoint_of(learner), Net(1, 3)
    wider.dense(wider.x, 4)
    for cause, loader, content in (
        ("empty", learner, b""),
        ("magic number", learner, net.model()),
        ("version 2", learner, good[:2] + b"\2" + good[3:]),
        ("cut short", learner, good[:-3]),
        ("damaged: it has", learner, good + b"\0"),
        ("NaN", learner, good[:200] + b"\xff" * 4 + good[204:]),
        ("negative", learner, good[:-12] + struct.pack("<f", -1) + good[-8:]),
        ("which has 4 tensors", learner, checkpoint_of(Trainer(wider.model()))),
        ("48 bytes there, not 24", Trainer(line().model()), checkpoint_of(Trainer(wider.model()))),
        ("fewer layers", learner, checkpoint_of(Trainer(net.model(), num_of_train_layers=2))),
        ("the optimizer is sgd", Trainer(net.model(), optimizer="sgd"), good),
    ):
        before = checkpoint_of(loader)
        with pytest.raises(InputError, match=f"cannot use the checkpoint: .*{cause}"):
            loader.load_checkpoint(content)
        assert checkpoint_of(loader) == before


def test_damaged_files_are_read_or_refused():
    net, config = classifier(), training_settings.config_of({0: "all", 3: 2})
    learner, x = Trainer(net.model()), net.samples(4)
    learner.step(x, CLASSES)
    refused = 0
    for read, content in (
        (learner.load_checkpoint, checkpoint_of(learner)),
        (lambda mutant: Trainer(net.model(), ranks=mutant, backend="numpy"), config),
    ):
        for mutant in damaged(content):
            try:
                read(mutant)
            except InputError:
                refused += 1
    assert refused > 20
    Interpreter(written_by(learner.save))
