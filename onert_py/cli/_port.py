"""The options that run a model on the user's own board."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])

_port_option = click.option(
    "--port", metavar="PORT", help="Run on the board at this serial port, whose firmware calls onert_serve."
)
_baud_option = click.option(
    "--baud", type=click.IntRange(min=1), metavar="N", help="The port's speed.  [default: 115200]"
)


def port_options(command: _Command) -> _Command:
    return _port_option(_baud_option(command))
