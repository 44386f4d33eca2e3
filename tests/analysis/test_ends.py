"""convert's edits to a model's ends give the original's very values."""

import numpy as np
import pytest

from onert_py import InputError, Interpreter
from onert_py.analysis import convert_model, inspect_model
from tests.support.commands import MODELS, invoke_json
from tests.support.models import Graph, Op, T, build_model, const

RNG = np.random.default_rng(0)


def pytorch_model(channels, prelude):
    """An NCHW float input, the operators of `prelude`, a pool, and a float output."""
    first = x = T(np.float32, (1, channels, 4, 6), name="x")
    ops = []

    def then(op, *operands, options=None, **changes):
        nonlocal x
        ops.append(Op(op, [x, *operands], [x := T(**vars(x) | {"name": None} | changes)], options))

    for op in prelude.split():
        if op == "QUANTIZE":
            then(op, dtype=np.int8, scale=0.02, zero_point=3)
        elif op == "SUB":
            then(op, const(RNG.random((channels, 1, 1), np.float32)))
        elif op == "PAD":
            then(op, const([[0, 0], [0, 0], [1, 0], [2, 1]]), shape=(1, channels, 5, 9))
        else:
            shape = (1, *x.shape[2:], channels)
            then(op, const([0, 2, 3, 1] if op == "TRANSPOSE" else shape), shape=shape)
    window = {"filter_width": 2, "filter_height": 2, "stride_w": 1, "stride_h": 1}
    then("MAX_POOL_2D", options=window, name="block/pooled")
    then("DEQUANTIZE", dtype=np.float32, scale=None, zero_point=0, name="y")
    return build_model(Graph(ops, [first], [x], signature="main"))


def operators(model):
    return [each.op for each in inspect_model(model).operators]


@pytest.mark.parametrize(
    ("channels", "prelude"),
    [
        (3, "QUANTIZE TRANSPOSE"),
        (4, "TRANSPOSE QUANTIZE"),
        (3, "SUB QUANTIZE PAD TRANSPOSE"),
        (1, "QUANTIZE RESHAPE"),
    ],
)
def test_an_nchw_input_becomes_nhwc(channels, prelude, tmp_path):
    model, x = pytorch_model(channels, prelude), RNG.normal(size=(1, channels, 4, 6)).astype(np.float32)

    convert_model(model, out := tmp_path / "out.tflite", nhwc=True)

    assert operators(out) == [op for op in operators(model) if op not in ("TRANSPOSE", "RESHAPE")]
    np.testing.assert_array_equal(Interpreter(out).run(x.transpose(0, 2, 3, 1)), Interpreter(model).run(x))
    with pytest.raises(InputError, match="no input is NCHW"):
        convert_model(out, tmp_path / "again.tflite", nhwc=True)


@pytest.mark.parametrize("prelude", ["QUANTIZE TRANSPOSE", "TRANSPOSE QUANTIZE"])
def test_the_ends_become_integers_and_keep_their_names(prelude, tmp_path):
    (model := tmp_path / "m.tflite").write_bytes(pytorch_model(3, prelude))
    out, x = tmp_path / "out.tflite", RNG.uniform(-2, 2, (1, 3, 4, 6)).astype(np.float32)

    done = invoke_json("convert", model, out, "--nhwc", "--quantized-inputs", "--quantized-outputs")

    old, new = Interpreter(model), Interpreter(out)
    assert operators(out) == ["MAX_POOL_2D"] and "zero point 3" in done["edits"][1]
    assert [x.name for x in new.inputs + new.outputs] == [x.name for x in old.inputs + old.outputs]
    np.testing.assert_array_equal(new.predict(x.transpose(0, 2, 3, 1)), old.run(x))
    for option in ("quantized_inputs", "quantized_outputs"):
        with pytest.raises(InputError, match="none to take off"):
            convert_model(out, tmp_path / "again.tflite", **{option: True})


def test_a_model_is_cut_at_any_tensor(tmp_path):
    model, x = MODELS / "digits.tflite", np.load(MODELS / "seven.npy")
    _, *computed = Interpreter(model).trace(x).items()
    for name, value in computed:
        convert_model(model, out := tmp_path / "out.tflite", cut=name)
        np.testing.assert_array_equal(Interpreter(out).run(x), [value])
    with pytest.raises(InputError, match="no computed tensor has 'nowhere'"):
        convert_model(model, out, cut="nowhere")
