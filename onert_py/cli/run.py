"""onert-py run"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from onert_py.base.arrays import Array, describe
from onert_py.base.text import shortened
from onert_py.cli._like import like_option
from onert_py.cli._limits import limits_option
from onert_py.cli._printing import json_option, model_argument, print_line
from onert_py.cli._reading import (
    backend_option,
    input_option,
    labels_option,
    reader_options,
    seed_option,
)
from onert_py.cli._summaries import stream_summary, summary
from onert_py.data import InputReader
from onert_py.data.arguments import paths_in_order, paths_read, read_inputs
from onert_py.data.labels import own_labels, read_labels, require_label_count
from onert_py.data.outputs import Output, gathered, json_pieces, save_outputs
from onert_py.data.streams import only_input, run_frames
from onert_py.formats.labels import fitted_labels
from onert_py.formats.manifest import read_manifest
from onert_py.interpreter import EntryPoint, Interpreter
from onert_py.limits import Limits

if TYPE_CHECKING:
    from onert_py.data.wake_words import Heard

_LONGEST_NAME = 80


@click.command("run")
@model_argument
@input_option
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    metavar="FILE",
    help="Save the outputs' raw values: .npz, .npy, .csv or .json.",
)
@json_option
@backend_option
@like_option
@seed_option
@labels_option
@click.option("--signature", help="The entry point, if it is not the first.")
@click.option("--stream", "is_stream", is_flag=True, help="Feed a long signal frame by frame, keeping state.")
@click.option(
    "--hop", type=click.IntRange(min=1), help="Steps from one frame to the next; by default, a frame."
)
@reader_options
@limits_option
def command(
    model: str,
    files: tuple[str, ...],
    output: str | None,
    as_json: bool,
    backend: str,
    like: str | None,
    seed: int,
    labels: str | None,
    signature: str | None,
    is_stream: bool,
    hop: int | None,
    front_end: str | None,
    reader: InputReader,
    limits: Limits,
) -> None:
    """Run a model on your files, or on random data. With an ESPHome manifest, listen for its wake word."""
    manifest = read_manifest(model) if files else None
    is_stream = is_stream or manifest is not None
    if hop and manifest:
        raise click.UsageError("a manifest says how to step through the sound, so it takes no --hop")
    if hop and not is_stream:
        raise click.UsageError("--hop needs --stream. A front end's hop is --front-end-hop.")
    net = Interpreter(model, backend=backend, like=like, limits=limits)
    entry = net.signature(signature) if signature else net
    names, heard = read_labels(labels) if labels else None, None
    with ExitStack() as stack:
        if is_stream:
            (path,) = paths_in_order([only_input(entry)], files)
            blocks = run_frames(entry, reader.read_frames(path, entry.inputs[0], hop))
            outputs = stack.enter_context(gathered(entry.outputs, blocks))
        else:
            outputs = _run_once(entry, read_inputs(entry.inputs, files, reader, seed))
        if manifest:
            from onert_py.data.wake_words import heard_in, manifest_listener

            listener = manifest_listener(manifest, net)
            heard = heard_in(manifest, listener.track_of(net, reader, path, outputs[0].blocks()))
        _name_classes(outputs, names, reader)
        others = asdict(heard) if heard else None
        if output:
            save_outputs(output, outputs, paths_read(files, model, labels, front_end), others)
        if as_json:
            for piece in json_pieces(outputs, others):
                click.echo(piece, nl=False)
        elif heard:
            _print_heard(heard)
        else:
            for each in outputs:
                title = f"{shortened(each.spec.name, _LONGEST_NAME)}: {describe(each.dtype, each.shape)}"
                print_line(title, bold=True)
                for line in (stream_summary if is_stream else summary)(each):
                    print_line(f"  {line}")


def _run_once(net: EntryPoint, inputs: Sequence[Array]) -> list[Output]:
    """It is a batch if every output starts with the first input's first axis, and that axis can be one."""
    values = net.run(*inputs)
    batch = len(inputs[0]) if inputs and inputs[0].ndim else 1
    is_batch = batch > 1 and all(
        y.shape[:1] == (batch,) and (y.ndim > 1 or 0 in net.inputs[0].open_axes) for y in values
    )
    return [Output(spec, y, batch if is_batch else 1) for spec, y in zip(net.outputs, values, strict=True)]


def _name_classes(outputs: Sequence[Output], names: list[str] | None, reader: InputReader) -> None:
    for output in outputs:
        found = names or own_labels(output.spec, reader.note) or []
        output.labels = fitted_labels(found, output.width, *output.shape[-1:]) or ()
    if names and not any(output.labels for output in outputs):
        require_label_count(names, max((size for output in outputs for size in output.shape[-1:]), default=0))


def _print_heard(heard: "Heard") -> None:
    for found in heard.detections:
        print_line(
            f"{heard.wake_word} at {found.seconds:.2f} s, probability {found.probability:.4f}", bold=True
        )
    if not heard.detections:
        print_line(f"{heard.wake_word} was not heard in {heard.seconds:,.2f} s", bold=True)
    print_line(
        f"The peak probability is {heard.peak_probability:.4f}, and the cutoff {heard.probability_cutoff:g}."
    )
