"""A model on the host's build of the serving loop gives what it gives in Python."""

import copy
import subprocess
import sys

import numpy as np
import pytest

from onert_py import InputError, Interpreter, UnsupportedError
from onert_py.analysis import compare_layers, profile_model
from onert_py.base.arrays import INT8, INT32
from onert_py.data.inputs import random_inputs
from onert_py.export import compile_image
from onert_py.export.interpreter.serving import Command
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.control import assign, handle, read
from tests.support.models import Graph, Op, T, build_model, one_op_model
from tests.support.networks import counting_loop, floats, running_total
from tests.support.row_networks import random_network
from tests.support.small_networks import NETWORKS, inverted_residuals, lenet
from tests.support.table import assert_matches

DIGITS, TOYS = MODELS / "digits.tflite", MODELS / "toys"
ONES = np.ones(2, np.float32)


def assert_runs_as_here(model, wire):
    there, here = Interpreter(model, port=wire.port), Interpreter(model)
    for seed in range(2):
        inputs = random_inputs(here.inputs, seed)
        assert_matches(there.run(*inputs), here.run(*inputs))
    assert Command.RUN in wire.commands


@pytest.mark.parametrize("network", NETWORKS)
def test_a_network(board, network):
    model, wire = network(INT8), board()

    assert_runs_as_here(model, wire)
    assert compare_layers(model, port=wire.port).first_divergence is None


def test_a_loop(board):
    port = board().port

    assert Interpreter(counting_loop(), port=port).run(np.int32(40)) == [40]
    assert (
        compare_layers(counting_loop(), inputs=[np.array(40, np.int32)], port=port).layers[-1].op == "WHILE"
    )


def test_each_interpreter_keeps_its_own_state_on_one_board(board):
    port = board().port
    first, second = (Interpreter(running_total(), port=port) for _ in range(2))

    assert [net.run(ONES)[0][0] for net in (first, first, second, first, second)] == [1, 2, 1, 3, 2]
    assert first.run_batch([ONES, 2 * ONES])[0].tolist() == [[1, 1], [2, 2]]
    assert first.run(ONES)[0][0] == 4
    twin = copy.deepcopy(first)
    assert [net.run(ONES)[0][0] for net in (twin, first)] == [5, 5]
    first.reset()
    assert [net.run(ONES)[0][0] for net in (first, twin)] == [1, 6]


def test_an_open_axis_takes_any_size(board):
    model = one_op_model("RELU", [T(np.float32, (1, 2), signature=(-1, 2))], T(np.float32, (1, 2)))
    net = Interpreter(model, port=board().port)

    for rows in (3, 1, 0):
        assert net.run(np.full((rows, 2), 2, np.float32))[0].tolist() == [[2, 2]] * rows


def test_a_failed_run_names_its_operator(board):
    model = one_op_model("GATHER", [T(INT8, (3,)), T(INT32, (1,))], T(INT8, (1,)))
    net, values = Interpreter(model, port=board().port), np.arange(3, dtype=INT8)

    with pytest.raises(InputError, match=r"GATHER.*out of range"):
        net.run(values, np.int32([3]))
    assert net.run(values, np.int32([2])) == [2]


def test_an_image_that_is_still_there_is_not_sent_again(board):
    wire = board()
    assert_runs_as_here(DIGITS, wire)
    wire.commands.clear()

    invoke("run", DIGITS, "--port", wire.port)

    assert 0 < wire.commands.count(Command.WRITE) < 5


def test_a_model_runs_by_rows_if_only_that_fits(board, runtime):
    model = inverted_residuals(INT8)
    fastest, least = (compile_image(model, runtime=runtime, ram=ram) for ram in (None, "min"))
    memory = len(least.content) + least.arena_bytes
    assert memory < len(fastest.content) + fastest.arena_bytes
    wire = board(memory)

    assert_runs_as_here(model, wire)
    timed = profile_model(model, port=wire.port)
    assert timed.is_shrunk and sum(each.cycles for each in timed.operators) == timed.cycles
    assert all(each.cycles for each in timed.operators if each.macs)
    assert compare_layers(model, port=wire.port).first_divergence is None


@pytest.mark.parametrize("share", [None, 0.8, "min"])
def test_a_linked_model_needs_only_its_arena(board, runtime, tmp_path, share):
    model = inverted_residuals(INT8)
    ram = int(share * compile_image(model, runtime=runtime).arena_bytes) if share == 0.8 else share
    image = compile_image(model, tmp_path / "image", runtime=runtime, ram=ram)
    wire = board(image.arena_bytes, linked=[tmp_path / "image"])

    assert_runs_as_here(model, wire)
    assert profile_model(model, port=wire.port).is_linked


def test_another_model_does_not_pass_for_the_linked_one(board, runtime, tmp_path):
    compile_image(random_network(0), tmp_path / "image", runtime=runtime)

    assert_runs_as_here(DIGITS, board(linked=[tmp_path / "image"]))
    with pytest.raises(UnsupportedError, match="the linked image is of another"):
        assert_runs_as_here(DIGITS, board(1024, linked=[tmp_path / "image"]))
    with pytest.raises(UnsupportedError, match="the linked model's arena takes"):
        assert_runs_as_here(random_network(0), board(16, linked=[tmp_path / "image"]))


def test_a_model_that_is_too_large_says_what_to_do(board):
    with pytest.raises(UnsupportedError, match=r"was given 1,024\. Give it more, or link the model"):
        assert_runs_as_here(DIGITS, board(1024))


@pytest.mark.parametrize(
    "arguments",
    [
        (DIGITS, "-i", MODELS / "samples/7"),
        (TOYS / "fruit.tflite", "-i", TOYS / "fruit/images/two.png", "--decode", "fomo"),
        (TOYS / "beep.json", "-i", TOYS / "sounds/beep_beep/late.flac"),
    ],
)
def test_run_prints_what_it_prints_here(board, arguments):
    wire = board()

    assert (
        invoke("run", *arguments, "--port", wire.port, "--baud", 9600).stdout
        == invoke("run", *arguments).stdout
    )
    assert Command.RUN in wire.commands


def test_a_linked_detector_is_decoded_here(board, runtime, tmp_path):
    model, data = TOYS / "fruit.tflite", (TOYS / "fruit", "--task", "detection")
    image = compile_image(model, tmp_path / "image", runtime=runtime)
    wire = board(image.arena_bytes, linked=[tmp_path / "image"])

    there, here = invoke_json("eval", model, *data, "--port", wire.port), invoke_json("eval", model, *data)

    assert there["f1"] == here["f1"] > 0.5
    assert Command.RUN in wire.commands


def test_signatures_share_their_state_on_the_board(board):
    def updating(op):
        (declared, variable), x, old, new = handle("total"), floats(2), floats(2), floats(2)
        ops = [declared, read(variable, old), Op(op, [old, x], [new]), assign(variable, new)]
        return Graph(ops, [x], [new], signature=op)

    net = Interpreter(build_model(updating("ADD"), updating("SUB")), port=board().port)

    totals = [net.signature(op).run(ONES)[0][0] for op in ("ADD", "ADD", "ADD", "SUB", "SUB", "ADD")]
    assert totals == [1, 2, 3, 2, 1, 2]


def test_eval_runs_each_sample_on_the_board(board):
    wire, arguments = board(), (DIGITS, MODELS / "samples")

    there, here = invoke_json("eval", *arguments, "--port", wire.port), invoke_json("eval", *arguments)

    assert there["accuracy"] == here["accuracy"]
    assert wire.commands.count(Command.RUN) >= len(list(MODELS.glob("samples/*/*.png"))) > 0


@pytest.mark.parametrize("cycles_per_call", [100, 3_000_000_000])
def test_profile_gives_the_boards_cycles_even_if_its_counter_wraps(board, cycles_per_call):
    port = board(cycles_per_call=cycles_per_call).port

    timed = invoke_json("profile", DIGITS, "--port", port, "--clock", "1MHz")

    layers = [each["cycles"] for each in timed["operators"] if each["macs"]]
    assert len(layers) > 1 and set(layers) == {cycles_per_call}
    assert timed["cycles"] == sum(each["cycles"] for each in timed["operators"])
    assert timed["milliseconds"] == timed["cycles"] / 1000
    assert f"{timed['cycles']:,} cycles per run" in invoke("profile", DIGITS, "--port", port).stdout


def test_profile_needs_a_counter(board):
    assert (
        "counted no cycles"
        in invoke("profile", DIGITS, "--port", board(cycles_per_call=0).port, status=1).output
    )


@pytest.mark.parametrize("call", [1, 2, 3])
def test_compare_names_the_operator_that_went_wrong(board, tmp_path, call):
    (model := tmp_path / "model.tflite").write_bytes(lenet(INT8))
    sound = board(cycles_per_call=1).port
    callers = [x.index for x in profile_model(model, port=sound).operators for _ in range(x.cycles)]

    found = invoke_json("compare", model, "--port", board(faulty_call=call).port, status=1)[
        "first_divergence"
    ]

    assert (found["operator"], found["is_inherited"]) == (callers[call - 1], False)
    assert "The board agrees" in invoke("compare", model, "--port", sound).stdout


@pytest.mark.parametrize("command", ["run", "profile", "compare"])
def test_a_baud_rate_needs_a_port(command):
    others = [MODELS / "digits_float.tflite"] * (command == "compare")

    assert "a baud rate" in invoke(command, DIGITS, *others, "--baud", 9600, status=1).output


def test_only_a_port_needs_pyserial(tmp_path):
    program = f"""
import sys
sys.modules["serial"] = None
import onert_py
assert not [name for name in sys.modules if name.startswith(("onert_py.board", "onert_py.export"))]
import onert_py.cli.profile, onert_py.cli.compare
onert_py.Interpreter({str(DIGITS)!r}, port={str(tmp_path / "port")!r})
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert "UnsupportedError: a serial port needs pyserial" in result.stderr
