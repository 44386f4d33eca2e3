"""The options that say what a model is fitted to. Every command that plans for a chip shares them."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def byte_count(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMG])I?)?B?", text.upper())
    if match is None:
        raise click.BadParameter(f"{text!r} is not a size such as 50000, 64K or 1.5M")
    return int(Fraction(match[1]) * _UNITS[match[2] or ""])


def _ram(text: str) -> int | str:
    return "min" if text.lower() == "min" else byte_count(text)


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]{1,18}(,[0-9]{1,18})*", text):
        raise click.BadParameter(f"{text!r} is not a list of sizes, such as 1,49,10,1")
    return tuple(map(int, text.split(",")))


input_shape_option = click.option(
    "--input-shape",
    "input_shapes",
    type=_shape,
    metavar="N,N,...",
    multiple=True,
    help="In place of the file's shape; repeat it for each input, in order.",
)

ram_option = click.option(
    "--ram",
    type=_ram,
    metavar="SIZE|min",
    help="Run layers a few rows at a time: the fastest schedule that fits, or the smallest.",
)
push_rows_option = click.option(
    "--push-rows",
    is_flag=True,
    help="Take the first input a row at a time, so that it is never whole in RAM.",
)

step_work_option = click.option(
    "--step-work",
    type=click.IntRange(min=1),
    metavar="N",
    help="Add a call that runs a piece of the model and returns: about N multiply-adds at most.",
)

# Each gives the keyword of its own name to `export_c` and `measure_on_target`.
_FITTING_OPTIONS = [
    ram_option,
    push_rows_option,
    click.option("--flash", type=byte_count, metavar="SIZE", help="Give up speed to fit this much flash."),
    input_shape_option,
]


def fitting_options(command: Command) -> Command:
    for option in reversed(_FITTING_OPTIONS):
        command = option(command)
    return command
