"""Runs a model on window after window of a signal, and only on the new rows where that is faster."""

from collections.abc import Sequence

import numpy as np

from onert_py.base.arrays import Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.passes.rewriting import is_pure
from onert_py.errors import OnertError
from onert_py.graph.rows import row_axis
from onert_py.interpreter import EntryPoint, Interpreter
from onert_py.runtimes.roundings import roundings_like
from onert_py.sliding.hop import Hop

# In multiply-adds: about what the host does in the time that the rewrite takes, and a run's extra calls.
REWRITE_MACS, RUN_MACS = 3_000_000_000, 150_000
# A smaller model's whole window takes the host less time than checking and feeding its new rows.
LEAST_MACS = 1_500_000


def may_gain(net: EntryPoint) -> bool:
    """Whether the model is large enough, and gives the same for a window whatever came before it."""
    if not isinstance(net, Interpreter) or net.backend != "native" or net._arguments["custom_operators"]:
        return False
    return len(net.inputs) == 1 and all(map(is_pure, net._program.steps)) and _macs(net) > LEAST_MACS


class OverlappingWindows:
    """`run` gives what the model's own does. It streams once whole windows have cost as much as the change.

    Each window is compared with the last, so one that does not follow by `hop` rows is run whole.
    """

    def __init__(self, net: EntryPoint, hop: int) -> None:
        assert isinstance(net, Interpreter)
        self._net, self._hop, self._whole_macs = net, hop, _macs(net)
        self._streaming: Interpreter | None = None
        self._hop_macs = self._whole_macs
        self._hop_bytes = self._priming_runs = 0
        self._last = b""
        self._is_primed = False
        self._spent = self._could_have_saved = 0

    def run(self, window: Array) -> list[Array]:
        (spec,) = self._net.inputs
        if not self._streams_after(1) or (window.shape, window.dtype) != (spec.shape, spec.dtype):
            return self._net.run(window)
        content, last = window.tobytes(), self._last
        self._last, new = content, self._hop_bytes
        if len(content) != len(last) or content[:-new] != last[new:]:
            self._is_primed, self._could_have_saved = False, 0
        elif self._is_primed:
            return self._feed(content[-new:])
        else:
            self._could_have_saved += self._whole_macs - self._hop_macs
            if self._could_have_saved >= self._priming_runs * self._hop_macs:
                return self._prime(content)
        return self._net.run(window)

    def run_batch(self, samples: Sequence[list[Array]]) -> list[Array]:
        if not self._streams_after(len(samples)):
            return self._net.run_batch(samples)
        return [np.array(values) for values in zip(*(self.run(x) for (x,) in samples), strict=True)]

    def _streams_after(self, windows: int) -> bool:
        before, self._spent = self._spent, self._spent + windows * self._whole_macs
        if before <= REWRITE_MACS < self._spent:
            self._rewrite()
        return self._streaming is not None

    def _rewrite(self) -> None:
        # It imports the writer, which would slow the start of every run.
        from onert_py.sliding.fitting import streaming

        given, (x,) = self._net._arguments, self._net._program.inputs
        limits, like = given["limits"], given.get("like")
        loaded = LoadedModel(
            self._net._content, limits, input_shapes=given["input_shapes"], roundings=roundings_like(like)
        )
        try:
            content, rows, _ = streaming(loaded, Hop(self._hop, row_axis(x)))
            net = Interpreter(content, backend=given["backend"], limits=limits, like=like)
        except OnertError:
            # The kept rows may pass a limit that the whole model is within.
            return
        self._hop_bytes, self._priming_runs = x.nbytes // rows * self._hop, -(-rows // self._hop)
        self._hop_macs = _macs(net) + RUN_MACS
        if self._hop < rows and 3 * self._hop_macs < 2 * self._whole_macs:
            self._streaming = net

    def _prime(self, content: bytes) -> list[Array]:
        """What is fed before the window's first row does not reach its result."""
        size = self._hop_bytes
        filler = content[: -len(content) % size]
        for start in range(0, len(content), size):
            outputs = self._feed((filler + content)[start : start + size])
        self._is_primed = True
        return outputs

    def _feed(self, content: bytes) -> list[Array]:
        assert self._streaming
        (spec,) = self._streaming.inputs
        return self._streaming.run(np.frombuffer(content, spec.dtype).reshape(spec.shape))


def _macs(net: EntryPoint) -> int:
    return sum(stage.macs for stage in net._program.stages)
