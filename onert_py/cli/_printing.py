"""What the commands share: their common arguments, JSON, and tables in which a model's text stays text."""

import functools
import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from onert_py.base.text import printable, printable_lines, shortened

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

_WIDTH_OF_A_PIPE = 140
_LONGEST_NAME = 48


def model_argument(command: Callable[..., None]) -> Callable[..., None]:
    """MODEL, which carries --weights with it."""

    @click.argument("model", type=click.Path())
    @click.option("--weights", type=click.Path(), metavar="X.wof", help="A weights-only file for the model.")
    @functools.wraps(command)
    def with_model(model: str, weights: str | None, **others: Any) -> None:
        if weights is not None:
            from onert_py.formats.source import WithWeights

            model = WithWeights(model)
            model.weights = Path(weights)
        command(model=model, **others)

    return with_model


def print_json(result: Any) -> None:
    """`result` is a dataclass, or a list of them."""
    click.echo(json.dumps(result, default=asdict, indent=2, allow_nan=False))


def print_line(text: str = "", **style: Any) -> None:
    click.secho(printable(text), **style)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[str] = ()
) -> None:
    """The columns named in `numbers` are set to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        is_number = heading in numbers
        table.add_column(
            Text(_cell(heading)), justify="right" if is_number else "left", overflow="fold", no_wrap=is_number
        )
    for row in rows:
        table.add_row(*(Text(_cell(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_PIPE
    console.print()
    console.print(table)


def _cell(text: str) -> str:
    """A word that is too long is a tensor's name. --json has it whole."""
    return re.sub(r"\S+", lambda word: shortened(word[0], _LONGEST_NAME), printable_lines(text))


def print_arena(arena_bytes: int, state_bytes: int) -> None:
    state = f", of which {state_bytes:,} are state" if state_bytes else ""
    print_line(f"RAM: the arena takes {arena_bytes:,} bytes{state}. Allow 2 KB of stack as well.")
