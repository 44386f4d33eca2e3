"""Chooses how many layers stream, and says what that saves and costs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from onert_py.base.arrays import round_up
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.compiler.schedule.scheduler import ram_bytes
from onert_py.errors import InputError
from onert_py.graph.program import require_supported
from onert_py.sliding.dilation import with_dilations
from onert_py.sliding.hop import Hop
from onert_py.sliding.rewrite import rewritten
from onert_py.sliding.schedule import Schedule, schedule_rows, smaller_schedules
from onert_py.sliding.time_axis import TimeAxis, find_time_axis


class Streaming(NamedTuple):
    content: bytes
    window_rows: int
    notes: tuple[str, ...]


def streaming(loaded: LoadedModel, hop: Hop, completed: Callable[[bytes], bytes] = bytes) -> Streaming:
    """The model that takes a hop's new rows. `completed` adds what shares its RAM, such as a front end."""
    require_supported(loaded.main())
    loaded = with_dilations(loaded)
    program = loaded.main()
    if len(program.inputs) != 1:
        raise InputError(f"a hop needs a model with one input, but this has {len(program.inputs)}")
    time = find_time_axis(program, hop.time_axis)
    new_bytes = program.inputs[0].nbytes // time.rows * hop.rows
    loaded.limits.check("arena_bytes", new_bytes, "the size of a hop in bytes")

    def build(schedule: Schedule) -> bytes:
        return completed(rewritten(loaded, schedule, rings=hop.rings))

    def least_ram(schedule: Schedule) -> int:
        assert hop.device
        model = LoadedModel(build(schedule), loaded.limits, roundings=hop.roundings)
        return ram_bytes(compile(model.main(), replace(hop.device, ram="min"), loaded.limits))

    chosen = fastest = schedule_rows(program, time, hop.rows)
    if hop.device and hop.device.ram is not None:
        chosen = _within(hop.device.ram, _choices(fastest), least_ram)
    return Streaming(
        build(chosen), time.rows, tuple(_notes(chosen, fastest, time, hop.rows, hop.time_axis is None))
    )


def _choices(fastest: Schedule) -> list[Schedule]:
    """The one with the least work is first."""
    distinct = {(each.macs, each.kept_bytes): each for each in (*smaller_schedules(fastest), fastest)}
    return [distinct[key] for key in sorted(distinct)]


def _within(ram: int | str, choices: list[Schedule], least_ram: Callable[[Schedule], int]) -> Schedule:
    """The first that fits, or else the smallest. The kept rows alone rule most of them out."""
    sizes: dict[int, int] = {}
    for place, each in enumerate(choices):
        if isinstance(ram, int) and each.kept_bytes <= ram:
            sizes[place] = least_ram(each)
            if sizes[place] <= ram:
                return each
    for place, each in sorted(enumerate(choices), key=lambda choice: choice[1].kept_bytes):
        if place not in sizes and each.kept_bytes < min(sizes.values(), default=math.inf):
            sizes[place] = least_ram(each)
    return choices[min(sorted(sizes), key=sizes.__getitem__)]


def _notes(chosen: Schedule, fastest: Schedule, time: TimeAxis, hop: int, names_axis: bool) -> Iterator[str]:
    (x,) = chosen.program.inputs
    width = x.size // time.rows
    rows = (
        f"{time.rows:,} rows of {width:,} value{'s' * (width > 1)}" + f", along axis {time.axis}" * names_axis
    )
    yield f"Each run takes {hop:,} of the window's {rows}. It {_work(chosen)}."
    if chosen.macs > fastest.macs:
        yield f"To save RAM, some rows are computed again. With all kept, a run {_work(fastest)}."
    stride = math.lcm(*((kept.timeline.speed / hop).denominator for kept in fastest.kept.values()))
    multiple = round_up(hop, stride)
    if hop < multiple < time.rows:
        yield (
            f"A hop of {multiple:,} is a multiple of the model's total stride, {stride:,}, and so cheaper "
            f"for each row. A run then {_work(schedule_rows(chosen.program, time, multiple))}."
        )
    streamed = {layer.stage for layer in chosen.layers.values()}
    rows_of = {index: layer.timeline.rows for index, layer in chosen.layers.items()} | {x.index: time.rows}
    stops = (
        stage.node
        for stage in chosen.program.stages
        if stage not in streamed and any(rows_of.get(index, 1) > 1 for index in stage.node.inputs)
    )
    if stop := next(stops, None):
        yield f"The first operator to run on the whole window is {stop.op}."


def _work(schedule: Schedule) -> str:
    share = f" ({schedule.macs / schedule.whole_macs:.1%})" if schedule.whole_macs else ""
    return (
        f"does {schedule.macs:,} of a whole window's {schedule.whole_macs:,} multiply-adds{share}, "
        f"and keeps {schedule.kept_bytes:,} bytes of rows"
    )
