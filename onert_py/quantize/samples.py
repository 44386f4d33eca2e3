"""The samples that calibrate a model, and running a model on them a few at a time."""

import math
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.fixedpoint import quantize
from onert_py.compiler.configurer import Configurer
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.cores.host.core import host_target
from onert_py.data.folders import Folders
from onert_py.data.samples import DataSet
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.executor.executor import Executor
from onert_py.executor.extension import choose_isa
from onert_py.graph import Tensor
from onert_py.graph.specs import TensorSpec, main_signature
from onert_py.interpreter import EntryPoint
from onert_py.quantize.loops import OpenModel, closed

Progress = Callable[[str, int, int], None]
"""Is told the stage, how many of its steps are done, and how many it has."""

_FEWEST_SAMPLES, _MOST_SAMPLES, _HELD_OUT_SHARE = 10, 1000, 0.2
_CHUNK_VALUES, _CHUNK_SAMPLES = 1 << 20, 64


@dataclass(frozen=True)
class Samples:
    """Some of the records in a temporary file, each of which holds the float model's inputs."""

    file: IO[bytes]
    specs: Sequence[TensorSpec]
    labels: Sequence[str | None]
    """Of every record."""
    places: Sequence[int]
    is_stream: bool = False
    """They follow one another in time, so a model keeps its state from each to the next."""

    def __len__(self) -> int:
        return len(self.places)

    def taken(self, chosen: Iterable[int]) -> "Samples":
        return replace(self, places=[self.places[i] for i in chosen])

    def read(self, number: int) -> tuple[Array, ...]:
        sizes = [math.prod(spec.shape) * spec.dtype.itemsize for spec in self.specs]
        self.file.seek(self.places[number] * sum(sizes))
        return tuple(
            np.frombuffer(self.file.read(size), spec.dtype).reshape(spec.shape)
            for spec, size in zip(self.specs, sizes, strict=True)
        )


def stored_samples(data: DataSet, file: IO[bytes], is_stream: bool, progress: Progress) -> Samples:
    """Of very many samples, it takes a stream's start, and else a seeded choice."""
    order = np.arange(data.size) if is_stream else np.random.default_rng(0).permutation(data.size)
    wanted, labels, troubles = set(order[:_MOST_SAMPLES].tolist()), [], []
    for done, sample in enumerate((x for place, x in enumerate(data) if place in wanted), 1):
        try:
            file.writelines(
                np.asarray(x, spec.dtype).tobytes() for x, spec in zip(sample.read(), data.specs, strict=True)
            )
            labels.append(sample.label)
        except InputError as error:
            # A folder may hold a few files that are no samples. A bad row casts doubt on its whole array.
            troubles.append(error)
            if (
                isinstance(error, AmbiguousInputError)
                or not isinstance(data, Folders)
                or 10 * len(troubles) > len(wanted)
            ):
                raise
        progress("Reading the samples", done, len(wanted))
    if troubles:
        data.reader.note(
            f"warning: {len(troubles):,} unreadable files are left out. The first is {troubles[0]}"
        )
    if len(labels) < _FEWEST_SAMPLES:
        raise InputError(
            f"too few samples: {data.path} holds {len(labels)}, and the least is {_FEWEST_SAMPLES}. "
            "Give 200 or more, like those that the model will meet."
        )
    return Samples(file, data.specs, labels, range(len(labels)), is_stream)


def with_held_out(samples: Samples) -> tuple[Samples, Samples]:
    """Those that calibrate, and those that are held out."""
    count = len(samples)
    order = range(count) if samples.is_stream else np.random.default_rng(0).permutation(count).tolist()
    cut = count - round(_HELD_OUT_SHARE * count)
    return samples.taken(order[:cut]), samples.taken(order[cut:])


def output_chunks(net: EntryPoint, samples: Samples) -> Iterator[list[Array]]:
    """The real values of each output, stacked over a few samples at a time.

    Models whose inputs and outputs have the same sizes get the same chunks.
    """
    values = sum(math.prod(spec.shape) for spec in (*net.inputs, *net.outputs))
    size = min(max(_CHUNK_VALUES // max(values, 1), 1), _CHUNK_SAMPLES)
    net._executor.reset()
    for start in range(0, len(samples), size):
        numbers = range(start, min(start + size, len(samples)))
        batch = [tuple(map(_as_input, samples.read(number), net.inputs)) for number in numbers]
        if samples.is_stream:
            results = [np.stack(runs) for runs in zip(*(net.run(*inputs) for inputs in batch), strict=True)]
        else:
            results = net.run_batch(batch)
        yield list(map(_as_real, results, net.outputs))


def _as_input(values: Array, spec: TensorSpec) -> Array:
    if spec.scale is None or values.dtype == spec.dtype:
        return values.astype(spec.dtype, copy=False)
    return quantize(values, spec.scale, spec.zero_point, spec.dtype)


def _as_real(values: Array, spec: TensorSpec) -> Array:
    if spec.scale is None:
        return values
    return np.asarray((values.astype(FLOAT32) - spec.zero_point) * FLOAT32.type(spec.scale))


def probe(builder: ModelBuilder, tensors: Sequence[Tensor], loaded: LoadedModel) -> EntryPoint:
    """A model that gives these tensors, and computes no more than they need.

    Of a tensor in a loop it gives the values of every iteration, with the last axis kept.
    """
    outputs = (*tensors, *map(builder.current, OpenModel(loaded.model).loop_outputs))
    builder.set_outputs({f"probe {number}": tensor for number, tensor in enumerate(outputs)})
    # The model is within the limit. Each row that a loop adds to a probe would be charged as a copy of all.
    limits = replace(loaded.limits, work=sys.maxsize)
    # Writing a file and reading it back would take as long as compiling it.
    configurer = Configurer(model := closed(builder.to_model()), limits)
    program, executor = configurer.program(), Executor(configurer, host_target(choose_isa("auto")))
    return EntryPoint(executor, threading.RLock(), program, main_signature(model))


def float_probe(loaded: LoadedModel, indices: Iterable[int]) -> EntryPoint:
    builder = ModelBuilder(loaded)
    for node in builder.original.nodes:
        builder.keep(node)
    return probe(builder, [builder.tensors[index] for index in indices], loaded)
