"""The options of the commands that size or ship a model together with its front end."""

import functools
from collections.abc import Callable
from typing import Any

import click

from onert_py.cli._device import Command
from onert_py.cli._reading import chosen_front_end, front_end_options


def hop_options(command: Command) -> Command:
    hop = click.option(
        "--hop",
        type=click.IntRange(min=1),
        help="Take only so many new rows of the window in each run, and keep what the others gave.",
    )
    time_axis = click.option(
        "--time-axis", type=int, help="The input's axis that --hop moves along. [default: from the layers]"
    )
    return hop(time_axis(command))


def joined_front_end_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that has a `model` and `limits` a `hop`, and the `front_end` that a flag names."""
    return _with_options(command, follows_manifest=False)


def shipped_front_end_options(command: Callable[..., None]) -> Callable[..., None]:
    """The same, but a wake word's manifest brings its front end even with no flag."""
    return _with_options(command, follows_manifest=True)


def _with_options(command: Callable[..., None], *, follows_manifest: bool) -> Callable[..., None]:
    @front_end_options
    @hop_options
    @functools.wraps(command)
    def with_front_end(
        front_end: str | None, front_end_hop: int | None, rate: int | None, **others: Any
    ) -> None:
        choice = (front_end, [others["model"]], front_end_hop, rate, "auto", others["limits"])
        is_wanted = follows_manifest or front_end or front_end_hop or rate
        command(front_end=chosen_front_end(*choice) if is_wanted else None, **others)

    return with_front_end
