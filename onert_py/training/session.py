"""A training's programs, bound to memory on the host. It takes data that has been checked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.files import FilePath
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import InputError
from onert_py.executor.executor import Executor
from onert_py.executor.frame import Frame
from onert_py.formats.constants import with_main_subgraph
from onert_py.formats.training_files import Checkpoint, checkpoint_bytes
from onert_py.graph.program import Program
from onert_py.kernels.target import Target
from onert_py.ops.training.learning import HAS_MOMENTS, NUM_EPOCH, NUM_STEP, SAMPLES
from onert_py.training.checkpoints import Contents
from onert_py.training.programs import Training
from onert_py.training.provenance import Provenance, model_digest, provenance_path, read_provenance
from onert_py.training.saving import trained_file
from onert_py.training.settings import Settings

Row: TypeAlias = tuple[Array, ...]
"""One sample: an array for each of a program's inputs."""


class Session:
    def __init__(self, loaded: LoadedModel, context: Settings, target: Target) -> None:
        self.target, self._origin = target, loaded.model
        self._start(loaded, context)

    def _start(self, loaded: LoadedModel, context: Settings) -> None:
        self.training = training = Training(loaded, context)
        self.contents = Contents(training)
        self._executor = Executor(loaded.configurer, self.target)
        self.counters, self._loss = map(self._executor.state, (training.counters, training.loss))
        self.has_frozen_part = any(stage.step.macs or stage.callees for stage in training.trainable.frozen)
        """If not, the few frozen steps run with each training step, and the features are the inputs."""
        self._sample = self._frame(training.sample(from_inputs=not self.has_frozen_part))
        self._update = self._frame(training.update())
        for name in ("_frozen", "_scores"):
            vars(self).pop(name, None)

    @property
    def context(self) -> Settings:
        step, epoch = self.counters[[NUM_STEP, NUM_EPOCH]].tolist()
        return replace(self.training.context, num_step=step, num_epoch=epoch)

    @cached_property
    def model_digest(self) -> str:
        """Of the model that training began with, whatever a checkpoint has changed since."""
        return model_digest(self._origin)

    def _frame(self, program: Program) -> Frame:
        return Frame(self._executor.build(program), self._executor)

    @cached_property
    def _frozen(self) -> Frame:
        return self._frame(self.training.frozen())

    @cached_property
    def _scores(self) -> Frame:
        outputs = [*(head.scores for head in self.training.heads), *self.training.trainable.outputs]
        return self._frame(self.training.forward(outputs, from_inputs=not self.has_frozen_part))

    def features(self, inputs: Row) -> Row:
        return tuple(_run(self._frozen, inputs)) if self.has_frozen_part else inputs

    def step(self, rows: Iterable[Row]) -> float:
        """Each row has features, then targets. It gives their mean loss before the update."""
        loss = self.accumulate(rows)
        _run(self._update, ())
        return loss

    def accumulate(self, rows: Iterable[Row]) -> float:
        self._loss[0], sample = 0, self._sample
        try:
            for row in rows:
                if sample.exchange(row) != []:
                    sample.run(row)
        except BaseException:
            self.forget_batch()
            raise
        return float(self._loss[0]) / int(self.counters[SAMPLES])

    def forget_batch(self) -> None:
        self.counters[SAMPLES] = 0
        for parameter in self.training.trainable.parameters.values():
            self._executor.state(parameter.total)[...] = 0

    def forward(self, features: Iterable[Row]) -> tuple[list[Array], list[Array]]:
        """Each head's scores, and each output, stacked over the samples."""
        columns = [
            np.stack(column) for column in zip(*(_run(self._scores, row) for row in features), strict=True)
        ]
        return columns[: len(columns) // 2], columns[len(columns) // 2 :]

    def weights(self) -> dict[int, Array]:
        """The parameters' own memory."""
        return {
            index: self._executor.state(each.value)
            for index, each in self.training.trainable.parameters.items()
        }

    def is_finite(self) -> bool:
        states = (
            state
            for each in self.training.trainable.parameters.values()
            for state in (each.value, *each.moments)
        )
        return all(np.isfinite(self._executor.state(state)).all() for state in states)

    def drop_moments(self) -> None:
        self.counters[HAS_MOMENTS] = 0
        for parameter in self.training.trainable.parameters.values():
            for moment in parameter.moments:
                self._executor.state(moment)[...] = 0

    def model(self, features: Sequence[Row]) -> bytes:
        """The trained file. Quantized layers take their ranges from the samples that have these features."""
        self._require_finite()
        trainable = self.training.trainable
        quantized = [index for index in trainable.written if trainable.source.tensors[index].quantization]
        ranges = {}
        if quantized and features:
            outputs = [trainable.written[index] for index in quantized]
            frame = self._frame(self.training.forward(outputs, from_inputs=not self.has_frozen_part))
            ends = np.array([[(y.min(), y.max()) for y in _run(frame, row)] for row in features], float)
            if not np.isfinite(ends).all():
                raise InputError(_DIVERGED)
            ranges = {index: (ends[:, i, 0].min(), ends[:, i, 1].max()) for i, index in enumerate(quantized)}
        return trained_file(trainable, self.weights(), ranges)

    def checkpoint(self) -> bytes:
        self._require_finite()
        held = {
            index: [array.astype("<f4").tobytes() for array in self._stored(index)]
            for index in self.contents.order
        }
        weights, *moments = (
            {index: arrays[section] for index, arrays in held.items()}
            for section in range(3 if self.counters[HAS_MOMENTS] else 1)
        )
        checkpoint = Checkpoint(
            tensor_count=len(self.contents.tensors),
            weights=weights,
            moments=tuple(moments),
            num_step=int(self.counters[NUM_STEP]),
            num_epoch=int(self.counters[NUM_EPOCH]),
        )
        return checkpoint_bytes(checkpoint, self.contents.order)

    def _stored(self, index: int) -> Iterator[Array]:
        """The weights, m and v. What is frozen has moments of zero."""
        parameter = self.training.trainable.parameters.get(index)
        weights = self._executor.state(parameter.value) if parameter else self.contents.tensors[index].data
        assert weights is not None
        yield weights
        for moment in range(2):
            whole = np.zeros(weights.shape, FLOAT32)
            if parameter and parameter.moments:
                whole[parameter.part] = self._executor.state(parameter.moments[moment])
            yield whole

    def checked_provenance(self, path: FilePath, content: bytes, checkpoint: Checkpoint) -> Provenance | None:
        """A checkpoint goes with the model that its run began with, or with the one saved at its step."""
        found = read_provenance(path, content)
        if found and found.model != self.model_digest and not self.contents.is_in_model(checkpoint):
            raise InputError(
                "it is of another model, whose weights would replace this one's. Name another checkpoint; "
                f"or to take those weights, delete {provenance_path(path)}."
            )
        return found

    def restore(self, checkpoint: Checkpoint) -> bool:
        """Whether that changed the frozen layers. A checkpoint that is refused changes nothing."""
        values = self.contents.values(checkpoint)
        is_rebuilt = self._adopt_frozen({index: arrays[0] for index, arrays in values.items()})
        self.drop_moments()
        for index, parameter in self.training.trainable.parameters.items():
            if index in values:
                weights, *moments = (array.reshape(parameter.value.shape) for array in values[index])
                self._executor.state(parameter.value)[...] = weights
                for state, moment in zip(parameter.moments, moments, strict=False):
                    self._executor.state(state)[...] = moment[parameter.part]
        self.counters[[NUM_STEP, NUM_EPOCH]] = checkpoint.num_step, checkpoint.num_epoch
        self.counters[HAS_MOMENTS] = bool(checkpoint.moments)
        return is_rebuilt

    def _adopt_frozen(self, values: dict[int, Array]) -> bool:
        """Frozen weights are constants of the programs, so other values mean another model."""
        trainable, tensors = self.training.trainable, list(self.contents.tensors)
        for index in values.keys() - trainable.parameters.keys():
            old, new = tensors[index], values[index].reshape(tensors[index].shape)
            if old.data is not None and old.data.tobytes() != new.tobytes():
                tensors[index] = replace(old, data=new)
        if tuple(tensors) == self.contents.tensors:
            return False
        loaded, learnt = trainable.loaded, self.weights()
        content = with_main_subgraph(
            loaded.content, loaded.model, replace(trainable.source.subgraph, tensors=tuple(tensors))
        )
        shapes = [x.shape for x in trainable.source.inputs]
        self._start(LoadedModel(content, loaded.limits, input_shapes=shapes), self.training.context)
        for index, weights in self.weights().items():
            weights[...] = learnt[index]
        return True

    def _require_finite(self) -> None:
        if not self.is_finite():
            raise InputError(_DIVERGED)


_DIVERGED = "the training has diverged to NaN or infinity, so nothing is saved. Try a lower learning rate."


def _run(frame: Frame, row: Row) -> list[Array]:
    outputs = frame.exchange(row)
    return outputs if isinstance(outputs, list) else frame.run(row)
