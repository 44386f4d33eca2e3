import csv
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import oracles
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.models import T, const, one_op_model

SCORES = np.array([[3, 1, 2], [1, 3, 2], [1, 2.5, 2], [1, 2, 3]])
LABELS = np.array([0, 1, 2, 0])
NAMES = np.array(["ant", "bee", "cat"])


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Its scores are its input, quantized. The test runs in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    x, y = (T(np.int8, (1, 3), 0.5, signature=(-1, 3)) for _ in range(2))
    (tmp_path / "m").write_bytes(one_op_model("RESHAPE", [x, const([-1, 3])], y))
    return "m"


def write_table(header, rows):
    with open("d.csv", "w") as file:
        file.write(header + "".join(",".join(map(str, row)).replace(".0", "") + "\n" for row in rows))


def write_folders():
    for number, (scores, label) in enumerate(zip(SCORES, LABELS, strict=True)):
        os.makedirs(f"d/{NAMES[label]}/more", exist_ok=True)
        np.save(f"d/{NAMES[label]}/more/{number}.npy", scores)
    open("d/ant/.DS_Store", "w").close()


DATA_SETS = {
    "d": write_folders,
    "d.npz": lambda: np.savez_compressed("d.npz", images=SCORES, classes=NAMES[LABELS]),
    "one_hot.npz": lambda: np.savez("one_hot.npz", SCORES, np.eye(3)[LABELS]),
    "keras.npz": lambda: np.savez(
        "keras.npz", x_train=[0], y_train=[0], x_test=SCORES, y_test=LABELS[:, None]
    ),
    "d.npy --labels y.npy": lambda: (np.save("d.npy", SCORES), np.save("y.npy", LABELS / 1)),
    "d.csv": lambda: write_table("a,b,c,Label\n", np.c_[SCORES, LABELS]),
    "d.csv --threads 3": lambda: write_table("", np.c_[NAMES[LABELS], SCORES]),
    "d.csv --columns a,b,c": lambda: write_table("c,b,a,y,id\n", np.c_[SCORES[:, ::-1], LABELS, range(4)]),
    "d.csv --label-column 1": lambda: write_table("0,1,2,3\n", np.c_[LABELS, SCORES]),
}


@pytest.mark.parametrize("arguments", DATA_SETS)
def test_the_same_data_set_in_every_form(model, arguments):
    DATA_SETS[arguments]()

    result = invoke_json("eval", model, *arguments.split(), "--top-k", 2)

    assert (result["samples"], result["accuracy"], result["top_k_accuracy"]) == (4, 0.5, 0.75)
    assert result["confusion_matrix"] == [[1, 0, 1], [0, 1, 0], [0, 1, 0]]


def test_labels_give_the_order_and_unreadable_samples_are_named(model, tmp_path):
    write_folders()
    (tmp_path / "d/cat").rename("d/=cat")
    (tmp_path / "d/bee/torn.png").write_bytes(b"\x89PNG")
    np.save("d/bee/two.npy", SCORES[:2])
    (tmp_path / "labels.txt").write_bytes("\ufeffant\r\n=cat\r\nBee\r\n\r\n".encode())
    arguments = (model, "d", "--labels", "labels.txt", "-o", "out.csv")

    printed, result = invoke("eval", *arguments), invoke_json("eval", *arguments)

    assert "accuracy 0.5000 (2 of 4)" in printed.stdout and "torn.png" in printed.stderr
    unreadable = [entry["sample"] for entry in result["unreadable"]]
    assert unreadable == [str(Path("d/bee/torn.png")), str(Path("d/bee/two.npy"))]
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows[1] == [str(Path("d/=cat/more/2.npy")), "'=cat", "'=cat", "2.5", ""]
    assert len(rows) == 1 + result["samples"] + result["unreadable_count"] == 7


def test_a_bad_row_is_counted(model, tmp_path):
    (tmp_path / "d.csv").write_text("label,a,b,c\n0,3,2,1\n1,3,x,1\n2,3\n")

    result = invoke_json("eval", model, "d.csv", "--values", "real")

    assert [entry["sample"] for entry in result["unreadable"]] == ["d.csv:3", "d.csv:4"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("1,3,2,1\n", [], "ambiguous which column"),
        ("y,a,b,c\n3,3,2,1\n", [], "classes are 0 to 2"),
        ("ant,3,2,1\n", [], "Name the classes in order"),
        ("y,a,b\n0,3,2\n", [], "none of the 1 samples"),
        ("y,a,b,c\n0,3,2,1\n", ["-o", "d.csv"], "one of the inputs"),
    ],
)
def test_what_cannot_be_evaluated(model, tmp_path, table, options, message):
    (tmp_path / "d.csv").write_text(table)

    assert message in invoke("eval", model, "d.csv", "--values", "real", *options, status=1).stderr


def test_each_sample_starts_from_reset_state_and_one_score_means_two_classes(model, tmp_path):
    x, y, state = T(np.float32, (1, 1)), T(np.float32, (1, 1)), T(np.float32, (1, 2), is_variable=True)
    operands = [x, const([[1.0]]), const([[1.0, 1.0]]), None, state]
    (tmp_path / model).write_bytes(one_op_model("SVDF", operands, y, rank=1))
    np.savez("d.npz", x=[0.9, 0.1, 0.9], y=[1, 0, 1])

    assert invoke_json("eval", model, "d.npz")["accuracy"] == 1


def test_memory_does_not_hold_the_data_set(tmp_path):
    x, y = T(np.float32, (1, 1024)), T(np.float32, (1, 2))
    weights = const(np.ones((2, 1024), np.float32))
    (tmp_path / "m").write_bytes(one_op_model("FULLY_CONNECTED", [x, weights, None], y))
    peaks = []
    for count in (1, 600, 2400):
        np.savez(tmp_path / "d.npz", x=np.ones((count, 1024), np.float32), y=np.zeros(count))
        tracemalloc.start()
        invoke("eval", tmp_path / "m", tmp_path / "d.npz", "--json")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()

    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("name", ["digits.circle", "digits.tflite", "digits_float.tflite"])
def test_the_shipped_models_read_their_samples_as_tflm_does(name):
    files = sorted((MODELS / "samples").glob("*/*.png"))
    runs = [[(np.asarray(Image.open(file), int) - 128).astype(np.int8).reshape(1, 8, 8, 1)] for file in files]
    expected = np.zeros((10, 10), int)
    for file, (scores,) in zip(
        files, oracles.tflm((MODELS / "digits.tflite").read_bytes(), runs), strict=True
    ):
        expected[int(file.parent.name), scores.argmax()] += 1

    assert invoke_json("eval", MODELS / name, MODELS / "samples")["confusion_matrix"] == expected.tolist()
    assert expected.trace() >= 19


@pytest.mark.parametrize("name", ["mnist_lstm_int8", "mnist_lstm_float"])
def test_the_lstm_example_of_tflm(shared, name):
    model = shared / "conformance" / "cases" / "deployed" / f"{name}.tflite"

    result = invoke_json(
        "eval", model, shared / "samples" / "digits", *(["--pixel-range", 0, 1] * ("float" in name))
    )

    assert (result["samples"], result["accuracy"]) == (10, 1.0)
