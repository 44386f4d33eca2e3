"""Loads and runs models in a child process, under caps on memory and time."""

import contextlib
import multiprocessing
import signal
import tempfile
import traceback
import warnings
from typing import NamedTuple

import numpy as np

from onert_py import Interpreter, Limits, OnertError, analysis
from onert_py.analysis.checking import CHECK_TARGETS
from onert_py.executor.extension import instruction_sets
from onert_py.export import export_c

MEMORY_BYTES = 3 << 30
CPU_SECONDS = 20
BACKENDS = ["numpy", "native"] if instruction_sets() else ["numpy"]
TOOLS = "tools"
"""In place of a backend: everything else that reads a model."""


class Outcome(NamedTuple):
    kind: str
    """`ran`, the name of an OnertError, or a fault: `stray exception`, `crash` or `hang`."""
    detail: str = ""

    @property
    def is_fault(self):
        return self.kind in ("stray exception", "crash", "hang")


def exercise(model, backend, limits):
    """Run twice, so that state is read back: on zeros, which are valid indices, and on arbitrary bytes."""
    net = Interpreter(model, backend=backend, limits=limits)
    for entry in (net, *map(net.signature, net.signatures[1:])):
        inputs = [np.zeros(spec.shape, spec.dtype) for spec in entry.inputs]
        entry.predict(*inputs)
        for x in inputs:
            noise = np.random.default_rng(0).integers(0, 2 if x.dtype == bool else 256, x.nbytes, np.uint8)
            x[...] = noise.view(x.dtype).reshape(x.shape)
        entry.run(*inputs)


def apply_tools(model):
    with tempfile.TemporaryDirectory() as folder:
        for tool in (
            lambda: analysis.inspect_model(model, params=True),
            lambda: [analysis.check_model(model, target) for target in CHECK_TARGETS],
            lambda: analysis.report_model(model, "tflm").html("model"),
            lambda: analysis.embed_plan(model, reorder=True),
            lambda: [analysis.convert_model(model, f"{folder}/model.{to}") for to in ("circle", "tflite")],
        ):
            with contextlib.suppress(OnertError):
                tool()
        export_c(model, f"{folder}/c")


class Sandbox:
    """One child serves until it dies."""

    def __init__(self):
        self._child = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._child:
            self._child.kill()
            self._child.join()

    def outcome(self, model, backend):
        if self._child is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._child = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._child.start()
            theirs.close()
        self._pipe.send((model, backend))
        try:
            return self._pipe.recv()
        except EOFError:
            self._child.join()
            status, self._child = self._child.exitcode, None
            return Outcome("hang" if status == -signal.SIGPROF else "crash", f"exit status {status}")


def _serve(pipe):
    import resource  # Windows has none.

    # The cap is on top of what is mapped already, which grows with the number of BLAS threads.
    with open("/proc/self/statm") as sizes:
        cap = int(sizes.read().split()[0]) * resource.getpagesize() + MEMORY_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    warnings.simplefilter("error")
    while True:
        model, backend = pipe.recv()
        # Unhandled, this signal ends the process even inside C.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            if backend == TOOLS:
                apply_tools(model)
            else:
                exercise(model, backend, Limits())
            pipe.send(Outcome("ran"))
        except OnertError as error:
            pipe.send(Outcome(type(error).__name__, str(error)))
        except Exception:
            pipe.send(Outcome("stray exception", traceback.format_exc(limit=-3)))
