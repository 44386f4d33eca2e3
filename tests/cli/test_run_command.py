import subprocess
import sys

import numpy as np
import pytest

from onert_py import Interpreter
from tests.support import oracles
from tests.support.commands import MODELS, ROOT, invoke, invoke_json
from tests.support.models import Graph, Op, T, build_model, const, one_op_model

DIGITS, SEVEN = MODELS / "digits.tflite", MODELS / "seven.npy"


@pytest.fixture
def difference(tmp_path):
    """a - b, into an output whose name is also np.savez's first argument."""
    a, b, y = (T(np.float32, (1, 2), name=name) for name in ("a", "b", "file"))
    (tmp_path / "sub.tflite").write_bytes(one_op_model("SUB", [a, b], y))
    np.save(tmp_path / "a.npy", [5.0, 7.0])
    np.save(tmp_path / "b=1.npy", [1, 2])
    return tmp_path / "sub.tflite"


@pytest.mark.parametrize("model", ["digits.circle", "digits.tflite"])
def test_json_has_the_quantized_values_of_tflm_and_their_real_values(model, tmp_path):
    x = np.random.default_rng(0).integers(-128, 0, (1, 8, 8, 1), np.int8)
    np.save(tmp_path / "x.npy", x)
    ((expected,),) = oracles.tflm(DIGITS.read_bytes(), [[x]])

    (output,) = invoke_json("run", MODELS / model, "-i", tmp_path / "x.npy")["outputs"]

    assert output == {
        "name": "scores",
        "dtype": "int8",
        "shape": [1, 10],
        "values": expected[0].tolist(),
        "real_values": (expected[0] / 256 + 0.5).tolist(),
    }


def test_the_summary_leads_with_the_top_class(tmp_path):
    (tmp_path / "labels.txt").write_text("".join(f"{i} digit {i}\r\n" for i in range(10)), newline="")

    lines = invoke("run", DIGITS, "-i", SEVEN, "--labels", tmp_path / "labels.txt").stdout.splitlines()

    assert lines[:3] == [
        "scores: int8[1, 10]",
        "  top classes:",
        "      7  digit 7   0.9961  (quantized 127)",
    ]


def test_without_input_it_says_that_it_uses_seeded_random_data():
    first, again, other = (invoke("run", MODELS / "digits_float.tflite", "--seed", s) for s in (1, 1, 2))

    assert "random data (seed 1)" in first.stderr
    assert first.stdout == again.stdout != other.stdout


def test_inputs_in_order_by_name_and_from_one_file(difference, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("named.npz", b=[1, 2], a=[5, 7])
    np.savez("ordered.npz", [5, 7], [1, 2])
    (tmp_path / "both.json").write_text('{"b": [1, 2], "a": [[5, 7]]}')

    for files in ("a.npy b=1.npy", "b=b=1.npy a.npy", "named.npz", "ordered.npz", "both.json"):
        invoke("run", difference, *(f"-i{file}" for file in files.split()), "-o", "out.npz")
        assert np.load("out.npz")["file"].tolist() == [[4, 5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-i a.npy", "the model takes ['a', 'b']"),
        ("-i a=a.npy -i c=a.npy", "no input 'c'"),
        ("-i a=a.npy -i a=a.npy", "given twice"),
        ("-i a.npy -i gone.npy", "cannot read gone.npy"),
        ("-i a.npy -i a.npy -o a.npy", "one of the inputs"),
        ("-i a.npy --stream", "one input"),
    ],
)
def test_errors_are_one_message(difference, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)

    result = invoke("run", difference, *arguments.split(), status=1)

    assert message in result.stderr
    assert not result.stdout


def test_values_that_json_lacks_are_null(difference, tmp_path):
    np.savez(tmp_path / "x.npz", a=[np.inf, 3], b=[np.inf, 1])

    assert invoke_json("run", difference, "-i", tmp_path / "x.npz")["outputs"][0]["values"] == [None, 2]


def test_a_model_compiled_for_an_npu_is_named(tmp_path):
    (tmp_path / "m").write_bytes(one_op_model("ethos-u", [T(np.int8, (1,))], T(np.int8, (1,))))

    assert "compiled for an Arm Ethos-U NPU" in invoke("run", tmp_path / "m", status=1).stderr


def test_a_stream_keeps_state_from_frame_to_frame(tmp_path):
    x, y, state = T(np.float32, (1, 2)), T(np.float32, (1, 1)), T(np.float32, (1, 2), is_variable=True)
    operands = [x, const([[1.0, 10.0]]), const([[100.0, 1.0]]), None, state]
    (tmp_path / "m").write_bytes(one_op_model("SVDF", operands, y, rank=1))
    (tmp_path / "x.csv").write_text("1\n2\n3\n4\n5\n")

    def streamed(*options):
        (output,) = invoke_json("run", tmp_path / "m", "-i", tmp_path / "x.csv", "--stream", *options)[
            "outputs"
        ]
        return output["shape"], output["values"]

    assert streamed() == ([2, 1, 1], [21, 2143])
    assert streamed("--hop", 3) == ([2, 1, 1], [21, 2154])


def test_a_front_end_feeds_the_model(tmp_path):
    x, y = T(np.float32, (1, 9)), T(np.float32, (1, 8))
    fc = Op("FULLY_CONNECTED", [x, const(np.eye(8, 9, dtype=np.float32)), None], [y])
    (tmp_path / "front").write_bytes(build_model(Graph([fc], [x], [y])))
    signal = np.random.default_rng(0).random(30)
    np.save(tmp_path / "x.npy", signal)
    features = np.array([signal[start : start + 8] for start in range(0, 24, 3)])

    chain = ("--front-end", tmp_path / "front", "--front-end-hop", 3)
    (output,) = invoke_json("run", DIGITS, "-i", tmp_path / "x.npy", *chain)["outputs"]

    assert output["real_values"] == Interpreter(DIGITS).predict(features.reshape(1, 8, 8, 1))[0][0].tolist()


@pytest.mark.parametrize(
    ("model", "sample", "quantized"),
    [
        ("person_detect", "person.png", [-113, 113]),
        ("person_detect", "no_person.png", [57, -57]),
        ("micro_speech", "yes_1000ms.wav", [-128, -128, 127, -128]),
        ("micro_speech", "no_1000ms.wav", [-128, -114, -128, 114]),
    ],
)
def test_the_examples_of_tflm(shared, model, sample, quantized):
    cases = shared / "conformance" / "cases"
    arguments = [cases / "headline" / f"{model}.tflite", "-i", shared / "samples" / sample]
    if sample.endswith(".wav"):
        arguments += [
            "--front-end",
            cases / "deployed" / "audio_frontend_int8.tflite",
            "--front-end-hop",
            320,
        ]

    assert invoke_json("run", *arguments)["outputs"][0]["values"] == quantized


def test_as_a_module_it_imports_neither_rich_nor_pillow():
    command = [sys.executable, "-X", "importtime", "-m", "onert_py", "run", DIGITS, "-i", SEVEN]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint({"rich", "PIL"})


def test_a_process_of_its_own_imports_few_bindings_and_gives_the_same_answer():
    arguments = ["run", str(MODELS / "digits.tflite"), "--json"]

    process = subprocess.run(
        [sys.executable, "-v", "-m", "onert_py", *arguments], capture_output=True, text=True, check=True
    )

    assert process.stdout == invoke(*arguments).stdout
    assert "Conv2DOptions" in process.stderr
    assert "StablehloPadOptions" not in process.stderr
