"""The settings of a training run."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from onert_py.base.files import FilePath
from onert_py.errors import InputError
from onert_py.formats.training_files import Rank, config_bytes, opened, read_config
from onert_py.limits import DEFAULT_LIMITS, Limits

OPTIMIZERS = ("sgd", "adam")
LOSSES = ("mse", "mae", "cross_entropy", "sparse_cross_entropy", "binary_cross_entropy")
RANKS = tuple(rank.name.lower() for rank in Rank)

Ranks: TypeAlias = Mapping[int, str | int] | bytes | FilePath
"""A rank for each operator that learns, by its index; or a config file, as its bytes or its path."""

_LARGEST = float(np.finfo(np.float32).max)
_MOST_OPERATORS = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The fields of onert-micro's OMTrainingContext, with other defaults."""

    batch_size: int = 16
    num_of_train_layers: int = 0
    """The last so many operators learn, those without weights counted too. 0 is all."""
    optimizer: str = "adam"
    loss: str | None = None
    """None is the one that suits the model's last operator."""
    learning_rate: float = 0.001
    beta: float = 0.9
    beta_squares: float = 0.999
    epsilon: float = 1e-7
    num_step: int = 0
    num_epoch: int = 0
    epochs: int = 20
    training_config_info_data: bytes | None = None
    """A config file. It then decides what learns."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "optimizer", _choice("the optimizer", self.optimizer, OPTIMIZERS))
        if self.loss is not None:
            object.__setattr__(self, "loss", _choice("the loss", self.loss, LOSSES))
        for name, least in (("batch_size", 1), ("num_of_train_layers", 0), ("epochs", 0)):
            if not isinstance(value := getattr(self, name), numbers.Integral) or value < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
        if not 0 <= _single(self.learning_rate) < math.inf:
            raise InputError(f"learning_rate must be a finite number from 0 up, not {self.learning_rate!r}")
        for name in ("beta", "beta_squares"):
            if not 0 <= _single(getattr(self, name)) < 1:
                raise InputError(f"{name} must be at least 0 and less than 1, not {getattr(self, name)!r}")
        if not 0 < _single(self.epsilon) < math.inf:
            raise InputError(f"epsilon must be a finite number above 0, not {self.epsilon!r}")


def config_of(ranks: Ranks | None, limits: Limits = DEFAULT_LIMITS) -> bytes | None:
    """As `training_config_info_data`."""
    if isinstance(ranks, bytes | str | os.PathLike):
        with opened(ranks, "the config file", limits) as content:
            read_config(content)
        return content
    if not ranks:
        return None
    for index in ranks:
        if not isinstance(index, numbers.Integral) or not 0 <= int(index) < _MOST_OPERATORS:
            raise InputError(f"ranks go by an operator's index, and {index!r} is not one")
    return config_bytes({index: _rank(rank) for index, rank in ranks.items()})


def _rank(given: str | int) -> Rank:
    if isinstance(given, numbers.Integral) and given in list(Rank):
        return Rank(int(given))
    return Rank[_choice("a rank", given, RANKS).upper()]


def _choice(what: str, given: Any, choices: Iterable[str]) -> str:
    if not isinstance(given, str) or given.lower() not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}, not {given!r}")
    return given.lower()


def _single(value: Any) -> float:
    """As the kernels get it. NaN if it is no float32."""
    is_single = isinstance(value, numbers.Real) and abs(value) <= _LARGEST  # type: ignore[operator]
    return float(np.float32(value)) if is_single else math.nan
