"""The options that say how a model is trained. `train`, `export`, `plan` and `check` share them."""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from onert_py.training import OMTrainingContext

_Command = Callable[..., None]
# Written out, since `check` and `plan` must start without importing the trainer. A test holds them to it.
LOSSES = ("mse", "mae", "cross_entropy", "sparse_cross_entropy", "binary_cross_entropy")


def _rank(text: str) -> tuple[int, str]:
    if not (match := re.fullmatch(r"([0-9]{1,9})=(\w+)", text)):
        raise click.BadParameter(f"{text!r} is not an operator's index and a rank, such as 3=only_bias")
    return int(match[1]), match[2]


_SETTINGS: dict[str, dict[str, Any]] = {
    "--layers": {
        "type": click.IntRange(min=0),
        "help": "Train the last N operators, SOFTMAX included. [default: 0, all]",
    },
    "--optimizer": {
        "type": click.Choice(["sgd", "adam"], case_sensitive=False),
        "help": "How gradients update the weights. [default: adam]",
    },
    "--loss": {
        "type": click.Choice(LOSSES, case_sensitive=False),
        "help": "What training minimizes. [default: what suits the model]",
    },
    "--learning-rate": {"type": float, "help": "The size of each update. [default: 0.001]"},
    "--beta": {"type": float, "help": "Adam's decay of the mean gradient. [default: 0.9]"},
    "--beta-squares": {"type": float, "help": "Adam's decay of the mean square. [default: 0.999]"},
    "--epsilon": {"type": float, "help": "Adam's, inside the root. [default: 1e-7]"},
    "--batch-size": {"type": click.IntRange(min=1), "help": "The samples in each update. [default: 16]"},
    "--config": {"type": click.Path(), "help": "onert-micro's config file, which says what learns."},
    "--rank": {
        "type": _rank,
        "multiple": True,
        "metavar": "N=RANK",
        "help": "Train operator N: all, only_bias, up_1_2_part or lower_1_2_part. Repeat it for each.",
    },
}


def training_options(*, optional: bool) -> Callable[[_Command], _Command]:
    """Give a command `train`: the settings, or None if they are `optional` and --train is not given."""

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def with_settings(train: bool = True, **others: Any) -> None:
            values = {flag: others.pop(flag[2:].replace("-", "_")) for flag in _SETTINGS}
            given = {flag: value for flag, value in values.items() if value not in (None, ())}
            if given and not train:
                raise click.UsageError(f"{next(iter(given))} goes with --train.")
            command(train=_context(given) if train else None, **others)

        for flag, attributes in reversed(_SETTINGS.items()):
            click.option(flag, **attributes)(with_settings)
        if optional:
            click.option("--train", is_flag=True, help="For training on the device, as follows.")(
                with_settings
            )
        return with_settings

    return decorate


def _context(given: dict[str, Any]) -> "OMTrainingContext":
    from onert_py.training.context import OMTrainingContext
    from onert_py.training.settings import config_of

    config, ranks = given.pop("--config", None), given.pop("--rank", ())
    if config is not None and ranks:
        raise click.UsageError("--config and --rank both say what learns. Give one of them.")
    if len(dict(ranks)) < len(ranks):
        raise click.UsageError("--rank names an operator twice.")
    names = {"--layers": "num_of_train_layers"}
    settings = {names.get(flag, flag[2:].replace("-", "_")): value for flag, value in given.items()}
    return OMTrainingContext(
        **settings, training_config_info_data=config_of(dict(ranks) if config is None else config)
    )
