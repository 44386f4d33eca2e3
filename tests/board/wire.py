"""A program behind a pseudo-terminal, as a board is behind a serial port."""

import os
import select
import subprocess
import threading
import tty

from onert_py.board.line import unframed
from onert_py.export.interpreter.serving import FLAG, HEAD_BYTES


def unchanged(data):
    return data


class Wire:
    """`to_board` and `to_host` may change what passes. `port` is a link, which goes with the wire."""

    def __init__(self, port, command):
        self.port, self.command = port, list(map(str, command))
        self.to_board = self.to_host = unchanged
        self.commands = []
        """That of each request, without its repeats."""
        self.repeats, self._last = [], None
        self.plug_in()

    def plug_in(self):
        self._near, self.terminal = os.openpty()
        tty.setraw(self.terminal)
        os.set_blocking(self._near, False)
        self.port.symlink_to(os.ttyname(self.terminal))
        self._start()
        self._is_plugged, self._unended = True, b""
        self._thread = threading.Thread(target=self._relay)
        self._thread.start()

    def unplug(self):
        if self._is_plugged:
            self.port.unlink()
            self._is_plugged = False
            self._thread.join()
            self._stop()
            os.close(self._near)
            os.close(self.terminal)

    def restart_at(self, command, times=1):
        """The board restarts in place of answering the next requests with this command."""
        seen = len(self.commands)

        def restarting(data):
            nonlocal seen, times
            if times and command in self.commands[seen:]:
                seen, times = len(self.commands), times - 1
                self._stop()
                self._start()
                return b""
            return data

        self.to_host = restarting

    def _start(self):
        self._process = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def _stop(self):
        self._process.kill()
        self._process.communicate()

    def _relay(self):
        while self._is_plugged:
            ready, _, _ = select.select([self._near, self._process.stdout], [], [], 0.02)
            if self._near in ready:
                data = os.read(self._near, 4096)
                *frames, self._unended = (self._unended + data).split(bytes([FLAG]))
                for body in filter(None, map(unframed, frames)):
                    (self.repeats if body == self._last else self.commands).append(body[HEAD_BYTES - 1])
                    self._last = body
                self._process.stdin.write(self.to_board(data))
            elif ready:
                data = self._process.stdout.read(4096)
                assert data, "the board's program ended"
                os.write(self._near, self.to_host(data))
