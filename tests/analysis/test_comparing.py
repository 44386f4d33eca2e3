import re
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest

from onert_py.formats import read_model
from tests.support import oracles
from tests.support.commands import MODELS, ROOT, invoke, invoke_json
from tests.support.models import Graph, Op, T, build_model, one_op_model

DIGITS, FLOAT, SEVEN = MODELS / "digits.tflite", MODELS / "digits_float.tflite", MODELS / "seven.npy"
CONV1, CONV2, POOL, SCORES = 3, 6, 7, 13


@pytest.fixture
def dump(tmp_path):
    """Every tensor of the digit model, the constants too, as TFLM has them."""
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    config = runtime.InterpreterConfig.kPreserveAllTensors
    tflm = runtime.Interpreter.from_file(str(DIGITS), intrepreter_config=config)
    tflm.set_input(np.load(SEVEN), 0)
    tflm.invoke()
    (tmp_path / "dump").mkdir()
    for index in range(len(read_model(DIGITS.read_bytes()).subgraphs[0].tensors)):
        tflm.GetTensor(index, 0)["tensor_data"].tofile(tmp_path / "dump" / f"{index}.bin")
    return tmp_path / "dump"


def plant(dump, index, steps=1):
    quantized = np.fromfile(dump / f"{index}.bin", np.int8)
    quantized[quantized.argmin()] += steps
    quantized.tofile(dump / f"{index}.bin")


def test_a_trace_holds_the_tensors_of_tflm(dump, tmp_path):
    tensors = invoke_json("trace", DIGITS, "-i", SEVEN, "-o", tmp_path / "trace")["tensors"]

    assert [x["name"] for x in tensors] == ["image", "conv1", "conv2", "pool", "flat", "dense", "scores"]
    for index in (tensor["index"] for tensor in tensors):
        assert np.load(tmp_path / "trace" / f"{index}.npy").tobytes() == (dump / f"{index}.bin").read_bytes()
    assert "agrees in all of its 7" in invoke("compare", tmp_path / "trace", DIGITS).stdout


def test_saturation_leaves_out_the_zeros_of_a_relu(tmp_path):
    model = one_op_model("RELU", [T(np.int8, (4,), 1.0)], T(np.int8, (4,), 0.25, -128))
    (tmp_path / "m").write_bytes(model)
    np.save(tmp_path / "x.npy", [-128, -5, 100, 127])

    tensors = invoke_json("trace", tmp_path / "m", "-i", tmp_path / "x.npy")["tensors"]

    assert [(x["min"], x["max"], x["saturated"]) for x in tensors] == [(-128, 127, 0.5), (0, 63.75, 0.5)]
    assert "50.0%" in invoke("trace", tmp_path / "m", "-i", tmp_path / "x.npy").stdout


def test_a_one_step_fault_in_a_middle_layer_is_named(dump):
    assert invoke_json("compare", DIGITS, dump)["first_divergence"] is None
    plant(dump, CONV2)

    first = invoke_json("compare", DIGITS, dump, "--runtime", "tflm", status=1)["first_divergence"]

    assert (first["name"], first["steps"], first["is_inherited"], first["known_faults"]) == (
        "conv2",
        1,
        False,
        [],
    )
    assert invoke("compare", DIGITS, dump, status=1).stdout.splitlines()[:2] == [
        "First divergence: operator 1 (CONV_2D), tensor 6 (conv2)",
        "1 of 1,024 values differ, by up to 1 step.",
    ]


def test_other_input_data_is_inherited_and_a_later_fault_still_shows(dump):
    plant(dump, POOL, 9)

    layers = invoke_json("compare", DIGITS, dump, "-i", MODELS / "samples/3/0.png", status=1)["layers"]

    assert layers[0]["differing"]
    assert [layer["is_inherited"] for layer in layers[1:4]] == [True, True, False]


def test_operators_that_were_not_dumped_are_suspects(dump):
    plant(dump, POOL)
    (dump / f"{CONV2}.bin").unlink()

    assert invoke_json("compare", DIGITS, dump, status=1)["first_divergence"]["undumped"] == [1]


def test_the_rounding_of_onert_micro_is_not_blamed_on_the_board(dump):
    plant(dump, SCORES)

    assert (
        "Known in onert-micro, for operator 5 (SOFTMAX)" in invoke("compare", DIGITS, dump, status=1).stdout
    )
    assert "Known" not in invoke("compare", DIGITS, dump, "--runtime", "tflm", status=1).stdout


def test_a_fault_of_tflm_is_not_blamed_on_the_board(tmp_path):
    model = one_op_model("RELU6", [T(np.int8, (8,), 0.1)], T(np.int8, (8,), 0.05))
    x = np.arange(8, dtype=np.int8)
    for name, content in [("m", model), ("0.bin", x), ("1.bin", oracles.tflm(model, [[x]])[0][0])]:
        (tmp_path / name).write_bytes(content)

    printed = invoke("compare", tmp_path / "m", tmp_path, status=1).stdout

    assert "Known in tflm, for operator 0 (RELU6)" in printed and "no sign of a fault in the board" in printed


def test_floats_may_differ_by_their_rounding_only(tmp_path):
    invoke("trace", FLOAT, "-o", tmp_path)
    values = np.load(tmp_path / f"{CONV1}.npy")
    for factor, status in [(1.00001, 0), (1.01, 1), (np.nan, 1)]:
        np.save(tmp_path / f"{CONV1}.npy", values * np.float32(factor))
        invoke_json("compare", FLOAT, tmp_path, status=status)


def test_a_dump_of_another_size_is_refused(dump):
    (dump / f"{POOL}.bin").write_bytes(bytes(5))

    assert "5 bytes for tensor 7 (pool)" in invoke("compare", DIGITS, dump, status=1).stderr


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_log_that_the_documented_c_prints(dump, tmp_path):
    plant(dump, CONV2)
    source = (
        re.search(r"(?s)```c\n(.*?)```", (ROOT / "docs" / "comparing.md").read_text())[1] + "int main(void) {"
    )
    for file in dump.iterdir():
        content = file.read_bytes()
        source += (
            f"dump_tensor({file.stem}, (unsigned char[]){{{str(list(content))[1:-1]}}}, {len(content)});"
        )
    subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "device"], input=f"{source}}}".encode(), check=True)
    lines = subprocess.run([tmp_path / "device"], capture_output=True, check=True).stdout.splitlines()
    log = tmp_path / "serial.log"

    log.write_bytes(b"\xff\0boot\r\n" + b"".join(b"12:00:01 -> " + line + b"\r\n" for line in lines))
    assert invoke_json("compare", DIGITS, log, status=1)["first_divergence"]["name"] == "conv2"

    log.write_bytes(b"\n".join(line for line in lines if not line.startswith(b"@tensor 3 32 ")))
    assert "a line was lost" in invoke("compare", DIGITS, log, status=1).stderr


def test_the_coarsest_layer_ranks_first_though_names_differ_and_error_spreads(tmp_path):
    def chain(*scales):
        tensors = [T(np.int8 if scale else np.float32, (64,), scale, name="") for scale in scales]
        return [Op("ADD", [x, x], [y]) for x, y in pairwise(tensors)], tensors

    ops, tensors = chain(None, None, None, None)
    (tmp_path / "float").write_bytes(build_model(Graph(ops, tensors[:1], tensors[-1:])))
    ops, tensors = chain(1 / 100, 1 / 50, 1.0, 1 / 10)
    x = T(np.float32, (64,))
    (tmp_path / "int8").write_bytes(
        build_model(Graph([Op("QUANTIZE", [x], tensors[:1]), *ops], [x], tensors[-1:]))
    )

    result = invoke_json("compare", tmp_path / "float", tmp_path / "int8")

    worst, *others = result["layers"]
    assert (worst["operator"], result["unmatched"]) == (2, [])
    assert worst["own_error"] > 0.1 and all(layer["own_error"] < 1e-3 for layer in others)
    assert next(layer for layer in others if layer["operator"] == 3)["total_error"] > 0.1


def test_the_shipped_model_is_close_to_its_float_version():
    layers = invoke_json("compare", DIGITS, FLOAT, "-i", SEVEN)["layers"]

    assert len(layers) == 6 and all(0 < layer["total_error"] < 0.02 for layer in layers)
    assert "AVERAGE_POOL_2D" in invoke("compare", DIGITS, FLOAT, "-i", SEVEN).stdout
