"""Every tensor of one run, with its range and how much of it saturates."""

import io
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array
from onert_py.base.files import FilePath, remove_stale, require_ours, write_folder
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.data.arguments import Inputs, paths_read, read_inputs
from onert_py.data.front_end_choice import reader_for
from onert_py.data.inputs import InputReader
from onert_py.errors import OnertError
from onert_py.formats import ModelSource
from onert_py.graph import ABSENT, Node, Tensor, real_values
from onert_py.graph.program import evaluate
from onert_py.graph.step import State
from onert_py.interpreter import Interpreter
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.runtimes.roundings import roundings_like


@dataclass(frozen=True, kw_only=True)
class TracedTensor:
    index: int
    name: str
    operator: int | None
    """The operator that writes it; None for an input."""
    op: str | None
    dtype: str
    shape: list[int]
    min: float | None
    """Of its finite real values; None if it has none."""
    max: float | None
    saturated: float | None
    """The share of its values at an end of their range, except real zero; None if not quantized."""


@result
@dataclass(frozen=True)
class TraceSummary:
    tensors: list[TracedTensor]


class Tracer:
    """Runs a model's first subgraph, whole or an operator at a time. Values go by tensor index."""

    @explains_types
    def __init__(
        self,
        model: ModelSource,
        *,
        backend: str = "auto",
        like: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._loaded = LoadedModel(model, limits, roundings=roundings_like(like))
        self.net = Interpreter(self._loaded.content, backend=backend, like=like, limits=limits)
        self.like = like
        self.graph = self._loaded.model.subgraphs[0]
        self.writers = {index: node for node in self.graph.nodes for index in node.outputs}

    def trace(self, inputs: Sequence[Array]) -> dict[int, Array]:
        """From reset state."""
        self.net.reset()
        indices = {name: index for index, name in enumerate(self.graph.unique_names())}
        return {indices[name]: value for name, value in self.net.trace(*inputs).items()}

    def alone(self, node: Node, values: dict[int, Array]) -> list[Array] | None:
        """What one operator gives for other values of its inputs; None if they alone do not settle that."""
        if node not in self._stateless:
            return None
        operands = [None if index == ABSENT else self._holding(index, values) for index in node.inputs]
        if any(tensor and tensor.data is None for tensor in operands):
            return None
        try:
            step = self._loaded.configurer.step(self.graph, node, operands)
            return evaluate(step, [None if tensor is None else tensor.data for tensor in step.inputs])
        except OnertError:
            return None

    def _holding(self, index: int, values: dict[int, Array]) -> Tensor:
        if index not in values:
            return self._loaded.main().tensors[index]
        return replace(self.graph.tensors[index], shape=values[index].shape, data=values[index])

    @cached_property
    def _stateless(self) -> set[Node]:
        return {
            stage.node
            for stage in self._loaded.main().stages
            if not stage.step.returns_outputs
            if not any(isinstance(tensor, State) for tensor in stage.step.inputs)
        }

    def summary(self, values: dict[int, Array]) -> TraceSummary:
        return TraceSummary([self._describe(self.graph.tensors[index], x) for index, x in values.items()])

    @explains_types
    def save(self, folder: FilePath, values: dict[int, Array], inputs: Iterable[FilePath] = ()) -> None:
        """As a dump that `compare` reads: INDEX.npy for each tensor, and the summary as trace.json."""
        files = {"trace.json": json.dumps(asdict(self.summary(values)), indent=2).encode()}
        for index, value in values.items():
            np.save(content := io.BytesIO(), value)
            files[f"{index}.npy"] = content.getvalue()
        earlier, inputs = _files_of_trace(Path(folder)), list(inputs)
        for name in files:
            require_ours(Path(folder, name), name in earlier, "Trace to a folder of its own.")
        write_folder(folder, files, inputs=inputs)
        # `compare` would take what is left of an earlier trace for a part of this one.
        read = set(map(os.path.realpath, inputs))
        for path in (Path(folder, name) for name in earlier - files.keys()):
            if os.path.realpath(path) not in read:
                remove_stale(path)

    def _describe(self, tensor: Tensor, value: Array) -> TracedTensor:
        real = np.real(real_values(value, tensor.quantization))
        finite, writer = real[np.isfinite(real)], self.writers.get(tensor.index)
        return TracedTensor(
            index=tensor.index,
            name=tensor.name,
            operator=writer.index if writer else None,
            op=writer.op if writer else None,
            dtype=str(value.dtype),
            shape=list(value.shape),
            min=float(finite.min()) if finite.size else None,
            max=float(finite.max()) if finite.size else None,
            saturated=_saturated_share(tensor, value, real),
        )


@explains_types
def trace_model(
    source: ModelSource,
    inputs: Inputs = (),
    *,
    folder: FilePath | None = None,
    reader: InputReader | None = None,
    seed: int = 0,
    backend: str = "auto",
    like: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> TraceSummary:
    """Every tensor of one run, on files, on arrays, or else on random data. `folder` gets their values."""
    tracer, reader = (
        Tracer(source, backend=backend, like=like, limits=limits),
        reader_for(source, reader, backend, limits),
    )
    values = tracer.trace(read_inputs(tracer.net.inputs, inputs, reader, seed))
    if folder:
        tracer.save(
            folder, values, paths_read(inputs, source, reader.front_end.source if reader.front_end else None)
        )
    return tracer.summary(values)


def _files_of_trace(folder: Path) -> set[str]:
    """The names of the files that an earlier trace wrote there."""
    summary = folder / "trace.json"
    try:
        tensors = json.loads(summary.read_bytes() if summary.is_file() else b"")["tensors"]
        return {summary.name, *(f"{TracedTensor(**fields).index:d}.npy" for fields in tensors)}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return set()


def _saturated_share(tensor: Tensor, quantized: Array, real: Array) -> float | None:
    if tensor.quantization is None or quantized.dtype.kind not in "iu" or not quantized.size:
        return None
    ends = np.iinfo(quantized.dtype)
    # A ReLU's zeros sit on the lowest value, and lose nothing there.
    return float(np.mean(((quantized == ends.min) | (quantized == ends.max)) & (real != 0)))
