"""What a checkpoint of one training holds, and the checks that a file is one."""

from collections.abc import Iterator

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.errors import InputError
from onert_py.formats.training_files import Checkpoint
from onert_py.graph import ABSENT, Tensor, real_values
from onert_py.training.programs import Training
from onert_py.training.selection import last_operators

_LAYERS_OF_ONERT_MICRO = ("FULLY_CONNECTED", "CONV_2D", "GRU")
_FLOAT16_ERROR, _FLOAT16_LEAST = 2.0**-11, 2.0**-24


class Contents:
    """As in onert-micro, the last layers' float constants, even if frozen; and all else that learns."""

    def __init__(self, training: Training) -> None:
        self._trainable, self._is_adam = training.trainable, training.context.optimizer == "adam"
        self.tensors = self._trainable.source.subgraph.tensors
        self.required: set[int] = set()
        """onert-micro leaves out the rest: what a config file trains before the last layers."""
        self.order = list(self._stored(training.context.num_of_train_layers))
        """Tensor indices. One that layers share comes once for each."""
        self.shares_tensors = len(set(self.order)) < len(self.order)

    def _stored(self, count: int) -> Iterator[int]:
        last = set(last_operators(self._trainable.source, count))
        for node in reversed(self._trainable.source.subgraph.nodes):
            for index in node.inputs:
                learns = node in self._trainable.ranks and index in self._trainable.parameters
                is_listed = node in last and node.op in _LAYERS_OF_ONERT_MICRO and index != ABSENT
                if learns or (is_listed and _is_float_constant(self.tensors[index])):
                    self.required.update([index] if node in last else [])
                    yield index

    def nbytes(self, index: int) -> int:
        """What learns is stored as float32, whatever its type in the model."""
        return self._trainable.source.tensors[index].size * FLOAT32.itemsize

    def values(self, checkpoint: Checkpoint) -> dict[int, list[Array]]:
        """The weights, then any moments, of each of our tensors that it holds."""
        if checkpoint.tensor_count != len(self.tensors):
            raise InputError(
                f"it is of another model, which has {checkpoint.tensor_count} tensors; "
                f"this has {len(self.tensors)}"
            )
        if checkpoint.moments and not self._is_adam:
            raise InputError("it holds Adam's moments, but the optimizer is sgd")
        if missing := self.required - checkpoint.weights.keys():
            raise InputError(
                f"it lacks {self._name(min(missing))}: it is of fewer layers, or of another model"
            )
        return {index: self._arrays(checkpoint, index) for index in self.order if index in checkpoint.weights}

    def is_in_model(self, checkpoint: Checkpoint) -> bool:
        """Whether the model has the checkpoint's weights already, as nearly as their types allow."""
        for index, (weights, *_) in self.values(checkpoint).items():
            tensor = self._trainable.source.tensors[index]
            assert tensor.data is not None
            step = tensor.quantization.scales.max() if tensor.quantization else 0
            own = real_values(tensor.data, tensor.quantization).ravel()
            if not np.allclose(own, weights, rtol=_FLOAT16_ERROR, atol=step + _FLOAT16_LEAST):
                return False
        return True

    def _arrays(self, checkpoint: Checkpoint, index: int) -> list[Array]:
        room, needed = len(checkpoint.weights[index]), self.nbytes(index)
        # The earlier copy of a shared tensor has no offset, so it seems to belong to the tensor before it.
        if room < needed or (room > needed and not self.shares_tensors):
            raise InputError(
                f"it is damaged or of another model: "
                f"{self._name(index)} has {room:,} bytes there, not {needed:,}"
            )
        sections = (checkpoint.weights, *checkpoint.moments)
        arrays = [np.frombuffer(section[index][:needed], "<f4") for section in sections]
        if not all(np.isfinite(array).all() for array in arrays):
            raise InputError(f"it is damaged: {self._name(index)} holds NaN or infinity")
        if checkpoint.moments and (arrays[2] < 0).any():
            raise InputError(f"it is damaged: {self._name(index)} has a negative mean of squares")
        return arrays

    def _name(self, index: int) -> str:
        return f"tensor {index} ({self.tensors[index].name!r})"


def _is_float_constant(tensor: Tensor) -> bool:
    return tensor.data is not None and tensor.dtype == FLOAT32 and tensor.size > 0
