"""onert-py train"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from onert_py.analysis.converting import spare_users_source, write_model
from onert_py.analysis.evaluation import sample_specs
from onert_py.base.files import FilePath
from onert_py.cli._limits import limits_option
from onert_py.cli._outputs import check_outputs
from onert_py.cli._printing import json_option, model_argument, print_json, print_line, print_table
from onert_py.cli._reading import backend_option, data_set_options, reader_options
from onert_py.cli._training import training_options
from onert_py.cli._training_loop import (
    announce,
    check_other_samples,
    follow,
    leave_checkpoint,
    optimizer_of,
    progress_bar,
    resume,
    stopping_between_steps,
    unused_name,
)
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.host.core import host_target
from onert_py.data import InputReader
from onert_py.data.datasets import open_data_set
from onert_py.data.labels import own_labels, read_labels, require_label_count
from onert_py.errors import InputError, UnsupportedError
from onert_py.executor.extension import choose_isa
from onert_py.formats.relabelling import with_class_names
from onert_py.interpreter import Interpreter
from onert_py.limits import Limits
from onert_py.training import OMTrainingContext
from onert_py.training.data_set import (
    TASKS,
    Opener,
    TrainingSet,
    labelled_data,
    read_training_set,
    suitable_loss,
)
from onert_py.training.final_relu import needs_final_relu, with_final_relu
from onert_py.training.held_out import parted
from onert_py.training.loop import Prepared, TrainingLoop
from onert_py.training.programs import natural_loss
from onert_py.training.provenance import (
    Provenance,
    check_provenance_writable,
    provenance_path,
    write_checkpoint,
)
from onert_py.training.selection import trainable_layers
from onert_py.training.session import Session
from onert_py.training.trainer import in_dialect_of

_COUNT = click.IntRange(min=1)
# Adam moves a weight by about the learning rate at each step, so a few samples need many epochs.
_FEWEST_STEPS = 1000


@dataclass(frozen=True, kw_only=True)
class Trained:
    path: str
    loss: str
    operators: list[int]
    """Those that learnt."""
    samples: int
    held_out: int
    steps: int
    before: dict[str, float | None]
    after: dict[str, float | None]
    """On the held-out samples, if there are any. Both have the trained layers in float."""
    saved: dict[str, float | None] | None
    """Of the file, if it is quantized."""


def _share_or_path(text: str) -> float | str:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return text
    if not 0 < share < 1:
        raise click.BadParameter(f"{text!r} is not a share between 0 and 1, such as 0.2 or 20%")
    return share


@click.command("train")
@model_argument
@click.argument("data", type=click.Path())
@click.option("-o", "--output", required=True, type=click.Path(), help="The trained model's file.")
@training_options(optional=False)
@click.option("--epochs", type=_COUNT, help="In all, if resumed. [default: 20, or enough for 1,000 steps]")
@click.option(
    "--checkpoint", type=click.Path(), help="Resume from this file if it exists, and keep it current."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="For shuffling.")
@click.option(
    "--held-out",
    type=_share_or_path,
    metavar="SHARE|DATA",
    help="Measure on this share of DATA, or on other data.",
)
@click.option("--task", type=click.Choice(TASKS), help="By default, what the labels and the model suggest.")
@click.option(
    "--final-relu/--no-final-relu",
    default=None,
    help="Whether a quantized last layer whose range starts at 0 stays so. By default the samples decide.",
)
@click.option("--skip-unreadable", is_flag=True, help="Leave out the samples that cannot be read.")
@data_set_options
@json_option
@backend_option
@reader_options
@limits_option
def command(
    model: str,
    output: str,
    train: OMTrainingContext,
    epochs: int | None,
    checkpoint: str | None,
    seed: int,
    final_relu: bool | None,
    as_json: bool,
    backend: str,
    reader: InputReader,
    limits: Limits,
    **source: Any,
) -> None:
    """Train a model, or its last layers, on DATA as `eval` reads it. Ctrl-C leaves a checkpoint."""
    if checkpoint and Path(output).resolve() in (
        Path(checkpoint).resolve(),
        provenance_path(checkpoint).resolve(),
    ):
        raise click.UsageError("the model and the checkpoint need a file each")
    loaded = LoadedModel(model, limits)
    trainable = trainable_layers(loaded, train)
    if len(trainable.outputs) > 1:
        raise UnsupportedError(
            f"the model has {len(trainable.outputs)} outputs, and a data set has labels for one. "
            "onert_py.training.Trainer takes a target for each."
        )
    del source["front_end"]
    data_files: list[FilePath] = []
    natural, size = natural_loss(trainable, trainable.outputs[0]), trainable.outputs[0].size
    net = Interpreter(loaded.content, backend="numpy", limits=limits)
    learnt, held = _training_set(net, train.loss or natural, reader, limits, seed, data_files, **source)
    check_outputs(output, checkpoint, data=data_files)
    spare_users_source(output)
    if checkpoint:
        check_provenance_writable(checkpoint)
    resumed = checkpoint if checkpoint and Path(checkpoint).exists() else None
    if resumed and not click.get_current_context().params["optimizer"]:
        train = replace(train, optimizer=optimizer_of(resumed, limits) or train.optimizer)
    loss = train.loss or suitable_loss(learnt, size, natural, source["task"])
    epochs = epochs or max(train.epochs, math.ceil(_FEWEST_STEPS / math.ceil(len(learnt) / train.batch_size)))
    session = Session(loaded, replace(train, loss=loss, epochs=epochs), host_target(choose_isa(backend)))
    clamped = None if final_relu is False else with_final_relu(session)
    if clamped and (final_relu or needs_final_relu(session, clamped, learnt.inputs, [learnt.targets])):
        session = clamped
    provenance = Provenance(session.model_digest, learnt.digest())
    earlier = resume(session, resumed, limits) if resumed else None

    prepared = Prepared(session, learnt)
    measured, loop = Prepared(session, held) if held else prepared, TrainingLoop(session, prepared, seed)
    if resumed and earlier and earlier.samples not in (None, provenance.samples):
        check_other_samples(session, resumed, isinstance(source["held_out"], float))
    before, first_step = measured.metrics(), session.context.num_step
    with stopping_between_steps() as stop:
        announce(session, loop, len(learnt))
        follow(session, loop, stop, checkpoint, provenance)
        if stop and loop.remaining_steps:
            leave_checkpoint(session, checkpoint or unused_name(output), provenance, stop[0])
        if not math.isfinite((after := measured.metrics())["loss"]):
            raise loop.divergence(after["loss"])
        if checkpoint:
            write_checkpoint(checkpoint, session.checkpoint(), provenance)
        content = in_dialect_of(output, session.model(prepared.features), limits)
        content = with_class_names(content, loaded.model, learnt.class_names, limits)
        write_model(content, output, model)
    saved = (
        measured.metrics_of(Interpreter(content, backend=backend, limits=limits))
        if trainable.is_quantized
        else None
    )
    if prepared.has_collapsed():
        reader.note("warning: the model now gives every sample the same output. Try a lower --learning-rate.")
    elif after["loss"] > before["loss"] and session.context.num_step > first_step:
        reader.note(
            f"warning: the loss rose. Try a lower --learning-rate{', or fewer --epochs' if held else ''}."
        )
    result = Trained(
        path=output,
        loss=loss,
        operators=[node.index for node in trainable.ranks],
        samples=len(learnt),
        held_out=len(held or ()),
        steps=session.context.num_step,
        before=_finite(before),
        after=_finite(after),
        saved=(saved and _finite(saved)) or None,
    )
    (print_json if as_json else _print)(result)


def _training_set(
    net: Interpreter,
    loss: str,
    reader: InputReader,
    limits: Limits,
    seed: int,
    read: list[FilePath],
    *,
    data: str,
    held_out: float | str | None,
    task: str | None,
    labels: str | None,
    skip_unreadable: bool,
    **options: Any,
) -> tuple[TrainingSet, TrainingSet | None]:
    """Those to learn from, and those held out. It adds the data's files to `read`."""
    label_array = labels if labels and labels.lower().endswith(".npy") else None
    if label_array and isinstance(held_out, str):
        raise click.UsageError("--labels has the labels of DATA alone, so --held-out must be a share of that")

    def opener(path: str, part: Any) -> Opener:
        specs = sample_specs(net)
        return lambda kind: open_data_set(
            path, specs, reader, label_array=label_array, label_kind=kind, part=part, **options
        )

    size, names = math.prod(net.outputs[0].shape), read_labels(labels) if labels and not label_array else None
    sets = [labelled_data(opener(data, "train"), task or (names and "classification") or None, size, loss)]
    if isinstance(held_out, str):
        sets.append(opener(held_out, "test")(sets[0].label_kind))
    read += [file for each in sets for file in each.files()]
    if sets[0].label_kind == "classes":
        names = names or own_labels(net.outputs[0], reader.note)
    elif names:
        require_label_count(names, size)
    with progress_bar(sum(each.size for each in sets), "reading") as bar:
        learnt, *others = read_training_set(sets, size, names, limits, lambda: bar.update(1), skip_unreadable)
    if isinstance(held_out, float):
        return parted(learnt, held_out, seed)
    if held_out and Path(held_out).samefile(data) and others[0].digest() == learnt.digest():
        raise InputError("--held-out names the very samples that are learnt. Give it a share, or other data.")
    return learnt, next(iter(others), None)


def _finite(metrics: dict[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in metrics.items()}


def _print(result: Trained) -> None:
    where = f"{result.held_out:,} held-out" if result.held_out else f"the {result.samples:,} training"
    columns = {"Before": result.before, "After": result.after} | (
        {"Quantized": result.saved} if result.saved else {}
    )
    rows = (
        [name, *(_metric(name, column.get(name)) for column in columns.values())] for name in result.before
    )
    print_table([f"On {where} samples", *columns], rows, numbers=list(columns))
    print_line()
    print_line(f"Wrote {result.path}", bold=True)


def _metric(name: str, value: float | None) -> str:
    return "" if value is None else format(value, ".4f" if name == "accuracy" else ".5g")
