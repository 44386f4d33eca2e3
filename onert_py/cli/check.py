"""onert-py check"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from onert_py.analysis.checking import CHECK_TARGETS, check_model
from onert_py.cli._device import target_option
from onert_py.cli._limits import limits_option
from onert_py.cli._printing import json_option, model_argument, print_json, print_line, print_table
from onert_py.cli._training import training_options
from onert_py.limits import Limits
from onert_py.runtimes.findings import Finding

if TYPE_CHECKING:
    from onert_py.training import OMTrainingContext


@click.command("check")
@model_argument
@target_option(CHECK_TARGETS, "[default: tflm, which is esphome for a manifest; onert-micro with --train]")
@json_option
@training_options(optional=True)
@limits_option
def command(
    model: str, target: str | None, as_json: bool, train: "OMTrainingContext | None", limits: Limits
) -> None:
    """List everything that stops a model on a target, with the remedy. Exits with 1 if anything does."""
    target = target or ("onert-micro" if train else "tflm")
    verdict = check_model(model, target, train=train, limits=limits)
    if as_json:
        print_json(verdict)
    else:
        count = len(verdict.blockers)
        purpose = f"training on {target}" if train else verdict.target
        summary = f"{count or 'no'} blocker{'s' if count != 1 else ''} for {purpose}"
        print_line(f"{model}: {summary}", bold=True, fg="green" if verdict.runs else "red")
        print_findings("Blocker", verdict.blockers)
        print_findings("Warning", verdict.warnings)
        if code := verdict.setup or verdict.resolver:
            click.echo("\n" + "\n".join(code))
    if not verdict.runs:
        raise SystemExit(1)


def print_findings(heading: str, findings: Sequence[Finding]) -> None:
    if findings:
        print_table(["Operator", heading, "Remedy"], ([f.where(), f.summary, f.remedy] for f in findings))
