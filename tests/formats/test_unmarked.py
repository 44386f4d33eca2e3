"""Files with no identifier."""

import flatbuffers
import numpy as np
import pytest
from circle_schema import circle

from onert_py import Interpreter, ModelError
from onert_py.analysis.converting import convert_model
from onert_py.base.arrays import FLOAT32
from tests.support.models import T, const, one_op_model
from tests.support.oracles import litert, tflm

X = np.float32([1, -2])


def unmarked(version):
    marked = one_op_model("MUL", [T(FLOAT32, (2,)), const([3.0, 4.0])], T(FLOAT32, (2,)))
    model, builder = circle.Model.ModelT.InitFromPackedBuf(marked), flatbuffers.Builder()
    model.version = version
    builder.Finish(model.Pack(builder))
    return bytes(builder.Output())


@pytest.mark.parametrize("version", [0, 3])
def test_it_runs_as_on_tflm(version):
    np.testing.assert_array_equal(Interpreter(unmarked(version)).run(X), tflm(unmarked(version), [[X]])[0])


@pytest.mark.parametrize("version", [0, 3])
def test_converting_gives_a_file_that_litert_takes(version, tmp_path):
    convert_model(unmarked(version), path := tmp_path / "out.tflite")

    assert litert(path.read_bytes(), [[X]])[0][0].tolist() == [3, -8]


def test_other_bytes_are_not_taken_for_a_model():
    rng, model = np.random.default_rng(0), unmarked(3)
    files = [bytes(64), model[: len(model) // 2], one_op_model("ABS", [], []).replace(b"TFL3", b"ABCD")]
    files += [
        b"\x10\0\0\0" + rng.choice([0, 0, 0, 4, 8, 16], 200).astype(np.uint8).tobytes() for _ in range(300)
    ]
    for content in files:
        with pytest.raises(ModelError, match="not a Circle or TFLite model"):
            Interpreter(content)
