"""What a model holds: its entry points, and each operator's shapes, work and weights."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import describe
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.formats import ModelSource
from onert_py.formats.tensors import PACKED_BITS
from onert_py.graph import ABSENT, Node, Signature, Subgraph, Tensor
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.runtimes.findings import operator_number


@dataclass(frozen=True, kw_only=True)
class TensorInfo:
    index: int
    name: str
    type: str
    shape: tuple[int, ...] | None
    """None if it depends on data."""
    open_axes: tuple[int, ...]
    scale: float | None
    zero_point: int | None
    quantized_axis: int | None
    """The axis with a scale per index. `scale` and `zero_point` are then None."""
    is_constant: bool

    def __str__(self) -> str:
        return f"{self.type}[?]" if self.shape is None else describe(self.type, self.shape)


@dataclass(frozen=True, kw_only=True)
class OperatorInfo:
    subgraph: int
    index: int
    op: str
    inputs: tuple[TensorInfo | None, ...]
    outputs: tuple[TensorInfo, ...]
    macs: int
    weight_bytes: int
    """The stored size of its constant inputs."""
    is_folded: bool
    unsupported: str | None
    params_struct: str | None
    params: Any

    @property
    def number(self) -> str:
        return operator_number(self.subgraph, self.index)


@result
@dataclass(frozen=True, kw_only=True)
class Inspection:
    format: str
    description: str
    file_bytes: int
    subgraphs: int
    metadata: tuple[str, ...]
    signatures: tuple[Signature, ...]
    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    operators: tuple[OperatorInfo, ...]
    macs: int
    """A loop's body counts once for each iteration, or just once if their number depends on data."""
    weight_bytes: int
    """With each constant counted once, however many operators read it."""
    runs: bool
    errors: tuple[str, ...]
    """Why a subgraph could not be configured. Its shapes are then the file's."""


@explains_types
def inspect_model(
    source: ModelSource, *, params: bool = False, limits: Limits = DEFAULT_LIMITS
) -> Inspection:
    """Describe a model, even one that we cannot run. `params` adds each operator's filled param struct."""
    loaded = LoadedModel(source, limits)
    model, main = loaded.model, loaded.model.subgraphs[0]
    nodes = [(subgraph, node) for subgraph in model.subgraphs for node in subgraph.nodes]
    operators = tuple(_operator(loaded, subgraph, node, params) for subgraph, node in nodes)
    return Inspection(
        format=model.format,
        description=model.description,
        file_bytes=len(loaded.content),
        subgraphs=len(model.subgraphs),
        metadata=tuple(model.metadata),
        signatures=model.signatures,
        inputs=tuple(_tensor(loaded, main, index) for index in main.inputs),
        outputs=tuple(_tensor(loaded, main, index) for index in main.outputs),
        operators=operators,
        macs=sum(operator.macs for operator in operators),
        weight_bytes=_stored_bytes(tensor for subgraph in model.subgraphs for tensor in subgraph.tensors),
        runs=not loaded.errors and not loaded.unsupported,
        errors=tuple(map(str, loaded.errors.values())),
    )


def _operator(loaded: LoadedModel, subgraph: Subgraph, node: Node, with_params: bool) -> OperatorInfo:
    step = loaded.step(node)
    params = step.params if step and with_params and is_dataclass(step.params) else None
    return OperatorInfo(
        subgraph=subgraph.index,
        index=node.index,
        op=node.op,
        inputs=tuple(None if index == ABSENT else _tensor(loaded, subgraph, index) for index in node.inputs),
        outputs=tuple(_tensor(loaded, subgraph, index) for index in node.outputs),
        macs=int(step.macs) * loaded.runs.get(subgraph.index, 1) if step and not step.returns_outputs else 0,
        weight_bytes=_stored_bytes(subgraph.tensors[index] for index in node.inputs if index != ABSENT),
        is_folded=step is None and subgraph.index in loaded.programs,
        unsupported=loaded.unsupported.get(node),
        params_struct=None if params is None else type(params).__name__,
        params=_plain(params),
    )


def _tensor(loaded: LoadedModel, subgraph: Subgraph, index: int) -> TensorInfo:
    stored, inferred = subgraph.tensors[index], loaded.inferred(subgraph, index)
    quantization = stored.quantization
    has_scale = quantization is not None and not quantization.is_per_channel
    return TensorInfo(
        index=index,
        name=stored.name,
        type=stored.stored_type.lower(),
        shape=None if inferred.is_dynamic else tuple(map(int, inferred.shape)),
        open_axes=stored.open_axes,
        scale=stored.scale if has_scale else None,
        zero_point=stored.zero_point if has_scale else None,
        quantized_axis=quantization.axis if quantization and not has_scale else None,
        is_constant=stored.data is not None,
    )


def _stored_bytes(tensors: Iterable[Tensor]) -> int:
    # Tensors that share a buffer are views of the same bytes.
    sizes = {
        tensor.data.ctypes.data: math.ceil(
            tensor.size * PACKED_BITS.get(tensor.stored_type, 8 * tensor.dtype.itemsize) / 8
        )
        for tensor in tensors
        if tensor.data is not None and tensor.size
    }
    return sum(sizes.values())


def _plain(value: Any) -> Any:
    """A param struct, or one of its fields, as what JSON can hold."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if is_dataclass(value) and not isinstance(value, Tensor):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list | tuple):
        return [_plain(element) for element in value]
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return getattr(value, "__name__", str(value))
