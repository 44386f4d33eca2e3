"""onert-py report"""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from onert_py.analysis.planning import PLAN_TARGETS
from onert_py.analysis.report import report_model
from onert_py.base.files import opening, require_ours, write_whole
from onert_py.cli._device import byte_count, clock_option, fitting_options, target_option
from onert_py.cli._front_end import joined_front_end_options
from onert_py.cli._limits import limits_option
from onert_py.cli._outputs import check_outputs
from onert_py.cli._printing import json_option, model_argument, print_json, print_line
from onert_py.cli.check import print_findings
from onert_py.data import FrontEnd
from onert_py.limits import Limits


@click.command("report")
@model_argument
@click.option(
    "-o", "--output", type=click.Path(), default="report.html", show_default=True, help="The page to write."
)
@target_option(PLAN_TARGETS, "[default: host; export with a budget or an option for a chip]")
@click.option(
    "--budget", type=byte_count, metavar="SIZE", help="The RAM that the model may have. [default: --ram]"
)
@clock_option
@click.option(
    "--deadline",
    "deadline_ms",
    type=float,
    metavar="MS",
    help="The milliseconds that a run may take. Needs --clock.",
)
@fitting_options
@joined_front_end_options
@json_option
@limits_option
def command(
    model: str,
    output: str,
    target: str | None,
    front_end: FrontEnd | None,
    as_json: bool,
    limits: Limits,
    **fitting: Any,
) -> None:
    """Write one offline page with RAM, flash and time, the graph, and the arena map."""
    check_outputs(output)
    if click.get_current_context().get_parameter_source("output") == ParameterSource.DEFAULT:
        require_ours(output, ": onert-py report</title>" in opening(output), "Name the page with -o.")
    report = report_model(model, target, front_end=front_end, limits=limits, **fitting)
    write_whole(output, report.html(Path(model).name))
    if as_json:
        print_json(report)
    else:
        print_line(f"Wrote {output}")
        print_findings("Blocker", report.plan.blockers)
