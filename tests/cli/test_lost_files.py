"""No command replaces one of its inputs, or a file of the user's whose name it happens to choose."""

import json
import shutil
from pathlib import Path

import pytest

from onert_py import OnertError
from onert_py.export import export_c
from onert_py.export.packages import PACKAGES
from onert_py.formats.source import WithWeights, files_of
from onert_py.training import Trainer
from onert_py.training.settings import config_of
from tests.support.commands import MODELS, invoke

DIGITS, SAMPLES = MODELS / "digits.tflite", MODELS / "samples"
OWN = "/* Mine, which calls a model exported by onert-py. */\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("package", [None, *PACKAGES])
def test_an_export_replaces_its_own_files_and_no_other(package):
    def export():
        export_c(MODELS / "digits_float.tflite", "out", package=package, self_test=True)

    export()
    export()
    sources = [path for path in contents("out") if path.name.startswith("net")]
    for path in sources if package in (None, "zephyr") else [min(sources)]:
        ours = path.read_bytes()
        path.write_text(OWN)
        before = contents("out")
        with pytest.raises(OnertError, match=f"{path.name} is there already"):
            export()
        assert contents("out") == before
        path.write_bytes(ours)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("main.c", ["convert", DIGITS, "main.c"]),
        ("main.h", ["plan", DIGITS, "--embed", "main.h"]),
        ("main.c", ["train", DIGITS, SAMPLES, "--layers", 2, "--epochs", 1, "-o", "main.c"]),
        ("c.json", ["train", DIGITS, SAMPLES, "--layers", 2, "--epochs", 1, "-o", "t", "--checkpoint", "c"]),
        ("0.npy", ["trace", DIGITS, "-o", "."]),
        ("trace.json", ["trace", DIGITS, "-o", "."]),
        ("report.html", ["report", DIGITS]),
    ],
)
def test_a_users_file_stays_and_our_own_is_replaced(file, command):
    Path(file).write_text(OWN)

    assert "is there already" in invoke(*command, status=1).output
    assert contents(".") == {Path(file): OWN.encode()}
    Path(file).unlink()
    invoke(*command)
    invoke(*command)


def test_a_trace_leaves_nothing_of_an_earlier_one_and_all_else():
    invoke("trace", DIGITS, "-o", ".")
    Path("99.npy").write_text(OWN)
    summary = json.loads(Path("trace.json").read_text())
    summary["tensors"].append(summary["tensors"][0] | {"index": 98})
    Path("trace.json").write_text(json.dumps(summary))
    shutil.copy("0.npy", "98.npy")

    invoke("trace", DIGITS, "-o", ".")

    assert Path("99.npy").exists() and not Path("98.npy").exists()


@pytest.mark.parametrize(
    "command",
    [
        ["train", DIGITS, SAMPLES, "-o", "cfg"],
        ["train", DIGITS, SAMPLES, "-o", "t.tflite", "--checkpoint", "cfg"],
        ["plan", DIGITS, "--train", "--svg", "cfg"],
    ],
)
def test_no_output_replaces_the_config_file(command):
    Path("cfg").write_bytes(config := config_of({4: "all"}))

    assert "one of the inputs" in invoke(*command, "--config", "cfg", status=1).output
    assert Path("cfg").read_bytes() == config


def test_a_trainer_replaces_neither_its_config_nor_a_checkpoint_with_a_model():
    Path("cfg").write_bytes(config_of({4: "all"}))
    learner = Trainer(DIGITS, ranks="cfg")
    learner.save_checkpoint("c")
    learner.save_checkpoint("c")

    for save, path in ((learner.save, "cfg"), (learner.save_checkpoint, "cfg"), (learner.save, "c")):
        with pytest.raises(OnertError, match="one of the inputs"):
            save(path)


def test_the_weights_of_a_package_are_an_input():
    Path("package").mkdir()
    model = WithWeights("package")
    model.weights = Path("w.wof")

    assert model.weights in files_of(model)
