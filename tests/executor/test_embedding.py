"""Life inside someone else's process: threads, other processes, Ctrl-C and silence."""

import _thread
import copy
import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from onert_py import Interpreter, Limits
from tests.support.models import Graph, Op, build_model, const
from tests.support.networks import MODELS, counting_loop, floats, running_total
from tests.support.table import load, random_values

DIGITS = MODELS / "digits.tflite"
ONES = np.ones(2, np.float32)


@contextmanager
def interrupted():
    """Ctrl-C arrives soon after the block starts, and must end it."""
    # A background job starts with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("is_shared", [True, False])
def test_threads_get_their_own_answers(engine, is_shared):
    nets = [load(DIGITS, engine)] * 4 if is_shared else [load(DIGITS, engine) for _ in range(4)]
    samples = random_values(np.random.default_rng(0), np.int8, (4, 50, *nets[0].inputs[0].shape))

    def answers(net, own):
        return [net.run(x)[0].tolist() for x in own]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, nets, samples)) == list(map(answers, nets, samples))


def test_threads_that_share_state_lose_no_update(engine):
    net = load(running_total(), engine)
    with ThreadPoolExecutor(4) as pool:
        totals = [y[0] for (y,) in pool.map(net.run, [ONES] * 500)]
    assert sorted(totals) == list(range(1, 501))


def test_a_copy_has_the_state_but_does_not_share_it():
    net = Interpreter(running_total())
    net.run(ONES)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert [y.tolist() for (y,) in pool.map(net.run, [ONES, 5 * ONES])] == [[2, 2], [6, 6]]
    assert copy.deepcopy(net).run(ONES)[0].tolist() == net.run(ONES)[0].tolist() == [2, 2]


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_batch(engine, threads):
    # Minutes of work from small samples: each is spread over a large square, and one corner is kept.
    x, square, y = floats(1, 1), floats(1024, 1024), floats(1, 1)
    spread = Op("MUL", [x, const(np.ones(square.shape, np.float32))], [square])
    corner = Op("SLICE", [square, const([0, 0]), const([1, 1])], [y])
    net = load(build_model(Graph([spread, corner], [x], [y])), engine)
    before = threading.active_count()
    with interrupted():
        net.run_batch(np.ones((1_000_000, 1, 1), np.float32), threads)
    assert threading.active_count() == before
    assert net.run(np.float32([[3]]))[0].tolist() == [[3]]


def test_ctrl_c_stops_a_loop(engine):
    net = load(counting_loop(), engine, limits=Limits(while_iterations=1 << 40))
    with interrupted():
        net.run(np.int32(2**31 - 1))
    assert net.run(np.int32(3)) == [3]


def test_the_source_may_change_or_go_after_loading(engine, tmp_path):
    content, path = bytearray(DIGITS.read_bytes()), tmp_path / "model.tflite"
    path.write_bytes(content)
    nets = [load(path, engine), load(content, engine)]
    content[:] = bytes(len(content))
    path.write_bytes(content)
    path.unlink()
    x = random_values(np.random.default_rng(0), np.int8, nets[0].inputs[0].shape)
    for net in nets:
        np.testing.assert_array_equal(net.run(x), Interpreter(DIGITS).run(x))


@pytest.mark.parametrize(
    "run",
    [
        "net = onert_py.Interpreter(model); net.run(numpy.zeros(net.inputs[0].shape, net.inputs[0].dtype))",
        "from onert_py.cli import main; main(['run', model], standalone_mode=False)",
    ],
    ids=["library", "command"],
)
def test_running_a_model_imports_no_heavy_package(run):
    script = f"import sys, numpy, onert_py; model = {str(DIGITS)!r}; {run}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=MODELS.parent).split()
    ours = "analysis board export quantize training compiler.schedule cores.table runtimes.legalize"
    heavy = {"PIL", "rich", "decimal", "onert_py.runtimes.findings", *(f"onert_py.{x}" for x in ours.split())}
    assert "onert_py.ops.layers.convolution" in imported
    assert not heavy & set(imported)


def test_importing_and_running_print_nothing_and_import_no_more_than_they_need():
    script = f"""
import sys, numpy, onert_py
for backend in ("auto", "numpy"):
    net = onert_py.Interpreter({str(MODELS / "digits_float.tflite")!r}, backend=backend)
    net.predict(numpy.full(net.inputs[0].shape, numpy.inf))
assert not {{"click", "rich", "PIL"}} & set(sys.modules)
"""
    ended = subprocess.run([sys.executable, "-Werror", "-c", script], capture_output=True, cwd=MODELS.parent)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")
