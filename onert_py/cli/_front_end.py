"""The options of the commands that size or ship a model together with its front end."""

import functools
from collections.abc import Callable
from typing import Any

import click

from onert_py.cli._reading import chosen_front_end, front_end_options

hop_option = click.option(
    "--hop", type=click.IntRange(min=1), help="Rows of features for each run to add; by default, all."
)


def joined_front_end_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that has a `model` and `limits` a `hop`, and the `front_end` that a flag names."""
    return _with_options(command, follows_manifest=False)


def shipped_front_end_options(command: Callable[..., None]) -> Callable[..., None]:
    """The same, but a wake word's manifest brings its front end even with no flag."""
    return _with_options(command, follows_manifest=True)


def _with_options(command: Callable[..., None], *, follows_manifest: bool) -> Callable[..., None]:
    @front_end_options
    @hop_option
    @functools.wraps(command)
    def with_front_end(
        front_end: str | None, front_end_hop: int | None, rate: int | None, **others: Any
    ) -> None:
        choice = (front_end, [others["model"]], front_end_hop, rate, "auto", others["limits"])
        is_wanted = follows_manifest or front_end or front_end_hop or rate
        command(front_end=chosen_front_end(*choice) if is_wanted else None, **others)

    return with_front_end
