"""onert-py compare"""

import click

from onert_py.analysis.comparing import compare_layers
from onert_py.analysis.divergence import DEVICE_RUNTIMES, DumpComparison, DumpedLayer
from onert_py.analysis.quantization_error import ModelComparison
from onert_py.cli._like import like_option
from onert_py.cli._limits import limits_option
from onert_py.cli._port import port_options
from onert_py.cli._printing import json_option, print_json, print_line, print_table
from onert_py.cli._reading import backend_option, input_option, reader_options, seed_option
from onert_py.data import InputReader
from onert_py.limits import Limits


@click.command("compare")
@click.argument("a", type=click.Path(exists=True))
@click.argument("b", type=click.Path(exists=True), required=False)
@input_option
@click.option(
    "--runtime",
    type=click.Choice([*DEVICE_RUNTIMES, "litert"]),
    help="What made the dump. By default the known faults of both TFLM and onert-micro are considered.",
)
@json_option
@backend_option
@port_options
@like_option
@seed_option
@reader_options
@limits_option
def command(
    a: str,
    b: str | None,
    files: tuple[str, ...],
    runtime: str | None,
    as_json: bool,
    backend: str,
    port: str | None,
    baud: int | None,
    like: str | None,
    seed: int,
    front_end: str | None,
    reader: InputReader,
    limits: Limits,
) -> None:
    """Compare a model, layer by layer, with a device's dump or with its float version.

    A dump is a folder of INDEX.bin or INDEX.npy files, or a log with `@tensor INDEX OFFSET HEX` lines.
    With --port in place of B, compare it with itself on a board. Exits with 1 if it differs.
    """
    if b is None and port is None:
        raise click.UsageError("Missing argument 'B': a second model or a dump. For a board, pass --port.")
    result = compare_layers(
        a,
        b,
        files,
        runtime=runtime,
        reader=reader,
        seed=seed,
        backend=backend,
        like=like,
        limits=limits,
        port=port,
        baud=baud,
    )
    if isinstance(result, ModelComparison):
        (print_json if as_json else _print_errors)(result)
        return
    if as_json:
        print_json(result)
    else:
        _print_divergence(result, "board" if port else "dump")
    if result.first_divergence:
        raise SystemExit(1)


def _print_divergence(result: DumpComparison, source: str) -> None:
    first = result.first_divergence
    if first is None:
        print_line(f"The {source} agrees in all of its {len(result.layers)} tensors.", bold=True, fg="green")
        return
    where = f"operator {first.operator} ({first.op})" if first.op else "the input"
    print_line(f"First divergence: {where}, tensor {first.tensor} ({first.name})", bold=True)
    print_line(f"{first.differing:,} of {first.size:,} values differ, by up to {_largest(first)}.")
    if first.op is None:
        print_line("The device was given other data: check its preprocessing before the model.")
    if first.undumped:
        print_line(
            f"The {source} lacks the outputs of operators {first.undumped}, so it may begin in one of those."
        )
    for fault in first.known_faults:
        print_line(f"Known in {fault.runtime}, for operator {fault.operator} ({fault.op}): {fault.summary}")
        print_line(f"  {fault.remedy}")
    if first.known_faults:
        print_line("With that runtime a difference is expected here, and is no sign of a fault in the board.")
    numbers = ["Differing", "By up to"]
    print_table(
        ["Tensor", "Operator", *numbers, "Cause"], map(_dump_row, result.layers), ["Tensor", *numbers]
    )


def _dump_row(layer: DumpedLayer) -> list[str]:
    where = [str(layer.tensor), f"{layer.operator} {layer.op}" if layer.op else "input"]
    if not layer.differing:
        return [*where, "0", "", ""]
    cause = {True: "its operands", False: "this operator", None: ""}[layer.is_inherited]
    if runtimes := sorted({fault.runtime for fault in layer.known_faults}):
        cause = f"known in {' and '.join(runtimes)}"
    return [*where, f"{layer.differing:,} of {layer.size:,}", _largest(layer), cause]


def _largest(layer: DumpedLayer) -> str:
    if layer.steps is not None:
        return f"{layer.steps:,} step{'s' * (layer.steps != 1)}"
    return "NaN or infinity" if layer.error is None else f"{layer.error:.3g}"


def _print_errors(result: ModelComparison) -> None:
    print_line("Quantization error by layer, worst first", bold=True)
    if result.unmatched:
        print_line(f"Operators {result.unmatched} have no counterpart in the other model.")
    rows = (
        [f"{layer.operator} {layer.op}", _percent(layer.own_error), _percent(layer.total_error), layer.name]
        for layer in result.layers
    )
    numbers = ["Own error", "With earlier layers'"]
    print_table(["Operator", *numbers, "Output"], rows, numbers)


def _percent(error: float | None) -> str:
    return "" if error is None else f"{error:.2%}"
