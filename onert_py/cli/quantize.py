"""onert-py quantize"""

import sys
from contextlib import ExitStack
from typing import Any

import click

from onert_py.analysis.quantizing import DEFAULT_MIN_SNR, QuantizedModel, quantize_model
from onert_py.cli._device import flash_option, input_shape_option, ram_option, target_option
from onert_py.cli._limits import limits_option
from onert_py.cli._outputs import check_outputs
from onert_py.cli._printing import json_option, model_argument, print_json, print_line, print_table
from onert_py.cli._reading import data_set_options, reader_options
from onert_py.cores.table import TARGETS
from onert_py.quantize.schemes import RUNTIMES, SCHEMES

_LAYERS_SHOWN = 5


@click.command("quantize")
@model_argument
@click.argument("data", type=click.Path())
@click.option(
    "-o", "--output", required=True, type=click.Path(), help="A .tflite or .circle file, or a C array."
)
@click.option(
    "--scheme",
    type=click.Choice(list(SCHEMES)),
    default="int8",
    show_default=True,
    help="16x8 has int16 activations, and int4 has four-bit weights.",
)
@click.option(
    "--for",
    "runtime",
    type=click.Choice(RUNTIMES),
    default="tflm",
    show_default=True,
    help="What is to run it.",
)
@click.option("--float-ends", is_flag=True, help="Keep the inputs and outputs in float32.")
@target_option(TARGETS, "The core for which --flash and --ram count, as with `export`.")
@flash_option
@ram_option
@click.option(
    "--min-snr",
    type=float,
    metavar="DB",
    default=DEFAULT_MIN_SNR,
    show_default=True,
    help="Write nothing, and exit with 1, if an output's SNR is lower.",
)
@input_shape_option
@data_set_options
@json_option
@reader_options
@limits_option
def command(model: str, data: str, output: str, as_json: bool, front_end: str | None, **options: Any) -> None:
    """Make a float model an integer one, from the samples in DATA. They need no labels.

    With --flash, each layer's weights get four or eight bits, whichever way loses least within the budget.
    """
    check_outputs(output)
    with ExitStack() as stack:
        done = quantize_model(model, data, output, progress=_Bars(stack).show, **options)
    if as_json:
        print_json(done)
    else:
        _print(done)
    if not done.is_close:
        raise click.ClickException(
            f"the result is far from the float model, at {done.snr_db:.1f} dB, so nothing was written. Try "
            "--scheme 16x8 or more samples, or lower --min-snr to write it anyway."
        )


class _Bars:
    """A bar for each stage on a terminal, and elsewhere a line."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._stage, self._done = stack, "", 0

    def show(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage or done <= self._done:
            self._stack.close()
            self._stage, self._done = stage, 0
            self._bar = self._stack.enter_context(
                click.progressbar(length=total, label=stage, file=sys.stderr)
            )
        self._bar.update(done - self._done)
        self._done = done


def _print(done: QuantizedModel) -> None:
    size = f"{done.scheme} for {done.runtime}, {done.model_bytes:,} bytes from {done.source_bytes:,}"
    print_line(f"Wrote {done.path}: {size}" if done.path else size, bold=True)
    if done.flash_bytes is not None:
        narrow = sum(layer.weight_bits == 4 for layer in done.layers)
        print_line(
            f"Exported, it takes {done.flash_bytes:,} bytes of flash and {done.arena_bytes:,} of RAM. "
            f"{narrow} of its {len(done.layers)} layers have four-bit weights."
        )
    print_line(f"Calibrated on {done.calibration_samples:,} samples. On {done.held_out_samples:,} others:")
    for each in done.outputs:
        snr = "no SNR, as it is all zeros" if each.snr_db is None else f"SNR {each.snr_db:.1f} dB"
        agreement = "" if each.agreement is None else f", agreement {each.agreement:.1%}"
        print_line(f"  {each.name} ({each.type}): {snr}{agreement}")
    if done.accuracy is not None:
        print_line(f"  accuracy {done.accuracy:.4f}, and the float model's {done.float_accuracy:.4f}")
    if done.layers:
        headings = ["Costliest layers", "Operator", "Bits", "Bytes", "SNR alone, dB"]
        rows = (
            [x.name, x.op, str(x.weight_bits), f"{x.weight_bytes:,}", f"{x.snr_db:.1f}"]
            for x in done.layers[:_LAYERS_SHOWN]
        )
        print_table(headings, rows, numbers=headings[2:])
    for warning in done.warnings:
        print_line(f"Warning: {warning}", fg="yellow", err=True)
