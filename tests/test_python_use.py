"""The public functions, called as people write Python."""

import inspect
from contextlib import suppress

import numpy as np
import pytest

from onert_py import InputError, Interpreter, Limits, OnertError, analysis, data, export, litert, training
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.models import Graph, Op, T, build_model, const

DIGITS, FLOAT = MODELS / "digits.tflite", MODELS / "digits_float.tflite"
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("form", [np.asarray, list, np.ndarray.tolist, iter])
def test_a_batch_may_lack_the_models_batch_axis(form):
    net = Interpreter(DIGITS)
    x = RNG.random((5, *net.inputs[0].shape[1:]))

    (scores,) = net.predict_batch(form(x))

    np.testing.assert_array_equal(scores, np.concatenate([net.predict(each[None])[0] for each in x]))
    assert net.predict_batch(x[:, None])[0].shape == (5, 1, 10)
    assert net.run_batch(np.zeros(x.shape, np.int8))[0].shape == (5, 10)


def test_a_wrong_shape_is_not_called_a_wrong_type():
    net = Interpreter(DIGITS)
    x = np.zeros(net.inputs[0].shape)
    for value, remedy in ((x[0], r"x\[None\]"), (x[None], "predict_batch"), (x.ravel(), "")):
        for call in (net.run, net.predict):
            with pytest.raises(InputError, match=f"takes the shape .*{remedy}") as error:
                call(value)
            assert "float64" not in str(error.value)


def test_an_input_with_no_name_leaves_no_gap():
    spec = Interpreter(DIGITS).inputs[0]
    unnamed = type(spec)(**vars(spec) | {"name": ""})
    with pytest.raises(InputError, match="but the unnamed tensor takes"):
        data.InputReader().from_array(np.array(["a"]), unnamed)


def test_sizes_may_be_written_as_on_the_command_line(tmp_path):
    plan = analysis.plan_memory(DIGITS, None, budget="24K", ram="1.5 KiB", flash="1M")

    assert plan == analysis.plan_memory(DIGITS, "export", budget=24576, ram=1536, flash=1 << 20)
    assert export.export_c(DIGITS, tmp_path, ram="1.5K").arena_bytes == plan.total_bytes
    assert Limits(arena_bytes="2K").arena_bytes == 2048
    with pytest.raises(InputError, match="not a size"):
        analysis.plan_memory(DIGITS, budget="plenty")


def test_a_budget_with_no_target_is_not_held_against_the_host():
    assert invoke_json("plan", DIGITS, "--budget", "8K")["target"] == "export"
    assert invoke_json("plan", DIGITS)["target"] == "host"


def test_every_command_knows_every_target():
    for target in ("host", "esphome", "export", "cortex-m4"):
        invoke("plan", DIGITS, "--target", target)
    for target in ("host", "cortex-m4"):
        assert invoke_json("check", DIGITS, "--target", target)["target"] == target
    assert "tflm is a runtime" in invoke("profile", DIGITS, "--target", "tflm", status=2).output


@pytest.mark.parametrize("name", ["micro", "mfcc"])
def test_a_front_end_takes_int16_or_float_sound(name):
    front_end, pcm = data.open_front_end(name), RNG.integers(-9000, 9000, 2000, np.int16)

    for sound in (pcm / 32768, np.float32(pcm / 32768), pcm.tolist()):
        np.testing.assert_array_equal(front_end.features(sound), front_end.features(pcm))


def test_set_tensor_changes_a_weight_and_keeps_the_input():
    x, y, weights = T(np.float32, (1, 3)), T(np.float32, (1, 2)), np.ones((2, 3), np.float32)
    model = build_model(Graph([Op("FULLY_CONNECTED", [x, const(weights), None], [y])], [x], [y]))
    net = litert.Interpreter(model_content=model)
    net.allocate_tensors()
    first, held, _ = net._get_ops_details()[0]["inputs"]
    net.set_tensor(first, np.float32([[1, 2, 3]]))

    net.set_tensor(held, np.float32([[1, 0, 0], [0, 1, 1]]))
    net.invoke()

    assert net.get_tensor(net.get_output_details()[0]["index"]).tolist() == [[1, 5]]
    assert net.get_tensor(held).tolist() == [[1, 0, 0], [0, 1, 1]]


_PAIR = (RNG.random((4, *Interpreter(FLOAT).inputs[0].shape[1:])), np.arange(4))
_CALLS = [
    (Interpreter, [DIGITS]),
    (analysis.arena_svg, [analysis.plan_memory(DIGITS)]),
    (analysis.check_model, [DIGITS]),
    (analysis.compare_layers, [DIGITS, FLOAT]),
    (analysis.convert_model, [DIGITS, "out.circle"]),
    (analysis.embed_plan, [DIGITS]),
    (analysis.evaluate_model, [FLOAT, _PAIR]),
    (analysis.inspect_model, [DIGITS]),
    (analysis.plan_memory, [DIGITS]),
    (analysis.report_model, [DIGITS]),
    (analysis.trace_model, [DIGITS]),
    (data.open_front_end, ["mfcc"]),
    (data.random_inputs, [[]]),
    (export.export_c, [DIGITS, "out"]),
    (training.Trainer, [FLOAT]),
]


@pytest.mark.parametrize(("function", "good"), _CALLS, ids=[call[0].__name__ for call in _CALLS])
def test_an_argument_of_the_wrong_type_gives_no_bare_error(function, good, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parameters = inspect.signature(function).parameters
    for name in parameters:
        for wrong in (object(), None, "abc", [1.5]):
            with suppress(OnertError):
                function(**dict(zip(parameters, good, strict=False)) | {name: wrong})
    with pytest.raises(OnertError):
        function(object(), *good[1:])


def test_the_error_names_the_argument():
    with pytest.raises(InputError, match="`top_k` must be int, not '3'"):
        analysis.evaluate_model(FLOAT, _PAIR, top_k="3")
    with pytest.raises(InputError, match="unexpected keyword argument 'memory'"):
        analysis.plan_memory(DIGITS, memory=3)
