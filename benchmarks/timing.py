"""Times several runtimes side by side: one thread each, in alternating bursts in one process."""

import math
import platform
import re
import statistics
import time
from pathlib import Path

import numpy as np

import onert_py
from onert_py.executor.extension import choose_isa

CASES = Path(__file__).parents[2] / "shared" / "conformance" / "cases"
BURST_SECONDS = 0.002


def cpu_name():
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor()


def machine():
    return f"{cpu_name()} with {choose_isa('native')}"


def random_inputs(model):
    rng = np.random.default_rng(0)
    return [
        rng.integers(np.iinfo(x.dtype).min, np.iinfo(x.dtype).max, x.shape, x.dtype)
        if x.scale
        else rng.random(x.shape).astype(x.dtype)
        for x in onert_py.Interpreter(model).inputs
    ]


def ours(model, inputs, backend="native"):
    run = onert_py.Interpreter(model, backend=backend).run
    return lambda: run(*inputs)


def tflm(model, inputs):
    from tflite_micro.python.tflite_micro import runtime

    net = runtime.Interpreter.from_file(str(model), arena_size=1 << 23)
    fed, read = list(enumerate(inputs)), range(len(onert_py.Interpreter(model).outputs))

    def call():
        for position, value in fed:
            net.set_input(value, position)
        net.invoke()
        for position in read:
            net.get_output(position)

    return call


def litert(model, inputs):
    """LiteRT's default path, which is XNNPACK."""
    from ai_edge_litert.interpreter import Interpreter

    net = Interpreter(model_path=str(model), num_threads=1)
    for detail, value in zip(net.get_input_details(), inputs, strict=True):
        if tuple(detail["shape"]) != value.shape:
            net.resize_tensor_input(detail["index"], value.shape)
    net.allocate_tensors()
    fed = [(detail["index"], value) for detail, value in zip(net.get_input_details(), inputs, strict=True)]
    read = [detail["index"] for detail in net.get_output_details()]

    def call():
        for index, value in fed:
            net.set_tensor(index, value)
        net.invoke()
        for index in read:
            net.get_tensor(index)

    return call


def side_by_side(calls, rounds=31):
    """For each named call, its seconds of CPU: the median over bursts that alternate with the others'."""
    lengths = {
        name: max(1, int(BURST_SECONDS / min(_burst(call, 1) for _ in range(3))))
        for name, call in calls.items()
    }
    bursts = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            bursts[name].append(_burst(call, lengths[name]))
    return {name: statistics.median(seconds) for name, seconds in bursts.items()}


def _burst(call, length):
    started = time.process_time()
    for _ in range(length):
        call()
    return (time.process_time() - started) / length


def geometric_mean(ratios):
    return math.exp(statistics.fmean(map(math.log, ratios)))
