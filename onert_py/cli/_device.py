"""The options that say what a model is fitted to. Every command that plans for a chip shares them."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from onert_py.base import units
from onert_py.errors import InputError
from onert_py.runtimes.tflm import TFLM_TARGETS

Command = TypeVar("Command", bound=Callable[..., Any])

_Value = TypeVar("_Value")

# Every command knows every target's name. One that cannot serve a target says which commands do.
_TARGET_USES = {
    "host": "this machine, which `check`, `plan`, `profile`, `report` and `runtime` take",
    "export": "exported C for any core, which `check`, `plan`, `report` and `export` take",
    "onert-micro": "a runtime that allocates as it goes, which `check` and `convert --for` take",
    "esphome": "a runtime, which `check`, `plan` and `report` take",
    **dict.fromkeys(TFLM_TARGETS, "a runtime, which `check`, `plan`, `report` and `convert --for` take"),
}


def target_option(
    served: Iterable[str], help: str, default: str | None = None
) -> Callable[[Command], Command]:
    names = list(served)

    def target(text: str) -> str:
        if (name := text.lower()) in names:
            return name
        reason = f"{name} is {_TARGET_USES[name]}" if name in _TARGET_USES else f"{text!r} is no target"
        raise click.BadParameter(f"{reason}. Here, choose from {', '.join(names)}.")

    return click.option(
        "--target", type=target, metavar="NAME", default=default, help=f"One of {', '.join(names)}. {help}"
    )


def _option_type(parse: Callable[[str], _Value]) -> Callable[[str], _Value]:
    def parsed(text: str) -> _Value:
        try:
            return parse(text)
        except InputError as error:
            raise click.BadParameter(str(error)) from None

    return parsed


byte_count = _option_type(units.byte_count)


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
    type=_option_type(units.ram_limit),
    metavar="SIZE|min",
    help="The fastest that fits this much RAM, or the smallest. Layers may run a few rows at a time.",
)
clock_option = click.option(
    "--clock",
    "clock_hz",
    type=_option_type(units.hertz),
    metavar="64MHz",
    help="Estimate milliseconds on an M0 or M4.",
)
flash_option = click.option(
    "--flash", type=byte_count, metavar="SIZE", help="The fastest that fits this much flash."
)
push_rows_option = click.option(
    "--push-rows",
    is_flag=True,
    help="Take the first input a row at a time, so that it is never whole in RAM.",
)

wait_states_option = click.option(
    "--wait-states",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="The chip's flash wait states. They enter the choice of kernels and the estimate of cycles.",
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
    flash_option,
    wait_states_option,
    input_shape_option,
]


def fitting_options(command: Command) -> Command:
    for option in reversed(_FITTING_OPTIONS):
        command = option(command)
    return command
