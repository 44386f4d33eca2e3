"""Epochs of shuffled batches. The counters in a checkpoint and the seed say exactly where a run is."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.errors import InputError
from onert_py.graph import real_values
from onert_py.interpreter import Interpreter
from onert_py.ops.training.learning import NUM_EPOCH, NUM_STEP
from onert_py.training.batches import target_columns
from onert_py.training.data_set import TrainingSet
from onert_py.training.metrics import metrics
from onert_py.training.session import Session

_SHOWN = ("loss", "accuracy", "mse", "mae")


class Progress(NamedTuple):
    epoch: int
    ends_epoch: bool
    loss: float
    """The mean over this epoch's samples so far."""


class Prepared:
    """Samples that have been through the frozen part, which therefore runs once for each."""

    def __init__(self, session: Session, data_set: TrainingSet) -> None:
        self._session, self.data_set = session, data_set
        (self.targets,) = target_columns(data_set.targets, session.training.heads)
        features = session.training.trainable.features if session.has_frozen_part else ()
        held = len(data_set) * sum(x.nbytes for x in features)
        session.training.trainable.loaded.limits.check(
            "unpacked_bytes", held, "the size of the frozen part's outputs in bytes"
        )
        self.features = [session.features(row) for row in data_set.inputs]

    def metrics(self) -> dict[str, float]:
        return self._metrics(self._session.forward(self.features)[0])

    def has_collapsed(self) -> bool:
        """Whether samples that should differ all give the same output, as when every RELU has died."""
        (outputs,) = self._session.forward(self.features[:: len(self.features) // 64 + 1])[1]
        return bool(
            len(outputs) > 1 and (outputs == outputs[0]).all() and (self.targets != self.targets[0]).any()
        )

    def metrics_of(self, net: Interpreter) -> dict[str, float]:
        """Of a model's own outputs. They may not be probabilities, so there is no loss."""
        outputs = real_values(net.run_batch(self.data_set.inputs)[0], net.outputs[0].quantization)
        head = self._session.training.heads[0]
        if head.scores is not self._session.training.trainable.outputs[0] and head.loss.name.startswith(
            "BINARY"
        ):
            outputs = (outputs > 0).astype(FLOAT32)
        return {name: value for name, value in self._metrics([outputs]).items() if name != "loss"}

    def _metrics(self, scores: list[Array]) -> dict[str, float]:
        found = metrics(self._session.training.heads, scores, [self.targets])
        return {
            name: found[name] for name in (_SHOWN[:2] if "accuracy" in found else _SHOWN) if name in found
        }


class TrainingLoop:
    def __init__(self, session: Session, prepared: Prepared, seed: int) -> None:
        self._session, self._prepared, self._seed = session, prepared, seed
        context = session.context
        self._batch_size, self.epochs = context.batch_size, context.epochs
        self.batches = math.ceil(len(prepared.features) / self._batch_size)

    @property
    def place(self) -> tuple[int, int]:
        """The next batch's epoch, from 1, and its place in that. `num_epoch` is that of the last batch."""
        step, epoch = self._session.counters[[NUM_STEP, NUM_EPOCH]].tolist()
        batch = step % self.batches
        return max(epoch + (not batch), 1), batch

    @property
    def remaining_steps(self) -> int:
        epoch, batch = self.place
        return max((self.epochs - epoch + 1) * self.batches - batch, 0)

    def steps(self) -> Iterator[Progress]:
        features, targets = self._prepared.features, self._prepared.targets
        while self.remaining_steps:
            (epoch, first), total, count = self.place, 0.0, 0
            order = np.random.default_rng([self._seed, epoch]).permutation(len(features)).tolist()
            for batch in range(first, self.batches):
                chosen = order[batch * self._batch_size : (batch + 1) * self._batch_size]
                loss = self._session.step([(*features[i], targets[i]) for i in chosen])
                self._session.counters[NUM_EPOCH] = epoch
                is_last = batch == self.batches - 1
                if not math.isfinite(loss) or (is_last and not self._session.is_finite()):
                    raise self.divergence(loss)
                total, count = total + loss * len(chosen), count + len(chosen)
                yield Progress(epoch, is_last, total / count)

    def divergence(self, loss: float) -> InputError:
        context = self._session.context
        what = (
            "the weights became NaN or infinite" if math.isfinite(loss) else "the loss became NaN or infinite"
        )
        other = " or --optimizer adam" if context.optimizer == "sgd" else ""
        return InputError(
            f"{what} at step {context.num_step:,}, so no model is written. Try a --learning-rate well below "
            f"{context.learning_rate:g}{other}, "
            "and check that the inputs and targets are scaled as the model expects."
        )
