"""The training loop as the user follows it: progress, stopping and resuming."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import click

from onert_py.cli._notes import note
from onert_py.cli._printing import print_line
from onert_py.errors import InputError
from onert_py.formats.training_files import opened, read_checkpoint
from onert_py.limits import Limits
from onert_py.training.loop import TrainingLoop
from onert_py.training.provenance import Provenance, provenance_path, write_checkpoint
from onert_py.training.session import Session

_EPOCHS_SHOWN, _SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_CHECKPOINTS = 10, 5, 30


def optimizer_of(path: str, limits: Limits) -> str | None:
    """Only SGD takes steps and leaves no moments."""
    with opened(path, "the checkpoint", limits) as content:
        checkpoint = read_checkpoint(content)
    return "sgd" if checkpoint.num_step and not checkpoint.moments else None


def resume(session: Session, path: str, limits: Limits) -> Provenance | None:
    with opened(path, "the checkpoint", limits) as content:
        checkpoint = read_checkpoint(content)
        session.contents.values(checkpoint)
        provenance = session.checked_provenance(path, content, checkpoint)
        if extra := checkpoint.weights.keys() - set(session.contents.order):
            raise InputError(
                f"it is of more layers than --layers trains, so tensor {min(extra)} would be lost"
            )
        session.restore(checkpoint)
    return provenance


def check_other_samples(session: Session, path: str, holds_out_a_share: bool) -> None:
    """A checkpoint may go on with other samples than its own, unless the result would mislead."""
    if holds_out_a_share:
        raise InputError(
            f"the checkpoint {path} has learnt from other samples, which may be among those held out now. "
            "Give the same data, --held-out and --seed as before, or give --held-out data of its own."
        )
    if session.context.num_epoch >= session.context.epochs:
        raise InputError(
            f"the checkpoint {path} has done all its epochs on other samples, so these would not be learnt. "
            "Raise --epochs, or name another checkpoint."
        )


def announce(session: Session, loop: TrainingLoop, samples: int) -> None:
    context, trainable = session.context, session.training.trainable
    weights = sum(parameter.total.size for parameter in trainable.parameters.values())
    count, first = len(trainable.ranks), min(node.index for node in trainable.ranks)
    layers = f"{count} layers from operator {first} on" if count > 1 else f"operator {first}"
    print_line(
        f"Training {weights:,} weights of {layers}, on {samples:,} samples: "
        f"{context.loss}, {context.optimizer}.",
        err=True,
    )
    if context.num_step and loop.remaining_steps:
        note(f"resuming after step {context.num_step:,}, in epoch {loop.place[0]:,}")
    elif context.num_step:
        note(f"the checkpoint has done {context.num_epoch:,} epochs already; raise --epochs to go on")


def follow(
    session: Session, loop: TrainingLoop, stop: list[int], checkpoint: str | None, provenance: Provenance
) -> None:
    """Run the training loop until it ends or is stopped. A terminal gets a bar, and a log gets some lines."""
    shown, kept, every = -math.inf, time.monotonic(), math.ceil(loop.epochs / _EPOCHS_SHOWN)
    with progress_bar(loop.remaining_steps, "training") as bar:
        for epoch, ends_epoch, loss in loop.steps():
            now, line = time.monotonic(), f"epoch {epoch:,} of {loop.epochs:,}: loss {loss:.5g}"
            bar.update(1, line)
            if bar.hidden and ((ends_epoch and epoch % every == 0) or now - shown > _SECONDS_BETWEEN_LINES):
                print_line(line, err=True)
                shown = now
            if stop:
                return
            if checkpoint and now - kept > _SECONDS_BETWEEN_CHECKPOINTS and session.is_finite():
                write_checkpoint(checkpoint, session.checkpoint(), provenance)
                kept = now


def progress_bar(length: int, label: str) -> Any:
    return click.progressbar(
        length=length,
        label=label,
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
        item_show_func=lambda line: (line and str(line)) or None,
        update_min_steps=length // 1000 + 1,
    )


@contextmanager
def stopping_between_steps() -> Iterator[list[int]]:
    """Collects the signals that ask us to stop, so that none cuts an update or a file short."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    earlier = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def unused_name(output: str) -> str:
    names = (f"{output}{f'.{number}' if number > 1 else ''}.ckpt" for number in count(1))
    return next(name for name in names if not (Path(name).exists() or provenance_path(name).exists()))


def leave_checkpoint(session: Session, path: str, provenance: Provenance, signal_number: int) -> None:
    write_checkpoint(path, session.checkpoint(), provenance)
    step = session.context.num_step
    print_line(
        f"Stopped after step {step:,}. To resume, run the same command with --checkpoint {path}", err=True
    )
    raise SystemExit(128 + signal_number)
