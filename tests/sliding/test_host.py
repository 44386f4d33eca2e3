"""`run --stream` and `eval --window` stream a large model along a long signal, and give the same results."""

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.analysis import evaluate_model
from onert_py.data import overlapping, stream
from tests.support.commands import invoke
from tests.support.sliding_networks import pooled_network

ROWS = 100


@pytest.fixture
def rows_fed(monkeypatch):
    """The rows of each `run`, where the rewrite is taken to cost only a few windows."""
    fed, run = [], Interpreter.run
    monkeypatch.setattr(overlapping, "REWRITE_MACS", 3_000_000)
    monkeypatch.setattr(overlapping, "LEAST_MACS", 300_000)
    monkeypatch.setattr(Interpreter, "run", lambda net, x: (fed.append(x.shape[1]), run(net, x))[1])
    return fed


@pytest.fixture(scope="module")
def model():
    return pooled_network(ROWS, channels=64)


def signal(steps, seed=0):
    return np.random.default_rng(seed).integers(-128, 128, (steps, 6), np.int8)


def whole_answers(model, steps, hop):
    windows = [steps[None, start : start + ROWS] for start in range(0, len(steps) - ROWS + 1, hop)]
    return Interpreter(model).run_batch(windows)[0]


@pytest.mark.parametrize("hop", [1, 7])
def test_a_stream_feeds_only_new_rows(model, rows_fed, hop):
    (scores,) = stream(Interpreter(model), signal(500), hop)

    np.testing.assert_array_equal(scores, whole_answers(model, signal(500), hop))
    assert rows_fed[-20:] == [hop] * 20


def test_the_command_streams(model, rows_fed, tmp_path):
    (tmp_path / "net.tflite").write_bytes(model)
    np.save(tmp_path / "log.npy", signal(300))
    files = tmp_path / "net.tflite", "-i", tmp_path / "log.npy", "-o", tmp_path / "out.npy"
    invoke("run", *files, "--stream", "--hop", 2)

    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), whole_answers(model, signal(300), 2))
    assert rows_fed[-1] == 2


def test_a_window_that_does_not_follow_the_last_is_run_whole(model, rows_fed):
    runner = overlapping.OverlappingWindows(Interpreter(model), 2)
    for steps in (signal(200, 1), signal(200, 2)):
        scores = [runner.run(steps[None, start : start + ROWS])[0] for start in range(0, 101, 2)]

        np.testing.assert_array_equal(scores, whole_answers(model, steps, 2))
        assert rows_fed[-1] == 2


def test_windows_of_a_labelled_log(model, rows_fed):
    steps, seen = signal(400), []
    labels = np.arange(400) // 100
    evaluate_model(model, (steps, labels), "classification", window=ROWS, hop=2, watch=seen.append)
    best = whole_answers(model, steps, 2).reshape(-1, 4).argmax(axis=1)

    assert [str(outcome.predicted) for outcome in seen] == list(map(str, best))
    assert rows_fed[-1] == 2
