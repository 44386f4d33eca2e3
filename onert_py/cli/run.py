"""onert-py run"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from onert_py.base.arrays import Array, describe
from onert_py.base.text import shortened
from onert_py.cli._decoding import decoding_options
from onert_py.cli._events import event_options, listed_events
from onert_py.cli._like import like_option
from onert_py.cli._limits import limits_option
from onert_py.cli._port import port_options
from onert_py.cli._printing import json_option, model_argument, print_line
from onert_py.cli._reading import (
    backend_option,
    input_option,
    labels_option,
    reader_options,
    seed_option,
)
from onert_py.cli._running import Runner, chosen_detector
from onert_py.cli._summaries import folder_summary, objects_summary, stream_summary, summary
from onert_py.data import InputReader
from onert_py.data.arguments import paths_in_order, paths_read
from onert_py.data.frame_times import frame_times
from onert_py.data.labels import own_labels, read_labels, require_label_count
from onert_py.data.numbers import PICTURE_SUFFIXES, is_picture
from onert_py.data.outputs import Output, gathered, json_pieces, save_outputs
from onert_py.data.streams import only_input, run_frames
from onert_py.decoding import Decoding
from onert_py.decoding.events import EventRule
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
    help="Save the outputs as .npz, .npy, .csv or .json; or draw a detector's boxes as .png or .jpg.",
)
@json_option
@backend_option
@port_options
@like_option
@seed_option
@labels_option
@click.option("--signature", help="The entry point, if it is not the first.")
@click.option("--stream", "is_stream", is_flag=True, help="Feed a long signal frame by frame, keeping state.")
@click.option(
    "--hop", type=click.IntRange(min=1), help="Steps from one frame to the next; by default, a frame."
)
@event_options
@decoding_options
@reader_options
@limits_option
def command(
    model: str,
    files: tuple[str, ...],
    output: str | None,
    as_json: bool,
    backend: str,
    port: str | None,
    baud: int | None,
    like: str | None,
    seed: int,
    labels: str | None,
    signature: str | None,
    is_stream: bool,
    hop: int | None,
    events: EventRule | None,
    decode: Decoding | None,
    front_end: str | None,
    reader: InputReader,
    limits: Limits,
) -> None:
    """Run a model on files, a folder or random data. With an ESPHome manifest, listen for its wake word."""
    manifest = read_manifest(model) if files else None
    is_stream = is_stream or manifest is not None
    if hop and manifest:
        raise click.UsageError("a manifest says how to step through the sound, so it takes no --hop")
    if hop and not is_stream:
        raise click.UsageError("--hop needs --stream. A front end's hop is --front-end-hop.")
    if events and not is_stream:
        raise click.UsageError("events need --stream")
    if manifest and events not in (None, EventRule()):
        raise click.UsageError("a manifest says when its word is heard, so it takes no rule for events")
    if decode and (is_stream or signature):
        raise click.UsageError("a detector's decoding cannot be combined with --stream or --signature")
    net = Interpreter(model, backend=backend, like=like, limits=limits, port=port, baud=baud)
    entry = net.signature(signature) if signature else net
    names, heard = read_labels(labels) if labels else None, None
    detector = None if is_stream or signature else chosen_detector(net, decode, names, files, reader)
    runner, paths = Runner(entry, detector, reader), list(map(Path, paths_read(files)))
    picture = _picture_to_draw_on(output, paths, has_objects=detector is not None)
    with ExitStack() as stack:
        if len(paths) == 1 and paths[0].is_dir() and not is_stream:
            outputs = stack.enter_context(gathered(entry.outputs, runner.each_file(paths[0], net)))
        elif is_stream:
            (path,) = paths_in_order([only_input(entry)], files)
            blocks = run_frames(entry, reader.read_frames(path, entry.inputs[0], hop), hop)
            outputs = stack.enter_context(gathered(entry.outputs, blocks))
        else:
            outputs = _as_outputs(entry, *runner.once(files, seed))
        if manifest:
            from onert_py.data.wake_words import heard_in, manifest_listener

            listener = manifest_listener(manifest, net)
            heard = heard_in(manifest, listener.track_of(net, reader, path, outputs[0].blocks()))
        _name_classes(outputs, None if detector else names, reader)
        times = frame_times(reader, entry.inputs[0], hop, path) if is_stream else None
        listed = listed_events(outputs[0], times, events) if times and outputs and not manifest else None
        others = asdict(heard) if heard else (listed or runner).json_fields()
        sources = [*paths_read(files, model, labels, front_end), *runner.files]
        if output and picture:
            from onert_py.data.drawing import save_drawn

            save_drawn(output, picture, runner.objects[0], sources)
        elif output:
            save_outputs(
                output, outputs, sources, others, times if times and (times.rate or events) else None
            )
        if as_json:
            for piece in json_pieces(outputs, others):
                click.echo(piece, nl=False)
        elif heard:
            _print_heard(heard)
        elif detector:
            _print_objects(runner)
        else:
            _print_outputs(outputs, runner.files, is_stream)
            for number, line in enumerate(listed.lines() if listed else ()):
                print_line(line, bold=not number)


def _picture_to_draw_on(output: str | None, paths: Sequence[Path], has_objects: bool) -> Path | None:
    if not output or Path(output).suffix.lower() not in PICTURE_SUFFIXES:
        return None
    if not has_objects:
        raise click.UsageError(f"{output} would show a detector's boxes. Pass --decode, or save a .npz file.")
    if len(paths) != 1 or paths[0].is_dir() or not is_picture(paths[0]):
        raise click.UsageError(
            f"{output} would show the boxes on a picture, so the input must be one picture"
        )
    return paths[0]


def _print_outputs(outputs: Sequence[Output], files: Sequence[str], is_stream: bool) -> None:
    for each in outputs:
        print_line(
            f"{shortened(each.spec.name, _LONGEST_NAME)}: {describe(each.dtype, each.shape)}", bold=True
        )
        for line in (
            folder_summary(each, files) if files else (stream_summary if is_stream else summary)(each)
        ):
            print_line(f"  {line}")


def _print_objects(runner: Runner) -> None:
    for start, objects in zip([f"{file}: " for file in runner.files] or [""], runner.objects, strict=True):
        print_line(f"{start}{len(objects) or 'no'} object{'s' * (len(objects) != 1)}", bold=True)
        for line in objects_summary(objects):
            print_line(f"  {line}")


def _as_outputs(net: EntryPoint, inputs: Sequence[Array], values: Sequence[Array]) -> list[Output]:
    """It is a batch if every output starts with the first input's first axis, and that axis can be one."""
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
