"""Requests and answers over a serial line that may lose, change or add bytes. See onert_serve.h."""

import errno
import os
import re
import secrets
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress

from onert_py.errors import BoardError, InputError, UnsupportedError
from onert_py.export.interpreter.serving import (
    CHUNK_BYTES,
    DEFAULT_BAUD,
    ESCAPE,
    ESCAPED,
    FLAG,
    FLIP,
    HEAD_BYTES,
    Command,
    Outcome,
)

try:
    import serial
except ImportError:
    raise UnsupportedError("a serial port needs pyserial: pip install 'onert-py[serial]'") from None

# Opening a port restarts many boards, and their boot loaders wait for a second or two.
PATIENCE_SECONDS = 5.0
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS, _POLL_SECONDS = 0.05, 0.25, 0.01
_WRITE_SECONDS = 1.0
_LEAST_TRIES = 10
_BITS_PER_BYTE = 10
_CRC_BYTES = 4
_MOST_FRAME_BYTES = 2 * (HEAD_BYTES + CHUNK_BYTES + _CRC_BYTES)
_QUOTED_BYTES = 60

_SPECIAL = re.compile(b"[%s]" % re.escape(ESCAPED))
_ESCAPE_PAIR = re.compile(re.escape(bytes([ESCAPE])) + b"(.)", re.DOTALL)


class RestartError(BoardError):
    """The board does not know this session, so it has lost its memory."""


class LineError(BoardError):
    """No answer came, so nobody knows whether the board obeyed."""


def framed(body: bytes) -> bytes:
    checked = body + struct.pack("<I", zlib.crc32(body))
    escaped = _SPECIAL.sub(lambda found: bytes([ESCAPE, found[0][0] ^ FLIP]), checked)
    return bytes([FLAG, *escaped, FLAG])


def unframed(between_flags: bytes) -> bytes | None:
    """None if it is damaged, or is no frame."""
    checked = _ESCAPE_PAIR.sub(lambda found: bytes([found[1][0] ^ FLIP]), between_flags)
    body, crc = checked[:-_CRC_BYTES], checked[-_CRC_BYTES:]
    return body if len(body) >= HEAD_BYTES and crc == struct.pack("<I", zlib.crc32(body)) else None


class Line:
    def __init__(self, port: str) -> None:
        self.port, self._process = port, os.getpid()
        self._serial = serial.Serial(
            baudrate=DEFAULT_BAUD, timeout=_POLL_SECONDS, write_timeout=_WRITE_SECONDS, exclusive=True
        )
        self._serial.port = port
        self._session = self._sequence = 0
        self._unended = self._heard = b""

    def set_baud(self, baud: int) -> None:
        if not isinstance(baud, int) or not 0 < baud < 1 << 31:
            raise InputError(f"{baud!r} is no baud rate")
        try:
            self._serial.baudrate = baud
        except (OSError, ValueError):
            # Opening the port again either works or says why not.
            self.close()

    def open_session(self) -> bytes:
        """Gives the runtime's identity."""
        if not self._session:
            self._open_port()
        self._session = 1 + secrets.randbelow(0xFFFFFFFF)
        return self.request(Command.OPEN)

    def _open_port(self) -> None:
        try:
            self._serial.open()
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None)
            reason = os.strerror(number) if number else str(error)
            reason = "another program is using it" if number in (errno.EAGAIN, errno.EBUSY) else reason
            raise LineError(f"cannot open the serial port {self.port}: {reason}") from error

    def close(self) -> None:
        self._serial.close()

    def request(self, command: Command, payload: bytes = b"", work_seconds: float = 0) -> bytes:
        """Repeats it until the answer comes. `work_seconds` is the longest that obeying it may take."""
        if os.getpid() != self._process:
            raise BoardError(f"{self.port} belongs to the process that opened it, which this one is not")
        self._sequence = (self._sequence + 1) & 0xFFFFFFFF
        tag = struct.pack("<2I", self._session, self._sequence)
        frame, self._heard = framed(tag + bytes([command]) + payload), b""
        on_the_wire = (len(frame) + CHUNK_BYTES) * _BITS_PER_BYTE / self._serial.baudrate
        patience = max(PATIENCE_SECONDS, _LEAST_TRIES * on_the_wire) + work_seconds
        deadline, wait, failure = time.monotonic() + patience, _FIRST_WAIT_SECONDS, None
        while time.monotonic() < deadline:
            try:
                for body in self._exchange(frame, wait + on_the_wire):
                    # Anything else is a late answer to an earlier request, or an echo.
                    if body.startswith(tag) and body[len(tag)] >= Outcome.DONE:
                        return self._payload(body, command)
                failure = None
            except (OSError, ValueError) as error:
                # A USB port goes away while its board restarts.
                failure = error
                self.close()
                time.sleep(wait)
            wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
        self.close()
        raise LineError(self._why_unanswered(command, patience, failure))

    def _exchange(self, frame: bytes, seconds: float) -> Iterator[bytes]:
        """Sends the frame, and gives the sound ones that come within the time."""
        if not self._serial.is_open:
            self._serial.open()
        # A busy board may take no bytes.
        with suppress(serial.SerialTimeoutException):
            self._serial.write(frame)
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            received = self._serial.read(self._serial.in_waiting or 1)
            self._heard = (self._heard + received)[-_QUOTED_BYTES:]
            *ended, unended = (self._unended + received).split(bytes([FLAG]))
            self._unended = unended[-_MOST_FRAME_BYTES:]
            yield from filter(None, map(unframed, ended))

    def _payload(self, body: bytes, command: Command) -> bytes:
        outcome = body[HEAD_BYTES - 1]
        if outcome == Outcome.RESTARTED:
            raise RestartError(f"the board on {self.port} restarted")
        if outcome != Outcome.DONE:
            raise LineError(f"the board on {self.port} refused the command {command.name}")
        return body[HEAD_BYTES:]

    def _why_unanswered(self, command: Command, seconds: float, failure: Exception | None) -> str:
        if failure:
            return f"the serial port {self.port} went away, and was not back in {seconds:.0f} s: {failure}"
        heard = f"Its last bytes were {self._heard!r}" if self._heard else "It sent nothing"
        if command is Command.OPEN:
            advice = (
                f"Check that its firmware calls onert_serve on this port, at {self._serial.baudrate} baud."
            )
        elif command in (Command.RUN, Command.STEP):
            advice = "It was running the model, which may have overflowed its stack or be in an endless loop."
        else:
            advice = "Check the cable, or try a lower baud rate."
        return f"the board on {self.port} did not answer in {seconds:.0f} s. {heard}. {advice}"
