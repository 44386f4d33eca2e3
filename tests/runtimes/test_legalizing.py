"""`convert --for`: each legalized model goes to the TFLM wheel, and must give what the original means."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import tests.cases  # noqa: F401
from onert_py import InputError, Interpreter, OnertError
from onert_py.analysis import check_model, convert_model, embed_plan
from onert_py.analysis.legalizing import legalized
from onert_py.compiler.loaded import LoadedModel
from onert_py.formats import read_model
from onert_py.formats.dialects import CIRCLE, TFLITE
from tests.fuzzing.files import damaged
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.models import Graph, Op, T, build_model, const, one_op_model
from tests.support.table import ENTRIES, SEEDS, assert_matches, random_inputs
from tests.support.tflm_probe import probe

RNG = np.random.default_rng(14)
STEPS = {"stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1, "padding": 1}


def f32(*shape, **more):
    return T(np.float32, shape, **more)


def s8(*shape, scale=0.05, zero=3):
    return T(np.int8, shape, scale, zero)


def floats(*shape, dtype=np.float32):
    return const(RNG.normal(0, 0.3, shape).astype(dtype))


def quantized(*shape, scale=0.01, dtype=np.int8, **more):
    return const(RNG.integers(0, 100, shape).astype(dtype), scale=scale, **more)


def chain(*ops, inputs=None, **more):
    return build_model(Graph(list(ops), inputs or ops[0].inputs[:1], ops[-1].outputs, "main"), **more)


def float16_weights():
    x, weights = f32(1, 4), f32(3, 4)
    widen = Op("DEQUANTIZE", [floats(3, 4, dtype=np.float16)], [weights])
    return chain(widen, Op("FULLY_CONNECTED", [x, weights, None], [f32(1, 3)]), inputs=[x])


def uint8_network():
    x, hidden, y = (
        T(np.uint8, (1, 8), 0.02, 120),
        T(np.uint8, (1, 4), 0.05, 128),
        T(np.uint8, (1, 4), 1 / 256),
    )
    weights = quantized(4, 8, dtype=np.uint8, zero_point=50)
    return chain(
        Op("FULLY_CONNECTED", [x, weights, None], [hidden]), Op("SOFTMAX", [hidden], [y], {"beta": 1.0})
    )


def dilated_conv_1d():
    """As the converter writes it for an open batch: the inner shapes are those of a batch of one."""
    x, blocked, image, result, rows = s8(1, 9, 2), s8(1, 7, 2), s8(1, 1, 7, 2), s8(1, 1, 5, 3), s8(1, 5, 3)
    return chain(
        Op("SPACE_TO_BATCH_ND", [x, const([2]), const([[2, 3]])], [blocked]),
        Op("EXPAND_DIMS", [blocked, const(-3)], [image]),
        Op("CONV_2D", [image, quantized(3, 1, 3, 2, scale=[0.001, 0.002, 0.003]), None], [result], STEPS),
        Op("RESHAPE", [result, const([-1, 5, 3])], [rows]),
        Op("BATCH_TO_SPACE_ND", [rows, const([2]), const([[0, 1]])], [s8(1, 9, 3)]),
    )


def loop(is_fixed):
    """Each iteration takes a longer slice, whose size the file cannot state."""
    count, total = (lambda: T(np.int32, (1,))), (lambda: f32(1))
    x, limit = f32(4), const([4]) if is_fixed else count()
    outputs, tested, taken = ([count(), count(), total(), f32(4)] for _ in range(3))
    goes_on, iteration, part, added, result = T(bool, (1,)), count(), f32(1, signature=[-1]), total(), total()
    options = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    body = [
        Op("ADD", [taken[0], const([1])], [iteration]),
        Op("SLICE", [taken[3], const([0]), iteration], [part]),
        Op("SUM", [part, const([0])], [added], {"keep_dims": True}),
        Op("ADD", [taken[2], added], [result]),
    ]
    main = Op("WHILE", [const([0]), limit, const([0.0]), x], outputs, options)
    return build_model(
        Graph([main], [x] if is_fixed else [x, limit], [outputs[2]], "main"),
        Graph([Op("LESS", tested[:2], [goes_on])], tested, [goes_on]),
        Graph(body, taken, [iteration, taken[1], result, taken[3]]),
    )


def collecting_loop(iterations=40):
    """As Keras writes a layer that returns its sequence."""

    def index(*shape):
        return T(np.int32, shape)

    x, (outputs, tested, taken) = (
        f32(iterations, 2),
        ([index(), f32(iterations, 2), f32(iterations, 2)] for _ in range(3)),
    )
    iteration, rows, source = taken
    after, goes_on, row, result = index(), T(bool, ()), f32(1, 2), f32(iterations, 2)
    at, then, size, begin = index(1), index(1), index(2), index(2)
    head, tail = (f32(1, 2, signature=[-1, 2]) for _ in range(2))
    body = [
        Op("ADD", [iteration, const(1)], [after]),
        Op("RESHAPE", [iteration, const([1])], [at]),
        Op("RESHAPE", [after, const([1])], [then]),
        Op("GATHER", [source, at], [row], {"axis": 0}),
        Op("CONCATENATION", [at, const([-1])], [size], {"axis": 0}),
        Op("CONCATENATION", [then, const([0])], [begin], {"axis": 0}),
        Op("SLICE", [rows, const([0, 0]), size], [head]),
        Op("SLICE", [rows, begin, const([-1, -1])], [tail]),
        Op("CONCATENATION", [head, row, tail], [result], {"axis": 0}),
    ]
    options = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    return build_model(
        Graph(
            [Op("WHILE", [const(0), floats(iterations, 2), x], outputs, options)], [x], [outputs[1]], "main"
        ),
        Graph([Op("LESS", [tested[0], const(iterations)], [goes_on])], tested, [goes_on]),
        Graph(body, taken, [after, result, source]),
    )


def arg_max_then_gather():
    x, best = f32(2, 5), T(np.int64, (2,))
    return chain(
        Op("ARG_MAX", [x, const(-1)], [best], {"output_type": 4}),
        Op("GATHER", [floats(5, 3), best], [f32(2, 3)], {"axis": 0}),
    )


def dense(x, weights, y, **options):
    return one_op_model("FULLY_CONNECTED", [x, weights, None], y, keep_num_dims=False, **options)


# The model, words of one change, and how many steps its integers may move: None if it must be exact.
KINDS = {
    "float16": (float16_weights(), "float16 weights", None),
    "int4 per channel": (
        dense(s8(2, 3), const(np.int8([[1, -8, 7], [2, 3, -4]]), scale=[0.1, 0.2], stored="INT4"), s8(2, 2)),
        "1x1 convolution",
        None,
    ),
    "hybrid": (
        one_op_model(
            "CONV_2D",
            [f32(1, 2, 2, 3), quantized(2, 1, 1, 3), None],
            f32(1, 2, 2, 2),
            dialect="circle",
            **STEPS,
        ),
        "weights in float32",
        0,
    ),
    "negative axes": (one_op_model("TRANSPOSE", [s8(2, 3), const([-1, 0])], s8(3, 2)), "from 0", None),
    "int64 indices": (
        one_op_model("GATHER", [s8(4, 2), const(np.int64([3, -1, 0]))], s8(3, 2), axis=0),
        "int32 indices",
        None,
    ),
    "int64 within": (arg_max_then_gather(), "int32 in place of int64", None),
    "fused TANH": (
        dense(f32(1, 4), floats(3, 4), f32(1, 3), fused_activation_function=4),
        "of its own",
        None,
    ),
    "fused TANH on int8": (
        dense(
            s8(9, 4),
            quantized(3, 4, scale=0.002),
            s8(9, 3, scale=1 / 128, zero=0),
            fused_activation_function=4,
        ),
        "on int16",
        1,
    ),
    "unlike scales": (
        one_op_model("CONCATENATION", [s8(9), s8(9, scale=0.02, zero=-5)], s8(18), axis=0),
        "Requantized its inputs",
        None,
    ),
    "composed": (one_op_model("GELU", [f32(64)], f32(64)), "Composed", 0),
    "in float": (one_op_model("EXP", [s8(256)], s8(256, scale=0.1, zero=-128)), "between DEQUANTIZE", 1),
    "uint8": (uint8_network(), "in place of uint8", 1),
    "dilated Conv1D": (dilated_conv_1d(), "one dilated convolution", None),
    "long WHILE": (collecting_loop(), "DYNAMIC_UPDATE_SLICE", None),
    "WHILE": (loop(is_fixed=True), "Unrolled", None),
}


def seeded_inputs(model, seed=0):
    return random_inputs(np.random.default_rng(seed), model)


def ends(content):
    net = Interpreter(content)
    return [vars(spec) | {"open_axes": ()} for spec in (*net.inputs, *net.outputs)], net.signatures


def results(content, runs, **options):
    net = Interpreter(content, backend="numpy", **options)
    return [net.run(*inputs) for inputs in runs]


def assert_close(got, wanted, steps=0, label=""):
    for ours, theirs in zip(got, wanted, strict=True):
        assert_matches([y.ravel() for y in ours], [y.ravel() for y in theirs], steps, label)


@pytest.mark.parametrize("target", ["tflm", "tflm-cmsis-nn"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_wheel_gives_what_the_original_means(tmp_path, kind, target):
    model, words, steps = KINDS[kind]
    runs = [seeded_inputs(model, seed) for seed in range(2)]

    mending = convert_model(model, tmp_path / "m.tflite", target=target).mending
    content = (tmp_path / "m.tflite").read_bytes()

    assert not check_model(model, target).runs and check_model(content, target).runs
    assert any(words in change.summary for change in mending.changes)
    assert mending.is_exact == (steps is None) and mending.runs
    assert ends(content) == ends(model)
    assert_close(probe(content, runs).outputs, results(model, runs), steps or 0)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "uint8"])
def test_the_same_models_are_legalized_for_onert_micro(kind):
    model, runs = KINDS[kind][0], [seeded_inputs(KINDS[kind][0])]

    content, mending, _ = legalized(LoadedModel(model), "onert-micro", CIRCLE)

    assert not mending.blockers and read_model(content).format == "circle"
    assert_close(results(content, runs, like="onert-micro"), results(model, runs), 1)


def is_plain(entry):
    """Of a type that models use, and with values that are in range for a rewrite through floats."""
    return str(entry.dtype) in ("float32", "int8") and not any(
        words in str(entry) for words in ("plain_numbers", "plain_integers", "hybrid", "POW", "lstm")
    )


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.slow
def test_drawn_models_are_legalized_rightly_or_not_at_all(seed):
    entries, count = list(filter(is_plain, ENTRIES)), 0
    for place in np.random.default_rng(seed).permutation(len(entries))[:60]:
        case = entries[place].draw(seed)
        content, mending, _ = legalized(LoadedModel(case.model), "tflm", TFLITE)
        if mending.changes and not mending.blockers:
            real = probe(content, case.runs)
            assert real, entries[place]
            wanted = results(case.model, case.runs)
            assert_close(real.outputs, wanted, 0 if mending.is_exact else 2, str(entries[place]))
            count += 1
    assert count >= 5


def test_int64_indices_from_the_caller_are_found_without_a_cast():
    model = one_op_model("GATHER", [floats(700, 2), T(np.int64, (9,))], f32(9, 2), axis=0)
    runs = [[np.int64([0, 1, 699, -1, -700, 455, 456, 17, 17])]]

    content, mending, _ = legalized(LoadedModel(model), "tflm", TFLITE)

    assert mending.is_exact
    assert_close(probe(content, runs).outputs, results(model, runs))


def test_an_unrolled_layer_keeps_its_state_between_runs():
    state = f32(1, 3, is_variable=True)
    inputs = [f32(1, 2, 4), floats(3, 4), floats(3, 3), floats(3), state]
    model = one_op_model("UNIDIRECTIONAL_SEQUENCE_RNN", inputs, f32(1, 2, 3), fused_activation_function=4)
    runs = [seeded_inputs(model)] * 3

    content, _, _ = legalized(LoadedModel(model), "tflm", TFLITE)

    assert not np.allclose(*results(model, runs)[:2])
    assert_close(probe(content, runs).outputs, results(model, runs))
    assert legalized(LoadedModel(model), "onert-micro", CIRCLE)[1].blockers


@pytest.mark.parametrize("encoding", ["appended", "sparse", "lookup table"])
def test_encoded_constants_are_stored_plain(encoding):
    """The loader has decoded them, so only their label tells them apart."""
    loaded = LoadedModel(dense(f32(1, 4), floats(3, 4), f32(1, 3)))
    (graph,) = loaded.model.subgraphs
    tensors = tuple(x if x.data is None else replace(x, encoding=encoding) for x in graph.tensors)
    loaded.model = loaded.configurer.model = replace(
        loaded.model, subgraphs=(replace(graph, tensors=tensors),)
    )

    content, mending, _ = legalized(loaded, "tflm", TFLITE)

    assert len(mending.changes) == 1 and mending.is_exact
    assert not any(x.encoding for x in read_model(content).subgraphs[0].tensors)


def test_a_model_that_runs_keeps_its_bytes(tmp_path):
    done = invoke("convert", MODELS / "digits.tflite", tmp_path / "m.tflite", "--for", "tflm")

    assert "Nothing needed rewriting" in done.stdout
    assert (tmp_path / "m.tflite").read_bytes() == (MODELS / "digits.tflite").read_bytes()


def test_metadata_is_kept_but_not_a_stale_plan(tmp_path):
    x = f32(8)
    (tmp_path / "a.tflite").write_bytes(chain(Op("GELU", [x], [f32(8)]), metadata={"note": b"kept"}))
    planned = embed_plan(tmp_path / "a.tflite")

    content, mending, _ = legalized(LoadedModel(planned), "tflm", TFLITE)

    assert read_model(content).metadata == {"note": b"kept"}
    assert any("embedded plan" in change.summary for change in mending.changes)


def test_the_command_lists_each_change_and_the_differences(tmp_path):
    (tmp_path / "a.tflite").write_bytes(uint8_network())
    arguments = (tmp_path / "a.tflite", tmp_path / "b.cc", "--for", "tflm")

    changes = invoke_json("convert", *arguments)["mending"]["changes"]

    assert {(x["op"], x["places"][0]["operator"]) for x in changes} == {
        ("FULLY_CONNECTED", 0),
        ("SOFTMAX", 1),
    }
    assert "not exact" in invoke("convert", *arguments).stdout


@pytest.mark.parametrize(
    ("model", "op"),
    [
        (one_op_model("ARG_MAX", [f32(2, 5), const(1)], T(np.int64, (2,)), output_type=4), "ARG_MAX"),
        (one_op_model("Unknown", [f32(2)], f32(2)), "Unknown"),
        (loop(is_fixed=False), "SLICE"),
    ],
)
def test_nothing_is_written_if_a_blocker_is_left(tmp_path, model, op):
    (tmp_path / "a.tflite").write_bytes(model)
    (tmp_path / "b.tflite").write_bytes(b"earlier")
    arguments = (tmp_path / "a.tflite", tmp_path / "b.tflite", "--for", "tflm")

    assert {x["op"] for x in invoke_json("convert", *arguments, status=1)["mending"]["blockers"]} == {op}
    assert "Nothing was written" in invoke("convert", *arguments, status=1).stdout
    assert (tmp_path / "b.tflite").read_bytes() == b"earlier"


def test_an_unknown_target_is_refused(tmp_path):
    with pytest.raises(InputError, match="one of tflm, tflm-cmsis-nn, onert-micro, not 'export'"):
        convert_model(MODELS / "digits.tflite", tmp_path / "m.tflite", target="export")


@pytest.mark.parametrize("kind", ["uint8", "dilated Conv1D", "long WHILE", "fused TANH on int8"])
@pytest.mark.slow
def test_a_damaged_model_is_legalized_or_refused(kind):
    for content in damaged(KINDS[kind][0]):
        with suppress(OnertError):
            for target, dialect in (("tflm", TFLITE), ("onert-micro", CIRCLE)):
                result, mending, _ = legalized(LoadedModel(content), target, dialect)
                assert mending.blockers or check_model(result, target).runs
