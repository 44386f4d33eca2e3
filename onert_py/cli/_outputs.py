"""The check, before a command does its work, that its outputs replace nothing that it reads."""

from collections.abc import Iterable

import click

from onert_py.base.files import FilePath, check_writable
from onert_py.data.arguments import paths_read

_INPUT_PARAMETERS = ("model", "weights", "config", "labels", "against", "front_end")


def check_outputs(*outputs: FilePath | None, data: Iterable[FilePath] = ()) -> None:
    """The inputs are `data`, and the files that the running command's arguments name."""
    given = click.get_current_context().params
    inputs = [*data, *paths_read((), *map(given.get, _INPUT_PARAMETERS))]
    for path in filter(None, outputs):
        check_writable(path, inputs=inputs)
