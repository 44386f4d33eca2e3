"""A model that runs on a board: whole, timed by operator, or traced."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from onert_py.base.arrays import Array, Shape
from onert_py.base.processor import rounding_to_nearest
from onert_py.board.connection import Board, ModelState, TimedCall
from onert_py.board.firmware import Firmware
from onert_py.board.fitting import FittedImage, fitted_image
from onert_py.errors import BoardError, InputError
from onert_py.export.interpreter.image_writer import CallSite, call_sites
from onert_py.export.preparation import prepare
from onert_py.kernels.target import ANY_CORE, Target
from onert_py.limits import Limits

_Result = TypeVar("_Result")

_KEPT_IMAGES = 4
_MOST_CALLS = 1_000_000
_COUNTER_PERIOD = 1 << 32


class Timing(NamedTuple):
    fitted: FittedImage
    cycles: int
    by_operator: Counter[int]
    """By each operator's index."""


class BoardModel:
    """One entry point. It is compiled when it first runs, for the shapes that it is given."""

    def __init__(
        self,
        board: Board,
        content: bytes,
        *,
        like: str | None,
        limits: Limits,
        signature: str | None = None,
        target: Target | None = None,
    ) -> None:
        self._board = board
        fit = partial(_fitted, content, signature, like, limits, target or Target(core=ANY_CORE))
        self._fit = lru_cache(_KEPT_IMAGES)(fit)

    def run(self, inputs: Sequence[Array], state: ModelState | None = None) -> list[Array]:
        """With no `state`, it runs from reset state."""

        def action(fitted: FittedImage) -> tuple[FittedImage, int, list[Array]]:
            self._write(fitted, inputs)
            status, _ = self._board.invoke(fitted)
            return fitted, status, [self._board.read(fitted, y) for y in fitted.image.program.outputs]

        fitted, status, outputs = self._perform(inputs, action, state)
        # A run that fails has still changed the state, so it counts as performed.
        _require_success(fitted, status)
        return outputs

    def time(self, inputs: Sequence[Array]) -> Timing:
        """One run a kernel at a time, and then a whole one, each from reset state."""

        def action(fitted: FittedImage) -> Timing:
            by_operator, calls = Counter[int](), self._all_calls(fitted, inputs)
            for call, site in zip(calls, _sites_of(calls, fitted), strict=True):
                by_operator[site.operator] += call.cycles
            self._restart(fitted, inputs)
            status, cycles = self._board.invoke(fitted)
            _require_success(fitted, status)
            # The sum of the calls says how often the counter wrapped.
            wraps = max(round((by_operator.total() - cycles) / _COUNTER_PERIOD), 0)
            return Timing(fitted, cycles + wraps * _COUNTER_PERIOD, by_operator)

        return self._perform(inputs, action)

    def trace(self, inputs: Sequence[Array]) -> dict[int, Array]:
        """By index, the tensors that are whole at some time in a run from reset state."""

        def action(fitted: FittedImage) -> dict[int, Array]:
            # Only a run tells how many calls each loop makes.
            calls, program = self._all_calls(fitted, inputs), fitted.image.program
            counts = Counter(site.stage for site in _sites_of(calls, fitted))
            last = max(counts, default=-1) if program.may_end_early else len(program.stages)
            self._restart(fitted, inputs)
            values = {x.index: self._board.read(fitted, x) for x in program.inputs}
            for position, stage in enumerate(program.stages[: last + 1]):
                _require_success(fitted, self._board.step(fitted, counts[position])[0])
                values |= {y.index: self._board.read(fitted, y) for y in stage.step.outputs}
            return values

        return self._perform(inputs, action)

    def _perform(
        self,
        inputs: Sequence[Array],
        action: Callable[[FittedImage], _Result],
        state: ModelState | None = None,
    ) -> _Result:
        return self._board.perform(partial(self._fit, tuple(x.shape for x in inputs)), action, state)

    def _write(self, fitted: FittedImage, inputs: Sequence[Array]) -> None:
        for tensor, value in zip(fitted.image.program.inputs, inputs, strict=True):
            self._board.write(fitted, tensor, value)

    def _restart(self, fitted: FittedImage, inputs: Sequence[Array]) -> None:
        self._board.reset()
        self._write(fitted, inputs)

    def _all_calls(self, fitted: FittedImage, inputs: Sequence[Array]) -> list[TimedCall]:
        self._restart(fitted, inputs)
        status, calls = self._board.step(fitted, _MOST_CALLS)
        _require_success(fitted, status)
        if len(calls) == _MOST_CALLS:
            raise BoardError(f"the run was not over after {_MOST_CALLS:,} calls of kernels")
        return calls


@rounding_to_nearest
def _fitted(
    content: bytes,
    signature: str | None,
    like: str | None,
    limits: Limits,
    target: Target,
    shapes: tuple[Shape, ...],
    firmware: Firmware,
) -> FittedImage:
    prepared = prepare(
        content,
        signature=signature,
        input_shapes=shapes,
        like=like,
        front_end=None,
        hop=None,
        time_axis=None,
        device=target,
        limits=limits,
    )
    return fitted_image(prepared, firmware, target)


def _sites_of(calls: Sequence[TimedCall], fitted: FittedImage) -> list[CallSite]:
    sites = call_sites(fitted.image, fitted.runtime)
    return [sites[bisect_left(sites, call.end, key=lambda site: site.start) - 1] for call in calls]


def _require_success(fitted: FittedImage, status: int) -> None:
    subgraph = fitted.image.program.subgraph
    if 0 < status <= len(subgraph.nodes):
        place = subgraph.locate(subgraph.nodes[status - 1])
        raise InputError(f"{place}: an index or a divisor in the data is out of range")
    if status:
        raise BoardError(f"the board's run ended with the status {status}")
