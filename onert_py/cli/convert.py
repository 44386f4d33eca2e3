"""onert-py convert"""

from typing import Any

import click

from onert_py.analysis.converting import Conversion, convert_model
from onert_py.analysis.legalizing import DEFAULT_TOLERANCE, Legalization
from onert_py.cli._front_end import hop_options
from onert_py.cli._limits import limits_option
from onert_py.cli._printing import json_option, model_argument, print_json, print_line, print_table
from onert_py.cli.check import print_findings
from onert_py.runtimes.findings import places_text
from onert_py.runtimes.legalize.rounds import LEGALIZE_TARGETS


@click.command("convert")
@model_argument
@click.argument("output", type=click.Path())
@click.option(
    "--dialect",
    type=click.Choice(["circle", "tflite"]),
    help="For a C array. [default: the model's, or the runtime's]",
)
@click.option("--name", help="The C array's name. [default: g_ and the file's name]")
@click.option(
    "--for",
    "target",
    type=click.Choice(LEGALIZE_TARGETS),
    help="Rewrite what this runtime refuses or gets wrong.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    default=DEFAULT_TOLERANCE,
    show_default=True,
    help="The share of its range by which an output may change.",
)
@click.option("--quantized-inputs", is_flag=True, help="Take off the QUANTIZE that follows an input.")
@click.option(
    "--quantized-outputs", is_flag=True, help="Take off the DEQUANTIZE that comes before an output."
)
@click.option("--nhwc", is_flag=True, help="Turn an NCHW input into NHWC, without the TRANSPOSE.")
@click.option("--cut", metavar="TENSOR", multiple=True, help="End the model at this tensor. May be repeated.")
@hop_options
@json_option
@limits_option
def command(model: str, output: str, target: str | None, as_json: bool, **options: Any) -> None:
    """Write a model as .tflite, .circle, or a C array (.h, .hpp, .c, .cc, .cpp); or split it, as .wof.

    With --for, it writes nothing and exits with 1 if a blocker is left, or the result is far off.
    """
    done = convert_model(model, output, target=target, **options)
    mending = done.mending
    if as_json:
        print_json(done)
    elif mending and mending.blockers:
        print_findings("Blocker", mending.blockers)
        print_line(f"Nothing was written: no rewrite fixes these for {target}.", bold=True, fg="red")
    else:
        _print_conversion(done, output)
    if mending and mending.blockers:
        raise SystemExit(1)


def _print_conversion(done: Conversion, output: str) -> None:
    for edit in done.edits:
        print_line(edit)
    if done.mending:
        _print_legalization(done.mending)
    for warning in done.warnings:
        print_line(f"Warning: {warning}", fg="yellow", err=True)
    array = f", as the array {done.array_name}" if done.array_name else ""
    print_line(f"Wrote {done.path}: {done.format}, {done.model_bytes:,} bytes{array}")
    if output.lower().endswith(".wof"):
        print_line(f"Wrote {output}: its weights")


def _print_legalization(mending: Legalization) -> None:
    if not mending.changes:
        print_line(f"Nothing needed rewriting for {mending.target}.")
    else:
        rows = (
            [
                f"{x.op}\nat {places_text(x.places)}" if x.op else "the model",
                x.summary,
                "yes" if x.is_exact else "no",
            ]
            for x in mending.changes
        )
        print_table(["Operator", "Change", "Exact"], rows)
        print_line(f"`check` now finds no blocker for {mending.target}.")
    if mending.is_exact:
        agreement = f": both models agree on {mending.runs} seeded inputs" if mending.runs else ""
        print_line(f"The result is exact{agreement}.", fg="green")
        return
    print_line("The result is not exact. Measure it on your own data, with `eval --against`.", fg="yellow")
    for gap in mending.differences:
        size = (
            f"{gap.steps:,} step{'s' * (gap.steps != 1)}"
            if gap.error is None
            else f"{gap.error:.2g} of its peak"
        )
        print_line(f"  On {mending.runs} seeded inputs, {gap.output} differs by up to {size}.")
