"""onert-py profile"""

from typing import Any

import click

from onert_py.analysis.board_profiling import BoardProfile
from onert_py.analysis.profiling import Profile, profile_model
from onert_py.cli._device import clock_option, fitting_options, target_option
from onert_py.cli._front_end import joined_front_end_options
from onert_py.cli._limits import limits_option
from onert_py.cli._port import port_options
from onert_py.cli._printing import json_option, model_argument, print_json, print_line, print_table
from onert_py.cli._reading import backend_option
from onert_py.data import FrontEnd
from onert_py.export import TARGETS, Measurement
from onert_py.limits import Limits


@click.command("profile")
@model_argument
@target_option(["host", *TARGETS], "[default: host]", "host")
@clock_option
@fitting_options
@joined_front_end_options
@backend_option
@port_options
@json_option
@limits_option
def command(
    model: str,
    target: str,
    front_end: FrontEnd | None,
    hop: int | None,
    time_axis: int | None,
    backend: str,
    port: str | None,
    baud: int | None,
    as_json: bool,
    limits: Limits,
    **fitting: Any,
) -> None:
    """Time each operator here or on a board, or measure the exported model on a core emulated in QEMU.

    Exits with 1 if an emulated core's outputs differ from the host's.
    """
    if target == "host" and port is None and any(fitting.values()):
        raise click.UsageError("a clock, and the options that fit a model to a chip, need a core as --target")
    measured = profile_model(
        model,
        target,
        backend=backend,
        front_end=front_end,
        hop=hop,
        time_axis=time_axis,
        limits=limits,
        port=port,
        baud=baud,
        **fitting,
    )
    if isinstance(measured, BoardProfile):
        (print_json if as_json else _print_board_profile)(measured)
        return
    if isinstance(measured, Profile):
        (print_json if as_json else _print_profile)(measured)
        return
    (print_json if as_json else _print_measurement)(measured)
    if not measured.matches_host:
        raise SystemExit(1)


def _print_profile(timed: Profile) -> None:
    engine = f"{timed.backend} ({timed.isa})" if timed.isa else timed.backend
    print_line(f"{timed.median_microseconds:,.1f} us per run on {engine}", bold=True)
    print_line(
        f"The median of {timed.runs:,} runs; eight in ten took {timed.p10_microseconds:,.1f} to "
        f"{timed.p90_microseconds:,.1f} us. {timed.macs:,} MACs at {timed.gmacs_per_second or 0:.1f} GMAC/s."
    )
    total = sum(entry.microseconds for entry in timed.operators) or 1
    rows = (
        (
            ", ".join(map(str, sorted((entry.index, *entry.merged)))),
            entry.name,
            entry.backend,
            f"{entry.microseconds:,.2f}",
            f"{entry.microseconds / total:.0%}",
            f"{entry.macs:,}" if entry.macs else "",
            f"{entry.gmacs_per_second:.1f}" if entry.gmacs_per_second else "",
        )
        for entry in timed.operators
    )
    numbers = ("us", "share", "MACs", "GMAC/s")
    print_table(("#", "operator", "backend", *numbers), rows, numbers=("#", *numbers))
    print_line("Here each operator is a call of its own; in a run, consecutive C operators share one.")


def _print_board_profile(timed: BoardProfile) -> None:
    time = "" if timed.milliseconds is None else f", or {timed.milliseconds:,.3f} ms at this clock,"
    print_line(f"{timed.cycles:,} cycles{time} per run on the board ({timed.target})", bold=True)
    place = "linked into the firmware" if timed.is_linked else "in RAM, which may be faster than flash"
    print_line(f"The arena has {timed.arena_bytes:,} bytes. The image has {timed.image_bytes:,}, {place}.")
    if timed.is_shrunk:
        print_line("It gave up speed to fit the board's memory. Link the model in to time it at its best.")
    if timed.missing_kernels:
        print_line(f"Slower kernels stand in for {', '.join(timed.missing_kernels)}, which the board lacks.")
    total = sum(each.cycles for each in timed.operators) or 1
    rows = (
        (
            ", ".join(map(str, sorted((each.index, *each.merged)))),
            each.name,
            f"{each.cycles:,}",
            f"{each.cycles / total:.0%}",
            f"{each.macs:,}" if each.macs else "",
            f"{each.cycles / each.macs:.2f}" if each.macs else "",
        )
        for each in timed.operators
    )
    numbers = ("cycles", "share", "MACs", "per MAC")
    print_table(("#", "operator", *numbers), rows, numbers=("#", *numbers))


def _print_measurement(measured: Measurement) -> None:
    per_mac = f"{measured.instructions / measured.macs:.2f} per MAC" if measured.macs else "no MACs"
    rows = [
        ("instructions", measured.instructions, per_mac),
        ("flash bytes", measured.flash_bytes, f"{measured.code_bytes:,} of code"),
        (
            "RAM bytes",
            measured.ram_bytes,
            f"{measured.arena_bytes:,} of arena, {measured.stack_bytes:,} of stack",
        ),
    ]
    if (cycles := measured.estimated_cycles) is not None:
        milliseconds = measured.estimated_milliseconds
        time = "" if milliseconds is None else f"; {milliseconds:,.3f} ms at this clock"
        rows.insert(
            1, ("cycles", cycles, f"an estimate with {measured.wait_states or 'no'} wait states{time}")
        )
    other = TARGETS[measured.target].emulated_as
    print_line(f"{measured.target}, emulated in QEMU{f' as a {other}' if other else ''}", bold=True)
    for label, count, detail in rows:
        print_line(f"{label:<13}{count:>13,}  ({detail})")
    print_line(f"{'matches host':<13}{'yes' if measured.matches_host else 'NO':>13}")
    _print_operator_costs(measured)
    print_line("Instructions are not cycles: loads, branches and flash wait states cost more on a real chip.")


def _print_operator_costs(measured: Measurement) -> None:
    total, has_cycles = (
        sum(each.instructions for each in measured.operators),
        measured.estimated_cycles is not None,
    )
    rows = (
        (
            str(each.index),
            each.name + (f" with {', '.join(map(str, each.merged))}" if each.merged else ""),
            ", ".join(kernel.removeprefix("om_") for kernel in each.kernels) + " *" * bool(each.fallback),
            f"{each.instructions:,}",
            f"{each.instructions / (total or 1):.0%}",
            f"{each.macs:,}" if each.macs else "",
            f"{each.instructions / each.macs:.2f}" if each.macs else "",
            *([f"{each.estimated_cycles:,}"] if has_cycles else []),
        )
        for each in measured.operators
    )
    numbers = ("instructions", "share", "MACs", "per MAC", *(["est. cycles"] if has_cycles else []))
    print_table(("#", "operator", "kernels", *numbers), rows, numbers=("#", *numbers))
    for reason in dict.fromkeys(each.fallback for each in measured.operators if each.fallback):
        indices = ", ".join(str(each.index) for each in measured.operators if each.fallback == reason)
        print_line(f"* Portable C runs {indices}, because {reason}.")
