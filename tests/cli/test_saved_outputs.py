"""What `run` prints and saves, and that saving never loses anything."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from onert_py import Interpreter
from tests.support.commands import MODELS, ROOT, invoke, invoke_json
from tests.support.metadata import with_files
from tests.support.models import T, one_op_model

DIGITS, SEVEN = MODELS / "digits.tflite", MODELS / "seven.npy"
NAMES = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's devices and signals")


@pytest.fixture
def batch(tmp_path):
    np.save(tmp_path / "x.npy", x := np.concatenate([np.load(SEVEN), np.load(SEVEN)[:, ::-1, ::-1]]))
    return tmp_path / "x.npy", Interpreter(DIGITS).run(x)[0]


def test_each_suffix_has_its_format(batch, tmp_path):
    file, scores = batch
    readers = {
        "CSV": lambda path: np.loadtxt(path, delimiter=","),
        "json": lambda path: np.reshape(json.loads(path.read_text())["outputs"][0]["values"], (2, 10)),
        "npy": np.load,
        "other": lambda path: np.load(path)["scores"],
    }
    for suffix, read in readers.items():
        invoke("run", DIGITS, "-i", file, "-o", tmp_path / f"y.{suffix}")
        np.testing.assert_array_equal(read(tmp_path / f"y.{suffix}"), scores)


def test_a_batch_is_shown_by_sample_with_the_models_labels_unless_told(batch, tmp_path):
    file, scores = batch
    (tmp_path / "m").write_bytes(with_files(DIGITS.read_bytes(), {"labels.txt": "\n".join(NAMES)}))
    (tmp_path / "names").write_text("\n".join(f"={name}" for name in NAMES))

    lines = invoke("run", tmp_path / "m", "-i", file).stdout.splitlines()
    invoke("run", tmp_path / "m", "-i", file, "--labels", tmp_path / "names", "-o", tmp_path / "y.csv")

    assert [line.split()[3] for line in lines[2:4]] == [NAMES[best] for best in scores.argmax(axis=1)]
    assert (tmp_path / "y.csv").read_text().startswith("'=zero,'=one,")
    assert invoke_json("eval", tmp_path / "m", MODELS / "samples")["classes"] == NAMES


def test_a_batch_of_single_values_is_not_a_list_of_classes(tmp_path):
    x, y = (T(np.float32, (1, 1), signature=(-1, 1), name=letter * 200) for letter in "xy")
    (tmp_path / "m").write_bytes(one_op_model("ABS", [x], y))
    np.save(tmp_path / "x.npy", np.ones((5, 1)))

    printed = [
        invoke(command, tmp_path / "m", "-i", tmp_path / "x.npy").stdout for command in ("run", "trace")
    ]

    assert "class" not in printed[0]
    assert all("y...y" in text and text.count("y") < 100 for text in printed)


def test_the_normalization_in_a_models_metadata(shared):
    arguments = ("eval", shared / "samples/models/digits_normalized.tflite", MODELS / "samples")

    assert invoke_json(*arguments)["correct"] == 20
    assert invoke_json(*arguments, "--pixel-range", 0, 1)["correct"] == 2


@pytest.mark.parametrize("command", [["run"], ["eval", MODELS / "samples"]], ids=["run", "eval"])
@pytest.mark.parametrize("file", ["d.tflite", "metadata/MANIFEST"])
def test_no_file_of_a_package_is_replaced(tmp_path, command, file):
    shutil.copy(DIGITS, tmp_path / "d.tflite")
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata/MANIFEST").write_text('{"models": ["d.tflite"]}')

    assert (
        "one of the inputs"
        in invoke(command[0], tmp_path, *command[1:], "-o", tmp_path / file, status=1).stderr
    )


def started(*arguments, **streams):
    command = [sys.executable, "-m", "onert_py", *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, **streams)


@needs_linux
def test_a_log_that_is_appended_to_keeps_its_start(tmp_path):
    (tmp_path / "log").write_text("earlier\n")

    with (tmp_path / "log").open("a") as log:
        started("eval", DIGITS, MODELS / "samples", "-o", "/dev/stdout", stdout=log).communicate()

    text = (tmp_path / "log").read_text()
    assert text.startswith("earlier\nsample,label") and "accuracy" in text


@needs_linux
def test_a_full_standard_output_is_one_message():
    with open("/dev/full", "w") as full:
        process = started("run", DIGITS, "-i", SEVEN, "--values", "codes", stdout=full)

    said = [line for line in process.communicate()[1].splitlines() if not line.startswith("note:")]
    assert said == ["Error: cannot write the output: No space left on device"]
    assert process.returncode == 1


@needs_linux
def test_termination_leaves_no_draft(tmp_path):
    np.savez_compressed(tmp_path / "d.npz", x=np.zeros((20_000, 64), np.int8), y=np.zeros(20_000, np.int8))
    process = started("eval", DIGITS, tmp_path / "d.npz", "--backend", "numpy", "-o", tmp_path / "out.csv")

    # The first note comes with the first sample, by when the draft is there.
    assert "read as quantized values" in process.stderr.readline() and len(os.listdir(tmp_path)) == 2
    process.terminate()
    process.communicate()

    assert (process.returncode, os.listdir(tmp_path)) == (128 + signal.SIGTERM, ["d.npz"])
