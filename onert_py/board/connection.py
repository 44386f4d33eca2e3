"""A board's memory, which holds one model at a time, and what is done when the board loses it."""

import os
import struct
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.files import FilePath
from onert_py.board.firmware import Firmware, described_firmware, identified_runtime
from onert_py.board.fitting import FittedImage
from onert_py.board.line import Line, LineError, RestartError
from onert_py.errors import BoardError, OnertError
from onert_py.export.interpreter.serving import CHUNK_BYTES, MOST_STEPS, Command
from onert_py.graph import Tensor
from onert_py.graph.step import State

_Result = TypeVar("_Result")

_MOST_TRIES = 4
_RUNNING = -2
# The magic number, checksum, length, core and runtime.
_IDENTIFYING_BYTES = 24
_CHECKED_BYTES_PER_SECOND = 100_000


@dataclass(eq=False)
class ModelState:
    """The host's copy of one interpreter's state, which is kept here while another model has the board."""

    array_of: Callable[[State], Array]
    is_lost: bool = False


class TimedCall(NamedTuple):
    """One call of a kernel."""

    end: int
    """The position after it, in the image's code."""
    cycles: int


class Board:
    """The methods that take an image are for the action that `perform` calls."""

    def __init__(self, line: Line) -> None:
        self._line, self._lock = line, threading.RLock()
        self._firmware: Firmware | None = None
        """None until there is a session."""
        self._loaded: FittedImage | None = None
        self._owner: Callable[[], ModelState | None] = _nobody
        """Whose state is on the board, and newer than the host's copy."""

    def greet(self, baud: int | None) -> None:
        """It may have been flashed again since we last spoke. With no `baud`, the port keeps its speed."""
        with self._lock:
            if baud is not None:
                self._line.set_baud(baud)
            self._retrying(lambda _: self._line.request(Command.DESCRIBE))

    def perform(
        self,
        fit: Callable[[Firmware], FittedImage],
        action: Callable[[FittedImage], _Result],
        state: ModelState | None = None,
    ) -> _Result:
        """Calls `action` with the image loaded, and with `state` or else reset state in its arena."""

        def attempt(firmware: Firmware) -> _Result:
            self._require_known(state)
            fitted = fit(firmware)
            if state is None or self._owner() is not state or self._loaded is not fitted:
                self._save_state()
                self._load(fitted)
                self._restore_state(fitted, state)
            result = action(fitted)
            if state and fitted.image.states:
                self._owner = weakref.ref(state)
            return result

        return self._retrying(attempt)

    def fetch_state(self, state: ModelState) -> None:
        """Brings the host's copy up to date."""
        with self._lock:
            if self._owner() is state:
                self._retrying(lambda _: self._save_state())
            self._require_known(state)

    def drop_state(self, state: ModelState) -> None:
        """The host's copy counts from now on."""
        with self._lock:
            state.is_lost = False
            if self._owner() is state:
                self._owner = _nobody

    def write(self, fitted: FittedImage, tensor: Tensor, value: Array) -> None:
        self._write(fitted.offset(tensor), value.astype(tensor.dtype).tobytes())

    def read(self, fitted: FittedImage, tensor: Tensor) -> Array:
        if tensor.data is not None and not isinstance(tensor, State):
            return tensor.data.copy()
        content = self._read(fitted.offset(tensor), tensor.nbytes)
        return np.frombuffer(content, tensor.dtype).reshape(tensor.shape).copy()

    def reset(self) -> None:
        self._line.request(Command.RESET)

    def invoke(self, fitted: FittedImage) -> tuple[int, int]:
        """The status, and the low 32 bits of the cycles."""
        status, cycles = struct.unpack("<iI", self._line.request(Command.RUN, b"", fitted.longest_seconds))
        return status, cycles

    def step(self, fitted: FittedImage, count: int) -> tuple[int, list[TimedCall]]:
        """Calls up to `count` kernels. The status is 0 unless one of them failed."""
        status, calls = _RUNNING, list[TimedCall]()
        while status == _RUNNING and len(calls) < count:
            wanted = struct.pack("<I", min(count - len(calls), MOST_STEPS))
            answer = self._line.request(Command.STEP, wanted, fitted.longest_seconds)
            (status,) = struct.unpack_from("<i", answer)
            calls += map(TimedCall._make, struct.iter_unpack("<2I", answer[4:]))
        return (0 if status == _RUNNING else status), calls

    def _retrying(self, attempt: Callable[[Firmware], _Result]) -> _Result:
        with self._lock:
            for _ in range(_MOST_TRIES):
                try:
                    return attempt(self._firmware or self._open())
                except RestartError:
                    self._forget()
                except BaseException as error:
                    # After silence or Ctrl-C, nobody knows how far the board got.
                    if isinstance(error, LineError) or not isinstance(error, OnertError):
                        self._forget()
                    raise
        raise BoardError(
            f"the board on {self._line.port} restarted {_MOST_TRIES} times in a row. "
            "Check its watchdog, its power, and that its stack has 3 KB."
        )

    def _open(self) -> Firmware:
        identity = self._line.open_session()
        try:
            runtime = identified_runtime(identity, self._line.port)
        except BoardError:
            # The user will want the port for flashing.
            self._line.close()
            raise
        self._firmware = described_firmware(runtime, self._line.request(Command.DESCRIBE))
        return self._firmware

    def _forget(self) -> None:
        if owner := self._owner():
            owner.is_lost = True
        self._firmware, self._loaded, self._owner = None, None, _nobody

    def _require_known(self, state: ModelState | None) -> None:
        if state and state.is_lost:
            raise BoardError(
                f"the model's state is lost, because the board on {self._line.port} restarted or a run was "
                "cut off. Start again from the first input, after reset() in Python."
            )

    def _load(self, fitted: FittedImage) -> None:
        if self._loaded is fitted:
            return
        self._loaded, start = None, fitted.content[:_IDENTIFYING_BYTES]
        # An earlier command may have left the same image there, and loading checks all of it.
        may_be_there = fitted.is_linked or self._read(0, len(start)) == start
        if not may_be_there or self._load_status(fitted):
            self._write(0, fitted.content[: fitted.sent_bytes])
            if status := self._load_status(fitted):
                raise BoardError(
                    f"the board on {self._line.port} took the image, but refuses it with {status}. "
                    "Check that nothing else uses the memory that onert_serve was given."
                )
        self._loaded = fitted

    def _load_status(self, fitted: FittedImage) -> int:
        size = fitted.sent_bytes
        answer = self._line.request(Command.LOAD, struct.pack("<I", size), size / _CHECKED_BYTES_PER_SECOND)
        return int.from_bytes(answer, "little", signed=True)

    def _save_state(self) -> None:
        if (owner := self._owner()) and (fitted := self._loaded):
            for state in fitted.image.states:
                owner.array_of(state)[...] = self.read(fitted, state)
        self._owner = _nobody

    def _restore_state(self, fitted: FittedImage, saved: ModelState | None) -> None:
        if fitted.image.states:
            self.reset()
        if saved is None:
            return
        for state in fitted.image.states:
            value = saved.array_of(state)
            if value.tobytes() != np.full(state.shape, state.initial, state.dtype).tobytes():
                self.write(fitted, state, value)

    def _write(self, offset: int, content: bytes) -> None:
        for start in range(0, len(content), CHUNK_BYTES):
            chunk = content[start : start + CHUNK_BYTES]
            self._line.request(Command.WRITE, struct.pack("<I", offset + start) + chunk)

    def _read(self, offset: int, count: int) -> bytes:
        spans = ((offset + start, min(count - start, CHUNK_BYTES)) for start in range(0, count, CHUNK_BYTES))
        return b"".join(self._line.request(Command.READ, struct.pack("<2I", *span)) for span in spans)


def _nobody() -> None:
    return None


# A port opens once, so its interpreters share a Board. It closes with the last of them.
_boards = weakref.WeakValueDictionary[tuple[int, str], Board]()
_boards_lock = threading.Lock()


def connect(port: FilePath, baud: int | None) -> Board:
    name = os.fsdecode(port)
    with _boards_lock:
        board = _boards.setdefault((os.getpid(), name), Board(Line(name)))
    board.greet(baud)
    return board
