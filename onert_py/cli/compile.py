"""onert-py compile"""

from typing import Any

import click

from onert_py.cli._decoding import decoding_options
from onert_py.cli._device import fitting_options, step_work_option
from onert_py.cli._front_end import shipped_front_end_options
from onert_py.cli._like import like_option
from onert_py.cli._limits import limits_option
from onert_py.cli._printing import model_argument, print_arena, print_line
from onert_py.cli._reading import labels_option
from onert_py.data.labels import read_labels
from onert_py.export import compile_image


@click.command("compile")
@model_argument
@click.option("-o", "--output", "path", required=True, type=click.Path(), help="The image, or a C file.")
@click.option("--runtime", required=True, type=click.Path(), help="The folder that `runtime` wrote.")
@click.option("--name", help="Of the array in a C file.  [default: model_image]")
@fitting_options
@step_work_option
@click.option("--signature", metavar="KEY", help="Compile this signature in place of the first subgraph.")
@labels_option
@shipped_front_end_options
@decoding_options
@like_option
@limits_option
def command(model: str, path: str, labels: str | None, **options: Any) -> None:
    """Compile the model to an image for the interpreter on a microcontroller."""
    image = compile_image(model, path, labels=read_labels(labels) if labels else None, **options)
    print_line(f"Wrote {path}: an image of {len(image.content):,} bytes. Place it at a multiple of 16.")
    for note in image.notes:
        print_line(note)
    print_arena(image.arena_bytes, image.state_bytes)
    if image.missing_kernels:
        print_line(
            f"Slower kernels stand in for {', '.join(image.missing_kernels)}, which the runtime lacks."
        )
