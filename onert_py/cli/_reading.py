"""The options of the commands that read users' data, and the inputs that they describe."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import click

from onert_py.cli._notes import Notes
from onert_py.data import FrontEnd, InputReader, open_front_end
from onert_py.data.meanings import Meaning
from onert_py.data.picture_options import FILTERS, FITS
from onert_py.executor.extension import BACKENDS
from onert_py.formats.manifest import read_manifest
from onert_py.limits import DEFAULT_LIMITS, Limits

backend_option = click.option(
    "--backend",
    type=click.Choice(BACKENDS),
    default="auto",
    show_default=True,
    help="The kernels that run here: C, or NumPy. auto takes C if it was built.",
)
input_option = click.option(
    "-i",
    "--input",
    "files",
    multiple=True,
    metavar="[NAME=]FILE",
    help="An input: .npy, .npz, .bin, .csv, .json, a recording or a picture. Repeat it for each.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="For random data, if no input is given.",
)
labels_option = click.option(
    "--labels", type=click.Path(), help="A text file with a class's name on each line."
)


def data_set_options(command: Callable[..., None]) -> Callable[..., None]:
    labels = click.option(
        "--labels",
        type=click.Path(),
        help="A text file with a class's name on each line; or, for a .npy of samples, a .npy of labels.",
    )
    column = click.option(
        "--label-column", metavar="NAME|N", help="A table's column of labels, by heading or from 1."
    )
    steps = click.IntRange(min=1)
    window = click.option("--window", type=steps, help="Cut a long log into samples of so many steps.")
    hop = click.option("--hop", type=steps, help="Steps from one window to the next; by default, a window.")
    return labels(column(window(hop(command))))


def front_end_options(command: Callable[..., None]) -> Callable[..., None]:
    name = click.option(
        "--front-end",
        metavar="NAME[:KEY=VALUE,...]|MODEL",
        help="First turn the signal into features: with micro, mfcc, log-mel, or a model.",
    )
    hop = click.option(
        "--front-end-hop", type=click.IntRange(min=1), help="Samples from one of its frames to the next."
    )
    rate = click.option(
        "--rate",
        type=click.IntRange(1, 1_000_000),
        metavar="HZ",
        help="The sample rate that the model takes.",
    )
    return name(hop(rate(command)))


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(","))) if text else ()
    except ValueError:
        raise click.BadParameter("it takes one number, or one for each channel with commas between") from None


_PICTURE_OPTIONS: dict[str, dict[str, Any]] = {
    "mean": {
        "type": _numbers,
        "default": "",
        "metavar": "R,G,B",
        "help": "Subtract this from the pixels: one number, or one for each channel.",
    },
    "std": {"type": _numbers, "default": "", "metavar": "R,G,B", "help": "Then divide the pixels by this."},
    "bgr": {"is_flag": True, "help": "The model takes blue first. So do --mean and --std."},
    "fit": {
        "type": click.Choice(list(FITS)),
        "help": "How a picture of another shape fills the input. By default it is stretched.",
    },
    "crop_fraction": {"type": float, "help": "Crop to this share of the shorter side, such as 0.875."},
    "resize": {
        "type": click.Choice(list(FILTERS)),
        "help": "The filter that resized the pictures in training. By default it is pillow.",
    },
    "background": {
        "metavar": "COLOUR|stored",
        "help": "The colour behind transparent or letterboxed pictures; `stored` drops their transparency.",
    },
}


def _picture_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, settings in reversed(_PICTURE_OPTIONS.items()):
        command = click.option(f"--{name.replace('_', '-')}", **settings)(command)
    return command


def reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that has `backend_option` a `reader`, and the `front_end` file that it may have read."""

    @click.option(
        "--values",
        type=click.Choice(["codes", "real", "pixels", "features"]),
        help="What the numbers in a file are. Features are real values that the model's metadata normalizes.",
    )
    @click.option(
        "--pixel-range", type=(float, float), metavar="LOW HIGH", help="The real values of pixels 0 and 255."
    )
    @click.option(
        "--columns", metavar="A,B,...", help="The columns to take from a table, by heading or from 1."
    )
    @click.option(
        "--header/--no-header",
        default=None,
        help="Whether a table's first row of numbers is a header.",
    )
    @click.option("--decimal", type=click.Choice(["point", "comma"]), help="A table's decimal mark.")
    @click.option(
        "--comments/--no-comments", default=None, help="Whether a full row that starts with # is a comment."
    )
    @click.option("--skip-empty-rows", is_flag=True, help="An empty row inside a log is no missing step.")
    @_picture_options
    @front_end_options
    @functools.wraps(command)
    def with_reader(
        values: Meaning | None,
        columns: str | None,
        pixel_range: tuple[float, float] | None,
        header: bool | None,
        decimal: Literal["point", "comma"] | None,
        comments: bool | None,
        skip_empty_rows: bool,
        front_end_hop: int | None,
        rate: int | None,
        **others: Any,
    ) -> None:
        if pixel_range and not all(map(math.isfinite, pixel_range)):
            raise click.UsageError("--pixel-range takes two finite numbers")
        pictures = {name: others.pop(name) for name in _PICTURE_OPTIONS}
        limits = others.get("limits", DEFAULT_LIMITS)
        models = [others[name] for name in ("model", "a", "b") if name in others]
        front_end = chosen_front_end(
            others["front_end"], models, front_end_hop, rate, others.get("backend", "auto"), limits
        )
        with Notes() as notes:
            reader = InputReader(
                values=values,
                pixel_range=pixel_range,
                columns=[name.strip() for name in columns.split(",")] if columns else [],
                header=header,
                decimal=decimal,
                comments=comments,
                skip_empty_rows=skip_empty_rows,
                front_end=front_end,
                rate=rate,
                limits=limits,
                note=notes.add,
                **pictures,
            )
            command(reader=reader, **others)

    return with_reader


def chosen_front_end(
    name: str | None, models: Sequence[str], hop: int | None, rate: int | None, backend: str, limits: Limits
) -> FrontEnd | None:
    """A wake word's manifest brings its own front end, and tells any other its hop and its rate."""
    manifest = next((model for model in models if read_manifest(model)), None)
    if hop and not (name or manifest):
        raise click.UsageError("--front-end-hop needs --front-end")
    opened = functools.partial(open_front_end, backend=backend, limits=limits)
    own = opened(manifest, hop=hop, rate=rate) if manifest else None
    if own and name:
        return opened(name, hop=hop if "step" in name.partition(":")[2] else own.hop, rate=own.rate)
    return opened(name, hop=hop, rate=rate) if name else own
