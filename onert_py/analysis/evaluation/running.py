"""A data set, run in chunks: here, or on an executor's workers, which also read the samples."""

import copy
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from onert_py.analysis.evaluation.results import ModelFailureError, Tally
from onert_py.base.arrays import FLOAT64, Array, describe
from onert_py.data.datasets import DataSet, Sample
from onert_py.data.encoding import Encoder, Unrounded
from onert_py.data.fitting import fit
from onert_py.data.overlapping import OverlappingWindows, may_gain
from onert_py.data.samples import Span
from onert_py.errors import AmbiguousInputError, InputError, UnsupportedError
from onert_py.graph import real_values
from onert_py.graph.specs import TensorSpec
from onert_py.interpreter import EntryPoint

_CHUNK_SAMPLES, _CHUNK_VALUES = 256, 1 << 21
_JOBS_AT_ONCE, _JOB_VALUES = 64, 1 << 19
_Outcome = TypeVar("_Outcome")


class Done(NamedTuple, Generic[_Outcome]):
    outcomes: list[_Outcome | InputError]
    inferences: int
    seconds: float


Work = Callable[[Sequence[Sample]], Done[_Outcome]]


def outcomes(
    data: DataSet,
    work: Callable[[DataSet], Work[_Outcome]],
    tally: Tally,
    executor: Executor | None,
    least: int = 1,
) -> Iterator[tuple[Sample, _Outcome]]:
    """In the data's order. Unreadable samples go to `tally`. A chunk has at least `least` samples."""
    values = sum(math.prod(spec.shape) for spec in data.specs) or 1
    if executor is None:
        size, run = max(min(_CHUNK_SAMPLES, _CHUNK_VALUES // values), least), work(data)
        finished: Iterator[tuple[list[Sample], Done[_Outcome]]] = ((x, run(x)) for x in _chunks(data, size))
    else:
        size = max(min(_CHUNK_SAMPLES, _JOB_VALUES // values, -(-data.size // _JOBS_AT_ONCE)), least)
        finished = _spread(data, work, size, executor)
    for chunk, done in finished:
        tally.inferences += done.inferences
        tally.model_seconds += done.seconds
        for sample, outcome in zip(chunk, done.outcomes, strict=True):
            if isinstance(outcome, InputError):
                tally.failed(sample.name, outcome)
            else:
                yield sample, outcome


def _chunks(data: DataSet, size: int) -> Iterator[list[Sample]]:
    samples = iter(data)
    while chunk := list(islice(samples, size)):
        yield chunk


def _spread(
    data: DataSet, work: Callable[[DataSet], Work[_Outcome]], size: int, executor: Executor
) -> Iterator[tuple[list[Sample], Done[_Outcome]]]:
    notes, portable = _Notes(), copy.copy(data)
    portable.reader = replace(data.reader, note=notes.add)
    run, chunks = work(portable), _chunks(portable, size)
    waiting: deque[tuple[list[Sample], Future[tuple[Done[_Outcome], list[str]]]]] = deque()
    try:
        while True:
            for chunk in islice(chunks, _JOBS_AT_ONCE - len(waiting)):
                waiting.append((chunk, executor.submit(_Job(run, chunk, notes).run)))
            if not waiting:
                return
            chunk, future = waiting.popleft()
            done, messages = future.result()
            for message in (*messages, *notes.taken()):
                data.reader.note(message)
            yield chunk, done
    finally:
        for _, future in waiting:
            future.cancel()


class _Notes:
    """Stands in for the caller's `note`, which may not pickle and would print on a worker."""

    def __init__(self) -> None:
        self._messages: deque[str] = deque()

    def add(self, message: str) -> None:
        self._messages.append(message)

    def taken(self) -> list[str]:
        messages = []
        try:
            while True:
                messages.append(self._messages.popleft())
        except IndexError:
            return messages

    def __reduce__(self) -> tuple[Any, ...]:
        return _Notes, ()


@dataclass(frozen=True, eq=False)
class _Job(Generic[_Outcome]):
    """One object, so that it is pickled in one piece and its samples' reader still writes to `notes`."""

    work: Work[_Outcome]
    samples: list[Sample]
    notes: _Notes

    def run(self) -> tuple[Done[_Outcome], list[str]]:
        return self.work(self.samples), self.notes.taken()


def output_spec(net: EntryPoint, output: int) -> TensorSpec:
    if not 0 <= output < len(net.outputs):
        raise InputError(f"the model has no output {output}; it has {len(net.outputs)}")
    if (spec := net.outputs[output]).dtype.kind == "c" or not math.prod(spec.shape):
        raise UnsupportedError(f"output {output} ({spec._title}) is {describe(spec.dtype, spec.shape)}")
    return spec


@dataclass(frozen=True, eq=False)
class RealOutputs:
    """Gives one output of each sample as a flat array of real values; less its input, if asked."""

    net: EntryPoint
    output: int
    threads: int
    specs: Sequence[TensorSpec]
    """Those that the samples were read for, which may be another model's."""
    subtracts_input: bool = False
    _by_hop: dict[int, OverlappingWindows] = field(default_factory=dict, init=False)

    def __call__(self, samples: Sequence[Sample]) -> Done[Array]:
        return self.run(samples, self.read(samples))

    def read(self, samples: Sequence[Sample]) -> list[list[Array] | InputError]:
        if self.threads == 1:
            return _read(samples)
        # A thread takes a whole share: handing over each sample costs more than most take to read.
        share = -(-len(samples) // self.threads)
        with ThreadPoolExecutor(self.threads) as pool:
            shares = pool.map(_read, [samples[i : i + share] for i in range(0, len(samples), share)])
            return [inputs for part in shares for inputs in part]

    def run(self, samples: Sequence[Sample], read: Sequence[list[Array] | InputError]) -> Done[Array]:
        batch = [(x, inputs) for x, inputs in zip(samples, read, strict=True) if isinstance(inputs, list)]
        seconds: list[float] = []
        results = iter(self._results(batch, seconds) if batch else ())
        return Done(
            [x if isinstance(x, InputError) else next(results) for x in read], len(batch), sum(seconds)
        )

    @property
    def _needs_converting(self) -> bool:
        return any(
            isinstance(ours, Unrounded) or replace(ours, open_axes=spec.open_axes) != spec
            for ours, spec in zip(self.specs, self.net.inputs, strict=True)
        )

    def _results(
        self, batch: Sequence[tuple[Sample, list[Array]]], seconds: list[float]
    ) -> list[Array | InputError]:
        try:
            return list(self._run([inputs for _, inputs in batch], seconds, _hop_between(batch)))
        except InputError as error:
            # The samples differ in length, or one holds an index that is out of range.
            if len(batch) > 1:
                return [result for one in batch for result in self._results([one], seconds)]
            kind = ModelFailureError if isinstance(error, ModelFailureError) else InputError
            return [kind(f"{batch[0][0].name}: {error}")]

    def _run(self, samples: Sequence[list[Array]], seconds: list[float], hop: int | None) -> Array:
        inputs = samples
        if self._needs_converting:
            inputs = [list(map(_suited, sample, self.specs, self.net.inputs)) for sample in samples]
        started = time.perf_counter()
        if hop and self.threads == 1 and may_gain(self.net):
            with self.net._lock:
                windows = self._by_hop.setdefault(hop, OverlappingWindows(self.net, hop))
                quantized = windows.run_batch(inputs)[self.output]
        else:
            quantized = self.net.run_batch(inputs, self.threads)[self.output]
        seconds.append(time.perf_counter() - started)
        real = real_values(quantized, self.net.outputs[self.output].quantization)
        real = real.reshape(len(samples), -1).astype(FLOAT64)
        if np.isnan(real).any():
            raise ModelFailureError("the model gives NaN for it")
        if self.subtracts_input:
            if (size := samples[0][0].size) != real.shape[1]:
                raise ModelFailureError(f"it has {size:,} values, but the model gives back {real.shape[1]:,}")
            real -= [_real(sample[0], self.specs[0]).ravel() for sample in samples]
        return real


def _hop_between(batch: Sequence[tuple[Sample, list[Array]]]) -> int | None:
    """If the first samples are windows of a log that mostly overlap."""
    match [sample.span for sample, _ in batch[:2]]:
        case [Span(file, start, length), Span(other, following, _)] if file == other:
            return following - start if 0 < 2 * (following - start) <= length else None
    return None


def _read(samples: Sequence[Sample]) -> list[list[Array] | InputError]:
    results: list[list[Array] | InputError] = []
    for sample in samples:
        try:
            results.append(sample.read())
        except AmbiguousInputError:
            raise
        except InputError as error:
            results.append(error)
    return results


def _real(values: Array, spec: TensorSpec) -> Array:
    return values if values.dtype.kind == "f" else real_values(values, spec.quantization)


def _suited(values: Array, read_for: TensorSpec, spec: TensorSpec) -> Array:
    if (values.dtype, read_for.scale, read_for.zero_point) != (spec.dtype, spec.scale, spec.zero_point):
        values = Encoder(values="real").encode(_real(values, read_for), spec)
    return values if read_for.shape == spec.shape else fit(values, spec)
