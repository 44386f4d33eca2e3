import io
import shutil
import zipfile

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.graph import Activation
from tests.quantize.support import Floats, drawn
from tests.support.commands import MODELS, invoke, invoke_json


def classifier():
    net = Floats((1, 12))
    x = net.dense(*net.inputs, 12, 96, fused_activation_function=Activation.RELU)
    return net.model(net.dense(net.dense(x, 96, 96), 96, 3), metadata={"made by": b"us"})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(file := io.BytesIO(model := classifier()), "a") as archive:
        archive.writestr("labels.txt", "ant\nbee\ncat\n")
    (tmp_path / "net.tflite").write_bytes(file.getvalue())
    np.save("x.npy", x := 3 * drawn(model, 100))
    np.savez("labelled.npz", x=x, y=Interpreter(model).run_batch(x)[0].argmax(axis=-1).ravel())
    return tmp_path


def quantize(*options, data="x.npy", status=0):
    return invoke_json("quantize", "net.tflite", data, "-o", "out.tflite", *options, status=status)


def test_it_reports_on_held_out_samples_and_gives_the_same_bytes_again(files):
    report = quantize(data="labelled.npz")
    first = (files / "out.tflite").read_bytes()
    printed = invoke("quantize", "net.tflite", "x.npy", "-o", "out.tflite")

    assert (files / "out.tflite").read_bytes() == first
    assert (report["calibration_samples"], report["held_out_samples"], report["model_bytes"]) == (
        80,
        20,
        len(first),
    )
    assert report["float_accuracy"] == 1 and report["accuracy"] == report["agreement"] >= 0.9
    assert f"SNR {report['snr_db']:.1f} dB" in printed.stdout and "accuracy" not in printed.stdout
    assert "Rounding the weights" in printed.stderr
    assert len(report["layers"]) == 3 and report["snr_db"] < report["layers"][-1]["snr_db"]


@pytest.mark.parametrize(
    ("options", "dtype"),
    [
        (["--scheme", "int4"], "int8"),
        (["--scheme", "16x8", "--for", "tflm-cmsis-nn"], "int16"),
        (["--float-ends"], "float32"),
    ],
)
def test_labels_signatures_and_metadata_stay(files, options, dtype):
    quantize(*options)
    old, new = Interpreter("net.tflite"), Interpreter("out.tflite")

    assert [(x.name, x.shape, x.dtype) for x in new.inputs + new.outputs] == [
        (x.name, x.shape, dtype) for x in old.inputs + old.outputs
    ]
    assert (new.signatures, new.outputs[0].about.labels) == (["serve"], ("ant", "bee", "cat"))
    assert "made by" in invoke("inspect", "out.tflite").stdout


def test_a_result_far_from_the_float_model_is_not_written(files):
    report = quantize("--min-snr", 90, status=1)

    assert (report["is_close"], report["path"], (files / "out.tflite").exists()) == (False, None, False)


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda x: x[:3], 1, "too few samples"),
        (lambda x: x[:20], 0, "20 samples are too few"),
        (lambda x: np.where(x == x.max(), np.nan, x), 1, "holds NaN"),
        (lambda x: x / 100 + 1, 0, "with one class"),
        (lambda x: x * 1e37, 1, "Check that"),
    ],
)
def test_poor_data_gets_a_message_that_names_the_cause(files, change, status, message):
    np.save("x.npy", change(np.load("x.npy")))

    assert message in invoke("quantize", "net.tflite", "x.npy", "-o", "out.tflite", status=status).stderr


def test_one_class_is_noticed_among_several_outputs(files):
    net = Floats((1, 12))
    scores = net.add("FULLY_CONNECTED", *net.inputs, net.weights(3, 12) / 9, np.float32([0, 0, 4]))
    box = net.add("FULLY_CONNECTED", *net.inputs, net.weights(4, 12), np.float32([0, 40, 0, 0]))
    (files / "net.tflite").write_bytes(net.model(box, net.add("SOFTMAX", scores, beta=1.0)))

    (warning,) = quantize()["warnings"]
    assert "with one class in" in warning and ", 2," in warning


def test_it_spares_its_inputs_and_refuses_an_integer_model(files):
    assert (
        "one of the inputs" in invoke("quantize", "net.tflite", "x.npy", "-o", "net.tflite", status=1).stderr
    )
    refused = invoke("quantize", MODELS / "digits.circle", "x.npy", "-o", "out.tflite", status=1)
    assert "nothing to quantize" in refused.stderr


@pytest.mark.parametrize(
    "command", [["export", "-o", "c", "--flash"], ["export", "-o", "c", "--ram"], ["plan", "--budget"]]
)
def test_a_float_model_that_does_not_fit_is_sent_here(files, command):
    assert "onert-py quantize" in invoke(command[0], "net.tflite", *command[1:], 100, status=1).output


def test_pictures_in_folders_calibrate_and_a_stray_file_is_left_out(tmp_path):
    shutil.copytree(MODELS / "samples", tmp_path / "samples")
    (tmp_path / "samples/3/notes.md").write_text("hello")
    printed = invoke(
        "quantize", MODELS / "digits_float.tflite", tmp_path / "samples", "-o", tmp_path / "out.h"
    )

    assert "accuracy 1.0000" in printed.stdout and "notes.md" in printed.stderr
    (spec,) = Interpreter(tmp_path / "out.h").inputs
    assert (spec.scale, spec.zero_point) == (np.float32(1 / 255), -128)
