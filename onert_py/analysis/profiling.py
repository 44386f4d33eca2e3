"""Where a run's time goes on this machine."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from onert_py.analysis.as_exported import as_exported
from onert_py.base.arguments import explains_types
from onert_py.base.files import FilePath
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.host.core import host_target
from onert_py.cores.table import device_target
from onert_py.data.inputs import random_inputs
from onert_py.data.streams import FrontEnd
from onert_py.errors import InputError
from onert_py.executor.executor import Executor
from onert_py.formats import ModelSource
from onert_py.interpreter import Interpreter
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.sliding.hop import hop_of

if TYPE_CHECKING:
    from onert_py.analysis.board_profiling import BoardProfile
    from onert_py.export import Measurement

_LEAST_RUNS, _MOST_RUNS = 5, 100_000


@dataclass(frozen=True, kw_only=True)
class OperatorTime:
    index: int
    name: str
    backend: str
    """`native` or `numpy`; `none` for a view that the plan made free."""
    microseconds: float
    macs: int
    gmacs_per_second: float | None
    merged: tuple[int, ...] = ()
    """The other operators whose work a pass has moved here."""


@result
@dataclass(frozen=True, kw_only=True)
class Profile:
    backend: str
    isa: str | None
    runs: int
    median_microseconds: float
    p10_microseconds: float
    p90_microseconds: float
    macs: int
    gmacs_per_second: float | None
    operators: list[OperatorTime]


@explains_types
def profile_model(
    source: ModelSource,
    target: str = "host",
    *,
    backend: str = "auto",
    seconds: float = 0.5,
    front_end: FrontEnd | None = None,
    hop: int | None = None,
    time_axis: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
    port: FilePath | None = None,
    baud: int | None = None,
    **on_target: Any,
) -> "Profile | Measurement | BoardProfile":
    """Where the time goes: here, or on an emulated core. `on_target` is as for `measure_on_target`.

    `front_end` and `hop` are as for `export_c`. A manifest brings its own front end.
    With `port`, the board there is timed, and `on_target` may have `ram`, `input_shapes` and `clock_hz`.
    """
    fitting = {name: on_target[name] for name in ("ram", "push_rows") if name in on_target}
    moving = hop_of(hop, time_axis, None if target == "host" else device_target(target, **fitting))
    exported = as_exported(source, front_end, moving, on_target.get("input_shapes"), limits)
    model, on_target["input_shapes"] = exported.source, exported.input_shapes
    if port is not None:
        options = {name: value for name, value in on_target.items() if value}
        if target != "host" or options.keys() - {"ram", "input_shapes", "clock_hz"}:
            raise InputError("a board says what it is, and takes only a RAM limit, input shapes and a clock")
        from onert_py.analysis.board_profiling import profile_board

        return profile_board(model, port, baud, limits, **options)
    if baud is not None:
        raise InputError("a baud rate needs a port")
    if target == "host":
        if given := [name for name, value in on_target.items() if value]:
            raise InputError(f"{', '.join(given)} needs a core as the target")
        return profile(model, backend=backend, seconds=seconds, limits=limits)
    from onert_py.export import measure_on_target

    return measure_on_target(model, target, limits=limits, **{"by_operator": True, **on_target})


def profile(
    model: ModelSource, *, backend: str = "auto", seconds: float = 0.5, limits: Limits = DEFAULT_LIMITS
) -> Profile:
    """Time whole calls of `run` on random inputs, then each operator in its place, for `seconds` each."""
    loaded = LoadedModel(model, limits)
    net = Interpreter(loaded.content, backend=backend, limits=limits)
    inputs = random_inputs(net.inputs)
    (whole,) = _times([lambda: net.run(*inputs)], seconds)
    executor = Executor(loaded.configurer, host_target(net.isa))
    frame = executor.adopt(executor.build(loaded.main()))
    # The idle action measures the clock's own cost.
    _, idle, *per_step = _times([lambda: frame.load(inputs), lambda: None, *frame.step_actions()], seconds)
    operators = []
    for position, (built, times) in enumerate(zip(frame.build.stages, per_step, strict=True)):
        node, macs, is_idle = built.stage.node, built.stage.macs, frame.is_idle(position)
        microseconds = 0.0 if is_idle else max(statistics.median(times) - statistics.median(idle), 0.0)
        operators.append(
            OperatorTime(
                index=node.index,
                name=node.op,
                backend="none" if is_idle else "native" if built.lowered else "numpy",
                microseconds=microseconds,
                merged=tuple(each.index for each in built.stage.nodes if each is not node),
                macs=macs,
                gmacs_per_second=_rate(macs, microseconds),
            )
        )
    low, median, high = np.percentile(whole, [10, 50, 90]).tolist()
    macs = sum(entry.macs for entry in operators)
    return Profile(
        backend=net.backend,
        isa=net.isa,
        runs=len(whole),
        median_microseconds=median,
        p10_microseconds=low,
        p90_microseconds=high,
        macs=macs,
        gmacs_per_second=_rate(macs, median),
        operators=operators,
    )


def _times(actions: list[Callable[[], object]], seconds: float) -> list[list[float]]:
    """Each action's microseconds, over passes through all of them in order."""
    times: list[list[float]] = [[] for _ in actions]
    clock = time.perf_counter
    end = clock() + seconds
    with np.errstate(all="ignore"):
        while len(times[0]) < (_MOST_RUNS if clock() < end else _LEAST_RUNS):
            for action, own in zip(actions, times, strict=True):
                started = clock()
                action()
                own.append(1e6 * (clock() - started))
    return times


def _rate(macs: int, microseconds: float) -> float | None:
    return macs / microseconds / 1e3 if macs and microseconds else None
