"""The Interpreter, as its caller sees it."""

import numpy as np
import pytest

from onert_py import InputError, Interpreter, UnsupportedError
from onert_py.executor import extension
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.networks import MODELS, floats, running_total
from tests.support.oracles import tflm
from tests.support.table import load, random_values

DIGITS = (MODELS / "digits.tflite").read_bytes()


def f32(values):
    return np.array(values, np.float32)


def difference(signature=None):
    a, b, y = (floats(1, 2, name=name, signature=(-1, 2)) for name in ("a", "b", "y"))
    return build_model(Graph([Op("SUB", [a, b], [y])], [a, b], [y], signature))


def quantized_relu():
    return one_op_model("RELU", [T(np.int8, (1, 3), 0.5, -2, name="x")], T(np.int8, (1, 3), 0.5, -2))


def pictures(count):
    (spec,) = Interpreter(DIGITS).inputs
    return random_values(np.random.default_rng(0), spec.dtype, (count, *spec.shape))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ((), "the model takes 1 input ('x'), got 0"),
        ((1, 2), "the model takes 1 input ('x'), got 2"),
        (
            (np.int8([1, 2, 3]),),
            "input 0 (x) takes the shape [1, 3], got [3]. Add the batch axis, as x[None].",
        ),
        (
            (f32([[1, 2, 3]]),),
            "input 0 (x) takes int8[1, 3], got float32[1, 3]. Use predict() to pass real values.",
        ),
        (
            (np.uint8([[1, 2, 3]]),),
            'input 0 (x) takes int8[1, 3], got uint8[1, 3]. Convert it with astype("int8").',
        ),
        (({"y": 1},), "the model has no input 'y'; its inputs are 'x'"),
        (({},), "no value was given for 'x'"),
    ],
)
def test_a_wrong_input_is_named_and_leaves_the_interpreter_usable(inputs, message):
    net = Interpreter(quantized_relu())
    with pytest.raises(InputError) as raised:
        net.run(*inputs)
    assert str(raised.value) == message
    assert net.run(np.int8([[-9, 0, 9]]))[0].tolist() == [[-2, 0, 9]]


@pytest.mark.parametrize("value", [None, "text", [[1], [2, 3]], object(), [[1, 2, np.nan]], [[1j, 2, 3]]])
def test_what_is_no_array_of_numbers_is_refused(value):
    net = Interpreter(quantized_relu())
    for method in (net.run, net.predict, net.trace, lambda x: net.run_batch([x])):
        with pytest.raises(InputError):
            method(value)


@pytest.mark.parametrize("names", [("input_0", "input_1"), ("a", "b")])
def test_inputs_go_by_the_signatures_names_or_the_tensors(names):
    net = Interpreter(difference("serve"))
    given = {names[1]: f32([[1, 2]]), names[0]: f32([[10, 10]])}
    assert [spec.name for spec in net.inputs] == ["input_0", "input_1"]
    assert net.run(given)[0].tolist() == net.signature("serve").run(given)[0].tolist() == [[9, 8]]
    with pytest.raises(InputError, match=r"no signature 'other'; it has \['serve'\]"):
        net.signature("other")


def test_predict_quantizes_saturates_and_dequantizes(engine):
    (y,) = load(quantized_relu(), engine).predict([[-3, 1.3, np.inf]])
    np.testing.assert_array_equal(y, f32([[0, 1.5, 64.5]]), strict=True)


def test_an_open_axis_takes_any_size(engine):
    net = load(difference(), engine)
    for rows in (3, 1, 0, *range(4, 24), 3):
        a = np.arange(2 * rows, dtype=np.float32).reshape(rows, 2)
        np.testing.assert_array_equal(net.run(3 * a, a)[0], 2 * a, strict=True)
    with pytest.raises(InputError, match=r"any size along axis 0\), got \[1, 3\]"):
        net.run(f32([[1, 2, 3]]), f32([[1, 2, 3]]))
    with pytest.raises(InputError, match=r"cannot take inputs of shape \[2, 2\], \[3, 2\]"):
        net.run(f32([[1, 2]] * 2), f32([[1, 2]] * 3))


@pytest.mark.parametrize("shapes", [[(2, 5)], {"x": (2, 5)}, {0: [2, 5]}])
def test_input_shapes_replace_the_files(shapes):
    net = Interpreter(quantized_relu(), input_shapes=shapes)
    assert net.inputs[0].shape == net.outputs[0].shape == (2, 5)
    assert net.run(np.full((2, 5), -9, np.int8))[0].tolist() == [[-2] * 5] * 2


@pytest.mark.parametrize("shapes", [[(1,), (1,)], {"y": (1,)}, [(-1, 3)], [(1.5,)], (2, 5)])
def test_wrong_input_shapes_are_refused(shapes):
    with pytest.raises(InputError):
        Interpreter(quantized_relu(), input_shapes=shapes)


def test_the_callers_arrays_are_its_own(engine):
    net = load(quantized_relu(), engine)
    x = np.int8([[-9, 0, 9]])
    (first,) = net.run(x)
    (second,) = net.run(-x)
    assert (x.tolist(), first.tolist(), second.tolist()) == ([[-9, 0, 9]], [[-2, 0, 9]], [[9, 0, -2]])
    assert first.flags.writeable


def test_inputs_may_be_strided_read_only_or_big_endian(engine):
    net = load(difference(), engine)
    a, b = f32([[1, 2, 3], [4, 5, 6]])[::-1, ::2], np.broadcast_to(f32(1), (2, 2))
    for first in (a, np.asfortranarray(a), a.astype(">f4")):
        assert net.run(first, b)[0].tolist() == [[3, 5], [0, 2]]
        assert net.run_batch([(first, b)])[0].tolist() == [[[3, 5], [0, 2]]]


def test_trace_gives_tensors_that_are_later_overwritten(engine):
    x, negated, y = floats(2, name="x"), floats(2, name="x"), floats(2, name="")
    net = load(build_model(Graph([Op("NEG", [x], [negated]), Op("RELU", [negated], [y])], [x], [y])), engine)
    traced = {name: value.tolist() for name, value in net.trace(f32([1, -2])).items()}
    assert list(traced.items()) == [("x", [1, -2]), ("x#1", [-1, 2]), ("#2", [0, 2])]


@pytest.mark.parametrize("threads", [1, 3, 50])
def test_a_batch_equals_tflm_sample_by_sample(engine, threads):
    samples = pictures(20)
    expected = np.array([y for (y,) in tflm(DIGITS, [[x] for x in samples])])
    net = load(DIGITS, engine)
    for given in (samples, iter(samples), np.asfortranarray(samples)):
        np.testing.assert_array_equal(net.run_batch(given, threads)[0], expected, strict=True)


def test_each_sample_starts_from_reset_state_and_leaves_the_callers_alone(engine):
    net = load(running_total(), engine)
    net.run(f32([10, 20]))
    samples = np.arange(16, dtype=np.float32).reshape(8, 2)
    np.testing.assert_array_equal(net.run_batch(samples, threads=2)[0], samples)
    assert net.run(f32([1, 1]))[0].tolist() == [11, 21]
    net.reset()
    assert net.run(f32([1, 1]))[0].tolist() == [1, 1]


def test_a_batch_takes_several_inputs_or_no_samples(engine):
    net = load(difference(), engine)
    a, b = f32([[5, 7]]), f32([[1, 2]])
    assert net.run_batch([(a, b), {"a": b, "b": a}], threads=2)[0].tolist() == [[[4, 5]], [[-4, -5]]]
    assert net.run_batch([])[0].shape == (0, 1, 2)
    with pytest.raises(InputError, match="sample 1: the model takes 2 inputs"):
        net.run_batch([(a, b), a])
    with pytest.raises(InputError, match="threads must be"):
        net.run_batch([(a, b)], threads=0)


def test_an_error_inside_a_run_leaves_the_interpreter_usable(engine):
    net = load(one_op_model("GATHER", [const([1.0, 2.0]), T(np.int32, (1,))], floats(1)), engine)
    with pytest.raises(InputError, match=r"operator 0 \(GATHER\)"):
        net.run(np.int32([2]))
    with pytest.raises(InputError, match=r"operator 0 \(GATHER\)"):
        net.run_batch(np.int32([[0]] * 30 + [[7]]), threads=2)
    assert net.run(np.int32([1]))[0].tolist() == [2]


def test_one_error_lists_everything_unsupported():
    x = [floats(2) for _ in range(5)]
    names = ["Mystery", "RELU", "Riddle", "Mystery"]
    model = build_model(Graph([Op(name, [x[i]], [x[i + 1]]) for i, name in enumerate(names)], x[:1], x[-1:]))
    with pytest.raises(UnsupportedError) as raised:
        Interpreter(model)
    assert str(raised.value).splitlines() == [
        "the model cannot run:",
        "  Mystery: no such custom operator is known (operator 0, 3)",
        "  Riddle: no such custom operator is known (operator 2)",
    ]


@pytest.mark.skipif(not extension.instruction_sets(), reason="the C core is not built")
def test_the_instruction_set_may_be_chosen(monkeypatch):
    monkeypatch.setenv("ONERT_PY_ISA", "portable")
    assert (Interpreter(DIGITS).backend, Interpreter(DIGITS).isa) == ("native", "portable")
    monkeypatch.setenv("ONERT_PY_ISA", "mmx")
    with pytest.raises(UnsupportedError, match="ONERT_PY_ISA is 'mmx', but this CPU offers portable"):
        Interpreter(DIGITS)
    assert Interpreter(DIGITS, backend="numpy").isa is None


def test_without_the_c_core_only_an_explicit_request_fails(monkeypatch):
    monkeypatch.setattr("onert_py.executor.extension.extension", lambda: None)
    assert Interpreter(DIGITS).backend == "numpy"
    with pytest.raises(UnsupportedError, match="without a C compiler"):
        Interpreter(DIGITS, backend="native")
    with pytest.raises(InputError, match="one of auto, native, numpy"):
        Interpreter(DIGITS, backend="gpu")
