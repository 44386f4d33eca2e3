"""eval's tasks and options. Each metric is worked out here from its definition."""

import csv
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from onert_py import InputError, Interpreter
from onert_py.analysis import evaluate_model
from onert_py.analysis.evaluation import evaluate, sample_specs
from onert_py.data import InputReader
from onert_py.data.datasets import open_data_set
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.sounds import record, tone_word

RNG = np.random.default_rng


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def linear(name, weights, scale=None):
    """A model file for x @ weights.T. With a scale, its input is int8."""
    weights = np.float32(weights)
    x, y = (T(np.float32, (1, size)) for size in weights.shape[::-1])
    quantized = T(np.int8, x.shape, scale)
    ops = [Op("DEQUANTIZE", [quantized], [x]), Op("FULLY_CONNECTED", [x, const(weights), None], [y])]
    with open(name, "wb") as file:
        file.write(build_model(Graph(ops, [quantized], [y]) if scale else Graph(ops[1:], [x], [y])))
    return name


def auc(scores, is_positive):
    gaps = scores[is_positive, None] - scores[~is_positive]
    return np.mean((gaps > 0) + (gaps == 0) / 2)


def test_two_classes_have_precision_recall_f1_and_auc():
    x, y = RNG(0).integers(0, 6, (60, 2)) / 1, RNG(1).integers(0, 2, 60)
    np.savez("d.npz", x=x, y=y)

    result = invoke_json("eval", linear("m", np.eye(2)), "d.npz")

    chosen = x.argmax(axis=1)
    precision = np.array([np.mean(y[chosen == c] == c) for c in (0, 1)])
    recall = np.array([np.mean(chosen[y == c] == c) for c in (0, 1)])
    np.testing.assert_allclose([result["precision"], result["recall"]], [precision, recall])
    np.testing.assert_allclose(result["f1"], 2 / (1 / precision + 1 / recall))
    assert result["auc"] == pytest.approx(auc(x[:, 1] - x[:, 0], y == 1))


@pytest.mark.parametrize("form", ["d.npz --task regression", "d.csv --task regression --label-column p,q"])
def test_regression_in_real_values(form):
    x = RNG(0).integers(-9, 9, (30, 2)) / 2
    y = x + RNG(1).normal(0, 1, x.shape) + [0, 1e9]
    np.savez("d.npz", x=x, y=y)
    np.savetxt("d.csv", np.c_[x, y], delimiter=",", header="a,b,p,q", comments="")

    result = invoke_json("eval", linear("m", np.eye(2), scale=0.5), *form.split())

    assert result["mae"] == pytest.approx(np.abs(x - y).mean())
    assert result["rmse"] == pytest.approx(np.sqrt(np.mean((x - y) ** 2)))
    assert result["r2"] == pytest.approx(np.mean(1 - np.mean((x - y) ** 2, axis=0) / y.var(axis=0)))


def test_labels_with_fractions_mean_regression(tmp_path):
    (tmp_path / "d.csv").write_text("x,y\n1,-2.5\n2,-4\n3,nan\n")

    result = invoke_json("eval", linear("m", [[-2]]), "d.csv", "-o", "out.csv")

    assert (result["task"], result["mae"], result["unreadable_count"]) == ("regression", 0.25, 1)
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1][1:4] == ["-2.5", "-2", "0.5"]


def test_anomalies_are_scored_against_the_values_before_they_were_clipped():
    x, y = RNG(0).normal(0, 1, (200, 4)), np.arange(200) % 4 == 0
    x[y, 0] *= 9
    np.savez("d.npz", x=x, y=y)
    model = linear("m", np.diag([1, 1, 1, 0]), scale=1 / 32)

    result = invoke_json("eval", model, "d.npz", "--task", "anomaly", "--false-alarm-rate", 0.1)

    scores = np.mean((np.rint(x * 32).clip(-128, 127) / 32 * [1, 1, 1, 0] - x) ** 2, axis=1)
    assert result["auc"] == pytest.approx(auc(scores, y))
    assert result["threshold"] == pytest.approx(np.sort(scores[~y])[-16])
    assert result["false_alarm_rate"] == 0.1
    assert result["detection_rate"] == np.mean(scores[y] > result["threshold"])
    said = invoke("eval", model, "d.npz", "--task", "anomaly").stderr
    assert "--task anomaly" in invoke("eval", model, "d.npz", status=1).stderr
    assert said.count("were clipped") == 1 and f"({np.sum(np.abs(x).max(axis=1) > 4.03)} times)" in said


def test_a_wake_word_over_folders(tmp_path):
    manifest = tone_word(tmp_path)
    for name, starts in {
        "beep_beep/a": [0.3],
        "beep_beep/b": [],
        "tv/c": [0.1, 1.5, 3],
        "kitchen/d": [],
    }.items():
        record(tmp_path / f"d/{name}.wav", 4, starts)
    (tmp_path / "d/tv/torn.wav").write_bytes(b"RIFF")

    result = invoke_json("eval", manifest, "d", "--threads", 2, "--report", "r.html")

    assert (result["false_rejects"], result["false_reject_rate"], result["false_accepts"]) == (1, 0.5, 2)
    assert result["false_accepts_per_hour"] == pytest.approx(2 / 6 * 3600, rel=0.02)
    assert (result["cutoff"], result["unreadable_count"], len(result["cutoffs"])) == (0.9, 1, 13)
    assert "false accepts per hour" in (tmp_path / "r.html").read_text()
    bare = ("eval", "beep.tflite", "d", "--task", "wake-word", "--front-end", "micro:step=10")
    assert "--positive" in invoke(*bare, status=1).stderr
    assert (
        invoke_json(*bare, "--positive", "tv", "--cutoff", 0.9, "--sliding-window", 3)["false_rejects"] == 0
    )


@pytest.mark.parametrize("data", ["log.csv", "log.npz", "logs"])
def test_a_log_is_cut_into_windows(data):
    labels = np.repeat([0, 1, 0], [6, 8, 6])
    steps = np.eye(2)[labels] + 0.5
    np.savetxt("log.csv", np.c_[steps, labels], "%g", ",", header="a,b,label", comments="")
    np.savez("log.npz", x=steps, y=labels)
    for label in (0, 1):
        os.makedirs(f"logs/{label}")
        np.savetxt(f"logs/{label}/log.csv", steps[labels == label])

    result = invoke_json("eval", linear("m", np.tile(np.eye(2), 3)), data, "--window", 3, "--hop", 2)

    assert result["confusion_matrix"] == ([[5, 0], [0, 3]] if data == "logs" else [[5, 0], [0, 4]])


def test_nan_is_unreadable_and_is_said_once(tmp_path):
    (tmp_path / "d.csv").write_text("x,y,label\n" + "NaN,0,0\n" * 30 + "0,9,1\n1,0,\n")

    printed = invoke("eval", linear("m", np.eye(2)), "d.csv")

    assert "accuracy 1.0000 (1 of 1)" in printed.stdout
    assert [line for line in printed.stderr.splitlines() if "NaN" in line] == [
        "warning: d.csv: line 2: it holds NaN or infinity (the first of 30 such samples)"
    ]


@pytest.mark.parametrize(
    ("requirement", "status", "message"),
    [
        ("accuracy>=0.75", 0, ""),
        ("accuracy > 75%", 1, "fails, at 0.7500"),
        ("recall>=0.6", 1, "fails, at 0.5000"),
        ("recall[ant]==1", 0, ""),
        ("auc>0", 1, "fails, at undefined"),
        ("rmse<1", 1, "no metric 'rmse'"),
        ("difference.accuracy>0", 1, "needs --against"),
        ("accuracy", 2, "put quotes round it"),
    ],
)
def test_requirements(tmp_path, requirement, status, message):
    np.savez("d.npz", x=np.eye(3)[[0, 0, 1, 0]], y=[0, 0, 1, 1])
    (tmp_path / "names").write_text("ant\nbee\ncat\n")
    options = ("--labels", "names", "--require", "samples==4", "--require", requirement)

    assert message in invoke("eval", linear("m", np.eye(3)), "d.npz", *options, status=status).stderr


def roots(name, size=2):
    """A model that gives NaN for a negative value."""
    with open(name, "wb") as file:
        file.write(one_op_model("SQRT", [T(np.float32, (1, size))], T(np.float32, (1, size))))
    return name


@pytest.mark.parametrize("task", ["classification", "regression", "anomaly"])
def test_a_model_that_fails_on_some_samples_is_not_measured_on_the_rest(task):
    x = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [-1, -1.0]])
    np.savez("d.npz", x=x, y=x if task == "regression" else [0, 1, 0, 1, 0])
    failing, sound, data = roots("r"), linear("m", np.eye(2)), ("d.npz", "--task", task)
    bound = ("--require", "unreadable_count<=3")

    assert "fails on 3 of 5 samples" in invoke("eval", failing, *data, status=1).stderr
    assert invoke_json("eval", failing, *data, *bound)["samples"] == 2
    for first, second in ((sound, failing), (failing, sound)):
        assert (
            "alone fails on 3" in invoke("eval", first, *data, "--against", second, *bound, status=1).stderr
        )


def test_a_requirement_is_of_all_the_samples_unless_it_says_otherwise(tmp_path):
    (tmp_path / "d.csv").write_text("a,b,label\n" + "NaN,0,0\n" * 3 + "0,9,1\n")
    run = ("eval", linear("m", np.eye(2)), "d.csv", "--require", "accuracy==1")

    assert "unreadable_count<=3" in invoke(*run, status=1).stderr
    invoke(*run, "--require", "unreadable_count<=3")
    invoke(*run, "--require", "unreadable_count<3", status=1)


def test_a_single_score_is_cut_at_a_half_only_if_it_can_be_a_probability():
    for name, x in {"shares": [0.9, 0.6, 0.3], "logits": [0.4, 0.1, -0.4], "far": [9, 2, -3.0]}.items():
        np.savez(name, x=x, y=[1, 1, 0])
    model = linear("m", [[1]])

    assert "--cutoff" in invoke("eval", model, "logits.npz", status=1).stderr
    for arguments in ("shares.npz", "far.npz", "logits.npz --cutoff 0"):
        assert invoke_json("eval", model, *arguments.split())["accuracy"] == 1


def test_one_of_two_outputs_of_a_size_must_be_chosen(tmp_path):
    x, y, z = (T(np.float32, (1, 2)) for _ in range(3))
    (tmp_path / "m").write_bytes(build_model(Graph([Op("NEG", [x], [y]), Op("ABS", [x], [z])], [x], [y, z])))
    np.savez("d.npz", x=np.eye(2), y=[0, 1])

    assert "--scores" in invoke("eval", "m", "d.npz", status=1).stderr
    assert invoke_json("eval", "m", "d.npz", "--scores", 1)["accuracy"] == 1


def constant_word(folder, value, y):
    """A manifest whose model gives `value` for any sound."""
    manifest, x = tone_word(folder), T(np.float32, (1, 3, 40))
    real = T(np.float32, (1, 1)) if y.scale else y
    ops = [Op("FULLY_CONNECTED", [x, const(np.zeros((1, 120), np.float32)), const([value])], [real])]
    ops += [Op("QUANTIZE", [real], [y])] if y.scale else []
    (folder / "beep.tflite").write_bytes(build_model(Graph(ops, [x], [y])))
    for name in ("1", "other"):
        record(folder / f"d/{name}/x.wav", 1.3)
    return manifest


def test_a_wake_word_is_read_at_the_scale_of_its_output(tmp_path):
    bare = ("eval", "beep.tflite", "d", "--task", "wake-word", "--front-end", "micro:step=10")
    constant_word(tmp_path, 0.1, T(np.int8, (1, 1), 1 / 127))
    assert [invoke_json(*bare)[key] for key in ("false_rejects", "false_accepts")] == [1, 0]

    manifest = constant_word(tmp_path, 3.0, T(np.uint8, (1, 1), 1 / 8))
    assert "--cutoff" in invoke(*bare, status=1).stderr
    assert invoke_json(*bare, "--cutoff", 2)["false_rejects"] == 0
    assert "does not suit its manifest" in invoke("eval", manifest, "d", status=1).stderr


def test_a_stuck_or_unheard_wake_word_meets_no_requirement(tmp_path):
    manifest = constant_word(tmp_path, 1.0, T(np.uint8, (1, 1), 1 / 256))
    assert "fails, at 1" in invoke("eval", manifest, "d", "--require", "false_accepts==0", status=1).stderr

    record(tmp_path / "d/other/x.wav", 0.9)
    said = invoke("eval", tone_word(tmp_path), "d", "--require", "false_accepts==0", status=1).stderr
    assert "fails, at undefined" in said


def test_a_high_score_after_each_reset_is_neither_the_word_nor_a_false_accept(tmp_path):
    """The score is 1, less the sum of the earlier of the last 6 runs, which each add 0.2."""
    manifest, x = tone_word(tmp_path), T(np.float32, (1, 3, 40))
    one, y, state = T(np.float32, (1, 1)), T(np.float32, (1, 1)), T(np.float32, (1, 6), is_variable=True)
    ops = [
        Op("FULLY_CONNECTED", [x, const(np.zeros((1, 120), np.float32)), const([1.0])], [one]),
        Op("SVDF", [one, const([[1.0]]), const([[-0.2] * 5 + [0]]), const([1.0]), state], [y], {"rank": 1}),
    ]
    (tmp_path / "beep.tflite").write_bytes(build_model(Graph(ops, [x], [y])))
    for name in ("1", "other"):
        sound = record(tmp_path / f"d/{name}/x.wav", 1.5)

    result = invoke_json("eval", manifest, "d", "--cutoff", 0.5)

    assert invoke_json("run", manifest, "-i", sound)["peak_probability"] == pytest.approx(0.8)
    assert (result["false_rejects"], result["false_accepts_per_hour"]) == (1, 0)


def test_a_second_manifest_is_heard_with_its_own_settings(tmp_path):
    record(tmp_path / "d/1/x.wav", 0.6, [0.1])
    (other := tmp_path / "other").mkdir()
    run = ("eval", tone_word(tmp_path), "d", "--against")

    result = invoke_json(*run, tone_word(other, probability_cutoff=1.0))

    assert (result["false_rejects"], result["against"]["false_rejects"]) == (0, 1)
    assert "of its own" in invoke(*run, tone_word(other, feature_step_size=20), status=1).stderr


def test_against_shows_what_quantization_cost():
    x = RNG(0).normal(0, 1, (50, 1))
    np.savez("real.npz", x=x, y=2 * x)
    np.savez("codes.npz", x=np.arange(9, dtype=np.int8), y=np.arange(9))
    models = (linear("q", [[2]], scale=0.5), "--against", linear("f", [[2]]), "--task", "regression")

    real, quantized = (invoke_json("eval", *models, data) for data in ("real.npz", "codes.npz"))

    assert real["against"]["mae"] < 1e-6
    assert real["difference"]["mae"] == pytest.approx(np.abs(np.rint(2 * x) - 2 * x).mean(), rel=1e-4)
    assert quantized["mae"] == quantized["against"]["mae"] == 0


def test_a_report_draws_the_task_and_keeps_names_as_text(tmp_path):
    np.savez("d.npz", x=np.eye(2), y=["<script>a", "b"])
    np.savez("v.npz", x=np.eye(2), y=[[1, 0.5], [0, 2]])
    model = linear("m", np.eye(2))
    for arguments, titles in {
        "d.npz": ["Confusion matrix", "ROC curve", "&lt;script&gt;a"],
        "d.npz --task anomaly --positive b": ["ROC curve"],
        "v.npz --task regression --against m": ["<circle", "The other"],
    }.items():
        invoke("eval", model, *arguments.split(), "--report", "r.html")
        page = (tmp_path / "r.html").read_text()
        assert all(title in page for title in titles) and "<script>a" not in page
    assert "one of the inputs" in invoke("eval", model, "d.npz", "--report", "d.npz", status=1).stderr


class Pickling(ThreadPoolExecutor):
    """What a process pool does to a job, without the time to start one."""

    def submit(self, job):
        return super().submit(lambda: pickle.loads(pickle.dumps(job))())


@pytest.fixture(params=[ThreadPoolExecutor, Pickling, "dask"])
def executor(request):
    if request.param == "dask":
        distributed = pytest.importorskip("distributed")
        cluster = distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        )
        with cluster, distributed.Client(cluster) as client:
            yield client.get_executor()
    else:
        with request.param(2) as pool:
            yield pool


@pytest.mark.slow
def test_an_executor_changes_nothing(executor, tmp_path):
    net = Interpreter(MODELS / "digits.tflite")
    (tmp_path / "d.csv").write_text("x,y\n1,2.5\nx,1\n2,4\n")
    (tmp_path / "m").write_bytes(one_op_model("ABS", [T(np.float32, (1,))], T(np.float32, (1,))))
    record(tmp_path / "d/1/x.wav", 1, [0.3])

    def seen(executor):
        notes, outcomes = [], []
        data = open_data_set(
            MODELS / "samples", sample_specs(net), InputReader(note=lambda x: notes.append(x))
        )
        matrix = evaluate(net, data, watch=outcomes.append, executor=executor).confusion_matrix
        for model, data in ((tmp_path / "m", "d.csv"), (tone_word(tmp_path), "d")):
            evaluate_model(model, tmp_path / data, watch=outcomes.append, executor=executor)
        return matrix, outcomes, sorted(notes)

    matrix, outcomes, notes = seen(executor)

    assert (matrix, outcomes, notes) == seen(None)
    assert (len(outcomes), len(notes)) == (24, 40)


@pytest.mark.parametrize("form", ["x.npy", "x.npz", "x.csv", "folder", "labelled.npz"])
def test_against_gives_the_snr_and_the_agreement_with_or_without_labels(form):
    x, (exact, noise) = RNG(0).normal(size=(50, 4)).astype(np.float32), RNG(1).normal(size=(2, 3, 4))
    np.save("x.npy", x), np.savez("x.npz", x), np.savetxt("x.csv", x, delimiter=",")
    np.savez("labelled.npz", x=x, y=np.arange(50) % 3)
    os.mkdir("folder")
    for number, sample in enumerate(x):
        np.save(f"folder/{number}.npy", sample)

    result = invoke_json("eval", linear("a", exact + noise / 3), form, "--against", linear("b", exact))

    ours, theirs = x @ (exact + noise / 3).T, x @ exact.T
    assert result["task"] == ("classification" if form == "labelled.npz" else "comparison")
    assert result["snr_db"] == pytest.approx(10 * np.log10((theirs**2).sum() / ((ours - theirs) ** 2).sum()))
    assert result["agreement"] == np.mean(ours.argmax(1) == theirs.argmax(1)) < 1


def test_data_in_memory_is_measured_as_its_file_is():
    x, y = RNG(0).normal(size=(30, 3)), RNG(1).integers(0, 3, 30)
    model = linear("m", np.eye(3))

    assert evaluate_model(model, (x, y)).accuracy == np.mean(x.argmax(1) == y)
    assert evaluate_model(model, (x.tolist(), np.eye(3)[y])).accuracy == np.mean(x.argmax(1) == y)
    assert evaluate_model(model, x, against=model).main_figures() == {"snr_db": 200, "agreement": 1}
    for data, message in ((x, "no labels"), ((x, y[1:]), "differ in number"), (None, "must be an array")):
        with pytest.raises(InputError, match=message):
            evaluate_model(model, data)
