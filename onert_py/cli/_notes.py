"""How a command read its files, and its warnings, on standard error."""

import threading
from collections import Counter

import click

from onert_py.base.text import printable


def note(message: str) -> None:
    click.echo(printable(message if message.startswith("warning:") else f"note: {message}"), err=True)


class Notes:
    """Gives each note once, at once; and each warning once, with its count, when the block ends."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, message: str) -> None:
        with self._lock:
            if message not in self._counts and not message.startswith("warning:"):
                note(message)
            self._counts[message] += 1

    def __enter__(self) -> "Notes":
        return self

    def __exit__(self, *error: object) -> None:
        for message, count in self._counts.items():
            if message.startswith("warning:"):
                note(message if count == 1 else f"{message} ({count:,} times)")
