"""The public object: a model that learns a batch at a time."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array
from onert_py.base.files import FilePath, write_whole
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.host.core import host_target
from onert_py.errors import InputError
from onert_py.executor.extension import choose_isa
from onert_py.formats import ModelSource, read_model
from onert_py.formats.conversion import to_dialect
from onert_py.formats.dialects import CIRCLE, TFLITE
from onert_py.formats.source import files_of, with_weights
from onert_py.formats.training_files import opened, read_checkpoint
from onert_py.graph.specs import InputChecker, InputShapes, main_signature, tensor_spec
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.ops.training.learning import NUM_EPOCH
from onert_py.training.batches import input_columns, sample_count, target_columns
from onert_py.training.context import OMTrainingContext
from onert_py.training.final_relu import needs_final_relu, with_final_relu
from onert_py.training.metrics import metrics
from onert_py.training.provenance import Provenance, provenance_path, write_checkpoint
from onert_py.training.session import Row, Session
from onert_py.training.settings import Ranks, config_of

_DEFAULTS = OMTrainingContext()
_REMEMBERED_BYTES = 256 << 20
_BOOKKEEPING_BYTES = 400
_DECIDING_SAMPLES = 256


class Trainer:
    """Trains a model's last `num_of_train_layers` operators, or those that `ranks` lists.

    `x` and `y` have a sample in each row; for several inputs or outputs they are tuples of arrays. For a
    quantized input, floats are real values and integers are quantized values. `y` may hold class numbers.
    `final_relu` says whether a quantized last layer whose range starts at 0 stays so; by default the first
    samples decide.
    """

    @explains_types
    def __init__(
        self,
        model: ModelSource,
        *,
        optimizer: str = _DEFAULTS.optimizer,
        loss: str | None = None,
        learning_rate: float = _DEFAULTS.learning_rate,
        num_of_train_layers: int = 0,
        beta: float = _DEFAULTS.beta,
        beta_squares: float = _DEFAULTS.beta_squares,
        epsilon: float = _DEFAULTS.epsilon,
        ranks: Ranks | None = None,
        final_relu: bool | None = None,
        backend: str = "auto",
        input_shapes: InputShapes | None = None,
        weights: FilePath | bytes | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        context = OMTrainingContext(
            optimizer=optimizer,
            loss=loss,
            learning_rate=learning_rate,
            num_of_train_layers=num_of_train_layers,
            beta=beta,
            beta_squares=beta_squares,
            epsilon=epsilon,
            training_config_info_data=config_of(ranks, limits),
        )
        target, loaded = (
            host_target(choose_isa(backend)),
            LoadedModel(with_weights(model, weights, limits), limits, input_shapes=input_shapes),
        )
        self._session, self._limits, self._lock = Session(loaded, context, target), limits, threading.RLock()
        clamped = None if final_relu is False else with_final_relu(self._session)
        if clamped and final_relu:
            self._session, clamped = clamped, None
        self._undecided = clamped and (Session(loaded, context, target), clamped)
        """The model as it came, without and with a final RELU, until samples have told them apart."""
        self._sources = [*files_of(model), *files_of(weights or b"")]
        self._sources += [Path(ranks)] if isinstance(ranks, str | os.PathLike) else []
        self._checkpoints: set[Path] = set()
        """Those that it has read or written, which a later checkpoint may replace, but no model."""
        self._inputs, names = loaded.main().inputs, main_signature(loaded.model).inputs
        self._checker = InputChecker([tensor_spec(x, names) for x in self._inputs], self._inputs)
        self._is_quantized = self._session.training.trainable.is_quantized
        self._seen: dict[bytes, Row] = {}
        """The features of the training samples, by their inputs."""
        self._seen_bytes = self._samples_tried = 0

    @property
    def context(self) -> OMTrainingContext:
        """The settings, and the counts of steps and epochs so far."""
        return OMTrainingContext(**vars(self._session.context))

    @property
    def weights(self) -> dict[int, Array]:
        """A copy of each tensor that learns, by its index in the model."""
        with self._lock:
            return {index: value.copy() for index, value in self._session.weights().items()}

    @explains_types
    def step(self, x: Any, y: Any) -> float:
        """Learn from one batch. It gives the batch's mean loss before the update."""
        with self._lock:
            inputs, targets = self._batch(x, y)
            if self._undecided:
                self._decide_final_relu(*self._undecided, inputs, targets)
            if not (self._session.has_frozen_part or self._is_quantized):
                return self._session.step(zip(*inputs, *targets, strict=True))
            rows = zip(self._features(inputs, remember=True), zip(*targets, strict=True), strict=True)
            return self._session.step([features + wanted for features, wanted in rows])

    def end_epoch(self) -> None:
        """Add one to `num_epoch`, which checkpoints store."""
        with self._lock:
            self._session.counters[NUM_EPOCH] += 1

    @explains_types
    def evaluate(self, x: Any, y: Any) -> dict[str, float]:
        """`loss`, `mse` and `mae`; and for classes `accuracy`, `cross_entropy` and so on."""
        with self._lock:
            inputs, targets = self._batch(x, y)
            return metrics(
                self._session.training.heads, self._session.forward(self._features(inputs))[0], targets
            )

    def predict(self, x: Any) -> list[Array]:
        """Each output's real values with the present weights, stacked over the samples."""
        with self._lock:
            return self._session.forward(self._features(self._columns(x)))[1]

    def reset(self) -> None:
        """Drop Adam's moments, as onert-micro's `reset` does. The weights stay."""
        with self._lock:
            self._session.drop_moments()

    @explains_types
    def save(self, path: FilePath, *, calibration: Any = None) -> None:
        """Write the trained model, as .tflite or .circle if the name says so.

        A quantized model takes its new ranges from the samples that `step` has seen, or from `calibration`.
        """
        with self._lock:
            features = list(
                self._seen.values() if calibration is None else self._features(self._columns(calibration))
            )
            if self._is_quantized and not features and self.context.num_step:
                raise InputError(
                    "the checkpoint's weights need new ranges, and no samples have been seen. "
                    "Pass some as `calibration`."
                )
            content = in_dialect_of(path, self._session.model(features), self._limits)
            write_whole(path, content, inputs=[*self._sources, *self._checkpoints])

    @explains_types
    def save_checkpoint(self, path: FilePath) -> None:
        """Beside it goes a file of the same name and .json, which says what model it is of."""
        with self._lock:
            session = self._session
            write_checkpoint(path, session.checkpoint(), Provenance(session.model_digest), self._sources)
            self._checkpoints |= {Path(path), provenance_path(path)}

    @explains_types
    def load_checkpoint(self, checkpoint: FilePath | bytes) -> None:
        """A file that is refused changes nothing."""
        with self._lock, opened(checkpoint, "the checkpoint", self._limits) as content:
            stored = read_checkpoint(content)
            if not isinstance(checkpoint, bytes):
                self._session.checked_provenance(checkpoint, content, stored)
                self._checkpoints |= {Path(checkpoint), provenance_path(checkpoint)}
            if self._session.restore(stored):
                self._seen, self._seen_bytes = {}, 0

    def _decide_final_relu(
        self, free: Session, clamped: Session, inputs: list[Array], targets: list[Array]
    ) -> None:
        if needs_final_relu(free, clamped, list(zip(*inputs, strict=True)), targets):
            clamped.restore(read_checkpoint(self._session.checkpoint()))
            self._session, self._undecided = clamped, None
        self._samples_tried += len(inputs[0])
        if self._samples_tried >= _DECIDING_SAMPLES:
            self._undecided = None

    def _columns(self, x: Any) -> list[Array]:
        if not self._inputs:
            raise InputError("the model has no input to learn from")
        columns = input_columns(x, self._inputs, self._checker)
        sample_count(columns)
        return columns

    def _batch(self, x: Any, y: Any) -> tuple[list[Array], list[Array]]:
        inputs, targets = self._columns(x), target_columns(y, self._session.training.heads)
        sample_count([*inputs, *targets])
        return inputs, targets

    def _features(self, columns: list[Array], remember: bool = False) -> Iterable[Row]:
        """The frozen part runs once for a training sample, however many epochs it comes in."""
        for inputs in zip(*columns, strict=True):
            key = b"".join([x.tobytes() for x in inputs])
            if (features := self._seen.get(key)) is None:
                features = self._session.features(tuple(x.copy() for x in inputs))
                if remember and self._seen_bytes < _REMEMBERED_BYTES:
                    self._seen[key] = features
                    self._seen_bytes += len(key) + sum(x.nbytes for x in features) + _BOOKKEEPING_BYTES
            yield features


def in_dialect_of(path: FilePath, content: bytes, limits: Limits) -> bytes:
    dialect = {".circle": CIRCLE, ".tflite": TFLITE}.get(Path(path).suffix.lower())
    return to_dialect(content, read_model(content, limits), dialect) if dialect else content
