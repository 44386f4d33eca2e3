import signal
import zipfile
from unittest import mock

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.data.samples import Span
from onert_py.errors import InputError
from onert_py.training import Trainer
from onert_py.training.data_set import TrainingSet
from onert_py.training.held_out import parted
from onert_py.training.session import Session
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.metadata import metadata, tensor, with_files
from tests.support.models import Graph, build_model
from tests.training.nets import RELU, Net

# The pictures are made dark on light, which the model has never seen.
DIGITS = (
    MODELS / "digits.tflite",
    MODELS / "samples",
    "--pixel-range",
    1,
    0,
    "--layers",
    2,
    "--learning-rate",
    0.02,
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def problem(folder, outputs, ending, labels):
    net = Net(1, 3)
    y = net.dense(net.dense(net.x, 8, RELU), outputs)
    if ending:
        net.op(ending, [y], **({"beta": 1.0} if ending == "SOFTMAX" else {}))
    (folder / "m.circle").write_bytes(net.model())
    x = net.random(60, 3)
    np.savez(folder / "d.npz", x=x, y=labels(x))
    return "m.circle", "d.npz", "-o", "t.circle"


def test_it_adapts_the_example_model():
    done = invoke_json("train", *DIGITS[:-2], "-o", "t.tflite")
    assert done["before"]["accuracy"] < 0.3 and done["saved"]["accuracy"] == 1
    assert invoke_json("eval", "t.tflite", *DIGITS[1:5])["accuracy"] == 1


@pytest.mark.parametrize(
    ("outputs", "ending", "labels", "loss"),
    [
        (3, "SOFTMAX", lambda x: x.argmax(axis=1), "sparse_cross_entropy"),
        (3, None, lambda x: np.array(["a", "b", "c"])[x.argmax(axis=1)], "sparse_cross_entropy"),
        (3, None, lambda x: np.eye(3)[x.argmax(axis=1)], "cross_entropy"),
        (3, "SOFTMAX", lambda x: np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), "cross_entropy"),
        (1, "LOGISTIC", lambda x: x[:, 0] > 0, "binary_cross_entropy"),
        (3, "LOGISTIC", lambda x: np.int8(x > 0), "binary_cross_entropy"),
        (1, None, lambda x: np.rint(x[:, 0] * 3).astype(int), "mse"),
        (2, None, lambda x: x[:, 1:] * 2, "mse"),
    ],
)
def test_the_loss_suits_the_model_and_the_labels(outputs, ending, labels, loss, tmp_path):
    arguments = problem(tmp_path, outputs, ending, labels)
    done = invoke_json("train", *arguments, "--learning-rate", 0.03, "--held-out", "20%", "--epochs", 20)
    assert (done["loss"], done["samples"], done["held_out"], done["steps"]) == (loss, 48, 12, 60)
    assert done["after"]["loss"] < done["before"]["loss"]


def test_a_file_with_two_parts_trains_on_its_training_part(tmp_path):
    arguments = problem(tmp_path, 3, None, lambda x: x)
    x = np.load("d.npz")["x"]
    np.savez("d.npz", x_train=x[:50], y_train=x[:50], x_test=x[50:], y_test=x[50:])
    done = invoke_json("train", *arguments, "--held-out", "d.npz", "--task", "autoencoder", "--epochs", 1)
    assert (done["loss"], done["samples"], done["held_out"]) == ("mse", 50, 10)


@pytest.mark.parametrize("steps", [4, 6])
def test_an_interrupted_run_resumes_to_the_same_bytes(steps, tmp_path):
    arguments, step = (*DIGITS, "--batch-size", 7, "--epochs", 4), Session.step
    invoke("train", *arguments, "-o", "whole.tflite", "--checkpoint", "whole.ckpt")
    invoke("train", *arguments, "-o", "seeded.tflite", "--seed", 1)

    def interrupted(session, rows):
        if session.context.num_step == steps - 1:
            signal.raise_signal(signal.SIGINT)
        return step(session, rows)

    with mock.patch.object(Session, "step", interrupted):
        assert (
            "--checkpoint t.tflite.ckpt" in invoke("train", *arguments, "-o", "t.tflite", status=130).stderr
        )
    assert not (tmp_path / "t.tflite").exists()
    resumed = invoke("train", *arguments, "-o", "t.tflite", "--checkpoint", "t.tflite.ckpt")

    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert f"resuming after step {steps}" in resumed.stderr and "warning" not in resumed.stderr
    assert files["t.tflite"] == files["whole.tflite"] != files["seeded.tflite"]
    assert files["t.tflite.ckpt"] == files["whole.ckpt"]


def test_a_loss_of_nan_stops_it(tmp_path):
    arguments = problem(tmp_path, 3, None, lambda x: x * 1e6)
    failed = invoke(
        "train",
        *arguments,
        "--layers",
        1,
        "--optimizer",
        "sgd",
        "--learning-rate",
        1e6,
        "--checkpoint",
        "c",
        status=1,
    )
    assert "NaN" in failed.output and "--learning-rate well below 1e+06" in failed.output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["d.npz", "m.circle"]


def test_a_checkpoint_that_does_not_suit_is_refused_and_kept(tmp_path):
    arguments = (*problem(tmp_path, 3, None, lambda x: x), "--checkpoint", "c", "--epochs", 1)
    invoke("train", *arguments)
    good = (tmp_path / "c").read_bytes()
    for content, options, cause in (
        (good, ["--optimizer", "sgd"], "Adam's moments"),
        (good, ["--layers", 1], "more layers"),
        (good[:-9], [], "cut short"),
    ):
        (tmp_path / "c").write_bytes(content)
        assert cause in invoke("train", *arguments, *options, status=1).output
        assert (tmp_path / "c").read_bytes() == content


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["-o", "d.npz"], 1, "one of the inputs"),
        (["--checkpoint", "m.circle"], 1, "one of the inputs"),
        (["--checkpoint", "t.circle"], 2, "a file each"),
        (["-o", "m.circle/t.circle"], 1, "cannot write"),
        (["--held-out", "0.001"], 1, "would be empty"),
        (["--held-out", "2"], 2, "between 0 and 1"),
        (["--rank", "0"], 2, "such as 3=only_bias"),
        (["--learning-rate", "-1"], 1, "learning_rate must be"),
        (["--loss", "cross_entropy"], 1, "from 0 to 1"),
    ],
)
def test_mistakes_are_named_before_it_trains(options, status, cause, tmp_path):
    output = invoke("train", *problem(tmp_path, 3, None, lambda x: x), *options, status=status).output
    assert cause in output and "epoch 1" not in output


def test_a_checkpoint_goes_only_with_its_own_model(tmp_path):
    model, *arguments = (*problem(tmp_path, 3, None, lambda x: x), "--checkpoint", "c", "--epochs", 2)
    net = Net(1, 3, seed=1)
    net.dense(net.dense(net.x, 8, RELU), 3)
    (tmp_path / "other.circle").write_bytes(net.model())
    invoke("train", model, *arguments)
    invoke("convert", model, "same.tflite")

    assert "another model" in invoke("train", "other.circle", *arguments, status=1).output
    with pytest.raises(InputError, match="another model"):
        Trainer("other.circle").load_checkpoint("c")
    for own in ("same.tflite", "t.circle"):
        Trainer(own).load_checkpoint("c")
    # A device's checkpoint in the same place is not held to what was said of ours.
    Trainer("other.circle").save_checkpoint("device")
    (tmp_path / "device").replace(tmp_path / "c")
    invoke("train", "other.circle", *arguments)


def test_a_checkpoint_remembers_its_samples_and_its_optimizer(tmp_path):
    arguments = ("train", *problem(tmp_path, 3, None, lambda x: x), "--checkpoint", "c")
    invoke(*arguments, "--epochs", 1, "--held-out", 0.2, "--optimizer", "sgd")

    assert "mse, sgd" in invoke(*arguments, "--epochs", 2, "--held-out", 0.2).stderr
    assert "held out now" in invoke(*arguments, "--held-out", 0.2, "--seed", 1, status=1).output
    assert "Raise --epochs" in invoke(*arguments, "--epochs", 2, status=1).output
    invoke(*arguments, "--epochs", 3)


@pytest.mark.parametrize("seed", range(20))
def test_no_step_of_a_held_out_window_is_learnt(seed):
    rng = np.random.default_rng(seed)
    window, hop, logs = int(rng.integers(2, 12)), int(rng.integers(1, 6)), int(rng.integers(1, 9))
    spans = [Span(f"log {log}", hop * k, window) for log in range(logs) for k in range(rng.integers(90, 120))]
    classes = np.arange(len(spans)) // int(rng.integers(20, 45)) % 2

    learnt, held = parted(TrainingSet([()] * len(spans), classes, spans), 0.25, seed)

    first, second = (
        {(x.log, x.start + k) for x in part.spans for k in range(window)} for part in (learnt, held)
    )
    assert first.isdisjoint(second)
    assert set(learnt.targets) == set(held.targets) == {0, 1}
    assert 0.1 < len(held) / len(spans) < 0.4 < len(learnt) / len(spans)


def test_windows_of_one_table_are_held_out_as_a_stretch(tmp_path):
    net = Net(1, 8, 1)
    net.softmax(net.dense(net.x, 2))
    (tmp_path / "m.circle").write_bytes(net.model())
    rows = (f"{value:.3f},{k // 100}\n" for k, value in enumerate(net.random(200)))
    (tmp_path / "log.csv").write_text("value,label\n" + "".join(rows))
    arguments = ("m.circle", "log.csv", "-o", "t.circle", "--window", 8, "--hop", 1, "--epochs", 1)

    done = invoke_json("train", *arguments, "--held-out", 0.25)

    assert done["held_out"] == 48 and done["samples"] <= 193 - 48 - 2 * 7
    assert "very samples" in invoke("train", *arguments, "--held-out", "log.csv", status=1).output


def test_the_saved_model_has_the_names_that_it_was_trained_with(tmp_path):
    arguments = ("train", *problem(tmp_path, 2, "SOFTMAX", lambda x: np.where(x[:, 0] > 0, "up", "down")))
    invoke(*arguments, "--epochs", 1)
    assert Interpreter("t.circle").outputs[0].about.labels == ("down", "up")

    net = Net(1, 3)
    y = net.softmax(net.dense(net.x, 2))
    described = metadata([tensor()], [tensor(labels="names.txt")])
    model = build_model(Graph(net.ops, net.inputs, [y]), dialect="circle", metadata=described)
    (tmp_path / "m.circle").write_bytes(with_files(model, {"names.txt": "down\nup", "LICENSE": "ours"}))
    (tmp_path / "new.txt").write_text("up\ndown\n")
    invoke(*arguments, "--epochs", 1, "--labels", "new.txt")

    assert Interpreter("t.circle").outputs[0].about.labels == ("up", "down")
    assert zipfile.ZipFile("t.circle").read("LICENSE") == b"ours"


def test_unreadable_samples_are_left_out_only_on_request(tmp_path):
    arguments = ("train", *problem(tmp_path, 3, "SOFTMAX", lambda x: x.argmax(axis=1)), "--epochs", 1)
    data = dict(np.load("d.npz"))
    data["x"][:9] = np.nan
    np.savez("d.npz", **data)

    assert "9 of the 60 samples" in invoke(*arguments, status=1).output
    assert invoke_json(*arguments, "--skip-unreadable")["samples"] == 51
