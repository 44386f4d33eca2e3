"""Whatever befalls the line or the board ends in a retry or in one message."""

import random
import struct
import threading
from contextlib import nullcontext

import numpy as np
import pytest

from onert_py import BoardError, Interpreter
from onert_py.board import firmware, line
from onert_py.export.interpreter.serving import FLAG, Command, Outcome
from tests.board.test_running import DIGITS, ONES, assert_runs_as_here
from tests.support.commands import invoke
from tests.support.exported import call
from tests.support.networks import running_total


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(line, "_FIRST_WAIT_SECONDS", 0.002)
    monkeypatch.setattr(line, "_LONGEST_WAIT_SECONDS", 0.05)


@pytest.fixture
def impatient(monkeypatch):
    """Call it once the board has nothing more to say."""
    return lambda: monkeypatch.setattr(line, "PATIENCE_SECONDS", 0.2)


def noisy(seed, rate):
    """It loses, changes, repeats and adds bytes."""
    rng = random.Random(seed)

    def spoilt(byte):
        flipped = byte ^ 1 << rng.randrange(8)
        return rng.choice([[], [flipped], [byte, byte], [FLAG, byte], [byte, *b"wifi: connected\r\n"]])

    return lambda data: bytes(x for byte in data for x in (spoilt(byte) if rng.random() < rate else [byte]))


def total(net):
    return net.run(ONES)[0][0]


@pytest.mark.parametrize("seed", range(3))
def test_noise_changes_no_number_and_repeats_no_run(board, seed):
    wire = board()
    wire.to_board, wire.to_host = noisy(seed, 0.003), noisy(-1 - seed, 0.01)
    net = Interpreter(running_total(), port=wire.port, baud=921_600)

    assert [total(net) for _ in range(25)] == list(range(1, 26))
    assert Command.RUN in wire.repeats


def test_an_image_arrives_through_noise(board):
    wire = board()
    wire.to_board, wire.to_host = noisy(0, 0.001), noisy(1, 0.001)

    assert_runs_as_here(DIGITS, wire)


@pytest.mark.parametrize(
    "console",
    [lambda data: data.replace(b"\n", b"\r\n").translate(None, b"\x11\x13"), lambda data: data + data],
    ids=["changes line ends", "says everything twice"],
)
def test_a_console_that(board, console):
    wire = board()
    wire.to_board = wire.to_host = console
    net, values = Interpreter(running_total(), port=wire.port), np.frombuffer(b"\n\r\x11\x3f\x13~}\x3f", "f4")

    assert [net.run(values)[0].tolist() for _ in range(2)] == [values.tolist(), (2 * values).tolist()]


@pytest.mark.parametrize("command", sorted(set(Command) - {Command.STEP}), ids=lambda command: command.name)
def test_a_restart_before_there_is_state_to_lose_is_retried(board, command):
    wire = board()
    wire.restart_at(command)
    net = Interpreter(running_total(), port=wire.port)

    assert [total(net), total(net)] == [1, 2]
    assert (wire.commands + wire.repeats).count(Command.OPEN) > 1


@pytest.mark.parametrize(
    "command", [Command.WRITE, Command.RUN, Command.READ], ids=lambda command: command.name
)
def test_lost_state_stops_every_run_until_a_reset(board, command):
    wire = board()
    net = Interpreter(running_total(), port=wire.port)
    total(net)
    wire.restart_at(command)

    for _ in range(2):
        with pytest.raises(BoardError, match="state is lost"):
            total(net)
    net.reset()
    assert total(net) == 1


def test_state_that_another_model_lost_is_not_forgotten(board):
    wire = board()
    first, second = (Interpreter(running_total(), port=wire.port) for _ in range(2))
    total(first), total(second)
    wire.restart_at(Command.READ)

    assert total(first) == 2
    with pytest.raises(BoardError, match="state is lost"):
        total(second)


def test_a_run_whose_answer_never_came_is_not_built_on(board, impatient, monkeypatch):
    wire = board()
    net = Interpreter(running_total(), port=wire.port)
    total(net)
    wire.commands.clear()
    wire.to_host = lambda data: b"" if Command.RUN in wire.commands else data
    impatient()
    with pytest.raises(BoardError, match="did not answer"):
        total(net)
    monkeypatch.undo()
    wire.to_host = bytes
    with pytest.raises(BoardError, match="state is lost"):
        total(net)


@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_a_run_that_ctrl_c_cut_off_is_undone_or_reported(board, monkeypatch, earlier_runs):
    net, request = Interpreter(running_total(), port=board().port), line.Line.request
    for _ in range(earlier_runs):
        total(net)

    def interrupted(self, command, *arguments):
        answer = request(self, command, *arguments)
        if command is Command.RUN:
            raise KeyboardInterrupt
        return answer

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(line.Line, "request", interrupted)
        total(net)

    with pytest.raises(BoardError, match="state is lost") if earlier_runs else nullcontext():
        assert total(net) == 1


def test_a_profile_survives_a_restart(board):
    wire = board()
    calm = invoke("profile", DIGITS, "--port", wire.port).stdout
    wire.restart_at(Command.STEP)

    assert invoke("profile", DIGITS, "--port", wire.port).stdout == calm


def test_a_board_that_always_restarts_is_given_up(board):
    wire = board()
    wire.restart_at(Command.RUN, times=100)

    assert "restarted 4 times" in invoke("run", DIGITS, "--port", wire.port, status=1).output


def test_a_usb_port_may_go_away_and_come_back(board, impatient):
    wire = board()
    net, x = Interpreter(DIGITS, port=wire.port), np.zeros(Interpreter(DIGITS).inputs[0].shape, np.int8)
    expected = net.run(x)
    wire.unplug()
    (later := threading.Timer(0.1, wire.plug_in)).start()

    np.testing.assert_array_equal(net.run(x), expected)
    later.join()
    wire.unplug()
    impatient()
    with pytest.raises(BoardError, match="went away"):
        net.run(x)


@pytest.mark.parametrize(
    ("answer", "heard"),
    [(lambda data: b"", "It sent nothing"), (bytes, "Its last bytes"), (lambda data: b"x" * 99, "xxx")],
    ids=["silent", "echoing", "babbling"],
)
def test_a_port_with_no_server_gets_one_message(plug, impatient, answer, heard):
    wire = plug("cat")
    wire.to_host = answer
    impatient()

    with pytest.raises(BoardError, match=f"did not answer.*{heard}.*calls onert_serve"):
        Interpreter(DIGITS, port=wire.port)


def test_a_shared_port_keeps_the_last_speed_that_was_given(board):
    termios, wire = pytest.importorskip("termios"), board()

    nets = [Interpreter(running_total(), port=wire.port, baud=baud) for baud in (None, 9600, None)]

    assert termios.tcgetattr(wire.terminal)[4] == termios.B9600
    assert [total(net) for net in nets] == [1, 1, 1]
    assert "is no baud rate" in invoke("run", DIGITS, "--port", wire.port, "--baud", 1 << 40, status=1).output


def test_a_port_that_cannot_be_opened(board, tmp_path):
    (tmp_path / "file").touch()
    for name in ("missing", "file"):
        assert (
            "cannot open the serial port" in invoke("run", DIGITS, "--port", tmp_path / name, status=1).output
        )
    port, alias = board().port, tmp_path / "alias"
    alias.symlink_to(port)
    net = Interpreter(DIGITS, port=port)
    with pytest.raises(BoardError, match="another program is using it"):
        Interpreter(DIGITS, port=alias)
    del net
    assert Interpreter(DIGITS, port=alias).backend == "board"


@pytest.mark.parametrize(
    ("identity", "message"),
    [
        (b"0.0.7 host 8 00 1", "pip install onert-py==0.0.7"),
        (b"%s host 8 00 1" % firmware.version("onert-py").encode(), "another build"),
        (b"\xff", "another build"),
    ],
)
def test_another_builds_firmware_is_refused(identity, message):
    with pytest.raises(BoardError, match=message):
        firmware.identified_runtime(identity, "COM3")


def test_the_loop_stays_in_its_memory_whatever_it_is_asked(runtime):
    rng, edges = random.Random(0), [0, 1, 16, 17, 1008, 1024, 1025, 2**31, 2**32 - 16, 2**32 - 1]
    requests = [line.framed(struct.pack("<2IB", 1, 0, Command.OPEN))]
    for sequence in range(1, 2000):
        payload = struct.pack("<2I", *rng.choices(edges, k=2)) + rng.randbytes(600)
        length = rng.choice([0, 3, 4, 4, 8, 8, 260, 261, 600])
        requests.append(line.framed(struct.pack("<2IB", 1, sequence, rng.randrange(10)) + payload[:length]))

    printed = call([runtime / "board", "1024", "1", "0"], runtime, b"".join(requests))

    answers = filter(None, map(line.unframed, printed.split(bytes([FLAG]))))
    assert {body[8] for body in answers} == {Outcome.DONE, Outcome.REFUSED}
